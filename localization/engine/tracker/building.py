"""All that training learns of a building, and its form for the kernel and for storage."""

from dataclasses import asdict, dataclass, fields
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from localization.engine.contract import Arrays, Unsuitable
from localization.engine.records import NONE, POSITION, Positions
from localization.engine.tracker import kernel
from localization.engine.tracker.doubt import Doubt
from localization.engine.tracker.motion import MODES, Motion
from localization.engine.tracker.places import Floats, Ints, Places
from localization.engine.tracker.signals import index_in
from localization.engine.tracker.tuning import Tuning

FORMAT = 4
LIKELY_PLACES = 2500
HEARING = np.exp(np.arange(256) * kernel.HEARING_STEP)
GONE_LOG_ODDS = -7.0  # that a silence, as it begins, is someone leaving


@dataclass(frozen=True)
class Building:
    places: Places
    motion: Motion
    tuning: Tuning
    doubt: Doubt
    prior: NDArray[np.float32]  # by place
    anchors: Ints  # ids, sorted
    table: NDArray[np.uint8]  # the radio map
    likely: NDArray[np.uint32]
    hint_class: Ints  # by place
    tags: Ints  # the reference tags' ids, sorted
    tag_spots: Positions
    tag_levels: Floats  # by tag and anchor: the RSSI at training, or NaN

    @cached_property
    def plan(self) -> kernel.Plan:
        places = self.places
        _, floor = np.unique(places.floor, return_inverse=True)
        _, zone = np.unique(np.where(places.area == NONE, -1 - floor, places.area), return_inverse=True)
        walled = np.zeros(zone.max() + 1, bool)
        walled[zone[places.room != NONE]] = True
        x_m, y_m = places.xy.T.astype(np.float32, order="C")
        return kernel.Plan(x_m, y_m, floor.astype(np.uint32), zone.astype(np.uint32), walled)

    @cached_property
    def audible(self) -> Floats:
        """By place, how many anchors are heard in a second."""
        return self.audible_of(np.arange(len(self.anchors)))

    @cached_property
    def loudest(self) -> Floats:
        """By anchor, its chance of being heard where that is greatest."""
        return HEARING[self.table[:, :, 2].min(axis=1)]

    def audible_of(self, anchors: Ints) -> Floats:
        return sum((HEARING[self.table[anchor, :, 2]] for anchor in anchors), np.zeros(len(self.places)))

    def radio(self, unheard: Ints, untrusted: Ints, bias_db: Floats) -> kernel.Radio:
        """The radio map without the silence of the `unheard` anchors, nor anything of the `untrusted`."""
        audible = np.maximum(self.audible - self.audible_of(np.union1d(unheard, untrusted)), 0)
        trusted = np.ones(len(self.anchors), bool)
        trusted[untrusted] = False
        tuning = self.tuning
        return kernel.Radio(
            table=self.table,
            likely=self.likely,
            prior=self.prior,
            busy=np.log1p(audible / tuning.burst).astype(np.float32),
            bias_db=bias_db.astype(np.float32),
            trusted=trusted,
            hint_class=self.hint_class,
            level_weight=float(tuning.level_weight),
            hearing_weight=float(tuning.hearing_weight),
            tail=float(tuning.tail),
            skew=float(tuning.skew),
            burst=float(tuning.burst),
            sway_var=tuning.sway_db**2 + 1e-6,
            repeats=float(tuning.repeats),
            rest_s=float(tuning.rest_s),
            prune=float(tuning.prune),
        )

    def scratch(self) -> kernel.Scratch:
        count = len(self.places) + 1
        return kernel.Scratch(
            mass=np.zeros(count * MODES, np.float32),
            listed=np.zeros(count, np.uint8),
            places=np.empty(count, np.uint32),
            like=np.empty(count, np.float32),
            weight=np.empty(count, np.float32),
            modes=np.empty(MODES, np.float32),
            news=np.empty(len(self.anchors), np.float32),
            totals=np.zeros(len(self.plan.walled)),
        )

    def newcomers(self, count: int) -> NDArray[np.void]:
        """The filter's state for subjects of which nothing is known."""
        subjects = np.zeros(count, kernel.SUBJECT)
        subjects["stepped_s"] = subjects["late_until_s"] = -(2**60)
        subjects["offset_var"] = self.tuning.offset_db**2
        return subjects

    def positions(self, subject: Ints, time_s: Ints, estimates: NDArray[np.void]) -> Positions:
        """The kernel's estimates, with their doubt calibrated."""
        out = np.empty(len(estimates), POSITION)
        out["subject"], out["time_s"] = subject, time_s
        for name in ("x_m", "y_m", "silent_s"):
            out[name] = estimates[name]
        present = 1 / (1 + np.exp(GONE_LOG_ODDS + estimates["missed"]))
        out["floor"] = self.places.floor[estimates["place"]]
        out["area"] = np.where(present < 0.1, NONE, self.places.area[estimates["place"]])
        out["confidence"] = present * self.doubt.confidence(estimates)
        out["radius_m"] = self.doubt.radius_m(estimates)
        if len(self.tags):
            tag = index_in(self.tags, subject)
            for name in ("floor", "area", "x_m", "y_m", "confidence", "radius_m"):
                out[name][tag != NONE] = self.tag_spots[name][tag[tag != NONE]]
        return out

    def to_arrays(self) -> Arrays:
        parts = {
            "places": asdict(self.places),
            "motion": self.motion._asdict(),
            "tuning": asdict(self.tuning),
            "doubt": asdict(self.doubt),
        }
        values = {f"{part}.{name}": value for part, each in parts.items() for name, value in each.items()}
        values |= {field.name: getattr(self, field.name) for field in fields(self) if field.name not in parts}
        return {name: np.asarray(value) for name, value in (values | {"tracker_format": FORMAT}).items()}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        if arrays.get("tracker_format") != FORMAT:
            raise Unsuitable("This model was made by another version of Floortrace. Train it again.")

        def read(prefix: str, names: Any) -> dict[str, Any]:
            values = {name: arrays[prefix + name] for name in names}
            return {
                name: np.require(v, requirements=["C", "W"]) if v.ndim else v.item()
                for name, v in values.items()
            }

        kinds: dict[str, Any] = {"places": Places, "motion": Motion, "tuning": Tuning, "doubt": Doubt}
        parts = {part: kind(**read(f"{part}.", kind.__annotations__)) for part, kind in kinds.items()}
        return cls(**parts, **read("", cls.__annotations__.keys() - parts))


def likeliest_places(chance: Floats) -> NDArray[np.uint32]:
    """The places with the greatest chance, best first."""
    count = min(LIKELY_PLACES, len(chance))
    best = np.argpartition(-chance, count - 1)[:count]
    return best[np.argsort(-chance[best], kind="stable")].astype(np.uint32)
