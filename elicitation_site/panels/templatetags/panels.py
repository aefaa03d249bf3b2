from datetime import datetime

from django import template
from django.utils.html import format_html
from django.utils.safestring import SafeString

from calibration_engine.numbers import spell
from elicitation_site.panels.models import Panel
from elicitation_site.panels.ranges import Range

register = template.Library()
register.filter("spell", spell)
register.filter("in_words", Range.in_words)


@register.filter
def local(moment: datetime, panel: Panel) -> str:
    return panel.local_time(moment)


@register.filter
def deadline(moment: datetime, panel: Panel) -> SafeString:
    """The page's script adds the reader's own time, where that differs."""
    stated = moment.astimezone(panel.zone)
    offset = f"{stated:%z}"
    tag = '<time datetime="{}" data-offset="{}">{}</time>'
    return format_html(tag, stated.isoformat(), offset, panel.local_time(moment))
