"""Truths arrive, are retracted, and are shown to the experts."""

from django.db import transaction
from django.utils import timezone

from elicitation_site.accounts.models import User
from elicitation_site.panels import changes
from elicitation_site.panels.actions.common import lock
from elicitation_site.panels.actions.questions import edit_question
from elicitation_site.panels.models import Panel, Question


def set_truth(actor: User, question: Question, truth: float | None, source: str = "") -> Question:
    """None retracts it, which makes the question a target again."""
    return edit_question(actor, question, truth=truth, truth_source=source)


@transaction.atomic
def show_truth(actor: User, question: Question) -> None:
    """Put it on the projector. Answers saved from now on are not scored."""
    lock(question.panel_id)
    question.refresh_from_db()
    if not question.is_seed:
        raise changes.Refused("No truth is known for this question.")
    if not question.is_truth_projected:
        question.truth_shown_at = question.truth_shown_at or timezone.now()
        question.projected_truth = question.truth
        question.save(update_fields=["truth_shown_at", "projected_truth"])
        changes.record(question.panel, actor, f"Showed the truth of {question.code}")


@transaction.atomic
def release_feedback(actor: User, panel: Panel) -> None:
    """Let each expert see their own scores. These tell of the truths, which so count as shown."""
    panel = lock(panel.pk)
    if panel.feedback_released_at:
        return
    if not panel.rounds.exists() or panel.rounds.filter(closed_at=None).exists():
        raise changes.Refused("Feedback can be released once a round has closed and none is open.")
    seeds = panel.questions.filter(truth__isnull=False)
    if not seeds.exists():
        raise changes.Refused("Feedback needs seeds: no question has a truth yet.")
    panel.feedback_released_at = timezone.now()
    panel.save(update_fields=["feedback_released_at"])
    seeds.filter(truth_shown_at=None).update(truth_shown_at=panel.feedback_released_at)
    changes.record(panel, actor, "Released private feedback to the experts")


@transaction.atomic
def withhold_feedback(actor: User, panel: Panel) -> None:
    """What the experts have seen stays seen: those truths still count as shown."""
    panel = lock(panel.pk)
    if panel.feedback_released_at:
        # Truths that arrived since the release may have been in the feedback too.
        unmarked = panel.questions.filter(truth__isnull=False, truth_shown_at=None)
        unmarked.update(truth_shown_at=timezone.now())
        panel.feedback_released_at = None
        panel.save(update_fields=["feedback_released_at"])
        changes.record(panel, actor, "Took private feedback back")
