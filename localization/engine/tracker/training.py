"""Learns a building from its plan, its labels and its ordinary traffic."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from localization.engine.contract import Progress, Unsuitable
from localization.engine.geometry import AreaIndex
from localization.engine.records import NONE, POSITION, Layout, Positions, TrainingData
from localization.engine.tracker.building import HEARING, Building, likeliest_places
from localization.engine.tracker.habits import place_prior
from localization.engine.tracker.motion import NO_LINKS, plan_motion
from localization.engine.tracker.named import fit_names
from localization.engine.tracker.pathloss import PathLoss
from localization.engine.tracker.places import Ints, Places, lay_out
from localization.engine.tracker.radiomap import Sites, fit_radio_map
from localization.engine.tracker.review import smoothed
from localization.engine.tracker.samples import TRAFFIC, Samples, every_second, survey_of, with_scans
from localization.engine.tracker.signals import index_in, seconds_of
from localization.engine.tracker.tuning import Tuning
from localization.engine.truth import truth_of

MAX_GUESSED_S = 12_000  # seconds that each round of expectation-maximisation places
PIECE_S = 60
OUTSIDE_LABEL = -6.0  # the log-likelihood of being outside the labelled area for a second
NOTHING_TO_LEARN = (
    "There is too little to learn from. Put the beacons or gateways on the plan, "
    "or record a survey: say where a phone or tag was while it was being heard."
)


def learn(data: TrainingData, settings: Mapping[str, Any], progress: Progress) -> Building:
    progress(0, "Reading the labels")
    lesson = Lesson(data, tuning_of(settings))
    samples = lesson.samples
    building = lesson.fit(samples.where(lesson.exact(samples)) if lesson.all_placed else lesson.scattered())
    vague = lesson.vague()
    for done in range(lesson.tuning.rounds if len(vague.truth) else 0):
        progress((done + 1) / (lesson.tuning.rounds + 2), "Learning from where people went")
        building = lesson.fit(lesson.joined(guess(building, vague)))
    return building


def tuning_of(settings: Mapping[str, Any]) -> Tuning:
    return Tuning(**{field.name: settings[field.name] for field in fields(Tuning) if field.name in settings})


class Lesson:
    """The training data, arranged once for all the fits."""

    def __init__(self, data: TrainingData, tuning: Tuning) -> None:
        self.layout, self.tuning = data.layout, tuning
        self.anchors, self.samples = _samples(data)
        truth = self.samples.truth
        labelled = truth["group"] != TRAFFIC
        cells = lay_out(data.layout, truth[labelled], tuning.cell_m)
        self.sites = _sites(data.layout, self.anchors, cells)
        self.in_cells = np.isin(truth["area"], cells.area[cells.area != NONE])
        named = labelled & (truth["area"] != NONE) & ~self.in_cells & ~self.exact(self.samples)
        self.names = fit_names(self.samples.where(named), len(self.anchors)) if named.any() else None
        self.places = cells.with_names(self.names.floor, self.names.area) if self.names else cells
        self.all_placed = bool((self.sites.floor != NONE).all())
        if not len(self.places) or not len(self.anchors):
            raise Unsuitable(NOTHING_TO_LEARN)
        self.physics = PathLoss.from_physics(len(self.anchors), self.samples.seconds.rssi)
        self.tags, self.tag_spots = _tag_spots(data.layout)

    @staticmethod
    def exact(samples: Samples) -> NDArray[np.bool_]:
        return np.isfinite(samples.truth["x_m"])

    def scattered(self) -> Samples:
        """The labels, with those of drawn areas put at random points of the area."""
        truth, places = self.samples.truth.copy(), self.places
        vague = self.in_cells & ~self.exact(self.samples)
        for area in np.unique(truth["area"][vague]):
            rows = vague & (truth["area"] == area)
            cells = np.random.default_rng(0).choice(np.flatnonzero(places.area == area), rows.sum())
            truth["x_m"][rows], truth["y_m"][rows] = places.xy[cells].T
        return self.samples._replace(truth=truth).where(np.isfinite(truth["x_m"]))

    def vague(self) -> Samples:
        """Seconds whose point must be guessed: labels that name an area, or else ordinary traffic."""
        truth, exact = self.samples.truth, self.exact(self.samples)
        rows = self.in_cells & ~exact
        surveyed = truth["floor"][(exact | rows) & ~np.isin(truth["subject"], self.tags)]
        if set(self.places.grid_of) - set(np.unique(surveyed).tolist()):
            rows |= truth["group"] == TRAFFIC
        return thinned(self.samples.where(rows), MAX_GUESSED_S)

    def joined(self, guessed: Samples) -> Samples:
        exact = self.samples.where(self.exact(self.samples))
        return Samples(np.r_[exact.truth, guessed.truth], np.r_[exact.second, guessed.second], exact.seconds)

    def fit(self, samples: Samples) -> Building:
        """The building that these samples, which all have points, describe."""
        places, names, count = self.places, self.names, len(self.anchors)
        tables, links = [], NO_LINKS
        if places.cells:
            survey = survey_of(samples, count, 1.5 * places.cell_m)
            tables.append(fit_radio_map(places, self.sites, survey, self.physics, self.tuning))
        if names:
            tables.append(names.table)
            links = (names.links[0] + places.cells, names.links[1] + places.cells, names.links[2])
        table = np.concatenate(tables, axis=1)
        prior = place_prior(places, samples.truth, names.share if names else np.empty(0), self.tuning)
        return Building(
            places=places,
            motion=plan_motion(places, self.layout, prior, links, self.tuning),
            tuning=self.tuning,
            prior=prior,
            anchors=self.anchors,
            table=table,
            likely=np.array(
                [likeliest_places(prior * HEARING[each[:, 2]] ** 2 / (1.0 + each[:, 0])) for each in table]
            ),
            hint_class=np.unique(places.area, return_inverse=True)[1],
            tags=self.tags,
            tag_spots=self.tag_spots,
            tag_levels=self._tag_levels(),
        )

    def _tag_levels(self) -> NDArray[np.floating]:
        seconds, shape = self.samples.seconds, (len(self.tags), len(self.anchors))
        tag = index_in(self.tags, seconds.subject)[seconds.owner]
        pair = (tag * shape[1] + seconds.anchor)[tag != NONE]
        counts = np.bincount(pair, minlength=shape[0] * shape[1])
        totals = np.bincount(pair, seconds.rssi[tag != NONE], len(counts))
        return np.where(counts >= 5, totals / np.maximum(counts, 1), np.nan).reshape(shape)


def guess(building: Building, samples: Samples) -> Samples:
    """The samples that the smoother can place, each kept inside its labelled area."""
    truth, areas = samples.truth.copy(), np.unique(building.places.area)
    heard = samples.second != NONE
    hints = np.where(np.eye(len(areas), dtype=bool), 0, OUTSIDE_LABEL).astype(np.float32)
    hint = np.where(truth["area"] == NONE, NONE, index_in(areas, truth["area"]))[heard]
    seconds = samples.seconds.take(samples.second[heard])._replace(hint=hint, hints=hints)
    for subject, time_s, estimates in smoothed(building, seconds):
        rows = _rows(samples.truth, subject[0], time_s)
        found, rows = estimates[rows != NONE], rows[rows != NONE]
        agrees = (truth["area"][rows] == NONE) | (truth["area"][rows] == building.places.area[found["place"]])
        truth["floor"][rows] = building.places.floor[found["place"]]
        truth["x_m"][rows], truth["y_m"][rows] = np.where(agrees, found["x_m"], np.nan), found["y_m"]
    return samples._replace(truth=truth).where(np.isfinite(truth["x_m"]))


def _rows(truth: NDArray[np.void], subject: int, time_s: Ints) -> Ints:
    low, high = np.searchsorted(truth["subject"], [subject, subject + 1])
    rows = index_in(truth["time_s"][low:high], time_s)
    return np.where(rows == NONE, NONE, rows + low)


def thinned(samples: Samples, most: int) -> Samples:
    """At most this many samples, in pieces of a minute, shared as evenly as can be among the areas."""
    truth = samples.truth
    if len(truth) <= most:
        return samples
    keys = np.c_[truth["area"], truth["subject"], truth["time_s"] // PIECE_S]
    pieces, piece, sizes = np.unique(keys, axis=0, return_inverse=True, return_counts=True)
    order = np.lexsort((np.random.default_rng(0).random(len(pieces)), pieces[:, 0]))
    before = np.cumsum(sizes[order]) - sizes[order]
    order = order[np.argsort(before - before[np.searchsorted(pieces[:, 0], pieces[:, 0])], kind="stable")]
    return samples.where(np.isin(piece, order[np.cumsum(sizes[order]) <= most]))


def _samples(data: TrainingData) -> tuple[Ints, Samples]:
    """The anchors that are placed or were heard, and every second of the data."""
    layout = data.layout
    placed = [spot.id for spot in layout.anchors if np.isfinite(spot.x_m)]
    scanned = [anchor for scan in data.scans for anchor in scan.rssi]
    anchors = np.unique(np.r_[np.array(placed + scanned, np.int64), data.readings["anchor"]])
    truth, seconds = truth_of(data.labels, layout), seconds_of(data.readings, anchors)
    if data.scans:
        truth, seconds = with_scans(data, anchors, truth, seconds)
    samples = every_second(truth, seconds)
    for tag in layout.reference_tags:
        rows = np.flatnonzero(samples.truth["subject"] == tag.id)
        for name, value in (
            ("floor", tag.floor),
            ("x_m", tag.x_m),
            ("y_m", tag.y_m),
            ("group", 2**30 + tag.id % 2**29),
        ):
            samples.truth[name][rows] = value if np.isfinite(tag.x_m) else samples.truth[name][rows]
    return anchors, samples


def _sites(layout: Layout, anchors: Ints, places: Places) -> Sites:
    sites = Sites(np.full(len(anchors), NONE), np.full((len(anchors), 2), np.nan))
    for spot in layout.anchors:
        if np.isfinite(spot.x_m) and spot.floor in places.grid_of:
            index = np.searchsorted(anchors, spot.id)
            sites.floor[index], sites.xy[index] = spot.floor, (spot.x_m, spot.y_m)
    return sites


def _tag_spots(layout: Layout) -> tuple[Ints, Positions]:
    tags = sorted((tag for tag in layout.reference_tags if np.isfinite(tag.x_m)), key=lambda tag: tag.id)
    spots = np.array([(0, tag.id, tag.floor, NONE, tag.x_m, tag.y_m, 1, 0.1, 0) for tag in tags], POSITION)
    spots["area"] = AreaIndex(layout.areas).at(spots["floor"], spots["x_m"], spots["y_m"])
    return spots["subject"].copy(), spots
