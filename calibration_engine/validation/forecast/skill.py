"""Experts' weights from a proper score on the seeds, shrunk towards equality."""

import numpy as np

from calibration_engine.study import Floats
from calibration_engine.validation.forecast.answers import LEVELS
from calibration_engine.validation.forecast.probability import normalised

# A loss counts as at least this share of the panel's median, so one lucky hit decides nothing.
LOSS_FLOOR = 0.1
# Priors for the standard deviation of log losses: within an expert, and between experts.
LUCK, LUCK_COUNT = 0.75, 10
SKILL = 0.3 * np.exp(np.linspace(-2, 2, 17))
SKILL_LOG_PRIOR = -0.5 * (np.log(SKILL / 0.3) / 0.6) ** 2
# Weights go as the loss to the power −POWER. Independent errors would call for 2; the error
# that experts share makes their losses more alike than their own errors are.
POWER = 3.0


def log_weights(quantiles: Floats, truths: Floats) -> Floats:
    """From quantiles [seed, expert, LEVELS], NaN where skipped, to [seed + 1, expert].

    Row s is learnt without seed s, and the last row from all seeds.
    """
    errors = quantiles - truths[:, None, None]
    losses = (((errors > 0) - LEVELS) * errors).mean(axis=2)
    answered = ~np.isnan(losses)
    # An answer that nobody else gave can't be compared.
    answered &= answered.sum(axis=1, keepdims=True) > 1
    logs = np.log(losses + LOSS_FLOOR * np.nanmedian(losses, axis=1, keepdims=True))
    relative = np.where(answered, logs - np.nanmean(logs, axis=1, keepdims=True), 0.0)
    counts, totals = answered.sum(axis=0), relative.sum(axis=0)
    shrinkage = _luck_over_skill(counts, totals, float((relative**2).sum()))
    counts = np.vstack([counts - answered, counts])
    totals = np.vstack([totals - relative, totals])
    return np.asarray(-POWER * totals / (counts + shrinkage))


def _luck_over_skill(counts: Floats, totals: Floats, squares: float) -> float:
    """The ratio of the two variances, which acts as that many seeds of average performance."""
    counts, totals = counts[counts > 0], totals[counts > 0]
    # Centring each seed's losses takes one expert's worth of variance away.
    kept = 1 - 1 / max(len(counts), 2)
    within = squares - (totals**2 / counts).sum()
    luck = (within + LUCK_COUNT * LUCK**2) / (kept * (counts - 1).sum() + LUCK_COUNT)
    variances = SKILL[:, None] ** 2 + luck / counts
    fit = -0.5 * (kept * np.log(variances) + (totals / counts) ** 2 / variances).sum(axis=1)
    return float(luck / (normalised(SKILL_LOG_PRIOR + fit) @ SKILL**2))
