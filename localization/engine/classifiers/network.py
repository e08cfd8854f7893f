"""scikit-learn's logistic regression and perceptron, as layers of weights."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax
from sklearn.base import BaseEstimator, clone

from localization.engine.classifiers.base import ArrayClassifier, Codes, standardised, standardiser
from localization.engine.contract import Arrays
from localization.engine.kalman import Floats


class Network(ArrayClassifier):
    """A `LogisticRegression`, or an `MLPClassifier` with rectified units."""

    def __init__(self, estimator: BaseEstimator) -> None:
        self.estimator = estimator

    def _learn(self, rows: NDArray[np.float32], codes: Codes) -> Arrays:
        learnt = standardiser(rows)
        fitted = clone(self.estimator).fit(standardised(rows, learnt), codes)
        if hasattr(fitted, "coefs_"):
            layers = list(zip(fitted.coefs_, fitted.intercepts_, strict=True))
        else:
            layers = [(fitted.coef_.T, fitted.intercept_)]
        return learnt | {f"layer{index}": np.vstack(layer) for index, layer in enumerate(layers)}

    def _scores(self, rows: NDArray[np.float32]) -> Floats:
        values = standardised(rows, self.learnt_).astype(float)
        for index in range(sum(name.startswith("layer") for name in self.learnt_)):
            layer = self.learnt_[f"layer{index}"]
            values = (values.clip(min=0) if index else values) @ layer[:-1] + layer[-1]
        if values.shape[1] == 1:  # two classes have one output
            values = np.hstack([np.zeros_like(values), values])
        return softmax(values, axis=1)
