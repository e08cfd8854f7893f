"""The radio map of the cells: path loss, corrected by a Gaussian process wherever there is a survey."""

from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.linalg import cho_factor, cho_solve, solve_triangular
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from localization.engine.records import NONE
from localization.engine.tracker import kernel
from localization.engine.tracker.pathloss import MAP_DOUBT_DB, PathLoss, find_anchor, fit_path_loss, terms
from localization.engine.tracker.places import Floats, Ints, Places
from localization.engine.tracker.samples import Survey
from localization.engine.tracker.tuning import Tuning

MAX_GP_SPOTS = 400
STRAY = 0.004  # an anchor is heard anywhere with this share of its chance close by
FAINT = 0.01  # likewise: what a survey can build on where path loss expects nothing
HEARING_PRIOR_S = 4.0  # path loss counts for this much survey
VISIT_WORTH_S = 10.0  # however long a visit to a spot lasts
BLUR_CELLS = 2.4
WALL_M = 2.0


class Sites(NamedTuple):
    """Where the anchors are; the floor is NONE where that is unknown."""

    floor: Ints
    xy: Floats


class Shadowing(NamedTuple):
    """What path loss leaves unexplained."""

    length_m: float
    smooth_var: float
    rough_var: float  # changes faster than any survey can follow

    def between(self, one: Floats, other: Floats) -> Floats:
        return self.smooth_var * np.exp(-cdist(one, other).astype(np.float32) / self.length_m)


def encode(level: Floats, spread: Floats, chance: Floats) -> NDArray[np.uint8]:
    steps = [
        level / kernel.LEVEL_STEP_DB,
        spread / kernel.SPREAD_STEP_DB,
        np.log(chance) / kernel.HEARING_STEP,
    ]
    return np.stack(steps, axis=-1).round().clip(0, 255).astype(np.uint8)


def fit_radio_map(
    places: Places, placed: Sites, survey: Survey, start: PathLoss, tuning: Tuning
) -> NDArray[np.uint8]:
    """The kernel's table for the cells."""
    sites, paths, loss = _fit_shared(places, placed, survey, start, tuning)
    count, cells = len(sites.floor), slice(places.cells)
    at_spots = [loss.expected(anchor, paths[anchor]) for anchor in range(count)]
    residual = survey.level - np.reshape([level for level, _ in at_spots], survey.level.shape)
    spots, points = (
        _apart(places, survey.floor, survey.xy),
        _apart(places, places.floor[cells], places.xy[cells]),
    )
    shadowing = _fit_shadowing(survey, spots, residual, places.cell_m)
    blur = _blur(points, spots, BLUR_CELLS * places.cell_m, survey)
    surveyed, table = blur @ survey.seconds, np.empty((count, places.cells, 3), np.uint8)
    tree = KDTree(points)
    for anchor, (floor, origin) in enumerate(zip(*sites, strict=True)):
        path = terms(places, floor, np.nan_to_num(origin), places.floor[cells], places.xy[cells], tuning.plan)
        level, chance = loss.expected(anchor, path)
        variance = np.full(places.cells, shadowing.smooth_var)
        if floor == NONE:
            level[:], chance[:] = loss.faintest_dbm, 0
        elif tuning.residuals and survey.heard[anchor].any():
            _correct(level, variance, tree, spots, survey, anchor, residual[anchor], shadowing)
            expected = blur @ (survey.seconds * at_spots[anchor][1])
            heard = blur @ survey.heard[anchor]
            prior = HEARING_PRIOR_S * (expected / (surveyed + 1e-9) + FAINT * loss.rate[anchor])
            chance = (
                (chance + FAINT * loss.rate[anchor] * heard / (heard + 1))
                * (heard + prior)
                / (expected + prior)
            )
        spread = np.sqrt(variance + shadowing.rough_var + survey.noise_var)
        table[anchor] = encode(level, spread, np.clip(chance, STRAY * loss.rate.mean(), 1))
    return table


def _fit_shared(
    places: Places, placed: Sites, survey: Survey, start: PathLoss, tuning: Tuning
) -> tuple[Sites, Floats, PathLoss]:
    """Path loss, and in turn with it the sites of anchors that nobody has placed."""
    sites, unplaced = Sites(placed.floor.copy(), placed.xy.copy()), np.flatnonzero(placed.floor == NONE)

    def fit(guess: PathLoss | None, walls: bool) -> tuple[Floats, PathLoss]:
        for anchor in unplaced.tolist():
            sites.floor[anchor], sites.xy[anchor] = find_anchor(survey, anchor, guess)
        each = zip(sites.floor, np.nan_to_num(sites.xy), strict=True)
        paths = np.array([terms(places, floor, xy, survey.floor, survey.xy, walls) for floor, xy in each])
        return paths, fit_path_loss(survey, paths, sites.floor != NONE, start)

    rough = fit(None, walls=False)[1] if survey.heard[unplaced].any() else None
    return sites, *fit(rough, tuning.plan)


