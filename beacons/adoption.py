"""Making radios that were just heard the facility's own."""

from django.db import models

from beacons import anchors, subjects
from beacons.assignments import one_at_a_time
from beacons.identity import device_key
from beacons.models.radios import Subject
from beacons.nearby import strangers
from facilities.editing import editing
from facilities.models.facility import Facility


class Part(models.TextChoices):
    ANCHOR = "anchor", "Beacons or gateways, which stay put"
    SHARED = "shared", "Shared badges, which staff take in turn"
    STAFF = Subject.Kind.STAFF.value, "Staff's own badges"
    TROLLEY = Subject.Kind.TROLLEY.value, "Tags on trolleys"
    ASSET = Subject.Kind.ASSET.value, "Tags on assets"
    REFERENCE = Subject.Kind.REFERENCE.value, "Reference tags"


def adopt(facility: Facility, codes: list[str], part: str) -> int:
    """All of them or none. Returns how many there were."""
    spellings = list({device_key(code): code for code in codes}.values())
    heard = {radio.code: radio.name for radio in strangers(facility) if radio.name}
    # Beacons of one make all advertise the same name, which would not tell them apart.
    names = {code: name for code, name in heard.items() if list(heard.values()).count(name) == 1}
    if part == Part.ANCHOR:
        with editing(facility) as edit:
            for code in spellings:
                anchors.save_anchor(edit, None, {"code": code, "name": names.get(code, "")})
        return len(spellings)
    with one_at_a_time(facility):
        for code in spellings:
            if part == Part.SHARED:
                subjects.add_device(facility, code, names.get(code, ""))
            else:
                subjects.add_subject(facility, {"code": code, "name": names.get(code, ""), "kind": part})
    return len(spellings)
