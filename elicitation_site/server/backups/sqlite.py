import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from django.db import connection

MAGIC = b"SQLite format 3\0"


def dump(path: Path) -> None:
    with _open(_live()) as live, _open(path) as copy:
        live.backup(copy)
        copy.execute("PRAGMA journal_mode=DELETE")  # One file, which read-only media can hold.


def migrations_in(path: Path) -> set[tuple[str, str]]:
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as backup:
            # The integrity check misses a file that is cut short within its last page.
            is_cut = path.stat().st_size % backup.execute("PRAGMA page_size").fetchone()[0]
            if is_cut or backup.execute("PRAGMA integrity_check").fetchone() != ("ok",):
                return set()
            return set(backup.execute("SELECT app, name FROM django_migrations"))
    except sqlite3.DatabaseError:
        return set()


def load(path: Path) -> None:
    with (
        TemporaryDirectory(dir=_live().parent) as folder,
        _open(shutil.copyfile(path, Path(folder, "copy"))) as copy,
        _open(_live()) as live,
    ):
        if live.execute("SELECT 1 FROM sqlite_master WHERE name = 'sqlite_sequence'").fetchall():
            last_ids = "SELECT name, seq FROM sqlite_sequence"
            highest = dict(sorted([*copy.execute(last_ids), *live.execute(last_ids)]))
            copy.execute("DELETE FROM sqlite_sequence")
            copy.executemany("INSERT INTO sqlite_sequence VALUES (?, ?)", highest.items())
            copy.commit()
        copy.backup(live)


def _live() -> Path:
    return Path(connection.settings_dict["NAME"])


def _open(path: Path) -> closing[sqlite3.Connection]:
    return closing(sqlite3.connect(path, timeout=30))
