"""One question's answers on a working scale. Nothing here looks at the truth."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from calibration_engine.distributions import PERCENTILE_LEVELS, Distribution
from calibration_engine.study import Answer, Beta, Floats, Question, Scale
from calibration_engine.validation.forecast.probability import (
    T_95,
    logistic_cdf,
    logit,
    t_cdf,
    t_log_density,
)

# Every answer is read at these levels, as well as at its own.
LEVELS = np.array([0.05, 0.25, 0.5, 0.75, 0.95])
# The logit's poles lie outside the bounds, by this share of the answers' usual distance from them.
MARGIN = 0.1
# Tied quantiles are given this share of the panel's spread.
TIE_WIDTH = 0.01
# Tails are followed to these log odds.
FAR = 40.0
# Keeps a log scale's far tails finite in the question's unit.
LARGEST_LOG = 700.0
# Fine near 0 and coarse far out, in units of whatever is being laid out.
GRID = np.sinh(np.linspace(-6, 6, 241))
_TAIL = logistic_cdf(-np.geomspace(3, 27, 36))
STORED_LEVELS = np.union1d(PERCENTILE_LEVELS, [_TAIL, 1 - _TAIL])


@dataclass(frozen=True)
class WorkingScale:
    """Log odds of the position on a bounded question, and otherwise the question's own scale,
    standardised. A change of unit changes nothing on it."""

    question: Question
    origin: float = 0.0
    unit: float = 1.0
    margin: float = 0.0

    @classmethod
    def around(cls, question: Question, scaled: Floats) -> Self:
        if not question.is_bounded:
            origin = float(np.median(scaled))
            return cls(question, origin, _usual(np.abs(scaled - origin)) or abs(origin) or 1.0)
        low, high = question.scaled_bounds
        distances = np.minimum(scaled - low, high - scaled) / (high - low)
        return cls(question, low, high - low, MARGIN * max(_usual(distances) or 0.01, 1e-12))

    def forward(self, scaled: ArrayLike) -> Floats:
        position = (np.asarray(scaled, dtype=np.float64) - self.origin) / self.unit
        if not self.margin:
            # So that squares can't overflow, however wild a truth.
            return np.clip(position, -1e12, 1e12)
        position = np.clip(position, 0, 1)
        return np.log(position + self.margin) - np.log(1 - position + self.margin)

    def position(self, working: Floats) -> Floats:
        if not self.margin:
            return working
        return np.asarray(np.exp(-np.logaddexp(0, -working)) * (1 + 2 * self.margin) - self.margin)

    def inverse(self, working: Floats) -> Floats:
        return self.origin + self.unit * self.position(working)


@dataclass(frozen=True)
class Envelope:
    """A wide distribution around all the answers, for the chance that every expert is wrong.

    It is a t distribution with a scale for each side, since answers are often lopsided. Its 90%
    interval reaches twice as far as the answers do.
    """

    centre: float
    below: float
    above: float

    def scale_at(self, values: ArrayLike) -> Floats:
        return np.where(np.less(values, self.centre), self.below, self.above)

    def cdf(self, values: ArrayLike) -> Floats:
        return t_cdf(np.subtract(values, self.centre) / self.scale_at(values))

    def log_falloff(self, values: ArrayLike) -> Floats:
        """The log density, but for the step at the centre."""
        return t_log_density(np.subtract(values, self.centre) / self.scale_at(values))

    def density(self, values: ArrayLike) -> Floats:
        return np.asarray(np.exp(self.log_falloff(values)) / self.scale_at(values))


@dataclass(frozen=True)
class Answers:
    """Each answer is a curve of values against log odds, straight between its quantiles and
    beyond them: a smooth distribution through the stated quantiles, with logistic tails."""

    scale: WorkingScale
    experts: NDArray[np.intp]  # who answered
    log_odds: Floats  # [knot]
    values: Floats  # [expert, knot]
    quantiles: Floats  # [expert, LEVELS]

    @classmethod
    def of(cls, question: Question, answers: list[Answer | None]) -> Self:
        """At least one expert must have answered."""
        experts = np.flatnonzero([answer is not None for answer in answers])
        stated = _by_levels(question, [answer for answer in answers if answer is not None])
        scale = WorkingScale.around(question, np.concatenate([v.ravel() for _, _, v in stated]))
        levels = np.unique(np.concatenate([LEVELS, *(own for own, _, _ in stated)]))
        log_odds = np.concatenate([[-FAR], logit(levels), [FAR]])
        values = np.empty((len(experts), len(log_odds)))
        for own, rows, scaled in stated:
            values[rows] = _extended(logit(own), scale.forward(scaled), log_odds)
        columns = 1 + np.searchsorted(levels, LEVELS)
        values = _untied(values, log_odds, columns)
        return cls(scale, experts, log_odds, values, values[:, columns])

    @property
    def medians(self) -> Floats:
        return self.quantiles[:, 2]

    @cached_property
    def centre(self) -> float:
        return float(np.median(self.medians))

    @cached_property
    def spread(self) -> float:
        """The usual stated width and the disagreement, joined as standard deviations are."""
        disagreement = 1.48 * np.median(np.abs(self.medians - self.centre))
        return float(np.hypot(np.median(widths(self.quantiles)), disagreement))

    @cached_property
    def noises(self) -> Floats:
        """How large each expert's error looks: between their own width and the panel's spread."""
        return np.sqrt(np.maximum(widths(self.quantiles), self.spread / 20) * self.spread)

    @cached_property
    def envelope(self) -> Envelope:
        below, above = self.centre - self.quantiles.min(), self.quantiles.max() - self.centre
        # So that neither side closes up where a median is also the lowest or highest value.
        least = (below + above) / 1000
        return Envelope(self.centre, 2 * max(below, least) / T_95, 2 * max(above, least) / T_95)

    def at(self, value: float) -> tuple[Floats, Floats]:
        """Each expert's CDF and density at one value."""
        rows = np.arange(len(self.values))
        knot = (self.values[:, 1:-1] < value).sum(axis=1)
        start = self.values[rows, knot]
        slope = np.diff(self.log_odds)[knot] / (self.values[rows, knot + 1] - start)
        cdf = logistic_cdf(self.log_odds[knot] + slope * (value - start))
        return cdf, cdf * (1 - cdf) * slope

    def cdfs(self, grid: Floats) -> Floats:
        """[expert, grid]"""
        return logistic_cdf(np.array([np.interp(grid, row, self.log_odds) for row in self.values]))

    def distribution(self, grid: Floats, cdf: Floats) -> Distribution:
        """From a CDF on the working scale to a compact forecast inside the question's bounds."""
        question = self.scale.question
        inside = np.interp(STORED_LEVELS, np.maximum.accumulate(cdf), grid)
        knots = self.scale.inverse(np.concatenate([grid[:1], inside, grid[-1:]]))
        if question.scale is Scale.LOG:
            knots = np.clip(knots, -LARGEST_LOG, LARGEST_LOG)
        probabilities = np.concatenate([[0.0], STORED_LEVELS, [1.0]])
        return Distribution(knots, probabilities, question.scale).clipped(question)


