from calibration_engine.formats import read_study
from elicitation_site.cli import main
from tests.engine.formats.samples import STUDY, TABLE


def convert(folder, source, target, *options):
    return main(["convert", str(folder / source), str(folder / target), *options])


def test_a_study_is_converted_by_the_names_of_its_files(tmp_path, capsys):
    (tmp_path / "a.csv").write_text(TABLE, "utf-8")
    assert convert(tmp_path, "a.csv", "b.xlsx") == convert(tmp_path, "b.xlsx", "c.dtt") == 0
    assert read_study(tmp_path / "c.rls").answers == STUDY.answers
    assert "no place for units, bounds" in capsys.readouterr().err


def test_a_faulty_answer_stops_it_unless_it_is_to_be_skipped(tmp_path, capsys):
    (tmp_path / "a.csv").write_text(TABLE.replace("0,0,5", "0,0,500"), "utf-8")
    assert convert(tmp_path, "a.csv", "b.json") == 1
    assert "a.csv, row 6, column K (q95)" in capsys.readouterr().err
    assert not (tmp_path / "b.json").exists()
    assert convert(tmp_path, "a.csv", "b.json", "--skip-faulty") == 0
    assert read_study(tmp_path / "b.json").answers[1][1] is None


def test_it_never_replaces_its_input_or_guesses_a_format(tmp_path):
    (tmp_path / "a.csv").write_text(TABLE, "utf-8")
    assert convert(tmp_path, "a.csv", "a.csv") == convert(tmp_path, "a.csv", "a.doc") == 1
    assert [path.read_text("utf-8") for path in tmp_path.iterdir()] == [TABLE]
