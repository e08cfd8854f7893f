"""A shop's areas, as the rows of its reports."""

from collections import Counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from analytics.reports import choices
from analytics.reports.tables import Column
from analytics.retail.tables import WHOLE_SHOP
from facilities.models.facility import Facility

AREA_COLUMNS = (Column("area", "Area"), Column("floor", "Floor"))


class Places:
    """Areas are numbered from 0. The next two numbers are the whole shop, and no area or a deleted one."""

    def __init__(self, facility: Facility) -> None:
        self.areas = list(choices.places(facility).select_related("floor").defer("geometry"))
        self.whole_shop, self.count = len(self.areas), len(self.areas) + 2
        ids = np.array([WHOLE_SHOP, *(area.pk for area in self.areas)]) - WHOLE_SHOP
        self._numbers = np.full(ids.max() + 2, self.count - 1, np.int32)
        self._numbers[ids] = [self.whole_shop, *range(len(self.areas))]
        names = Counter(area.name for area in self.areas)
        self.names = [it.name if names[it.name] == 1 else f"{it.name} ({it.floor})" for it in self.areas]
        self.names += ["Whole shop", "No area"]

    def number(self, ids: NDArray[Any]) -> NDArray[np.int32]:
        return self._numbers.take(ids - WHOLE_SHOP, mode="clip")

    def total(self, ids: NDArray[Any], weights: NDArray[Any] | None = None) -> NDArray[Any]:
        return np.bincount(self.number(ids), weights, self.count)

    def ranked(self, amount: NDArray[Any]) -> list[int]:
        """The areas' numbers, greatest amount first. A retired area is listed only if it has any."""
        listed = [n for n, area in enumerate(self.areas) if amount[n] or not area.retired_at]
        return sorted(listed, key=lambda n: -amount[n])

    def cells(self, number: int) -> tuple[str, str]:
        return self.areas[number].name, self.areas[number].floor.name

    def spelt(self, ids: NDArray[Any]) -> str:
        return " → ".join(self.names[number] for number in self.number(ids))
