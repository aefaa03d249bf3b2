import json
from dataclasses import replace

import pytest

from calibration_engine import Expert, Quantiles, Question, Scale
from calibration_engine.formats import (
    FileError,
    Format,
    Person,
    export,
    read_files,
    read_study,
    write_study,
)
from tests.engine.formats.samples import LEVELS, STUDY, problems, quantiles, read

PROJECT = """{
  "version": "1.2.2",
  "experts": {"A": {"name": "Expert A", "user_weight": 0.25}, "B": {"user_weight": NaN}},
  "items": {
    "x": {"realization": -1000, "scale": "uni", "question": "Low?", "unit": "m",
          "quantiles": [0.05, 0.5, 0.95], "bounds": [NaN, 9], "overshoots": [NaN, 0.5]},
    "y": {"realization": NaN, "scale": "log", "quantiles": [0.1, 0.9]}
  },
  "assessments": {"A": {"x": [1, 2, 3], "y": [4, 5]}, "B": {"x": [1, NaN, 3], "y": [NaN, NaN]}}
}"""


def test_a_project_is_read_with_its_bare_nans_and_quantiles_by_item():
    contents = read(PROJECT, "a.json")
    study = contents.study
    assert study.experts == (Expert("A", user_weight=0.25), Expert("B"))
    assert study.questions == (
        Question("x", "Low?", "m", upper=9, truth=-1000, levels=LEVELS),
        Question("y", scale=Scale.LOG, levels=(0.1, 0.9)),
    )
    assert study.answers == ((quantiles(1, 2, 3), Quantiles((0.1, 0.9), (4, 5))), (None, None))
    assert contents.people == {"A": Person("Expert A")}
    assert all(word in " ".join(contents.notes) for word in ("overshoot", "bounds", "B on x"))


def test_an_unversioned_project_names_each_values_level():
    project = {
        "experts": {"A": {"name": "A", "user weight": 2}},
        "items": {"x": {"realization": 1, "scale": "uni"}},
        "assessments": {"A": {"x": {"0.95": 3, "0.05": 1, "0.5": 2}}},
    }
    study = read(json.dumps(project), "a.json").study
    assert (study.experts[0].user_weight, study.answers) == (2, ((quantiles(1, 2, 3),),))


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("[1, 2, 3]", "[1, 2]", "item x, expert A: There are 2 values for 3"),
        ("[1, 2, 3]", "[3, 2, 1]", "Expert A, question x: Quantiles must not decrease"),
        ('"B": {"x"', '"C": {"x"', "name C"),
        ('"B": {"x"', '"A": {"x"', "stands twice"),
        ("[0.1, 0.9]", "[10, 90]", "between 0% and 100%"),
        ('"scale": "log",', '"scale": "log",,', "row 7"),
        ('"items"', '"things"', "`items`"),
    ],
)
def test_a_faulty_project_says_where(old, new, said):
    assert said in str(problems(PROJECT.replace(old, new), "a.json")[0])


def test_a_written_project_reads_back_whole():
    data = export(STUDY, Format.ANDURYL_JSON).files[".json"]
    assert read(data, "a.json").study == STUDY
    assert json.loads(data)["version"] == "1.2.1"


def test_the_two_csv_files_are_joined_by_item_id():
    items = b"ITEMID;Realization;Scale;Question\ny;;log;How far?\nx;2.5;uni;How many?\n"
    assessments = b"ExpertID,ItemID,0.05,0.5,0.95\nA,x,1,2,3\nA,y,4,5,6\nB,x,1,,3\n"
    contents = read_files([("answers.txt", assessments), ("items.txt", items)])
    assert contents.format == "Anduryl CSV"
    assert [(q.id, q.text, q.truth) for q in contents.study.questions] == [
        ("y", "How far?", None),
        ("x", "How many?", 2.5),
    ]
    assert contents.study.answers == ((quantiles(4, 5, 6), quantiles(1, 2, 3)), (None, None))
    with pytest.raises(FileError, match="row 3: Question y is not in the list"):
        read_files([("a.csv", assessments), ("i.csv", items.replace(b"\ny;", b"\nY;"))])


def test_the_written_csv_files_find_each_other(tmp_path):
    questions = [replace(q, lower=None, upper=None, truth=1.125) for q in STUDY.questions]
    study = replace(STUDY, questions=tuple(questions))
    write_study(study, tmp_path / "fish.csv", Format.ANDURYL_CSV)
    assert read_study(tmp_path / "fish-assessments.csv") == study
