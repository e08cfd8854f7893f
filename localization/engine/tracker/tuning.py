"""The tracker's few parameters."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Tuning:
    """Training starts from these. A setting of the same name overrides one, to measure what it is worth."""

    # Evidence. Errors persist from second to second, so each second counts for less than one.
    level_weight: float = 0.82
    hearing_weight: float = 0.9
    tail: float = 7.0  # the Student-t's degrees of freedom
    skew: float = 0.15  # fading makes a signal much weaker more often than much stronger
    burst: float = 1.0  # the shape of the negative binomial of how many anchors a second holds
    sway_db: float = 1.5  # how far all of a second's signals rise and fall together
    offset_db: float = 6.0  # how far an unknown phone may be from the map
    repeats: float = 5.0  # after this many recent hearings of an anchor, another counts for half
    rest_s: float = 1200.0  # once a subject has been settled this long, its signals count for less and less
    # Motion.
    stroll_m_s: float = 0.4
    walk_m_s: float = 1.15
    brisk: float = 0.5  # the share of movement that is at the walking pace
    turn: float = 0.1  # the chance in a second of turning by 45 degrees
    turn_anywhere: float = 0.03
    stop: float = 0.01
    go: float = 0.15
    # Ingredients.
    plan: bool = True
    residuals: bool = True
    habits: bool = True
    health: bool = True
    rounds: int = 3  # of expectation-maximisation
    prune: float = 3e-5  # a place with a smaller share of the belief is dropped
    cell_m: float = 0.0  # zero suits the cells to the building
    tuned: bool = True  # choose the weights, and calibrate the doubt, on held-out labels
