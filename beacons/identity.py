"""One spelling for each radio's id, however a device or a person writes it."""

import re

MAX_ID_LENGTH = 200

_ADDRESS = re.compile(r"[0-9a-f]{2}(?:[:\-. ]?[0-9a-f]{2}){5}")
_UUID = re.compile(r"([0-9a-f]{8})-([0-9a-f]{4})-([0-9a-f]{4})-([0-9a-f]{4})-([0-9a-f]{12})")


def device_key(spelling: str) -> str:
    """The id in lower case, with no separators inside a MAC address or a UUID; "" if it is no id."""
    key = spelling.strip().casefold()
    if len(key) > MAX_ID_LENGTH or not key.isprintable():
        return ""
    if _ADDRESS.fullmatch(key):
        return re.sub(r"[^0-9a-f]", "", key)
    return _UUID.sub(r"\1\2\3\4\5", key)
