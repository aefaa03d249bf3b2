import pytest
from django.db import transaction

from tests.site.access.world import build


@pytest.fixture(scope="module")
def worlds(django_db_setup, django_db_blocker):
    """Built once, since they take real analyses. Each test's changes are rolled back."""
    with django_db_blocker.unblock(), transaction.atomic():
        yield build("ours"), build("theirs", with_gp=False)
        transaction.set_rollback(True)


@pytest.fixture
def ours(worlds, db):
    return worlds[0]


@pytest.fixture
def theirs(worlds, db):
    return worlds[1]
