"""How subjects move in one second: settled, paused, or going one of eight ways at one of two paces."""

from collections.abc import Iterator
from itertools import permutations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from localization.engine.records import NONE, Layout
from localization.engine.tracker.places import Floats, Ints, Places
from localization.engine.tracker.tuning import Tuning

HEADINGS = np.array([(1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1)])
PAUSED, SETTLED = 16, 17  # after eight strolling modes and eight walking ones
MODES = 18

SETTLE, STIR = 0.02, 0.003  # a second's chance that a pause becomes a stay, and that a stay ends
CHANGE_PACE = 0.02
SWERVE = (0, 1, 0.3, 0.1, 0.1, 0.1, 0.3, 1)  # how readily the stopped turn by each eighth of a circle
# The chance that a step through a wall succeeds. Plans are incomplete, so it is never zero.
THROUGH_WALL, INTO_DOORLESS_ROOM, BETWEEN_DOORLESS_ROOMS = 0.001, 0.15, 0.005
CHANGE_FLOOR = 0.05
PAUSED_SHARE = 1 / 6  # of a short stay; the rest is spent moving about

Links = tuple[Ints, Ints, Floats]  # from, to, and the chance in a second
NO_LINKS: Links = (np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0))


class Motion(NamedTuple):
    """A state is `place * MODES + mode`. Each second a subject changes mode, then moves."""

    mix: NDArray[np.float32]  # from mode, to mode
    first_mode: NDArray[np.float32]
    move_start: NDArray[np.uint32]  # by place
    move_mode: NDArray[np.uint8]
    move_to: NDArray[np.uint32]
    move_chance: NDArray[np.float32]
    near_start: NDArray[np.uint32]  # by place
    near: NDArray[np.uint32]  # the places that its moves reach


class Stays(NamedTuple):
    """What labels show of how long people stay."""

    unrest: Floats | float  # by cell, the further chance in a second that someone settled stirs
    room_s: float  # the mean stay in a room, or zero


UNKNOWN_STAYS = Stays(0.0, 0.0)


def mode_changes(tuning: Tuning) -> NDArray[np.float32]:
    same = np.eye(8)
    veer = (np.roll(same, 1, axis=1) + np.roll(same, -1, axis=1)) / 2
    steer = (1 - tuning.turn) * (1 - tuning.turn_anywhere) * same + tuning.turn * (
        1 - tuning.turn_anywhere
    ) * veer
    paces = np.array([1 - tuning.brisk, tuning.brisk])
    pace = (1 - CHANGE_PACE) * np.eye(2) + CHANGE_PACE * paces
    mix = np.zeros((MODES, MODES))
    mix[:PAUSED, :PAUSED] = np.kron(pace, steer + tuning.turn_anywhere / 8) * (1 - tuning.stop)
    mix[:PAUSED, PAUSED] = tuning.stop
    mix[PAUSED] = [*np.repeat(paces, 8) * tuning.go / 8, 1 - tuning.go - SETTLE, SETTLE]
    mix[SETTLED] = [*np.repeat(paces, 8) * STIR / 8, 0, 1 - STIR]
    return mix.astype(np.float32)


def _first_modes(tuning: Tuning) -> NDArray[np.float32]:
    """The share of time that is spent in each mode."""
    return np.linalg.matrix_power(mode_changes(tuning), 4096)[0]


