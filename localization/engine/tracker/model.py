"""The default tracker, as a method."""

from dataclasses import replace
from typing import Self

import numpy as np

from localization.engine.contract import LATE_S, Arrays, LiveFilter, Model, Options, Progress, no_progress
from localization.engine.records import (
    POSITION,
    READING,
    Condition,
    Positions,
    Readings,
    TrainingData,
    second_of,
)
from localization.engine.tracker.building import Building
from localization.engine.tracker.crowd import Crowd
from localization.engine.tracker.review import review
from localization.engine.tracker.signals import gather, known, seconds_of


class Tracker(Model):
    def __init__(self, building: Building) -> None:
        self.building = building

    @classmethod
    def train(cls, data: TrainingData, options: Options, progress: Progress = no_progress) -> Self:
        from localization.engine.tracker.training import learn  # brings SciPy, which tracking does without

        return cls(learn(data, options.settings, progress))

    def to_arrays(self) -> Arrays:
        return self.building.to_arrays()

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        return cls(Building.from_arrays(arrays))

    def live(self, condition: Condition | None = None) -> LiveFilter:
        return LiveTracker(self.building, condition)

    def review(self, readings: Readings, condition: Condition | None = None) -> Positions:
        return review(self.building, seconds_of(readings, self.building.anchors), condition)

    def locate(
        self, readings: Readings, previous: Positions | None = None, condition: Condition | None = None
    ) -> Positions:
        seconds = seconds_of(readings, self.building.anchors)
        condition = condition or Condition()
        own = {s: condition.offsets_db[s] for s in seconds.subject[-1:].tolist() if s in condition.offsets_db}
        return Crowd(self.building, replace(condition, offsets_db=own)).locate(seconds, previous)


class LiveTracker(LiveFilter):
    def __init__(self, building: Building, condition: Condition | None) -> None:
        self._crowd = Crowd(building, condition)
        self._early = np.empty(0, READING)

    def advance(self, readings: Readings, until_s: int) -> Positions:
        crowd, clock_s = self._crowd, self._crowd.clock_s
        readings = np.concatenate([self._early, known(readings, crowd.building.anchors)])
        if clock_s is not None and until_s <= clock_s:
            self._early = readings
            return np.empty(0, POSITION)
        time_s = second_of(readings["time_ms"])
        self._early = readings[time_s > until_s]
        due = (time_s <= until_s) & (True if clock_s is None else time_s >= clock_s - LATE_S)
        readings, time_s = readings[due], time_s[due]
        usable_s = crowd.usable_at(readings["subject"], time_s)
        if (usable_s > time_s).any():
            crowd.health.came_late(readings["anchor"][usable_s > time_s], until_s)
        return crowd.advance(
            gather(readings["subject"], usable_s, readings["anchor"], readings["rssi"]), until_s
        )

    def condition(self) -> Condition:
        return self._crowd.condition()
