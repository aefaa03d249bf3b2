"""Personal links by e-mail: invitations, and reminders to those who haven't finished."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import timedelta

from django.conf import settings
from django.utils import timezone

from calibration_engine.words import counted
from elicitation_site.accounts import mail
from elicitation_site.accounts.models import User
from elicitation_site.panels import changes
from elicitation_site.panels.answering import deadline_of
from elicitation_site.panels.models import Expert, Panel, Round
from elicitation_site.panels.progress import progress_in

# The facilitator waits for the mail server, so a long list goes in several batches.
BATCH_SECONDS = 20
REMINDER_PAUSE = timedelta(hours=1)

LinkOf = Callable[[Expert], str]


@dataclass
class Mailing:
    sent: int = 0
    failed: list[Expert] = field(default_factory=list)
    left: int = 0


def can_be_mailed(expert: Expert) -> bool:
    return bool(expert.email) and not (expert.link_revoked_at or expert.has_withdrawn)


def uninvited(experts: Sequence[Expert]) -> list[Expert]:
    return [expert for expert in experts if can_be_mailed(expert) and not expert.invited_at]


def invite_experts(
    actor: User, panel: Panel, experts: Sequence[Expert], link_of: LinkOf
) -> Mailing:
    def mark(expert: Expert) -> None:
        panel.experts.filter(pk=expert.pk).update(invited_at=timezone.now())

    return _mail(actor, panel, experts, link_of, "invitation", mark)


def remind_experts(actor: User, round: Round, link_of: LinkOf) -> Mailing:
    """Those who can still answer and haven't finished, unless they were reminded just now."""
    if not round.is_open:
        raise changes.Refused(f"{round} is closed.")
    now = timezone.now()
    experts = [
        each.expert
        for each in progress_in(round)
        if each.is_awaited and not each.is_late
        if each.reminded_at is None or each.reminded_at < now - REMINDER_PAUSE
    ]

    def mark(expert: Expert) -> None:
        round.participations.update_or_create(expert=expert, defaults={"reminded_at": now})

    return _mail(actor, round.panel, experts, link_of, "reminder", mark)


def _mail(
    actor: User,
    panel: Panel,
    experts: Sequence[Expert],
    link_of: LinkOf,
    kind: str,
    mark: Callable[[Expert], None],
) -> Mailing:
    """Outside any transaction: a slow mail server must not hold up the experts' saves."""
    if not settings.EMAIL_ENABLED:
        raise changes.Refused("No mail server is set up. Copy the links, or print the QR codes.")
    round = panel.rounds.filter(closed_at=None).first()
    recipients = [expert for expert in experts if can_be_mailed(expert)]
    mailing, started = Mailing(left=len(recipients)), time.monotonic()
    for expert in recipients:
        if time.monotonic() - started > BATCH_SECONDS:
            break
        deadline = deadline_of(round, expert) if round else None
        context = {
            "panel": panel,
            "expert": expert,
            "round": round,
            "facilitator": actor,
            "link": link_of(expert),
            "deadline": deadline and panel.local_time(deadline),
        }
        subject = f"{kind.capitalize()}: {panel.title}"
        mailing.left -= 1
        if mail.send(expert.email, subject, f"panels/mail/{kind}.txt", context):
            mark(expert)
            mailing.sent += 1
        else:
            mailing.failed.append(expert)
    if mailing.sent:
        changes.record(panel, actor, f"Sent {counted(mailing.sent, kind)} by e-mail")
    return mailing
