"""`locate`: answers a phone with its position at once, without waiting for a tick."""

from typing import Any

import numpy as np

from beacons.heard import Heard
from beacons.models.tokens import Token
from beacons.pipeline import Admitted
from localization import evidence, positions
from localization.condition import saved_condition
from localization.engine.records import Positions
from localization.live import latest_positions
from localization.model_files import load
from localization.rows import Names
from localization.training import active_model

UNGUESSABLE_LENGTH = 20


def _may_remember(token: Token, heard: Heard, subject: int) -> bool:
    """The last position tells where someone is, so only that someone may build on it."""
    if token.role == Token.Role.APP:
        return all(len(name) >= UNGUESSABLE_LENGTH for name in heard.moving.names if name)
    return token.subject_id == subject


def _position(token: Token, heard: Heard, admitted: Admitted) -> Positions | None:
    facility = token.facility
    trained, readings = active_model(facility), evidence.attributed(facility, admitted.readings)
    if trained is None or len(np.unique(readings["subject"])) != 1:
        return None
    subject, previous = int(readings["subject"][0]), None
    if _may_remember(token, heard, subject):
        latest = latest_positions(facility)
        previous = latest[latest["subject"] == subject] if subject in latest["subject"] else None
    found = load(trained).locate(readings, previous, saved_condition(facility))
    return positions.as_stored(found) if len(found) else None


def locate(token: Token, heard: Heard, admitted: Admitted) -> dict[str, Any]:
    found = _position(token, heard, admitted)
    records = [] if found is None else Names(token.facility).records(found)
    # Whom a device is credited to is not the sender's to learn, so the answer repeats the id that it gave.
    position = records[0] | {"subject": max(heard.moving.names)} if records else None
    return {"position": position, "offers": []}
