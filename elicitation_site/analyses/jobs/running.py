"""One attempt at a job, in a worker. Every write is conditional on still holding the job."""

import logging
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

from django.conf import settings
from django.db import Error as DatabaseError
from django.db import connection
from django.db.models import F
from django.utils import timezone

from calibration_engine import StudyError
from calibration_engine.codec import pack
from elicitation_site.analyses.jobs.kinds import KINDS
from elicitation_site.analyses.models import Analysis, Job
from elicitation_site.panels.changes import Refused

PROGRESS_SECONDS = 0.4

logger = logging.getLogger(__name__)


class Stopped(BaseException):
    """The job was cancelled, deleted or handed on. No `except Exception` may swallow this."""


class Run:
    """What a kind's `compute` is given."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self.kind = KINDS[job.kind]
        self._started = self._reported = time.monotonic()

    @property
    def analysis(self) -> Analysis:
        assert self.job.analysis, "Only the live scores have no analysis."
        return self.job.analysis

    def progress(self, share: float, step: str) -> None:
        """The engine's `Progress`."""
        if time.monotonic() - self._reported >= PROGRESS_SECONDS:
            self._reported = time.monotonic()
            if not self.beat(share_done=min(max(float(share), 0), 1), step=step[:200]):
                raise Stopped

    def show(self, partial: object) -> None:
        """Store what there is so far, for pages to show while the rest is computed."""
        if not self.beat(result=pack(partial), result_version=F("result_version") + 1):
            raise Stopped

    def beat(self, **fields: Any) -> bool:
        """Record a sign of life, and return whether the work should go on."""
        limit = settings.JOB_TIME_LIMIT_SECONDS
        try:
            if time.monotonic() - self._started > limit:
                self.fail(
                    f"This passed the time limit of {limit / 60:.3g} minutes, and was stopped."
                )
                return False
            return self._write(heartbeat_at=timezone.now(), **fields)
        except DatabaseError as error:
            # A database that restarts is no reason to throw the work away.
            logger.warning("No heartbeat for %s: %s", self.job, error)
            connection.close()
            return True

    def finish(self, result: bytes) -> None:
        self._write(
            state=Job.State.DONE,
            finished_at=timezone.now(),
            share_done=1,
            result=result,
            result_version=F("result_version") + 1,
        )

    def fail(self, reason: str, is_refused: bool = False) -> None:
        self._write(
            state=Job.State.FAILED,
            finished_at=timezone.now(),
            error=reason,
            is_refused=is_refused,
            result=None,
        )

    def _write(self, **fields: Any) -> bool:
        held = Job.objects.filter(pk=self.job.pk, attempt=self.job.attempt, state=Job.State.RUNNING)
        return bool(held.update(**fields))


def run_job(job_id: int, attempt: int, watched: bool = False) -> None:
    """Do the job, unless this message is a repeat or out of date. Workers run it `watched`."""
    this_attempt = Job.objects.filter(pk=job_id, attempt=attempt)
    claim = {"state": Job.State.RUNNING, "heartbeat_at": timezone.now()}
    if not this_attempt.filter(state=Job.State.WAITING).update(**claim):
        return
    job = this_attempt.select_related("panel", "analysis__study").defer("result").first()
    if job is None:
        return
    run = Run(job)
    try:
        with _watching(run) if watched else nullcontext():
            result = pack(run.kind.compute(run))
    except Stopped:
        return
    except DatabaseError:
        # Not the job's fault. It falls silent, and the sweep hands it out again.
        raise
    except (StudyError, Refused) as error:
        run.fail(str(error), is_refused=True)
    except MemoryError:
        run.fail("The worker ran out of memory. Try fewer experts or questions.")
    except Exception as error:
        logger.exception("%s failed", job)
        run.fail(
            f"Calibrant met a fault of its own ({type(error).__name__}). "
            "The server's log has the details."
        )
    else:
        run.finish(result)


@contextmanager
def _watching(run: Run) -> Iterator[None]:
    """Keep the heartbeat going through long steps that report no progress."""
    ended = threading.Event()

    def watch() -> None:
        while not ended.wait(settings.JOB_STALE_SECONDS / 6) and run.beat():
            pass
        connection.close()
        if not ended.wait(3 * settings.JOB_STALE_SECONDS):
            # A thread can't be killed, and this one blocks its queue. The worker is restarted.
            logger.error("%s does not stop, so its worker does.", run.job)
            os._exit(1)

    threading.Thread(target=watch, name="heartbeat", daemon=True).start()
    try:
        yield
    finally:
        ended.set()
