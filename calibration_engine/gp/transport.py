"""The built-in sampler's coordinates, in which the posterior has no funnels.

Each answer's likelihood is given a Gaussian stand-in, its site. With sites for likelihoods, curves
and random effects would be Gaussian given the variances, so they are kept as standard scores of
that Gaussian. A change of variances then carries them along to where the data want them.

A `weight` is the log of the exact posterior density over the scores' standard normal one, the
Jacobian included. Poor sites therefore slow the sampler down, and never change what it samples.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from calibration_engine.gp.density import UNIFORM, apply_link, beta_kernel
from calibration_engine.gp.jit import inner
from calibration_engine.gp.results import INVERSE_LENGTH, NOISE, PRECISION, VARIANCE, Array
from calibration_engine.gp.special import log, log_gamma_pair
from calibration_engine.study import Floats

# One element of an array of `curve_type`.
Curve = Any

# Rows of an expert's answers, [row, seed]. A site's precision is SITE_SLOPE · (η + SITE_BASE),
# and its mean is SITE_MEAN + SITE_DRIFT · log ρ.
ANSWERED, LOG_ESTIMATE, LOG_REST, FACTOR, SITE_SLOPE, SITE_MEAN, SITE_DRIFT = range(7)
SITE_BASE = 2.0
# Rows of scratch space, [row, seed].
LATENT, FIRST, SECOND = range(3)


class Problem(NamedTuple):
    link: int
    # Of an expert's parameters: 4, or 3 without the random effect.
    dimensions: int
    hierarchical: bool
    # [parameter, (scale, low, high)], or (scale, shape, unused) for the precision.
    priors: Floats
    # See `basis.precision_table`.
    precisions: Floats
    half_log_determinants: Floats
    # [term, seed], with twice the curves' terms, and then a row of the link's offsets.
    polynomials: Floats
    # Where the first seed's truth is unknown: columns that it may take, and their log priors.
    anchors: Floats
    anchor_priors: Floats
    # [expert, zone, row, seed]. Sites differ between zones of log ρ, whose upper edges follow.
    answers: Floats
    zone_edges: Floats


def curve_type(terms: int) -> np.dtype[Any]:
    """A curve's parameters, and its Gaussian given them. Fixed shapes let loops be unrolled."""
    shapes = {
        "free": (4,),  # the parameters, unconstrained
        "values": (4,),
        "zone": (),
        "gain": (),
        "noise": (),  # the random effect's standard deviation in u
        "constant": (),  # the part of the weight that only the parameters move
        "moments": (2 * terms,),
        "information": (terms, terms),  # from the sites, about the coefficients in u
        "pull": (terms,),  # information times the sites' estimate
        "prior": (terms, terms),  # precision
        "factor": (terms, terms),  # Cholesky, of their sum, with its diagonal inverted
        "coefficients": (terms,),
    }
    return np.dtype([(name, np.float64, shape) for name, shape in shapes.items()], align=True)


@inner
def constrain(problem: Problem, curve: Curve, dimensions: int) -> None:
    """Set `values` from `free`, and start `constant` at the log prior density of `free`."""
    density, logged = 1.0, 0.0
    for k in range(dimensions):
        scale, low, high = problem.priors[k, 0], problem.priors[k, 1], problem.priors[k, 2]
        odds = math.exp(curve.free[k])
        if k == PRECISION:
            curve.values[k] = odds
            logged = low * curve.free[k] - odds / scale
        else:
            curve.values[k] = low + (high - low) * odds / (1 + odds)
            density *= odds / ((1 + odds) ** 2 * (1 + (curve.values[k] / scale) ** 2))
    curve.constant = logged + math.log(density)


@inner
def factorise(problem: Problem, curve: Curve, variance: float) -> None:
    """Combine `information` with the prior of a curve of this variance."""
    terms = curve.pull.shape[0]
    low, high = problem.priors[INVERSE_LENGTH, 1], problem.priors[INVERSE_LENGTH, 2]
    share = math.log(curve.values[INVERSE_LENGTH] / low) / math.log(high / low)
    last = len(problem.precisions) - 1
    step = min(max(int(share * last + 0.5), 0), last)
    table, factor = problem.precisions[step], curve.factor
    for a in range(terms):
        for b in range(terms):
            curve.prior[a, b] = table[a, b] / variance
    determinant, root = 1.0, math.sqrt(variance)
    for b in range(terms):
        for a in range(b, terms):
            total = curve.prior[a, b] + curve.information[a, b]
            for c in range(b):
                total -= factor[a, c] * factor[b, c]
            factor[a, b] = 1 / math.sqrt(total) if a == b else total * factor[b, b]
        determinant *= factor[b, b] / root
    curve.constant += problem.half_log_determinants[step] + math.log(determinant)


@inner
def condition(
    problem: Problem, j: int, curve: Curve, group_variance: float, scratch: Floats
) -> None:
    """Fill in expert j's `curve` from its `free` parameters."""
    constrain(problem, curve, problem.dimensions)
    curve.zone = 0
    for k in range(problem.zone_edges.shape[1]):
        curve.zone += curve.free[PRECISION] > problem.zone_edges[j, k]
    answers = problem.answers[j, int(curve.zone)]
    variance, noise = curve.values[VARIANCE], curve.values[NOISE]
    total = variance + noise + group_variance if problem.link == UNIFORM else 1.0
    curve.gain, curve.noise = 1 / math.sqrt(total), math.sqrt(noise / total)
    noise /= total
    precision, log_precision = curve.values[PRECISION], curve.free[PRECISION]
    constant = 0.0
    for i in range(answers.shape[1]):
        eta = precision * answers[FACTOR, i]
        site = answers[SITE_SLOPE, i] * (eta + SITE_BASE)
        constant += answers[ANSWERED, i] * log_gamma_pair(eta, 1.0) - log(1 + site * noise) / 2
        scratch[FIRST, i] = site / (1 + site * noise)
    for i in range(answers.shape[1]):
        mean = answers[SITE_MEAN, i] + answers[SITE_DRIFT, i] * log_precision
        scratch[SECOND, i] = scratch[FIRST, i] * (mean - problem.polynomials[-1, i])
    curve.constant += constant
    terms = curve.pull.shape[0]
    project(problem.polynomials, scratch[FIRST], curve.moments)
    project(problem.polynomials, scratch[SECOND], curve.pull)
    # A product of two Chebyshev polynomials is the mean of two others.
    for a in range(terms):
        for b in range(terms):
            curve.information[a, b] = (curve.moments[a + b] + curve.moments[abs(a - b)]) / 2
    factorise(problem, curve, variance / total)


