from celery import shared_task

from elicitation_site.analyses.jobs import queueing, running


@shared_task(name=queueing.TASK, ignore_result=True)
def run_job(job_id: int, attempt: int) -> None:
    running.run_job(job_id, attempt, watched=True)
