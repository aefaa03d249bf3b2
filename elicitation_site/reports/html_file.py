"""The report as one HTML file that needs nothing beside it, not even scripts."""

from base64 import b64encode

from django.template.loader import render_to_string
from django.utils.safestring import SafeString

from calibration_engine.figures.blocks import Table, Text
from elicitation_site.reports.document import Document, Picture
from elicitation_site.ui.templatetags.ui import show


def html_of(document: Document) -> bytes:
    chapters = [
        (title, [(passage.title, list(map(_part, passage.parts))) for passage in passages])
        for title, passages in document.chapters.items()
    ]
    context = {"document": document, "chapters": chapters}
    return render_to_string("reports/file/report.html", context).encode()


def _part(part: Text | Table | Picture) -> SafeString:
    if isinstance(part, Picture):
        context = {"picture": part, "data": b64encode(part.png).decode()}
        return render_to_string("reports/file/picture.html", context)
    return show(part)
