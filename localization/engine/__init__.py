"""The maths of location: NumPy in and out, and no Django."""
