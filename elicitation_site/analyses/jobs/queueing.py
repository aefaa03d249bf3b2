"""Getting jobs to the workers, and again when a message or a worker is lost."""

import logging
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import F
from django.utils import timezone

from elicitation_site import celery
from elicitation_site.analyses.jobs.kinds import KINDS, Queue
from elicitation_site.analyses.models import Analysis, Job

TASK = "analyses.run_job"
RESEND_WHEN_IDLE = timedelta(seconds=5)
RESEND_WHEN_BUSY = timedelta(seconds=60)
# Counted, not timed, so that a laptop's night asleep fails nothing. About half an hour.
MAX_REMINDERS = 360

logger = logging.getLogger(__name__)
# Messages leave from a thread of their own, so that a broker that is down delays no request.
_sender = ThreadPoolExecutor(max_workers=1, thread_name_prefix="job-sender")


@transaction.atomic
def submit(
    analysis: Analysis,
    kind: str,
    arguments: dict[str, Any] | None = None,
    afresh: bool = False,
    queue: Queue | None = None,
) -> Job:
    """The analysis's one job of this kind.

    An earlier job stands, unless it failed, was cancelled or had other arguments. With `afresh`
    a finished one is replaced too.
    """
    Analysis.objects.select_for_update().only("pk").get(pk=analysis.pk)
    arguments = arguments or {}
    earlier = analysis.jobs.filter(kind=kind).defer("result")
    for job in earlier:
        if job.arguments == arguments and (job.is_unfinished or (job.is_done and not afresh)):
            return job
    earlier.delete()
    job = analysis.jobs.create(
        panel_id=analysis.panel_id, kind=kind, arguments=arguments, queue=queue or KINDS[kind].queue
    )
    send_on_commit(job)
    return job


def cancel(job: Job) -> bool:
    """End it now. Its worker notices at the next report of progress, and stores nothing."""
    unfinished = Job.objects.filter(pk=job.pk, state__in=Job.UNFINISHED)
    return bool(unfinished.update(state=Job.State.CANCELLED, finished_at=timezone.now()))


def send_on_commit(job: Job) -> None:
    transaction.on_commit(lambda: _sender.submit(_send, job.pk, job.attempt, job.queue))


def sweep() -> None:
    """Recover jobs that lost their worker or their message. Safe to run from several places."""
    now, attempts = timezone.now(), settings.JOB_ATTEMPTS
    running = Job.objects.filter(state=Job.State.RUNNING)
    orphans = running.filter(heartbeat_at__lt=now - timedelta(seconds=settings.JOB_STALE_SECONDS))
    orphans.filter(attempt__gte=attempts).update(
        state=Job.State.FAILED,
        finished_at=now,
        error=f"The worker stopped {attempts} times while computing this. It may have run out "
        "of memory: try fewer experts or questions.",
    )
    orphans.filter(attempt__lt=attempts).update(
        state=Job.State.WAITING,
        attempt=F("attempt") + 1,
        reminders=0,
        share_done=0,
        step="",
        sent_at=now - RESEND_WHEN_BUSY,
    )

    waiting = Job.objects.filter(state=Job.State.WAITING, sent_at__lte=now - RESEND_WHEN_IDLE)
    waiting.filter(reminders__gte=MAX_REMINDERS).update(
        state=Job.State.FAILED,
        finished_at=now,
        error="No worker took this up. Check that the workers and the broker are running.",
    )
    busy = set(running.values_list("queue", flat=True))
    for job in waiting.only("attempt", "queue", "sent_at"):
        idle = job.queue not in busy
        if (idle or job.sent_at <= now - RESEND_WHEN_BUSY) and waiting.filter(pk=job.pk).update(
            sent_at=now, reminders=F("reminders") + int(idle)
        ):
            send_on_commit(job)


def _send(job_id: int, attempt: int, queue: str) -> None:
    try:
        celery.app.send_task(TASK, (job_id, attempt), queue=queue, retry=False, ignore_result=True)
    except Exception as error:
        logger.warning("The broker did not take job %s, so the sweep will: %s", job_id, error)
