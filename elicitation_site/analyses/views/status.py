"""The progress of an analysis's jobs, which an open page keeps asking for."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST, require_safe

from elicitation_site.analyses import actions
from elicitation_site.analyses.results import Results
from elicitation_site.analyses.views.common import of_analysis, status_of
from elicitation_site.panels import access
from elicitation_site.panels.models import Panel
from elicitation_site.panels.views.common import reporting


@of_analysis
@require_safe
def status(request: HttpRequest, results: Results) -> HttpResponse:
    context = status_of(results)
    response = render(request, "analyses/status.html", context)
    if request.GET.get("seen") != context["version"]:
        response["HX-Trigger"] = "results-changed"
    return response


@access.for_facilitators
@require_POST
def cancel(request: HttpRequest, panel: Panel, job_id: int) -> HttpResponse:
    job = get_object_or_404(panel.jobs.exclude(analysis=None).defer("result"), pk=job_id)
    with reporting(request):
        actions.cancel(access.signed_in_user(request), job)
    if request.headers.get("HX-Request"):
        return HttpResponse(status=204)
    return redirect("analyses:details", panel.pk, job.analysis_id)
