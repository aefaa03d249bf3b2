"""The built-in sampler's Metropolis-Hastings moves, in the coordinates of transport.py."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from calibration_engine.gp.density import UNIFORM
from calibration_engine.gp.jit import compiled, inner
from calibration_engine.gp.results import NOISE, PRECISION, VARIANCE, Array
from calibration_engine.gp.transport import (
    LATENT,
    Curve,
    Problem,
    condition,
    constrain,
    factorise,
    find_scores,
    gather,
    place_answers,
    place_curve,
)
from calibration_engine.study import Floats

# Proposals are Student's t, with this many degrees of freedom less the number of parameters.
_FREEDOM = 10
# Rows of a proposal's component: those of a Cholesky factor, then these. The last holds the
# component's share of the mixture, and that over the factor's determinant.
CENTRE, SHARE = 4, 5
# No prior has mass beyond this unconstrained value, and arithmetic would overflow.
FREE_LIMIT = 40.0
# The moves that involve a whole block. Constants are passed as np.int64, or Numba would compile
# the callee again for each value.
GROUP_LEAP, GROUP_STEP, GROUP_CURVE, TRUTH = range(4)


class Chain(NamedTuple):
    """Indexed by curve, the group's last. Two slots hold the current and the proposed state."""

    slot: Array
    curves: Array  # [curve, slot]
    weights: Floats  # [curve, slot]
    answer_weights: Floats  # [curve, slot, seed]
    scores: Floats  # [curve, term]
    effect_scores: Floats  # [curve, seed]
    # The group's coefficients: the current ones, and zeros.
    group: Floats
    # [curve, component, row, parameter]. The first component covers the whole posterior.
    proposals: Floats
    # One element: the anchor at which the unknown truth stands.
    anchor: Array
    # Scratch space.
    scratch: Floats
    new_scores: Floats
    solved: Floats


@inner
def _normals(rng: Generator, old: Floats, new: Floats, keep: float) -> None:
    """A move that leaves the standard normal distribution as it is."""
    fresh = math.sqrt(1 - keep * keep)
    for i in range(len(old)):
        new[i] = keep * old[i] + fresh * rng.standard_normal()


@inner
def _copy(source: Array, to: Array) -> None:
    for i in range(len(source)):
        to[i] = source[i]


@inner
def _accepts(rng: Generator, log_ratio: float) -> bool:
    # NaN, from a proposal that arithmetic can't follow, is refused too.
    return log_ratio > 0 or rng.random() < math.exp(log_ratio)


