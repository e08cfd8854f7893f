"""The smoother: each position from what came before and after."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from localization.engine.records import NONE, POSITION, TRACK_ENDS_AFTER_S, Condition, Positions
from localization.engine.tracker import kernel
from localization.engine.tracker.building import Building
from localization.engine.tracker.crowd import Crowd
from localization.engine.tracker.motion import MODES
from localization.engine.tracker.places import Ints
from localization.engine.tracker.signals import Seconds

# A long track is smoothed a stretch at a time, so that memory does not grow with it.
STRETCH_S, AHEAD_S = 600, 90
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

    smoother = _Smoother(building, seconds)
    for first, end in seconds.tracks():
        row = crowd.rows(seconds.subject[first : first + 1])
        subject = crowd.subjects[row]
        subject["size"] = subject["overdue"] = subject["rest_s"] = 0
        last_s = seconds.time_s[end - 1]
        for start_s in range(seconds.time_s[first], last_s + 1, STRETCH_S):
            stop_s = min(start_s + STRETCH_S, last_s + 1)
            lapsed = np.minimum(until_s, stop_s) - np.maximum(from_s, start_s) >= (stop_s - start_s) / 3
            lapses = tuple(np.flatnonzero(lapsed).tolist())
            estimates = smoother.run(radio(lapses), subject, first, end, start_s, stop_s)
            yield np.full(len(estimates), seconds.subject[first]), np.arange(start_s, stop_s), estimates


class _Smoother:
    def __init__(self, building: Building, seconds: Seconds) -> None:
        self.building, self.seconds, self.work = building, seconds, building.scratch()
        shape = STRETCH_S + AHEAD_S + TRACK_ENDS_AFTER_S + 1, min(BELIEF_PLACES, len(building.places))
        self.places, self.likes = np.empty(shape, np.uint32), np.empty(shape, np.float32)
        self.mass = np.empty((*shape, MODES), np.float32)
        self.sizes, self.future = np.empty(shape[0], np.int64), np.empty((shape[1], MODES), np.float32)

    def run(
        self, radio: kernel.Radio, subject: NDArray[np.void], first: int, end: int, start_s: int, stop_s: int
    ) -> NDArray[np.void]:
        """Estimates from `start_s` up to `stop_s`, for the track of the seconds from `first` up to `end`.

        The belief is left at the last of them, for the next stretch to carry on from.
        """
        times = self.seconds.time_s[first:end]
        low, high = np.searchsorted(times, [start_s, min(stop_s + AHEAD_S, times[-1])])
        second_at = np.full(times[high] - start_s + 1, NONE)
        second_at[times[low : high + 1] - start_s] = first + np.arange(low, high + 1)
        out = np.zeros(len(second_at), kernel.ESTIMATE)
        building, beliefs = self.building, (self.places, self.mass, self.likes, self.sizes)
        room = self.work, self.future
        model = building.motion, radio, building.plan
        kernel.smooth(*model, self.seconds, second_at, start_s, subject, *beliefs, *room, out)
        last = stop_s - start_s - 1
        subject["size"] = size = self.sizes[last]
        subject["heard_s"] = stop_s - 1 - out["silent_s"][last]
        self.places[0, :size], self.mass[0, :size] = self.places[last, :size], self.mass[last, :size]
        self.mass[0, :size] /= self.mass[0, :size].sum()
        return out[: last + 1]
