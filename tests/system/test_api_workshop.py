import shutil
import subprocess
from zipfile import ZipFile

from elicitation_site.accounts.models import User
from elicitation_site.api.tokens import create_token
from elicitation_site.panels.studies import study_of
from tests.examples import code_in
from tests.servers import Server, clean_environment
from tests.support import require


def test_the_workshop_in_the_docs_runs_as_it_stands(tmp_path, django_db_blocker):
    for program in ("bash", "curl", "jq"):
        require(shutil.which(program), program, f"apt-get install {program}")
    with Server(tmp_path) as server, server.connected(django_db_blocker):
        user = User.objects.create(email="chair@example.org", can_create_panels=True)
        given = {"API": f"{server.url}/api/v1", "TOKEN": create_token(user, "Docs")}
        run = subprocess.run(
            ["bash", "-euo", "pipefail", "-c", code_in("api.md", "bash")],
            env=clean_environment(**given, no_proxy="127.0.0.1"),
            cwd=tmp_path,
            capture_output=True,
            text=True,
            timeout=600,
        )
        assert (run.returncode, run.stderr) == (0, ""), run.stdout + server.log
        original, imported = (each.panel for each in user.memberships.order_by("panel_id"))
        study = study_of(original.rounds.get())
        assert {answer.values for answer in study.answers_to(1)} == {(4, 9, 16), (8, 14, 22)}
        assert study_of(imported.rounds.get()) == study
        assert original.analyses.get().is_published

    assert "T1: The median is" in run.stdout
    assert "The chance of a value above 15% is" in run.stdout
    assert len((tmp_path / "samples.csv").read_text().splitlines()) == 1001
    assert b"Pike in the 2030 catch" in ZipFile(tmp_path / "report.docx").read("word/document.xml")
    assert ZipFile(tmp_path / "panel.zip").testzip() is None
