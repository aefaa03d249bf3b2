"""The reasons that experts gave for the very answers that were analysed."""

from datetime import datetime

from calibration_engine import Question
from elicitation_site.analyses.models import Analysis
from elicitation_site.panels.models import Answer
from elicitation_site.panels.models.answer import (
    engine_form,
)
from elicitation_site.panels.names import REMOVED, mask_for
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


class Rationales:
    """Read one question at a time, since a page shows only a few."""

    def __init__(self, briefing: Briefing) -> None:
        analysis, self.names = briefing.analysis, briefing.names
        self.study, self.index = briefing.results.study, briefing.results.index
        experts = {expert.pseudonym: expert for expert in briefing.panel.experts.all()}
        # Each expert's place in the study, by their id in the database.
        self.places = {
            experts[each.id].pk: e
            for e, each in enumerate(self.study.experts)
            if each.id in experts
        }
        # Experts quote each other, and sign what they write.
        self.hidden = mask_for(each for id, each in experts.items() if id not in self.names)
        self.saves = Answer.objects.filter(
            round__panel=briefing.panel,
            round__number__lte=analysis.round.number,
            saved_at__lte=written_by(analysis),
            expert__in=self.places,
        )

    def questions(self) -> list[Question]:
        """Those on which anything was written, targets first."""
        written = self.saves.exclude(rationale="").values_list("question__code", flat=True)
        codes, study = set(written.distinct()), self.study
        ordered = (study.questions[q] for q in (*study.targets, *study.seeds))
        return [question for question in ordered if question.id in codes]

    def on(self, question: Question) -> list[tuple[str, str]]:
        """Pairs of an expert and their rationale."""
        analysed = self.study.answers_to(self.index[question.id])
        saves = self.saves.filter(question__code=question.id, distribution__isnull=False)
        rows = saves.order_by("round__number", "revision").values_list(
            "expert_id", "distribution", "rationale"
        )
        standing = {
            self.places[expert]: rationale
            for expert, stored, rationale in rows
            if engine_form(stored) == analysed[self.places[expert]]
        }
        said = ((self.study.experts[e].id, text) for e, text in sorted(standing.items()) if text)
        return [(self.names.get(id, id), self.hidden.sub(REMOVED, text)) for id, text in said]
