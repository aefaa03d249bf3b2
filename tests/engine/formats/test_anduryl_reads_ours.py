"""Anduryl itself, in an environment of its own, reads what we write."""

import json
import math
import os
import subprocess

import pytest

from calibration_engine import Expert, Question, Scale, Study
from calibration_engine.formats import Format, read_study, write_study
from tests.engine.formats.samples import LEVELS, quantiles
from tests.support import REFERENCE

PYTHON = os.environ.get("CALIBRANT_ANDURYL_PYTHON")

pytestmark = pytest.mark.skipif(
    not PYTHON, reason="set CALIBRANT_ANDURYL_PYTHON to a Python that has Anduryl 1.2.2"
)

LOADER = """
import json, sys
import anduryl

for path in sys.argv[1:]:
    project = anduryl.Project()
    if path.endswith(".csv"):
        project.io.import_csv(path, ";", path.replace("-assessments", "-items"), ";")
    elif path.endswith(".dtt"):
        project.io.load_excalibur(path, path[:-3] + "rls")
    else:
        project.io.load_json(path)
    values = project.assessments.array.transpose(0, 2, 1).tolist()
    found = [project.items.realizations.tolist(), list(project.items.scales), values]
    with open(path + ".read", "w") as file:
        json.dump(found, file)
"""

OURS = Study.of(
    [Expert("Expert_001"), Expert("Expert_002")],
    [
        Question("a long name for an item", "Täler; or not", truth=1 / 3, levels=LEVELS),
        Question("T 1", scale=Scale.LOG, lower=0, upper=9, levels=LEVELS),
        Question("2", truth=-2, levels=LEVELS),
    ],
    {
        ("Expert_001", "a long name for an item"): quantiles(-1 / 7, 0, 1e20),
        ("Expert_001", "T 1"): quantiles(1e-9, 1.125, 2),
        ("Expert_002", "2"): quantiles(-3, -2, -1),
    },
)


def known(value):
    return None if math.isnan(value) else value


@pytest.mark.parametrize(
    ("format", "ending"),
    [
        (Format.EXCALIBUR, ".dtt"),
        (Format.ANDURYL_JSON, ".json"),
        (Format.ANDURYL_CSV, "-assessments.csv"),
    ],
)
def test_anduryl_finds_every_truth_scale_and_answer(format, ending, tmp_path):
    studies = [OURS, *map(read_study, sorted(REFERENCE.glob("delft/cases/*.dtt")))]
    paths = [tmp_path / f"{number}{ending}" for number in range(len(studies))]
    for study, path in zip(studies, paths, strict=True):
        write_study(study, path, format)
    environment = os.environ | {"QT_QPA_PLATFORM": "offscreen"}
    subprocess.run([PYTHON, "-c", LOADER, *paths], env=environment, check=True)
    for study, path in zip(studies, paths, strict=True):
        truths, scales, values = json.loads(path.with_name(f"{path.name}.read").read_text())
        assert list(map(known, truths)) == [question.truth for question in study.questions]
        assert scales == [question.scale for question in study.questions]
        found = [[tuple(v) if known(v[0]) is not None else None for v in row] for row in values]
        assert found == [[answer and answer.values for answer in row] for row in study.answers]
