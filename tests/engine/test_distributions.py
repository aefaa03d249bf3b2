import numpy as np
import pytest
from scipy import stats

from calibration_engine import Beta, Distribution, Question, Scale
from calibration_engine.codec import pack, unpack
from calibration_engine.distributions import mixture


def piecewise(knots, probabilities, scale=Scale.UNIFORM):
    return Distribution(np.array(knots, float), np.array(probabilities, float), scale)


def test_cdf_quantiles_and_density_agree_on_a_lopsided_distribution():
    lopsided = piecewise([0, 1, 5], [0, 0.8, 1])
    assert lopsided.cdf([-1, 0.5, 3, 9]) == pytest.approx([0, 0.4, 0.9, 1])
    assert lopsided.quantiles([0.4, 0.9]) == pytest.approx([0.5, 3])
    assert lopsided.density([-1, 0, 1, 3, 6]) == pytest.approx([0, 0.8, 0.8, 0.05, 0])


def test_a_log_scale_is_log_uniform_between_knots():
    decades = piecewise(np.log([1, 100]), [0, 1], Scale.LOG)
    assert decades.quantiles(0.5) == pytest.approx(10)
    assert decades.cdf([-3, 0, 10]) == pytest.approx([0, 0, 0.5])
    assert decades.density([0, 20]) == pytest.approx([0, 1 / (20 * np.log(100))])


def test_a_quantile_is_the_smallest_value_that_reaches_its_level():
    assert piecewise([0, 1, 4, 5], [0, 0.5, 0.5, 1]).quantiles(0.5) == 1


@pytest.mark.parametrize(("alpha", "beta"), [(2, 7), (0.4, 3), (900, 4000)])
def test_a_beta_follows_scipy(alpha, beta):
    question = Question("q", lower=10, upper=30)
    exact = stats.beta(alpha, beta, loc=10, scale=20)
    distribution = Distribution.from_beta(Beta(alpha, beta), question)
    assert distribution.percentiles() == pytest.approx(exact.ppf(np.arange(1, 100) / 100))
    grid = np.linspace(10, 30, 777)
    assert distribution.cdf(grid) == pytest.approx(exact.cdf(grid), abs=1e-3)


def test_a_mixture_keeps_point_masses():
    pooled = mixture([piecewise([0, 0, 2], [0, 0.5, 1]), piecewise([1, 3], [0, 1])], [3, 1])
    assert pooled.cdf([-0.1, 0, 1, 2, 3]) == pytest.approx([0, 0.375, 0.5625, 0.875, 1])
    assert pooled.quantiles([0.1, 0.375]) == pytest.approx([0, 0])


def test_clipping_keeps_the_quantiles_inside_a_single_bound():
    clipped = piecewise([-2, 8], [0, 1]).clipped(Question("q", lower=0))
    assert clipped.quantiles([0.01, 0.2, 0.5, 1]) == pytest.approx([0, 0, 3, 8])


def test_rounding_never_takes_a_log_quantile_past_its_bound():
    question = Question("q", scale=Scale.LOG, lower=0.1, upper=100)
    assert Distribution.from_masses([0, 1], [1], question).quantiles(1) <= 100


def test_a_stored_distribution_comes_back_exactly():
    original = piecewise([0, 0.1, 1 / 3], [0, 0.7, 1], Scale.LOG)
    restored = unpack(pack(original), Distribution)
    assert restored.samples(5, seed=1).tolist() == original.samples(5, seed=1).tolist()
