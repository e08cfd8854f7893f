"""Points from distances, for many rows at once. A distance of NaN leaves its anchor out."""

import numpy as np

from localization.engine.kalman import Floats

STEADYING = 1e-3


def weighted_centre(points: Floats, weights: Floats) -> Floats:
    """`points` is by row, anchor and axis. A weight of NaN counts as none."""
    weights = np.nan_to_num(weights)
    return (points * weights[:, :, None]).sum(axis=1) / weights.sum(axis=1, keepdims=True)


def linear_fix(points: Floats, distances_m: Floats) -> Floats:
    """The least-squares solution of each circle's equation less the first's: exact for three anchors.

    Where too few anchors, or anchors in a line, leave a direction open, it stays at their weighted centre.
    """
    centre = weighted_centre(points, 1 / distances_m)
    local = points - centre[:, None]
    powers = (local**2).sum(axis=2) - distances_m**2
    heard = np.isfinite(distances_m[:, 1:])
    slopes = 2 * (local[:, 1:] - local[:, :1]) * heard[:, :, None]
    return centre + _solve(slopes, np.nan_to_num(powers[:, 1:] - powers[:, :1]), STEADYING)


def circle_fix(points: Floats, distances_m: Floats, steps: int = 12) -> Floats:
    """The point nearest to all the circles, by damped Gauss–Newton steps. Near anchors count for more."""
    fix = weighted_centre(points, 1 / distances_m)
    weights = np.nan_to_num(np.nanmin(distances_m, axis=1, keepdims=True) / distances_m)
    for _ in range(steps):
        offsets = fix[:, None] - points
        apart_m = np.linalg.norm(offsets, axis=2).clip(min=1e-6)
        slopes = offsets * (weights / apart_m)[:, :, None]
        fix = fix + _solve(slopes, weights * np.nan_to_num(distances_m - apart_m), 0.2)
    return fix


def _solve(slopes: Floats, targets: Floats, damping: float) -> Floats:
    across = slopes.transpose(0, 2, 1)
    solved = np.linalg.solve(across @ slopes + damping * np.eye(2), across @ targets[:, :, None])
    return solved[:, :, 0].astype(float)


def two_circles(points: Floats, distances_m: Floats, towards: Floats) -> tuple[Floats, np.ndarray]:
    """Where two circles cross on the side of `towards`, and whether they do. If not, a point between."""
    first, second, (r1, r2) = points[:, 0], points[:, 1], distances_m.T
    apart_m = np.linalg.norm(second - first, axis=1).clip(min=1e-6)
    along = (second - first) / apart_m[:, None]
    sideways = along[:, ::-1] * [-1, 1]
    sideways *= np.where(((towards - first) * sideways).sum(axis=1) < 0, -1, 1)[:, None]
    along_m = (r1**2 - r2**2 + apart_m**2) / (2 * apart_m)
    meet = r1**2 >= along_m**2
    along_m = np.where(meet, along_m, np.nan_to_num(apart_m * r1 / (r1 + r2)))
    aside_m = np.sqrt(np.where(meet, r1**2 - along_m**2, 0))
    return first + along * along_m[:, None] + sideways * aside_m[:, None], meet
