from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from calibration_engine import Quantiles, Scale, Study
from calibration_engine.classical import Settings, score
from tests.engine.classical.plain import random_panel, summary


@pytest.fixture(params=range(30))
def study(request):
    seed = request.param
    return random_panel(seed, experts=2 + seed % 7, seeds=3 + seed % 8, whole=seed % 2 == 1)


def all_scores(study):
    scores = score(study)
    rows = sorted(scores.experts, key=lambda expert: expert.id) + list(scores.dms.values())
    numbers = [value for row in rows for value in summary(row)]
    return numbers + [dm.alpha for dm in scores.dms.values()]


def converted(study, convert):
    def answer(question, given):
        return given and Quantiles(given.levels, tuple(convert(question, v) for v in given.values))

    questions = [replace(q, truth=convert(q, q.truth)) if q.is_seed else q for q in study.questions]
    rows = (tuple(map(answer, study.questions, row)) for row in study.answers)
    return Study(study.experts, tuple(questions), tuple(rows))


def test_the_order_of_experts_and_questions_changes_no_score(study):
    random = np.random.default_rng(0)
    rows, columns = (random.permutation(len(each)) for each in (study.experts, study.questions))
    shuffled = Study(
        tuple(study.experts[e] for e in rows),
        tuple(study.questions[q] for q in columns),
        tuple(tuple(study.answers[e][q] for q in columns) for e in rows),
    )
    assert all_scores(shuffled) == approx(all_scores(study), 1e-9)


@pytest.mark.parametrize("factor", [3.7e-9, 1e12])
def test_a_change_of_unit_changes_no_score(study, factor):
    scaled = converted(study, lambda question, value: value * factor)
    assert all_scores(scaled) == approx(all_scores(study), 1e-8)


def test_a_shift_on_a_uniform_scale_changes_no_score(study):
    moved = converted(study, lambda q, value: value + 273.15 * (q.scale is Scale.UNIFORM))
    assert all_scores(moved) == approx(all_scores(study), 1e-8)


def test_an_expert_or_question_without_answers_is_as_good_as_absent(study):
    blank = (None,) * len(study.questions)
    answers = (blank, *((None, *row[1:]) for row in study.answers[1:]))
    emptied = score(replace(study, answers=answers))
    absent = score(study.without(["e0"], ["q0"]))
    for key, dm in absent.dms.items():
        assert summary(emptied.dms[key]) == approx(summary(dm), 1e-9)


@pytest.mark.parametrize("overshoot", [0, 0.1])
def test_quantiles_are_finite_and_ordered(study, overshoot):
    scores = score(study, Settings(overshoot=overshoot))
    for dm in scores.dms.values():
        assert np.isfinite(summary(dm)).all()
        for q in range(len(study.questions)):
            answered = any(
                w > 0 and a for w, a in zip(dm.weights, study.answers_to(q), strict=True)
            )
            values = dm.quantiles_of(q)
            assert (values is not None) == answered
            assert not answered or (np.isfinite(values).all() and (np.diff(values) > 0).all())
