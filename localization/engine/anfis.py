"""A first-order Sugeno ANFIS (Jang 1993) with hybrid learning."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from localization.engine.kalman import Floats

FAINTEST = 1e-9  # so that some rule fires even outside every triangle
FIRST_STEP = 0.05
NUDGE = 1e-6


def _triangle(offset: Floats, slope: Floats) -> Floats:
    return (1 - abs(offset) / 2).clip(min=0)


def _bell(offset: Floats, slope: Floats) -> Floats:
    return 1 / (1 + abs(offset) ** (2 * slope))


def _gaussian(offset: Floats, slope: Floats) -> Floats:
    return 0.5 ** (offset**2)


# Each takes (x − centre) / width, and is a half at ±1. Only the bell has a slope.
SHAPES: dict[str, Callable[[Floats, Floats], Floats]] = {
    "bell": _bell,
    "triangular": _triangle,
    "gaussian": _gaussian,
}


def _range_of(inputs: Floats) -> tuple[Floats, Floats]:
    return inputs.min(axis=0), np.ptp(inputs, axis=0).clip(min=1)


@dataclass(frozen=True)
class Anfis:
    """A rule for every combination of memberships, each with an output linear in the inputs."""

    shape: str
    premises: Floats  # centre, width and slope, by input and membership
    consequents: Floats  # by rule: a weight for each input, then a constant
    low: Floats  # inputs are scaled to run from −1 to 1 over the training rows
    span: Floats
    mean: float = 0.0

    @classmethod
    def fit(
        cls,
        inputs: Floats,
        wanted: Floats,
        shape: str = "bell",
        count: int = 3,
        epochs: int = 10,
        ridge: float = 0.1,
    ) -> Self:
        """Each epoch solves the rule outputs by least squares, then moves the memberships downhill."""
        premises = np.empty((3, inputs.shape[1], count))
        premises[0], premises[1], premises[2] = np.linspace(-1, 1, count), 1 / (count - 1), 2
        start = cls(shape, premises, np.empty(0), *_range_of(inputs))
        best, step = start.solved(inputs, wanted, ridge), FIRST_STEP
        error = best.squared_error(inputs, wanted)
        for _ in range(epochs):
            gradient = best.gradient(inputs, wanted)
            moved = best.premises - step * gradient / (np.linalg.norm(gradient) or 1)
            moved[1:] = moved[1:].clip(min=0.1)
            tried = replace(best, premises=moved).solved(inputs, wanted, ridge)
            if (tried_error := tried.squared_error(inputs, wanted)) < error:
                best, error = tried, tried_error
            else:
                step /= 2
        return best

    def recalibrated(self, inputs: Floats, wanted: Floats, ridge: float) -> Self:
        """With the memberships stretched over these inputs, and the rule outputs refitted."""
        low, span = _range_of(inputs)
        return replace(self, low=low, span=span).solved(inputs, wanted, ridge)

    def solved(self, inputs: Floats, wanted: Floats, ridge: float) -> Self:
        """With the rule outputs refitted. A few rows cannot fix a hundred, so they shrink to the mean."""
        strengths, terms = self.strengths(inputs), self._terms(inputs)
        design = (strengths[:, :, None] * terms[:, None, :]).reshape(len(inputs), -1)
        mean = float(wanted.mean())
        if len(design) < design.shape[1]:
            weights = design.T @ np.linalg.solve(
                design @ design.T + ridge * np.eye(len(design)), wanted - mean
            )
        else:
            weights = np.linalg.solve(
                design.T @ design + ridge * np.eye(design.shape[1]), design.T @ (wanted - mean)
            )
        return replace(self, consequents=weights.reshape(strengths.shape[1], -1), mean=mean)

    def predict(self, inputs: Floats) -> Floats:
        return (self.strengths(inputs) * self._outputs(inputs)).sum(axis=1)

    def squared_error(self, inputs: Floats, wanted: Floats) -> float:
        return float(((self.predict(inputs) - wanted) ** 2).sum())

    def strengths(self, inputs: Floats) -> Floats:
        """Each rule's share of the firing: the product of its memberships, normalised."""
        strengths = np.ones((len(inputs), 1))
        for grades in self._grades(inputs, self.premises).transpose(1, 0, 2):
            strengths = (strengths[:, :, None] * grades[:, None, :]).reshape(len(inputs), -1)
        return strengths / strengths.sum(axis=1, keepdims=True)

    def gradient(self, inputs: Floats, wanted: Floats) -> Floats:
        """Of the squared error, by premise. Only the shapes' own slopes are taken numerically."""
        strengths, outputs = self.strengths(inputs), self._outputs(inputs)
        said = (strengths * outputs).sum(axis=1, keepdims=True)
        _, n_inputs, count = self.premises.shape
        by_rule = (2 * (said - wanted[:, None]) * strengths * (outputs - said)).reshape(
            -1, *[count] * n_inputs
        )
        others = [tuple(axis + 1 for axis in range(n_inputs) if axis != each) for each in range(n_inputs)]
        grades = self._grades(inputs, self.premises)
        by_grade = np.stack([by_rule.sum(axis=axes) for axes in others], axis=1) / grades
        nudged = [self._grades(inputs, self.premises + NUDGE * kind[:, None, None]) for kind in np.eye(3)]
        return (by_grade * (np.array(nudged) - grades) / NUDGE).sum(axis=1)

    def _scaled(self, inputs: Floats) -> Floats:
        return 2 * (inputs - self.low) / self.span - 1

    def _terms(self, inputs: Floats) -> Floats:
        return np.column_stack([self._scaled(inputs), np.ones(len(inputs))])

    def _outputs(self, inputs: Floats) -> Floats:
        return self._terms(inputs) @ self.consequents.T + self.mean

    def _grades(self, inputs: Floats, premises: Floats) -> Floats:
        centre, width, slope = premises
        return SHAPES[self.shape]((self._scaled(inputs)[:, :, None] - centre) / width, slope) + FAINTEST
