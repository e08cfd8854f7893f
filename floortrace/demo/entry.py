"""The link that signs in to the demo."""

from django.conf import settings
from django.contrib.auth.models import User
from django.urls import reverse
from django.utils.crypto import constant_time_compare, salted_hmac


def _secret() -> str:
    return salted_hmac("demo", "", algorithm="sha256").hexdigest()[:32]


def entry_path() -> str:
    return reverse("enter-demo", args=[_secret()])


def admits(secret: str) -> bool:
    return settings.DEMO and constant_time_compare(secret, _secret())


def demo_user() -> User:
    """An administrator with no password."""
    return User.objects.filter(username="demo").first() or User.objects.create_superuser("demo")
