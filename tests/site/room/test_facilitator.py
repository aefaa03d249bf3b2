"""The preview and paper entry."""

from django.urls import reverse

from elicitation_site.panels.models import Answer

ANSWER = {"method": "quantiles", "q5": "10", "q50": "20", "q95": "30"}


def test_the_preview_draws_but_saves_nothing(client_of, facilitator, seed):
    client, place = client_of(facilitator), [seed.panel_id, seed.pk]
    assert 'name="q95"' in client.get(reverse("room:preview", args=place)).text
    assert "<svg" in client.post(reverse("room:preview_live", args=place), ANSWER).json()["picture"]
    assert not Answer.objects.exists()


def test_the_expert_sees_a_paper_answer_labelled_as_such(client_of, facilitator, visitor, seed):
    client = client_of(facilitator)
    url = reverse("room:paper_question", args=[seed.panel_id, visitor.expert.pk, seed.pk])
    listing = client.post(url, client.get(url).context["envelope"] | ANSWER, follow=True)
    assert "From paper" in listing.text
    assert "Entered by a facilitator" in visitor.read("history", seed)


def test_paper_entry_neither_shows_a_draft_nor_overwrites_an_answer_unseen(
    client_of, facilitator, visitor, seed
):
    client = client_of(facilitator)
    url = reverse("room:paper_question", args=[seed.panel_id, visitor.expert.pk, seed.pk])
    visitor.save(seed, rationale="A private thought")
    form = client.get(url)
    assert "A private thought" not in form.text
    visitor.save(seed, q5="1", q50="2", q95="3")
    refused = client.post(url, form.context["envelope"] | ANSWER)
    assert "It is now: 2%" in refused.text
    assert Answer.objects.count() == 1
    client.post(url, refused.context["envelope"] | ANSWER)
    assert Answer.objects.get(is_latest=True).source == "paper"


def test_evidence_is_for_the_panels_own_facilitators(client_of, facilitator, outsider, seed):
    file = seed.evidence.create(name="Map", content_type="image/png", content=b"bytes")
    own = reverse("room:evidence", args=[seed.panel_id, file.pk])
    assert client_of(facilitator).get(own).content == b"bytes"
    through_theirs = reverse("room:evidence", args=[outsider.memberships.get().panel_id, file.pk])
    assert client_of(outsider).get(through_theirs).status_code == 404
