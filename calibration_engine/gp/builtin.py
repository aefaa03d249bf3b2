"""The built-in sampler: it tunes the sites and proposals, and runs the chains."""

import numpy as np
from numpy.random import SeedSequence

from calibration_engine.gp import basis, density, moves, transport
from calibration_engine.gp.jit import in_threads
from calibration_engine.gp.results import CHAINS, PRECISION, Array, Block, Draws
from calibration_engine.gp.settings import Settings
from calibration_engine.progress import Progress, part_of
from calibration_engine.study import Floats

DRAWS_PER_CHAIN = 500
# Sweeps of each chain between one tuning and the next.
WARM_UP = (20, 30, 50, 100)
# Answers visited by one chain between two reports of progress.
_STRETCH = 500_000


def sample(
    block: Block, settings: Settings, seed: SeedSequence, attempt: int, progress: Progress
) -> Draws:
    """Each attempt runs three times as long as the one before."""
    effort = 3**attempt
    chains = Chains(block, settings, seed)
    chains.warm_up(effort, part_of(progress, 0, 0.2))
    sweeps = effort * (2 if block.group is None else 3)
    _, parameters, coefficients, _ = chains.run(DRAWS_PER_CHAIN, sweeps, part_of(progress, 0.2, 1))
    return Draws(parameters.astype(np.float32), coefficients.astype(np.float32))


