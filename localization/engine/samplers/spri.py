"""SPRI, signal-pattern relabelling (Garcia and Inoue), as an imbalanced-learn sampler."""

from collections.abc import Mapping
from numbers import Integral
from typing import Any

import numpy as np
from imblearn.over_sampling.base import BaseOverSampler
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils._param_validation import Interval, StrOptions

from localization.engine.samplers.matching import MEASURES, Columns, evenly, pattern, rank_donors


class Spri(BaseOverSampler):
    """Gives a room that is short of rows those of the room whose signals look most alike.

    The table has `n_blocks` blocks, one a statistic, of `n_anchors` columns with zero for unheard. Rooms are
    matched on the first block. Columns after the blocks are copied as they are. `slots` maps
    each room's class to its six columns, and only rooms with equal `families` share rows. With no
    `slots`, every class has the first six columns. `matching="full"` takes only donors with all six slots.

    After fitting, `donors_` maps each short class to its candidates' distances, the chosen one first.
    A class with no candidate gets no rows.
    """

    _parameter_constraints = {
        "sampling_strategy": BaseOverSampler._parameter_constraints["sampling_strategy"],
        "slots": [dict, None],
        "families": [dict, None],
        "n_anchors": [Interval(Integral, 1, None, closed="left"), None],
        "n_blocks": [Interval(Integral, 1, None, closed="left")],
        "matching": [StrOptions({"full", "partial"})],
        "measure": [StrOptions(set(MEASURES))],
    }

    def __init__(
        self,
        *,
        slots: Mapping[Any, Columns] | None = None,
        families: Mapping[Any, int] | None = None,
        n_anchors: int | None = None,
        n_blocks: int = 1,
        matching: str = "full",
        measure: str = "kl",
        sampling_strategy: Any = "auto",
    ) -> None:
        super().__init__(sampling_strategy=sampling_strategy)
        self.slots = slots
        self.families = families
        self.n_anchors = n_anchors
        self.n_blocks = n_blocks
        self.matching = matching
        self.measure = measure

    def _fit_resample(self, X: Any, y: NDArray[Any]) -> tuple[Any, NDArray[Any]]:
        table = X.toarray() if sparse.issparse(X) else X
        slots = self.slots or dict.fromkeys(np.unique(y).tolist(), range(min(6, table.shape[1])))
        wanted = {room: count for room, count in self.sampling_strategy_.items() if count and room in slots}
        self.donors_ = {room: self._donors(room, table, y, slots) for room in wanted}
        rows, classes = [table], [y]
        for room, count in wanted.items():
            if self.donors_[room]:
                donor = next(iter(self.donors_[room]))
                lent = evenly(np.flatnonzero(y == donor), count)
                rows.append(self._relabelled(table[lent], slots[donor], slots[room]))
                classes.append(np.full(count, room, y.dtype))
        return (type(X)(np.vstack(rows)) if sparse.issparse(X) else np.vstack(rows)), np.concatenate(classes)

    def _donors(self, room: Any, table: NDArray[Any], y: NDArray[Any], slots: Mapping[Any, Columns]) -> dict:
        families = self.families or {}
        candidates = {
            other: pattern(table[y == other], columns)
            for other, columns in slots.items()
            if families.get(other) == families.get(room)
            and np.sum(y == other) > np.sum(y == room)
            and not self.sampling_strategy_.get(other)
            and (self.matching == "partial" or None not in columns)
        }
        return rank_donors(pattern(table[y == room], slots[room]), candidates, self.measure)

    def _relabelled(self, lent: NDArray[Any], source: Columns, target: Columns) -> NDArray[Any]:
        """The donor's slots moved onto the room's, and every other anchor unheard."""
        width = self.n_anchors or lent.shape[1] // self.n_blocks
        blocks = width * np.arange(self.n_blocks)
        rows = lent.copy()
        rows[:, : width * self.n_blocks] = 0
        for here, there in zip(target, source, strict=True):
            if here is not None and there is not None:
                rows[:, blocks + here] = lent[:, blocks + there]
        return rows
