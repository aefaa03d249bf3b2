import pytest


@pytest.fixture
def password(facilitator):
    facilitator.set_password("plaice and turbot")
    facilitator.save()
    return "plaice and turbot"


@pytest.fixture
def signed_in():
    """The id of whoever is signed in to a client, or None."""
    return lambda client: (key := client.session.get("_auth_user_id")) and int(key)


@pytest.fixture
def smtp(settings, mailoutbox):
    settings.EMAIL_ENABLED = True
    return mailoutbox
