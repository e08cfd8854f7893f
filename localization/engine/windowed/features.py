"""Windows and scans as rows of numbers for a classifier."""

from collections.abc import Sequence
from datetime import datetime
from zoneinfo import ZoneInfo

import numpy as np
from numpy.typing import NDArray

from localization.engine.kalman import Floats, Kalman
from localization.engine.ranging import PathLoss
from localization.engine.records import Scan
from localization.engine.settings import Settings
from localization.engine.windowed.signals import Ints, Windows

Rows = NDArray[np.float32]
UNHEARD_DBM = -110
SPAN = 50  # of levels, roughly. Other columns are given a like one, as classifiers scale them all alike


def levels(rssi: Floats) -> Floats:
    """Decibels above the weakest signal, so that zero stands for unheard."""
    return np.nan_to_num((rssi - UNHEARD_DBM).clip(min=1))


def scan_table(scans: Sequence[Scan], anchors: Ints) -> Floats:
    column = {anchor: index for index, anchor in enumerate(anchors.tolist())}
    table = np.full((len(scans), len(anchors)), np.nan)
    for row, scan in zip(table, scans, strict=True):
        known = scan.rssi.keys() & column.keys()
        row[[column[anchor] for anchor in known]] = [scan.rssi[anchor] for anchor in known]
    return table


def window_rssi(windows: Windows, settings: Settings) -> Floats:
    """Each link's mean, or its filtered level where the method has a Kalman filter."""
    if "process_noise" in settings:
        return windows.filtered(Kalman(settings["process_noise"]))
    return windows.mean()


def window_rows(windows: Windows, settings: Settings) -> Rows:
    """A block of columns for each statistic, the mean first, with a column an anchor; then the clock."""
    if settings["features"] == "statistics":
        mean, deviation, lowest, highest, count = windows.statistics()
        rows = np.hstack([levels(mean), np.nan_to_num(deviation), levels(lowest), levels(highest), count])
    else:
        rows = rssi_rows(window_rssi(windows, settings), settings)
    if settings["clock"]:
        rows = np.hstack([rows, _clock(windows.latest_ms(), settings["timezone"])])
    return rows.astype(np.float32)


def rssi_rows(rssi: Floats, settings: Settings) -> Floats:
    level = levels(rssi)
    nearest = np.argsort(-level, axis=1, kind="stable")
    if settings["features"] == "six-nearest":
        return _events(level, nearest[:, :6])
    if settings["strongest"]:
        np.put_along_axis(level, nearest[:, settings["strongest"] :], 0, axis=1)
    return level


def _events(level: Floats, nearest: Ints) -> Floats:
    """The table of Stavrou et al. 2019: the nearest anchors' numbers, distances and signals."""
    numbers = (nearest + 1) * max(SPAN // level.shape[1], 1)
    level = np.take_along_axis(level, nearest, axis=1)
    distance_m = PathLoss().distance_m(level + UNHEARD_DBM)
    return np.hstack([np.where(level, numbers, 0), np.where(level, distance_m.clip(max=SPAN), 0), level])


def _clock(time_ms: Ints, timezone: str) -> Floats:
    """The hour, the minute and the part of a second, as Garcia and Inoue use them."""
    moments = [datetime.fromtimestamp(ms / 1000, ZoneInfo(timezone)) for ms in time_ms.tolist()]
    return np.array([(moment.hour, moment.minute, moment.microsecond / 1e6) for moment in moments])


def anchor_blocks(settings: Settings) -> int:
    """How many columns each anchor has of its own."""
    return {"mean": 1, "statistics": 5, "six-nearest": 0}[settings["features"]]


def with_outages(rows: Rows, classes: Ints, n_anchors: int, settings: Settings) -> tuple[Rows, Ints]:
    """Add every third row again with one of its anchors silent, so that a dead anchor is not a new place."""
    if not anchor_blocks(settings):
        return rows, classes
    chosen = np.flatnonzero((rows[:, :n_anchors] > 0).sum(axis=1) > 1)[::3]
    copies = rows[chosen]
    lots = np.random.default_rng(0).random((len(copies), n_anchors))
    silent = ((copies[:, :n_anchors] > 0) * lots).argmax(axis=1)
    np.put_along_axis(copies, silent[:, None] + n_anchors * np.arange(anchor_blocks(settings)), 0, axis=1)
    return np.vstack([rows, copies]), np.concatenate([classes, classes[chosen]])
