"""Against EXCALIBUR's own output, and against full results at ten digits."""

import csv
import json
import re
from dataclasses import replace
from functools import cache

from pytest import approx

from calibration_engine import classical
from calibration_engine.classical import Settings
from calibration_engine.formats import read_study
from elicitation_site.cli import main
from tests.support import REFERENCE, needs_reference

DELFT = REFERENCE / "delft"
COLUMNS = (
    *("calibration", "info_all", "info_seeds", "n_seeds"),
    *("weight_unnormalised", "weight_normalised", "q5", "q50", "q95"),
)
pytestmark = needs_reference


@cache
def study_of(case):
    return read_study(DELFT / "cases" / f"{case}.dtt")


@cache
def scored(case, weights, alpha):
    study, (kind, *given) = study_of(case), weights.split() or ["global"]
    if given:
        pairs = zip(study.experts, given, strict=True)
        study = replace(study, experts=tuple(replace(e, user_weight=float(w)) for e, w in pairs))
    return classical.score(
        study, Settings(kind, None if alpha == "optimised" else float(alpha or 0))
    )


def ours(row):
    study, scores = study_of(row["case"]), scored(row["case"], row["weights"], row["alpha"])
    dm = scores.chosen
    if row["kind"] == "dm_without_item":
        singles = classical.robustness(
            study, replace(scores.settings, leave="seeds")
        ).items.singles()
        return vars(singles[int(row["index"])])
    if row["kind"] == "dm":
        item = re.search(r"quantiles of item index (\d+)", row["where"])
        values = dm.quantiles_of(int(item[1])) if item else ()
        quantiles = dict(zip(COLUMNS[-3:], values, strict=False))
        return vars(dm) | quantiles | {"n_seeds": sum(dm.bins), "weight_unnormalised": dm.combined}
    weights = scores.unnormalised_weights(dm)
    e = int(row["index"]) if row["kind"] == "expert" else weights.index(max(weights))
    return vars(scores.experts[e]) | {
        "n_seeds": scores.experts[e].seeds_answered,
        "weight_unnormalised": weights[e],
        "weight_normalised": dm.weights[e],
    }


def test_every_reproducible_row_of_excaliburs_output_is_within_its_tolerance():
    rows = list(csv.DictReader((DELFT / "published.csv").read_text("utf-8").splitlines()))
    assert len(rows) > 600
    wrong = []
    for row in rows:
        got, (kind, size) = ours(row), row["tolerance"].split()
        for column in set(COLUMNS) - set(row["not_reproduced"].split()):
            tolerance = {"abs": 0, kind: float(size)}
            if row[column] and got[column] != approx(float(row[column]), **tolerance):
                wrong.append((*list(row.values())[:6], column, row[column], got[column]))
    assert wrong == []


def assert_holds(got, want, path):
    if isinstance(want, dict | list):
        assert isinstance(want, dict) or len(got) == len(want), path
        for key in want if isinstance(want, dict) else range(len(want)):
            assert_holds(got[key], want[key], f"{path}.{key}")
    else:
        floor = 0 if path.endswith(("calibration", "alpha")) else 1e-9
        assert abs(got - want) <= max(1e-6 * abs(want), floor), path


def test_the_command_gives_the_expected_results_for_every_study(capsys):
    files = sorted((DELFT / "expected").glob("*.json"))
    assert files
    for file in files:
        main(["classical", str(DELFT / "cases" / f"{file.stem}.dtt"), "--robustness", "--json"])
        assert_holds(json.loads(capsys.readouterr().out), json.loads(file.read_text()), file.stem)
