"""Renews visits for the spans whose positions have changed, and for nothing else."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from django.db import transaction

from analytics.models.visits import Presence, Visit
from analytics.visits import store
from analytics.visits.finding import LONGEST_SILENCE_S, Spells, spells_in, visits_in
from beacons.due import Span, coalesce
from beacons.models.radios import Subject
from facilities.models.facility import Facility
from facilities.models.plans import Area
from localization import positions as stored_positions
from localization.engine.records import NONE, TRACK_ENDS_AFTER_S, Positions
from localization.models.trained import TrainedModel

# A changed position can alter visits this far away. Positions are read twice as far.
REACH_MS = 2 * LONGEST_SILENCE_S * 1000
_LOT_SUBJECTS = 1_000
_WITH_TRIPS = (Subject.Kind.VISITOR, Subject.Kind.TROLLEY)


def _lots(windows: list[Span]) -> Iterator[list[Span]]:
    """Groups in which no subject comes twice."""
    turns, seen = defaultdict(list), defaultdict[int, int](int)
    for window in windows:
        turns[seen[window.subject]].append(window)
        seen[window.subject] += 1
    for turn in turns.values():
        turn.sort(key=lambda window: window.start_ms)
        yield from (turn[at : at + _LOT_SUBJECTS] for at in range(0, len(turn), _LOT_SUBJECTS))


def _renew(
    facility: Facility, windows: list[Span], positions: Positions, trained: TrainedModel | None
) -> None:
    subjects = facility.subjects.filter(pk__in=[window.subject for window in windows])
    kinds = dict(subjects.values_list("pk", "kind"))
    followed = [pk for pk, kind in kinds.items() if kind not in _WITH_TRIPS]
    heard = positions.compress(np.isin(positions["subject"], followed))
    found: dict[store.Kind, Spells] = {
        Visit: visits_in(positions),
        Presence: spells_in(heard, TRACK_ENDS_AFTER_S),
    }
    with transaction.atomic():  # a model may name an area, or a span a subject, that has since been deleted
        areas = [NONE, *Area.objects.filter(floor__facility=facility).values_list("pk", flat=True)]
        living = list(subjects.exclude(kind=Subject.Kind.REFERENCE).values_list("pk", flat=True))
        for kind, spells in found.items():
            kept = np.isin(spells["area"], areas) & np.isin(spells["subject"], living)
            store.replace(kind, facility, windows, spells.compress(kept), trained)


def rebuild(facility: Facility, spans: Sequence[Span], trained: TrainedModel | None = None) -> None:
    """Call it once the spans' positions are stored. Calling it again changes nothing."""
    windows = coalesce((subject, start - REACH_MS, end + REACH_MS) for subject, start, end in spans)
    for lot in _lots(windows):
        start_s = (min(window.start_ms for window in lot) - REACH_MS) // 1000
        end_s = (max(window.end_ms for window in lot) + REACH_MS) // 1000
        positions = stored_positions.read(facility, start_s, end_s, [window.subject for window in lot])
        _renew(facility, lot, positions, trained)
