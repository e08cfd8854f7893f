"""The training data, arranged once, and the building that any part of it describes."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from localization.engine.contract import Unsuitable
from localization.engine.geometry import AreaIndex
from localization.engine.needs import is_placed, placed_anchors
from localization.engine.records import NONE, POSITION, Layout, Positions, TrainingData
from localization.engine.tracker.building import HEARING, Building, likeliest_places
from localization.engine.tracker.doubt import Doubt
from localization.engine.tracker.habits import place_prior, room_appeal, stay_lengths, with_gait
from localization.engine.tracker.motion import NO_LINKS, UNKNOWN_STAYS, plan_motion
from localization.engine.tracker.named import fit_names
from localization.engine.tracker.pathloss import PathLoss
from localization.engine.tracker.places import Floats, Ints, lay_out
from localization.engine.tracker.radiomap import Sites, fit_radio_map
from localization.engine.tracker.samples import (
    SCANS,
    TAG,
    TRAFFIC,
    Samples,
    in_order,
    joined,
    samples_of,
    survey_of,
    thinned,
)
from localization.engine.tracker.signals import Seconds, index_in
from localization.engine.tracker.tuning import Tuning

# The seconds that each round of expectation-maximisation places: those of labelled areas, and of traffic.
MOST_LABELLED_S, MOST_UNLABELLED_S = 60_000, 12_000
# Few ways lead through a door, so one that does is faint at first. A building of up to this many cells
# can afford to keep far fainter ones.
FEW_CELLS, FAINTER = 15_000, 1 / 30
SURVEYED_SHARE, PATCH_M = 0.25, 4.0  # of a floor's patches; with fewer labelled, its traffic is learnt from
LEVEL_SHARE = 0.38
NOTHING_TO_LEARN = (
    "There is too little to learn from. Put the beacons or gateways on the plan, "
    "or record a survey: say where a phone or tag was while it was being heard."
)


class Lesson:
    """The samples are sorted by what is known of them.

    `exact` have a point, `named` an area with no shape, and `vague` a drawn area or nothing at all.
    """

    def __init__(self, data: TrainingData, tuning: Tuning) -> None:
        self.layout, self.tuning = data.layout, tuning
        placed = np.array([spot.id for spot in placed_anchors(data.layout)], np.int64)
        scanned = np.array([anchor for scan in data.scans for anchor in scan.rssi], np.int64)
        self._arrange(data, np.unique(np.r_[placed, scanned, data.readings["anchor"]]))
        heard = joined(self.exact, self.named, self.in_areas, self.vague).signals()[1]
        learnable = np.union1d(placed, self.anchors[np.unique(heard)])
        if not len(learnable) or not (len(self.cells) or len(self.named.truth)):
            raise Unsuitable(NOTHING_TO_LEARN)
        if len(learnable) < len(self.anchors):
            self._arrange(data, learnable)
        seconds = self.exact.seconds
        self.tuning = with_gait(tuning, self.labels)
        if (self.cells.room != NONE).any() and len(self.cells) <= FEW_CELLS:
            self.tuning = replace(self.tuning, prune=tuning.prune * FAINTER)
        self.physics = PathLoss.from_physics(len(self.anchors), seconds.rssi)
        self.room_stays = np.empty(0, np.int64)  # the room of each stay in the traffic, once that is known
        self.tag_spots = _tag_spots(data.layout)
        self.tag_levels = _tag_levels(self.tag_spots["subject"], len(self.anchors), seconds)

    def _arrange(self, data: TrainingData, anchors: Ints) -> None:
        samples = samples_of(data, anchors)
        truth = samples.truth
        self.anchors, self.labels = anchors, truth[truth["group"] != TRAFFIC]
        self.cells = cells = lay_out(data.layout, self.labels, self.tuning.cell_m)
        self.sites = Sites(np.full(len(anchors), NONE), np.full((len(anchors), 2), np.nan))
        for spot in placed_anchors(data.layout):
            if spot.floor in cells.grid_of:
                index = np.searchsorted(anchors, spot.id)
                self.sites.floor[index], self.sites.xy[index] = spot.floor, (spot.x_m, spot.y_m)
        point = np.isfinite(truth["x_m"])
        area = ~point & (truth["area"] != NONE)
        drawn = area & np.isin(truth["area"], cells.area)
        self.exact = samples.where(point & np.isin(truth["floor"], list(cells.grid_of)))
        self.named, self.in_areas = samples.where(area & ~drawn), samples.where(drawn)
        self.traffic = samples.where(truth["group"] == TRAFFIC)
        guessed = [thinned(samples.where(drawn & (truth["subject"] != SCANS)), MOST_LABELLED_S)]
        if self._lacks_survey():
            guessed.append(thinned(self.traffic, MOST_UNLABELLED_S))
        self.vague = in_order(joined(*guessed))

    def _lacks_survey(self) -> bool:
        labelled = self.scattered()
        for floor in set(self.sites.floor.tolist()) - {NONE}:
            own = (labelled.truth["floor"] == floor) & (labelled.truth["group"] != TAG)
            patches = len(np.unique((labelled.xy[own] // PATCH_M) @ (1e6, 1)))
            if (
                patches * PATCH_M**2
                < SURVEYED_SHARE * np.sum(self.cells.floor == floor) * self.cells.cell_m**2
            ):
                return True
        return False

    def scattered(self) -> Samples:
        """The labels, with those of drawn areas put at random points of the area."""
        truth, rng = self.in_areas.truth.copy(), np.random.default_rng(0)
        for area in np.unique(truth["area"]):
            rows = truth["area"] == area
            cells = rng.choice(np.flatnonzero(self.cells.area == area), rows.sum())
            truth["x_m"][rows], truth["y_m"][rows] = self.cells.xy[cells].T
        return joined(self.exact, self.in_areas._replace(truth=truth))

    def fit(self, pointed: Samples, named: Samples) -> Building:
        """The building that these samples describe."""
        places, tuning, tables, links = self.cells, self.tuning, [], NO_LINKS
        share: Floats = np.empty(0)
        if places.cells:
            survey = survey_of(pointed, len(self.anchors), 1.5 * places.cell_m)
            tables.append(fit_radio_map(places, self.sites, survey, self.physics, tuning))
        if len(named.truth):
            names = fit_names(named, len(self.anchors))
            tables.append(names.table)
            links = (names.links[0] + places.cells, names.links[1] + places.cells, names.links[2])
            places, share = places.with_names(names.floor, names.area), names.share
        table = np.concatenate(tables, axis=1)
        prior = place_prior(
            places, np.r_[pointed.truth[pointed.truth["walking"]], self.in_areas.truth], share, tuning
        )
        if tuning.habits:
            prior[: places.cells] *= room_appeal(
                self.cells, self.layout, self.in_areas.truth, self.room_stays
            )
        stays = stay_lengths(places, self.in_areas.truth) if tuning.habits else UNKNOWN_STAYS
        return Building(
            places=places,
            motion=plan_motion(places, self.layout, prior, links, tuning, stays),
            tuning=replace(tuning, level_weight=tuning.level_weight * _level_share(table, prior)),
            doubt=Doubt.assumed(places, self._assumed_error_m()),
            prior=prior,
            anchors=self.anchors,
            table=table,
            likely=np.array([likeliest_places(prior * HEARING[each[:, 2]] ** 2) for each in table]),
            hint_class=np.unique(places.area, return_inverse=True)[1],
            tags=self.tag_spots["subject"].copy(),
            tag_spots=self.tag_spots,
            tag_levels=self.tag_levels,
        )

    def _assumed_error_m(self) -> float:
        """With nothing to measure it by, the error is taken to grow with the space between anchors."""
        points = np.c_[self.sites.xy, self.sites.floor * 1000.0][self.sites.floor != NONE]
        spacing_m = np.median(KDTree(points).query(points, 3)[0][:, 1:]) if len(points) > 2 else 8
        return float(np.clip(0.25 * spacing_m, 1.2, 10))


def _level_share(table: NDArray[np.uint8], prior: Floats) -> float:
    """Where signals are often lost, being heard already tells of their strength, and levels add less."""
    places = np.random.default_rng(0).choice(len(prior), 500, p=prior.astype(float) / prior.sum(dtype=float))
    chance = HEARING[table[:, places, 2]]
    return float(LEVEL_SHARE + (1 - LEVEL_SHARE) * np.square(chance).sum() / chance.sum())


def _tag_spots(layout: Layout) -> Positions:
    tags = sorted(filter(is_placed, layout.reference_tags), key=lambda tag: tag.id)
    spots = np.array([(0, tag.id, tag.floor, NONE, tag.x_m, tag.y_m, 1, 0.1, 0) for tag in tags], POSITION)
    spots["area"] = AreaIndex(layout.areas).at(spots["floor"], spots["x_m"], spots["y_m"])
    return spots


def _tag_levels(tags: Ints, anchors: int, seconds: Seconds) -> Floats:
    tag = index_in(tags, seconds.subject)[seconds.owner]
    pair = (tag * anchors + seconds.anchor)[tag != NONE]
    counts = np.bincount(pair, minlength=len(tags) * anchors)
    totals = np.bincount(pair, seconds.rssi[tag != NONE], len(counts))
    return np.where(counts >= 5, totals / np.maximum(counts, 1), np.nan).reshape(len(tags), anchors)
