"""Leave-one-out posteriors: each seed's true value, inferred as if it were a target."""

from dataclasses import replace

from calibration_engine.gp import data
from calibration_engine.gp.fitting import reuse_or_fit
from calibration_engine.gp.results import Diagnostics, Fit, Posterior
from calibration_engine.gp.settings import DEFAULTS, Settings
from calibration_engine.gp.targets import MAX_TAIL_SHAPE, infer
from calibration_engine.progress import Progress, part_of, silent
from calibration_engine.study import Study


def leave_one_out(
    study: Study,
    settings: Settings = DEFAULTS,
    progress: Progress = silent,
    fit: Fit | None = None,
    shortcut: bool = True,
) -> tuple[Posterior, ...]:
    """One for each usable seed that isn't alone in its set.

    The shortcut weights a seed's answers out of the fit to all seeds, block by block. Where those
    weights are heavy-tailed or the posterior isn't clean, the other seeds are fitted afresh.
    """
    usable = data.usable(study, study.seeds)
    sets = [study.questions[q].curve_set for q in usable]
    seeds = [q for q, name in zip(usable, sets, strict=True) if sets.count(name) > 1]
    found = {}
    if shortcut:
        fitted = reuse_or_fit(study, settings, part_of(progress, 0, 0.15), fit)
        quick = infer(study, settings, fitted, seeds, part_of(progress, 0.15, 0.4), max_inner=3)
        for q, each in zip(seeds, quick, strict=True):
            posterior = _with_fit(each.posterior, fitted)
            if posterior.diagnostics.clean and each.tail_shape < MAX_TAIL_SHAPE:
                found[q] = posterior
    rest = [q for q in seeds if q not in found]
    for done, q in enumerate(rest):
        report = part_of(progress, 0.4 + 0.6 * done / len(rest), 0.4 + 0.6 * (done + 1) / len(rest))
        found[q] = _refit(study, q, settings, report)
    return tuple(found[q] for q in seeds)


def _refit(study: Study, seed: int, settings: Settings, progress: Progress) -> Posterior:
    question = study.questions[seed]
    others = [each.id for each in study.questions if each.curve_set != question.curve_set]
    hidden = study.hiding(seed).without(questions=others)
    fitted = reuse_or_fit(hidden, settings, part_of(progress, 0, 0.8), None)
    target = [each.id for each in hidden.questions].index(question.id)
    (found,) = infer(hidden, settings, fitted, [target], part_of(progress, 0.8, 1))
    return _with_fit(found.posterior, fitted)


def _with_fit(posterior: Posterior, fit: Fit) -> Posterior:
    """Nothing else reports on the fit behind a held-out posterior."""
    worst = Diagnostics.worst([posterior.diagnostics, fit.diagnostics])
    return replace(posterior, diagnostics=worst)
