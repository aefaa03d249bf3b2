import re
import shlex
import subprocess
import sys
from importlib import import_module

from tests.examples import code_in
from tests.support import ROOT


def test_the_ten_lines_run_on_the_file_that_the_command_makes(tmp_path):
    def python(*arguments):
        return subprocess.check_output([sys.executable, *arguments], cwd=tmp_path, text=True)

    program, *arguments = shlex.split(code_in("library.md", "bash"))
    assert program == "calibrant"
    hidden = python("-m", "elicitation_site.cli", *arguments)
    example = code_in("library.md", "python")
    assert len(example.splitlines()) <= 10
    printed = python("-c", example)

    assert len(re.findall(r"calibration [01]\.\d+, information \d", printed)) == 6
    truths = dict(re.findall(r"^(T\d) +([\d.]+)$", hidden, re.MULTILINE))
    forecasts = re.findall(r"^(T\d): (\S+) \((\S+) to (\S+)\), .* = (\S+)$", printed, re.MULTILINE)
    assert [each[0] for each in forecasts] == list(truths) == ["T1", "T2", "T3"]
    for _, *numbers in forecasts:
        median, low, high, above = map(float, numbers)
        assert 0 <= low < median < high <= 100
        assert (above > 0.5) == (median > 50)


def test_the_map_names_only_what_exists():
    page = (ROOT / "docs" / "library.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| `([\w.]+)` \| (.*?) \|", page, re.MULTILINE)
    assert rows
    for module, names in rows:
        found = import_module(f"calibration_engine.{module}")
        assert [name for name in re.findall(r"`(\w+)`", names) if not hasattr(found, name)] == []
