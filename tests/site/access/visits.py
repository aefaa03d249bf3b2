"""Making a request as somebody, and seeing all that came back and all that it changed."""

import re
from dataclasses import dataclass
from io import BytesIO
from zipfile import ZipFile, is_zipfile

from django.core.cache import cache
from django.db import connection, transaction
from django.test import Client

from elicitation_site.accounts.models import User
from elicitation_site.api.tokens import create_token
from elicitation_site.panels.access import EXPERT_COOKIE

WRITE = re.compile(r'(?:INSERT INTO|UPDATE|DELETE FROM) "?((?:panels|analyses)_\w+)')


@dataclass
class Visit:
    status: int
    # Headers and body, with workbooks, documents and archives unpacked.
    text: str
    tables_written: set[str]

    @property
    def is_refusal(self):
        return self.status in (401, 403, 404, 405) or "Location: /sign-in/" in self.text


class Visitor:
    def __init__(self, person=None, checks_csrf=False):
        self.options = {"raise_request_exception": False, "enforce_csrf_checks": checks_csrf}
        client = Client()
        if isinstance(person, User):
            client.force_login(person)
        elif person:
            client.cookies[EXPERT_COOKIE] = person.token
        self.cookies = {name: cookie.value for name, cookie in client.cookies.items()}
        self.client = Client(**self.options)
        # Another site's page can have the browser send cookies, but knows no secret.
        if person and not checks_csrf:
            secret = create_token(person, "Walk") if isinstance(person, User) else person.token
            self.client.defaults["HTTP_AUTHORIZATION"] = f"Bearer {secret}"
        # Or the walks together would use up the API's allowance of requests.
        cache.clear()

    def visit(self, method, path):
        """Leaves no trace, in the database or in the cookies."""
        self.client.cookies.clear()
        self.client.cookies.load(self.cookies)
        tables = set()

        def note_writes(execute, sql, *rest):
            tables.update(WRITE.findall(sql))
            return execute(sql, *rest)

        with transaction.atomic(), connection.execute_wrapper(note_writes):
            response = self.client.generic(method, path)
            body = response.getvalue()
            transaction.set_rollback(True)
        text = (response.serialize_headers() + _unpacked(body)).decode(errors="replace")
        return Visit(response.status_code, text, tables)


def _unpacked(body):
    if not is_zipfile(BytesIO(body)):
        return body
    archive = ZipFile(BytesIO(body))
    return b"".join(_unpacked(archive.read(name)) for name in archive.namelist())
