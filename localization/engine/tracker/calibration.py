"""Chooses the weights of the evidence, and calibrates the doubt, on labels that a fit has not seen."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from localization.engine.records import NONE
from localization.engine.tracker import kernel
from localization.engine.tracker.building import Building
from localization.engine.tracker.doubt import Doubt, Estimates, depth_in_area, log_odds
from localization.engine.tracker.lesson import Lesson
from localization.engine.tracker.places import Floats, Ints
from localization.engine.tracker.review import smoothed
from localization.engine.tracker.samples import SCANS, TAG, TRAFFIC, Samples, in_order, joined
from localization.engine.tracker.signals import changes, index_in
from localization.engine.tracker.tuning import Tuning
from localization.engine.truth import Truth, rows_at

FOLDS = 8
LARGE_TABLE = 500_000  # of a site with more entries, only two folds are fitted
FEWEST_BLOCKS = 12
WALK_BLOCK_S, STAY_BLOCK_S, POINT_S = 60, 300, 20
MOST_HELD_S, SCAN_WORK_S = 10_000, 25
WEIGHTS = ((1, 0.5), (0.3, 1))  # tried in place of (1, 1), as factors on those of level and hearing
WORTH_CHANGING = 0.1, 0.02  # the share of the loss, and the amount beyond it
STANDARD_ERRORS = 2.5
OUTSIDE_LABEL = -6.0  # the log-likelihood of being outside the labelled area for a second
HOLDS = 0.9
GAP_FACTOR = 0.7  # a held-out survey point is in a wider gap of the survey than people ever are


class Trial(NamedTuple):
    """Held-out labels and what was said of them."""

    truth: Truth
    estimates: Estimates
    floor: Ints
    area: Ints
    cell: Ints  # or NONE

    @property
    def error_m(self) -> Floats:
        return np.hypot(self.estimates["x_m"] - self.truth["x_m"], self.estimates["y_m"] - self.truth["y_m"])

    def losses(self) -> Floats:
        """By second, the error where labels are mostly points, and otherwise whether the area is wrong."""
        error_m = self.error_m + 15 * (self.floor != self.truth["floor"])
        return error_m if np.isfinite(error_m).mean() > 0.5 else 1.0 * (self.area != self.truth["area"])

    def beats(self, other: "Trial") -> bool:
        """By enough to matter, and by more than the luck of a few stays or walks."""
        own, others = self.losses(), other.losses()
        block = np.unique(_blocks(self.truth), return_inverse=True)[1]
        gains = np.bincount(block, np.nan_to_num(others - own))
        matters = np.nanmean(own) < (1 - WORTH_CHANGING[0]) * np.nanmean(others) - WORTH_CHANGING[1]
        return bool(matters and gains.mean() > STANDARD_ERRORS * gains.std() / np.sqrt(len(gains)))


def calibrated(building: Building, lesson: Lesson, pointed: Samples) -> Building:
    """`building` was fitted to `pointed` and the lesson's named samples."""
    folds = _folds(building, lesson, pointed)
    if not folds:
        return building
    tuning, trial = building.tuning, _try(folds, building.tuning)
    if not len(trial.truth):
        return building
    # Standing at survey points is too unlike ordinary movement to choose weights by.
    if np.mean(trial.truth["walking"] | np.isnan(trial.truth["x_m"])) > 0.5:
        for level, hearing in WEIGHTS:
            usual = building.tuning
            other = replace(
                usual, level_weight=usual.level_weight * level, hearing_weight=usual.hearing_weight * hearing
            )
            if (tried := _try(folds, other)).beats(trial):
                tuning, trial = other, tried
    return replace(
        building, tuning=tuning, doubt=_with_confidence(_with_radius(building.doubt, trial), building, trial)
    )


def estimates_of(building: Building, samples: Samples, hint: Ints | None = None) -> Estimates:
    """The smoother's estimate for each sample; its place is NONE beyond the ends of tracks.

    The samples are in order of subject and time. `hint` keeps each in one class of places.
    """
    truth, heard = samples.truth, samples.second != NONE
    seconds = samples.seconds.take(samples.second[heard])
    if hint is not None:
        inside = np.eye(building.hint_class.max() + 1, dtype=bool)
        seconds = seconds._replace(
            hint=hint[heard], hints=np.where(inside, 0, OUTSIDE_LABEL).astype(np.float32)
        )
    out = np.zeros(len(truth), kernel.ESTIMATE)
    out["place"] = NONE
    subjects, times = truth["subject"].copy(), truth["time_s"].copy()
    for subject, time_s, estimates in smoothed(building, seconds):
        low, high = np.searchsorted(subjects, [subject[0], subject[0] + 1])
        rows = index_in(times[low:high], time_s)
        out[low + rows[rows != NONE]] = estimates[rows != NONE]
    return out


