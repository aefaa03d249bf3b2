from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from elicitation_site.panels import access
from elicitation_site.panels.models import Expert
from elicitation_site.room.feedback import feedback_for
from elicitation_site.room.views.shared import consenting


@access.for_expert
@consenting
def feedback(request: HttpRequest, expert: Expert) -> HttpResponse:
    context = {"expert": expert, "feedback": feedback_for(expert)}
    return render(request, "room/feedback.html", context)
