"""Work done by Celery workers, so that each job ends exactly once whatever the broker does."""

from elicitation_site.analyses.jobs.kinds import KINDS, Kind, Queue, register
from elicitation_site.analyses.jobs.queueing import cancel, submit, sweep
from elicitation_site.analyses.jobs.running import Run, run_job

__all__ = ["KINDS", "Kind", "Queue", "Run", "cancel", "register", "run_job", "submit", "sweep"]
