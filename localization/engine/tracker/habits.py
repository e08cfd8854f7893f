"""What labels show of where people go, how fast, and how long they stay."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter

from localization.engine.records import NONE
from localization.engine.tracker.places import Floats, Ints, Places
from localization.engine.tracker.signals import index_in
from localization.engine.tracker.tuning import Tuning
from localization.engine.truth import Truth

IN_OBSTACLE = 0.005
NAMED_AREA_M2 = 20.0
UNTRODDEN = 0.025
STOP_BETWEEN_STAYS = 0.03  # where labels name areas, people go from one stay to the next
FEWEST_STAYS = 20
ROOM_APPEAL, LEAST_APPEAL = 0.3, 0.02


def place_prior(places: Places, truth: Truth, named_share: Floats, tuning: Tuning) -> NDArray[np.float32]:
    cells = np.where(places.blocked[: places.cells] & tuning.plan, IN_OBSTACLE, 1.0)
    if tuning.habits:
        cells *= _trodden(places, truth[truth["walking"]]) * _favoured(places, truth)
    prior = np.r_[cells, named_share * NAMED_AREA_M2 / places.cell_m**2]
    return (prior / prior.sum()).astype(np.float32)


def with_gait(tuning: Tuning, truth: Truth) -> Tuning:
    """Lean towards the pace of the labelled walks, and towards stopping as seldom as they do."""
    walks = truth[truth["walking"] & np.isfinite(truth["x_m"])]
    speed = np.hypot(np.diff(walks["x_m"]), np.diff(walks["y_m"]))[np.diff(walks["group"]) == 0]
    if not tuning.habits:
        return tuning
    if not len(speed):
        return replace(tuning, stop=STOP_BETWEEN_STAYS) if np.isnan(truth["x_m"]).any() else tuning
    moving, trust = speed > tuning.stroll_m_s / 2, len(speed) / (len(speed) + 1000)
    brisk = np.mean(speed > (tuning.stroll_m_s + tuning.walk_m_s) / 2) / max(moving.mean(), 0.01)
    stop = np.mean(moving[:-1] & ~moving[1:]) if len(speed) > 1 else tuning.stop
    return replace(
        tuning,
        brisk=float(tuning.brisk + trust * (brisk - tuning.brisk)),
        stop=float(tuning.stop + trust * (stop - tuning.stop)),
    )


def unrest(places: Places, truth: Truth) -> Floats:
    """By cell, the further chance in a second that a stay ends, in areas where stays are short."""
    seconds, stays, index = _stays(places, truth)
    usual = (stays.sum() + 1) / (seconds.sum() + 300)
    return np.clip((stays + 1) / (seconds + 1 / usual) - 2 * usual, 0, 0.5)[index]


def room_appeal(places: Places, labels: Truth, stays: Ints) -> Floats:
    """By cell, how readily its room is entered.

    `stays` are the rooms that ordinary traffic stayed in. Labels serve where there are too few of those.
    They follow few people, so they count for less, and a room with no label is still found.
    """
    rooms, index = np.unique(places.room, return_inverse=True)
    top, power = 1.0, 2
    if len(stays) < FEWEST_STAYS:
        stays = labels["area"][np.unique(labels["group"], return_index=True)[1]]
        top, power = (ROOM_APPEAL, 1) if len(stays) >= FEWEST_STAYS else (1.0, 0)
    counts = np.bincount(index_in(rooms, stays[np.isin(stays, rooms)]), minlength=len(rooms)) + 2.0
    appeal = top * np.maximum((counts / counts.max(initial=1)) ** power, LEAST_APPEAL)
    return np.where(rooms == NONE, 1, appeal)[index]


def _trodden(places: Places, walks: Truth) -> Floats:
    """Labelled walks show the ways that people take; survey points show only where the surveyor stood."""
    cell = places.at(walks["floor"], np.c_[walks["x_m"], walks["y_m"]])
    steps = np.bincount(cell[cell != NONE], minlength=places.cells).astype(float)
    weight = np.ones(places.cells)
    for _, _, columns, rows, first in places.grids.astype(int):
        floor = slice(first, first + columns * rows)
        if steps[floor].any():
            density = gaussian_filter(steps[floor].reshape(rows, columns), 1.0).ravel()
            weight[floor] = UNTRODDEN + density / (density + 1)
    return weight


def _favoured(places: Places, truth: Truth) -> Floats:
    """Open areas lean part of the way to their labelled time. Rooms do not, as most are seldom labelled."""
    seconds, stays, index = _stays(places, truth)
    if stays.sum() < FEWEST_STAYS:
        return np.ones(places.cells)
    density = (seconds + seconds.mean() / 5) / np.bincount(index)
    return np.where(places.room[: places.cells] == NONE, np.sqrt(density / density.max())[index], 1)


def _stays(places: Places, truth: Truth) -> tuple[Ints, Ints, Ints]:
    """The labelled seconds and stays of each drawn area, and each cell's area among them."""
    areas, index = np.unique(places.area[: places.cells], return_inverse=True)
    named = truth[np.isnan(truth["x_m"]) & (truth["area"] != NONE) & np.isin(truth["area"], areas)]
    area = np.searchsorted(areas, named["area"])
    first = np.unique(named["group"], return_index=True)[1]
    return np.bincount(area, minlength=len(areas)), np.bincount(area[first], minlength=len(areas)), index
