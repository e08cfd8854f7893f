"""scikit-learn's support vector machine, with probabilities that need no second fit."""

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

from localization.engine.classifiers.base import ArrayClassifier, Codes, standardised, standardiser
from localization.engine.contract import Arrays
from localization.engine.kalman import Floats

LOG_ODDS_AT_MARGIN = 8.0
MOST_CELLS = 2_000_000


class CoupledSvm(ArrayClassifier):
    """One machine with a Gaussian kernel for each pair of classes.

    Each pair's decision is read as log odds, and a class's probability is 1 / (1 + the sum of the odds
    against it). `scale` is the kernel's width, as a multiple of the rows' own spread.
    """

    def __init__(self, C: float = 10.0, scale: float = 2.0) -> None:
        self.C = C
        self.scale = scale

    def _learn(self, rows: NDArray[np.float32], codes: Codes) -> Arrays:
        learnt = standardiser(rows)
        rows = standardised(rows, learnt)
        gamma = 1 / (self.scale**2 * (float(rows.var(axis=0).sum()) or 1))
        fitted = SVC(C=self.C, gamma=gamma).fit(rows, codes)
        sign = -1 if len(self.classes_) == 2 else 1  # scikit-learn flips the signs for two classes
        return learnt | {
            "gamma": np.array(gamma),
            "vectors": rows[fitted.support_],
            "ends": np.cumsum(fitted.n_support_),
            "weights": sign * fitted.dual_coef_,
            "intercepts": sign * fitted.intercept_,
        }

    def _scores(self, rows: NDArray[np.float32]) -> Floats:
        size = max(MOST_CELLS // len(self.classes_) ** 2, 1)
        decisions = (self.decisions(rows[start : start + size]) for start in range(0, len(rows), size))
        return np.vstack([1 / np.exp((-LOG_ODDS_AT_MARGIN * d).clip(max=60)).sum(axis=2) for d in decisions])

    def decisions(self, rows: NDArray[np.float32]) -> Floats:
        """For each row, how far each class beats each other one."""
        learnt, count = self.learnt_, len(self.classes_)
        kernel = rbf_kernel(
            standardised(rows, learnt).astype(float), learnt["vectors"], gamma=float(learnt["gamma"])
        )
        pull = np.zeros((len(rows), count, count))
        for own, (start, end) in enumerate(zip([0, *learnt["ends"]], learnt["ends"], strict=False)):
            against = kernel[:, start:end] @ learnt["weights"][:, start:end].T
            pull[:, own, :own], pull[:, own, own + 1 :] = -against[:, :own], against[:, own:]
        intercepts = np.zeros((count, count))
        intercepts[np.triu_indices(count, 1)] = learnt["intercepts"]
        return pull - pull.transpose(0, 2, 1) + (intercepts - intercepts.T)
