import numpy as np
import pytest

from calibration_engine import Distribution, Question, StudyError
from calibration_engine.formats import fit_table, percentile_table, sample_table, to_csv

UNIFORM = Distribution(np.array([0.0, 200]), np.array([0.0, 1]))
FORECASTS = [(Question(id, "=Text", "t", lower=0, upper=200), UNIFORM) for id in ("a", "b")]


def test_percentiles_run_from_the_first_to_the_ninety_ninth():
    table = percentile_table(FORECASTS)
    assert table.rows[0][3:] == pytest.approx(range(2, 200, 2))
    assert to_csv(table).splitlines()[1].startswith(b"a,'=Text,t,2")


def test_samples_repeat_with_their_seed_and_are_independent_between_questions():
    draws = np.array(sample_table(FORECASTS, 4000, seed=7).rows)
    assert draws.mean(axis=0) == pytest.approx([100, 100], abs=4)
    assert abs(np.corrcoef(draws.T)[0, 1]) < 0.06
    assert (np.array(sample_table(FORECASTS[1:], 4000, seed=7).rows)[:, 0] == draws[:, 1]).all()
    assert sample_table(FORECASTS, 5, seed=8).rows != sample_table(FORECASTS, 5, seed=7).rows


def test_too_many_samples_are_refused():
    with pytest.raises(StudyError, match="100,000"):
        sample_table(FORECASTS, 100_001)


def test_the_fit_of_a_uniform_forecast_is_beta_one_one():
    point = Distribution(np.array([1.0, 1]), np.array([0.0, 1]))
    table = fit_table([*FORECASTS[:1], (Question("c"), point)])
    fitted, single = (dict(zip(table.columns, row, strict=True)) for row in table.rows)
    assert (fitted["family"], fitted["upper"], single["error"]) == ("beta", 200, None)
    assert [fitted["value_1"], fitted["value_2"]] == pytest.approx([1, 1])
