from dataclasses import replace

import pytest

from calibration_engine import Beta, Expert, Quantiles, Question, Scale, Study, StudyError
from calibration_engine.formats import FileError, Format, export, read_files, read_study
from tests.engine.formats.samples import LEVELS, STUDY, quantiles

DTT = """\
* CLASS ASCII OUTPUT FILE. NQ=   3   QU=   5  50  95
    1      Zoë    1  log reduction UNI -1.38270E+0002  0.00000E+0000  4.70000E+0001   2 € a day
    1      Zoë    2         units1 LOG  1.00000E-0003  2.00000E+0000  3.00000E+0000
    1      Zoë    3       _item  3 uni \t7.00E+00\t8.00E+00\t9.00E+00

    2      007    1  log reduction UNI -9.99500E+0002 -9.99600E+0002 -9.99500E+0002
    2      007    2         units1 LOG  1.00000E+0000 -9.99500E+0002  3.00000E+0000
    2      007    3       _item  3 UNI -9.99000E+0002 -9.95000E+0002 -9.90000E+0002
"""
RLS = """\
    1       _item  3 -1.00000E+0003 UNI   Third
    7  log reduction -9.99600E+0002 UNI
"""


def pair(dtt=DTT, rls=RLS, encoding="cp1252"):
    return read_files([("a.dtt", dtt.encode(encoding)), ("a.rls", rls.encode(encoding))])


def through_files(study):
    written = export(study, Format.EXCALIBUR)
    return read_files([written.download("a")]).study, " ".join(written.notes)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-16"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_ids_are_found_by_position_whatever_they_contain(encoding, line_end):
    study = pair(DTT.replace("\n", line_end), RLS.replace("\n", line_end), encoding).study
    assert [expert.id for expert in study.experts] == ["Zoë", "007"]
    assert [(q.id, q.scale, q.text) for q in study.questions] == [
        ("log reduction", Scale.UNIFORM, "2 € a day"),
        ("units1", Scale.LOG, ""),
        ("_item  3", Scale.UNIFORM, "Third"),
    ]
    assert study.answers[0] == (
        quantiles(-138.27, 0, 47),
        quantiles(1e-3, 2, 3),
        quantiles(7, 8, 9),
    )


def test_realizations_are_matched_by_id_and_minus_1000_is_a_value():
    assert [question.truth for question in pair().study.questions] == [None, None, -1000]


def test_only_the_two_codes_are_missing_and_one_spoils_its_answer():
    contents = pair()
    assert contents.study.answers[1] == (None, None, quantiles(-999, -995, -990))
    assert "007 on units1" in contents.notes[0]


def test_experts_whose_ids_were_cut_to_the_same_stay_two():
    study = pair(DTT.replace("     Zoë", "Expert_0").replace("     007", "Expert_0")).study
    assert [expert.id for expert in study.experts] == ["Expert_0", "Expert_0 (2)"]


@pytest.mark.parametrize(
    ("dtt", "rls", "place", "cause"),
    [
        (DTT.replace("  units1", "_item  3"), RLS, ("a.rls", 1), "Several items"),
        (DTT, RLS.replace("UNI   Third", "LOG"), ("a.rls", 1), "scale"),
        (DTT.replace("NQ=   3", "NQ=   4"), RLS, ("a.dtt", 1), "NQ is 4"),
        (DTT.replace("  2.00000E+0000", ""), RLS, ("a.dtt", 3), "3 values"),
        (DTT.replace(" 1.00000E-0003", "-1.00000E-0003"), RLS, ("a.dtt", 3), "not above 0"),
        (DTT, "1 units1 2.0 LOG", ("a.rls", 1), "position 20"),
        (DTT, "    1       _item  3123.5 UNI", ("a.rls", 1), "position 20"),
    ],
)
def test_faults_name_their_line(dtt, rls, place, cause):
    with pytest.raises(FileError) as error:
        pair(dtt, rls)
    problem = error.value.problems[0]
    assert (problem.file, problem.row) == place
    assert cause in problem.message


def test_the_partner_file_is_found_in_any_letter_case_or_asked_for(tmp_path):
    (tmp_path / "STUDY.DTT").write_text(DTT, "cp1252")
    with pytest.raises(FileError, match=r"\.rls file is missing"):
        read_study(tmp_path / "STUDY.DTT")
    (tmp_path / "Study.RLS").write_text(RLS)
    assert read_study(tmp_path / "STUDY.DTT") == read_study(tmp_path / "Study.RLS") == pair().study


def test_files_are_written_in_excaliburs_own_layout():
    question = Question("x", truth=-5, levels=LEVELS)
    study = Study.of([Expert("A")], [question], {("A", "x"): quantiles(-138.27, 0, 0.05e-9)})
    files = export(study, Format.EXCALIBUR).files
    assert files[".dtt"] == (
        b"* CLASS ASCII OUTPUT FILE. NQ=   3   QU=   5  50  95\r\n"
        b"    1        A    1              x UNI -1.38270E+0002  0.00000E+0000  5.00000E-0011 \r\n"
    )
    assert files[".rls"] == b"    1              x -5.00000E+0000 UNI \r\n"


def test_writing_says_what_the_format_has_no_place_for():
    study, notes = through_files(STUDY)
    bare = tuple(replace(q, unit="", lower=None, upper=None) for q in STUDY.questions)
    assert study == replace(STUDY, questions=bare)
    assert "no place for units, bounds" in notes


def test_long_ids_stay_different_and_values_stay_exact():
    experts = [
        Expert(id) for id in ("Expert_001", "Expert_002", "Expert~1", "Expert_0", "魚", "鳥")
    ]
    answers = {(e.id, "x"): quantiles(n / 3, 1234567.8, 1e30) for n, e in enumerate(experts)}
    original = Study.of(experts, [Question("x", truth=0.1 + 0.2)], answers)
    study, notes = through_files(original)
    ids = [expert.id for expert in study.experts]
    assert ids == ["Expert~2", "Expert~3", "Expert~1", "Expert_0", "?~5", "?~6"]
    assert (study.answers, study.questions[0].truth) == (original.answers, 0.1 + 0.2)
    assert "Expert_001 to Expert~2" in notes


def test_a_value_that_is_the_missing_code_is_not_lost():
    study, notes = through_files(Study.of([Expert("A")], [Question("x", truth=-999.5)], {}))
    assert study.questions[0].truth == pytest.approx(-999.5, abs=1e-9)
    assert "were moved" in notes


def test_beta_answers_become_quantiles_and_levels_become_the_shared_ones():
    questions = [Question("x", lower=0, upper=10), Question("y", levels=(0.04, 0.25, 0.5))]
    questions.append(Question("z", levels=(0.04, 0.25)))
    answers = {("A", "x"): Beta(2, 1), ("A", "y"): Quantiles((0.04, 0.25, 0.5), (1, 2, 3))}
    study, notes = through_files(Study.of([Expert("A")], questions, answers))
    # The CDF of Beta(2, 1) is x².
    assert study.answers[0][0].values == pytest.approx((2, 5))
    assert study.answers[0][1] == Quantiles((0.04, 0.25), (1, 2))
    assert "Beta answers" in notes and "Only the quantiles at 4%, 25%" in notes
    with pytest.raises(StudyError, match="same quantiles"):
        through_files(Study.of([Expert("A")], [*questions, Question("w", levels=(0.9,))], {}))
