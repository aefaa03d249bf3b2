"""The built-in sampler's Metropolis-Hastings moves, in the coordinates of transport.py."""

import math
from typing import NamedTuple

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

# Degrees of freedom of the Student t from which parameters are proposed.
FREEDOM = 5
# No prior has mass beyond this unconstrained value, and arithmetic would overflow.
FREE_LIMIT = 40.0


class Chain(NamedTuple):
    """Indexed by curve, the group's last. Two slots hold the current and the proposed state."""

    slot: Array
    curves: Array  # [curve, slot]
    weights: Floats  # [curve, slot]
    answer_weights: Floats  # [curve, slot, seed]
    scores: Floats  # [curve, term]
    effect_scores: Floats  # [curve, seed]
    # The group's coefficients: current, proposed, and zeros.
    group: Floats
    # The proposal for each curve's parameters: a centre, then the rows of a Cholesky factor.
    proposals: Floats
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
def _propose(
    rng: Generator, proposal: Floats, old: Curve, new: Curve, dimensions: int, leap: bool
) -> float:
    """A leap ignores where the chain is; a step is a random walk. Returns the Hastings term."""
    scores = new.moments
    before = after = 0.0
    for a in range(dimensions):
        total = old.free[a] - proposal[0, a]
        for b in range(a):
            total -= proposal[1 + a, b] * scores[b]
        scores[a] = total / proposal[1 + a, a]
        before += scores[a] ** 2
    squares = 0.0
    for _ in range(FREEDOM):
        squares += rng.standard_normal() ** 2
    scale = math.sqrt(FREEDOM / squares) if leap else 0.1 + 1.3 * rng.random()
    for a in range(dimensions):
        scores[a] = scale * rng.standard_normal()
        after += scores[a] ** 2
        total = proposal[0, a] if leap else old.free[a]
        for b in range(a + 1):
            total += proposal[1 + a, b] * scores[b]
        if not abs(total) < FREE_LIMIT:
            return -math.inf
        new.free[a] = total
    if not leap:
        return 0.0
    return (FREEDOM + dimensions) / 2 * math.log((FREEDOM + after) / (FREEDOM + before))


@inner
def _group_variance(chain: Chain) -> float:
    return float(chain.curves[-1, chain.slot[-1]].values[VARIANCE])


@inner
def _weigh(problem: Problem, chain: Chain, j: int, slot: int, group: Floats) -> float:
    """Place expert j by the current scores, under the parameters in `slot`."""
    curve, each = chain.curves[j, slot], chain.answer_weights[j, slot]
    weight = place_curve(curve, group, chain.scores[j])
    effects = chain.effect_scores[j]
    weight += place_answers(problem, problem.answers[j], curve, group, effects, chain.scratch, each)
    chain.weights[j, slot] = weight
    return weight


@inner
def _settle(problem: Problem, chain: Chain, j: int) -> None:
    """Recompute everything about expert j from the parameters and scores."""
    curve = chain.curves[j, chain.slot[j]]
    condition(problem, problem.answers[j], curve, _group_variance(chain), chain.scratch)
    _weigh(problem, chain, j, chain.slot[j], chain.group[0])


@inner
def _move_parameters(problem: Problem, chain: Chain, rng: Generator, j: int, leap: bool) -> None:
    now = chain.slot[j]
    old, new = chain.curves[j, now], chain.curves[j, 1 - now]
    ratio = _propose(rng, chain.proposals[j], old, new, problem.dimensions, leap)
    if ratio > -math.inf:
        condition(problem, problem.answers[j], new, _group_variance(chain), chain.scratch)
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
    weight += place_answers(problem, problem.answers[j], curve, group, effects, chain.scratch, each)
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
    place_answers(problem, problem.answers[j], curve, chain.group[0], new, chain.scratch, each)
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
def _condition_group(problem: Problem, chain: Chain, group: Curve, flip: int) -> None:
    """From the experts' current slots, or with `flip` their proposed ones."""
    for a in range(group.pull.shape[0]):
        group.pull[a] = 0
        for b in range(a + 1):
            group.information[a, b] = 0
    for j in range(len(problem.answers)):
        gather(group, chain.curves[j, chain.slot[j] ^ flip], chain.solved)
    factorise(problem, group, group.values[VARIANCE])


@inner
def _move_group(problem: Problem, chain: Chain, rng: Generator) -> None:
    """Move the group's parameters and curve. The experts' scores stay, so their curves adjust."""
    experts, zeros = len(problem.answers), chain.group[2]
    old = chain.curves[-1, chain.slot[-1]]
    constrain(problem, old, PRECISION)
    _condition_group(problem, chain, old, np.int64(0))
    find_scores(old, zeros, chain.group[0], chain.scores[-1])
    weight = place_curve(old, zeros, chain.scores[-1])
    scores = chain.new_scores[: len(zeros)]
    for turn in range(3):
        old, new = chain.curves[-1, chain.slot[-1]], chain.curves[-1, 1 - chain.slot[-1]]
        chain.curves[-1, 1 - chain.slot[-1]] = old
        ratio = 0.0
        if turn < 2:
            ratio = _propose(rng, chain.proposals[-1], old, new, PRECISION, turn == 0)
            if ratio == -math.inf:
                continue
        constrain(problem, new, PRECISION)
        # Only in Model 3 does the group's variance enter an expert's gain.
        rescaled = problem.link == UNIFORM and turn < 2
        for j in range(experts):
            chain.curves[j, 1 - chain.slot[j]] = chain.curves[j, chain.slot[j]]
            if rescaled:
                curve = chain.curves[j, 1 - chain.slot[j]]
                condition(problem, problem.answers[j], curve, new.values[VARIANCE], chain.scratch)
        if rescaled:
            _condition_group(problem, chain, new, np.int64(1))
        else:
            factorise(problem, new, new.values[VARIANCE])
        _normals(rng, chain.scores[-1], scores, 1.0 if turn < 2 else _persistence(rng))
        new_weight = place_curve(new, zeros, scores)
        _copy(new.coefficients, chain.group[1])
        ratio += new_weight - weight
        for j in range(experts):
            ratio += _weigh(problem, chain, j, 1 - chain.slot[j], chain.group[1])
            ratio -= chain.weights[j, chain.slot[j]]
        if _accepts(rng, ratio):
            weight = new_weight
            _copy(scores, chain.scores[-1])
            _copy(chain.group[1], chain.group[0])
            for j in range(experts + 1):
                chain.slot[j] ^= 1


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
            if problem.hierarchical and not given:
                _move_group(problem, chain, rng)
                if problem.link == UNIFORM:
                    _move_scale(problem, chain, rng)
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
    if problem.hierarchical:
        constrain(problem, chain.curves[-1, chain.slot[-1]], PRECISION)
        if given:
            _copy(curves[-1], chain.group[0])
    for j in range(len(problem.answers)):
        curve = chain.curves[j, chain.slot[j]]
        condition(problem, problem.answers[j], curve, _group_variance(chain), chain.scratch)
        if given:
            for a in range(curves.shape[1]):
                curves[j, a] *= curve.gain
            find_scores(curve, chain.group[0], curves[j], chain.scores[j])
        _weigh(problem, chain, j, chain.slot[j], chain.group[0])
        # Draws don't keep their random effects, which are nearly independent in these scores.
        for _ in range(4 if given else 0):
            _move_effects(problem, chain, rng, j)
