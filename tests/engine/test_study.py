import math

import pytest

from calibration_engine import Beta, Expert, Quantiles, Question, Scale, Study, StudyError
from calibration_engine.codec import pack, unpack

LEVELS = (0.05, 0.5, 0.95)
SHARE = Question("share", lower=0, upper=100, truth=40)
MASS = Question("mass", scale=Scale.LOG)
ANSWERS = {("A", "share"): Beta(2, 3), ("B", "mass"): Quantiles(LEVELS, (1, 1, 50))}
STUDY = Study.of([Expert("A"), Expert("B")], [SHARE, MASS], ANSWERS)


@pytest.mark.parametrize(
    ("question", "answer", "cause"),
    [
        (SHARE, Quantiles(LEVELS, (5, 3, 9)), "must not decrease"),
        (SHARE, Quantiles(LEVELS, (5, 30, 101)), "above the upper bound"),
        (SHARE, Quantiles(LEVELS, (5, math.nan, 9)), "finite"),
        (SHARE, Quantiles((0.5, 0.05), (1, 2)), "levels must increase"),
        (SHARE, Beta(0, 1), "above 0"),
        (MASS, Quantiles(LEVELS, (0, 1, 2)), "log scale"),
        (MASS, Beta(1, 1), "needs both bounds"),
    ],
)
def test_an_impossible_answer_is_refused_by_expert_and_question(question, answer, cause):
    with pytest.raises(StudyError, match=f"Expert A, question {question.id}: .*{cause}"):
        Study.of([Expert("A")], [question], {("A", question.id): answer})


def test_exclusion_equals_absence():
    alone = Study.of([Expert("B")], [MASS], {("B", "mass"): ANSWERS["B", "mass"]})
    assert STUDY.without(["A"], ["share"]) == alone


def test_excluding_an_unknown_expert_is_refused():
    with pytest.raises(StudyError, match="no expert or question Z"):
        STUDY.without(["Z"])


def test_a_hidden_seed_is_a_target():
    assert (STUDY.seeds, STUDY.hiding(0).targets) == ([0], [0, 1])


def test_positions_go_through_logarithms_on_a_log_scale():
    question = Question("p", scale=Scale.LOG, lower=1e-4, upper=1)
    assert question.position(1e-3) == pytest.approx(0.25)
    assert question.value_at(0.5) == pytest.approx(0.01)


def test_a_stored_study_comes_back_whole():
    assert unpack(pack(STUDY), Study) == STUDY
