import pytest

from elicitation_site.accounts.links import reachable_by_phones, site_url

ROOM = ["http://192.168.1.7:8000", "http://127.0.0.1:8000"]


@pytest.mark.parametrize(
    ("configured", "listening", "host", "expected", "for_phones"),
    [
        ("", ROOM[1:], "localhost:8000", "http://localhost:8000/x/", False),
        ("", ROOM, "localhost:8000", "http://192.168.1.7:8000/x/", True),
        ("", ROOM, "laptop.local:8000", "http://laptop.local:8000/x/", True),
        ("https://example.org", ROOM, "localhost:8000", "https://example.org/x/", True),
    ],
)
def test_links_use_an_address_that_others_can_reach(
    rf, settings, configured, listening, host, expected, for_phones
):
    settings.SITE_URL, settings.LISTENING_AT = configured, listening
    settings.ALLOWED_HOSTS = ["localhost", "laptop.local"]
    request = rf.get("/", HTTP_HOST=host)
    assert site_url(request, "/x/") == expected
    assert reachable_by_phones(request) == for_phones