class Chains:
    def __init__(self, block: Block, settings: Settings, seed: SeedSequence) -> None:
        self.block, self.settings = block, settings
        self.problem = _problem(block, settings)
        self.terms = basis.term_count(settings.priors)
        self.curve_count = len(block.experts) + (block.group is not None)
        self.rngs = [np.random.default_rng(each) for each in seed.spawn(CHAINS)]
        self.proposals = np.zeros((len(block.experts) + 1, 5, 4))
        shape, scale = settings.precision_prior
        self.proposals[:, 0] = -4, 0, np.log(shape * scale), -3
        self.proposals[:, 1:] = np.diag([2, 1.5, 0.7, 1.5])
        self.states = [self._first_state(rng) for rng in self.rngs]
        self._guess_sites(np.full(len(block.experts), shape * scale))

    def warm_up(self, effort: int, progress: Progress) -> None:
        ends = np.cumsum([0, *WARM_UP]) / sum(WARM_UP)
        for stage, draws in enumerate(WARM_UP):
            report = part_of(progress, ends[stage], ends[stage + 1])
            free, _, _, latent = self.run(draws, effort, report, with_latent=True)
            # The first stretch of each chain still shows where it started.
            settled = np.arange(len(free)) % draws >= draws // (2 if stage < 2 else 10)
            self._tune_proposals(free[settled])
            self._tune_sites(free[settled, : len(self.block.experts), PRECISION], latent[settled])

    def run(
        self,
        draws: int,
        sweeps: int,
        progress: Progress,
        with_latent: bool = False,
        given: Draws | None = None,
    ) -> tuple[Floats, Floats, Floats, Floats]:
        """Unconstrained parameters, parameters, coefficients and latent values: [draw, ...]."""
        experts, _, seeds = self.problem.answers.shape
        free, parameters = np.zeros((2, CHAINS, draws, self.curve_count, 4))
        coefficients = np.zeros((CHAINS, draws, self.curve_count, self.terms))
        latent = np.zeros((CHAINS, draws * with_latent, experts, seeds))
        if given:
            free.flat, coefficients.flat = self._unconstrained(given.parameters), given.coefficients
        outputs = free, parameters, coefficients, latent
        stretch = max(1, _STRETCH // (sweeps * experts * (seeds + 30)))
        for start in range(0, draws, stretch):

            def advance(c: int, part: slice = slice(start, start + stretch)) -> None:
                own = self.problem, self.states[c], self.rngs[c], sweeps, given is not None
                moves.advance(*own, *(each[c, part] for each in outputs))

            progress(start / draws, "Sampling")
            list(in_threads(advance, range(CHAINS)))
        a, b, c, d = (each.reshape(CHAINS * each.shape[1], *each.shape[2:]) for each in outputs)
        return a, b, c, d

    def redraw(self, draws: Draws, progress: Progress) -> Draws:
        """For each draw of the group's curve, another draw of its experts given that curve."""
        count = len(draws.parameters) // CHAINS
        _, parameters, coefficients, _ = self.run(count, 1, progress, given=draws)
        return Draws(parameters.astype(np.float32), coefficients.astype(np.float32))

    def _first_state(self, rng: np.random.Generator) -> moves.Chain:
        rows, seeds, terms = len(self.proposals), self.problem.answers.shape[2], self.terms
        curves = np.zeros((rows, 2), transport.curve_type(terms))
        curves["gain"] = 1
        curves["free"][:, 0] = self.proposals[:, 0] + rng.uniform(-1.5, 1.5, (rows, 4))
        return moves.Chain(
            slot=np.zeros(rows, np.int64),
            curves=curves,
            weights=np.zeros((rows, 2)),
            answer_weights=np.zeros((rows, 2, seeds)),
            scores=rng.standard_normal((rows, terms)),
            effect_scores=np.zeros((rows, seeds)),
            group=np.zeros((3, terms)),
            proposals=self.proposals,
            scratch=np.zeros((3, seeds)),
            new_scores=np.zeros(max(seeds, terms)),
            solved=np.zeros((terms, terms + 1)),
        )

    def _unconstrained(self, parameters: Array) -> Floats:
        _, low, high = self.problem.priors.T
        with np.errstate(all="ignore"):
            share = np.clip((parameters - low) / (high - low), 1e-16, 1 - 1e-7)
            free = np.log(share / (1 - share))
            free[..., PRECISION] = np.log(parameters[..., PRECISION])
        return np.asarray(np.clip(free, -moves.FREE_LIMIT, moves.FREE_LIMIT))

    def _tune_proposals(self, free: Floats) -> None:
        centre = free.mean(axis=0)
        deviations = (free - centre).transpose(1, 2, 0)
        covariance = deviations @ deviations.transpose(0, 2, 1) / len(free)
        # A little of the last proposal keeps one that never moved from collapsing.
        last = self.proposals[: self.curve_count, 1:]
        covariance = 0.9 * covariance + 0.05 * last @ last.transpose(0, 2, 1)
        self.proposals[: self.curve_count, 0] = centre
        self.proposals[: self.curve_count, 1:] = np.linalg.cholesky(covariance)

    def _guess_sites(self, precisions: Floats) -> None:
        rows = self.problem.answers.transpose(1, 0, 2)
        eta = precisions[:, None] * rows[transport.FACTOR]
        estimates = np.exp(rows[transport.LOG_ESTIMATE])
        latent, spread = density.rough_inverse(self.settings.model, estimates, eta)
        slope = rows[transport.ANSWERED] / (spread**2 * (eta + transport.SITE_BASE))
        rows[transport.SITE_SLOPE] = slope
        rows[transport.SITE_MEAN] = latent - rows[transport.OFFSET]
        rows[transport.SITE_DRIFT] = 0

    def _tune_sites(self, log_precisions: Floats, latent: Floats) -> None:
        """Regress each likelihood's gradient on the latent value and log ρ, over recent draws."""
        self._guess_sites(np.exp(log_precisions.mean(axis=0)))
        for j, rows in enumerate(self.problem.answers):
            values, rho = latent[:, j], log_precisions[:, j, None]
            eta = np.exp(rho) * rows[transport.FACTOR]
            guess = rows[transport.SITE_SLOPE]
            step = 1e-2 * values.std(axis=0) + 1e-9
            means = density.mean_at(self.settings.model, [values - step, values + step])
            below, above = density.log_likelihood(means, eta, np.exp(rows[transport.LOG_ESTIMATE]))
            gradient = (above - below) / (2 * step * (eta + transport.SITE_BASE))

            shift = rho - rho.mean()
            along = shift.T / (np.sum(shift**2) + 1e-9)
            value_trend, gradient_trend = (along @ values)[0], (along @ gradient)[0]
            rest = values - values.mean(axis=0) - shift * value_trend
            slope = -np.sum(rest * gradient, axis=0) / (np.sum(rest**2, axis=0) + 1e-30)
            # A likelihood can be flat or convex where the posterior lies; a site can't.
            slope = np.maximum(slope, 0.02 * guess + 1e-9)
            drift = value_trend + gradient_trend / slope
            mean = values.mean(axis=0) + gradient.mean(axis=0) / slope - drift * rho.mean()
            rows[transport.SITE_SLOPE] = slope * rows[transport.ANSWERED]
            rows[transport.SITE_MEAN] = mean - rows[transport.OFFSET]
            rows[transport.SITE_DRIFT] = drift


def _problem(block: Block, settings: Settings) -> transport.Problem:
    priors, terms = settings.priors, basis.term_count(settings.priors)
    # Unanswered seeds fill the last vector instruction, which is quicker than a loose end.
    spare = -len(block.truths) % 4
    truths = np.pad(block.truths, (0, spare), constant_values=0.5)
    means = np.pad(block.means, ((0, 0), (0, spare)), constant_values=0.5)
    sizes = np.pad(block.sizes, ((0, 0), (0, spare)))
    answers = np.zeros((len(block.experts), 8, len(truths)))
    answers[:, transport.ANSWERED] = sizes > 0
    answers[:, transport.LOG_ESTIMATE] = np.log(means)
    answers[:, transport.LOG_REST] = np.log1p(-means)
    answers[:, transport.FACTOR] = density.precision_factors(settings, sizes)
    answers[:, transport.OFFSET] = density.offset(settings.model, truths)
    shape, scale = settings.precision_prior
    lengths = priors.inverse_length_min, priors.inverse_length_max
    table = [
        (priors.variance_scale, 0, priors.variance_max),
        (priors.inverse_length_scale, *lengths),
        (scale, shape, 0),
        (priors.noise_scale, 0, priors.noise_max),
    ]
    return transport.Problem(
        settings.model.number,
        4 if settings.random_effect else 3,
        block.group is not None,
        np.array(table, dtype=np.float64),
        *basis.precision_table(*lengths, terms),
        basis.polynomials(truths, 2 * terms),
        answers,
    )
