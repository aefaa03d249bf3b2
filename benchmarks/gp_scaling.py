"""How the calibration model's time and memory grow, with all experts in one group.

python benchmarks/gp_scaling.py [EXPERTS,SEEDS,TARGETS ...]
"""

import resource
import sys
from concurrent.futures import ProcessPoolExecutor

from gp_speed import timed
from tabulate import tabulate

from calibration_engine import gp
from calibration_engine.simulate import Design, simulate

SIZES = [(60, 200, 100), (30, 200, 100), (60, 100, 100), (60, 200, 50), (60, 20, 10)]


def measure(size: tuple[int, ...]) -> list[object]:
    experts, seeds, targets = size
    study = simulate(Design(experts, 1, seeds, targets)).study
    gp.warm_up()
    fit, fitting, fit_cpu = timed(gp.fit, study)
    result, rest, rest_cpu = timed(gp.calibrate, study, fit=fit)
    # Linux counts in kilobytes, and macOS in bytes.
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    peak >>= 20 if sys.platform == "darwin" else 10
    checks = [result.attempts, int(result.diagnostics.effective_size), result.clean]
    return [*size, fitting, rest, fit_cpu + rest_cpu, peak, *checks]


if __name__ == "__main__":
    sizes = [tuple(map(int, each.split(","))) for each in sys.argv[1:]] or SIZES
    # A process for each size, so that each has a peak memory of its own.
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        rows = list(pool.map(measure, sizes))
    headers = ["Experts", "Seeds", "Targets", "Fit (s)", "Targets and curves (s)", "CPU (s)"]
    headers += ["Peak (MB)", "Runs", "Effective size", "Clean"]
    print(tabulate(rows, headers, "github", floatfmt=".1f"))
