"""Which of two results is the better. It reads reports only, so pages can use it."""

from collections.abc import Collection
from statistics import fmean
from typing import Any

Result = dict[str, Any]
SIGNIFICANT = 0.05


def merit(result: Result, headline: str, among: Collection[int] | None = None) -> float:
    """More is better: minus the mean error for points, and for areas the mean of the macro and weighted F1.

    The weighted F1 alone would overlook the small rooms, and the macro F1 the places where people mostly are.
    """
    if headline == "mean_m":
        return -result["scores"].get("mean_m", float("inf"))
    areas = [area for area in result["areas"] if among is None or area["area"] in among]
    f1 = [area["f1"] for area in areas]
    return (fmean(f1) + fmean(f1, [area["seconds"] for area in areas])) / 2 if areas else 0.0
