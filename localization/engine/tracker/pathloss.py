"""How a signal fades with distance, walls and floors: the part of the radio map that all anchors share."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit

from localization.engine.records import NONE
from localization.engine.tracker.places import Floats, Ints, Places
from localization.engine.tracker.samples import Survey

HEIGHT_M = 1.5  # between an anchor and a carried radio
TRACED_M = 30.0  # walls are counted this far
# What physics expects, in dB, and how sure it is. The terms: a constant, the log of the distance, tens
# of metres, the first wall, further walls, metres of obstacle, another floor, and being in the
# room that the anchor is in or just outside.
LEVEL = np.array([-60.0, -20.0, -0.5, -4.0, -2.5, -0.3, -15.0, 0.0])
LEVEL_DOUBT = np.array([20.0, 4.0, 1.5, 3.0, 2.0, 0.5, 8.0, 2.0])
FAINTEST_DBM, FADE_DB = -93.0, 3.5  # where half the packets are lost, and how fast the rest go
POWER_DOUBT_DB, MAP_DOUBT_DB = 4.0, 4.5
MAX_PAIRS = 30_000
AROUND_M = np.mgrid[-3:4, -3:4].reshape(2, -1).T * 0.4


def terms(places: Places, floor: int, origin: Floats, floors: Ints, xy: Floats, walls: bool) -> Floats:
    """The terms of the path from an anchor to each point."""
    distance = np.hypot(xy[:, 0] - origin[0], xy[:, 1] - origin[1])
    out = np.zeros((len(xy), len(LEVEL)), np.float32)
    elsewhere = floors != floor
    out[:, 0], out[:, 6] = 1, elsewhere
    out[:, 1] = np.log10(distance**2 + np.where(elsewhere, 16, HEIGHT_M**2)) / 2
    out[:, 2] = np.minimum(distance, 100) / 10
    if walls and floor in places.grid_of:
        near = np.flatnonzero(~elsewhere & (distance < TRACED_M))
        steps = int(min(TRACED_M, distance[near].max(initial=1)) / places.cell_m) + 2
        ray = origin + (xy[near] - origin)[:, None] * np.linspace(0, 1, steps)[:, None]
        cells = places.on_floor(floor, ray)
        crossed = np.count_nonzero(np.diff(places.room[cells]), axis=1)
        traced = np.c_[
            crossed > 0,
            np.clip(crossed - 1, 0, 3),
            np.minimum(places.blocked[cells].mean(axis=1) * distance[near], 6),
        ]
        out[near, 3:6] = traced
        rim = distance[near] > 0.7 * TRACED_M
        out[~elsewhere & (distance >= TRACED_M), 3:6] = traced[rim].mean(axis=0) if rim.any() else 0
        out[near, 7] = _beside(places, floor, origin, places.room[cells[:, -1]])
    return out


def _beside(places: Places, floor: int, origin: Floats, rooms: Ints) -> Floats:
    """How much of the anchor's close surroundings each room takes: 1 for a third or more."""
    around = places.room[places.on_floor(floor, origin + AROUND_M)]
    shares = (rooms[:, None] == around[around != NONE]).sum(axis=1)
    return np.minimum(shares / (len(AROUND_M) / 3), 1)


@dataclass(frozen=True)
class PathLoss:
    level: Floats  # by term
    power_db: Floats  # by anchor
    hearing: Floats  # by term, as log-odds
    power_hearing: float  # log-odds for each dB of an anchor's power
    rate: Floats  # by anchor: the chance of being heard in a second, close by
    faintest_dbm: float

    @classmethod
    def from_physics(cls, anchors: int, rssi: Floats) -> "PathLoss":
        """The strongest of any signals so far were taken a few metres from an anchor."""
        level, faintest = LEVEL.copy(), FAINTEST_DBM
        if len(rssi) > 100:
            faintest, strong = np.percentile(rssi, [1, 98])
            level[0] = strong + 6
        hearing = (level - faintest * (np.arange(len(level)) == 0)) / FADE_DB
        return cls(level, np.zeros(anchors), hearing, 1 / FADE_DB, np.full(anchors, 0.8), faintest)

    def expected(self, anchor: int, path: Floats) -> tuple[Floats, Floats]:
        """The RSSI of what is heard, and the chance in a second that anything is."""
        level = np.maximum(path @ self.level + self.power_db[anchor], self.faintest_dbm)
        odds = path @ self.hearing + self.power_hearing * self.power_db[anchor]
        return level, self.rate[anchor] * expit(odds)


def fit_path_loss(survey: Survey, paths: Floats, sited: NDArray[np.bool_], start: PathLoss) -> PathLoss:
    """`paths` holds the terms by anchor and spot, and `sited` the anchors for which they mean something."""
    if not survey.heard[sited].any():
        return start
    level, power = _fit_levels(survey, paths, sited, start)
    hearing, power_hearing, rate = _fit_hearing(survey, paths, sited, power, start)
    expected = expit(paths @ hearing.astype(np.float32) + power_hearing * power[:, None]) * rate
    share = _independent(survey) / survey.seconds
    # An anchor that was never heard may only have been switched off.
    own = np.where(
        survey.heard.any(axis=1), (survey.heard @ share + 3) / (expected @ (share * survey.seconds) + 3), 1
    )
    return PathLoss(level, power, hearing, power_hearing, np.minimum(rate * own, 0.99), start.faintest_dbm)


