from django.db import models
from django.utils import timezone

from elicitation_site.panels.models.panel import Panel


class AuditEntry(models.Model):
    """Who changed what. Experts appear by pseudonym only, so erasing a name leaves none here."""

    panel = models.ForeignKey(Panel, models.CASCADE, related_name="audit_trail")
    at = models.DateTimeField(default=timezone.now)
    # Text, so that it outlives the account and travels in an archive.
    actor = models.CharField(max_length=500)
    action = models.TextField()

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.action
