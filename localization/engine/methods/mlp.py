"""A perceptron with one hidden layer."""

from typing import Any

from localization.engine.settings import Settings
from localization.engine.windowed.fingerprints import Fingerprints


class Mlp(Fingerprints):
    @classmethod
    def classifier(cls, settings: Settings) -> Any:
        from sklearn.neural_network import MLPClassifier

        from localization.engine.classifiers.network import Network

        return Network(
            MLPClassifier((64,), alpha=0.01, learning_rate_init=0.005, max_iter=60, random_state=0)
        )
