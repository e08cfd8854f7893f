"""Backups: one zip file with the database, the stored files and the secret key."""
