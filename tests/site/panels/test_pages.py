"""What holds for every one of the facilitator's pages."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from elicitation_site.panels.actions import experts, questions, rounds
from elicitation_site.panels.models import Answer, Query

MARKUP = '<b id="x">'


def pages(question, expert):
    plain = "overview questions add_question paste_questions experts add_expert paste_experts"
    plain += " qr_sheet answers open_round settings copy delete audit_trail team"
    return [
        *((route,) for route in plain.split()),
        *((route, 2) for route in ("round", "close_round", "deadline", "changes", "projector")),
        *((route, expert) for route in ("expert", "erase_name", "erase_answers")),
        ("question", question),
        ("projector", 1),
        ("expert_deadline", 2, expert),
        ("question_answers", 2, question),
        ("answer", 2, question, expert),
    ]


@pytest.fixture
def grow(facilitator, panel, first_round, expert, seed):
    """Add experts and questions, all answered in two rounds, with markup in every text."""
    rounds.close_round(facilitator, first_round)
    both = first_round, rounds.open_round(facilitator, panel)

    def add(size):
        texts = dict.fromkeys(("text", "unit", "background", "sum_set"), MARKUP)
        rows = [texts | {"code": f"{MARKUP}{size}.{n}"} for n in range(size)]
        asked = questions.add_questions(facilitator, panel, rows)
        people = experts.add_experts(
            facilitator, panel, [{"name": f"{MARKUP} Jr", "group": MARKUP}] * size
        )
        questions.move_question(facilitator, asked[0], 1)
        stored = ["quantiles", [0.05, 0.5, 0.95], [1, 2, 3]]
        slots = [
            {"round": r, "expert": e, "question": q} for r in both for e in people for q in asked
        ]
        Answer.objects.bulk_create(
            Answer(**slot, distribution=stored, rationale=MARKUP) for slot in slots
        )
        Query.objects.bulk_create(Query(**slot, message=MARKUP, reply=MARKUP) for slot in slots)
        return pages(asked[0], people[0])

    return add


def test_query_counts_do_not_grow_with_the_panel(desk, grow):
    def counts(size):
        found = {}
        for page in grow(size):
            with CaptureQueriesContext(connection) as queries:
                desk.get(*page)
            found[page[0]] = len(queries)
        return found

    assert counts(2) == counts(9)


def test_what_people_wrote_stays_text(desk, panel, grow):
    panel.title = MARKUP
    panel.save()
    assert [page[0] for page in grow(3) if MARKUP in desk.get(*page).text] == []


def test_managers_and_outsiders_are_kept_out(desk, grow, client_of, manager, outsider):
    urls = [desk.url(*page) for page in grow(1)]
    for person, status in ((manager, 403), (outsider, 404)):
        browser = client_of(person)
        assert {send(url).status_code for url in urls for send in (browser.get, browser.post)} == {
            status
        }


def test_an_empty_panel_has_no_broken_page(desk):
    routes = [page[0] for page in pages(None, None) if len(page) == 1]
    assert {desk.client.get(desk.url(route)).status_code for route in routes} == {200}


def test_a_large_grid_comes_a_page_at_a_time(desk, facilitator, panel, first_round):
    questions.add_questions(facilitator, panel, [{"text": "?"}] * 45)
    experts.add_experts(facilitator, panel, [{"name": f"E{n}"} for n in range(1, 126)])
    context = desk.get("answers", experts=2, questions=2).context
    assert [question.code for question in context["columns"]] == ["Q41", "Q42", "Q43", "Q44", "Q45"]
    assert [row.expert.name for row in context["page"]] == [f"E{n}" for n in range(101, 126)]
