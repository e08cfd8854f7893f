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
from localization.engine.tracker.places import Ints
from localization.engine.tracker.samples import SCANS, Samples, joined, thinned
from localization.engine.tracker.signals import changes, index_in
from localization.engine.tracker.tuning import Tuning

EARLY_ROUND_S = 12_000  # enough to get the map roughly right, which is all that the next round needs
MOST_TRAFFIC_S = 60_000
STAY_S = 45


def learn(data: TrainingData, settings: Mapping[str, Any], progress: Progress) -> Building:
    """Expectation-maximisation: place the seconds that have no point, fit the map to them, and repeat."""
    progress(0, "Reading the labels")
    given = {field.name: settings[field.name] for field in fields(Tuning) if field.name in settings}
    lesson = Lesson(data, Tuning(**given))
    progress(0.1, "Fitting the radio map")
    pointed = lesson.scattered()
    scans = lesson.in_areas.truth["subject"] == SCANS  # too many and too short to be worth guessing
    fixed = pointed.where(np.r_[np.ones(len(lesson.exact.truth), bool), scans])
    building = lesson.fit(pointed, lesson.named)
    rounds = lesson.tuning.rounds if len(lesson.vague.truth) else 0
    for done in range(rounds):
        progress(0.2 + 0.3 * done / rounds, "Learning from where people went")
        vague = lesson.vague if done == rounds - 1 else thinned(lesson.vague, EARLY_ROUND_S)
        pointed = joined(fixed, _guess(building, vague))
        building = lesson.fit(pointed, lesson.named)
    rooms_labelled = np.isin(lesson.in_areas.truth["area"], lesson.cells.room).any()
    if lesson.tuning.habits and rooms_labelled and len(lesson.traffic.truth):
        progress(0.5, "Learning which rooms are visited")
        lesson.room_stays = _room_stays(building, thinned(lesson.traffic, MOST_TRAFFIC_S))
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


def _room_stays(building: Building, traffic: Samples) -> Ints:
    """The room of each stay that the smoother finds."""
    place = estimates_of(building, traffic)["place"]
    room = np.where(place == NONE, NONE, building.places.room[place])
    firsts = np.flatnonzero(changes(room, traffic.truth["subject"]))
    stays = room[firsts[np.diff(np.append(firsts, len(room))) >= STAY_S]]
    return stays[stays != NONE]
