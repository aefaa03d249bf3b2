"""One forecast for each target, and what it is made of."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from calibration_engine import classical, pools
from calibration_engine.distributions import Distribution
from calibration_engine.progress import Progress, part_of, silent
from calibration_engine.study import Quantiles, Study
from calibration_engine.validation.forecast import words
from calibration_engine.validation.forecast.answers import STORED_LEVELS, Answers, Seed
from calibration_engine.validation.forecast.model import Model, family_of
from calibration_engine.validation.forecast.probability import normalised

# A large panel's equal pool is stored at fewer points than it has.
MOST_KNOTS = 500


@dataclass(frozen=True)
class ForecastSettings:
    """The forecast learns all that it needs. This is for the equal pool that stands beside it."""

    overshoot: float = pools.OVERSHOOT

    def __post_init__(self) -> None:
        classical.Settings(overshoot=self.overshoot)


@dataclass(frozen=True, eq=False)
class Forecast:
    question: str
    distribution: Distribution
    # The answers as they were given, with equal weights.
    equal_pool: Distribution
    answers: int
    # The rest is the weighted linear pool.
    log_pool_share: float
    made_of: str


@dataclass(frozen=True, eq=False)
class Recommendation:
    targets: tuple[Forecast, ...]
    # Targets that have no forecast.
    unanswered: tuple[str, ...]
    # How many answered seeds it learnt from.
    seeds: int
    # In the linear pool, by id, of the experts who answered anything.
    weights: dict[str, float]
    recipe: tuple[str, ...]
    warnings: tuple[str, ...]

    def target(self, question: str) -> Forecast | None:
        return next((each for each in self.targets if each.question == question), None)


def recommend(
    study: Study, settings: ForecastSettings = ForecastSettings(), progress: Progress = silent
) -> Recommendation:
    """A forecast for every target that anybody answered."""
    seeds = _read_seeds(study, part_of(progress, 0, 0.1))
    targets = answered(study, study.targets)
    families = {family_of(study.questions[q]) for q in targets}
    model, log_weights = None, np.zeros(len(study.experts))
    if seeds:
        model = Model.fit(seeds, len(study.experts), families, part_of(progress, 0.1, 0.4))
        log_weights = model.linear.log_weights
    forecasts = []
    for done, q in enumerate(targets):
        progress(0.4 + 0.6 * done / len(targets), "Forecasting the targets")
        forecasts.append(_forecast(study, q, model, settings))
    active = np.flatnonzero([any(row) for row in study.answers])
    weights = normalised(log_weights[active]).tolist() if len(active) else []
    skipped = tuple(study.questions[q].id for q in sorted(set(study.targets) - set(targets)))
    pairs = zip(targets, forecasts, strict=True)
    negative = [each.question for q, each in pairs if _strays_below_zero(study, q, each)]
    counts = Counter(family_of(seed.answers.scale.question) for seed in seeds)
    return Recommendation(
        targets=tuple(forecasts),
        unanswered=skipped,
        seeds=len(seeds),
        weights={study.experts[e].id: w for e, w in zip(active, weights, strict=True)},
        recipe=tuple(words.recipe(model, {f: counts[f] for f in sorted(families)}, weights)),
        warnings=tuple(words.warnings(len(seeds), skipped, negative)),
    )


def held_out(
    study: Study, settings: ForecastSettings = ForecastSettings(), progress: Progress = silent
) -> list[Distribution]:
    """For each answered seed, what `recommend` gives with that truth hidden: a full refit."""
    seeds = _read_seeds(study, part_of(progress, 0, 0.02))
    if len(seeds) == 1:
        return [_equal_pool(study, answered(study, study.seeds)[0], settings)]
    forecasts = []
    for s, hidden in enumerate(seeds):
        part = part_of(part_of(progress, 0.02, 1), s / len(seeds), (s + 1) / len(seeds))
        family = family_of(hidden.answers.scale.question)
        model = Model.fit(seeds[:s] + seeds[s + 1 :], len(study.experts), [family], part)
        forecasts.append(model.forecast(hidden.answers))
    return forecasts


def answered(study: Study, questions: Iterable[int]) -> list[int]:
    return [q for q in questions if any(row[q] for row in study.answers)]


def _read_seeds(study: Study, progress: Progress) -> list[Seed]:
    seeds = []
    for q in answered(study, study.seeds):
        progress(q / len(study.questions), "Reading the seeds")
        question = study.questions[q]
        assert question.truth is not None
        seeds.append(Seed.of(Answers.of(question, study.answers_to(q)), question.truth))
    return seeds


def _forecast(study: Study, q: int, model: Model | None, settings: ForecastSettings) -> Forecast:
    question, given = study.questions[q], study.answers_to(q)
    pool, count = _equal_pool(study, q, settings), len(given) - given.count(None)
    if model is None:
        return Forecast(question.id, pool, pool, count, 0.0, words.EQUAL_POOL)
    correction = model.corrections.get(family_of(question))
    share = correction.share if correction else 0.0
    distribution = model.forecast(Answers.of(question, given))
    made_of = words.made_of(share, question.is_bounded)
    return Forecast(question.id, distribution, pool, count, share, made_of)


def _strays_below_zero(study: Study, q: int, forecast: Forecast) -> bool:
    """Cutting it off at 0 instead would rule out the truth where a change or a trend is asked."""
    if study.questions[q].lower is not None or forecast.distribution.quantiles(0.05) >= 0:
        return False
    return all(each.values[0] >= 0 for each in study.answers_to(q) if isinstance(each, Quantiles))


def _equal_pool(study: Study, q: int, settings: ForecastSettings) -> Distribution:
    pool = pools.linear_pool(study, q, overshoot=settings.overshoot)
    if len(pool.knots) <= MOST_KNOTS:
        return pool
    levels = np.concatenate([[0.0], STORED_LEVELS, [1.0]])
    return Distribution(pool.scaled_quantiles(levels), levels, pool.scale, pool.lower, pool.upper)
