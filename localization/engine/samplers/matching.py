"""SPRI's search for a donor (Garcia and Inoue): the room whose six slots' signals are most alike."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from localization.engine.kalman import Floats

Columns = Sequence[int | None]  # a room's six slots, as columns of the table
BIN_DB = 4.0
SMOOTHING = 0.5


def pattern(rows: NDArray[Any], columns: Columns) -> Floats:
    """The rows' values in the slots, with zero for an empty slot."""
    return np.column_stack([np.zeros(len(rows)) if c is None else rows[:, c] for c in columns]).astype(float)


def evenly(rows: NDArray[Any], count: int) -> NDArray[Any]:
    """That many of the rows, spread from the first to the last."""
    return rows[np.linspace(0, len(rows) - 1, count).round().astype(int)]


def deviation_gap(minority: Floats, donor: Floats) -> float:
    """Σ|σ_minority − σ_donor| over the slots."""
    return float(abs(minority.std(axis=0) - donor.std(axis=0)).sum())


def divergence(minority: Floats, donor: Floats) -> float:
    """Σ P·log(P/Q) over the slots, between histograms with half a count added to each bin."""
    bins = np.ceil(np.vstack([minority, donor]) / BIN_DB).astype(int)  # so that unheard has a bin of its own
    bins -= bins.min()
    total = 0.0
    for slot in bins.T:
        p, q = (
            np.bincount(part, minlength=slot.max() + 1) + SMOOTHING
            for part in np.split(slot, [len(minority)])
        )
        total += float(np.sum(p / p.sum() * np.log(p / p.sum() / (q / q.sum()))))
    return total


MEASURES = {"kl": divergence, "std": deviation_gap}


def rank_donors(minority: Floats, donors: Mapping[Hashable, Floats], measure: str) -> dict[Any, float]:
    """Each donor's distance, the nearest first, after thinning it evenly to the minority's size."""
    distances = {
        donor: MEASURES[measure](minority, evenly(rows, len(minority))) for donor, rows in donors.items()
    }
    return dict(sorted(distances.items(), key=lambda pair: pair[1]))
