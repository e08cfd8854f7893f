"""From fixes, made at the seconds when a subject was heard, to a position for every second."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from localization.engine.contract import LATE_S, LiveFilter
from localization.engine.records import POSITION, READING, TRACK_ENDS_AFTER_S, Positions, Readings, second_of
from localization.engine.windowed.signals import Ints, Signals, Windows, spread_out

if TYPE_CHECKING:
    from localization.engine.windowed.model import WindowModel


def _gaps_s(fixes: Positions) -> Ints:
    """The seconds from each fix to the subject's next, or more than a track lasts if there is none."""
    gaps = np.full(len(fixes), TRACK_ENDS_AFTER_S + 1)
    gaps[:-1] = np.where(np.diff(fixes["subject"]) == 0, np.diff(fixes["time_s"]), gaps[:-1])
    return gaps


def hold_last(fixes: Positions) -> Positions:
    """Replace each fix of negative confidence by the one before it. One that starts a track stands."""
    starts = np.roll(_gaps_s(fixes), 1) > TRACK_ENDS_AFTER_S
    held = fixes[
        np.maximum.accumulate(np.where(starts | ~(fixes["confidence"] < 0), np.arange(len(fixes)), 0))
    ]
    held["time_s"], held["confidence"] = fixes["time_s"], abs(held["confidence"])
    return held


def fill_gaps(fixes: Positions) -> Positions:
    """Give each silent second inside a track the nearer of the fixes round it."""
    gaps = _gaps_s(fixes)
    gaps[gaps > TRACK_ENDS_AFTER_S] = 1
    last, second = spread_out(fixes["time_s"], gaps)
    silent_s = second - fixes["time_s"][last]
    positions = fixes[last + (2 * silent_s > gaps[last])]
    positions["time_s"], positions["silent_s"] = second, silent_s
    return positions


class WindowFilter(LiveFilter):
    """Estimates all subjects that were just heard in one call, and repeats the last fix of the silent."""

    def __init__(self, model: "WindowModel") -> None:
        self._model = model
        self._recent: Readings = np.empty(0, READING)
        self._last: Positions = np.empty(0, POSITION)
        self._until_s = 0

    def advance(self, readings: Readings, until_s: int) -> Positions:
        readings = readings[np.isin(readings["anchor"], self._model.anchors)]
        early = self._recent[second_of(self._recent["time_ms"]) > self._until_s]
        self._recent = np.concatenate([self._recent, readings])
        fixes = self._with_fixes(np.concatenate([early, readings]), until_s)
        positions = self._repeat(fixes, until_s)
        self._until_s = max(self._until_s, until_s)
        newest = np.diff(fixes["subject"], append=fixes["subject"][-1:] + 1) != 0
        self._last = fixes[newest & (fixes["time_s"] > until_s - TRACK_ENDS_AFTER_S)]
        oldest_s = until_s - self._model.history_s - LATE_S
        self._recent = self._recent[second_of(self._recent["time_ms"]) >= oldest_s]
        return positions

    def _with_fixes(self, fresh: Readings, until_s: int) -> Positions:
        """The last fixes and those that fresh readings give, by subject and time."""
        due = np.column_stack([fresh["subject"], second_of(fresh["time_ms"])])
        due = np.unique(due[due[:, 1] <= until_s], axis=0)
        if not len(due):
            return self._last
        signals = Signals(self._recent, self._model.anchors)
        new = self._model.fixes(Windows(signals, due[:, 0], due[:, 1], self._model.window_s - 1))
        fixes = np.concatenate([self._last, new])
        return hold_last(fixes[np.lexsort((fixes["time_s"], fixes["subject"]))])

    def _repeat(self, fixes: Positions, until_s: int) -> Positions:
        heard_s: NDArray[np.int64] = fixes["time_s"]
        first_s = heard_s.clip(min=self._until_s + 1)
        end_s = (heard_s + _gaps_s(fixes).clip(max=TRACK_ENDS_AFTER_S)).clip(max=until_s + 1)
        fix, second = spread_out(first_s, (end_s - first_s).clip(min=0))
        positions = fixes[fix]
        positions["time_s"], positions["silent_s"] = second, second - heard_s[fix]
        return positions
