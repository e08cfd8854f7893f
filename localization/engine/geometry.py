"""Which area holds a point, and how far a floor reaches."""

from collections.abc import Iterable

import numpy as np
import shapely
from numpy.typing import ArrayLike, NDArray

from localization.engine.records import NONE, Area, Layout

Extent = tuple[float, float, float, float]  # left, bottom, right, top, in metres

MARGIN_M = 2.0


def outline(area: Area) -> shapely.Geometry:
    """The area's shape, mended if it crosses itself, and empty if the area is only a name."""
    if not area.geometry:
        return shapely.Polygon()
    shape = shapely.make_valid(
        shapely.geometry.shape(area.geometry), method="structure", keep_collapsed=False
    )
    shapely.prepare(shape)
    return shape


class AreaIndex:
    """Finds the areas of many points at once. Build it once and ask it often."""

    def __init__(self, areas: Iterable[Area]) -> None:
        drawn = [(area, outline(area)) for area in areas if area.geometry]
        drawn.sort(key=lambda pair: (pair[1].area, pair[0].id))
        self._ids = np.array([area.id for area, _ in drawn] + [NONE], np.int64)
        self._floors = np.array([area.floor for area, _ in drawn], np.int64)
        self._obstacle = np.array([area.kind == "obstacle" for area, _ in drawn], bool)
        self._shapes = np.array([shape for _, shape in drawn], object)
        self._tree = shapely.STRtree(self._shapes)

    def at(self, floor: ArrayLike, x_m: ArrayLike, y_m: ArrayLike) -> NDArray[np.int64]:
        """For each point, the id of the smallest area that holds it and is no obstacle, or `NONE`."""
        return self._smallest(floor, x_m, y_m, ~self._obstacle)

    def blocked(self, floor: ArrayLike, x_m: ArrayLike, y_m: ArrayLike) -> NDArray[np.bool_]:
        """Whether each point is inside an obstacle."""
        return self._smallest(floor, x_m, y_m, self._obstacle) != NONE

    def _smallest(
        self, floor: ArrayLike, x_m: ArrayLike, y_m: ArrayLike, eligible: NDArray[np.bool_]
    ) -> NDArray[np.int64]:
        floors, xs, ys = np.broadcast_arrays(*np.atleast_1d(floor, x_m, y_m))
        known = np.flatnonzero(np.isfinite(xs) & np.isfinite(ys))
        found, shape = self._tree.query(shapely.points(xs[known], ys[known]))
        point = known[found]
        holds = eligible[shape] & (self._floors[shape] == floors[point])
        holds[holds] = shapely.intersects_xy(self._shapes[shape[holds]], xs[point[holds]], ys[point[holds]])
        smallest = np.full(len(xs), len(self._shapes))
        np.minimum.at(smallest, point[holds], shape[holds])
        return self._ids[smallest]


def extent(layout: Layout, floor: int, points: ArrayLike = ()) -> Extent | None:
    """The floor's size, or else a box round all that is placed on it and `points`; None if nothing is."""
    size = next(((each.width_m, each.height_m) for each in layout.floors if each.id == floor), (None, None))
    if size[0] and size[1]:
        return 0.0, 0.0, size[0], size[1]
    spots = [(s.x_m, s.y_m) for s in (*layout.anchors, *layout.reference_tags) if s.floor == floor]
    loose = np.vstack([np.reshape(spots, (-1, 2)), np.reshape(points, (-1, 2))])
    drawn = np.reshape([outline(area).bounds for area in layout.areas if area.floor == floor], (-1, 2))
    corners = np.vstack([loose - MARGIN_M, loose + MARGIN_M, drawn])
    corners = corners[np.isfinite(corners).all(axis=1)]
    if not len(corners):
        return None
    (left, bottom), (right, top) = corners.min(axis=0).tolist(), corners.max(axis=0).tolist()
    return left, bottom, right, top
