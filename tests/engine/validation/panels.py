"""Simulated panels, and changes to them."""

from dataclasses import replace

import numpy as np

from calibration_engine.simulate import Design, simulate
from calibration_engine.study import Expert, Quantiles, Question, Study

LEVELS = (0.05, 0.5, 0.95)


def panel(**design):
    return simulate(Design(**{"levels": LEVELS, "seeds": 8, "shared_error": 0.4} | design)).study


def changed(study, which=None, **fields):
    """With these fields set on the questions at the indices `which`, or on all."""
    questions = [
        replace(question, **fields) if which is None or q in which else question
        for q, question in enumerate(study.questions)
    ]
    return replace(study, questions=tuple(questions))


def unbounded(study, which=None):
    return changed(study, which, lower=None, upper=None)


def converted(study, convert, **fields):
    """With every value of question q replaced by convert(value, q)."""

    def question(old, q):
        values = {name: getattr(old, name) for name in ("lower", "upper", "truth")}
        known = {name: convert(value, q) for name, value in values.items() if value is not None}
        return replace(old, **known | fields)

    def answer(old, q):
        return old and Quantiles(old.levels, tuple(convert(value, q) for value in old.values))

    return Study(
        study.experts,
        tuple(question(old, q) for q, old in enumerate(study.questions)),
        tuple(tuple(answer(old, q) for q, old in enumerate(row)) for row in study.answers),
    )


def skipping(study, skips):
    """Without the answers for which skips(expert index, question index) is true."""
    rows = [
        tuple(None if skips(e, q) else answer for q, answer in enumerate(row))
        for e, row in enumerate(study.answers)
    ]
    return replace(study, answers=tuple(rows))


def from_medians(medians, truths, width=1.0, **fields):
    """Medians are [expert][question], and a truth of None makes a target."""
    experts = [Expert(f"E{e}") for e in range(len(medians))]
    questions = [Question(f"Q{q}", truth=truth, **fields) for q, truth in enumerate(truths)]
    answers = {
        (f"E{e}", f"Q{q}"): Quantiles(LEVELS, (median - width, median, median + width))
        for (e, q), median in np.ndenumerate(medians)
    }
    return Study.of(experts, questions, answers)
