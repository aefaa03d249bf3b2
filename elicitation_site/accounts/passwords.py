"""Links that let the holder choose a new password, once."""

from django.contrib.auth.tokens import default_token_generator
from django.urls import reverse

from elicitation_site.accounts.models import User


def reset_path(user: User) -> str:
    token = f"{user.pk}.{default_token_generator.make_token(user)}"
    return reverse("accounts:reset", args=[token])


def user_to_reset(token: str) -> User | None:
    key, _, proof = token.partition(".")
    if not (key.isdecimal() and len(key) < 19):
        return None
    user = User.objects.filter(pk=int(key), is_active=True).first()
    return user if default_token_generator.check_token(user, proof) else None
