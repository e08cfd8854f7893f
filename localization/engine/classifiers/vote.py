"""The weighted vote of Stavrou et al. 2019."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from localization.engine.classifiers.base import ArrayClassifier, Codes
from localization.engine.contract import Arrays
from localization.engine.kalman import Floats


class WeightedVote(ArrayClassifier):
    """Each member casts its weight: all for its best class by `majority`, or else by its probabilities."""

    def __init__(
        self, members: Sequence[ArrayClassifier], weights: Sequence[float], majority: bool = False
    ) -> None:
        self.members = members
        self.weights = weights
        self.majority = majority

    def _learn(self, rows: NDArray[np.float32], codes: Codes) -> Arrays:
        learnt: Arrays = {}
        for index, member in enumerate(self.members):
            learnt |= clone(member).fit(rows, codes).to_arrays(f"{index}.")
        return learnt

    def _prepare(self) -> None:
        self.members_ = [
            clone(member).load(self.learnt_, f"{index}.") for index, member in enumerate(self.members)
        ]

    def _scores(self, rows: NDArray[np.float32]) -> Floats:
        votes = np.array([member.predict_proba(rows) for member in self.members_])
        if self.majority:
            votes = np.eye(len(self.classes_))[votes.argmax(axis=2)]
        return np.tensordot(self.weights, votes, axes=1)
