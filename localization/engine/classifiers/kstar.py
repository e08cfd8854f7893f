"""K*, the instance-based learner of Cleary and Trigg 1995, for numeric attributes."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from localization.engine.classifiers.base import ArrayClassifier, Codes
from localization.engine.contract import Arrays
from localization.engine.kalman import Floats

HALVINGS = 24
CHUNK = 256


def scales(distances: Floats, counts: Floats, blend: float) -> Floats:
    """For each row, the x0 at which (Σp)² / Σp² is n0 + blend·(N − n0), with p = exp(−distance / x0).

    `counts` says how many instances lie at each distance, and n0 is the number at the smallest.
    """
    beyond = distances - np.where(counts > 0, distances, np.inf).min(axis=1, keepdims=True)
    beyond = np.where(counts > 0, beyond, 0)
    nearest = (counts * (beyond == 0)).sum(axis=1)
    wanted = nearest + blend * (counts.sum(axis=1) - nearest)
    log_scale = np.log(beyond.max(axis=1).clip(min=1e-9))
    for step in 8 / 2 ** np.arange(HALVINGS):
        p = np.exp(-beyond / np.exp(log_scale)[:, None])
        effective = (counts * p).sum(axis=1) ** 2 / (counts * p * p).sum(axis=1)
        log_scale += np.where(effective < wanted, step, -step)
    return np.exp(log_scale)


class KStar(ArrayClassifier):
    """A class scores the sum, over its instances, of the product of the attributes' exp(−|Δ| / x0).

    The work goes by distinct values, so rounding attributes to a `resolution` makes it much faster.
    """

    def __init__(self, blend: float = 0.2, resolution: float | None = None) -> None:
        self.blend = blend
        self.resolution = resolution

    def _rounded(self, rows: NDArray[np.float32]) -> NDArray[np.float32]:
        return np.round(rows / self.resolution) if self.resolution else rows

    def _learn(self, rows: NDArray[np.float32], codes: Codes) -> Arrays:
        return {"rows": self._rounded(rows), "codes": codes}

    def _prepare(self) -> None:
        rows = self.learnt_["rows"]
        columns = [np.unique(column, return_inverse=True, return_counts=True) for column in rows.T]
        width = max(len(values) for values, _, _ in columns)
        self.values_, self.counts_ = np.zeros((2, len(columns), width))
        for index, (values, _, counts) in enumerate(columns):
            self.values_[index, : len(values)], self.counts_[index, : len(values)] = values, counts
        # Costs are counted from each attribute's commonest value, mostly "unheard", so instances are sparse.
        self.commonest_ = self.values_[np.arange(len(columns)), self.counts_.argmax(axis=1)]
        instance, attribute = np.nonzero(rows != self.commonest_)
        value = np.column_stack([inverse for _, inverse, _ in columns])[instance, attribute]
        self.used_, column = np.unique(attribute * width + value, return_inverse=True)
        self.instances_ = sparse.csr_array(
            (np.ones(len(column)), (instance, column)), (len(rows), len(self.used_))
        )
        self.members_ = sparse.csr_array((np.ones(len(rows)), (self.learnt_["codes"], np.arange(len(rows)))))

    def _scores(self, rows: NDArray[np.float32]) -> Floats:
        rows = self._rounded(rows)
        x0 = self._scales(rows)
        return np.vstack(
            [self._sums(rows[i : i + CHUNK], x0[i : i + CHUNK]) for i in range(0, len(rows), CHUNK)]
        )

    def _scales(self, rows: NDArray[np.float32]) -> Floats:
        """x0 for each query and attribute, solved once for each distinct value."""
        pairs, pair = np.unique(np.arange(rows.shape[1]) + 1j * rows, return_inverse=True)
        attribute = pairs.real.astype(int)
        x0 = scales(abs(self.values_[attribute] - pairs.imag[:, None]), self.counts_[attribute], self.blend)
        return x0[pair].reshape(rows.shape)

    def _sums(self, rows: NDArray[np.float32], x0: Floats) -> Floats:
        attribute = self.used_ // self.values_.shape[1]
        extra = (
            abs(rows[:, attribute] - self.values_.ravel()[self.used_])
            - abs(rows - self.commonest_)[:, attribute]
        )
        cost = self.instances_ @ (extra / x0[:, attribute]).T
        return (self.members_ @ np.exp(cost.min(axis=0) - cost)).T
