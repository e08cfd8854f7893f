"""Turns the spread of a belief into doubt that is honest.

The filter takes the radio map as true, so it is too sure. Held-out labels show by how much.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from localization.engine.tracker.places import Floats, Places

Estimates = NDArray[np.void]

# Errors of the map average out along a walk. For a subject that stays put they are this much larger.
STILL_EXTRA_M, STILL_EXTRA_SHARE = 2.5, 1.2
SPREAD_TO_RADIUS = 1.6


@dataclass(frozen=True)
class Doubt:
    map_error_m: float  # nine times in ten, for a moving subject
    slope: float  # on the log-odds of the area
    shift: NDArray[np.float32]  # by place, likewise

    @classmethod
    def assumed(cls, places: Places, map_error_m: float) -> Self:
        """For a site with no labels to check against."""
        return cls(map_error_m, 0.4, 0.5 * depth_in_area(places, map_error_m))

    def radius_m(self, estimates: Estimates) -> Floats:
        """Near the larger of what the filter knows that it does not know, and the map's error."""
        extra_m = min(STILL_EXTRA_M, STILL_EXTRA_SHARE * self.map_error_m) * estimates["still"]
        return np.sqrt(
            np.hypot((SPREAD_TO_RADIUS * estimates["spread_m"]) ** 2, (self.map_error_m + extra_m) ** 2)
        )

    def confidence(self, estimates: Estimates) -> Floats:
        return 1 / (
            1 + np.exp(-self.slope * log_odds(estimates["confidence"]) - self.shift[estimates["place"]])
        )


def log_odds(chance: Floats, limit: float = 1e-3) -> Floats:
    chance = np.clip(chance, limit, 1 - limit)
    return np.log(chance / (1 - chance))


def depth_in_area(places: Places, map_error_m: float) -> NDArray[np.float32]:
    """By place, the log-odds that an error of the map's usual size leads to no other area."""
    cells = slice(places.cells)
    turns = np.arange(24) * np.pi * (3 - 5**0.5)
    lengths = (map_error_m + 1) * np.sqrt(-np.log((np.arange(24) + 0.5) / 24) / np.log(10))
    same = np.zeros(places.cells)
    for error in np.c_[lengths * np.cos(turns), lengths * np.sin(turns)]:
        same += places.area[places.at(places.floor[cells], places.xy[cells] + error)] == places.area[cells]
    return np.r_[log_odds(same / 24, 0.05), np.zeros(len(places) - places.cells)].astype(np.float32)
