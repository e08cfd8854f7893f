"""Several candidates tested on the same folds."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from itertools import combinations
from time import process_time
from typing import Any

import numpy as np

from localization.engine.contract import Model, Options, Progress, Unsuitable, no_progress
from localization.engine.evaluation.metrics import paired_p_value
from localization.engine.evaluation.ranking import merit
from localization.engine.evaluation.scorecard import Scorecard
from localization.engine.evaluation.splits import TOO_FEW, Protocol, Split
from localization.engine.records import NONE, TrainingData
from localization.engine.registry import model_class
from localization.engine.truth import truth_of
from localization.engine.windowed.examples import scan_truth

FORMAT = 1
Report = dict[str, Any]


@dataclass(frozen=True)
class Candidate:
    method: str
    sampler: str = "none"
    settings: Mapping[str, Any] = field(default_factory=dict)

    @property
    def name(self) -> str:
        sampler = f" + {self.sampler}" * (self.sampler != "none")
        notes = ", ".join(_note(name, value) for name, value in self.settings.items())
        return self.method + sampler + f" ({notes})" * bool(notes)

    def train(self, data: TrainingData, progress: Progress = no_progress) -> Model:
        return model_class(self.method).train(data, Options(self.sampler, self.settings), progress)


def _note(name: str, value: object) -> str:
    return name if value is True else str(value) if isinstance(value, str) else f"{name} {value}"


def compare(
    data: TrainingData,
    candidates: Sequence[Candidate],
    protocol: Protocol = "grouped",
    folds: int | None = None,
    progress: Progress = no_progress,
) -> Report:
    """The report as JSON values, the best candidate first. One that cannot be trained says what it `lacks`."""
    split = Split(data, protocol, folds)
    truth = np.concatenate([truth_of(data.labels, data.layout), scan_truth(data.scans, data.layout)])
    areas = np.unique(truth["area"][truth["area"] != NONE])
    outcomes = _run(split, candidates, [Scorecard(areas) for _ in candidates], progress)
    headline = "mean_m" if np.isfinite(truth["x_m"]).mean() > 0.5 else "f1"
    results = sorted((each for each in outcomes if "scores" in each), key=lambda each: -merit(each, headline))
    return {
        "format": FORMAT,
        "protocol": protocol,
        "kept_whole": split.kept_whole,
        "folds": split.count,
        "headline": headline,
        "at_rest": headline == "mean_m" and not truth["walking"].any(),
        "results": results,
        "unsuitable": [each for each in outcomes if "lacks" in each],
        "t_tests": _t_tests(results, "mean_m" if headline == "mean_m" else "weighted_f1"),
    }


def _run(split: Split, candidates: Sequence[Candidate], cards: list[Scorecard], progress: Progress) -> list[Report]:
    outcomes: list[Report] = [asdict(each) | {"name": each.name, "cpu_s": 0.0} for each in candidates]
    number = -1
    for number, fold in enumerate(split):
        for index, (candidate, card, outcome) in enumerate(zip(candidates, cards, outcomes, strict=True)):
            if "lacks" in outcome:
                continue
            done = (number + index / len(candidates)) / split.count
            doing = f"Testing {candidate.name}, fold {number + 1} of {split.count}"
            progress(done, doing)
            started = process_time()
            try:
                # Passing progress on lets a job be cancelled in the middle of a long fit.
                card.add(candidate.train(fold.training, lambda *_, at=(done, doing): progress(*at)), fold)  # type: ignore[misc]
            except Unsuitable as lack:
                outcome["lacks"] = str(lack)
            outcome["cpu_s"] += process_time() - started
    if number < 0:
        raise Unsuitable(TOO_FEW)
    return [each if "lacks" in each else each | card.report() for each, card in zip(outcomes, cards, strict=True)]


def _t_tests(results: list[Report], figure: str) -> list[Report]:
    return [
        {"better": first["name"], "worse": second["name"], "figure": figure, "p": p_value}
        for first, second in combinations(results, 2)
        if (p_value := paired_p_value(first["folds"].get(figure, []), second["folds"].get(figure, []))) is not None
    ]
