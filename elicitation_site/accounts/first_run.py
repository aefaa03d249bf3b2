"""The one-time link that creates an install's first facilitator."""

from datetime import timedelta

from django.core import signing
from django.db import transaction
from django.urls import reverse

from elicitation_site.accounts.models import User
from elicitation_site.panels.changes import Refused
from elicitation_site.panels.models import Panel

LIFETIME = timedelta(hours=24)
SALT = "set-up"


def is_needed() -> bool:
    return not User.objects.exists()


def set_up_path(demo: bool = False) -> str:
    token = signing.TimestampSigner(salt=SALT, sep=".").sign("demo" if demo else "new")
    return reverse("accounts:set_up", args=[token])


def purpose_of(token: str) -> str | None:
    """Either "new" or "demo", while the link works."""
    try:
        purpose = signing.TimestampSigner(salt=SALT, sep=".").unsign(token, max_age=LIFETIME)
    except signing.BadSignature:
        return None
    return purpose if is_needed() else None


@transaction.atomic
def create_first_facilitator(user: User) -> None:
    if not is_needed():
        raise Refused("This install has been set up already.")
    user.can_create_panels = True
    user.save()


def ensure_demo() -> Panel:
    """The first facilitator's simulated panel, loaded unless they have one."""
    from elicitation_site.analyses.demo import load_demo

    user = User.objects.earliest("pk")
    loaded = Panel.objects.filter(is_simulated=True, memberships__user=user).first()
    return loaded or load_demo(user)
