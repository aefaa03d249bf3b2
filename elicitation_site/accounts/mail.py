import logging
from collections.abc import Mapping

from django.conf import settings
from django.core.mail import send_mail
from django.template.loader import render_to_string

logger = logging.getLogger(__name__)


def send(address: str, subject: str, template: str, context: Mapping[str, object]) -> bool:
    """Whether a mail server took it."""
    if not settings.EMAIL_ENABLED:
        return False
    body = render_to_string(template, dict(context))
    try:
        send_mail(" ".join(subject.split()), body, None, [address])
    except OSError as error:
        logger.error("An e-mail could not be sent: %s", error)
        return False
    return True
