import math
from dataclasses import replace

import msgspec
import numpy as np
import pytest
from pytest import approx
from scipy import stats

from calibration_engine import Beta, Expert, Quantiles, Question, Scale, Study, StudyError, codec
from calibration_engine.classical import Scores, Settings, decision_maker, held_out, score
from calibration_engine.classical.measures import log_chi_square_tail
from tests.engine.classical.plain import LEVELS, Plain, panel, random_panel, summary, with_counts

FIVE = (0.05, 0.25, 0.5, 0.75, 0.95)


@pytest.mark.parametrize("freedom", [1, 2, 3, 4, 5, 7, 25])
def test_the_chi_square_tail_is_exact_far_out(freedom):
    x = np.array([0, 1e-9, 0.3, 7, 90, 1199, 1201, 1350])
    assert log_chi_square_tail(x, freedom) == approx(stats.chi2.logsf(x, freedom), 1e-13, 1e-14)


@pytest.mark.parametrize(
    ("seed", "shape"),
    [
        *((seed, {}) for seed in range(6)),
        (6, {"levels": FIVE, "skipped": 0.4}),
        (7, {"levels": (0.2, 0.7)}),
        (8, {"experts": 95, "seeds": 4, "targets": 1}),
    ],
)
def test_every_decision_maker_equals_the_plain_computation(seed, shape):
    study = random_panel(seed, **shape)
    plain = Plain(study, overshoot=0.25, power=0.7)
    scores = score(study, Settings(alpha=0.02, overshoot=0.25, power=0.7))
    for expert, own in zip(scores.experts, plain.experts, strict=True):
        if expert.seeds_answered:
            assert summary(expert) == approx(plain.summary(own), 1e-9)
    assert len(scores.dms) == 6
    for key, dm in scores.dms.items():
        want = plain.decision_maker(dm.kind, None if key.endswith("_opt") else 0.02)
        assert summary(dm) == approx(plain.summary(want), 1e-9)
        for q, values in want.items():
            in_unit = study.questions[q].scale.inverse(values)
            assert dm.quantiles_of(q) == approx(in_unit, 1e-9)
            assert dm.distribution(study, q).quantiles(dm.levels[q]) == approx(in_unit, 1e-9)


def test_information_is_relative_to_the_intrinsic_range():
    # The truth stretches the span to 0–10, so the range is −1 to 11.
    [expert] = score(panel([[(0, 1, 4)]], [10])).experts
    terms = zip((0.05, 0.45, 0.45, 0.05), (1, 1, 3, 7), strict=True)
    assert expert.info_all == approx(sum(p * math.log(p * 12 / width) for p, width in terms))


def test_a_truth_equal_to_a_quantile_counts_below_it():
    assert score(panel([[(1, 2, 3)] * 3], [1, 2, 3])).experts[0].bins == (1, 1, 1, 0)


def test_a_perfectly_calibrated_expert_scores_one():
    study = panel([with_counts((1, 4, 4, 1))], [0] * 10, levels=(0.1, 0.5, 0.9))
    assert score(study).experts[0].calibration == approx(1, 1e-12)


def test_equally_calibrated_experts_enter_and_leave_together():
    for counts in [(1, 7, 4, 2), (3, 2, 8, 1), (0, 9, 3, 2), (2, 5, 6, 1)]:
        mirrored = [counts, counts[::-1], (counts[0], counts[2], counts[1], counts[3])]
        study = panel([*map(with_counts, mirrored)], [0] * 14)
        scores = score(study)
        assert len(scores.sweeps["global"].alpha) == 1
        highest = max(expert.calibration for expert in scores.experts)
        assert decision_maker(study, Settings(alpha=highest)).weights.all()


def test_the_best_decision_maker_need_not_pass_its_own_level():
    # Two sharp, well-calibrated experts whose pool is too wide, and a third who only blurs it.
    sharp = [with_counts((1, 4, 4, 1)), with_counts((1, 4, 4, 1))[::-1]]
    study = panel([*sharp, [(-900, 500, 900)] * 10], [0] * 10, levels=(0.1, 0.5, 0.9))
    dm = decision_maker(study)
    assert dm.weights.tolist() == approx([0.5, 0.5, 0])
    assert dm.calibration < dm.alpha == approx(1)


@pytest.mark.parametrize("median", [3.0, 7.0, 0.1, 1e5, 123.456])
def test_a_pool_of_one_is_that_expert_on_a_log_scale(median):
    answer = (median / 3, median, median * 7)
    scores = score(panel([[answer] * 4], [median] * 4, scale=Scale.LOG))
    for dm in scores.dms.values():
        assert dm.bins == (0, 4, 0, 0)
        assert summary(dm) == approx(summary(scores.experts[0]), 1e-12)
        assert dm.quantiles_of(0) == list(answer)


def test_identical_experts_pool_to_themselves_however_narrow_their_intervals():
    scores = score(panel([[(1e-30, 1e-29, 1), (0, 1e-12, 50)]] * 3, [0.5, 1]))
    for dm in scores.dms.values():
        assert summary(dm) == approx(summary(scores.experts[0]), 1e-12)


def test_a_truth_of_minus_1000_is_a_seed():
    assert score(panel([[(-2000, -999, 0)]], [-1000])).experts[0].bins == (0, 1, 0, 0)


def test_weights_survive_calibration_scores_that_underflow():
    study = panel([[(1, 2, 3)] * 400, [(1, 2, 3)] * 399 + [(-1, 1, 2)]], [0] * 400)
    scores = score(study)
    assert [expert.calibration for expert in scores.experts] == [0, 0]
    weights = scores.dms["global"].weights
    assert weights.sum() == approx(1) and 0 < weights[0] < 1e-3


