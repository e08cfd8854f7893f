"""Readings from the facility's own MQTT broker."""
