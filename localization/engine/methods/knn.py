"""The nearest fingerprints, weighted by their closeness."""

from typing import Any

from localization.engine.settings import Settings
from localization.engine.windowed.fingerprints import Fingerprints


class Knn(Fingerprints):
    @classmethod
    def classifier(cls, settings: Settings) -> Any:
        from sklearn.neighbors import KNeighborsClassifier

        return KNeighborsClassifier(n_neighbors=15, weights="distance", algorithm="brute")
