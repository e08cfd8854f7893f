"""Trips, roll-ups, sales and offers."""
