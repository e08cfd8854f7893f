"""A model's copy of the geometry, as an array."""

import json
from dataclasses import asdict

import numpy as np

from localization.engine.contract import Arrays
from localization.engine.records import Area, Door, Floor, Layout, Spot


def layout_to(layout: Layout) -> Arrays:
    return {"layout": np.frombuffer(json.dumps(asdict(layout)).encode(), np.uint8)}


def layout_from(arrays: Arrays) -> Layout:
    parts = json.loads(arrays["layout"].tobytes())
    kinds = {"floors": Floor, "areas": Area, "anchors": Spot, "doors": Door, "reference_tags": Spot}
    return Layout(**{name: tuple(kind(**each) for each in parts[name]) for name, kind in kinds.items()})
