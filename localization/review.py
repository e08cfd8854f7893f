"""Review: works out the positions of the spans that are due, using what came after as well."""

from collections.abc import Callable, Iterator, Sequence

from beacons import due
from beacons.clock import END_OF_TIME_MS, HOUR_MS
from beacons.due import Span, coalesce
from beacons.models.radios import Subject
from facilities.models.facility import Facility
from jobs.queue import Progress
from localization import evidence, positions
from localization.condition import saved_condition
from localization.engine.records import TRACK_ENDS_AFTER_S, Positions
from localization.model_files import load
from localization.models.trained import TrainedModel
from localization.training import eras

# A new reading can bridge a silence this long, so positions are redone that far around it, and
# readings are read as far again.
OVERLAP_MS = (TRACK_ENDS_AFTER_S + 2) * 1000
_PIECE_MS = 6 * HOUR_MS
_LOT_MS = 150_000_000  # of subjects' time in one call of the model
_LOT_SPANS = 500
_DUE_A_ROUND = 5_000

Screen = Callable[[list[Span], Positions], Positions]  # gives the positions to store for a lot
Reviewed = Callable[[list[Span], TrainedModel], None]


def _widened(spans: Sequence[tuple[int, int, int]]) -> list[Span]:
    return coalesce(
        [(subject, start_ms - OVERLAP_MS, end_ms + OVERLAP_MS) for subject, start_ms, end_ms in spans]
    )


def _pieces(spans: list[Span], from_ms: int, until_ms: int) -> Iterator[Span]:
    for subject, start_ms, end_ms in spans:
        start_ms, end_ms = max(start_ms, from_ms) // 1000 * 1000, min(end_ms, until_ms) // 1000 * 1000
        yield from (
            Span(subject, at, min(at + _PIECE_MS, end_ms)) for at in range(start_ms, end_ms, _PIECE_MS)
        )


def _lots(pieces: Iterator[Span]) -> Iterator[list[Span]]:
    """Pieces that are close in time and fit in memory together, newest first."""
    lot: list[Span] = []
    held_ms = 0
    for piece in sorted(pieces, key=lambda piece: -piece.start_ms):
        if lot and (
            held_ms > _LOT_MS or len(lot) == _LOT_SPANS or lot[0].start_ms - piece.start_ms > 2 * _PIECE_MS
        ):
            yield lot
            lot, held_ms = [], 0
        lot.append(piece)
        held_ms += piece.end_ms - piece.start_ms + 2 * OVERLAP_MS
    if lot:
        yield lot


def _to_read(facility: Facility, lot: list[Span]) -> list[Span]:
    """The lot with its surroundings, and the reference tags at those times, as they recalibrate the model."""
    spans = _widened(lot)
    times = coalesce((0, span.start_ms - OVERLAP_MS, span.end_ms) for span in spans)
    tags = facility.subjects.filter(kind=Subject.Kind.REFERENCE).values_list("pk", flat=True)
    return spans + [time._replace(subject=tag) for tag in tags for time in times]


def _work(facility: Facility, spans: list[Span]) -> list[tuple[list[Span], TrainedModel]]:
    in_force = eras(facility)
    ends = [*(from_ms for from_ms, _ in in_force[1:]), END_OF_TIME_MS]
    return [
        (lot, trained)
        for (from_ms, trained), until_ms in reversed(list(zip(in_force, ends, strict=True)))
        for lot in _lots(_pieces(spans, from_ms, until_ms))
    ]


def review_due(facility: Facility, progress: Progress, screen: Screen, reviewed: Reviewed) -> None:
    """Redo what is due now. `reviewed` hears of each lot of spans once its positions are stored.

    A span stays due until `reviewed` has returned, so after a crash it is simply done again.
    """
    rows = list(facility.due_spans.order_by("-start_ms").values_list("pk", "subject", "start_ms", "end_ms"))
    condition = saved_condition(facility)
    for at in range(0, len(rows), _DUE_A_ROUND):
        taken = rows[at : at + _DUE_A_ROUND]
        work = _work(facility, _widened([row[1:] for row in taken]))
        for done, (lot, trained) in enumerate(work):
            progress((at + len(taken) * done / len(work)) / len(rows), "Working out positions")
            found = load(trained).review(evidence.readings_in(facility, _to_read(facility, lot)), condition)
            positions.replace(facility, lot, screen(lot, found), trained)
            reviewed(coalesce(lot), trained)
        facility.due_spans.filter(pk__in=[row[0] for row in taken]).delete()


def mark_outdated(facility: Facility) -> None:
    """Mark the positions that a model no longer in force made, as far as their readings are kept."""
    in_force = eras(facility)
    outdated = positions.blocks(facility)
    for (from_ms, trained), (until_ms, _) in zip(
        in_force, [*in_force[1:], (END_OF_TIME_MS, None)], strict=True
    ):
        hours = (from_ms // HOUR_MS, min(until_ms // HOUR_MS, 2**31 - 1))
        outdated = outdated.exclude(model=trained, hour__range=hours)
    for hour in outdated.values_list("hour", flat=True).distinct():
        due.mark(facility, hour * HOUR_MS, (hour + 1) * HOUR_MS)
