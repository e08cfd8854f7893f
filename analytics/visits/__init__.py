"""Visits: finding them in positions, keeping them, and reading them with corrections applied."""