def test_one_expert_with_few_seeds_lowers_everybodys_sample():
    full = with_counts((2, 3, 3, 2))
    scores = score(panel([full, full[:3] + [None] * 7, [None] * 10], [0] * 10))
    divergence = 0.4 * math.log(0.2 / 0.05) + 0.6 * math.log(0.3 / 0.45)
    assert scores.experts[0].calibration == approx(stats.chi2.sf(2 * 3 * divergence, 3))
    assert (scores.effective_seeds, scores.limiting_experts) == (3, ("e1",))
    assert scores.experts[2].calibration is None and scores.dms["global"].weights[2] == 0


def test_a_question_that_no_weighted_expert_answered_is_missing():
    good, poor = with_counts((0, 3, 3, 0)), with_counts((6, 0, 0, 0))
    study = panel([[*good, None], [*poor, (1, 2, 3)]], [0] * 6 + [None])
    dm = decision_maker(study, Settings(alpha=0.05))
    assert dm.quantiles_of(6) is None and dm.distribution(study, 6) is None
    assert dm.info_all == approx(dm.info_seeds)


def test_without_seeds_only_equal_weights_exist():
    scores = score(panel([[(0, 1, 2)], [(2, 3, 4)]], [None]))
    assert list(scores.dms) == ["equal"] and scores.chosen is None
    assert scores.dms["equal"].quantiles_of(0)[1] == approx(2)
    assert "seed" in scores.unavailable["global_opt"]


def test_when_nobody_passes_no_other_method_stands_in():
    study, settings = panel([with_counts((5, 0, 0, 0))], [0] * 5), Settings(alpha=0.05)
    assert score(study, settings).chosen is None
    with pytest.raises(StudyError, match="Nobody passes"):
        decision_maker(study, settings)


@pytest.mark.parametrize("overshoot", [0.1, 0])
@pytest.mark.parametrize(
    ("answer", "truth", "interval"),
    [((0, 0, 5), 0, 0), ((0, 0, 5), 1e-7, 2), ((0, 5, 5), 5, 1), ((5, 5, 5), 5, 0)],
)
def test_tied_quantiles_are_set_apart_without_changing_a_count(answer, truth, interval, overshoot):
    scores = score(panel([[answer]], [truth]), Settings(overshoot=overshoot))
    assert scores.tied_answers == 1
    for each in (scores.experts[0], scores.chosen):
        assert each.bins.index(1) == interval and 0 < each.info_all < 20
    assert scores.chosen.quantiles_of(0) == approx(answer, abs=0.011)


def test_calibration_uses_the_levels_that_all_seeds_share():
    questions = [Question("a", truth=1.5), Question("b", truth=1.5)]
    answers = {
        ("e", "a"): Quantiles(LEVELS, (0, 2, 4)),
        ("e", "b"): Quantiles(FIVE, (0, 1, 2, 3, 4)),
    }
    scores = score(Study.of([Expert("e")], questions, answers))
    assert scores.common_levels == LEVELS and scores.experts[0].bins == (0, 2, 0, 0)
    assert [scores.chosen.quantiles_of(q) for q in (0, 1)] == [[0, 2, 4], [0, 1, 2, 3, 4]]
    alone = [panel([[(0, 2, 4)]], [1.5]), panel([[(0, 1, 2, 3, 4)]], [1.5], FIVE)]
    want = np.mean([score(each).experts[0].info_all for each in alone])
    assert [scores.experts[0].info_all, scores.chosen.info_all] == approx([want, want])


@pytest.mark.parametrize("levels", [(), FIVE])
def test_a_beta_is_scored_through_its_quantiles(levels):
    question = Question("q", lower=10, upper=30, truth=12, levels=levels)
    scores = score(Study.of([Expert("e")], [question], {("e", "q"): Beta(2, 5)}))
    assert scores.chosen.quantiles_of(0) == approx(10 + 20 * stats.beta.ppf(levels or LEVELS, 2, 5))


def test_the_weight_columns_follow_the_glossary():
    scores = score(random_panel(1), Settings(alpha=0.1))
    kept = [e.calibration * e.info_seeds * (e.calibration >= 0.1) for e in scores.experts]
    assert 0 in kept and scores.unnormalised_weights(scores.chosen) == approx(kept)
    assert scores.chosen.weights == approx(np.divide(kept, sum(kept)))
    with_dm = np.array([*kept, scores.chosen.calibration * scores.chosen.info_seeds])
    assert scores.weights_with_dm(scores.chosen) == approx(with_dm / with_dm.sum())


@pytest.mark.parametrize("weights", ["equal", "global", "item"])
def test_a_held_out_truth_reaches_nothing(weights):
    study, settings = random_panel(2), Settings(weights)
    for seed, got in zip(study.seeds, held_out(study, settings), strict=True):
        hidden = study.hiding(seed)
        want = decision_maker(hidden, settings).distribution(hidden, seed)
        assert got is want is None or got.percentiles() == approx(want.percentiles())


def test_scores_survive_storage():
    study = random_panel(3)
    scores = score(study, msgspec.convert({"weights": "item", "alpha": 0.01}, Settings))
    stored = codec.unpack(codec.pack(scores), Scores)
    assert stored.experts == scores.experts
    assert stored.chosen.distribution(study, 0).quantiles(LEVELS) == approx(
        scores.chosen.quantiles[0]
    )


@pytest.mark.parametrize(
    "wrong",
    [{"alpha": 2}, {"power": 0}, {"overshoot": math.nan}, {"weights": "best"}, {"leave_out": 0}],
)
def test_impossible_settings_are_refused(wrong):
    with pytest.raises(StudyError):
        replace(Settings(), **wrong)
