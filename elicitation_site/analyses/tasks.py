from elicitation_site.analyses.jobs import queueing, running
from elicitation_site.celery import app


@app.task(name=queueing.TASK, ignore_result=True)
def run_job(job_id: int, attempt: int) -> None:
    running.run_job(job_id, attempt, watched=True)