def plan_motion(
    places: Places, layout: Layout, prior: Floats, named: Links, tuning: Tuning, stays: Stays = UNKNOWN_STAYS
) -> Motion:
    """`named` links the places that are only names."""
    cells, names = np.arange(places.cells), np.arange(places.cells, len(places))
    unrest = np.broadcast_to(stays.unrest, len(cells))
    stills = (
        (PAUSED, PAUSED, np.ones(len(cells))),
        (SETTLED, SETTLED, 1 - unrest),
        (SETTLED, PAUSED, unrest),
    )
    parts = [(cells * MODES + mode, cells * MODES + to, chance) for mode, to, chance in stills]
    ahead, passes = _ways(places, layout, prior, tuning)
    if stays.room_s:
        parts += _leaving(places, ahead, passes, stays.room_s)
        passes = _even_doors(places, ahead, passes, prior)
    parts += _steps(places, ahead, passes, tuning)
    parts += _floor_changes(places, layout)
    parts += [(names * MODES + mode, names * MODES + SETTLED, np.ones(len(names))) for mode in range(SETTLED)]
    parts.append((named[0] * MODES + SETTLED, named[1] * MODES + SETTLED, named[2]))
    origin, target, chance = (np.concatenate(column) for column in zip(*parts, strict=True))
    order = np.flatnonzero(chance > 1e-7)
    order = order[np.argsort(origin[order], kind="stable")]
    origin, target, chance = origin[order], target[order], chance[order]
    chance /= np.bincount(origin, chance)[origin]
    pairs = np.unique(origin // MODES * len(places) + target // MODES)
    bounds = np.arange(len(places) + 1)
    return Motion(
        mix=mode_changes(tuning),
        first_mode=_first_modes(tuning),
        move_start=np.searchsorted(origin, bounds * MODES).astype(np.uint32),
        move_mode=(origin % MODES).astype(np.uint8),
        move_to=target.astype(np.uint32),
        move_chance=chance.astype(np.float32),
        near_start=np.searchsorted(pairs, bounds * len(places)).astype(np.uint32),
        near=(pairs % len(places)).astype(np.uint32),
    )


def _ways(places: Places, layout: Layout, prior: Floats, tuning: Tuning) -> tuple[Ints, Floats]:
    """By heading and cell, the cell ahead and the chance of getting there. A less likely cell resists."""
    cells = np.arange(places.cells)
    ahead, passes = np.empty((8, len(cells)), np.int64), np.empty((8, len(cells)))
    for heading, step in enumerate(HEADINGS * places.cell_m):
        ahead[heading] = to = places.at(places.floor[cells], places.xy[cells] + step)
        inside = np.abs(places.xy[to] - places.xy[cells] - step).sum(axis=1) < 1e-3
        passes[heading] = inside * np.minimum(1, prior[to] / prior[cells])
        passes[heading] *= _through_walls(places, layout, cells, to) if tuning.plan else 1
    return ahead, passes


def _leaving(places: Places, ahead: Ints, passes: Floats, stay_s: float) -> Iterator[Links]:
    """People make for the door, which wandering alone would take many times a stay's length to find.

    The settled must stir first, so that a badge that lies in a room for hours stays there.
    """
    room, paused_s = places.room[: places.cells], stay_s * PAUSED_SHARE
    outward = (room != NONE) & (room[ahead] != room)
    for each in np.unique(room[outward.any(axis=0)]):
        cells = np.flatnonzero(room == each)
        chance = (passes * outward)[:, cells]
        doors = np.unique(ahead[:, cells][chance >= chance.max() / 2])
        nearest = doors[np.square(places.xy[cells, None] - places.xy[doors]).sum(axis=2).argmin(axis=1)]
        yield cells * MODES + PAUSED, nearest * MODES + PAUSED, np.full(len(cells), 1 / paused_s)


def _even_doors(places: Places, ahead: Ints, passes: Floats, prior: Floats) -> Floats:
    """How often a room is entered must follow its prior, not how many cells its door happens to span."""
    room = places.room[: places.cells]
    inward = (room[ahead] != NONE) & (room[ahead] != room)
    if not inward.any():
        return passes
    entered = np.unique(room[ahead][inward], return_inverse=True)[1]
    unhindered = passes / np.minimum(1, prior[ahead] / prior[: places.cells])
    width = np.bincount(entered, unhindered[inward])
    evened = passes.copy()
    evened[inward] *= np.minimum(1, np.percentile(width, 25) / width)[entered]
    return evened


def _steps(places: Places, ahead: Ints, passes: Floats, tuning: Tuning) -> Iterator[Links]:
    """Whoever is stopped turns towards an open way."""
    cells = np.arange(places.cells)
    for heading, step in enumerate(HEADINGS):
        appeal = (passes + 1e-6) * np.roll(SWERVE, heading)[:, None]
        ways = np.argsort(-appeal, axis=0, kind="stable")[:2]
        shares = np.take_along_axis(appeal, ways, axis=0)
        shares /= shares.sum(axis=0)
        for pace, speed in enumerate((tuning.stroll_m_s, tuning.walk_m_s)):
            state = cells * MODES + pace * 8 + heading
            whole, part = divmod(speed / (places.cell_m * np.hypot(*step)), 1)
            here, going = cells, np.ones(len(cells))
            for onward in [*[1.0] * int(whole), part]:
                yield state, here * MODES + state % MODES, going * (1 - onward)
                stopped = going * onward * (1 - passes[heading, here])
                for way, share in zip(ways[:, here], shares[:, here], strict=True):
                    yield state, here * MODES + pace * 8 + way, stopped * share
                here, going = ahead[heading, here], going * onward - stopped
            yield state, here * MODES + state % MODES, going


def _through_walls(places: Places, layout: Layout, cells: Ints, ahead: Ints) -> Floats:
    crossing = np.flatnonzero(places.room[cells] != places.room[ahead])
    rooms = np.c_[places.room[crossing], places.room[ahead[crossing]]]
    middle = (places.xy[crossing] + places.xy[ahead[crossing]]) / 2
    at_door = np.zeros(len(crossing), bool)
    for door in layout.doors:
        distance = np.hypot(*(middle - (door.x_m, door.y_m)).T)
        reach = np.hypot(max(door.width_m, places.cell_m) / 2, places.cell_m * 0.6)
        at_door |= (places.floor[crossing] == door.floor) & (distance <= reach)
    doorless = ~np.isin(rooms, rooms[at_door]) & (rooms != NONE)
    corridor = (rooms == NONE).any(axis=1)
    chance = np.ones(len(cells))
    chance[crossing] = np.select(
        [at_door, doorless.any(axis=1) & corridor, doorless.any(axis=1)],
        [1, INTO_DOORLESS_ROOM, BETWEEN_DOORLESS_ROOMS],
        THROUGH_WALL,
    )
    return chance


def _floor_changes(places: Places, layout: Layout) -> Iterator[Links]:
    """Connectors are joined by their link or, lacking one, by their name or by lying above each other."""
    connectors = [(a, np.flatnonzero(places.area == a.id)) for a in layout.areas if a.kind == "connector"]
    drawn = [(area, cells) for area, cells in connectors if len(cells) and cells[-1] < places.cells]
    for (one, cells), (other, others) in permutations(drawn, 2):
        apart = places.xy[cells].mean(axis=0) - places.xy[others].mean(axis=0)
        alike = one.name == other.name or np.hypot(*apart) < 5
        if one.floor != other.floor and (one.link == other.link if one.link and other.link else alike):
            offsets = (places.xy[cells] - apart)[:, None] - places.xy[others]
            facing = others[np.square(offsets).sum(axis=2).argmin(axis=1)]
            for mode in range(SETTLED):
                yield cells * MODES + mode, facing * MODES + PAUSED, np.full(len(cells), CHANGE_FLOOR)
