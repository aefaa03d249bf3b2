"""The analysis from which an expert's private feedback is drawn."""

from elicitation_site.analyses.models import Job
from elicitation_site.analyses.results import Results
from elicitation_site.panels.models import Expert


def released_results(expert: Expert) -> Results | None:
    """An analysis that scores this expert: from before the release, or else the first after.

    A published one comes before the facilitator's trials, and then the newest.
    Feedback that followed every later analysis would let an expert probe for truths.
    """
    released_at = expert.panel.feedback_released_at
    if released_at is None:
        return None
    scored = expert.panel.analyses.filter(jobs__kind="classical", jobs__state=Job.State.DONE)
    before, after = (
        sorted(scored.filter(created_at__lte=released_at), key=lambda each: not each.is_published),
        scored.filter(created_at__gt=released_at),
    )
    for analysis in (*before, *after.reverse()):
        results = Results(analysis)
        study = results.study
        for each, answers in zip(study.experts, study.answers, strict=True):
            if each.id == expert.pseudonym and any(answers[q] for q in study.seeds):
                return results
    return None
