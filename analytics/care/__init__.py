"""A care home: who was on duty, where they were, and whether the rounds were done."""
