"""Floortrace's own JSON: `{"readings": [{"time", "subject", "anchor", "rssi"}]}`."""

from datetime import tzinfo
from math import nan
from typing import Any

import msgspec

from beacons.clock import now_ms, read_time
from beacons.heard import Heard, Row
from facilities.errors import Refusal

MOST_READINGS = 50_000
_LARGEST_NUMBER = 10**30


class _Reading(msgspec.Struct, gc=False):
    """Untyped, so that one bad reading does not cost its batch."""

    time: Any = None
    subject: Any = None
    anchor: Any = None
    rssi: Any = None


class _Body(msgspec.Struct):
    readings: list[_Reading | list[Any] | str | float | bool | None]


_decoder = msgspec.json.Decoder(_Body)


def _id(value: Any) -> str:
    return value if type(value) is str else str(value) if type(value) is int else ""


def _number(value: Any) -> float:
    if type(value) is str:
        try:
            return float(value)
        except ValueError:
            return nan
    return value if type(value) in (int, float) and abs(value) < _LARGEST_NUMBER else nan


def decode(body: bytes, zone: tzinfo) -> Heard:
    """A reading with no time was heard just now."""
    try:
        readings = _decoder.decode(body).readings
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise Refusal(f'The body must be JSON such as {{"readings": [...]}}: {error}.') from error
    if len(readings) > MOST_READINGS:
        raise Refusal(f"A push may hold at most {MOST_READINGS:,} readings.", 413)
    arrived_ms = now_ms()

    def row(reading: Any) -> Row:
        if type(reading) is not _Reading:
            return arrived_ms, "", "", -1
        time = reading.time
        time_ms = (
            arrived_ms if time is None else read_time(time if type(time) is str else _number(time), zone)
        )
        return time_ms, _id(reading.subject), _id(reading.anchor), _number(reading.rssi)

    return Heard.of_rows([row(reading) for reading in readings])
