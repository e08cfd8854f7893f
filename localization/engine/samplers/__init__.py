"""Oversampling of the areas that are short of data."""
