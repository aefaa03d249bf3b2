"""The smooth curve that an expert sees through their quantiles. No result depends on it."""

from statistics import NormalDist

import numpy as np

import calibration_engine as engine
from calibration_engine.study import Floats

_SCORES = np.linspace(-4, 4, 641)
_LEVELS = np.array([NormalDist().cdf(score) for score in _SCORES])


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
