"""Small surveyed buildings for the engine's tests, with path loss and a little seeded noise."""

import numpy as np

from localization.engine.records import READING, Area, Floor, Label, Layout, Spot, TrainingData
from tests.support.sites import NOON_MS, rectangle

DAY_MS = 86_400_000
FLOOR, WEST, EAST = 7, 101, 202
HALL = Layout(
    floors=(Floor(FLOOR, 12, 6),),
    areas=(
        Area(WEST, FLOOR, "room", rectangle(0, 0, 6, 6)),
        Area(EAST, FLOOR, "room", rectangle(6, 0, 12, 6)),
    ),
    anchors=tuple(
        Spot(10 + number, FLOOR, x_m, y_m)
        for number, (x_m, y_m) in enumerate([(0, 0), (0, 6), (6, 0), (6, 6), (12, 0), (12, 6)])
    ),
)


def heard(layout, subject, point, start_ms, seconds, noise_db=1.0, loss_db=0):
    """One reading a second from each anchor."""
    time_ms = start_ms + 300 + 1000 * np.arange(seconds)
    distances_m = np.array([np.hypot(spot.x_m - point[0], spot.y_m - point[1]) for spot in layout.anchors])
    noise = np.random.default_rng([subject, start_ms]).normal(0, noise_db, (seconds, len(distances_m)))
    readings = np.empty(noise.shape, READING)
    readings["time_ms"], readings["subject"] = time_ms[:, None], subject
    readings["anchor"] = [spot.id for spot in layout.anchors]
    readings["rssi"] = (-55 - 22 * np.log10(distances_m.clip(min=0.5)) + noise - np.asarray(loss_db)).round()
    return readings.ravel()


def in_order(*parts):
    readings = np.concatenate(parts)
    return readings[np.argsort(readings["time_ms"], kind="stable")]


def surveyed(layout, stays):
    """`stays` are (start_ms, seconds, point, area). With no area, the label is the point."""
    labels = tuple(
        Label(1, start_ms, start_ms + 1000 * seconds, FLOOR, *((area,) if area else (-1, *point)))
        for start_ms, seconds, point, area in stays
    )
    parts = [heard(layout, 1, point, start_ms, seconds) for start_ms, seconds, point, _ in stays]
    return TrainingData(layout, in_order(*parts), labels)


def points_survey():
    points = [(x_m, y_m) for x_m in (1.5, 4.5, 7.5, 10.5) for y_m in (1.5, 4.5)]
    return surveyed(HALL, [(NOON_MS + 300_000 * turn, 10, point, None) for turn, point in enumerate(points)])


def rooms_survey(days=3, seconds=30):
    rooms = [(0, (3, 3), WEST), (seconds * 1000, (9, 3), EAST)]
    return surveyed(
        HALL,
        [
            (NOON_MS + day * DAY_MS + at, seconds, point, area)
            for day in range(days)
            for at, point, area in rooms
        ],
    )


def nursing_floor():
    """The nursing paper's corridor. Each room's id is its number, and its beacon's is that less 500."""
    far = [None, 501, 502, 503, 505, 506, 507, 508, 510, 511, 512]
    near = [513, 515, 516, 517, 518, None, None, 520, 521, 522, 523]
    areas, anchors = [], []
    for numbers, bottom, beacon_y in ((near, 0, 6.8), (far, 8.6, 8.4)):
        for column, number in enumerate(numbers):
            if number:
                shape = rectangle(2.8 * column, bottom, 2.8 * column + 2.8, bottom + 6.6)
                areas.append(Area(number, FLOOR, "room", shape, f"Room {number}"))
                anchors.append(Spot(number - 500, FLOOR, 2.8 * column + 1, beacon_y))
    return Layout((Floor(FLOOR, 31, 15.2),), tuple(areas), tuple(anchors))
