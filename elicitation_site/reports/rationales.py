"""The reasons that experts gave for the very answers that were analysed."""

from datetime import datetime

from calibration_engine import Question
from elicitation_site.analyses.models import Analysis
from elicitation_site.panels.models import Answer
from elicitation_site.panels.models.answer import (
    DISTRIBUTION_AS_TEXT,
    engine_form_of_text,
)
from elicitation_site.panels.names import REMOVED, pattern_for
from elicitation_site.reports.briefing import Briefing


def written_by(analysis: Analysis) -> datetime:
    """Rationales count up to this moment.

    Adding one leaves an analysis current, so one that was run in an open round takes in those
    written until the round closed, unless it was published by then.
    """
    closed, published = analysis.round.closed_at, analysis.published_at
    if closed is None or (published and published < closed):
        return analysis.created_at
    return max(closed, analysis.created_at)


def rationales_in(briefing: Briefing) -> list[tuple[Question, list[tuple[str, str]]]]:
    """Each question that has any, targets first, with (expert, rationale) pairs."""
    analysis, study, names = briefing.analysis, briefing.results.study, briefing.names
    experts = {expert.pk: expert for expert in briefing.panel.experts.all()}
    pseudonyms = {pk: expert.pseudonym for pk, expert in experts.items()}
    places = {expert.id: e for e, expert in enumerate(study.experts)}
    saves = Answer.objects.filter(
        round__panel=briefing.panel,
        round__number__lte=analysis.round.number,
        saved_at__lte=written_by(analysis),
    ).order_by("round__number", "revision")
    explained = set(saves.exclude(rationale="").values_list("question", flat=True))
    rows = saves.filter(question__in=explained).values_list(
        "expert_id", "question__code", DISTRIBUTION_AS_TEXT, "rationale"
    )
    standing: dict[tuple[int, int], str] = {}
    for expert, code, stored, rationale in rows:
        e, q = places.get(pseudonyms[expert]), briefing.results.index.get(code)
        if e is None or q is None or study.answers[e][q] is None:
            continue
        if engine_form_of_text(stored) == study.answers[e][q]:
            standing[q, e] = rationale

    # Experts quote each other, and sign what they write.
    hidden = pattern_for(expert for expert in experts.values() if expert.pseudonym not in names)
    reasons: dict[int, list[tuple[str, str]]] = {q: [] for q in (*study.targets, *study.seeds)}
    for (q, e), rationale in sorted(standing.items()):
        if rationale:
            pseudonym = study.experts[e].id
            reasons[q].append((names.get(pseudonym, pseudonym), hidden.sub(REMOVED, rationale)))
    return [(study.questions[q], given) for q, given in reasons.items() if given]
