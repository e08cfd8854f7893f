"""Tells a badge that was put down from a caregiver who stayed."""

from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from analytics.models.care import CareSettings
from analytics.spans import DAY_S
from analytics.visits import reading
from analytics.visits.reading import Visits
from facilities.models.facility import Facility

# With faint signals a still badge seems to hop between areas now and then, but it never walks.
_SHORTEST_HOP_S = 60
_WALK_S = 10
_MEAN_HOP_S = 600


def settings_of(facility: Facility) -> CareSettings:
    return CareSettings.objects.filter(facility=facility).first() or CareSettings(facility=facility)


def _lying_still(stays: Visits, after_s: int) -> NDArray[np.bool_]:
    if not len(stays):
        return np.zeros(0, bool)
    walked = (np.diff(stays["subject"]) != 0) | (stays["start_s"][1:] - stays["end_s"][:-1] > _WALK_S)
    spell, length_s = np.r_[0, np.cumsum(walked)], stays["end_s"] - stays["start_s"]
    total_s, hops = np.bincount(spell, length_s)[spell], np.bincount(spell)[spell]
    return (length_s >= after_s) | ((total_s >= after_s) & (total_s >= hops * _MEAN_HOP_S))


def forgotten_in(facility: Facility, start_s: int, end_s: int, staff: Collection[int]) -> Visits:
    """The stays, in and around a span, of badges left behind. One that someone has confirmed is a visit."""
    if facility.type != Facility.Type.CARE:
        return np.empty(0, reading.VISIT)
    stays = reading.visits(facility, start_s - DAY_S, end_s + DAY_S, staff, shortest_s=_SHORTEST_HOP_S)
    still = _lying_still(stays, settings_of(facility).forgotten_after_min * 60)
    return stays.compress(still & (stays["correction"] == 0))


def among(visits: Visits, forgotten: Visits) -> NDArray[np.bool_]:
    keys, known = (it["subject"] << 35 | it["start_s"] for it in (visits, forgotten))
    return np.isin(keys, known)


def left_behind(facility: Facility, visits: Visits) -> NDArray[np.bool_]:
    """Which of anyone's visits are such stays."""
    if not len(visits):
        return np.zeros(0, bool)
    staff = list(facility.subjects.filter(kind="staff").values_list("pk", flat=True))
    return among(
        visits, forgotten_in(facility, int(visits["start_s"].min()), int(visits["end_s"].max()), staff)
    )
