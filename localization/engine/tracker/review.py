"""The smoother: each position from what came before and after."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from localization.engine.records import NONE, POSITION, Condition, Positions
from localization.engine.tracker import kernel
from localization.engine.tracker.building import Building
from localization.engine.tracker.crowd import Crowd
from localization.engine.tracker.motion import MODES
from localization.engine.tracker.places import Ints
from localization.engine.tracker.signals import Seconds

# A long track is smoothed a stretch at a time, so that memory does not grow with it.
STRETCH_S, OVERLAP_S = 600, 60
BELIEF_PLACES = 1000
ROUGH_PRUNE = 1e-3


def review(building: Building, seconds: Seconds, condition: Condition | None = None) -> Positions:
    parts = [building.positions(*part) for part in smoothed(building, seconds, condition)]
    return np.concatenate([np.empty(0, POSITION), *parts])


def smoothed(
    building: Building, seconds: Seconds, condition: Condition | None = None
) -> Iterator[tuple[Ints, Ints, NDArray[np.void]]]:
    """Subjects, times and estimates, a stretch at a time.

    A rough pass of the live filter first learns the offsets and faults, so that they count from the start.
    """
    if not len(seconds.time_s):
        return
    crowd = Crowd(building, condition, ROUGH_PRUNE)
    health = crowd.health
    health.lapses = []
    if len(seconds.anchor):
        crowd.advance(seconds, int(seconds.time_s.max()))
        health.judge(int(seconds.time_s.max()))
    anchor, from_s, until_s, moved = np.array(health.lapses + health.open_lapses(), np.int64).reshape(-1, 4).T

    @lru_cache(maxsize=16)
    def radio(lapses: tuple[int, ...]) -> kernel.Radio:
        chosen = np.array(lapses, np.int64)
        return building.radio(anchor[chosen], anchor[chosen[moved[chosen] == 1]], health.bias_db)

    smoother = _Smoother(building)
    for first, end in seconds.tracks():
        times, row = seconds.time_s[first:end], crowd.rows(seconds.subject[first : first + 1])
        for start_s in range(times[0], times[-1] + 1, STRETCH_S):
            stop_s = min(start_s + STRETCH_S, times[-1] + 1)
            lapsed = np.minimum(until_s, stop_s) - np.maximum(from_s, start_s) >= (stop_s - start_s) / 3
            lapses = tuple(np.flatnonzero(lapsed).tolist())
            estimates = smoother.run(
                radio(lapses), seconds, first, times, start_s, stop_s, crowd.subjects[row]
            )
            yield np.full(len(estimates), seconds.subject[first]), np.arange(start_s, stop_s), estimates


class _Smoother:
    def __init__(self, building: Building) -> None:
        self.building, self.work = building, building.scratch()
        self.width = min(BELIEF_PLACES, len(building.places))
        self._make_room(0)

    def _make_room(self, steps: int) -> None:
        self.places = np.empty((steps, self.width), np.uint32)
        self.likes = np.empty((steps, self.width), np.float32)
        self.mass = np.empty((steps, self.width, MODES), np.float32)

    def run(
        self,
        radio: kernel.Radio,
        seconds: Seconds,
        first: int,
        times: Ints,
        start_s: int,
        stop_s: int,
        subject: NDArray[np.void],
    ) -> NDArray[np.void]:
        """Estimates from `start_s` up to `stop_s`, for the track whose seconds begin at `first`."""
        low = max(int(np.searchsorted(times, start_s - OVERLAP_S, side="right")) - 1, 0)
        high = min(int(np.searchsorted(times, stop_s + OVERLAP_S)), len(times) - 1)
        second_at = np.full(times[high] - times[low] + 1, NONE)
        second_at[times[low : high + 1] - times[low]] = first + np.arange(low, high + 1)
        if len(second_at) > len(self.places):
            self._make_room(2 * len(second_at))
        subject["size"] = subject["overdue"] = 0
        out = np.zeros(len(second_at), kernel.ESTIMATE)
        kernel.smooth(
            self.building.motion,
            radio,
            self.building.plan,
            seconds,
            second_at,
            times[low],
            subject,
            self.places,
            self.mass,
            self.likes,
            np.empty(len(out), np.int64),
            self.work,
            np.empty((self.width, MODES), np.float32),
            out,
        )
        return out[start_s - times[low] : stop_s - times[low]]
