"""The crossing of the three nearest anchors' circles (Stavrou et al. 2019)."""

from localization.engine import needs
from localization.engine.windowed.geometric import Ranged


class Trilateration(Ranged):
    needs = (needs.anchors_on_plan(3),)
    nearest = 3
