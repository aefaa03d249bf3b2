"""An analysis's stored results, loaded as they are asked for."""

from __future__ import annotations

from functools import cached_property
from typing import Any, TypeVar

from calibration_engine import Distribution, Study, classical, gp, validation
from calibration_engine.codec import unpack
from elicitation_site.analyses import freezing, parts
from elicitation_site.analyses.models import Analysis, Job
from elicitation_site.analyses.settings import AnalysisSettings

T = TypeVar("T")

RECOMMENDED = "recommended"
POOL = "linear_pool"
GP = "gp"
LABELS = {
    RECOMMENDED: "Recommended forecast",
    POOL: "Equal-weight pool",
    "equal": "Equal-weight DM",
    "global": "Global-weight DM",
    "global_opt": "Global-weight DM, optimised",
    "item": "Item-weight DM",
    "item_opt": "Item-weight DM, optimised",
    "user": "User-weight DM",
}


class Results:
    """A part is None until its job is done. A method is a key of `LABELS`, or `GP`."""

    def __init__(self, analysis: Analysis) -> None:
        self.analysis = analysis

    @cached_property
    def settings(self) -> AnalysisSettings:
        return AnalysisSettings.from_json(self.analysis.settings)

    @cached_property
    def whole_study(self) -> Study:
        """Before anything was left out."""
        return self.analysis.study.to_engine()

    @cached_property
    def study(self) -> Study:
        return self.settings.select(self.whole_study)

    @cached_property
    def index(self) -> dict[str, int]:
        """Each question's place in the study, by code."""
        return {question.id: q for q, question in enumerate(self.study.questions)}

    @cached_property
    def jobs(self) -> dict[str, Job]:
        rows = self.analysis.jobs.filter(kind__in=parts.NAMES).defer("result")
        return {job.kind: job for job in rows}

    @property
    def is_computing(self) -> bool:
        return any(job.is_unfinished for name, job in self.jobs.items() if name in parts.USUAL)

    def load(self, part: str, kind: type[T], partial: bool = False) -> T | None:
        """With `partial`, also what a running job has so far."""
        job = self.jobs.get(part)
        if job is None or not (job.is_done or (partial and job.state == Job.State.RUNNING)):
            return None
        # By the study too: an erasure may have replaced both since this analysis was read.
        row = Job.objects.filter(pk=job.pk, analysis__study=self.analysis.study_id)
        content = row.values_list("result", flat=True).first()
        return unpack(bytes(content), kind) if content else None

    @cached_property
    def classical(self) -> classical.Scores | None:
        return self.load("classical", classical.Scores)

    @cached_property
    def forecast(self) -> validation.Recommendation | None:
        return self.load("forecast", validation.Recommendation)

    @cached_property
    def gp_attempt(self) -> gp.Calibration | None:
        """Clean or not. Only its diagnostics may be shown."""
        return self.load("gp", gp.Calibration)

    @property
    def gp(self) -> gp.Calibration | None:
        """Only a clean fit counts as a result."""
        return self.gp_attempt if self.gp_attempt and self.gp_attempt.clean else None

    @cached_property
    def comparison(self) -> validation.Comparison | None:
        """Held-out scores of the analysis's own methods."""
        return self.load("comparison", validation.Comparison)

    def label(self, method: str) -> str:
        return f"GP Model {self.settings.gp.model.number}" if method == GP else LABELS[method]

    def held_out(self, method: str) -> validation.HeldOut | None:
        key = validation.gp_key(self.settings.gp) if method == GP else method
        return self.comparison and self.comparison.row(key)

    def distribution(self, method: str, code: str) -> Distribution | None:
        """A method's distribution for a target, if it has one."""
        if method in (RECOMMENDED, POOL):
            found = self.forecast.target(code) if self.forecast else None
            return found and (found.distribution if method == RECOMMENDED else found.equal_pool)
        if method == GP:
            posterior = self.gp.target(code) if self.gp else None
            return posterior.distribution if posterior else None
        maker = self.classical.dms.get(method) if self.classical else None
        return maker.distribution(self.study, self.index[code]) if maker else None

    @property
    def shown_methods(self) -> list[str]:
        """The headline, and then one method of each family."""
        usual = (RECOMMENDED, POOL, self.settings.classical.key, GP)
        return list(dict.fromkeys((self.analysis.headline_method, *usual)))

    def distributions(self, code: str) -> dict[str, Distribution]:
        """Those of `shown_methods` that exist for this target, by label."""
        found = {self.label(each): self.distribution(each, code) for each in self.shown_methods}
        return {label: each for label, each in found.items() if each}

    def headline(self, code: str) -> Distribution | None:
        return self.distribution(self.analysis.headline_method, code)

    def headlines(self) -> dict[str, Distribution]:
        """By the target's code. A target that nobody answered has none."""
        codes = [self.study.questions[q].id for q in self.study.targets]
        return {code: found for code in codes if (found := self.headline(code))}

    @property
    def headline_label(self) -> str:
        return self.label(self.analysis.headline_method)

    @cached_property
    def headline_methods(self) -> list[str]:
        """Those that have a distribution for every answered target."""
        if self.forecast is None:
            return []
        codes = [each.question for each in self.forecast.targets]
        methods = [RECOMMENDED, POOL]
        for key, maker in self.classical.dms.items() if self.classical else ():
            if all(maker.quantiles_of(self.index[code]) for code in codes):
                methods.append(key)
        if self.gp and all(self.gp.target(code) for code in codes):
            methods.append(GP)
        return methods

    @cached_property
    def is_stale(self) -> bool:
        """Whether the round's answers or questions have changed since."""
        return freezing.is_stale(self.analysis.study, self.analysis.panel)

    @cached_property
    def changed_truths(self) -> list[str]:
        """The codes of its questions whose truth has since been entered, corrected or retracted."""
        then: dict[str, Any] = self.analysis.study.truths
        left_out = set(self.settings.without_questions)
        now = self.analysis.panel.questions.values_list("code", "truth")
        return [
            code for code, truth in now if code not in left_out and then.get(code, truth) != truth
        ]

    @cached_property
    def successor(self) -> Analysis | None:
        """The latest published analysis, if it was published after this one."""
        if self.analysis.published_at is None:
            return None
        published = self.analysis.panel.analyses.published()
        return published.filter(published_at__gt=self.analysis.published_at).first()

    @property
    def is_superseded(self) -> bool:
        return bool(self.successor or self.changed_truths)
