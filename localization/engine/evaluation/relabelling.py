"""What SPRI makes of a facility: the rooms that are short of data, their donors, and the effect."""

from typing import Any

import numpy as np

from localization.engine.catalogue import Recipe
from localization.engine.contract import Progress, Unsuitable, no_progress
from localization.engine.evaluation.comparison import Report, compare
from localization.engine.methods.forest import Forest
from localization.engine.records import TrainingData
from localization.engine.registry import SAMPLERS
from localization.engine.samplers.choices import short_classes, spri_for
from localization.engine.samplers.matching import pattern
from localization.engine.settings import Settings
from localization.engine.windowed.examples import Examples, examples_of
from localization.engine.windowed.features import UNHEARD_DBM
from localization.engine.windowed.model import usual_window_s


def study_spri(data: TrainingData, settings: Settings, progress: Progress = no_progress) -> Report:
    """The forest under every sampler, with `rooms` as SPRI sees them when it is given all the labels."""
    rooms = rooms_of(data, settings)
    recipes = [Recipe("forest", sampler, settings) for sampler in SAMPLERS]
    return compare(data, recipes, progress=progress) | {"rooms": rooms, "settings": settings}


def rooms_of(data: TrainingData, given: Settings) -> list[dict[str, Any]]:
    if lack := Forest.lacks(data):
        raise Unsuitable(lack)
    settings = Forest.settings_for(Recipe("forest", "spri", given).options)
    settings["window_s"] = settings["window_s"] or usual_window_s(data.readings)
    examples = examples_of(data, settings)
    sizes = short_classes(examples, data.layout)
    sampler = spri_for(examples, data.layout, settings, sizes)
    sampler.fit_resample(examples.rows, examples.classes)
    areas, counts = examples.places["area"].tolist(), np.bincount(examples.classes).tolist()
    return [
        {
            "area": areas[room],
            "examples": counts[room],
            "short": room in sizes,
            "added": sizes[room] - counts[room] if sampler.donors_.get(room) else 0,
            "donors": [
                {"area": areas[d], "distance": gap} for d, gap in sampler.donors_.get(room, {}).items()
            ],
            "signals": _signals(examples, room, columns),
        }
        for room, columns in (sampler.slots or {}).items()
    ]


def _signals(examples: Examples, room: int, columns: Any) -> list[dict[str, Any]]:
    """For each slot, the share of windows that heard it, and their lowest, quartile and highest RSSI."""
    slots = []
    for levels in pattern(examples.rows[examples.classes == room], columns).T:
        heard = levels[levels > 0] + UNHEARD_DBM
        quartiles = np.percentile(heard, [0, 25, 50, 75, 100]).round(1).tolist() if len(heard) else None
        slots.append({"heard": len(heard) / len(levels), "rssi": quartiles})
    return slots
