"""The analysis from which an expert's private feedback is drawn."""

from elicitation_site.analyses.models import Job
from elicitation_site.analyses.results import Results
from elicitation_site.panels.models import Expert


def released_results(expert: Expert) -> Results | None:
    """The newest scored analysis with this expert from before the release, or else the first after.

    Feedback that followed every later analysis would let an expert probe for truths.
    """
    released_at = expert.panel.feedback_released_at
    if released_at is None:
        return None
    scored = expert.panel.analyses.filter(jobs__kind="classical", jobs__state=Job.State.DONE)
    before, after = (
        scored.filter(created_at__lte=released_at),
        scored.filter(created_at__gt=released_at),
    )
    for analysis in (*before, *after.reverse()):
        results = Results(analysis)
        if any(each.id == expert.pseudonym for each in results.study.experts):
            return results
    return None
