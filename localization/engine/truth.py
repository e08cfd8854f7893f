"""Labels turned into where each subject was at each second."""

from collections.abc import Iterable, Iterator
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from localization.engine.geometry import AreaIndex
from localization.engine.records import NONE, Label, Layout

TRUTH = np.dtype(
    [
        ("time_s", "i8"),
        ("subject", "i8"),
        ("floor", "i8"),
        ("area", "i8"),
        ("x_m", "f4"),
        ("y_m", "f4"),
        ("group", "i8"),  # the index of the label, or of the walk's first waypoint
        ("walking", "?"),  # between waypoints
    ]
)
Truth = NDArray[np.void]

MAX_WAYPOINT_GAP_S = 90


def truth_of(labels: Iterable[Label], layout: Layout) -> Truth:
    """One row for each labelled second of each subject, by subject and time.

    A point gets its area from the plan. Where labels overlap, the shorter one wins.
    """
    numbered = sorted(enumerate(labels), key=lambda pair: (pair[1].subject, pair[1].start_ms))
    parts = [_stay(label, label.end_ms, group) for group, label in numbered if label.end_ms is not None]
    parts += [_walk(walk) for walk in _walks([pair for pair in numbered if pair[1].end_ms is None])]
    truth = np.concatenate([np.empty(0, TRUTH), *sorted(parts, key=len)])
    truth = truth[np.lexsort((truth["time_s"], truth["subject"]))]
    first = np.ones(len(truth), bool)
    first[1:] = (np.diff(truth["subject"]) != 0) | (np.diff(truth["time_s"]) != 0)
    return with_areas(truth[first], layout)


def with_areas(truth: Truth, layout: Layout) -> Truth:
    """Fill in the area of each point that names none."""
    bare = truth["area"] == NONE
    truth["area"][bare] = AreaIndex(layout.areas).at(*(truth[name][bare] for name in ("floor", "x_m", "y_m")))
    return truth


def rows_at(truth: Truth, subject: NDArray[np.int64], time_s: NDArray[np.int64]) -> NDArray[np.int64]:
    """The row of `truth` for each subject and second, or `NONE` where there is no label."""
    if not len(truth):
        return np.full(len(subject), NONE)
    subjects, rank = np.unique(truth["subject"], return_inverse=True)
    keys = (rank << 36) + truth["time_s"]
    rows = np.searchsorted(keys, (np.searchsorted(subjects, subject) << 36) + time_s).clip(max=len(keys) - 1)
    return np.where((truth["subject"][rows] == subject) & (truth["time_s"][rows] == time_s), rows, NONE)


def _stay(label: Label, end_ms: int, group: int) -> Truth:
    first_s = -(-label.start_ms // 1000)
    seconds = np.arange(first_s, max(end_ms // 1000, first_s) + 1)
    rows = np.empty(len(seconds), TRUTH)
    rows[:] = (0, label.subject, label.floor, label.area, label.x_m, label.y_m, group, False)
    rows["time_s"] = seconds
    return rows


def _walks(waypoints: list[tuple[int, Label]]) -> Iterator[list[tuple[int, Label]]]:
    """Runs of waypoints of one subject on one floor, with no long gap."""
    for _, run in groupby(waypoints, key=lambda pair: (pair[1].subject, pair[1].floor)):
        walk: list[tuple[int, Label]] = []
        for group, label in run:
            if walk and label.start_ms - walk[-1][1].start_ms > MAX_WAYPOINT_GAP_S * 1000:
                yield walk
                walk = []
            walk.append((group, label))
        yield walk


def _walk(walk: list[tuple[int, Label]]) -> Truth:
    group, first = walk[0]
    times_ms = [label.start_ms for _, label in walk]
    rows = _stay(first, times_ms[-1], group)
    if len(walk) > 1:
        rows["x_m"] = np.interp(rows["time_s"] * 1000, times_ms, [label.x_m for _, label in walk])
        rows["y_m"] = np.interp(rows["time_s"] * 1000, times_ms, [label.y_m for _, label in walk])
        areas = np.array([label.area for _, label in walk])
        latest = (np.searchsorted(times_ms, rows["time_s"] * 1000, side="right") - 1).clip(min=0)
        rows["area"] = np.where(np.isnan(rows["x_m"]), areas[latest], NONE)
        rows["walking"] = True
    return rows
