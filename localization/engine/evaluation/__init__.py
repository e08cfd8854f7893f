"""Comparing methods on labels that they were not trained on."""