def _blocks(truth: Truth) -> Ints:
    """What is held out together: a survey point, a minute of a walk, or some minutes of labelled areas."""
    stay = np.isnan(truth["x_m"]) | (truth["group"] == TRAFFIC)
    spot = np.nan_to_num(truth["x_m"] * 4).astype(np.int64) * 7919 + np.nan_to_num(truth["y_m"] * 4).astype(
        np.int64
    )
    timed = truth["subject"] * 104_729 + truth["time_s"] // np.where(stay, STAY_BLOCK_S, WALK_BLOCK_S)
    return np.where(stay | truth["walking"], timed, spot * 31 + truth["floor"])


def _folds(building: Building, lesson: Lesson, pointed: Samples) -> list[tuple[Building, Samples]]:
    """Buildings fitted without some of the labels, each with those labels."""
    labelled = in_order(joined(lesson.exact, lesson.in_areas, lesson.named))
    truth = labelled.truth
    blocks, block = np.unique(_blocks(truth), return_inverse=True)
    usable = _usable(labelled, building)
    if len(np.unique(block[usable])) < FEWEST_BLOCKS:
        return []
    rank = np.random.default_rng(0).permutation(len(blocks))
    fold = np.where(truth["group"] == TAG, NONE, rank[block] % FOLDS)
    usable &= (
        np.cumsum(np.bincount(rank[block], usable * np.where(truth["subject"] == SCANS, SCAN_WORK_S, 1)))[
            rank[block]
        ]
        <= MOST_HELD_S
    )
    rows = [rows_at(truth, part.truth["subject"], part.truth["time_s"]) for part in (pointed, lesson.named)]
    pointed_fold, named_fold = (np.where(each == NONE, NONE, fold[each]) for each in rows)
    return [
        (
            lesson.fit(pointed.where(pointed_fold != k), lesson.named.where(named_fold != k)),
            labelled.where(held),
        )
        for k in range(FOLDS if building.table[..., 0].size < LARGE_TABLE else 2)
        if (held := usable & (fold == k)).any() and (len(lesson.cells) or (named_fold != k).any())
    ]


def _usable(labelled: Samples, building: Building) -> NDArray[np.bool_]:
    """Of a survey point only the start is tried, and not at all if people cannot stand there."""
    truth, rows = labelled.truth, np.arange(len(labelled.truth))
    cell = building.places.at(truth["floor"], labelled.xy)
    since = rows - np.maximum.accumulate(rows * changes(truth["group"]))
    standing = (cell != NONE) & ~truth["walking"]
    return (truth["group"] != TAG) & ~(standing & ((since >= POINT_S) | building.places.blocked[cell]))


def _try(folds: list[tuple[Building, Samples]], tuning: Tuning) -> Trial:
    parts = []
    for building, held in folds:
        places, estimates = (
            building.places,
            estimates_of(replace(building, tuning=replace(tuning, health=False)), held),
        )
        found = estimates["place"] != NONE
        place = estimates["place"][found]
        cell = np.where(place < places.cells, place, NONE)
        parts.append((held.truth[found], estimates[found], places.floor[place], places.area[place], cell))
    return Trial(*map(np.concatenate, zip(*parts, strict=True)))


def _with_radius(doubt: Doubt, trial: Trial) -> Doubt:
    """The least error of the map with which the radius holds the truth often enough."""
    pointed = np.isfinite(trial.error_m)
    if pointed.sum() < 30:
        return doubt
    error_m = (trial.error_m * np.where(trial.truth["walking"], 1, GAP_FACTOR))[pointed]
    for map_error_m in np.geomspace(1, 50, 100).tolist():
        doubt = replace(doubt, map_error_m=map_error_m)
        if np.mean(error_m <= doubt.radius_m(trial.estimates[pointed])) >= HOLDS:
            break
    return doubt


def _with_confidence(doubt: Doubt, building: Building, trial: Trial) -> Doubt:
    """Logistic regression of being right on the filter's odds, the depth in the area, and the area."""
    areas, area_of = np.unique(building.places.area, return_inverse=True)
    depth = depth_in_area(building.places, doubt.map_error_m)
    said, column = np.unique(np.searchsorted(areas, trial.area), return_inverse=True)
    odds, deep = log_odds(trial.estimates["confidence"]), np.where(trial.cell == NONE, 0, depth[trial.cell])
    x = np.c_[odds, deep, np.ones(len(odds)), column[:, None] == np.arange(len(said))]
    prior, sureness = np.r_[doubt.slope, 0.5, 0, np.zeros(len(said))], np.r_[25, 10, 1, np.full(len(said), 4)]
    values, right = np.zeros(len(prior)), trial.area == trial.truth["area"]
    for _ in range(10):
        chance = expit(x @ values)
        # About 20 seconds make one independent answer.
        slope = x.T @ (chance - right) / 20 + sureness * (values - prior)
        values = values - np.linalg.solve((x.T * chance * (1 - chance)) @ x / 20 + np.diag(sureness), slope)
    by_area = np.bincount(said, values[3:], len(areas))
    shift = values[1] * depth + values[2] + by_area[area_of]
    return replace(doubt, slope=max(float(values[0]), 0.1), shift=shift.astype(np.float32))