@inner
def _leap_density(proposal: Floats, free: Floats, dimensions: int, scores: Floats) -> float:
    density = 0.0
    for k in range(len(proposal)):
        squares = float(_FREEDOM - dimensions)
        for a in range(dimensions):
            total = free[a] - proposal[k, CENTRE, a]
            for b in range(a):
                total -= proposal[k, a, b] * scores[b]
            scores[a] = total / proposal[k, a, a]
            squares += scores[a] ** 2
        density += proposal[k, SHARE, 1] / squares ** (_FREEDOM // 2)
    return density


@inner
def _propose(
    rng: Generator, proposal: Floats, old: Curve, new: Curve, dimensions: int, leap: bool
) -> float:
    """A leap ignores where the chain is; a step is a random walk. Returns the Hastings term."""
    scores, k, chance = new.moments, 0, rng.random()
    scale = 0.1 + 1.3 * chance
    if leap:
        while k < len(proposal) - 1 and chance > proposal[k, SHARE, 0]:
            chance -= proposal[k, SHARE, 0]
            k += 1
        squares = 0.0
        for _ in range(_FREEDOM - dimensions):
            squares += rng.standard_normal() ** 2
        scale = math.sqrt((_FREEDOM - dimensions) / squares)
    for a in range(dimensions):
        scores[a] = scale * rng.standard_normal()
        total = proposal[k, CENTRE, a] if leap else old.free[a]
        for b in range(a + 1):
            total += proposal[k, a, b] * scores[b]
        if not abs(total) < FREE_LIMIT:
            return -math.inf
        new.free[a] = total
    if not leap:
        return 0.0
    back = _leap_density(proposal, old.free, dimensions, scores)
    return math.log(back / _leap_density(proposal, new.free, dimensions, scores))


@inner
def _group_variance(chain: Chain) -> float:
    return float(chain.curves[-1, chain.slot[-1]].values[VARIANCE])


@inner
def _weigh(problem: Problem, chain: Chain, j: int, slot: int, group: Floats) -> float:
    """Place expert j by the current scores, under the parameters in `slot`."""
    curve, each = chain.curves[j, slot], chain.answer_weights[j, slot]
    weight = place_curve(curve, group, chain.scores[j])
    effects = chain.effect_scores[j]
    weight += place_answers(problem, j, curve, group, effects, chain.scratch, each)
    chain.weights[j, slot] = weight
    return weight


@inner
def _settle(problem: Problem, chain: Chain, j: int) -> None:
    """Recompute everything about expert j from the parameters and scores."""
    curve = chain.curves[j, chain.slot[j]]
    condition(problem, j, curve, _group_variance(chain), chain.scratch)
    _weigh(problem, chain, j, chain.slot[j], chain.group[0])


@inner
def _move_parameters(problem: Problem, chain: Chain, rng: Generator, j: int, leap: bool) -> None:
    now = chain.slot[j]
    old, new = chain.curves[j, now], chain.curves[j, 1 - now]
    ratio = _propose(rng, chain.proposals[j], old, new, problem.dimensions, leap)
    if ratio > -math.inf:
        condition(problem, j, new, _group_variance(chain), chain.scratch)
        ratio += _weigh(problem, chain, j, 1 - now, chain.group[0]) - chain.weights[j, now]
        if _accepts(rng, ratio):
            chain.slot[j] = 1 - now


@inner
def _persistence(rng: Generator) -> float:
    """Mostly bold, and at times timid, for where the sites fit badly."""
    return rng.random() ** 2


@inner
def _move_curve(problem: Problem, chain: Chain, rng: Generator, j: int) -> None:
    now, group = chain.slot[j], chain.group[0]
    curve, each = chain.curves[j, now], chain.answer_weights[j, 1 - now]
    scores, effects = chain.new_scores[: chain.scores.shape[1]], chain.effect_scores[j]
    _normals(rng, chain.scores[j], scores, _persistence(rng))
    weight = place_curve(curve, group, scores)
    weight += place_answers(problem, j, curve, group, effects, chain.scratch, each)
    if _accepts(rng, weight - chain.weights[j, now]):
        chain.weights[j, now] = weight
        _copy(scores, chain.scores[j])
        _copy(each, chain.answer_weights[j, now])
    else:
        place_curve(curve, group, chain.scores[j])


@inner
def _move_effects(problem: Problem, chain: Chain, rng: Generator, j: int) -> None:
    """Each random effect is accepted or refused on its own."""
    if problem.dimensions <= NOISE:
        return
    now, old = chain.slot[j], chain.effect_scores[j]
    new, each = chain.new_scores[: len(old)], chain.answer_weights[j, 1 - now]
    _normals(rng, old, new, _persistence(rng))
    curve = chain.curves[j, now]
    place_answers(problem, j, curve, chain.group[0], new, chain.scratch, each)
    for i in range(len(old)):
        change = each[i] - chain.answer_weights[j, now, i]
        if change + rng.standard_exponential() > 0:
            old[i] = new[i]
            chain.answer_weights[j, now, i] = each[i]
            chain.weights[j, now] += change


@inner
def _move_expert(problem: Problem, chain: Chain, rng: Generator, j: int) -> None:
    for turn in range(3):
        _move_parameters(problem, chain, rng, j, turn != 1)
    _move_curve(problem, chain, rng, j)
    _move_effects(problem, chain, rng, j)


@inner
def _condition_group(problem: Problem, chain: Chain, group: Curve, flip: Any) -> None:
    """From the experts' current slots, or with `flip` their proposed ones."""
    for a in range(group.pull.shape[0]):
        group.pull[a] = 0
        for b in range(a + 1):
            group.information[a, b] = 0
    for j in range(len(problem.answers)):
        gather(group, chain.curves[j, chain.slot[j] ^ flip], chain.solved)
    factorise(problem, group, group.values[VARIANCE])


@inner
def _weigh_group(problem: Problem, chain: Chain) -> None:
    """The group's curve is kept while its experts move, so its scores have to be found again."""
    group, zeros = chain.curves[-1, chain.slot[-1]], chain.group[1]
    constrain(problem, group, PRECISION)
    _condition_group(problem, chain, group, np.int64(0))
    find_scores(group, zeros, chain.group[0], chain.scores[-1])
    chain.weights[-1, chain.slot[-1]] = place_curve(group, zeros, chain.scores[-1])


@inner
def _move_together(problem: Problem, chain: Chain, rng: Generator, kind: Any) -> None:
    """Change what all experts depend on. Their scores stay, so their curves adjust."""
    experts, now = len(problem.answers), chain.slot[-1]
    for j in range(experts + 1):
        chain.curves[j, 1 - chain.slot[j]] = chain.curves[j, chain.slot[j]]
    old, new = chain.curves[-1, now], chain.curves[-1, 1 - now]
    scores, anchor, ratio = chain.new_scores[: chain.scores.shape[1]], chain.anchor[0], 0.0
    _normals(rng, chain.scores[-1], scores, _persistence(rng) if kind == GROUP_CURVE else 1.0)
    if kind == TRUTH:
        count = len(problem.anchors)
        reach = count if rng.random() < 0.5 else 4
        anchor = (anchor + round(reach * (rng.random() - 0.5) * 2)) % count
        ratio = problem.anchor_priors[anchor] - problem.anchor_priors[chain.anchor[0]]
        _stand_at(problem, anchor)
    elif kind != GROUP_CURVE:
        ratio = _propose(rng, chain.proposals[-1], old, new, PRECISION, kind == GROUP_LEAP)
        if ratio == -math.inf:
            return
    if problem.hierarchical:
        constrain(problem, new, PRECISION)
    # Only in Model 3 does the group's variance enter an expert's gain.
    altered = kind == TRUTH or (problem.link == UNIFORM and kind != GROUP_CURVE)
    for j in range(experts if altered else 0):
        curve = chain.curves[j, 1 - chain.slot[j]]
        condition(problem, j, curve, new.values[VARIANCE], chain.scratch)
    if problem.hierarchical:
        if altered:
            _condition_group(problem, chain, new, np.int64(1))
        else:
            factorise(problem, new, new.values[VARIANCE])
        chain.weights[-1, 1 - now] = place_curve(new, chain.group[1], scores)
        ratio += chain.weights[-1, 1 - now] - chain.weights[-1, now]
    for j in range(experts):
        ratio += _weigh(problem, chain, j, 1 - chain.slot[j], new.coefficients)
        ratio -= chain.weights[j, chain.slot[j]]
    if _accepts(rng, ratio):
        chain.anchor[0] = anchor
        _copy(scores, chain.scores[-1])
        _copy(new.coefficients, chain.group[0])
        for j in range(experts + 1):
            chain.slot[j] ^= 1
    elif kind == TRUTH:
        _stand_at(problem, chain.anchor[0])


@inner
def _stand_at(problem: Problem, anchor: int) -> None:
    for a in range(len(problem.polynomials)):
        problem.polynomials[a, 0] = problem.anchors[anchor, a]


@inner
def _move_block(problem: Problem, chain: Chain, rng: Generator) -> None:
    if problem.hierarchical:
        _weigh_group(problem, chain)
        for kind in range(TRUTH):
            _move_together(problem, chain, rng, kind)
    for _ in range(2 if len(problem.anchors) else 0):
        _move_together(problem, chain, rng, np.int64(TRUTH))
    if problem.hierarchical and problem.link == UNIFORM:
        _move_scale(problem, chain, rng)


@inner
def _move_scale(problem: Problem, chain: Chain, rng: Generator) -> None:
    """Model 3's likelihood sees only ratios of variances, so scale them all at once."""
    count, ratio = len(chain.slot), 0.0
    factor = math.exp(rng.standard_normal() * 2 / math.sqrt(count))
    for j in range(count):
        old, new = chain.curves[j, chain.slot[j]], chain.curves[j, 1 - chain.slot[j]]
        _copy(old.free, new.free)
        for k in range(VARIANCE, PRECISION if j == count - 1 else problem.dimensions, NOISE):
            scale, high, value = problem.priors[k, 0], problem.priors[k, 2], old.values[k] * factor
            if value >= high:
                return
            new.free[k] = math.log(value / (high - value))
            ratio += math.log(factor * (scale**2 + old.values[k] ** 2) / (scale**2 + value**2))
    if _accepts(rng, ratio):
        for j in range(count):
            _copy(chain.curves[j, 1 - chain.slot[j]].free, chain.curves[j, chain.slot[j]].free)
        constrain(problem, chain.curves[-1, chain.slot[-1]], PRECISION)
        for a in range(chain.group.shape[1]):
            chain.group[0, a] *= math.sqrt(factor)
        for j in range(count - 1):
            _settle(problem, chain, j)


@inner
def _record(chain: Chain, j: int, parameters: Floats, coefficients: Floats) -> None:
    curve = chain.curves[j, chain.slot[j]]
    _copy(curve.values, parameters)
    for a in range(len(coefficients)):
        coefficients[a] = curve.coefficients[a] / curve.gain


@compiled
def advance(
    problem: Problem,
    chain: Chain,
    rng: Generator,
    sweeps: int,
    given: bool,
    free: Floats,
    parameters: Floats,
    coefficients: Floats,
    latent: Floats,
) -> None:
    """Fill the last four arrays, [draw, curve, ...], with a draw after every few sweeps.

    With `given`, each starts from the draw that `free` and `coefficients` already hold, and leaves
    its group's curve as it is. `latent` may be empty.
    """
    experts = len(problem.answers)
    for draw in range(len(free)):
        if given:
            for j in range(free.shape[1]):
                _copy(free[draw, j], chain.curves[j, chain.slot[j]].free)
        if draw == 0 or given:
            _start(problem, chain, rng, given, coefficients[draw])
        for _ in range(sweeps):
            if not given:
                _move_block(problem, chain, rng)
            for j in range(experts):
                _move_expert(problem, chain, rng, j)
        for j in range(free.shape[1]):
            _copy(chain.curves[j, chain.slot[j]].free, free[draw, j])
            _record(chain, j, parameters[draw, j], coefficients[draw, j])
        if problem.hierarchical:
            _copy(chain.group[0], coefficients[draw, -1])
        for j in range(experts if len(latent) else 0):
            _weigh(problem, chain, j, chain.slot[j], chain.group[0])
            _copy(chain.scratch[LATENT], latent[draw, j])


@inner
def _start(problem: Problem, chain: Chain, rng: Generator, given: bool, curves: Floats) -> None:
    if len(problem.anchors):
        _stand_at(problem, chain.anchor[0])
    if problem.hierarchical:
        constrain(problem, chain.curves[-1, chain.slot[-1]], PRECISION)
        if given:
            _copy(curves[-1], chain.group[0])
    for j in range(len(problem.answers)):
        curve = chain.curves[j, chain.slot[j]]
        condition(problem, j, curve, _group_variance(chain), chain.scratch)
        if given:
            for a in range(curves.shape[1]):
                curves[j, a] *= curve.gain
            find_scores(curve, chain.group[0], curves[j], chain.scores[j])
        _weigh(problem, chain, j, chain.slot[j], chain.group[0])
        # Draws don't keep their random effects, which are nearly independent in these scores.
        for _ in range(4 if given else 0):
            _move_effects(problem, chain, rng, j)
