"""How devices are doing: who was heard, what was dropped, and when nothing could arrive."""
