"""One candidate's results, gathered fold by fold."""

from collections import defaultdict
from typing import Any

import numpy as np

from localization.engine.contract import Model
from localization.engine.evaluation import metrics
from localization.engine.evaluation.answers import Answers, answers_of, area_probabilities
from localization.engine.evaluation.splits import Fold
from localization.engine.records import NONE
from localization.engine.windowed.signals import Ints

MOST_MARKS = 300
MOST_PROBABILITIES = 20_000


class Scorecard:
    def __init__(self, areas: Ints) -> None:
        self._areas = areas
        self._answers: list[Answers] = []
        self._folds: dict[str, list[float]] = defaultdict(list)
        self._roc = np.zeros((2, metrics.ROC_BINS), np.int64)

    def add(self, model: Model, fold: Fold) -> None:
        answers = answers_of(model, fold)
        rows = np.flatnonzero(fold.truth["area"] != NONE)
        rows = rows[:: len(rows) // MOST_PROBABILITIES + 1]
        probabilities = area_probabilities(model, fold, answers.said[rows], self._areas)
        one_hot = fold.truth["area"][rows, None] == self._areas
        figures = self._figures(answers) | metrics.probability_figures(probabilities, one_hot)
        for name, value in figures.items():
            self._folds[name].append(float(value))
        self._roc += metrics.roc_counts(probabilities, one_hot)
        self._answers.append(answers)

    def _figures(self, answers: Answers) -> metrics.Figures:
        matrix = metrics.confusion(answers, self._areas)
        return metrics.area_figures(matrix) | metrics.distance_figures(answers)

    def report(self) -> dict[str, Any]:
        """As JSON values. `scores` pools every held-out second, and `folds` has each fold's own."""
        parts = ([getattr(each, name) for each in self._answers] for name in ("truth", "said", "errors_m"))
        answers = Answers(*map(np.concatenate, parts))
        matrix = metrics.confusion(answers, self._areas)
        means = {name: np.mean(values) for name, values in self._folds.items()}
        ids = [*self._areas.tolist(), None]
        return {
            "scores": {name: float(value) for name, value in (means | self._figures(answers)).items()},
            "spread": {
                name: float(np.std(values, ddof=len(values) > 1)) for name, values in self._folds.items()
            },
            "folds": dict(self._folds),
            "areas": self._by_area(answers, matrix),
            "confusion": [
                [ids[true], ids[said], int(matrix[true, said])] for true, said in np.argwhere(matrix)
            ],
            "roc": metrics.roc_curve(self._roc, matrix),
            "error_percentiles_m": metrics.percentiles(answers.errors_m),
            "marks": _marks(answers),
        }

    def _by_area(self, answers: Answers, matrix: Ints) -> list[dict[str, Any]]:
        rows = []
        for area, seconds, *figures in zip(
            self._areas, matrix.sum(axis=1), *metrics.by_area(matrix), strict=True
        ):
            errors_m = answers.errors_m[(answers.truth["area"] == area) & np.isfinite(answers.errors_m)]
            named = dict(zip(("precision", "recall", "f1"), map(float, figures), strict=True))
            mean_m = float(errors_m.mean()) if len(errors_m) else None
            if seconds:
                rows.append({"area": int(area), "seconds": int(seconds), "mean_m": mean_m} | named)
        return rows


def _marks(answers: Answers) -> list[dict[str, Any]]:
    """For the plan: at each labelled spot, the mean error and the mean of the places said."""
    known = np.isfinite(answers.truth["x_m"]) & np.isfinite(answers.errors_m)
    truth, said, cell_m = answers.truth[known], answers.said[known], 0.5
    while True:
        keys = np.column_stack([truth["floor"], truth["x_m"] // cell_m, truth["y_m"] // cell_m])
        spots, spot = np.unique(keys, axis=0, return_inverse=True)
        if len(spots) <= MOST_MARKS * max(len(np.unique(truth["floor"])), 1):
            break
        cell_m *= 1.5
    columns = truth["x_m"], truth["y_m"], said["x_m"], said["y_m"], answers.errors_m[known]
    means = np.column_stack([np.bincount(spot, column) / np.bincount(spot) for column in columns]).round(2)
    return [
        {"floor": int(floor), "at": row[:2], "said": row[2:4], "error_m": row[4]}
        for floor, row in zip(spots[:, 0], means.tolist(), strict=True)
    ]
