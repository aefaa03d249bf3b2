"""The practice round's pages."""

from dataclasses import replace

from django.core.exceptions import ValidationError
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

import calibration_engine as engine
from elicitation_site.panels import access
from elicitation_site.panels.models import Expert, Method
from elicitation_site.room import advice, practice
from elicitation_site.room.progress import Progress
from elicitation_site.room.sheet import Sheet
from elicitation_site.room.views.shared import consenting

METHODS = [Method.QUANTILES.value]


@access.for_expert
@consenting
def overview(request: HttpRequest, expert: Expert) -> HttpResponse:
    """The lesson at first, and the score at the end."""
    outcomes = [each for asked in practice.QUESTIONS if (each := practice.outcome(expert, asked))]
    hits = sum(each.side == "inside" for each in outcomes)
    luck = advice.chance_of_at_least(len(outcomes) - hits, len(outcomes), practice.CHANCE_OF_A_MISS)
    progress = Progress.of(expert)
    context = {
        "expert": expert,
        "next_number": practice.next_number(expert),
        "outcomes": outcomes,
        "hits": hits,
        "misses": len(outcomes) - hits,
        "one_in": advice.one_in(luck),
        "next_item": progress.next_item if progress else None,
    }
    return render(request, "room/practice.html", context)


@access.for_expert
@consenting
def question(request: HttpRequest, expert: Expert, number: int) -> HttpResponse:
    asked = _question(number)
    sheet = Sheet(asked, METHODS)
    outcome = practice.outcome(expert, asked)
    if request.method == "POST":
        sheet = replace(Sheet.posted(request.POST, asked, METHODS), insists=True)
        try:
            practice.answer(expert, asked, sheet.entry)
            return redirect("room:practice_question", expert.pk, number)
        except ValidationError:
            outcome = None
    elif outcome:
        sheet = Sheet(asked, METHODS, entry=expert.practice[asked.id], truth=asked.truth)
    context = {"expert": expert, "sheet": sheet, "outcome": outcome, "number": number}
    context |= {"count": len(practice.QUESTIONS), "next_number": practice.next_number(expert)}
    return render(request, "room/practice_question.html", context)


@access.for_expert
@require_POST
def live(request: HttpRequest, expert: Expert, number: int) -> HttpResponse:
    return JsonResponse(Sheet.posted(request.POST, _question(number), METHODS).live())


def _question(number: int) -> engine.Question:
    if not 1 <= number <= len(practice.QUESTIONS):
        raise Http404
    return practice.QUESTIONS[number - 1]
