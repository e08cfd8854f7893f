"""Methods that work out a point, where classifiers choose among places."""

from functools import cached_property
from typing import Self

import numpy as np

from localization.engine.contract import Arrays, Options, Progress, no_progress
from localization.engine.geometry import extent
from localization.engine.kalman import Floats
from localization.engine.lateration import linear_fix
from localization.engine.needs import placed_anchors
from localization.engine.ranging import RSSI_GRID, on_curve
from localization.engine.records import NONE, POSITION, Positions, TrainingData
from localization.engine.settings import Settings
from localization.engine.truth import rows_at, truth_of
from localization.engine.windowed.features import window_rssi
from localization.engine.windowed.model import WindowModel
from localization.engine.windowed.references import Spots, path_loss_of, spots_of
from localization.engine.windowed.signals import Ints, Signals, Windows

RADIUS_WINDOWS = 300
# Nine points that stand for a round Gaussian which has nine tenths of itself within a radius of 1.
_RING = np.append(0.66 * np.exp(2j * np.pi * (np.arange(8) + 0.5) / 8), 0)


class PointModel(WindowModel):
    """`arrays["spacing_m"]` is the least radius that the method's landmarks can justify."""

    @classmethod
    def train(cls, data: TrainingData, options: Options, progress: Progress = no_progress) -> Self:
        model = super().train(data, options, progress)
        progress(0.8, "Measuring the error")
        model.arrays["spacing_m"] = np.maximum(model.arrays["spacing_m"], model._usual_error_m(data))
        return model

    def _usual_error_m(self, data: TrainingData) -> float:
        """The error that nine in ten of the labelled points stay under."""
        truth = truth_of(data.labels, data.layout)
        signals = Signals(data.readings, self.anchors)
        rows = rows_at(truth, *signals.heard())
        truth = truth[rows[rows != NONE]]
        truth = truth[np.isfinite(truth["x_m"])]
        truth = truth[:: len(truth) // RADIUS_WINDOWS + 1]
        said = self.fixes(Windows.centred(signals, truth["subject"], truth["time_s"], self.window_s))
        errors_m = np.hypot(said["x_m"] - truth["x_m"], said["y_m"] - truth["y_m"])
        return float(np.quantile(errors_m, 0.9)) if len(truth) else 0.0

    @cached_property
    def bounds(self) -> dict[int, Floats]:
        """By floor, its lower left and upper right corners."""
        found = {floor.id: extent(self.layout, floor.id) for floor in self.layout.floors}
        return {floor: np.reshape(box, (2, 2)) for floor, box in found.items() if box}

    def positions(self, floors: Ints, xy: Floats) -> Positions:
        """The points kept inside the walls, with their areas, and how much of their doubt lies in those."""
        for floor in self.bounds.keys() & set(floors.tolist()):
            xy[floors == floor] = xy[floors == floor].clip(*self.bounds[floor])
        positions = np.zeros(len(xy), POSITION)
        positions["floor"], positions["x_m"], positions["y_m"] = floors, *xy.T
        positions["radius_m"] = self.arrays["spacing_m"]
        around = ((xy @ [1, 1j])[:, None] + self.arrays["spacing_m"] * _RING).ravel()
        areas = self.areas.at(floors.repeat(len(_RING)), around.real, around.imag).reshape(len(xy), -1)
        positions["area"] = areas[:, -1]
        positions["confidence"] = 0.9 * (areas == areas[:, -1:]).mean(axis=1)
        return positions


def spacing_m(spots: Spots) -> Floats:
    """The usual distance from a spot to its nearest neighbour on the same floor."""
    apart_m = np.linalg.norm(spots["xy"][:, None] - spots["xy"], axis=2)
    apart_m[(spots["floor"][:, None] != spots["floor"]) | (apart_m == 0)] = np.inf
    nearest_m = apart_m.min(axis=1)
    return np.array(np.median(nearest_m[np.isfinite(nearest_m)]) if np.isfinite(nearest_m).any() else 5.0)


def strongest(rssi: Floats, anchors: Spots, count: int) -> tuple[Ints, Floats]:
    """The columns and RSSI of the strongest anchors on the very strongest's floor, padded with NaN."""
    floors = anchors["floor"][np.nanargmax(rssi, axis=1)]
    rssi = np.where(anchors["floor"] == floors[:, None], rssi, np.nan)
    columns = np.argsort(-rssi, axis=1, kind="stable")[:, :count]
    return columns, np.take_along_axis(rssi, columns, axis=1)


def anchor_arrays(data: TrainingData) -> Arrays:
    spots = spots_of(placed_anchors(data.layout))
    return {"anchors": spots["id"], "anchor_spots": spots, "spacing_m": spacing_m(spots)}


class Ranged(PointModel):
    """Turns the `nearest` strongest signals into distances, and those into a point."""

    nearest = 3

    @classmethod
    def fit(cls, data: TrainingData, settings: Settings, progress: Progress) -> Arrays:
        return anchor_arrays(data) | {"curve": cls.curve(data)}

    @classmethod
    def curve(cls, data: TrainingData) -> Floats:
        """The distance at each point of `RSSI_GRID`."""
        return path_loss_of(data).distance_m(RSSI_GRID)

    def point(self, anchors: Spots, distances_m: Floats) -> Floats:
        """Each row has its anchors strongest first, with a distance of NaN for one that was not heard."""
        return linear_fix(anchors["xy"], distances_m)

    def ranges(self, windows: Windows) -> tuple[Spots, Floats]:
        anchors = self.arrays["anchor_spots"]
        columns, rssi = strongest(window_rssi(windows, self.settings), anchors, self.nearest)
        return anchors[columns], on_curve(self.arrays["curve"], rssi)

    def estimate(self, windows: Windows) -> Positions:
        anchors, distances_m = self.ranges(windows)
        return self.positions(anchors["floor"][:, 0], self.point(anchors, distances_m))
