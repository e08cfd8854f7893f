"""The figures that the papers report."""

from typing import Any

import numpy as np

from localization.engine.evaluation.answers import Answers
from localization.engine.kalman import Floats
from localization.engine.records import NONE
from localization.engine.windowed.places import WRONG_FLOOR_M
from localization.engine.windowed.signals import Ints

Figures = dict[str, float]
ROC_BINS = 200


def confusion(answers: Answers, areas: Ints) -> Ints:
    """Seconds by true area and said area. A last column counts those said to be anywhere else, or nowhere."""
    rows = answers.truth["area"] != NONE
    true, said = answers.truth["area"][rows], answers.said["area"][rows]
    column = np.where(np.isin(said, areas), np.searchsorted(areas, said), len(areas))
    cells = np.searchsorted(areas, true) * (len(areas) + 1) + column
    return np.bincount(cells, minlength=len(areas) * (len(areas) + 1)).reshape(len(areas), len(areas) + 1)


def by_area(matrix: Ints) -> tuple[Floats, Floats, Floats]:
    """Each area's precision, recall and F1."""
    right, true, said = matrix.diagonal(), matrix.sum(axis=1), matrix.sum(axis=0)[:-1]
    return right / said.clip(min=1), right / true.clip(min=1), 2 * right / (true + said).clip(min=1)


def area_figures(matrix: Ints) -> Figures:
    """Precision, recall and F are weighted by each area's time, as in Weka."""
    if not (total := matrix.sum()):
        return {}
    precision, recall, f1 = by_area(matrix)
    share, accuracy = matrix.sum(axis=1) / total, matrix.trace() / total
    chance = share @ matrix.sum(axis=0)[:-1] / total
    return {
        "accuracy": accuracy,
        "precision": share @ precision,
        "recall": share @ recall,
        "weighted_f1": share @ f1,
        "macro_f1": f1[share > 0].mean(),
        "kappa": (accuracy - chance) / (1 - chance) if chance < 1 else 0.0,
    }


def probability_figures(probabilities: Floats, one_hot: np.ndarray) -> Figures:
    """Weka's errors: the mean, over samples and classes, of the difference from the one-hot truth."""
    misses = probabilities - one_hot
    return {"mae": abs(misses).mean(), "rmse": np.sqrt((misses**2).mean())} if misses.size else {}


def distance_figures(answers: Answers) -> Figures:
    """A point that got no answer counts like one on the wrong floor, so that keeping silent wins nothing."""
    answered = answers.said["subject"] != NONE
    unplaced = np.isfinite(answers.truth["x_m"]) & np.isnan(answers.errors_m)
    errors_m = np.where(unplaced, WRONG_FLOOR_M, answers.errors_m)
    errors_m = errors_m[np.isfinite(errors_m)]
    figures = {"coverage": answered.mean()}
    if len(errors_m):
        figures |= {
            "mean_m": errors_m.mean(),
            "median_m": np.median(errors_m),
            "p90_m": np.quantile(errors_m, 0.9),
        }
    return figures


def roc_counts(probabilities: Floats, one_hot: np.ndarray) -> Ints:
    """How many false and how many true (second, area) pairs got each probability."""
    bins = (np.sqrt(probabilities.clip(0, 1)) * (ROC_BINS - 1)).astype(int)
    return np.array([np.bincount(bins[one_hot == truth], minlength=ROC_BINS) for truth in (False, True)])


def roc_curve(counts: Ints, matrix: Ints) -> dict[str, Any] | None:
    """Each area against the rest, all pooled: the curve, the area under it, and the method's own point."""
    if not counts.sum(axis=1).all():
        return None
    false, true = np.pad(counts[:, ::-1].cumsum(axis=1) / counts.sum(axis=1, keepdims=True), ((0, 0), (1, 0)))
    wrong = matrix[:, :-1].sum() - matrix.trace()
    return {
        "false_rate": false.round(4).tolist(),
        "true_rate": true.round(4).tolist(),
        "area_under": float(np.trapezoid(true, false)),
        "point": [float(wrong / counts[0].sum()), float(matrix.trace() / matrix.sum())],
    }


def percentiles(errors_m: Floats) -> list[float]:
    """The error at each percent from 0 to 100, which is its CDF."""
    known = errors_m[np.isfinite(errors_m)]
    return np.percentile(known, np.arange(101)).round(2).tolist() if len(known) else []


def paired_p_value(first: list[float], second: list[float]) -> float | None:
    """Of the paired t-test over folds."""
    from scipy.stats import t

    gaps = np.subtract(first, second) if len(first) == len(second) else np.empty(0)
    if len(gaps) < 2:
        return None
    if not (spread := gaps.std(ddof=1)):  # where SciPy's own test answers NaN
        return float(gaps[0] == 0)
    return float(2 * t.sf(abs(gaps.mean()) / spread * np.sqrt(len(gaps)), len(gaps) - 1))
