"""What each kind of rule looks for in the live positions. Nothing here touches the database."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from analytics.alerts.memory import Finding, Memory
from analytics.alerts.presence import OUTSIDE, ZONE, Change, Hearing, follow
from localization.engine.records import NONE, TRACK_ENDS_AFTER_S, Positions

COUNTED_WITHIN_S = 30  # someone silent for longer may have left, and is not counted in a crowd
CALM_AFTER_S = 180


@dataclass(frozen=True)
class Scene:
    """One second, as one rule sees it."""

    positions: Positions  # of the rule's subjects
    hearing: Hearing
    areas: list[int] | None  # None: the whole building
    limit_s: int = 0
    most: int = 0
    expected: frozenset[int] = frozenset()  # the subjects that should be heard


def _follow(memory: Memory, scene: Scene, each_area: bool) -> list[Change]:
    area = scene.positions["area"]
    places = np.full(len(area), ZONE)
    if scene.areas is not None:
        places = np.where(np.isin(area, scene.areas), area if each_area else ZONE, OUTSIDE)
    return follow(memory, scene.positions, places, scene.hearing)


def _area_of(place: int) -> int:
    return NONE if place == ZONE else place


def entering(memory: Memory, scene: Scene) -> Iterator[Finding]:
    for change in _follow(memory, scene, each_area=False):
        if change.after == ZONE:
            area = NONE if scene.areas is None else change.area
            yield Finding("{who} entered {where}.", change.time_s, change.subject, area)


def leaving(memory: Memory, scene: Scene) -> Iterator[Finding]:
    area = scene.areas[0] if scene.areas and len(scene.areas) == 1 else NONE
    for change in _follow(memory, scene, each_area=False):
        if change.after == OUTSIDE:
            yield Finding("{who} left {where}.", change.time_s, change.subject, area)
        elif change.after is None:
            words = "{who} may have left {where}: not heard since {since}."
            yield Finding(words, change.time_s, change.subject, area)


def staying(memory: Memory, scene: Scene) -> Iterator[Finding]:
    hearing, unheard = scene.hearing, set(memory.silent)
    _follow(memory, scene, each_area=True)
    silences = scene.positions[["subject", "silent_s"]].tolist()
    heard_s = {who: hearing.time_s - silent_s for who, silent_s in silences}
    for who, (place, since_s) in memory.stays.items():
        if since_s > hearing.time_s - scene.limit_s and who not in unheard:
            continue
        finding = Finding("{who} has been in {where} since {since}.", since_s, who, _area_of(place))
        if finding.event in memory.holding:
            yield finding
        elif who in unheard or since_s < hearing.outage_ended_s:  # nobody knows where they were meanwhile
            memory.stays[who] = (place, hearing.time_s if who in unheard else hearing.outage_ended_s)
        elif who not in memory.moves and heard_s.get(who, 0) - since_s >= scene.limit_s:
            yield finding


def crowding(memory: Memory, scene: Scene) -> Iterator[Finding]:
    _follow(memory, scene, each_area=True)
    now_s, heard = scene.hearing.time_s, scene.positions["silent_s"] <= COUNTED_WITHIN_S
    counted = scene.positions["subject"][heard].tolist()
    counts = Counter(memory.stays[who][0] for who in counted if who in memory.stays)
    over = {place for place, count in counts.items() if count > scene.most}
    crowded, calm = dict.fromkeys(over, now_s) | memory.crowded, memory.calm
    memory.crowded, memory.calm = {}, {}
    for place, since_s in crowded.items():
        words = "{detail} are in {where}."
        finding = Finding(words, since_s, area=_area_of(place), detail=str(counts[place]))
        if place not in over:
            # A count that hovers about the limit is one event, and so is a crowd on both sides of an outage.
            calm_s = now_s if scene.hearing.outage else calm.get(place, now_s)
            if finding.event not in memory.holding or now_s - calm_s >= CALM_AFTER_S:
                continue
            memory.calm[place] = calm_s
        memory.crowded[place] = since_s
        if finding.event in memory.holding or now_s - since_s >= scene.limit_s:
            yield finding


def missing(memory: Memory, scene: Scene) -> Iterator[Finding]:
    hearing = scene.hearing
    absent = scene.expected - set(scene.positions["subject"].tolist())
    memory.silent = {who: memory.silent.get(who, hearing.time_s - TRACK_ENDS_AFTER_S) for who in absent}
    for who, heard_s in memory.silent.items():
        finding = Finding("{who} has not been heard since {since}.", heard_s, who)
        overdue = hearing.time_s - max(heard_s, hearing.outage_ended_s) >= scene.limit_s
        if finding.event in memory.holding or (overdue and not hearing.outage):
            yield finding


CONDITIONS: dict[str, Callable[[Memory, Scene], Iterator[Finding]]] = {
    "enter": entering,
    "leave": leaving,
    "stay": staying,
    "crowd": crowding,
    "missing": missing,
}
