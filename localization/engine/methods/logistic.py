"""Multinomial logistic regression."""

from typing import Any

from localization.engine.settings import Settings
from localization.engine.windowed.fingerprints import Fingerprints


class Logistic(Fingerprints):
    @classmethod
    def classifier(cls, settings: Settings) -> Any:
        from sklearn.linear_model import LogisticRegression

        from localization.engine.classifiers.network import Network

        return Network(LogisticRegression(max_iter=150))
