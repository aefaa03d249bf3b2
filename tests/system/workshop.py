"""A panel whose experts go on answering over HTTP while a test breaks things."""

import threading
from contextlib import contextmanager
from uuid import uuid4

import requests
from django.urls import reverse
from django.utils import timezone

from calibration_engine.simulate import Design, simulate
from elicitation_site.accounts.models import User
from elicitation_site.panels.models import Answer
from elicitation_site.panels.studies import panel_from
from tests.servers import wait_until
from tests.system.visitor import Visitor


def simulated_panel(experts=4, seeds=10):
    """With its facilitator."""
    user = User.objects.create(email=f"{uuid4().hex}@example.org", name="The facilitator")
    design = Design(
        experts=experts, groups=2, seeds=seeds, targets=2, levels=(0.05, 0.5, 0.95), upper=100
    )
    panel = panel_from(simulate(design).study, "Simulated", user)
    panel.experts.update(consented_at=timezone.now())
    return panel, user


class Answerer:
    """One expert, who changes one answer again and again, and repeats a save until it is taken."""

    def __init__(self, server, expert, question):
        self.expert, self.question = expert, question
        self.browser = Visitor(server)
        self.browser.get("/sign-in/")
        self.browser.get(reverse("room:enter", args=[expert.token]))
        self.address = reverse("room:save", args=[expert.pk, question.key])
        self.acknowledged = []

    def save(self, **extra):
        """The response, or None if the connection broke."""
        n = len(self.acknowledged) + 1
        entry = {"q5": "10", "q50": f"{20 + n / 100:.2f}", "q95": "90"}
        form = {"round": 1, "replaces": n, "request_id": f"save-{n}", "method": "quantiles"}
        try:
            response = self.browser.post(self.address, form | entry | extra)
        except requests.RequestException:
            return None
        if response.ok and response.json()["state"] == "saved":
            self.acknowledged.append(entry["q50"])
        return response

    def stored(self):
        saves = Answer.objects.filter(expert=self.expert, question=self.question, revision__gt=1)
        return [answer.entry["q50"] for answer in saves.order_by("revision")]

    def saves_again(self):
        before = len(self.acknowledged)
        wait_until(lambda: len(self.acknowledged) > before + 1, "answers save")


@contextmanager
def answering(server, panel):
    """On leaving, the database must hold each acknowledged save once, and nothing else."""
    question = panel.questions.filter(truth__isnull=False).first()
    answerers = [Answerer(server, expert, question) for expert in panel.experts.all()[:2]]
    done = threading.Event()

    def keep_saving(answerer):
        while not done.wait(0.1):
            answerer.save()

    threads = [threading.Thread(target=keep_saving, args=[each]) for each in answerers]
    for thread in threads:
        thread.start()
    try:
        answerers[0].saves_again()
        yield answerers[0]
        for answerer in answerers:
            answerer.saves_again()
    finally:
        done.set()
        for thread in threads:
            thread.join()
    for answerer in answerers:
        assert answerer.stored() == answerer.acknowledged
