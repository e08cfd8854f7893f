"""Linear least squares over the six nearest anchors' circles (Stavrou et al. 2019)."""

from localization.engine import needs
from localization.engine.windowed.geometric import Ranged


class Multilateration(Ranged):
    needs = (needs.anchors_on_plan(4),)
    nearest = 6
