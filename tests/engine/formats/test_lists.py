import pytest

from calibration_engine import Question, Scale
from calibration_engine.formats import (
    TEMPLATES,
    Details,
    FileError,
    read_experts,
    read_questions,
    to_csv,
    to_excel,
)
from tests.engine.formats.samples import read


def people(text, name=""):
    rows = read_experts(text, name).rows
    return [(row.person.name, row.person.email, row.expert.group) for row in rows]


def test_each_pasted_line_is_one_question_whatever_it_holds():
    rows = read_questions('"Large" fish, by weight; how many?\n\nHow far?\n').rows
    assert [(row.row, row.question) for row in rows] == [
        (1, Question("", '"Large" fish, by weight; how many?')),
        (3, Question("", "How far?")),
    ]


def test_questions_pasted_from_a_spreadsheet_keep_their_columns():
    (row,) = read_questions("Question\tScale\tTruth\tSource\nHow far?\tlog\t0,5\tA map").rows
    assert row.question == Question("", "How far?", scale=Scale.LOG, truth=0.5)
    assert row.details == Details(source="A map")


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("Expert A", [("Expert A", "", "")]),
        ("A, the first", [("A, the first", "", "")]),
        ("a@example.org", [("", "a@example.org", "")]),
        ('"A, Expert" <a@example.org>', [("A, Expert", "a@example.org", "")]),
        ("Expert A,a@example.org,Fishers", [("Expert A", "a@example.org", "Fishers")]),
        ("a@example.org; Expert A", [("Expert A", "a@example.org", "")]),
        ("Expert A\t\tFishers", [("Expert A", "", "Fishers")]),
        ("A <a@x.org>; B <b@x.org>", [("A", "a@x.org", ""), ("B", "b@x.org", "")]),
        ("Group;Expert;E-mail\nFishers;A;a@x.org", [("A", "a@x.org", "Fishers")]),
        (
            "Expert, A <a@x.org>\nExpert, B <b@x.org>",
            [("Expert, A", "a@x.org", ""), ("Expert, B", "b@x.org", "")],
        ),
    ],
)
def test_experts_are_read_as_people_list_them(line, expected):
    assert people(line) == expected


@pytest.mark.parametrize(
    ("reader", "text", "said"),
    [
        (read_experts, "A <a@x.org>\n\nB <A@x.org>", "row 3: “a@x.org” is already in row 1"),
        (read_experts, "name,email\nA,nowhere", r"row 2, column B \(email\)"),
        (read_experts, " \n", "empty"),
        (read_questions, "How far?\tkm", "need a header"),
        (read_questions, "text,lower,upper\nHow far?,5,1", r"row 2, column B \(lower\)"),
    ],
)
def test_a_faulty_list_names_its_row(reader, text, said):
    with pytest.raises(FileError, match=said):
        reader(text)


@pytest.mark.parametrize("write", [to_csv, lambda table: to_excel([table])], ids=["csv", "xlsx"])
def test_every_template_is_read_as_it_stands(write):
    long, beta, wide = (read(write(TEMPLATES[name])) for name in ("study", "beta", "wide"))
    assert (wide.study.questions, wide.study.answers) == (long.study.questions, long.study.answers)
    assert beta.study.answers[0][0].mean == pytest.approx(0.17)
    assert long.notes == beta.notes == wide.notes == ()
    questions = read_questions(write(TEMPLATES["questions"])).rows
    assert [(row.question.id, row.question.truth) for row in questions] == [
        ("S1", 18.5),
        ("T1", None),
    ]
    assert people(write(TEMPLATES["experts"]))[1] == ("Expert B", "b@example.org", "Fishers")
