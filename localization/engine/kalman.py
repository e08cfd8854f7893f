"""The scalar Kalman filter of Wu et al. 2023, with A = H = 1."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Kalman:
    """With no process noise it is a running mean, which is right only for a tag at rest."""

    process_noise: float = 0.0  # Q, in dB² a step
    reading_noise: float = 16.0  # R, in dB²

    def step(
        self, level: Floats, variance: Floats, reading: Floats, steps: ArrayLike = 1
    ) -> tuple[Floats, Floats]:
        """The level and its variance after a reading taken `steps` after the last. NaN starts afresh."""
        expected = variance + self.process_noise * np.asarray(steps)
        gain = expected / (expected + self.reading_noise)
        fresh = np.isnan(level)
        return (
            np.where(fresh, reading, level + gain * (reading - level)),
            np.where(fresh, self.reading_noise, (1 - gain) * expected),
        )

    def run(self, readings: ArrayLike, start: float = np.nan, start_variance: float = 1.0) -> Floats:
        """The level after each reading, from `start` (x0) or else from the first reading."""
        level, variance, levels = np.array(start), np.array(start_variance), []
        for reading in np.asarray(readings, float):
            level, variance = self.step(level, variance, reading)
            levels.append(level)
        return np.array(levels)
