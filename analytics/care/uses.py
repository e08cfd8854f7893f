"""What an area is to a caregiver: a room, a common area, or a way between them."""

import re

import shapely

from facilities.models.plans import Area

ROOM, COMMON, WALKING = "room", "common", "walking"

_PASSAGE = re.compile("corridor|hallway|passage|landing|stairs", re.IGNORECASE)
_NARROW = 30  # perimeter² / area, which is 16 for a square and 30 for sides of about 1 to 5


def use_of(area: Area) -> str:
    if area.kind == Area.Kind.CONNECTOR or _PASSAGE.search(f"{area.name} {area.category}"):
        return WALKING
    if area.kind == Area.Kind.ROOM:
        return ROOM
    shape = shapely.geometry.shape(area.geometry) if area.geometry else None
    return WALKING if shape and shape.length**2 > _NARROW * shape.area else COMMON
