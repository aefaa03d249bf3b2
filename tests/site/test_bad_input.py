"""What a database can't hold, in every address and form field. PostgreSQL is the stricter."""

from html.parser import HTMLParser
from urllib.parse import urljoin

import pytest
from django.db import transaction

from tests.routes import all_routes
from tests.site.access.world import build

BAD_TEXTS = ("a\0b", "9" * 300)
QUERY_NAMES = ("page", "question", "threshold", "search", "show", "from", "analysis", "count")
PAGES = [route for route in all_routes() if not route.name.startswith(("api:", "accounts:"))]


class Forms(HTMLParser):
    """Each form that is posted, as its address and what it holds."""

    def __init__(self, html):
        super().__init__()
        self.found, self.fields, self.select = [], {}, ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        name = given.get("name")
        is_sent = name and (given.get("type") not in ("radio", "checkbox") or "checked" in given)
        if tag == "form":
            self.fields = {}
            if given.get("method") == "post":
                self.found.append((given.get("action", ""), self.fields))
        elif tag == "select":
            self.select = name
        elif tag == "option" and (self.select not in self.fields or "selected" in given):
            self.fields[self.select] = given["value"]
        elif tag in ("input", "textarea") and is_sent and name != "csrfmiddlewaretoken":
            self.fields[name] = given.get("value", "Text" if tag == "textarea" else "")


@pytest.fixture
def world(db):
    return build("lake", with_gp=False)


@pytest.fixture
def send(world, client_of):
    """The request is made by whoever the page is for, and changes nothing."""
    desk, room = client_of(world.facilitator), client_of(world.expert)

    def request(method, path, data=None):
        client = room if path.startswith("/room/") else desk
        with transaction.atomic():
            response = getattr(client, method)(path, data)
            transaction.set_rollback(True)
        return response

    return request


def test_a_huge_number_in_an_address_is_not_found(world, send):
    usual = world.parameters()
    for route in PAGES:
        for name in (name for name in route.parameters if isinstance(usual[name], int)):
            path = route.path(**usual | {name: 10**30})
            statuses = {send(method, path).status_code for method in ("get", "post")}
            assert statuses <= {403, 404, 405}, path


def test_no_field_takes_a_page_down(world, send):
    usual, tried = world.parameters(), set()
    for path in (route.path(**usual) for route in PAGES):
        assert send("get", path, dict.fromkeys(QUERY_NAMES, BAD_TEXTS[0])).status_code < 500
        page = send("get", path)
        for action, fields in Forms(page.text).found if "html" in page["Content-Type"] else ():
            address = urljoin(path, action)
            for name in (name for name in fields if (address, name) not in tried):
                tried.add((address, name))
                for text in BAD_TEXTS:
                    assert send("post", address, fields | {name: text}).status_code < 500
    assert len(tried) > 100
