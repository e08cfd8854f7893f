"""Tokens for devices and programs. Only their hashes are stored."""

import hashlib
import secrets

from beacons.models.radios import Device, Subject
from beacons.models.tokens import Token
from facilities.models.facility import Facility


def _digest(secret: str) -> str:
    # Some apps change the case of their whole URL.
    return hashlib.sha256(secret.lower().encode(errors="replace")).hexdigest()


def issue_token(
    facility: Facility,
    role: str = Token.Role.INGEST,
    name: str = "",
    subject: Subject | None = None,
    device: Device | None = None,
) -> tuple[Token, str]:
    """A new token, and its secret, which cannot be shown again."""
    secret = secrets.token_hex(20)
    token = Token.objects.create(
        facility=facility, role=role, name=name, subject=subject, device=device, digest=_digest(secret)
    )
    return token, secret


def find_token(secret: str) -> Token | None:
    usable = Token.objects.filter(digest=_digest(secret), revoked_at=None)
    return usable.select_related("facility", "subject", "device").first()


def bearer_secret(authorization: str) -> str:
    scheme, _, secret = authorization.partition(" ")
    return secret.strip() if scheme.lower() == "bearer" else ""
