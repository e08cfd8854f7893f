"""DV-Hop: distance as a count of hops, through the strong links between readers and references."""

import numpy as np

from localization.engine.kalman import Floats
from localization.engine.lateration import linear_fix
from localization.engine.windowed.recalibration import Referenced, floored
from localization.engine.windowed.signals import Ints

LINKED_SHARE = 0.25
LANDMARKS = 6


def links(rssi: Floats, threshold_dbm: float) -> np.ndarray:
    """Indoors every radio hears every other, so a link is a strong signal, or one of a row's best two."""
    second_best = np.sort(floored(rssi), axis=1)[:, -2:-1]
    return rssi >= np.minimum(second_best, threshold_dbm)


class DvHop(Referenced):
    def points(self, rssi: Floats, table: Floats) -> tuple[Ints, Floats]:
        readers = self.arrays["anchor_spots"]
        threshold_dbm = float(np.nanquantile(table, 1 - LINKED_SHARE))
        hops, hop_m = self._network(links(table, threshold_dbm))
        nearest = np.nanargmax(rssi, axis=1)
        floors = readers["floor"][nearest]
        linked = links(rssi, threshold_dbm)
        counts = 1 + np.array([hops[row].min(axis=0) for row in linked])
        counts[readers["floor"] != floors[:, None]] = np.inf
        order = np.argsort(counts, axis=1, kind="stable")[:, :LANDMARKS]
        distances_m = np.take_along_axis(counts, order, axis=1) * hop_m[nearest, None]
        return floors, linear_fix(
            readers["xy"][order], np.where(np.isfinite(distances_m), distances_m, np.nan)
        )

    def _network(self, linked: np.ndarray) -> tuple[Floats, Floats]:
        """The hops between readers, and each reader's mean length of a hop to the others on its floor."""
        from scipy.sparse.csgraph import shortest_path

        readers = self.arrays["anchor_spots"]
        hops = 2 * shortest_path(linked.T @ linked, unweighted=True)  # reader to reference to reader
        reached = np.isfinite(hops) & (readers["floor"][:, None] == readers["floor"])
        metres = (np.linalg.norm(readers["xy"][:, None] - readers["xy"], axis=2) * reached).sum(axis=1)
        return hops, (metres / np.where(reached, hops, 0).sum(axis=1).clip(min=1)).clip(min=0.1)
