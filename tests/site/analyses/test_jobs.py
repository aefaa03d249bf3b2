"""The job machinery, on a kind of job whose work each test supplies."""

import threading
from datetime import timedelta

import pytest
from django.db import OperationalError
from django.utils import timezone

from calibration_engine import StudyError
from calibration_engine.codec import unpack
from elicitation_site.analyses import jobs
from elicitation_site.analyses.freezing import freeze
from elicitation_site.analyses.jobs import queueing, running
from elicitation_site.analyses.models import Job


@pytest.fixture
def bare_analysis(panel, first_round):
    return panel.analyses.create(round=first_round, study=freeze(first_round), number=1)


@pytest.fixture
def job_doing(bare_analysis, monkeypatch):
    monkeypatch.setattr(running, "PROGRESS_SECONDS", 0)

    def submit(compute, name="trial", **options):
        monkeypatch.setitem(jobs.KINDS, name, jobs.Kind(name, "Trial", compute, **options))
        return jobs.submit(bare_analysis, name)

    return submit


@pytest.fixture
def messages(monkeypatch):
    sent = []
    monkeypatch.setattr(queueing, "send_on_commit", lambda job: sent.append((job.pk, job.attempt)))
    return sent


def deliver(job, **options):
    jobs.run_job(job.pk, job.attempt, **options)
    job.refresh_from_db()
    return job


def age(job, seconds, **fields):
    then = timezone.now() - timedelta(seconds=seconds)
    Job.objects.filter(pk=job.pk).update(sent_at=then, heartbeat_at=then, **fields)


def test_a_message_delivered_twice_is_computed_once(job_doing):
    calls = []
    job = job_doing(lambda run: calls.append(1) or len(calls))
    deliver(deliver(job))
    assert (job.state, unpack(bytes(job.result), int), calls) == ("done", 1, [1])


def test_progress_and_partial_results_reach_the_row_while_it_runs(job_doing):
    def compute(run):
        run.progress(0.25, "Counting")
        run.show("half")
        row = Job.objects.get()
        return [row.state, row.share_done, row.step, unpack(bytes(row.result), str)]

    job = deliver(job_doing(compute))
    assert unpack(bytes(job.result), list) == ["running", 0.25, "Counting", "half"]


def test_a_job_cancelled_while_waiting_never_starts(job_doing):
    calls = []
    job = job_doing(calls.append)
    assert jobs.cancel(job)
    assert (deliver(job).state, calls) == ("cancelled", [])


def test_a_running_job_stops_at_its_next_report_once_cancelled(job_doing):
    steps = []

    def compute(run):
        for step in range(5):
            run.progress(step / 5, "Counting")
            steps.append(step)
            if step == 1:
                jobs.cancel(run.job)

    job = deliver(job_doing(compute))
    assert (job.state, job.result, steps) == ("cancelled", None, [0, 1])


def test_a_finished_job_cannot_be_cancelled(job_doing):
    job = deliver(job_doing(lambda run: 1))
    assert not jobs.cancel(job)
    assert Job.objects.get().state == "done"


@pytest.mark.parametrize(
    ("error", "reason"),
    [
        (StudyError("It needs two seeds."), "It needs two seeds."),
        (MemoryError(), "ran out of memory"),
        (KeyError("private"), "fault of its own (KeyError)"),
    ],
)
def test_a_failed_job_says_why(job_doing, error, reason):
    def compute(run):
        run.show("partial")
        raise error

    job = deliver(job_doing(compute))
    assert (job.state, job.result) == ("failed", None)
    assert reason in job.error
    assert "private" not in job.error


def test_a_job_past_its_time_limit_fails(job_doing, settings):
    settings.JOB_TIME_LIMIT_SECONDS = 0
    job = deliver(job_doing(lambda run: run.progress(0, "Dawdling")))
    assert (job.state, job.error[:26]) == ("failed", "This passed the time limit")


def test_a_lost_database_leaves_the_job_for_the_sweep(job_doing):
    def compute(run):
        raise OperationalError

    with pytest.raises(OperationalError):
        deliver(job_doing(compute))
    assert Job.objects.get().state == "running"


def test_a_worker_that_was_given_up_on_stores_nothing(job_doing, messages):
    def compute(run):
        if run.job.attempt == 1:
            age(run.job, 60)
            jobs.sweep()
        return run.job.attempt

    job = deliver(job_doing(compute))
    assert (job.state, job.result) == ("waiting", None)
    assert messages == [(job.pk, 1), (job.pk, 2)]
    jobs.run_job(job.pk, 1)
    assert Job.objects.get().state == "waiting"
    assert unpack(bytes(deliver(job).result), int) == 2


def test_a_job_that_keeps_killing_its_worker_ends_as_failed(job_doing):
    job = job_doing(lambda run: 1)
    states = []
    for _ in range(3):
        age(job, 60, state="running")
        jobs.sweep()
        job.refresh_from_db()
        states.append(job.state)
    assert states == ["waiting", "waiting", "failed"]
    assert "stopped 3 times" in job.error


def test_the_sweep_leaves_live_workers_and_fresh_messages_alone(job_doing, messages):
    busy, behind = job_doing(lambda run: 1, "busy"), job_doing(lambda run: 1, "behind")
    job_doing(lambda run: 1, "fresh", queue=jobs.Queue.SCORING)
    age(busy, 5, state="running")
    age(behind, 30)
    messages.clear()
    jobs.sweep()
    assert messages == []
    assert [job.state for job in Job.objects.all()] == ["running", "waiting", "waiting"]


def test_a_lost_message_is_sent_again_up_to_a_cap(job_doing, messages):
    job = job_doing(lambda run: 1)
    age(job, 10, reminders=queueing.MAX_REMINDERS - 1)
    jobs.sweep()
    jobs.sweep()
    assert messages == [(job.pk, 1)] * 2
    age(job, 10)
    jobs.sweep()
    job.refresh_from_db()
    assert (job.state, job.error[:22]) == ("failed", "No worker took this up")


def test_submitting_again_replaces_only_a_job_that_came_to_nothing(job_doing, bare_analysis):
    first = job_doing(lambda run: 1)
    assert jobs.submit(bare_analysis, "trial") == first
    jobs.cancel(first)
    second = deliver(jobs.submit(bare_analysis, "trial"))
    assert second != first
    assert jobs.submit(bare_analysis, "trial") == second
    assert jobs.submit(bare_analysis, "trial", {"depth": 2}) != second
    assert Job.objects.count() == 1


def test_a_broker_that_hangs_delays_no_request(
    job_doing, monkeypatch, django_capture_on_commit_callbacks
):
    reached, released = threading.Event(), threading.Event()
    monkeypatch.setattr(queueing, "_send", lambda *message: (reached.set(), released.wait(20)))
    with django_capture_on_commit_callbacks(execute=True):
        job = job_doing(lambda run: 1)
        assert not reached.is_set()
    assert reached.wait(20)
    assert job.state == "waiting"
    released.set()


def test_the_heartbeat_goes_on_through_a_step_that_reports_nothing(
    job_doing, monkeypatch, settings
):
    beats = threading.Semaphore(0)
    settings.JOB_STALE_SECONDS = 0.06
    monkeypatch.setattr(running.Run, "beat", lambda run: beats.release() or True)
    job = job_doing(lambda run: [beats.acquire(timeout=20) for _ in range(3)])
    assert unpack(bytes(deliver(job, watched=True).result), list) == [True] * 3
