"""A classifier that can be saved without pickle."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from localization.engine.contract import Arrays
from localization.engine.kalman import Floats

Codes = NDArray[np.intp]


@contextmanager
def _expected_warnings() -> Iterator[None]:
    """A limit on iterations is a budget of time, and a survey may have one scan for each of its points."""
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        warnings.filterwarnings("ignore", "The number of unique classes")
        yield


class ArrayClassifier(ClassifierMixin, BaseEstimator):
    """Keeps scikit-learn's contract. A subclass learns arrays from classes numbered 0, 1, 2 and so on."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        rows, y = validate_data(self, X, y, dtype=np.float32)
        with _expected_warnings():
            check_classification_targets(y)
            self.classes_, codes = np.unique(y, return_inverse=True)
            self.learnt_ = self._learn(rows, codes) if len(self.classes_) > 1 else {}
        return self._ready()

    def predict_proba(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        rows = validate_data(self, X, dtype=np.float32, reset=False)
        scores = np.asarray(self._scores(rows), float) if self.learnt_ else np.ones((len(rows), 1))
        return scores / scores.sum(axis=1, keepdims=True)

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def to_arrays(self, prefix: str = "classifier.") -> Arrays:
        arrays = self.learnt_ | {"classes": self.classes_, "features": np.array(self.n_features_in_)}
        return {prefix + name: array for name, array in arrays.items()}

    def load(self, arrays: Arrays, prefix: str = "classifier.") -> Self:
        self.learnt_ = {name.removeprefix(prefix): a for name, a in arrays.items() if name.startswith(prefix)}
        self.classes_, self.n_features_in_ = self.learnt_.pop("classes"), int(self.learnt_.pop("features"))
        return self._ready()

    def _ready(self) -> Self:
        if self.learnt_:
            with _expected_warnings():
                self._prepare()
        return self

    def _prepare(self) -> None:
        """Build from `learnt_` whatever else prediction needs."""

    def _learn(self, rows: NDArray[np.float32], codes: Codes) -> Arrays:
        raise NotImplementedError

    def _scores(self, rows: NDArray[np.float32]) -> Floats:
        """A row's scores are in proportion to its classes' probabilities."""
        raise NotImplementedError


class Refitted(ArrayClassifier):
    """Any classifier, kept as the table to fit it from. It suits those that fit in a moment."""

    def __init__(self, estimator: BaseEstimator) -> None:
        self.estimator = estimator

    def _learn(self, rows: NDArray[np.float32], codes: Codes) -> Arrays:
        return {"rows": rows, "codes": codes}

    def _prepare(self) -> None:
        self.estimator_ = clone(self.estimator)
        if neighbours := self.estimator_.get_params().get("n_neighbors"):
            self.estimator_.set_params(n_neighbors=min(neighbours, len(self.learnt_["rows"])))
        self.estimator_.fit(self.learnt_["rows"].astype(float), self.learnt_["codes"])

    def _scores(self, rows: NDArray[np.float32]) -> Floats:
        return np.nan_to_num(self.estimator_.predict_proba(rows.astype(float)), nan=1.0)


def storable(classifier: BaseEstimator) -> ArrayClassifier:
    return classifier if isinstance(classifier, ArrayClassifier) else Refitted(classifier)


def standardiser(rows: NDArray[np.float32]) -> Arrays:
    """One scale for all columns: they share a unit, and a seldom heard anchor must not be blown up."""
    scale = np.sqrt(rows.var(axis=0).max()) or np.float32(1)
    return {"centre": rows.mean(axis=0), "scale": np.array(scale)}


def standardised(rows: NDArray[np.float32], learnt: Arrays) -> NDArray[np.float32]:
    return ((rows - learnt["centre"]) / learnt["scale"]).astype(np.float32)
