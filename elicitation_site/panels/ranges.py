"""Answers of any kind as a low end, a median and a high end, which people can compare."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

import calibration_engine as engine
from calibration_engine.figures.blocks import format_number, with_unit
from calibration_engine.pools import beta_quantiles


class Range(NamedTuple):
    """In the question's unit. The ends are the outermost quantiles that were asked for."""

    low: float
    median: float
    high: float

    def in_words(self, unit: str) -> str:
        ends = f"{format_number(self.low, 3)} to {format_number(self.high, 3)}"
        return f"{with_unit(self.median, unit)} ({ends})"


def range_levels(question: engine.Question) -> tuple[float, float, float]:
    return min(question.levels[0], 0.5), 0.5, max(question.levels[-1], 0.5)


def ranges_of(answers: Sequence[engine.Answer], question: engine.Question) -> list[Range]:
    """Quantiles that weren't given are interpolated on the question's scale."""
    levels = range_levels(question)
    betas = [answer for answer in answers if isinstance(answer, engine.Beta)]
    of_betas = map(Range._make, beta_quantiles(betas, question, levels))
    return [
        next(of_betas) if isinstance(answer, engine.Beta) else _between(answer, levels, question)
        for answer in answers
    ]


def _between(answer: engine.Quantiles, levels: Sequence[float], question: engine.Question) -> Range:
    if answer.levels == levels:
        return Range(*answer.values)
    given = dict(zip(answer.levels, answer.values, strict=True))
    if all(level in given for level in levels):
        return Range(*(given[level] for level in levels))
    scaled = np.interp(levels, answer.levels, question.scale.forward(answer.values))
    return Range(*question.scale.inverse(scaled).tolist())
