from beacons.models import health, radios, store, tokens, uploads  # noqa: F401
