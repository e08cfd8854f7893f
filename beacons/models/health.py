"""How devices are doing, and what was dropped."""
