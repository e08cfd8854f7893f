"""K* on signals rounded to whole decibels, with the usual blend of 20%."""

from typing import Any

from localization.engine.settings import Settings
from localization.engine.windowed.fingerprints import Fingerprints


class KStarMethod(Fingerprints):
    @classmethod
    def classifier(cls, settings: Settings) -> Any:
        from localization.engine.classifiers.kstar import KStar

        return KStar(blend=0.2, resolution=1.0)
