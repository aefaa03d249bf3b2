"""The built-in sampler: Metropolis-Hastings chains, tuned during their warm-up."""

from dataclasses import dataclass

import numpy as np
from numpy.random import SeedSequence

from calibration_engine.gp import basis, density, moves, transport, tuning
from calibration_engine.gp.jit import in_threads
from calibration_engine.gp.results import CHAINS, PRECISION, Array, Block, Draws
from calibration_engine.gp.settings import Settings
from calibration_engine.progress import Progress, part_of
from calibration_engine.study import Floats

DRAWS_PER_CHAIN = 500
# Sweeps of each chain between one tuning and the next.
WARM_UP = (20, 30, 50, 100)
# The length of each attempt, relative to the first. Most that fail miss narrowly.
EFFORTS = (1, 2, 6, 20)
# Answers visited by one chain between two reports of progress.
_STRETCH = 500_000


@dataclass(frozen=True)
class Anchors:
    """A discrete prior for the truth of a block's first seed, which is then sampled too."""

    positions: Floats
    log_priors: Floats


def sample(
    block: Block,
    settings: Settings,
    seed: SeedSequence,
    attempt: int,
    progress: Progress,
    anchors: Anchors | None = None,
    draws: int = CHAINS * DRAWS_PER_CHAIN,
) -> Draws:
    chains = Chains(block, settings, seed, anchors)
    chains.warm_up(EFFORTS[attempt], part_of(progress, 0, 0.2))
    sweeps = EFFORTS[attempt] * (3 if settings.hierarchical else 2)
    _, parameters, coefficients, _ = chains.run(draws // CHAINS, sweeps, part_of(progress, 0.2, 1))
    return Draws(parameters.astype(np.float32), coefficients.astype(np.float32))


class Chains:
    def __init__(
        self, block: Block, settings: Settings, seed: SeedSequence, anchors: Anchors | None = None
    ) -> None:
        self.settings = settings
        self.problem = _problem(block, settings, anchors or Anchors(np.empty(0), np.empty(0)))
        self.terms = basis.term_count(settings.priors)
        self.curve_count = len(block.experts) + (block.group is not None)
        self.rngs = [np.random.default_rng(each) for each in seed.spawn(CHAINS)]
        self.proposals = tuning.first_proposals(settings, len(block.experts) + 1)
        self.states = [self._first_state(rng) for rng in self.rngs]
        for j, rows in enumerate(self.problem.answers):
            tuning.guess_sites(settings.model, rows, self.proposals[j, 0, moves.CENTRE, PRECISION])

    def warm_up(self, effort: int, progress: Progress) -> None:
        ends = np.cumsum([0, *WARM_UP]) / sum(WARM_UP)
        for stage, draws in enumerate(WARM_UP):
            report = part_of(progress, ends[stage], ends[stage + 1])
            free, _, _, latent = self.run(draws, effort, report, with_latent=True)
            # The first stretch of each chain still shows where it started.
            settled = np.arange(len(free)) % draws >= draws // (2 if stage < 2 else 10)
            free, latent = free[settled], latent[settled]
            for j, rows in enumerate(self.problem.answers):
                tuning.tune_proposal(self.proposals[j], free[:, j, : self.problem.dimensions])
                self.problem.zone_edges[j] = tuning.tune_sites(
                    self.settings.model, rows, free[:, j, PRECISION], latent[:, j]
                )
            if self.settings.hierarchical:
                tuning.tune_proposal(self.proposals[-1], free[:, -1, :PRECISION])

    def run(
        self,
        draws: int,
        sweeps: int,
        progress: Progress,
        with_latent: bool = False,
        given: Draws | None = None,
    ) -> tuple[Floats, Floats, Floats, Floats]:
        """Unconstrained parameters, parameters, coefficients and latent values: [draw, ...]."""
        experts, _, _, seeds = self.problem.answers.shape
        free, parameters = np.zeros((2, CHAINS, draws, self.curve_count, 4))
        coefficients = np.zeros((CHAINS, draws, self.curve_count, self.terms))
        latent = np.zeros((CHAINS, draws * with_latent, experts, seeds))
        if given:
            free[:] = self._unconstrained(given.parameters).reshape(free.shape)
            coefficients[:] = given.coefficients.reshape(coefficients.shape)
        outputs = free, parameters, coefficients, latent
        stretch = max(1, _STRETCH // (sweeps * experts * (seeds + 30)))
        for start in range(0, draws, stretch):

            def advance(c: int, part: slice = slice(start, start + stretch)) -> None:
                # A chain that samples a truth writes its position into the polynomials.
                problem = self.problem._replace(polynomials=self.problem.polynomials.copy())
                own = problem, self.states[c], self.rngs[c], sweeps, given is not None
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
        rows, seeds, terms = len(self.proposals), self.problem.answers.shape[3], self.terms
        curves = np.zeros((rows, 2), transport.curve_type(terms))
        curves["gain"] = 1
        curves["free"][:, 0] = self.proposals[:, 0, moves.CENTRE] + rng.uniform(
            -1.5, 1.5, (rows, 4)
        )
        return moves.Chain(
            slot=np.zeros(rows, np.int64),
            curves=curves,
            weights=np.zeros((rows, 2)),
            answer_weights=np.zeros((rows, 2, seeds)),
            scores=rng.standard_normal((rows, terms)),
            effect_scores=np.zeros((rows, seeds)),
            group=np.zeros((2, terms)),
            proposals=self.proposals,
            anchor=rng.integers(max(len(self.problem.anchors), 1), size=1),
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


def _problem(block: Block, settings: Settings, anchors: Anchors) -> transport.Problem:
    priors, terms = settings.priors, basis.term_count(settings.priors)
    # Unanswered seeds fill the last vector instruction, which is quicker than a loose end.
    spare = -len(block.truths) % 4
    truths = np.pad(block.truths, (0, spare), constant_values=0.5)
    means = np.pad(block.means, ((0, 0), (0, spare)), constant_values=0.5)
    sizes = np.pad(block.sizes, ((0, 0), (0, spare)))
    answers = np.zeros((len(block.experts), 7, len(truths)))
    answers[:, transport.ANSWERED] = sizes > 0
    answers[:, transport.LOG_ESTIMATE] = np.log(means)
    answers[:, transport.LOG_REST] = np.log1p(-means)
    answers[:, transport.FACTOR] = density.precision_factors(settings, sizes)
    shape, scale = settings.precision_prior
    lengths = priors.inverse_length_min, priors.inverse_length_max
    table = [
        (priors.variance_scale, 0, priors.variance_max),
        (priors.inverse_length_scale, *lengths),
        (scale, shape, 0),
        (priors.noise_scale, 0, priors.noise_max),
    ]

    def columns(positions: Floats) -> Floats:
        offsets = density.offset(settings.model, positions)
        return np.vstack([basis.polynomials(positions, 2 * terms), offsets])

    return transport.Problem(
        settings.model.number,
        4 if settings.random_effect else 3,
        block.group is not None,
        np.array(table, dtype=np.float64),
        *basis.precision_table(*lengths, terms),
        columns(truths),
        columns(anchors.positions).T.copy(),
        anchors.log_priors,
        np.repeat(answers[:, None], tuning.ZONES + 1, axis=1),
        np.zeros((len(answers), tuning.ZONES)),
    )
