"""The geometry of the pictures that experts see. Templates turn it into SVG."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

import calibration_engine as engine
from calibration_engine.entry import CHIP_FIELDS, Reading
from calibration_engine.study import Floats
from elicitation_site.room.axes import Axis, Tick
from elicitation_site.room.words import quantiles_of

_CELLS = 120
_SCORES = np.linspace(-4, 4, 641)
_LEVELS = np.array([NormalDist().cdf(score) for score in _SCORES])


@dataclass(frozen=True)
class Density:
    """Outlines are polygons in a box of 100 by 100."""

    outline: str
    # The part between the outer quantiles.
    inner: str
    quantiles: list[float]
    median: float | None
    ticks: list[Tick]
    truth: Tick | None = None


class Bar(NamedTuple):
    low: float
    median: float
    high: float
    y: float
    kind: str
    label: str


@dataclass(frozen=True)
class Ranges:
    bars: list[Bar]
    ticks: list[Tick]
    baseline: int


def density(reading: Reading, question: engine.Question, truth: float | None = None) -> Density:
    """For a complete answer. Only the practice round passes a truth."""
    assert reading.answer is not None
    stated = quantiles_of(reading.answer, question)
    shown = [*stated.values, *reading.edges, *([] if truth is None else [truth])]
    axis = Axis.around(shown, question, margin=0.05 if reading.edges else 0.3)
    if reading.edges:
        chips = np.array([reading.numbers[name] for name in CHIP_FIELDS])
        x, heights = (
            np.repeat(axis.places(reading.edges), 2)[1:-1],
            np.repeat(chips / chips.max(), 2),
        )
    else:
        x, heights = np.linspace(0, 100, _CELLS), _heights(reading.answer, question, axis)
    y = 100 - 96 * heights
    marks = axis.places(stated.values)
    within = np.clip(x, marks[0], marks[-1])
    return Density(
        outline=_area(x, y),
        inner=_area(within, np.where(within == x, y, np.interp(within, x, y))),
        quantiles=marks.tolist(),
        median=dict(zip(stated.levels, marks.tolist(), strict=True)).get(0.5),
        ticks=axis.ticks(),
        truth=None if truth is None else Tick(float(axis.places(truth)), "True value"),
    )


def _heights(answer: engine.Answer, question: engine.Question, axis: Axis) -> Floats:
    """The probability in each cell of the axis, from 0 to 1 at the top of the picture."""
    if isinstance(answer, engine.Beta):
        shape = engine.Distribution.from_beta(answer, question)
    else:
        shape = sketch(answer, question)
    reached = np.clip(shape.scaled_cdf(np.linspace(axis.low, axis.high, _CELLS + 1)), 0, 1)
    if axis.low == question.scaled_bounds[0]:
        reached[0] = 0
    masses = np.diff(reached)
    # A spike, where values are tied, is cut off so that the rest stays visible.
    top = min(masses.max(), 2 * np.sort(masses)[-4]) or masses.max() or 1
    return np.asarray(np.minimum(masses / top, 1))


def sketch(stated: engine.Quantiles, question: engine.Question) -> engine.Distribution:
    """A smooth distribution that has exactly these quantiles, and stays within the bounds.

    The value is a monotone cubic of the normal score, so even quantiles give a normal curve.
    """
    values = question.scale.forward(stated.values)
    if len(values) == 1:
        return engine.Distribution(np.repeat(values, 2), np.array([0.0, 1.0]))
    scores = np.array([NormalDist().inv_cdf(level) for level in stated.levels])
    steps, rises = np.diff(scores), np.diff(values)
    slopes = _slopes(rises / steps)
    grid = np.union1d(_SCORES, scores)
    piece = np.clip(np.searchsorted(scores, grid) - 1, 0, len(steps) - 1)
    t = np.clip((grid - scores[piece]) / steps[piece], 0, 1)
    bend = steps[piece] * t * (1 - t) * (slopes[piece] * (1 - t) - slopes[piece + 1] * t)
    curve = values[piece] + rises[piece] * t * t * (3 - 2 * t) + bend
    lower, upper = question.scaled_bounds
    levels = np.interp(grid, _SCORES, _LEVELS)
    first, last = np.interp(scores[[0, -1]], _SCORES, _LEVELS)
    curve -= _tail(slopes[0] * (scores[0] - grid), values[0] - lower, 1 - levels / first)
    curve += _tail(
        slopes[-1] * (grid - scores[-1]), upper - values[-1], (levels - last) / (1 - last)
    )
    return engine.Distribution(np.maximum.accumulate(curve), levels)


def _slopes(secants: Floats) -> Floats:
    """Harmonic means keep the cubic monotone. The ends carry on the trend."""
    sums = secants[:-1] + secants[1:]
    inner = 2 * secants[:-1] * (secants[1:] / np.where(sums > 0, sums, 1))
    ends = secants[[0, -1]]
    if len(inner):
        ends = np.clip(2 * ends - inner[[0, -1]], 0.8 * ends, 2 * ends)
    return np.concatenate([ends[:1], inner, ends[1:]])


def _tail(reach: Floats, room: float, passed: Floats) -> Floats:
    """Bent so that it never passes a bound that is `room` away, nor piles up against it.

    `passed` is the share of the tail's probability that lies closer in.
    """
    reach = np.maximum(reach, 0)
    if room <= 0 or np.isinf(room):
        return reach * (room > 0)
    bent = np.tanh(np.minimum(reach, 20 * room) / room)
    return np.asarray(room * np.minimum(bent, np.maximum(passed, 0)))


def ranges(rows: Sequence[tuple[Sequence[float], str, str]], question: engine.Question) -> Ranges:
    """A bar for each (low, median, high), kind and label. Large panels get thinner rows."""
    axis = Axis.around([values for values, _, _ in rows], question, margin=0.05)
    spacing = min(18.0, 300 / len(rows))
    bars, y = [], 0.0
    for values, kind, label in rows:
        roomy = spacing == 18 or bool(kind)
        height = 18 if roomy else spacing
        low, median, high = axis.places(values).tolist()
        middle = round(y + height / 2, 1)
        bars.append(Bar(low, median, high, middle, kind if roomy else "thin", label * roomy))
        y += height
    return Ranges(bars, axis.ticks(), round(y) + 6)


def points(x: Floats, y: Floats) -> str:
    return " ".join(f"{a:.1f},{b:.1f}" for a, b in zip(x.tolist(), y.tolist(), strict=True))


def _area(x: Floats, y: Floats) -> str:
    return f"{x[0]:.1f},100 {points(x, y)} {x[-1]:.1f},100"
