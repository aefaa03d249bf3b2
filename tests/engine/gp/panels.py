"""Small studies for the calibration model's tests."""

from dataclasses import replace

import numpy as np

from calibration_engine import Study
from calibration_engine.simulate import Design, simulate

LEVELS = np.array([0.05, 0.25, 0.5, 0.75, 0.95])


def panel(experts=2, groups=1, seeds=8, targets=1, **options):
    return simulate(Design(experts, groups, seeds, targets, **options)).study


def with_question(study, q, **changes):
    questions = list(study.questions)
    questions[q] = replace(questions[q], **changes)
    return replace(study, questions=tuple(questions))


def with_answers(study, changes):
    """`changes` maps (expert index, question index) to an answer, or None to skip."""
    rows = [list(row) for row in study.answers]
    for (e, q), answer in changes.items():
        rows[e][q] = answer
    return Study(study.experts, study.questions, tuple(map(tuple, rows)))


def gap(one, other):
    """The largest difference between two posteriors' CDFs, at the first's quantiles."""
    return np.abs(other.distribution.cdf(one.distribution.quantiles(LEVELS)) - LEVELS).max()
