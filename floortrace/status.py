"""How the server is doing: its processes, its backlog and its disk."""

import shutil
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

from django.conf import settings
from django.db import connection
from django.db.models import Sum
from django.utils import timezone

from beacons import due, store
from beacons.clock import from_ms
from facilities.models.facility import Facility
from floortrace.flows.tick import lease_name
from floortrace.models import DiskUse
from jobs import leases
from jobs.models import Job

_GROWTH_OVER = timedelta(days=14)


@dataclass(frozen=True)
class Backlog:
    facility: str
    tracked: bool
    open_jobs: int
    unmerged_readings: int
    review_behind_since: datetime | None


@dataclass(frozen=True)
class Disk:
    used_bytes: int
    bytes_a_day: int | None  # known from the second day
    free_bytes: int | None  # unknown where the database is on a server of its own

    @property
    def days_left(self) -> int | None:
        return (
            self.free_bytes // self.bytes_a_day if self.free_bytes is not None and self.bytes_a_day else None
        )


def backlog(facility: Facility) -> Backlog:
    behind_ms = due.behind_since_ms(facility)
    return Backlog(
        facility.name,
        tracked=leases.held().filter(name=lease_name(facility)).exists(),
        open_jobs=facility.jobs.filter(state__in=Job.OPEN).count(),
        unmerged_readings=store.batches(facility).aggregate(held=Sum("count"))["held"] or 0,
        review_behind_since=None if behind_ms is None else from_ms(behind_ms),
    )


def _used_bytes() -> int:
    folders = (settings.HOME, Path(settings.MEDIA_ROOT))
    files = {
        path for folder in folders for path in folder.rglob("*") if not path.name.endswith(("-wal", "-shm"))
    }
    used = sum(path.stat().st_size for path in files if path.is_file())
    if connection.vendor == "postgresql":
        used += connection.cursor().execute("SELECT pg_database_size(current_database())").fetchone()[0]
    return used


def measure_disk() -> None:
    today = timezone.now().date()
    DiskUse.objects.get_or_create(day=today, defaults={"used_bytes": _used_bytes})
    DiskUse.objects.filter(day__lt=today - _GROWTH_OVER).delete()


def disk() -> Disk:
    first, last = DiskUse.objects.order_by("day").first(), DiskUse.objects.order_by("day").last()
    growth = None
    if first and last and first != last:
        growth = max(last.used_bytes - first.used_bytes, 0) // (last.day - first.day).days
    local = connection.vendor == "sqlite" or connection.settings_dict["HOST"] in (
        "",
        "localhost",
        "127.0.0.1",
    )
    return Disk(_used_bytes(), growth, shutil.disk_usage(settings.HOME).free if local else None)