def _apart(places: Places, floor: Ints, xy: Floats) -> Floats:
    """Points in a space where floors are far from each other, and a wall adds some metres."""
    rooms, room = np.unique(places.room, return_inverse=True)
    aside = np.random.default_rng(0).normal(size=(len(rooms), 3))
    aside *= (WALL_M * (rooms != NONE) / np.linalg.norm(aside, axis=1))[:, None]
    return np.c_[xy, floor % 1_000_003 * 1000.0, aside[room[places.at(floor, xy)]]]


def _blur(points: Floats, spots: Floats, length_m: float, survey: Survey) -> sparse.csr_array:
    """By cell and spot, what a second at the spot says about the cell."""
    near = KDTree(points).sparse_distance_matrix(KDTree(spots), 3 * length_m, output_type="ndarray")
    worth = survey.labelled / (1 + survey.seconds / (VISIT_WORTH_S * survey.visits))
    weight = np.exp(-((near["v"] / length_m) ** 2) / 2) * worth[near["j"]]
    return sparse.csr_array((weight, (near["i"], near["j"])), shape=(len(points), len(spots)))


def _observed(survey: Survey, anchor: int, most: int) -> tuple[Ints, Floats]:
    """The labelled spots that heard an anchor most, and the noise of the mean at each."""
    heard = survey.heard[anchor] * survey.labelled
    spots = np.argsort(-heard, kind="stable")[: min(most, np.count_nonzero(heard))]
    return spots, survey.noise_var / heard[spots]


def _fit_shadowing(survey: Survey, points: Floats, residual: Floats, cell_m: float) -> Shadowing:
    """The greatest marginal likelihood over a small grid, shared by the best-surveyed anchors."""
    best = np.argsort(-np.count_nonzero(survey.heard * survey.labelled, axis=1), kind="stable")[:40]
    observed = [(anchor, *_observed(survey, anchor, 100)) for anchor in best[:: len(best) // 14 + 1]]
    observed = [each for each in observed if len(each[1]) >= 3]
    if sum(len(spots) for _, spots, _ in observed) < 30:
        return Shadowing(5 * cell_m, MAP_DOUBT_DB**2 / 2, MAP_DOUBT_DB**2 / 2)
    total = max(np.concatenate([residual[a, spots] ** 2 - noise for a, spots, noise in observed]).mean(), 1)

    def cost(shadowing: Shadowing) -> float:
        value = 0.0
        for anchor, spots, noise in observed:
            factor = cho_factor(
                shadowing.between(points[spots], points[spots]) + np.diag(noise + shadowing.rough_var)
            )
            value += residual[anchor, spots] @ cho_solve(factor, residual[anchor, spots]) / 2
            value += np.log(np.diag(factor[0])).sum()
        return value

    grid = product((3, 5, 8), (0.2, 0.4, 0.6, 0.8))
    return min((Shadowing(n * cell_m, share * total, (1 - share) * total) for n, share in grid), key=cost)


def _correct(
    level: Floats,
    variance: Floats,
    cells: KDTree,
    spots: Floats,
    survey: Survey,
    anchor: int,
    residual: Floats,
    shadowing: Shadowing,
) -> None:
    """Condition one anchor's level and variance on the survey: Gaussian-process regression."""
    chosen, noise = _observed(survey, anchor, MAX_GP_SPOTS)
    if not len(chosen):
        return
    points = spots[chosen]
    pairs = KDTree(points[:: len(points) // 40 + 1]).sparse_distance_matrix(
        cells, 3 * shadowing.length_m, output_type="ndarray"
    )
    near = np.flatnonzero(np.bincount(pairs["j"]))
    lower = np.linalg.cholesky(shadowing.between(points, points) + np.diag(noise + shadowing.rough_var))
    whiten = solve_triangular(lower, np.eye(len(points)), lower=True).astype(np.float32)
    gain = whiten @ shadowing.between(points, cells.data[near]).astype(np.float32)
    level[near] += (whiten @ residual[chosen].astype(np.float32)) @ gain
    variance[near] = np.maximum(variance[near] - np.square(gain).sum(axis=0), 0)
