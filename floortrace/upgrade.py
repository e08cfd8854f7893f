"""Creates the database, and migrates it after an upgrade."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

_ADVISORY_LOCK = 0x464C4F4F52  # any number of our own


@contextmanager
def _alone() -> Iterator[None]:
    """Processes often start together, and only one may migrate."""
    if connection.vendor == "postgresql":
        connection.cursor().execute("SELECT pg_advisory_lock(%s)", [_ADVISORY_LOCK])
        try:
            yield
        finally:
            connection.close()
    else:
        with (settings.HOME / "migrate.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield


def bring_home_up_to_date() -> None:
    with _alone():
        executor = MigrationExecutor(connection)
        targets = executor.loader.graph.leaf_nodes()
        if not executor.migration_plan(targets):
            return
        if connection.vendor == "sqlite" and not executor.loader.applied_migrations:
            connection.cursor().executescript("PRAGMA auto_vacuum=INCREMENTAL; PRAGMA journal_mode=WAL")
        executor.migrate(targets)
