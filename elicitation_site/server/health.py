"""Signs of life, for whatever watches an install."""

from contextlib import suppress
from pathlib import Path
from time import sleep

from django.conf import settings
from django.db import Error, connection
from django.http import HttpRequest, HttpResponse
from django.views.decorators.cache import never_cache
from kombu.exceptions import OperationalError

from elicitation_site.server.supervisor import Child

REPORT_SECONDS = 5


@never_cache
def view(request: HttpRequest) -> HttpResponse:
    """The broker is left out, since answers save without it."""
    if _database_answers():
        return HttpResponse("ok\n", "text/plain")
    return HttpResponse("The database is down.\n", "text/plain", status=503)


def keep_reporting(children: list[Child]) -> None:
    """A part with no web server touches a file instead. A busy worker could answer no ping."""
    from elicitation_site.celery import app

    while True:
        sleep(REPORT_SECONDS)
        with suppress(OperationalError, OSError), app.connection_for_write() as broker:
            broker.ensure_connection(max_retries=0)
            if _database_answers() and all(child.age > REPORT_SECONDS for child in children):
                Path(settings.DATA_DIR, "healthy").touch()


def _database_answers() -> bool:
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1")
    except Error:
        connection.close()
        return False
    return True
