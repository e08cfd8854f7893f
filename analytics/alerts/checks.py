"""The kinds of rule that pass on another page's verdict: the rounds board's, and the health page's."""

from collections.abc import Callable, Iterator

from analytics.alerts.conditions import Scene
from analytics.alerts.memory import Finding, Memory
from beacons.health.report import dead_anchors
from facilities.models.facility import Facility
from localization.condition import saved_condition


def dead_devices(facility: Facility, memory: Memory, scene: Scene) -> Iterator[Finding]:
    faults = {fault.anchor: fault.kind for fault in saved_condition(facility).faults}
    dead = dead_anchors(facility, faults)
    memory.silent = {anchor: memory.silent.get(anchor, scene.hearing.time_s) for anchor in dead}
    for anchor, since_s in memory.silent.items():
        yield Finding("{anchor} seems to be dead. Check its power or battery.", since_s, anchor=anchor)


CHECKS: dict[str, Callable[[Facility, Memory, Scene], Iterator[Finding]]] = {"device": dead_devices}
