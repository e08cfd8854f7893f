"""Areas that are only names. Each becomes a few places, one for each way that it sounds."""

import warnings
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.vq import kmeans2
from scipy.ndimage import uniform_filter1d

from localization.engine.tracker.motion import Links
from localization.engine.tracker.places import Floats, Ints
from localization.engine.tracker.radiomap import STRAY, encode
from localization.engine.tracker.samples import Samples
from localization.engine.truth import Truth

SECONDS_A_PLACE, MOST_PLACES = 60, 4
UNSEEN_PASSAGE = 0.05  # passages between two areas that the labels never show, beside one that they do
USUAL_STAY_S = 60
SPREAD_FLOOR_DB = 2.0


class Names(NamedTuple):
    floor: Ints
    area: Ints
    table: NDArray[np.uint8]
    share: Floats  # of the area's time
    links: Links  # numbered from zero


def fit_names(samples: Samples, anchors: int) -> Names:
    truth, (sample, anchor, rssi) = samples.truth, samples.signals()
    place = np.zeros(len(truth), np.int64)
    for area in np.unique(truth["area"]):
        inside = truth["area"] == area
        own = inside[sample]
        place[inside] = (
            place.max() + 1 + _ways(inside.sum(), np.cumsum(inside)[sample[own]] - 1, anchor[own], rssi[own])
        )
    _, first, place = np.unique(place, return_index=True, return_inverse=True)
    seconds, area = np.bincount(place), truth["area"][first]
    share = seconds / ((area[:, None] == area) @ seconds)
    table = _table(anchor * len(first) + place[sample], rssi, seconds, anchors)
    return Names(truth["floor"][first], area, table, share, passages(truth, area, share))


def _ways(seconds: int, second: Ints, anchor: Ints, rssi: Floats) -> Ints:
    """Cluster one area's seconds by their signals, smoothed a little."""
    count = min(seconds // SECONDS_A_PLACE, MOST_PLACES)
    if count < 2 or not len(rssi):
        return np.zeros(seconds, np.int64)
    heard, column = np.unique(anchor, return_inverse=True)
    loudness = np.zeros((seconds, len(heard)), np.float32)
    loudness[second, column] = rssi - rssi.min() + 5
    smoothed = uniform_filter1d(loudness, 5, axis=0)
    if len(np.unique(smoothed[:2000].round(), axis=0)) < count:
        return np.zeros(seconds, np.int64)
    with warnings.catch_warnings(action="ignore"):  # an empty cluster is simply not used
        return kmeans2(smoothed, count, minit="++", seed=0)[1]


def _table(pair: Ints, rssi: Floats, seconds: Ints, anchors: int) -> NDArray[np.uint8]:
    heard, total, square = (
        np.bincount(pair, values, anchors * len(seconds)).reshape(anchors, len(seconds))
        for values in (None, rssi, rssi**2)
    )
    faint = np.percentile(rssi, 5) if len(rssi) else -95
    scatter = np.maximum(square - total**2 / np.maximum(heard, 1), 0)
    usual_var = (scatter.sum() + 160) / (len(rssi) + 10)
    spread = np.sqrt((scatter + 10 * usual_var) / (heard + 10) * (1 + 1 / (heard + 1)) + SPREAD_FLOOR_DB**2)
    rate = (heard / seconds).max(initial=0.01)
    return encode(
        (total + faint) / (heard + 1), spread, np.maximum((heard + 0.1 * rate) / (seconds + 1), STRAY * rate)
    )


def passages(truth: Truth, area: Ints, share: Floats) -> Links:
    """The chance in a second of going from each place to each, from the order and length of the labels."""
    areas, index = np.unique(area, return_inverse=True)
    stay = np.searchsorted(areas, truth["area"])
    follows = (np.diff(truth["subject"]) == 0) & (np.diff(truth["time_s"]) <= 10)
    counts = np.zeros((len(areas), len(areas)))
    np.add.at(counts, (stay[:-1][follows], stay[1:][follows]), 1)
    stayed = np.diag(counts).copy()
    np.fill_diagonal(counts, 0)
    leave = (counts.sum(axis=1) + 1) / (stayed + counts.sum(axis=1) + USUAL_STAY_S)
    onward = (counts + counts.T + UNSEEN_PASSAGE) * (1 - np.eye(len(areas)))
    onward *= (leave / np.maximum(onward.sum(axis=1), 1e-9))[:, None]
    chance = (onward + 0.05 * np.eye(len(areas)))[np.ix_(index, index)] * share
    chance += np.diag(1 - chance.sum(axis=1))
    origin, target = np.nonzero(chance)
    return origin, target, chance[origin, target]
