"""Posteriors of true values from a fit to the seeds: Equation 3.8, for each question on its own.

p(x | answers) ∝ p(x) · E[∏ⱼ p(answerⱼ | x)], over the fit's draws. Blocks are independent, so the
mean is taken in each. In a large group it rests on few draws; experts are independent given their
group's curve, so each is then averaged over further, inner draws before the product is taken.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from calibration_engine.beta_fit import closest_beta
from calibration_engine.distributions import Distribution
from calibration_engine.gp import basis, builtin, data, density, grid
from calibration_engine.gp.diagnostics import mixing, tail_shape
from calibration_engine.gp.fitting import reuse_or_fit
from calibration_engine.gp.jit import in_threads
from calibration_engine.gp.likelihood import Rater, Table
from calibration_engine.gp.results import (
    CHAINS,
    MIN_EFFECTIVE_SIZE,
    MIN_WEIGHTS_SIZE,
    Array,
    BlockFit,
    Diagnostics,
    Draws,
    Fit,
    Posterior,
)
from calibration_engine.gp.settings import DEFAULTS, Settings
from calibration_engine.progress import Progress, part_of, silent
from calibration_engine.study import Beta, Floats, Question, Study, StudyError

# Inner draws grow by this factor, up to a limit for each expert and one on memory for all.
_GROWTH, _MAX_INNER, _MAX_INNER_IN_ALL = 3, 243, 5000
_CHECKED_LEVELS = np.array([0.05, 0.25, 0.5, 0.75, 0.95])
# Importance weights with a heavier Pareto tail give no reliable mean (Vehtari et al. 2024).
MAX_TAIL_SHAPE = 0.7


def posteriors(
    study: Study,
    settings: Settings = DEFAULTS,
    progress: Progress = silent,
    fit: Fit | None = None,
) -> tuple[Posterior, ...]:
    """One for each target that the model can use. `fit` is reused if it serves this study."""
    fitted = reuse_or_fit(study, settings, part_of(progress, 0, 0.7), fit)
    targets = data.usable(study, study.targets)
    found = infer(study, settings, fitted, targets, part_of(progress, 0.7, 1))
    return tuple(each.posterior for each in found)


@dataclass(frozen=True)
class Inference:
    posterior: Posterior
    # Blocks whose weights need more inner draws.
    short: list[int]
    # The worst Pareto shape of the weights that hide a seed's truth.
    tail_shape: float


def infer(
    study: Study,
    settings: Settings,
    fit: Fit,
    questions: Sequence[int],
    progress: Progress,
    max_inner: int = _MAX_INNER,
) -> list[Inference]:
    """A seed among `questions` has its own answers weighted out of the fit."""
    answers = data.answers_to(study, questions)
    rows = {expert.id: e for e, expert in enumerate(study.experts)}
    pools = [_Pool(fit.settings, each, index) for index, each in enumerate(fit.blocks)]
    max_inner = min(max_inner, _MAX_INNER_IN_ALL // len(rows))
    inner = np.ones((len(questions), len(pools)), dtype=int)

    def work(column: int) -> Inference:
        question = study.questions[questions[column]]
        tables, truths = {}, np.empty(0)
        for b, pool in enumerate(pools):
            if pool.block.curve_set == question.curve_set:
                members = [rows[expert] for expert in pool.block.experts]
                given = answers.means[members, column], answers.sizes[members, column]
                tables[b], truths = pool.tables(inner[column, b], *given), pool.block.truths
                seeds = pool.block.seeds
        hidden = seeds.index(question.id) if question.is_seed else None
        return _infer_one(
            question, settings, {b: t for b, t in tables.items() if t}, truths, hidden
        )

    found: dict[int, Inference] = {}
    pending, start = list(range(len(questions))), 0.0
    while pending:
        end = 1 - (1 - start) * 0.6
        for b, pool in enumerate(pools):
            for count in np.unique(inner[pending, b]):
                pool.prepare(count, partial(_waiting, progress, start))
        report = part_of(progress, start, end)
        for done, (column, result) in enumerate(
            zip(pending, in_threads(work, pending), strict=True)
        ):
            found[column] = result
            report(done / len(pending), "Computing posteriors")
        growing = {
            column: [b for b in found[column].short if inner[column, b] * _GROWTH <= max_inner]
            for column in pending
        }
        for column, short in growing.items():
            inner[column, short] *= _GROWTH
        pending, start = [column for column, short in growing.items() if short], end
    return [found[column] for column in range(len(questions))]


def _waiting(progress: Progress, share: float, *_: object) -> None:
    progress(share, "Drawing more for the posteriors")


class _Pool:
    """A block's draws, with as many inner draws as have been needed so far."""

    def __init__(self, settings: Settings, fit: BlockFit, index: int) -> None:
        self.settings, self.block, self.index = settings, fit.block, index
        self.latest = fit.draws
        self.layers = [self._layer(fit.draws)]
        self.raters: dict[int, list[Rater]] = {}
        self.chains: builtin.Chains | None = None

    def prepare(self, inner: int, progress: Progress) -> None:
        while len(self.layers) < inner:
            if self.chains is None:
                seed = np.random.SeedSequence(self.settings.seed, spawn_key=[self.index])
                self.chains = builtin.Chains(self.block, self.settings, seed)
                self.chains.warm_up(1, progress)
            self.latest = self.chains.redraw(self.latest, progress)
            self.layers.append(self._layer(self.latest))
        if inner not in self.raters:
            by_expert = zip(*self.layers[:inner], strict=True)
            self.raters[inner] = [
                Rater.of(*map(np.stack, zip(*layers, strict=True))) for layers in by_expert
            ]

    def tables(self, inner: int, means: Floats, sizes: Floats) -> list[Table]:
        factors = density.precision_factors(self.settings, sizes)
        return [
            Table.of(self.settings.model, rater, means[j], factors[j])
            for j, rater in enumerate(self.raters[inner])
            if sizes[j]
        ]

    def _layer(self, draws: Draws) -> list[list[Array]]:
        experts = range(len(self.block.experts))
        parts = (density.expert_draws(self.settings, draws, j) for j in experts)
        return [[array.astype(np.float32) for array in each] for each in parts]


