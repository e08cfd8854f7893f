"""The tracker's few parameters."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Tuning:
    """Training starts from these. A setting of the same name overrides one, to measure what it is worth."""

    # Evidence. Errors persist from second to second, so each second counts for less than one.
    level_weight: float = 0.5
    hearing_weight: float = 0.3
    tail: float = 5.0  # the Student-t's degrees of freedom
    burst: float = 3.0  # the shape of the negative binomial of how many anchors a second holds
    sway_db: float = 2.0  # how far all of a second's signals rise and fall together
    offset_db: float = 6.0  # how far an unknown phone may be from the map
    # Motion.
    stroll_m_s: float = 0.4
    walk_m_s: float = 1.15
    turn: float = 0.15  # the chance in a second of turning by 45 degrees
    stop: float = 0.05
    go: float = 0.08
    # Ingredients.
    plan: bool = True
    residuals: bool = True
    habits: bool = True
    health: bool = True
    rounds: int = 3  # of expectation-maximisation
    cell_m: float = 0.0  # zero suits the cells to the building
    # Doubt.
    radius_scale: float = 1.5
    radius_floor_m: float = 1.0
    confidence_slope: float = 0.7
    confidence_shift: float = 0.0
