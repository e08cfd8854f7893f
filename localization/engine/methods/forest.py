"""A random forest of 100 trees."""

from typing import Any

from localization.engine.settings import Settings
from localization.engine.windowed.fingerprints import Fingerprints


class Forest(Fingerprints):
    presets = Fingerprints.presets | {
        "nursing-paper": {"window_s": 45, "features": "statistics", "overlap": False, "clock": True}
    }

    @classmethod
    def classifier(cls, settings: Settings) -> Any:
        from sklearn.ensemble import RandomForestClassifier

        from localization.engine.classifiers.trees import Trees

        return Trees(RandomForestClassifier(n_estimators=10), batches=10)
