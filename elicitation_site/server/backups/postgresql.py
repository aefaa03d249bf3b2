import os
import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from django.db import connection

MAGIC = b"PGDMP"


def dump(path: Path) -> None:
    _run("pg_dump", "--format=custom", f"--file={path}", connected=True)


def migrations_in(path: Path) -> set[tuple[str, str]]:
    script = _run("pg_restore", "--data-only", "--table=django_migrations", "--file=-", path)
    rows = [line.split("\t") for line in script.splitlines() if "\t" in line]
    return {(app, name) for _, app, name, _ in rows}


def load(path: Path) -> None:
    # pg_restore's own --clean would leave the tables that were added after the backup.
    tables = ", ".join(map(connection.ops.quote_name, connection.introspection.table_names()))
    with connection.cursor() as cursor:
        cursor.execute(
            """
            SELECT format(
                'SELECT setval(s, greatest(nextval(s), %s)) FROM to_regclass(%L) s;',
                last_value, format('%I.%I', schemaname, sequencename)
            )
            FROM pg_sequences WHERE last_value IS NOT NULL AND schemaname = current_schema()
            """
        )
        keep_ids = "\n".join(row[0] for row in cursor.fetchall())
    with TemporaryDirectory() as folder:
        script = Path(folder, "restore.sql")
        _run("pg_restore", "--no-owner", "--no-privileges", f"--file={script}", path)
        steps = [f"--command=DROP TABLE {tables} CASCADE"] if tables else []
        steps += [f"--file={script}", f"--command={keep_ids}"]
        options = ("--no-psqlrc", "--single-transaction", "--set=ON_ERROR_STOP=1")
        _run("psql", *options, *steps, connected=True)


def _run(program: str, *arguments: str | Path, connected: bool = False) -> str:
    if not shutil.which(program):
        raise OSError(f"Backups of PostgreSQL need {program}: apt-get install postgresql-client")
    (_, *address), secrets = connection.client.settings_to_cmd_args_env(
        connection.settings_dict, ["--no-password"]
    )
    done = subprocess.run(
        [program, *arguments, *(address if connected else ())],
        env={**os.environ, **(secrets or {})},
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise OSError(f"{program} failed, and nothing was changed: {done.stderr.strip()}")
    return done.stdout
