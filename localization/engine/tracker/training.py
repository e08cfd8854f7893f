"""Learns a building from its plan, its labels and its ordinary traffic."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import numpy as np

from localization.engine.contract import Progress
from localization.engine.records import NONE, TrainingData
from localization.engine.tracker.building import Building
from localization.engine.tracker.calibration import calibrated, estimates_of
from localization.engine.tracker.lesson import Lesson
from localization.engine.tracker.samples import Samples, joined
from localization.engine.tracker.signals import index_in
from localization.engine.tracker.tuning import Tuning

KEEP = 1


def learn(data: TrainingData, settings: Mapping[str, Any], progress: Progress) -> Building:
    """Expectation-maximisation: place the seconds that have no point, fit the map to them, and repeat."""
    progress(0, "Reading the labels")
    given = {field.name: settings[field.name] for field in fields(Tuning) if field.name in settings}
    lesson = Lesson(data, Tuning(**given))
    progress(0.1, "Fitting the radio map")
    pointed = lesson.scattered()
    building = lesson.fit(pointed, lesson.named)
    rounds = lesson.tuning.rounds if len(lesson.vague.truth) else 0
    guesses: list[Samples] = []
    for done in range(rounds):
        progress(0.2 + 0.4 * done / rounds, "Learning from where people went")
        guesses.append(_guess(building, lesson.vague))
        pointed = joined(lesson.exact, *guesses[-KEEP:])
        building = lesson.fit(pointed, lesson.named)
    progress(0.6, "Checking against held-out labels")
    return calibrated(building, lesson, pointed) if lesson.tuning.tuned else building


def _guess(building: Building, samples: Samples) -> Samples:
    """The samples that the smoother can give a point, each inside its labelled area."""
    truth, places = samples.truth.copy(), building.places
    hint = np.where(truth["area"] == NONE, NONE, index_in(np.unique(places.area), truth["area"]))
    estimates = estimates_of(building, samples, hint)
    place = estimates["place"]
    truth["floor"], truth["x_m"], truth["y_m"] = places.floor[place], estimates["x_m"], estimates["y_m"]
    agrees = (truth["area"] == NONE) | (truth["area"] == places.area[place])
    return samples._replace(truth=truth).where((place != NONE) & agrees & np.isfinite(truth["x_m"]))
