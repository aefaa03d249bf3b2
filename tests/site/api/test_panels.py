from datetime import timedelta

from django.core.files.base import ContentFile
from django.utils import timezone

from elicitation_site.panels.models import Panel


def test_a_panel_is_made_changed_copied_and_deleted(api_of, facilitator, outsider):
    api = api_of(facilitator)
    made = api.post("panels/", 201, title="Reefs", levels=[0.1, 0.5, 0.9])
    path = f"panels/{made['id']}/"
    assert (made["role"], made["has_practice"]) == ("facilitator", True)
    assert api.patch(path, description="Corals") == made | {"description": "Corals"}
    assert api.post(f"{path}copy/", 201, title="Atolls")["levels"] == [0.1, 0.5, 0.9]
    assert [row["title"] for row in api.rows("panels/")] == ["Atolls", "Reefs"]
    assert api.rows(f"{path}audit-trail/")[1]["action"] == "Changed the panel's description"
    assert api.rows(f"{path}checks/")[0]["text"] == "No questions yet."
    api.delete(path, 400, title="Reef")
    api.delete(path, title="Reefs")
    assert not Panel.objects.filter(title="Reefs").exists()


def test_the_team_changes_but_keeps_a_facilitator(desk, manager):
    own, other = (f"members/{row['id']}/" for row in desk.rows("members/"))
    desk.delete(own, 409)
    assert desk.put(other, 200, role="facilitator")["role"] == "facilitator"
    desk.delete(other)
    invited = desk.post("invitations/", 201, email="New@example.org", role="manager")
    assert desk.rows("invitations/") == [invited]
    assert desk.client.get(invited["link"]).status_code == 200
    desk.delete(f"invitations/{invited['id']}/")
    assert desk.client.get(invited["link"]).status_code == 404


def test_questions_keep_the_rules_of_the_pages(desk, first_round, expert, seed, store_answer):
    store_answer(first_round, expert, seed, (1, 2, 3))
    path = f"questions/{seed.pk}/"
    assert list(desk.patch(path, 400, unit="kg")["fields"]) == ["unit"]
    assert list(desk.patch(path, 400, text="Perch")["fields"]) == ["confirm_again"]
    assert desk.patch(path, text="Perch", confirm_again=True)["version"] == 2
    assert desk.rows(f"{path}versions/")[0]["text"] == "Share of perch"
    desk.post(f"{path}show-truth/", 204)
    assert desk.get(path)["truth_shown_at"]
    assert not desk.patch(path, truth=None)["is_seed"]
    copy = desk.post(f"{path}duplicate/", 201)
    desk.post(f"questions/{copy['id']}/move/", 204, place=1)
    assert [row["id"] for row in desk.rows("questions/")] == [copy["id"], seed.pk]
    desk.delete(f"questions/{copy['id']}/")
    assert desk.get("questions/")["count"] == 1


def test_evidence_comes_back_whole_and_never_as_a_page(desk, room, seed):
    path, content = f"questions/{seed.pk}/evidence/", b"%PDF-<script>"
    desk.upload(path, 400, file=ContentFile(b"<script>", "map.pdf"))
    made = desk.upload(path, 201, file=ContentFile(content, "S1.html"), description="A map")
    assert desk.get(f"evidence/{made['id']}/") == content
    assert desk.response["Content-Type"] == "application/octet-stream"
    assert room.rows("questions/")[0]["evidence"] == ["A map"]
    assert room.get(f"questions/{seed.key}/evidence/1/") == content
    assert room.response["Content-Disposition"] == 'attachment; filename="evidence-1.pdf"'
    desk.delete(f"evidence/{made['id']}/")
    assert desk.rows(path) == []


def test_a_link_is_the_credential_until_it_is_revoked_or_replaced(desk, api_of, expert):
    path, room = f"experts/{expert.pk}/", api_of(expert)
    assert desk.get(path)["link"] == f"http://testserver/e/{expert.token}/"
    assert room.get("/api/v1/me/") == {"user": None, "expert": expert.pk}
    desk.delete(f"{path}link/")
    assert desk.get(path)["secret"] is None
    room.get("", 401)
    expert.token = desk.post(f"{path}link/", 200)["secret"]
    room.get("", 401)
    assert api_of(expert).get()["title"] == "Lake survey"


def test_links_and_reminders_go_by_mail(desk, settings, mailoutbox, first_round, seed, expert):
    desk.post("experts/invite/", 409)
    settings.EMAIL_ENABLED = True
    assert desk.post("experts/invite/", 200) == {"sent": 1, "failed": [], "left": 0}
    assert desk.post("experts/invite/", 200)["sent"] == 0
    desk.post(f"experts/{expert.pk}/invite/", 200)
    desk.post("rounds/1/remind/", 200)
    assert [expert.token in mail.body for mail in mailoutbox] == [True] * 3


def test_rounds_open_and_close_with_deadlines(desk, seed, expert):
    soon, later = (f"{timezone.now() + timedelta(days):%Y-%m-%dT%H:%M:%SZ}" for days in (1, 2))
    desk.post("rounds/", 400, deadline="2001-01-01T00:00:00Z")
    # Without its zone, a deadline could be hours off.
    desk.post("rounds/", 400, deadline=soon.removesuffix("Z"))
    assert desk.post("rounds/", 201, deadline=soon)["number"] == 1
    desk.put("rounds/1/deadline/", 204, deadline=later, expert=expert.pk)
    assert desk.get("rounds/1/")["deadline"] == soon
    assert desk.rows("rounds/1/progress/")[0]["deadline"] == later
    assert desk.post("rounds/1/close/", 200)["is_open"] is False
    desk.post("rounds/1/close/", 409)


def test_a_withdrawal_is_asked_for_and_carried_out(desk, room, expert, seed):
    entry = {"q5": 1, "q50": 2, "q95": 3}
    room.post("answers/", 201, round=1, question=seed.key, entry=entry, rationale="Ask Fe.")
    path = f"experts/{expert.pk}/"
    room.post("erasure/", 204, what="name")
    assert desk.get(path)["name_erasure_asked_at"]
    desk.post(f"{path}erase-name/", 204, other_spellings=["Fe"])
    assert desk.get(path)["name"] == ""
    assert "Fe" not in desk.rows("answers/")[0]["rationale"]
    desk.delete(path, 409)
    desk.post(f"{path}erase-answers/", 204)
    assert desk.rows("answers/", history=True) == []
    desk.delete(path)
