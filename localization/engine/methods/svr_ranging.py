"""Kalman-filtered signals turned into distances by SVR (Wu et al. 2023), and the point that fits best."""

from localization.engine import needs
from localization.engine.kalman import Floats
from localization.engine.lateration import circle_fix
from localization.engine.ranging import fit_svr
from localization.engine.records import TrainingData
from localization.engine.windowed.geometric import Ranged
from localization.engine.windowed.model import KALMAN_SETTINGS
from localization.engine.windowed.references import Spots, ranging_pairs


class SvrRanging(Ranged):
    needs = (needs.anchors_on_plan(1), needs.distances)
    offers = KALMAN_SETTINGS
    presets = {"lab-paper": {"process_noise": 0.0}}
    nearest = 6

    @classmethod
    def curve(cls, data: TrainingData) -> Floats:
        return fit_svr(ranging_pairs(data))

    def point(self, anchors: Spots, distances_m: Floats) -> Floats:
        return circle_fix(anchors["xy"], distances_m)
