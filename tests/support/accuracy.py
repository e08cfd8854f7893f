"""Labels and calibrations for the tests' facility."""

import math
from datetime import UTC, datetime, timedelta

from tests.support.sites import EAST, NOON_MS, WEST, add_readings, standing


def label(facility, day, points_by_area, seconds=20):
    """On that day, a surveyor stands at each point in turn, labelled as its area."""
    floor = facility.floors.get()
    for turn, (area, point) in enumerate(points_by_area.items()):
        start_ms = NOON_MS + day * 86_400_000 + turn * 300_000
        add_readings(facility, standing("surveyor", point, start_ms, seconds))
        start = datetime.fromtimestamp(start_ms / 1000, UTC)
        facility.labels.create(
            subject=facility.subjects.get(code="surveyor"),
            floor=floor,
            area=floor.areas.get(name=area),
            start=start,
            end=start + timedelta(seconds=seconds),
        )


def survey(facility):
    for day in range(2):
        label(facility, day, {"West": WEST, "East": EAST})


def ranging_csv():
    rows = (
        f"{d},{round(-55 - 20 * math.log10(d)) + n % 3 - 1}\n" for d in (0.5, 1, 2, 3, 5) for n in range(40)
    )
    return ("distance_m,rssi\n" + "".join(rows)).encode()
