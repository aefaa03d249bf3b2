import pytest
from django.contrib.messages import get_messages
from django.urls import reverse


class Desk:
    """The facilitator's browser. Routes are named without `panels:` and without the panel's id."""

    def __init__(self, client, panel):
        self.client, self.panel = client, panel

    def url(self, route, *on):
        numbers = [getattr(each, "pk", each) for each in on]
        return reverse(f"panels:{route}", args=[self.panel.pk, *numbers])

    def get(self, route, *on, **query):
        response = self.client.get(self.url(route, *on), query)
        assert response.status_code == 200
        return response

    def post(self, route, *on, **data):
        return self.client.post(self.url(route, *on), data)

    def says(self, route, *on, **data):
        """The message that a button leaves."""
        return [str(each) for each in get_messages(self.post(route, *on, **data).wsgi_request)][-1]


@pytest.fixture
def desk(client_of, facilitator, panel):
    return Desk(client_of(facilitator), panel)


@pytest.fixture
def three_experts(panel, expert, other_expert):
    return [expert, other_expert, panel.experts.create(number=3, name="Third ecologist")]


@pytest.fixture
def trail(panel):
    return lambda: list(panel.audit_trail.order_by("pk").values_list("action", flat=True))
