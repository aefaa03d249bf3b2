"""A withdrawal reaches stored analyses too, published or not."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from django.utils import timezone

from calibration_engine import Study
from elicitation_site.analyses import freezing, parts
from elicitation_site.analyses.models import FrozenStudy
from elicitation_site.panels.models import Expert, Panel
from elicitation_site.panels.names import REMOVED, scrub


def erase_answers(expert: Expert, **_: Any) -> None:
    def without_them(study: Study) -> Study:
        return study.without({each.id for each in study.experts} & {expert.pseudonym})

    changed = _rewrite_studies(expert.panel, without_them)
    expert.panel.analyses.filter(pk__in=changed).update(recomputed_at=timezone.now())


def erase_name(expert: Expert, names: re.Pattern[str], **_: Any) -> None:
    """Studies hold no names, unless somebody wrote one into a question, a group or a tag."""

    def clean(text: str) -> str:
        return names.sub(REMOVED, text)

    def cleaned(study: Study) -> Study:
        return Study(
            tuple(
                replace(each, group=clean(each.group), tags=tuple(map(clean, each.tags)))
                for each in study.experts
            ),
            tuple(replace(each, text=clean(each.text)) for each in study.questions),
            study.answers,
        )

    scrub(expert.panel.analyses.all(), ["title", "headline_reason"], names)
    for analysis in expert.panel.analyses.all():
        analysis.settings |= {key: clean(analysis.settings[key]) for key in ("group", "tag")}
        analysis.save(update_fields=["settings"])
    _rewrite_studies(expert.panel, cleaned)


def _rewrite_studies(panel: Panel, change: Callable[[Study], Study]) -> list[int]:
    """Replace each study that changes, and compute its analyses again. Returns their ids."""
    # Reports and the live scores are built again when next asked for.
    panel.jobs.exclude(kind__in=parts.NAMES).delete()
    changed = []
    for pk in list(FrozenStudy.objects.filter(round__panel=panel).values_list("pk", flat=True)):
        old = FrozenStudy.objects.get(pk=pk)
        study = change(old.to_engine())
        if freezing.digest_of(study) == old.digest:
            continue
        new = freezing.store(old.round, study, old.revision)
        for analysis in old.analyses.all():
            asked = list(analysis.jobs.exclude(state="cancelled").values_list("kind", "arguments"))
            analysis.jobs.all().delete()
            analysis.study = new
            analysis.save(update_fields=["study"])
            for kind, arguments in asked:
                parts.start(analysis, study, kind, arguments)
            changed.append(analysis.pk)
        old.delete()
    return changed
