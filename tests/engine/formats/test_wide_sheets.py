import pytest

from calibration_engine import Beta, Question, Scale
from calibration_engine.formats import Details, FileError, Person, read_files, read_path
from calibration_engine.formats.files import zipped
from tests.engine.formats.samples import LEVELS, problems, quantiles, read

ROWS = "A,1,2,3,10,20,30\nB,5,5,6,,,\ntruth,,4,,,,\n"
ANSWERS = ((quantiles(1, 2, 3), quantiles(10, 20, 30)), (quantiles(5, 5, 6), None))


@pytest.mark.parametrize(
    "header",
    [
        "expert,Q1_q5,Q1_q50,Q1_q95,Q2_q5,Q2_q50,Q2_q95",
        "Expert,Q1 5%,q1 50%,Q1 95%,Q2 5%,Q2 50%,Q2 95%",
        "expert,Q1 (P05),Q1 (median),Q1 (P95),Q2 [5th],Q2 [50th],Q2 [95th]",
        "expert,Q1_0.05,Q1_0.5,Q1_0.95,Q2.p5,Q2.p50,Q2.p95",
        "expert,5% Q1,50% Q1,95% Q1,5%_Q2,50%_Q2,95%_Q2",
        ",Q1,,,Q2,,\nexpert,5%,50%,95%,5%,50%,95%",
        "expert,Q1,Q1,Q1,Q2,Q2,Q2\n,q5,q50,q95,q5,q50,q95",
    ],
)
def test_one_row_per_expert_is_read_under_any_usual_header(header):
    contents = read(f"{header}\n{ROWS}")
    assert (contents.format, contents.study.answers) == ("Wide sheet", ANSWERS)
    assert [(q.id, q.truth) for q in contents.study.questions] == [("Q1", 4), ("Q2", None)]


def test_a_forms_export_takes_its_truths_from_a_list_of_questions():
    answers = (
        "Timestamp,Email Address,Name,Old fish - mean,Old fish - sample size\n"
        "noon,A@example.org,Expert A,25,8\n"
    )
    questions = b"id,text,lower,upper,truth\nS1,Old fish,0,100,30"
    contents = read_files([("form.csv", answers.encode()), ("questions.csv", questions)])
    assert contents.study.questions == (Question("S1", "Old fish", lower=0, upper=100, truth=30),)
    assert contents.study.answers == ((Beta(2, 6),),)
    assert contents.people == {"E01": Person("Expert A", "A@example.org")}
    with pytest.raises(FileError, match="Old fish is not in the list"):
        read_files([("form.csv", answers.encode()), ("q.csv", questions.replace(b"Old", b"Odd"))])


def test_a_row_of_averages_is_not_taken_for_an_expert():
    (problem,) = problems("expert,x_q5,x_q95\nA,1,2\nAverage,1,2")
    assert (problem.row, problem.column) == (3, "A (expert)")


def test_a_question_with_one_quantile_column_is_not_dropped_silently():
    assert "y_q50" in read("expert,x_q5,x_q95,y_q50\nA,1,2,3").notes[0]


QUESTIONNAIRE = """\
IDX,LABEL,SHORT Q,LONG Q_ENG,UNITS,SCALE,MINVAL,MAXVAL,REALIZATION,QUEST_TYPE,IDXMIN,IDXMAX,SUM50
1,1,Depth,How deep is the lake?,m,log,0,inf,40,seed,0,0,0
1,1,Depth,How deep will it be?,%,uni,0,100,0,target,1,2,100
2.0,2,"Dry, or not",Will it be dry?,%,uni,0,100,,target,1,2,100
"""


def answer_file(titles, *row):
    headings = [f'"{title} - {p}%ile (0;inf) [m]"' for title in titles for p in (5, 50, 95)]
    header = ",".join(["First Name,Last Name,Email address,Group(s)", *headings])
    return f"{header}\n{','.join(map(str, row))}\n".encode()


TARGETS = ["Depth", "Dry, or not"]
ELICIPY = {
    "questionnaire.csv": QUESTIONNAIRE.encode(),
    "seed/q_2031_01.csv": answer_file(["Depth"], "Expert,A,a@example.org,1;2", 1, 2, 3),
    "seed/q_2031_02.csv": answer_file(["Depth"], "Expert,A,b@example.org,2", 4, 5, 6),
    "seed/q_2031_03.csv": answer_file(["Depth"], "Expert,A,a@example.org,1;2", 7, 8, 9),
    "target/q_2031_04.csv": answer_file(TARGETS, "Exp.,A, A@Example.org,1;2", 1, 2, 3, 4, 5, 6),
}


def test_elicipy_experts_are_matched_by_address_and_their_last_answer_stands():
    contents = read_files([("all.zip", zipped(ELICIPY | {"__MACOSX/._seed.csv": b"\0"}))])
    study = contents.study
    assert study.questions[0] == Question("S1", "Depth", "m", Scale.LOG, 0, None, 40, "", LEVELS)
    assert [(q.id, q.truth) for q in study.questions[1:]] == [("T1", None), ("T2", None)]
    assert [(e.id, e.tags) for e in study.experts] == [("E01", ("1", "2")), ("E02", ("2",))]
    assert study.answers == (
        (quantiles(7, 8, 9), quantiles(1, 2, 3), quantiles(4, 5, 6)),
        (quantiles(4, 5, 6), None, None),
    )
    assert contents.people["E02"] == Person("Expert A", "b@example.org")
    assert contents.details["T2"] == Details("Will it be dry?", "", "T1 to T2")
    assert any("answered twice" in note for note in contents.notes)


def test_elicipys_folder_is_found_from_its_questionnaire(tmp_path):
    for name, data in ELICIPY.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(data)
    expected = read_files(ELICIPY.items())
    assert read_path(tmp_path) == read_path(tmp_path / "questionnaire.csv") == expected


def test_elicipys_answers_alone_ask_for_the_questionnaire():
    assert "questionnaire.csv" in problems(ELICIPY["seed/q_2031_01.csv"])[0].message
