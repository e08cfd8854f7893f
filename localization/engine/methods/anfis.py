"""Plain ANFIS, the factory paper's baseline: from three unfiltered signals straight to x and y."""

from localization.engine.kalman import Floats
from localization.engine.windowed.fuzzy import ANFIS_SETTINGS, Fuzzy
from localization.engine.windowed.model import WINDOW
from localization.engine.windowed.references import Spots


class PlainAnfis(Fuzzy):
    offers = (WINDOW, *ANFIS_SETTINGS)

    def lessons(self, readers: Spots, references: Spots, signals: Floats) -> list[Floats]:
        return list(references["xy"].T)

    def point(self, readers: Spots, rssi: Floats, outputs: Floats) -> Floats:
        return outputs
