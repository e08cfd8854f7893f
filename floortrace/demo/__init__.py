"""The demo: simulated facilities behind the real server."""
