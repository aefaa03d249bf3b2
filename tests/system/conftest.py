import pytest

from tests.system.services import PostgreSQL, Redis


@pytest.fixture(scope="session")
def postgresql():
    service = PostgreSQL()
    yield service
    service.remove()


@pytest.fixture(scope="session")
def redis():
    service = Redis()
    yield service
    service.stop()


@pytest.fixture(scope="module", params=["embedded", "postgresql-redis"])
def stack(request):
    """The environment that picks the database and the broker."""
    if request.param == "embedded":
        return {}
    return {
        "DATABASE_URL": request.getfixturevalue("postgresql").new_database(),
        "REDIS_URL": request.getfixturevalue("redis").url,
    }
