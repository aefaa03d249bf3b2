from django.db import DatabaseError, connection
from django.http import HttpRequest, HttpResponse
from django.views.decorators.cache import never_cache

from elicitation_site.panels import access


@access.public
@never_cache
def health(request: HttpRequest) -> HttpResponse:
    """The broker is left out, since answers save without it."""
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1")
    except DatabaseError:
        return HttpResponse("The database is down.\n", "text/plain", status=503)
    return HttpResponse("ok\n", "text/plain")
