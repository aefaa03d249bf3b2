from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from elicitation_site.panels import access
from elicitation_site.panels.models import Expert


@access.for_expert
def feedback(request: HttpRequest, expert: Expert) -> HttpResponse:
    return render(request, "room/feedback.html", {"expert": expert})
