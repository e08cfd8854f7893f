"""Rules that watch the live positions, the alerts that they raise, and their way to people and programs."""