def _infer_one(
    question: Question,
    settings: Settings,
    tables: dict[int, list[Table]],
    truths: Floats,
    hidden: int | None,
) -> Inference:
    # For each block, [draw, position]: a draw's likelihood over the mean of all draws'.
    ratios: dict[int, list[Array]] = {b: [] for b in tables}

    def log_likelihood(positions: Floats) -> Floats:
        # Vector instructions take four positions at a time; the last is a hidden seed's truth.
        spare = np.full(4 - len(positions) % 4, 0.5 if hidden is None else truths[hidden])
        padded = np.append(positions, spare)
        polynomials = basis.polynomials(padded, basis.term_count(settings.priors))
        offsets = density.offset(settings.model, padded)
        result = np.zeros(len(positions))
        for b, members in tables.items():
            total = np.zeros((members[0].rater.rows.shape[1], len(padded)))
            for table in members:
                table.add_to(total, polynomials, offsets, hidden is not None)
            top = total.max(axis=0)
            shifted = (total - top).astype(np.float32)[:, : len(positions)]
            likelihoods = np.exp(np.maximum(shifted, -60))
            mean = likelihoods.mean(axis=0)
            ratios[b].append(likelihoods / mean)
            result += top[: len(positions)] + np.log(mean)
        return result

    result = grid.integrate(log_likelihood, _prior(question, settings))
    diagnostics, short, weights = _diagnose(result, ratios)
    distribution = Distribution.from_masses(result.edges, result.masses, question)
    known = truths if hidden is None else np.delete(truths, hidden)
    ends = question.scaled_at([known.min(), known.max()] if len(known) else [0, 0])
    posterior = Posterior(
        question.id,
        distribution,
        grid.modes(distribution),
        float(1 - np.diff(distribution.scaled_cdf(ends))[0]),
        sum(map(len, tables.values())),
        diagnostics,
    )
    return Inference(posterior, short, 0 if hidden is None else max(map(tail_shape, weights)))


def _prior(question: Question, settings: Settings) -> Beta:
    prior = settings.target_priors.get(question.id, Beta(1, 1))
    try:
        question.check_answer(prior)
    except StudyError as error:
        raise StudyError(f"The prior for question {question.id}: {error}") from None
    return closest_beta(prior, question).beta


def _diagnose(
    result: grid.Grid, ratios: dict[int, list[Array]]
) -> tuple[Diagnostics, list[int], Array]:
    """How far the posterior's CDF depends on which draws were made, and each draw's weight.

    Its effective size is the number of independent draws of the true value that would estimate
    the CDF as well, and its R-hat is what theirs would be.
    """
    shares = result.shares[result.order]
    below = np.empty((len(_CHECKED_LEVELS), len(shares)))
    below[:, result.order] = np.clip(
        _CHECKED_LEVELS[:, None] - (np.cumsum(shares) - shares), 0, shares
    )
    contrasts = np.vstack([result.shares, below - np.outer(_CHECKED_LEVELS, result.shares)])
    contrasts = contrasts.astype(np.float32)
    series = np.array([contrasts @ np.hstack(parts).T for parts in ratios.values()])
    weights, influences = series[:, 0], series[:, 1:]
    weight_sizes = weights.sum(axis=1) ** 2 / (weights**2).sum(axis=1)

    spread = np.sqrt(_CHECKED_LEVELS * (1 - _CHECKED_LEVELS))[:, None]
    influence = influences.sum(axis=0) / spread
    size = float((mixing(influence)[1] / (influence.var(axis=1) + 1e-9)).min())
    between = influence.reshape(len(influence), 2 * CHAINS, -1).mean(axis=2).var(axis=1, ddof=1)
    rhat = float(np.sqrt(1 + between.max()))
    diagnostics = Diagnostics(rhat, size, 0.0, float(weight_sizes.min()))

    short = weight_sizes < MIN_WEIGHTS_SIZE
    if not diagnostics.clean and (size < MIN_EFFECTIVE_SIZE or not short.any()):
        blame = (influences / spread).var(axis=2).max(axis=1)
        short |= blame >= blame.max() / 4
    return diagnostics, [b for b, lacks in zip(ratios, short, strict=True) if lacks], weights
