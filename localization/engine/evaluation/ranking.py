"""Which of two results is the better. It reads reports only, so pages can use it."""

from typing import Any

Result = dict[str, Any]
SIGNIFICANT = 0.05


def merit(result: Result, headline: str) -> float:
    """More is better: minus the mean error for points, and for areas the mean of the macro and weighted F1.

    The weighted F1 alone would overlook the small rooms, and the macro F1 the places where people mostly are.
    """
    if headline == "mean_m":
        return -result["scores"].get("mean_m", float("inf"))
    return (result["scores"].get("macro_f1", 0) + result["scores"].get("weighted_f1", 0)) / 2


def fold_merits(result: Result, headline: str) -> list[float]:
    folds = result["folds"]
    if headline == "mean_m":
        return [-error_m for error_m in folds.get("mean_m", [])]
    return [sum(f1) / 2 for f1 in zip(folds.get("macro_f1", []), folds.get("weighted_f1", []), strict=True)]


def gain(first: float, second: float, headline: str) -> float:
    """How much better the first merit is: as a share of the error for points, and in F1 for areas."""
    return (first - second) / max(-second, 0.1) if headline == "mean_m" else first - second


def p_value(report: Result, first: Result, second: Result) -> float | None:
    names = {first["name"], second["name"]}
    return next((test["p"] for test in report["t_tests"] if {test["better"], test["worse"]} == names), None)
