"""Readings gathered by second, and the windows over them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from localization.engine.kalman import Floats, Kalman
from localization.engine.records import Readings, second_of

Ints = NDArray[np.int64]
SECOND_BITS = 36
CHUNK = 2000


def spread_out(starts: Ints, counts: Ints) -> tuple[Ints, Ints]:
    """For runs of whole numbers laid end to end: the run of each, and the numbers."""
    run = np.repeat(np.arange(len(counts)), counts)
    return run, np.arange(len(run)) - (np.cumsum(counts) - counts - starts)[run]


class Signals:
    """One cell for each subject, second and anchor. Only `anchors`, which is sorted, are kept."""

    def __init__(self, readings: Readings, anchors: Ints) -> None:
        readings = readings[np.isin(readings["anchor"], anchors)]
        self.anchors = anchors
        self._subjects, rank = np.unique(readings["subject"], return_inverse=True)
        keys = (rank << SECOND_BITS) + second_of(readings["time_ms"])
        columns = np.searchsorted(anchors, readings["anchor"])
        order = np.lexsort((columns, keys))
        keys, columns, rssi = keys[order], columns[order], readings["rssi"][order].astype(float)
        first = np.flatnonzero(np.diff(keys, prepend=-1) | np.diff(columns, prepend=-1))
        self._keys, self.column = keys[first], columns[first]
        self.second = self._keys & ((1 << SECOND_BITS) - 1)
        self.count = np.diff(first, append=len(keys))
        self.total, self.squares = np.add.reduceat(rssi, first), np.add.reduceat(rssi**2, first)
        self.lowest, self.highest = np.minimum.reduceat(rssi, first), np.maximum.reduceat(rssi, first)
        self.latest_ms = np.maximum.reduceat(readings["time_ms"][order], first)

    def heard(self) -> tuple[Ints, Ints]:
        """Each subject and second that has a reading, by subject and time."""
        keys = np.unique(self._keys)
        return self._subjects[keys >> SECOND_BITS], keys & ((1 << SECOND_BITS) - 1)

    def cells(self, subject: Ints, first_s: Ints, last_s: Ints) -> tuple[Ints, Ints]:
        """The cells inside each span, as pairs of the span's index and the cell's."""
        base = np.searchsorted(self._subjects, subject) << SECOND_BITS
        start = np.searchsorted(self._keys, base + first_s.clip(min=0))
        end = np.searchsorted(self._keys, base + last_s, side="right")
        return spread_out(start, (end - start).clip(min=0) * np.isin(subject, self._subjects))


@dataclass(frozen=True)
class Windows:
    """A span round each of many seconds. Its tables are by window and anchor, with NaN for unheard."""

    signals: Signals
    subject: Ints
    second: Ints
    before_s: int
    after_s: int = 0

    @classmethod
    def centred(cls, signals: Signals, subject: Ints, second: Ints, length_s: int) -> Self:
        return cls(signals, subject, second, length_s // 2, (length_s - 1) // 2)

    def __len__(self) -> int:
        return len(self.second)

    def take(self, rows: slice | Ints) -> Self:
        return replace(self, subject=self.subject[rows], second=self.second[rows])

    def chunks(self) -> Iterator[Self]:
        """Few enough windows at a time that their tables stay small."""
        return (self.take(slice(start, start + CHUNK)) for start in range(0, len(self), CHUNK))

    def mean(self) -> Floats:
        slot, cell = self._cells(-self.before_s, self.after_s)
        count = self._sum(slot, self.signals.count[cell])
        return self._sum(slot, self.signals.total[cell]) / np.where(count, count, np.nan)

    def statistics(self) -> tuple[Floats, Floats, Floats, Floats, Floats]:
        """The mean, standard deviation, minimum, maximum and count of each anchor's readings."""
        signals, (slot, cell) = self.signals, self._cells(-self.before_s, self.after_s)
        count, mean = self._sum(slot, signals.count[cell]), self.mean()
        variance = self._sum(slot, signals.squares[cell]) / count.clip(min=1) - mean**2
        lowest, highest = np.full((2, *count.shape), np.nan)
        np.fmin.at(lowest.ravel(), slot, signals.lowest[cell])
        np.fmax.at(highest.ravel(), slot, signals.highest[cell])
        return mean, np.sqrt(variance.clip(min=0)), lowest, highest, count

    def latest_ms(self) -> Ints:
        """The time of each window's newest reading."""
        slot, cell = self._cells(-self.before_s, self.after_s)
        latest = np.zeros(len(self), np.int64)
        np.maximum.at(latest, slot // len(self.signals.anchors), self.signals.latest_ms[cell])
        return latest

    def filtered(self, kalman: Kalman) -> Floats:
        """Each link's level at the window's second. Later readings are filtered backwards and joined in."""
        level, weight = self._filter(kalman, range(-self.before_s, 1))
        later, later_weight = self._filter(kalman, range(self.after_s, 0, -1))
        total = weight + later_weight
        joined = (level * weight + later * later_weight) / np.where(total, total, np.nan)
        return joined.reshape(len(self), -1)

    def _filter(self, kalman: Kalman, lags: range) -> tuple[Floats, Floats]:
        """Each link's level and precision after its mean of each second, or zeros if it is unheard."""
        level, variance, last = np.full((3, len(self) * len(self.signals.anchors)), np.nan)
        for lag in lags:
            slot, cell = self._cells(lag, lag)
            reading = self.signals.total[cell] / self.signals.count[cell]
            level[slot], variance[slot] = kalman.step(
                level[slot], variance[slot], reading, abs(lag - last[slot])
            )
            last[slot] = lag
        return np.nan_to_num(level), np.nan_to_num(1 / (variance + kalman.process_noise * abs(last)))

    def _cells(self, from_s: int, to_s: int) -> tuple[Ints, Ints]:
        row, cell = self.signals.cells(self.subject, self.second + from_s, self.second + to_s)
        return row * len(self.signals.anchors) + self.signals.column[cell], cell

    def _sum(self, slot: Ints, values: NDArray[np.number]) -> Floats:
        shape = len(self), len(self.signals.anchors)
        return np.bincount(slot, values, shape[0] * shape[1]).reshape(shape).astype(float)
