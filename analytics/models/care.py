"""Shifts, residents and rounds."""