@dataclass(frozen=True)
class Seed:
    answers: Answers
    truth: float  # on the working scale

    @classmethod
    def of(cls, answers: Answers, truth: float) -> Self:
        scaled = answers.scale.question.scale.forward(truth)
        return cls(answers, float(answers.scale.forward(scaled)))

    @cached_property
    def at_truth(self) -> tuple[Floats, Floats]:
        return self.answers.at(self.truth)


def by_expert(seeds: Sequence[Seed], rows: Sequence[Floats], experts: int) -> Floats:
    """[seed, expert, …] from a row for each answer to each seed; NaN where it was skipped."""
    table = np.full((len(seeds), experts, *rows[0].shape[1:]), np.nan)
    for line, seed, row in zip(table, seeds, rows, strict=True):
        line[seed.answers.experts] = row
    return table


def widths(quantiles: Floats) -> Floats:
    """The standard deviation of a normal distribution with the same 90% interval."""
    return (quantiles[..., -1] - quantiles[..., 0]) / 3.29


def _usual(sizes: Floats) -> float:
    """The median of those above 0, or else 0."""
    return float(np.median(sizes[sizes > 0])) if (sizes > 0).any() else 0.0


def _by_levels(question: Question, answers: list[Answer]) -> list[tuple[Floats, list[int], Floats]]:
    """Levels, the rows that answered at them, and their values on the question's scale."""
    rows: dict[tuple[float, ...], list[int]] = {}
    numbers = []
    for row, answer in enumerate(answers):
        rows.setdefault(() if isinstance(answer, Beta) else answer.levels, []).append(row)
        numbers.append((answer.alpha, answer.beta) if isinstance(answer, Beta) else answer.values)
    stated = []
    for levels, chosen in rows.items():
        given = np.array([numbers[row] for row in chosen])
        if levels:
            stated.append((np.array(levels), chosen, question.scale.forward(given)))
        else:
            stated.append((LEVELS, chosen, question.scaled_at(_beta_quantiles(*given.T))))
    return stated


def _beta_quantiles(alpha: Floats, beta: Floats) -> Floats:
    from scipy.special import betaincinv

    positions = betaincinv(alpha[:, None], beta[:, None], LEVELS)
    # The inversion gives up where a Beta is all but a point.
    return np.where(np.isfinite(positions), positions, (alpha / (alpha + beta))[:, None])


def _extended(known: Floats, values: Floats, wanted: Floats) -> Floats:
    """Linear interpolation of each row, continued past its ends."""
    if len(known) == 1:
        return np.repeat(values, len(wanted), axis=1)
    knot = np.searchsorted(known[1:-1], wanted)
    share = (wanted - known[knot]) / np.diff(known)[knot]
    return values[:, knot] + share * np.diff(values)[:, knot]


def _untied(values: Floats, log_odds: Floats, columns: NDArray[np.intp]) -> Floats:
    quantiles = values[:, columns]
    stated, medians = widths(quantiles), quantiles[:, 2]
    usual = _usual(stated) or float(np.ptp(medians))
    # Wide enough for floating point to tell the values apart.
    width = np.maximum(max(TIE_WIDTH * usual, 1e-9), 1e-12 * np.abs(values).max(axis=1))
    least = width[:, None] * np.maximum(np.diff(log_odds), 1e-3) / 2
    rising = np.cumsum(np.maximum(np.diff(values), least), axis=1)
    rising = np.column_stack([np.zeros(len(values)), rising])
    return np.asarray(rising + (medians - rising[:, columns[2]])[:, None])