@inner
def project(matrix: Floats, vector: Floats, out: Floats) -> None:
    """`out` = the first rows of `matrix` times `vector`, four rows at a time."""
    for a in range(0, len(out), 4):
        first = second = third = fourth = 0.0
        for i in range(len(vector)):
            first += matrix[a, i] * vector[i]
            second += matrix[a + 1, i] * vector[i]
            third += matrix[a + 2, i] * vector[i]
            fourth += matrix[a + 3, i] * vector[i]
        out[a], out[a + 1], out[a + 2], out[a + 3] = first, second, third, fourth


@inner
def centre(curve: Curve, group: Floats) -> None:
    """Set `coefficients` to the Gaussian's mean given the group's, in units of scores."""
    for a in range(curve.pull.shape[0]):
        total = curve.pull[a]
        for b in range(curve.pull.shape[0]):
            total -= curve.information[a, b] * curve.gain * group[b]
        for b in range(a):
            total -= curve.factor[a, b] * curve.coefficients[b]
        curve.coefficients[a] = total * curve.factor[a, a]


@inner
def place_curve(curve: Curve, group: Floats, scores: Floats) -> float:
    """Set `coefficients` from scores, and return the weight of all but the answers."""
    terms = curve.pull.shape[0]
    centre(curve, group)
    for a in range(terms - 1, -1, -1):
        total = curve.coefficients[a] + scores[a]
        for b in range(a + 1, terms):
            total -= curve.factor[b, a] * curve.coefficients[b]
        curve.coefficients[a] = total * curve.factor[a, a]
    squares = 0.0
    for a in range(terms):
        total = 0.0
        for b in range(terms):
            total += curve.prior[a, b] * curve.coefficients[b]
        squares += scores[a] ** 2 - total * curve.coefficients[a]
    return float(curve.constant + squares / 2)


@inner
def find_scores(curve: Curve, group: Floats, coefficients: Array, scores: Floats) -> None:
    """The inverse of `place_curve`. It overwrites the curve's own coefficients."""
    terms = curve.pull.shape[0]
    centre(curve, group)
    for a in range(terms):
        total = coefficients[a] / curve.factor[a, a] - curve.coefficients[a]
        for b in range(a + 1, terms):
            total += curve.factor[b, a] * coefficients[b]
        scores[a] = total


@inner
def place_answers(
    problem: Problem,
    j: int,
    curve: Curve,
    group: Floats,
    scores: Floats,
    scratch: Floats,
    weights: Floats,
) -> float:
    """Set the latent values from the random effects' scores, and weigh each. Returns the sum."""
    answers = problem.answers[j, int(curve.zone)]
    seeds, noise = answers.shape[1], curve.noise
    precision, log_precision = curve.values[PRECISION], curve.free[PRECISION]
    latent, means = scratch[LATENT], scratch[FIRST]
    for i in range(seeds):
        total = problem.polynomials[-1, i]
        for a in range(curve.pull.shape[0]):
            total += (curve.coefficients[a] + curve.gain * group[a]) * problem.polynomials[a, i]
        means[i] = total
    for i in range(seeds):
        site = answers[SITE_SLOPE, i] * (precision * answers[FACTOR, i] + SITE_BASE)
        mean = answers[SITE_MEAN, i] + answers[SITE_DRIFT, i] * log_precision
        spread = 1 / math.sqrt(1 + site * noise * noise)
        effect = spread * (scores[i] + spread * noise * site * (mean - means[i]))
        latent[i] = means[i] + noise * effect
        weights[i] = (scores[i] ** 2 - effect**2) / 2
    apply_link(problem.link, latent, means)
    total = 0.0
    for i in range(seeds):
        eta = precision * answers[FACTOR, i]
        kernel = beta_kernel(means[i], eta, answers[LOG_ESTIMATE, i], answers[LOG_REST, i])
        weights[i] += answers[ANSWERED, i] * kernel
        total += weights[i]
    return float(total)


@inner
def gather(group: Curve, curve: Curve, solved: Floats) -> None:
    """Add what an expert's sites say about the group's curve, whatever the expert's own."""
    terms = curve.pull.shape[0]
    for a in range(terms):
        for b in range(terms):
            solved[a, b] = curve.information[a, b]
        solved[a, terms] = curve.pull[a]
        for c in range(a):
            for b in range(terms + 1):
                solved[a, b] -= curve.factor[a, c] * solved[c, b]
        for b in range(terms + 1):
            solved[a, b] *= curve.factor[a, a]
    for a in range(terms):
        total = curve.pull[a]
        for c in range(terms):
            total -= solved[c, a] * solved[c, terms]
        group.pull[a] += curve.gain * total
        for b in range(a + 1):
            total = curve.information[a, b]
            for c in range(terms):
                total -= solved[c, a] * solved[c, b]
            group.information[a, b] += curve.gain**2 * total
