import numpy as np
import pytest
from scipy import optimize, stats

from calibration_engine import Beta, Quantiles, Question, Scale
from calibration_engine.beta_fit import closest_beta, closest_betas, fit_quantiles

LEVELS = (0.05, 0.5, 0.95)
PERCENT = Question("q", lower=0, upper=100)


@pytest.mark.parametrize("levels", [LEVELS, (0.1, 0.7), (0.05, 0.25, 0.5, 0.75, 0.95)])
def test_the_quantiles_of_a_beta_give_that_beta_back(levels):
    alpha, beta = np.exp(np.random.default_rng(0).uniform(-1, 7, (2, 500)))
    got = fit_quantiles(levels, stats.beta.ppf(levels, alpha[:, None], beta[:, None]))
    np.testing.assert_allclose(got[:2], [alpha, beta], rtol=1e-3)
    assert got[2].max() < 1e-4


@pytest.mark.parametrize("cuts", [(0.01, 0.49, 0.5), (0.1, 0.2, 0.7), (0.3, 0.9, 0.92)])
def test_no_beta_is_closer_to_a_lopsided_answer(cuts):
    def loss(log_shapes):
        masses = np.diff(stats.beta.cdf([0, *cuts, 1], *np.exp(log_shapes)))
        return -np.log(masses) @ [0.05, 0.45, 0.45, 0.05]

    best = optimize.minimize(loss, [0, 0], method="Nelder-Mead", options={"xatol": 1e-7})
    alpha, beta, misfit = np.ravel(fit_quantiles(LEVELS, [cuts]))
    assert [alpha, beta] == pytest.approx(np.exp(best.x), rel=1e-3)
    assert misfit == pytest.approx(np.abs(stats.beta.cdf(cuts, alpha, beta) - LEVELS).max())


@pytest.mark.parametrize(
    ("values", "low", "high"),
    [
        ((0, 0, 5), 0, 0.02),
        ((0, 0, 0), 0, 0.001),
        ((100, 100, 100), 0.999, 1),
        ((0, 50, 100), 0.499, 0.501),
        ((30, 30, 30), 0.299, 0.301),
        ((50, 50 + 1e-9, 50 + 2e-9), 0.499, 0.501),
        ((1e-7, 1e-6, 1e-5), 1e-8, 1e-7),
    ],
)
def test_ties_bounds_and_extremes_keep_their_place(values, low, high):
    assert low < closest_beta(Quantiles(LEVELS, values), PERCENT).beta.mean < high


def test_an_answer_that_no_beta_resembles_is_a_poor_fit():
    assert closest_beta(Quantiles(LEVELS, (1, 49, 50)), PERCENT).is_poor
    assert not closest_beta(Quantiles(LEVELS, (10, 20, 35)), PERCENT).is_poor


def test_a_lone_median_gives_a_vague_beta_with_that_median():
    beta = closest_beta(Quantiles((0.5,), (20,)), PERCENT).beta
    assert stats.beta.median(beta.alpha, beta.beta) == pytest.approx(0.2, abs=1e-4)
    assert beta.sample_size == pytest.approx(2)


def test_mixed_answers_come_back_in_order_on_their_own_scales():
    decades = Question("p", scale=Scale.LOG, lower=1e-10, upper=1)
    answers = [
        (Quantiles(LEVELS, (1e-9, 1e-5, 1e-1)), decades),
        (Beta(2, 3), PERCENT),
        (Quantiles((0.25, 0.75), (25, 75)), PERCENT),
    ]
    logged, given, flat = (each.beta for each in closest_betas(answers))
    assert logged.mean == pytest.approx(0.5, abs=1e-5)
    assert given == Beta(2, 3)
    assert (flat.alpha, flat.beta) == pytest.approx((1, 1), rel=1e-4)
