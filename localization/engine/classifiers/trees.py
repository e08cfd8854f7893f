"""scikit-learn's trees, flattened into arrays."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, clone

from localization.engine.classifiers.base import ArrayClassifier, Codes
from localization.engine.contract import Arrays
from localization.engine.kalman import Floats


class Trees(ArrayClassifier):
    """A tree or forest, fitted `batches` times with different seeds, and all the trees averaged.

    scikit-learn keeps every class's share at every node, which takes gigabytes for a large forest with
    hundreds of classes. So a forest is grown in batches, and only the leaves' own classes are kept.
    """

    def __init__(self, estimator: BaseEstimator, batches: int = 1) -> None:
        self.estimator = estimator
        self.batches = batches

    def _grow(self, rows: NDArray[np.float32], codes: Codes) -> Iterator[Any]:
        for seed in range(self.batches):
            fitted = clone(self.estimator).set_params(random_state=seed).fit(rows, codes)
            yield from (tree.tree_ for tree in getattr(fitted, "estimators_", [fitted]))

    def _learn(self, rows: NDArray[np.float32], codes: Codes) -> Arrays:
        roots, features, thresholds, children, shares = [0], [], [], [], []
        for tree in self._grow(rows, codes):
            features.append(tree.feature.astype(np.int32))
            thresholds.append(tree.threshold.copy())
            children.append(np.column_stack([tree.children_left, tree.children_right]) + roots[-1])
            shares.append(sparse.csr_array(tree.value[:, 0] * (tree.feature < 0)[:, None]))
            roots.append(roots[-1] + tree.node_count)
        leaves = sparse.vstack(shares, format="csr")
        return {
            "roots": np.array(roots[:-1]),
            "feature": np.concatenate(features),
            "threshold": np.concatenate(thresholds),
            "children": np.vstack(children).astype(np.int32),
            "share": leaves.data.astype(np.float32),
            "share_class": leaves.indices,
            "share_start": leaves.indptr,
        }

    def _prepare(self) -> None:
        parts = tuple(self.learnt_[name] for name in ("share", "share_class", "share_start"))
        self.leaves_ = sparse.csr_array(parts, shape=(len(self.learnt_["feature"]), len(self.classes_)))

    def _scores(self, rows: NDArray[np.float32]) -> Floats:
        roots, feature, threshold, children = (
            self.learnt_[n] for n in ("roots", "feature", "threshold", "children")
        )
        node = np.tile(roots, len(rows))
        moving = np.arange(len(node))
        while len(moving := moving[feature[node[moving]] >= 0]):
            at = node[moving]
            node[moving] = children[
                at, (rows[moving // len(roots), feature[at]] > threshold[at]).view(np.int8)
            ]
        starts = np.arange(len(rows) + 1) * len(roots)
        reached = sparse.csr_array((np.ones(len(node)), node, starts), shape=(len(rows), len(feature)))
        return (reached @ self.leaves_).toarray()
