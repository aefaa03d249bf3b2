import numpy as np

from calibration_engine.formats import read_study
from calibration_engine.validation import ComparisonSettings, compare
from tests.support import REFERENCE, needs_reference


@needs_reference
def test_it_beats_the_equal_pool_on_the_percentage_panels():
    settings = ComparisonSettings(gp=(), experts=False)
    results = [compare(read_study(f), settings) for f in (REFERENCE / "percent").glob("*.csv")]
    ours, pool = ([each.row(key) for each in results] for key in ("recommended", "linear_pool"))

    def total(rows, score):
        return np.concatenate([getattr(row, score) for row in rows]).sum()

    assert total(ours, "crps") <= 0.85 * total(pool, "crps")
    assert total(ours, "log_density") >= total(pool, "log_density")
    assert sum(row.hits(0.9) for row in ours) >= 0.82 * sum(row.count for row in ours)
