"""Questions on their intrinsic ranges: each expert's piecewise-linear CDF, and pools of them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from calibration_engine.classical.assessments import Assessments
from calibration_engine.classical.measures import (
    Bools,
    Ints,
    information,
    interval_probabilities,
    with_ends,
)
from calibration_engine.study import Floats

# Tied quantiles are set apart by this share of the answer's width.
TIE_WIDTH = 1e-3
# An answer that is exactly uniform has no information, but must not leave 0/0 as its weight.
LEAST_INFORMATION = 1e-15
# A pooled CDF this close to a level has reached it: the two differ by rounding alone.
SAME_PROBABILITY = 1e-14
# Numbers in one block of work: few enough to stay in the processor's cache.
BLOCK = 120_000
# Longer grids are searched in two steps, and their tables are never built whole.
SHORT_GRID = 260


@dataclass(frozen=True, eq=False)
class Items:
    """Arrays run over [item, expert, knot]. A skipped answer is filled in, and never weighted."""

    # The start of the range, the quantiles, and the end of the range.
    knots: Floats
    # [item, knot]: the CDF at the knots.
    levels: Floats
    answered: Bools
    truths: Floats

    @classmethod
    def of(
        cls,
        assessments: Assessments,
        overshoot: float,
        questions: Ints | slice = slice(None),
        present: Bools | bool = True,
    ) -> "Items":
        """A question may be listed twice, with different experts `present` [item, expert]."""
        answered = assessments.answered[questions] & present
        values = np.where(answered[..., None], assessments.values[questions], np.nan)
        truths, levels = assessments.truths[questions], assessments.padded_levels[questions]
        low = np.nan_to_num(np.fmin(np.fmin.reduce(values[..., 0], axis=1), truths))
        high = np.nan_to_num(np.fmax(np.fmax.reduce(values[..., -1], axis=1), truths))
        # Where everybody gave one and the same value, any span gives the same scores.
        span = np.where(high > low, high - low, np.where(low == 0, 1.0, np.abs(low)))
        least = levels.shape[1] * np.spacing(np.abs(low) + np.abs(high))
        margin = np.maximum((overshoot or TIE_WIDTH) * span, least)
        start, end = low - margin, high + margin
        if not overshoot:
            # Only an end that a quantile, or the other end, touches is a tie.
            start = np.where((values[..., 0] == low[:, None]).any(axis=1), start, low)
            touched = (values[..., -1] == high[:, None]).any(axis=1) | (high == low)
            end = np.where(touched, end, high)
        values = _separated(values, levels, np.column_stack([truths, end]), span)
        filler = start[:, None] + (end - start)[:, None] * levels
        values = np.where(answered[..., None], values, filler[:, None])
        knots = with_ends(values, start[:, None], end[:, None])
        return cls(knots, with_ends(levels, 0.0, 1.0), answered, truths)

    @cached_property
    def probabilities(self) -> Floats:
        return interval_probabilities(self.levels[:, 1:-1])

    @cached_property
    def information(self) -> Floats:
        """[item, expert]; 0 for a skipped answer."""
        scores = information(self.knots, self.probabilities[:, None])
        return np.where(self.answered, scores, 0.0)

    @cached_property
    def at_truth(self) -> Floats:
        """[item, expert]: the CDF at the truth."""
        truths = self.truths[:, None, None]
        passed = np.clip(truths, self.knots[..., :-1], self.knots[..., 1:]) - self.knots[..., :-1]
        return np.asarray(np.einsum("iej,iej->ie", passed, self._slopes[..., :-1]))

    @cached_property
    def stride(self) -> int:
        """How far apart the grid points of a search's first step are."""
        size = self.knots[0, :, 1:-1].size + 2
        return 1 if size <= SHORT_GRID else math.isqrt(size)

    def factors(self, by_item: bool) -> Floats:
        """[item, expert]: what an expert's weight is multiplied by on each item."""
        if by_item:
            return np.maximum(self.information, LEAST_INFORMATION) * self.answered
        return self.answered.astype(np.float64)

    def pooled_cdf(self, item: int, weights: Floats) -> tuple[Floats, Floats]:
        """The knots and the CDF of one pool, whose weights are not all 0."""
        grid = np.unique(self.knots[item, weights > 0])
        cdf = np.zeros(len(grid))
        for expert in np.flatnonzero(weights):
            cdf += weights[expert] * np.interp(grid, self.knots[item, expert], self.levels[item])
        return grid, cdf / cdf[-1]

    def pooled_quantiles(self, items: Ints, weights: Floats, by_item: bool) -> Floats:
        """[item, pool, level] for weights [pool, expert]; NaN where no weighted expert answered."""
        factors = self._item_factors if by_item else self.answered
        size, stride = self._grid.shape[1], self.stride
        # Past its end the grid repeats its last point, so that every stride is whole.
        points = np.arange(0, size + stride - 1, stride)
        found = np.empty((len(items), len(weights), self.levels.shape[1] - 2))
        count, experts = weights.shape
        for part, pools in _blocks(len(items), count, experts, len(points), stride > 1):
            chosen = items[part]
            table = self._table[chosen] if self._is_small else self._cdfs(chosen, points)
            table *= factors[chosen, :, None]
            for rows in pools:
                pooled = weights[rows] @ table
                total = pooled[..., -1:]
                targets = total * self.levels[chosen, None, 1:-1]
                cells, quantiles = _crossings(pooled, targets, self._at(chosen, points))
                if stride > 1:
                    scaled = weights[rows] * factors[chosen[0]]
                    quantiles[0] = self._refined(chosen, scaled, targets[0], cells[0], stride)
                found[part, rows] = np.where(total > 0, quantiles, np.nan)
        return found

    def _refined(
        self, item: Ints, weights: Floats, targets: Floats, cells: Ints, stride: int
    ) -> Floats:
        """Search again inside each of the strides that hold a quantile."""
        quantiles, used = np.empty(cells.shape), np.unique(cells)
        together = max(1, BLOCK // (stride * weights.shape[1]))
        for start in range(0, len(used), together):
            group = used[start : start + together]
            points = group[:, None] * stride + np.arange(stride + 1)
            table = self._cdfs(item, points.ravel()).reshape(-1, *points.shape)
            for at, cell in enumerate(group):
                pools, levels = np.nonzero(cells == cell)
                pooled, wanted = weights[pools] @ table[:, at], targets[pools, levels]
                found = _crossings(pooled[None], wanted[None, :, None], self._at(item, points[at]))
                quantiles[pools, levels] = found[1].ravel()
        return quantiles

    @cached_property
    def _item_factors(self) -> Floats:
        return self.factors(by_item=True)

    @cached_property
    def _slopes(self) -> Floats:
        """The density above each knot."""
        slopes, widths = np.zeros(self.knots.shape), np.diff(self.knots)
        np.divide(self.probabilities[:, None], widths, out=slopes[..., :-1], where=widths > 0)
        return slopes

    @cached_property
    def _sorted(self) -> tuple[Floats, Ints]:
        """Each item's knots as one rising grid, and the place of every expert's knots in it."""
        count, experts, width = self.knots.shape
        inner = self.knots[..., 1:-1].reshape(count, -1)
        order, rows = np.argsort(inner, axis=1), np.arange(count)[:, None]
        ranks = np.empty_like(order)
        ranks[rows, order] = np.arange(1, inner.shape[1] + 1)
        places = np.zeros(self.knots.shape, np.intp)
        places[..., 1:-1], places[..., -1] = ranks.reshape(count, experts, -1), inner.shape[1] + 1
        # Equal knots may have been sorted either way round.
        places = np.maximum.accumulate(places, axis=2)
        grid = with_ends(inner[rows, order], self.knots[:, 0, 0], self.knots[:, 0, width - 1])
        return grid, places

    @property
    def _grid(self) -> Floats:
        return self._sorted[0]

    @property
    def _is_small(self) -> bool:
        return self.stride == 1 and self.answered.size * self._grid.shape[1] <= 8_000_000

    @cached_property
    def _table(self) -> Floats:
        return self._cdfs(np.arange(len(self.knots)), np.arange(self._grid.shape[1]))

    def _at(self, items: Ints, points: Ints) -> Floats:
        return self._grid[items].take(points, axis=1, mode="clip")

    def _cdfs(self, items: Ints, points: Ints) -> Floats:
        """[item, expert, point]: every CDF at rising places of the grid."""
        firsts = np.searchsorted(points, np.arange(self._grid.shape[1]))[self._sorted[1][items]]
        runs = np.diff(firsts, append=len(points)).ravel()
        shape = (len(items), self.knots.shape[1], len(points))
        levels = np.broadcast_to(self.levels[items, None], firsts.shape)
        table = np.repeat(self.knots[items], runs).reshape(shape)
        np.subtract(self._at(items, points)[:, None], table, out=table)
        table *= np.repeat(self._slopes[items], runs).reshape(shape)
        table += np.repeat(levels, runs).reshape(shape)
        return table


def tied(values: Floats, levels: Floats) -> Bools:
    """[item, expert, level − 1]: whether a quantile equals the one before it."""
    return np.asarray((np.diff(values) == 0) & (np.diff(levels) > 0)[:, None])


def _separated(values: Floats, levels: Floats, stops: Floats, span: Floats) -> Floats:
    """Move ties upwards, but never as far as another quantile or one of `stops` [item, stop].

    Stopping short of the truth means that no count changes.
    """
    ties = tied(values, levels)
    items, experts = np.nonzero(ties.any(axis=2))
    if not len(items):
        return values
    answers, ties = values[items, experts], ties[items, experts]
    width = answers[:, -1] - answers[:, 0]
    step = TIE_WIDTH * np.where(width > 0, width, span[items])
    obstacles = np.column_stack([answers, stops[items]])
    most_ties = ties.sum(axis=1)
    moved = answers.copy()
    for j in range(1, answers.shape[1]):
        gaps = obstacles - answers[:, j, None]
        room = np.where(gaps > 0, gaps, np.inf).min(axis=1) / (most_ties + 1)
        least = np.spacing(np.abs(answers[:, j]))
        raised = moved[:, j - 1] + np.maximum(np.minimum(step, room), least)
        moved[:, j] = np.where(ties[:, j - 1], raised, np.maximum(answers[:, j], moved[:, j - 1]))
    values[items, experts] = moved
    return values


def _blocks(
    items: int, pools: int, experts: int, points: int, singly: bool
) -> Iterator[tuple[slice, list[slice]]]:
    rows = max(1, min(pools, (8 * BLOCK if singly else BLOCK) // points))
    together = 1 if singly else max(1, BLOCK // (points * max(rows, experts)))
    slices = [slice(start, start + rows) for start in range(0, pools, rows)]
    for start in range(0, items, together):
        yield slice(start, start + together), slices


def _crossings(pooled: Floats, targets: Floats, grid: Floats) -> tuple[Ints, Floats]:
    """The cell and the value at which pooled [item, pool, point] reaches [item, pool, level]."""
    items, pools, points = pooled.shape
    cells, least = np.empty(targets.shape, np.intp), targets * (1 - SAME_PROBABILITY)
    for level in range(targets.shape[2]):
        reached = pooled >= least[..., level, None]
        reached[..., -1] = True
        cells[..., level] = reached.argmax(axis=2)
    cells = np.maximum(cells - 1, 0)
    at = cells + np.arange(0, pooled.size, points).reshape(items, pools, 1)
    below, above = pooled.take(at), pooled.take(at + 1)
    at = cells + np.arange(0, grid.size, points).reshape(items, 1, 1)
    left, right = grid.take(at), grid.take(at + 1)
    between = left + (targets - below) / np.maximum(above - below, 1e-300) * (right - left)
    # A quantile on a knot is that knot, however narrow the interval beside it.
    return cells, np.where(above <= targets * (1 + SAME_PROBABILITY), right, between)
