"""Comparisons of methods, and calibrations."""
