import numpy as np
import pytest

from calibration_engine import Quantiles, StudyError
from calibration_engine.simulate import Design, sigmoid_bias, simulate
from elicitation_site.cli import main


def errors(design):
    study = simulate(design).study
    truths = np.array([question.truth for question in study.questions])
    return truths, np.array([[answer.mean for answer in row] for row in study.answers]) - truths


def test_the_bias_runs_from_its_maximum_through_zero_to_its_negative():
    assert sigmoid_bias([0, 0.5, 1], 0.3) == pytest.approx([0.3, 0, -0.3])


def test_a_seed_repeats_its_study_and_another_does_not():
    assert simulate(Design(seed=4)) == simulate(Design(seed=4)) != simulate(Design(seed=5))


def test_targets_hide_their_truths():
    made = simulate(Design(experts=5, groups=2, seeds=3, targets=2, levels=(0.1, 0.9), upper=100))
    assert [e.group for e in made.study.experts] == ["G1", "G1", "G1", "G2", "G2"]
    assert [made.study.questions[q].id for q in made.study.targets] == list(made.truths)
    assert all(isinstance(answer, Quantiles) for answer in made.study.answers[0])
    assert all(1 <= truth <= 99 for truth in made.truths.values())


def test_estimates_scatter_about_the_biased_mean_with_the_beta_variance():
    truths, error = errors(Design(40, 1, 200, 0, bias=0.3, bias_spread=0, precision=15))
    mean = truths + sigmoid_bias(truths, 0.3)
    scores = (truths + error - mean) / np.sqrt(mean * (1 - mean) / 16)
    assert scores.mean() == pytest.approx(0, abs=0.04)
    assert scores.std() == pytest.approx(1, abs=0.03)


@pytest.mark.parametrize(("shared", "low", "high"), [(0, -0.1, 0.1), (1, 0.5, 1)])
def test_a_shared_error_correlates_the_experts(shared, low, high):
    _, error = errors(Design(2, 1, 1500, 0, 0, 0, precision=30, shared_error=shared))
    assert low < np.corrcoef(error)[0, 1] < high


@pytest.mark.parametrize("wrong", [{"experts": 0}, {"seeds": -1}, {"bias": 2}, {"precision": 0}])
def test_impossible_designs_are_refused(wrong):
    with pytest.raises(StudyError):
        Design(**wrong)


def test_the_command_leaves_an_existing_file_alone(tmp_path):
    study = tmp_path / "study.csv"
    study.write_text("a user's own study")
    assert main(["simulate", str(study)]) == 1
    assert study.read_text() == "a user's own study"
