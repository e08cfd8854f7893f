"""What labels show of where people go, how fast, and how long they stay."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter

from localization.engine.records import NONE, Layout
from localization.engine.tracker.motion import Stays
from localization.engine.tracker.places import Floats, Ints, Places
from localization.engine.tracker.signals import index_in
from localization.engine.tracker.tuning import Tuning
from localization.engine.truth import Truth

IN_OBSTACLE = 0.005
NAMED_AREA_M2 = 20.0
UNTRODDEN = 0.025
STOP_BETWEEN_STAYS = 0.03  # where labels name areas, people go from one stay to the next
FEWEST_STAYS = 20
SHORTEST_ROOM_S = 90.0  # shorter labels are a surveyor's, and say nothing of how long people stay
LABELS_WORTH = 30  # stays
HABIT_POWER = 0.75  # below one, so that what is seldom seen is still found
LEAST_APPEAL = 0.05
OFF_ROUND = 1 / 3  # a room's visits, as a share of those that it would get on a round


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


def stay_lengths(places: Places, truth: Truth) -> Stays:
    """Areas where stays are short are left sooner. Rooms share one length, as each has few labels."""
    seconds, stays, index = _stays(places, truth)
    usual = (stays.sum() + 1) / (seconds.sum() + 300)
    unrest = np.clip((stays + 1) / (seconds + 1 / usual) - 2 * usual, 0, 0.5)[index]
    rooms = np.unique(index[places.room[: places.cells] != NONE])
    if stays[rooms].sum() < FEWEST_STAYS:
        return Stays(unrest, 0.0)
    return Stays(unrest, max(seconds[rooms].sum() / stays[rooms].sum(), SHORTEST_ROOM_S))


def room_appeal(places: Places, layout: Layout, labels: Truth, traffic: Ints) -> Floats:
    """By cell, how readily its room is entered. `traffic` has the room of each stay found without a label.

    Labels follow few people, so they count for few stays, and a room with no label is still found.
    """
    rooms, index = np.unique(places.room, return_inverse=True)
    labelled, found = (
        np.bincount(index_in(rooms, stays[np.isin(stays, rooms) & (stays != NONE)]), minlength=len(rooms))
        for stays in (labels["area"][np.unique(labels["group"], return_index=True)[1]], traffic)
    )
    if labelled.sum() + found.sum() < FEWEST_STAYS:
        return np.ones(len(index))
    counts = found + labelled * min(1, LABELS_WORTH / max(labelled.sum(), 1)) + 2
    appeal = np.maximum((counts / counts.max()) ** HABIT_POWER, LEAST_APPEAL)
    if (on_round := np.isin(rooms, [area.id for area in layout.areas if area.on_round])).any():
        appeal = np.where(on_round, 1, appeal * OFF_ROUND)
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
    """Open areas lean most of the way to their labelled time.

    Rooms do not, as most are seldom labelled. They are level with the ways that lead to them, or they would
    be hard to leave, and their appeal would not tell at the door.
    """
    seconds, stays, index = _stays(places, truth)
    outside = places.room[: places.cells] == NONE
    if stays.sum() < FEWEST_STAYS or not outside.any():
        return np.ones(places.cells)
    density = (seconds + seconds.mean() / 5) / np.bincount(index)
    weight = ((density / density.max()) ** HABIT_POWER)[index]
    return np.where(outside, weight, np.percentile(weight[outside], 10))


def _stays(places: Places, truth: Truth) -> tuple[Ints, Ints, Ints]:
    """The labelled seconds and stays of each drawn area, and each cell's area among them."""
    areas, index = np.unique(places.area[: places.cells], return_inverse=True)
    named = truth[np.isnan(truth["x_m"]) & (truth["area"] != NONE) & np.isin(truth["area"], areas)]
    area = np.searchsorted(areas, named["area"])
    first = np.unique(named["group"], return_index=True)[1]
    return np.bincount(area, minlength=len(areas)), np.bincount(area[first], minlength=len(areas)), index
