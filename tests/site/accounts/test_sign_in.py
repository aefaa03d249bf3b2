from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from elicitation_site.accounts import throttle
from elicitation_site.accounts.models import Attempt


def sign_in(client, password, email="facilitator@example.org", query="", **headers):
    return client.post(f"/sign-in/{query}", {"email": email, "password": password}, **headers)


def test_the_address_may_be_typed_in_any_case(client, facilitator, password, signed_in):
    assert sign_in(client, password, " Facilitator@Example.org ").url == "/"
    assert signed_in(client) == facilitator.pk


@pytest.mark.parametrize("email", ["facilitator@example.org", "nobody@example.org"])
def test_a_failure_keeps_the_address_and_hides_whether_it_has_an_account(
    client, password, signed_in, email
):
    page = sign_in(client, "not this one", email).text
    assert "The e-mail address or the password is wrong." in page
    assert email in page
    assert "not this one" not in page
    assert signed_in(client) is None


def test_a_closed_account_stays_out(client, facilitator, password, signed_in):
    facilitator.is_active = False
    facilitator.save()
    sign_in(client, password)
    assert signed_in(client) is None


@pytest.mark.parametrize(("asked", "given"), [("/account/", "/account/"), ("//example.net", "/")])
def test_sign_in_returns_only_to_our_own_pages(client, password, asked, given):
    assert sign_in(client, password, query=f"?next={asked}").url == given


def test_after_five_failures_even_the_right_password_has_to_wait(client, password, signed_in):
    for _ in range(5):
        assert "is wrong" in sign_in(client, "guess").text
    assert "Too many attempts" in sign_in(client, password).text
    assert signed_in(client) is None

    Attempt.objects.update(at=timezone.now() - timedelta(minutes=16))
    assert sign_in(client, password).status_code == 302


def test_a_strangers_failures_do_not_lock_the_owner_out(client, password):
    for _ in range(60):
        sign_in(client, "guess", REMOTE_ADDR="192.0.2.1")
    assert sign_in(client, password).status_code == 302


def test_guesses_spread_over_clients_or_accounts_are_limited_too(client, password, monkeypatch):
    monkeypatch.setattr(throttle, "PER_CLIENT", 3)
    monkeypatch.setattr(throttle, "PER_ACCOUNT", 3)
    for n in range(3):
        sign_in(client, "guess", REMOTE_ADDR=f"192.0.2.{n}")
        sign_in(client, "guess", email=f"{n}@example.org")
    assert "Too many" in sign_in(client, "guess", REMOTE_ADDR="192.0.2.9").text
    assert "Too many" in sign_in(client, "guess", email="9@example.org").text


def test_signing_in_often_is_not_throttled(password):
    assert {sign_in(Client(), password).status_code for _ in range(8)} == {302}


def test_signing_out_needs_a_post(client_of, facilitator, signed_in):
    client = client_of(facilitator)
    assert client.get("/sign-out/").status_code == 405
    assert signed_in(client) == facilitator.pk
    client.post("/sign-out/")
    assert signed_in(client) is None


def test_a_page_that_updates_itself_reloads_once_its_session_has_ended(client, db):
    assert client.get("/account/", headers={"HX-Request": "true"})["HX-Refresh"] == "true"
