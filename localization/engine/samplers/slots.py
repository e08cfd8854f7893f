"""Each room's six SPRI slots, worked out from the plan."""

from dataclasses import dataclass

import numpy as np
import shapely

from localization.engine.geometry import outline
from localization.engine.kalman import Floats
from localization.engine.needs import placed_anchors
from localization.engine.records import NONE, Area, Layout

# Left and right are those of someone in the room who faces its door. Each is (rooms to the right, across).
SLOTS = {
    "front-left": (-1, True),
    "side-left": (-1, False),
    "own": (0, False),
    "front": (0, True),
    "side-right": (1, False),
    "front-right": (1, True),
}
OWN_ANCHOR_WITHIN_M = 1.5
DOOR_WITHIN_M = 0.4
WIDEST_CORRIDOR_M = 6.0
LIKE_SIZE = 0.2


@dataclass(frozen=True)
class RoomSlots:
    anchors: tuple[int, ...]  # six ids, with `NONE` for an empty slot
    family: int  # the same for rooms of one layout


@dataclass(frozen=True)
class _Room:
    area: Area
    anchor: int
    middle: Floats
    facing: Floats
    width_m: float
    depth_m: float


def room_slots(layout: Layout) -> dict[int, RoomSlots]:
    """By area, for the rooms that have a like room, and those whose slots someone has corrected."""
    rooms = [room for floor in layout.floors for room in _rooms(layout, floor.id)]
    known = {spot.id for spot in layout.anchors}
    given = {
        a.id: tuple(each if each in known else NONE for each in a.slots) for a in layout.areas if a.slots
    }
    families = _families(rooms)
    sizes = np.bincount(families, minlength=1)
    found = {
        room.area.id: RoomSlots(given.get(room.area.id) or _slots(room, rooms), family)
        for room, family in zip(rooms, families, strict=True)
        if sizes[family] > 1
    }
    return {area: RoomSlots(anchors, int(sizes.argmax())) for area, anchors in given.items()} | found


def _rooms(layout: Layout, floor: int) -> list[_Room]:
    """The floor's rooms that have an anchor of their own. Nearest pairs are settled first."""
    areas = [area for area in layout.areas if area.floor == floor and area.kind == "room" and area.geometry]
    anchors = [spot for spot in placed_anchors(layout) if spot.floor == floor]
    if not (areas and anchors):
        return []
    shapes = np.array([outline(area) for area in areas])
    points = shapely.points([(spot.x_m, spot.y_m) for spot in anchors])
    doors = shapely.multipoints(
        np.reshape([(d.x_m, d.y_m) for d in layout.doors if d.floor == floor], (-1, 2))
    )
    own_doors = shapely.intersection(shapely.buffer(shapes, DOOR_WITHIN_M), doors)
    aims = np.where(shapely.is_empty(own_doors), shapely.centroid(shapes), own_doors)
    near = shapely.STRtree(points).query(shapes, "dwithin", OWN_ANCHOR_WITHIN_M)
    cost = shapely.distance(shapes[near[0]], points[near[1]]) + shapely.distance(
        aims[near[0]], points[near[1]]
    )
    owners: dict[int, int] = {}
    for room, anchor in near.T[np.argsort(cost, kind="stable")].tolist():
        if room not in owners and anchor not in owners.values():
            owners[room] = anchor
    ways_out = np.where(
        shapely.get_num_geometries(own_doors) * ~shapely.is_empty(own_doors) == 1, own_doors, None
    )
    return [
        _oriented(areas[room], shapes[room], anchors[anchor].id, ways_out[room] or points[anchor])
        for room, anchor in sorted(owners.items())
    ]


def _oriented(area: Area, shape: shapely.Geometry, anchor: int, way_out: shapely.Geometry) -> _Room:
    """The room as a rectangle that faces the side on which its door, or else its anchor, lies."""
    corners = shapely.get_coordinates(shapely.oriented_envelope(shape))[:4]
    middle = corners.mean(axis=0)
    to_sides = (corners + np.roll(corners, 1, axis=0)) / 2 - middle
    halves = np.linalg.norm(to_sides, axis=1)
    side = int(np.argmax(to_sides @ (shapely.get_coordinates(way_out)[0] - middle) / halves**2))
    return _Room(area, anchor, middle, to_sides[side] / halves[side], 2 * halves[side - 1], 2 * halves[side])


def _families(rooms: list[_Room]) -> list[int]:
    """For each room, the index of the first room of like width and depth."""
    sizes = np.log(np.reshape([(room.width_m, room.depth_m) for room in rooms], (-1, 2)))
    families: list[int] = []
    for index, size in enumerate(sizes):
        like = (first for first in sorted(set(families)) if abs(sizes[first] - size).max() <= LIKE_SIZE)
        families.append(next(like, index))
    return families


def _slots(room: _Room, rooms: list[_Room]) -> tuple[int, ...]:
    right = np.array([room.facing[1], -room.facing[0]])
    best: dict[tuple[int, bool], tuple[float, int]] = {}
    for other in rooms:
        offset = other.middle - room.middle
        ahead_m, steps = offset @ room.facing, offset @ right / room.width_m
        across = bool(ahead_m > room.depth_m / 2)
        reach_m = (room.depth_m + other.depth_m) / 2 + WIDEST_CORRIDOR_M
        if other.area.floor == room.area.floor and -room.depth_m / 2 <= ahead_m <= reach_m:
            key = (int(np.floor(steps + 0.5)), across)
            best[key] = min(best.get(key, (np.inf, NONE)), (float(np.linalg.norm(offset)), other.anchor))
    return tuple(best.get(key, (0, NONE))[1] for key in SLOTS.values())
