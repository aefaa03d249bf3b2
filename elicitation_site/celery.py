"""The Celery application. A job's row is the truth; a message only says that it is waiting."""

import os

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "elicitation_site.settings")
app = Celery("calibrant", include=["elicitation_site.analyses.tasks"])
app.config_from_object("django.conf:settings", namespace="CELERY")