def _independent(survey: Survey) -> Floats:
    """How many independent seconds each spot is worth."""
    return survey.seconds / (1 + survey.seconds / 10)


def _fit_levels(
    survey: Survey, paths: Floats, sited: NDArray[np.bool_], start: PathLoss
) -> tuple[Floats, Floats]:
    """Ridge regression towards physics, with a power for each anchor."""
    anchor, spot = np.nonzero(survey.heard * sited[:, None])
    path, rssi = paths[anchor, spot].astype(float), survey.level[anchor, spot]
    weight = 1 / (MAP_DOUBT_DB**2 + survey.noise_var / survey.heard[anchor, spot])
    count = len(sited)
    totals = np.bincount(anchor, weight, count) + POWER_DOUBT_DB**-2
    sums = np.stack([np.bincount(anchor, weight * column, count) for column in (*path.T, rssi)], axis=1)
    # The powers are eliminated first, so that the system stays as small as the shared terms.
    normal = (path.T * weight) @ np.c_[path, rssi] - (sums[:, :-1].T / totals) @ sums
    level = np.linalg.solve(
        normal[:, :-1] + np.diag(LEVEL_DOUBT**-2), normal[:, -1] + start.level / LEVEL_DOUBT**2
    )
    return level, (sums[:, -1] - sums[:, :-1] @ level) / totals


def _fit_hearing(
    survey: Survey, paths: Floats, sited: NDArray[np.bool_], power: Floats, start: PathLoss
) -> tuple[Floats, float, float]:
    """Logistic regression under a ceiling, on the pairs that were heard and a sample of the rest."""
    alive = sited & survey.heard.any(axis=1)
    picked, stands_for = [], []
    for pairs in (survey.heard > 0, survey.heard == 0):
        flat = np.flatnonzero(pairs & alive[:, None])
        picked.append(np.random.default_rng(0).permutation(flat)[: MAX_PAIRS // 2])
        stands_for.append(np.full(len(picked[-1]), len(flat) / max(len(picked[-1]), 1)))
    anchor, spot = np.divmod(np.concatenate(picked), len(survey.seconds))
    x = np.c_[paths[anchor, spot], power[anchor]]
    share, weight = (
        survey.heard[anchor, spot] / survey.seconds[spot],
        _independent(survey)[spot] * np.concatenate(stands_for),
    )
    prior = np.r_[start.hearing, start.power_hearing, 1.5]
    doubt = np.r_[LEVEL_DOUBT / FADE_DB, 0.1, 2.0]

    def cost(scaled: Floats) -> tuple[float, Floats]:
        values = prior + scaled * doubt
        near, rate = expit(x @ values[:-1]), expit(values[-1])
        chance = np.clip(rate * near, 1e-5, 1 - 1e-5)
        slope = weight * (chance - share) / (1 - chance)
        loss = -weight @ (share * np.log(chance) + (1 - share) * np.log1p(-chance))
        return loss + scaled @ scaled, np.r_[
            (slope * (1 - near)) @ x, slope.sum() * (1 - rate)
        ] * doubt + 2 * scaled

    values = (
        prior
        + doubt * minimize(cost, np.zeros(len(prior)), jac=True, method="L-BFGS-B", options={"maxiter": 60}).x
    )
    return values[:-2], float(values[-2]), float(expit(values[-1]))


def find_anchor(survey: Survey, anchor: int, loss: PathLoss | None) -> tuple[int, Floats]:
    """The floor and point that best explain where an anchor was heard, and how loudly."""
    spots = np.flatnonzero(survey.heard[anchor])
    if not len(spots):
        return NONE, np.full(2, np.nan)
    share = survey.heard[anchor, spots] / (survey.seconds[spots] + 2)
    weight = share * 10 ** (survey.level[anchor, spots] / 10.0)
    floors, floor_index = np.unique(survey.floor[spots], return_inverse=True)
    floor = int(floors[np.bincount(floor_index, weight).argmax()])
    weight *= survey.floor[spots] == floor
    centre = weight @ survey.xy[spots] / weight.sum()
    if loss is None:
        return floor, centre
    reach = max(np.sqrt(weight @ np.square(survey.xy[spots] - centre).sum(axis=1) / weight.sum()), 3)
    near = np.flatnonzero((survey.floor == floor) & (np.hypot(*(survey.xy - centre).T) < 3 * reach + 20))
    trials = centre + np.mgrid[-5:6, -5:6].reshape(2, -1).T * reach / 4
    square = np.square(trials[:, None] - survey.xy[near]).sum(axis=2).astype(np.float32)
    log_distance, tens = np.log10(square + HEIGHT_M**2) / 2, np.sqrt(square) / 10
    heard = survey.heard[anchor, near]
    precision = heard / (heard * MAP_DOUBT_DB**2 + survey.noise_var)
    error = survey.level[anchor, near] - loss.level[0] - loss.level[1] * log_distance - loss.level[2] * tens
    cost = (error**2 @ precision - (error @ precision) ** 2 / (precision.sum() + POWER_DOUBT_DB**-2 / 2)) / 2
    chance = expit(loss.hearing[0] + loss.hearing[1] * log_distance + loss.hearing[2] * tens) + 1e-4
    counts = heard * (_independent(survey) / survey.seconds)[near]
    cost -= (np.log(chance) @ counts - counts.sum() * np.log(chance @ _independent(survey)[near])) / 2
    belief = np.exp((cost.min() - cost) / 2)
    return floor, belief @ trials / belief.sum()
