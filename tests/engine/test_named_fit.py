import numpy as np
import pytest
from scipy import stats

from calibration_engine import Distribution, Question, Scale
from calibration_engine.named_fit import best_fit, named_fits

LEVELS = np.linspace(1e-7, 1 - 1e-7, 4001)


def tabulated(reference, scale=Scale.UNIFORM):
    return Distribution(scale.forward(reference.ppf(LEVELS)), np.linspace(0, 1, 4001), scale)


@pytest.mark.parametrize(
    ("reference", "question", "family", "parameters"),
    [
        (stats.norm(-3e6, 2e3), Question("q"), "normal", [-3e6, 2e3]),
        (
            stats.lognorm(2.5, scale=1e-7),
            Question("q", scale=Scale.LOG),
            "lognormal",
            [np.log(1e-7), 2.5],
        ),
        (stats.gamma(0.6, scale=40), Question("q", lower=0), "gamma", [0.6, 40]),
        (stats.gamma(30, scale=0.1), Question("q"), "gamma", [30, 0.1]),
        (
            stats.beta(7, 0.8, -10, 50),
            Question("q", lower=-10, upper=40),
            "beta",
            [7, 0.8, -10, 40],
        ),
    ],
)
def test_a_named_distribution_is_recognised(reference, question, family, parameters):
    fit = best_fit(tabulated(reference, question.scale), question)
    assert fit.family == family
    assert list(fit.parameters.values()) == pytest.approx(parameters, rel=2e-3)
    assert fit.error < 1e-3


def test_the_error_is_the_largest_gap_between_the_cdfs():
    two_modes = Distribution(np.array([-9.0, -7, 3, 9]), np.array([0, 0.4, 0.45, 1]))
    (fit,) = named_fits(two_modes, Question("q", upper=9))
    normal, grid = stats.norm(*fit.parameters.values()), np.linspace(-50, 50, 100_001)
    assert fit.error == pytest.approx(
        np.abs(normal.cdf(grid) - two_modes.cdf(grid)).max(), abs=1e-4
    )
    assert fit.outside == pytest.approx(normal.sf(9))


def test_a_point_mass_counts_in_the_error():
    forecast = Distribution(np.array([0.0, 0, 5]), np.array([0, 0.4, 1]))
    fits = named_fits(forecast, Question("q", lower=0, upper=100))
    assert len(fits) == 4
    assert min(fit.error for fit in fits) >= 0.2


def test_a_single_value_has_no_fit():
    assert best_fit(Distribution(np.array([2.0, 2]), np.array([0.0, 1])), Question("q")) is None


def test_awkward_forecasts_give_finite_fits():
    generator = np.random.default_rng(3)
    for _ in range(60):
        knots = np.sort(generator.choice([0, 1e-90, 1e-9, 0.5, 1, 1e90], 5)) + np.arange(5) // 4
        levels = np.concatenate([[0], np.sort(generator.random(3)), [1]])
        question = Question("q", lower=0, upper=float(knots[-1]))
        for fit in named_fits(Distribution(knots, levels), question):
            assert np.isfinite([*fit.parameters.values(), fit.outside]).all()
            assert 0 <= fit.error <= 1
