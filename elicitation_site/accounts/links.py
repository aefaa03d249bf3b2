"""The address that other people's browsers use for this install."""

from urllib.parse import urlsplit

from django.conf import settings
from django.http import HttpRequest


def site_url(request: HttpRequest, path: str) -> str:
    """A link to hand out. It isn't to localhost just because the facilitator is there."""
    if settings.SITE_URL:
        return f"{settings.SITE_URL}{path}"
    own = request.build_absolute_uri(path)
    shared = [address for address in settings.LISTENING_AT if not _is_local(address)]
    return f"{shared[0]}{path}" if shared and _is_local(own) else own


def reachable_by_phones(request: HttpRequest) -> bool:
    return not _is_local(site_url(request, "/"))


def _is_local(url: str) -> bool:
    return urlsplit(url).hostname in ("localhost", "127.0.0.1", "::1", "0.0.0.0")
