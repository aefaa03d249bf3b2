"""Pages whose parts are computed when a facilitator asks for them."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from calibration_engine import Study
from calibration_engine.figures import classical as figures
from calibration_engine.figures import comparison
from calibration_engine.figures.blocks import Names, Section
from elicitation_site.accounts.models import User
from elicitation_site.analyses import actions, parts
from elicitation_site.analyses.forms import CheckForm
from elicitation_site.analyses.results import Results
from elicitation_site.analyses.views.common import (
    Sheet,
    chosen_view,
    names_for,
    of_analysis,
    show_part,
)
from elicitation_site.panels.views.common import posted, submit


@dataclass(frozen=True)
class Offer:
    label: str
    purpose: str
    sections: Callable[[Study, Any, Names], list[Section]]


CHECKS = {
    "robustness": Offer(
        "Robustness",
        "Does the decision maker hang on a few seeds or experts? It is computed again without "
        "each of them, or without every set of up to k.",
        figures.robustness_sections,
    ),
    "validation": Offer(
        "Out of sample",
        "Do performance weights beat equal weights on seeds that they were not trained on?",
        figures.validation_sections,
    ),
    "random_experts": Offer(
        "Random experts",
        "Do these experts differ by more than shuffling their answers would make them?",
        figures.random_expert_sections,
    ),
    "discrepancy": Offer(
        "Discrepancy",
        "Who disagrees with the decision maker, and on which questions?",
        figures.discrepancy_sections,
    ),
    "updating": Offer(
        "Bayesian updating",
        "What do the experts' quantiles become once corrected for where the truths fell?",
        figures.updating_sections,
    ),
    "weightings": Offer(
        "Weightings and groups",
        "How does the decision maker change with the kind of weights, and from group to group?",
        figures.comparison_sections,
    ),
}
VARIANTS = Offer(
    "All twelve GP variants",
    "Models 1, 2 and 3, with and without hierarchy and stated uncertainty, each scored on hidden "
    "seeds. This takes a while, and rows appear as they finish.",
    comparison.overview_sections,
)
METHODS = {"methods": "This analysis's methods", "seeds": "Each seed", "variants": VARIANTS.label}


@of_analysis
def checks(request: HttpRequest, results: Results) -> HttpResponse:
    views = {part: offer.label for part, offer in CHECKS.items()}
    part = chosen_view(request, views)
    return _offered(request, results, "checks", part, CHECKS[part], views)


@of_analysis
def methods(request: HttpRequest, results: Results) -> HttpResponse:
    view = chosen_view(request, METHODS)
    if view == "variants":
        return _offered(request, results, "methods", "variants", VARIANTS, METHODS)
    names, study, compared = names_for(request, results), results.study, results.comparison
    sheet, sections = None, []
    if compared and view == "seeds":
        sheet = Sheet(request, compared.seeds, str, 8)
        blocks = [comparison.seed_figure(study, compared, seed) for seed in sheet.items]
        sections = [Section("Each seed, with its truth hidden", blocks)]
    elif compared:
        sections = comparison.overview_sections(study, compared, names)
    return show_part(
        request, results, "methods", names, "comparison", sections, views=METHODS, sheet=sheet
    )


def _offered(
    request: HttpRequest,
    results: Results,
    page: str,
    part: str,
    offer: Offer,
    views: dict[str, str],
) -> HttpResponse:
    def compute(actor: User, **arguments: Any) -> object:
        return actions.compute(actor, results.analysis, part, arguments)

    job = results.jobs.get(part)
    initial = asdict(results.settings.classical) | (job.arguments if job else {})
    form = CheckForm(parts.ARGUMENTS.get(part, ()), posted(request), initial=initial)
    if submit(request, form, compute):
        return redirect(request.get_full_path())
    names, result = (
        names_for(request, results),
        results.load(part, parts.RESULT_TYPES[part], partial=True),
    )
    return show_part(
        request,
        results,
        page,
        names,
        part,
        offer.sections(results.study, result, names) if result else [],
        template="on_demand",
        views=views,
        form=form,
        purpose=offer.purpose,
    )
