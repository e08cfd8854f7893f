"""One decoder for each wire format. A decoder turns bytes into a `Message` and touches no database."""
