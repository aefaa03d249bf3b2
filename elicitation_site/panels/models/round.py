from django.db import models
from django.utils import timezone

from elicitation_site.panels.models.expert import Expert
from elicitation_site.panels.models.panel import Panel


class Round(models.Model):
    panel = models.ForeignKey(Panel, models.CASCADE, related_name="rounds")
    number = models.PositiveIntegerField()
    opened_at = models.DateTimeField(default=timezone.now)
    closed_at = models.DateTimeField(null=True, blank=True)
    deadline = models.DateTimeField(null=True, blank=True)

    class Meta:
        ordering = ["number"]
        constraints = [
            models.UniqueConstraint(fields=["panel", "number"], name="one_round_a_number"),
            models.UniqueConstraint(
                fields=["panel"], condition=models.Q(closed_at=None), name="one_open_round"
            ),
        ]

    def __str__(self) -> str:
        return f"Round {self.number}"

    @property
    def is_open(self) -> bool:
        return self.closed_at is None


class Participation(models.Model):
    """What is particular to one expert in one round. Made when first needed."""

    round = models.ForeignKey(Round, models.CASCADE, related_name="participations")
    expert = models.ForeignKey(Expert, models.CASCADE, related_name="participations")
    # Replaces the round's.
    deadline = models.DateTimeField(null=True, blank=True)
    reminded_at = models.DateTimeField(null=True, blank=True)
    finished_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["round", "expert"], name="takes_part_once")]

    def __str__(self) -> str:
        return f"{self.expert.pseudonym} in {self.round}"
