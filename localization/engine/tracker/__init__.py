"""The default tracker: the building as a hidden Markov model. docs/tracker.md explains it."""
