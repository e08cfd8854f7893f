"""Where people spend their time, before any signal is heard."""

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter

from localization.engine.records import NONE
from localization.engine.tracker.places import Floats, Places
from localization.engine.tracker.tuning import Tuning
from localization.engine.truth import Truth

IN_OBSTACLE = 0.02
NAMED_AREA_M2 = 20.0
UNTRODDEN = 0.05


def place_prior(places: Places, truth: Truth, named_share: Floats, tuning: Tuning) -> NDArray[np.float32]:
    cells = np.where(places.blocked[: places.cells] & tuning.plan, IN_OBSTACLE, 1.0)
    if tuning.habits:
        cells *= _trodden(places, truth[truth["walking"]])
    prior = np.r_[cells, named_share * NAMED_AREA_M2 / places.cell_m**2]
    return (prior / prior.sum()).astype(np.float32)


def _trodden(places: Places, walks: Truth) -> Floats:
    """Labelled walks show the ways that people take; survey points show only where the surveyor stood."""
    cell = places.at(walks["floor"], np.c_[walks["x_m"], walks["y_m"]])
    steps = np.bincount(cell[cell != NONE], minlength=places.cells).astype(float)
    weight = np.ones(places.cells)
    for _, _, columns, rows, first in places.grids.astype(int):
        floor = slice(first, first + columns * rows)
        if steps[floor].any():
            density = gaussian_filter(steps[floor].reshape(rows, columns), 1.0).ravel()
            weight[floor] = UNTRODDEN + density / (density + 0.3)
    return weight
