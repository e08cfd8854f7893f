"""A support vector machine with a Gaussian kernel."""

from typing import Any

from localization.engine.settings import Settings
from localization.engine.windowed.fingerprints import Fingerprints


class Svm(Fingerprints):
    @classmethod
    def classifier(cls, settings: Settings) -> Any:
        from localization.engine.classifiers.svm import CoupledSvm

        return CoupledSvm()
