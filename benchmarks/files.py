"""Reading and writing, beside Anduryl 1.2.2 and through the site: python benchmarks/files.py

The site runs in this process, on a SQLite file in a temporary folder. Anduryl is installed on first
use, as for classical.py. Each time is the best of three runs, or one run on the large panel.
"""

import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from classical import peer_python
from tabulate import tabulate

from calibration_engine.formats import Format, export, read_study, write_study
from calibration_engine.simulate import Design, simulate

SIZES = {"50 × 100": (50, 100, 3), "500 × 200": (500, 200, 1)}
ENDINGS = dict(zip(Format, (".csv", ".xlsx", ".dtt", ".json", "-assessments.csv"), strict=True))
PEER = """
import sys, timeit, anduryl
path = sys.argv[1]
def load():
    io = anduryl.Project().io
    if path.endswith(".csv"):
        io.import_csv(path, ";", path.replace("-assessments", "-items"), ";")
    elif path.endswith(".dtt"):
        io.load_excalibur(path, path[:-3] + "rls")
    else:
        io.load_json(path)
print(min(timeit.repeat(load, "gc.enable()", number=1, repeat=int(sys.argv[2]),
                        globals={"gc": __import__("gc")})))
"""


def best(runs, action, *arguments):
    seconds = []
    for _ in range(runs):
        start = time.perf_counter()
        action(*arguments)
        seconds.append(time.perf_counter() - start)
    return min(seconds)


def file_rows(study, runs, folder, python):
    for format, ending in ENDINGS.items():
        path = folder / f"study{ending}"
        writing, reading = best(runs, write_study, study, path), best(runs, read_study, path)
        assert read_study(path).answers == study.answers
        peer = ["", ""]
        if format not in (Format.CSV, Format.EXCEL):
            call = [python, "-I", "-c", PEER, path, str(runs)]
            theirs = float(subprocess.run(call, check=True, stdout=subprocess.PIPE).stdout)
            peer = [f"{theirs:.2f}", f"{theirs / reading:.1f}×"]
        yield [format.value, f"{writing:.2f}", f"{reading:.2f}", *peer]


def site_row(study, runs, client):
    from django.core.files.uploadedfile import SimpleUploadedFile

    def send(file, **fields):
        return client.post("/import/", {"files": SimpleUploadedFile(*file), **fields})

    def create(file):
        digest = re.search(r'name="digest" value="(\w+)"', send(file).text)[1]
        addresses = []

        def confirm():
            addresses.append(send(file, title="Benchmark", digest=digest, create="").url)

        return best(runs, confirm), addresses[0]

    table = export(study, Format.CSV).download("study")
    importing, panel = create(table)

    def download(page):
        return client.post(f"{panel}{page}", {"round": 1, "format": "csv"}).getvalue()

    archive = ("panel.zip", download("export/archive/"))
    downloads = [best(runs, download, page) for page in ("export/", "export/archive/")]
    return [best(runs, send, table), importing, *downloads, create(archive)[0]]


def signed_in_client(folder):
    os.environ.update(CALIBRANT_DATA=str(folder), DATABASE_URL="", REDIS_URL="", SITE_URL="")
    os.environ.update(DJANGO_SETTINGS_MODULE="elicitation_site.settings")
    import django
    from django.core.management import call_command
    from django.test import Client

    django.setup()
    call_command("migrate", verbosity=0)
    from elicitation_site.accounts.models import User

    client = Client(SERVER_NAME="localhost")
    client.force_login(User.objects.create(email="a@example.org", can_create_panels=True))
    return client


if __name__ == "__main__":
    default = Path(tempfile.gettempdir()) / "calibrant-anduryl-1.2.2"
    python = os.environ.get("CALIBRANT_ANDURYL_PYTHON") or peer_python(default)
    files, site = [], []
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as temporary:
        client = signed_in_client(temporary)
        for size, (experts, questions, runs) in SIZES.items():
            design = Design(experts, seeds=20, targets=questions - 20, levels=(0.05, 0.5, 0.95))
            study = simulate(design).study
            files += [[size, *row] for row in file_rows(study, runs, Path(temporary), python)]
            site.append([size, *site_row(study, runs, client)])
    columns = ["Panel", "Format", "Write (s)", "Read (s)", "Anduryl reads (s)", "Ratio"]
    print(tabulate(files, columns, "github", disable_numparse=True), end="\n\n")
    steps = ["Preview", "Import", "Export", "Write archive", "Import archive"]
    print(tabulate(site, ["Panel", *(f"{step} (s)" for step in steps)], "github", floatfmt=".2f"))
    sys.exit(0 if site[0][2] < 1 else "Importing 50 × 100 took more than 1 s.")
