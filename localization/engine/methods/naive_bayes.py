"""Gaussian naive Bayes. The smoothing keeps an anchor that a place never heard from ruling it out."""

from typing import Any

from localization.engine.settings import Settings
from localization.engine.windowed.fingerprints import Fingerprints


class NaiveBayes(Fingerprints):
    @classmethod
    def classifier(cls, settings: Settings) -> Any:
        from sklearn.naive_bayes import GaussianNB

        return GaussianNB(var_smoothing=0.05)
