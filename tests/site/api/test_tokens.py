import re

from django.test import Client
from django.utils import timezone

from elicitation_site.api.models import Token
from elicitation_site.api.tokens import MAX_TOKENS, create_token

PAGE = "/account/tokens/"


def me(secret):
    return Client().get("/api/v1/me/", headers={"Authorization": f"Bearer {secret}"})


def test_a_token_is_shown_once_stored_hashed_and_dead_once_revoked(client_of, facilitator):
    browser = client_of(facilitator)
    assert PAGE in browser.get("/account/").text
    made = browser.post(PAGE, {"name": "<b>Stock model</b>"})
    secret = re.search(r'id="secret">([^<]+)', made.text)[1]
    assert "no-store" in made["Cache-Control"]
    assert "<b>Stock" not in made.text
    assert secret not in browser.get(PAGE).text
    assert secret[-20:] not in repr(list(Token.objects.values()))

    assert me(secret).json()["user"]["email"] == facilitator.email
    token = Token.objects.get()
    assert token.last_used_on == timezone.localdate()
    browser.post(f"{PAGE}{token.pk}/revoke/")
    assert me(secret).status_code == 401


def test_nobody_sees_or_revokes_the_token_of_another(client_of, facilitator, outsider):
    secret = create_token(facilitator, "Stock model of ours")
    browser = client_of(outsider)
    assert "Stock model of ours" not in browser.get(PAGE).text
    assert browser.post(f"{PAGE}{Token.objects.get().pk}/revoke/").status_code == 404
    assert me(secret).status_code == 200


def test_a_token_ends_with_its_account(facilitator):
    secret = create_token(facilitator, "Script")
    facilitator.is_active = False
    facilitator.save()
    assert me(secret).status_code == 401


def test_the_number_of_tokens_is_limited(client_of, facilitator):
    for number in range(MAX_TOKENS):
        create_token(facilitator, str(number))
    assert "Revoke one first" in client_of(facilitator).post(PAGE, {"name": "More"}).text
    assert Token.objects.count() == MAX_TOKENS


def test_a_browsers_cookies_are_no_credential(client_of, facilitator, expert):
    refused = client_of(facilitator).get("/api/v1/panels/")
    assert (refused.status_code, refused["WWW-Authenticate"]) == (401, "Bearer")
    assert client_of(expert).get(f"/api/v1/room/{expert.pk}/").status_code == 401


def test_each_person_has_an_allowance_of_their_own(settings, api_of, facilitator, expert):
    settings.API_REQUESTS_PER_MINUTE = 2
    first, second = api_of(facilitator), api_of(facilitator)
    first.get("panels/")
    first.get("panels/")
    assert "throttled" in second.get("panels/", 429)["detail"]
    assert 0 < int(second.response["Retry-After"]) <= 60
    api_of(expert).get()
