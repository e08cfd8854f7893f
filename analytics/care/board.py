"""Which rooms are due and overdue now."""

from typing import NamedTuple

from analytics import spans
from analytics.care import shifts, verdicts
from analytics.care.rounds import Evidence, evidence_on, hours_of
from analytics.models.care import Round
from facilities.models.facility import Facility

OVERDUE, UNKNOWN, DUE, DONE, VACANT = "overdue", "unknown", "due", "in time", "away"
STATES = (OVERDUE, UNKNOWN, DUE, DONE, VACANT)  # the most urgent first

GRACE_S = 120  # a visit that has just begun has not been reviewed yet
_DUE_SHARE = 0.2  # of the interval, before the deadline


class Standing(NamedTuple):
    evidence: Evidence
    state: str
    due_s: int | None
    reason: str = ""


def _standing(evidence: Evidence, now_s: int) -> Standing:
    if not spans.covered(evidence.needed, (now_s - 1, now_s)).any():
        return Standing(evidence, VACANT, None)
    since_s = int(max(evidence.needed[-1, 0], evidence.counted[:, 1].max(initial=0)))
    due_s = since_s + evidence.every_s
    if now_s < due_s + GRACE_S:
        return Standing(evidence, DUE if due_s - now_s <= evidence.every_s * _DUE_SHARE else DONE, due_s)
    waiting = verdicts.waits(spans.of((since_s, now_s - GRACE_S)), evidence.possible)
    if (
        len(waiting)
        and waiting[-1, 1] == now_s - GRACE_S
        and waiting[-1, 1] - waiting[-1, 0] >= evidence.every_s
    ):
        return Standing(evidence, OVERDUE, due_s)
    return Standing(evidence, UNKNOWN, due_s, evidence.why_unknown(now_s - GRACE_S - evidence.every_s, now_s))


def running(facility: Facility, now_s: int) -> list[Round]:
    days = shifts.days_around(now_s, now_s, facility.zone)
    return [it for it in facility.rounds.all() if spans.covered(hours_of(it, days), (now_s - 1, now_s)).any()]


def board(facility: Facility, now_s: int) -> list[Standing]:
    """Each room of each round whose hours these are, the most urgent first."""
    found = [
        _standing(evidence, now_s)
        for round in running(facility, now_s)
        for evidence in evidence_on(round, now_s, now_s)
        if not evidence.room.retired_at
    ]
    return sorted(found, key=lambda it: (STATES.index(it.state), it.due_s or 0))
