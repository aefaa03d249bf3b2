"""Uploaded images and PDFs, served so that nothing in them can run."""

import mimetypes
from uuid import UUID

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.http import content_disposition_header

from elicitation_site.panels import access
from elicitation_site.panels.models import Evidence, Expert, Panel
from elicitation_site.room.views.shared import PICTURE_TYPES, consenting, question_of


@access.for_expert
@consenting
def for_expert(
    request: HttpRequest, expert: Expert, question_key: UUID, number: int
) -> HttpResponse:
    """By its place in the question: its id or file name could give a seed away."""
    question = question_of(expert, question_key)
    ids = dict(enumerate(question.evidence.values_list("pk", flat=True), start=1))
    if number not in ids or not expert.panel.rounds.exists():
        raise Http404
    evidence = get_object_or_404(Evidence, pk=ids[number])
    extension = mimetypes.guess_extension(_safe_type(evidence)) or ""
    return _served(evidence, f"evidence-{number}{extension}")


@access.for_facilitators
def for_facilitator(request: HttpRequest, panel: Panel, evidence_id: int) -> HttpResponse:
    evidence = get_object_or_404(Evidence, pk=evidence_id, question__panel=panel)
    return _served(evidence, " ".join(evidence.name.split()))


def _safe_type(evidence: Evidence) -> str:
    known = evidence.content_type in (*PICTURE_TYPES, "application/pdf")
    return evidence.content_type if known else "application/octet-stream"


def _served(evidence: Evidence, name: str) -> HttpResponse:
    download = evidence.content_type not in PICTURE_TYPES
    headers = {
        "Content-Type": _safe_type(evidence),
        "Content-Disposition": content_disposition_header(download, name),
        "Content-Security-Policy": "default-src 'none'; sandbox",
        "X-Content-Type-Options": "nosniff",
    }
    return HttpResponse(bytes(evidence.content), headers=headers)
