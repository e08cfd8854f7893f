"""Any classifier's probabilities, run through the tracker's filter in place of its radio map."""

from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from localization.engine.contract import Arrays, Unsuitable
from localization.engine.records import POSITION, Layout, Positions
from localization.engine.tracker.building import Building, likeliest_places
from localization.engine.tracker.crowd import Crowd
from localization.engine.tracker.doubt import Doubt
from localization.engine.tracker.habits import place_prior
from localization.engine.tracker.motion import NO_LINKS, plan_motion
from localization.engine.tracker.named import passages
from localization.engine.tracker.places import Floats, Ints, Places, lay_out
from localization.engine.tracker.review import review
from localization.engine.tracker.signals import Seconds, changes
from localization.engine.tracker.tuning import Tuning
from localization.engine.truth import TRUTH, Truth

UNLIKELY = 0.02  # of the prior: no class is ever ruled out, and this is the evidence for places in none


class Evidence(NamedTuple):
    """A classifier's answers, in any order. A subject is present as if each row were a reading."""

    subject: Ints
    time_s: Ints
    probabilities: Floats  # by row and class


class Guided:
    def __init__(self, building: Building, class_prior: Floats, weight: float) -> None:
        self.building, self.class_prior, self.weight = building, class_prior, weight

    @classmethod
    def build(
        cls, layout: Layout, truth: Truth, classes: NDArray[np.void], prior: Floats, weight: float = 0.3
    ) -> Self:
        """`classes` has the fields floor, area, x_m and y_m; the classes are points if all have one.

        `prior` is each class's share of the classifier's training set. `weight` is what a second counts
        for: less where windows overlap more.
        """
        spots = np.zeros(len(classes), TRUTH)
        for name in ("floor", "area", "x_m", "y_m"):
            spots[name] = classes[name]
        points, tuning = bool(np.isfinite(spots["x_m"]).all()), Tuning(health=False)
        if points:
            places, links = lay_out(replace(layout, anchors=()), spots), NO_LINKS
            hint_class = _nearest(places, spots)
        else:
            order, ones = np.argsort(spots["area"]), np.ones(len(spots))
            places = lay_out(Layout(()), spots).with_names(spots["floor"][order], spots["area"][order])
            links, hint_class = passages(truth[np.isin(truth["area"], places.area)], places.area, ones), order
        if not len(places):
            raise Unsuitable("There are no labelled places to follow anyone through.")
        place_chance = place_prior(places, truth, np.ones(len(places) - places.cells), tuning)
        near = [likeliest_places(place_chance * (1e-6 + (hint_class == c))) for c in range(len(spots))]
        building = Building(
            places=places,
            motion=plan_motion(places, layout, place_chance, links, tuning),
            tuning=tuning,
            doubt=Doubt.assumed(places, 3 * places.cell_m),
            prior=place_chance,
            anchors=np.empty(0, np.int64),
            table=np.empty((0, len(places), 3), np.uint8),
            likely=np.array(near),
            hint_class=hint_class,
            tags=np.empty(0, np.int64),
            tag_spots=np.empty(0, POSITION),
            tag_levels=np.empty((0, 0)),
        )
        return cls(building, np.asarray(prior) / np.sum(prior), weight)

    def to_arrays(self) -> Arrays:
        return self.building.to_arrays() | {"class_prior": self.class_prior, "weight": np.array(self.weight)}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        return cls(Building.from_arrays(arrays), arrays["class_prior"], float(arrays["weight"]))

    def review(self, evidence: Evidence) -> Positions:
        """A position for each second from each track's first row to its last."""
        return review(self.building, self.seconds(evidence))

    def live(self) -> "GuidedFilter":
        return GuidedFilter(self)

    def locate(self, evidence: Evidence, previous: Positions | None = None) -> Positions:
        return Crowd(self.building, None).locate(self.seconds(evidence), previous)

    def seconds(self, evidence: Evidence) -> Seconds:
        order = np.lexsort((evidence.time_s, evidence.subject))
        order = order[changes(evidence.subject[order], evidence.time_s[order])]
        ratio = evidence.probabilities[order] / np.maximum(self.class_prior, 1e-9)
        hints = self.weight * np.log(np.c_[ratio, np.zeros(len(order))] + UNLIKELY)
        return Seconds(
            subject=evidence.subject[order].astype(np.int64),
            time_s=evidence.time_s[order].astype(np.int64),
            start=np.zeros(len(order) + 1, np.int64),
            lead=hints.argmax(axis=1),
            hint=np.arange(len(order)),
            hints=np.ascontiguousarray(hints, np.float32),
            anchor=np.empty(0, np.int64),
            rssi=np.empty(0, np.float32),
        )


class GuidedFilter:
    def __init__(self, guided: Guided) -> None:
        self._guided, self._crowd = guided, Crowd(guided.building, None)

    def advance(self, evidence: Evidence, until_s: int) -> Positions:
        """As `LiveFilter.advance`. Rows later than `until_s` are ignored."""
        crowd = self._crowd
        time_s = crowd.usable_at(evidence.subject, evidence.time_s)
        due = time_s <= until_s
        usable = Evidence(evidence.subject[due], time_s[due], evidence.probabilities[due])
        return crowd.advance(self._guided.seconds(usable), until_s)


def _nearest(places: Places, spots: Truth) -> Ints:
    """Each cell's class: the nearest point on its floor, unless that is much further than they are apart."""
    nearest = np.full(len(places), len(spots))
    for floor in places.grid_of:
        own, cells = np.flatnonzero(spots["floor"] == floor), places.floor == floor
        tree = KDTree(np.c_[spots["x_m"][own], spots["y_m"][own]])
        reach = 1.5 * np.median(tree.query(tree.data, 2)[0][:, 1]) + places.cell_m
        nearest[cells] = np.append(own, len(spots))[
            tree.query(places.xy[cells], distance_upper_bound=reach)[1]
        ]
    return nearest
