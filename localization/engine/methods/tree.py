"""One entropy tree with cost-complexity pruning. It stands in for C4.5, which it is not."""

from typing import Any

from localization.engine.settings import Settings
from localization.engine.windowed.fingerprints import Fingerprints


class Tree(Fingerprints):
    @classmethod
    def classifier(cls, settings: Settings) -> Any:
        from sklearn.tree import DecisionTreeClassifier

        from localization.engine.classifiers.trees import Trees

        return Trees(DecisionTreeClassifier(criterion="entropy", min_samples_leaf=2, ccp_alpha=0.0005))
