"""The embedded broker: kombu's virtual transport over one SQLite table.

kombu's own SQL transport takes the write lock at every poll and never deletes a message. This one
is cheap enough to poll 50 times a second, and a message is gone once it is delivered.
"""

import json
import sqlite3
from functools import cached_property
from queue import Empty
from typing import Any

from kombu.transport import virtual


class Channel(virtual.Channel):
    @cached_property
    def database(self) -> sqlite3.Connection:
        client: Any = self.connection.client
        path = client.transport_options["path"]
        # kombu lends a channel to one thread at a time.
        database = sqlite3.connect(path, timeout=5, isolation_level=None, check_same_thread=False)
        database.executescript(
            """
            PRAGMA journal_mode=WAL;
            PRAGMA synchronous=NORMAL;
            CREATE TABLE IF NOT EXISTS message (id INTEGER PRIMARY KEY AUTOINCREMENT, queue, body);
            """
        )
        return database

    def _put(self, queue: str, message: object, **options: Any) -> None:
        insert = "INSERT INTO message (queue, body) VALUES (?, ?)"
        self.database.execute(insert, (queue, json.dumps(message)))

    def _get(self, queue: str, timeout: float | None = None) -> object:
        oldest = "SELECT id, body FROM message WHERE queue = ? ORDER BY id LIMIT 1"
        for key, body in self.database.execute(oldest, (queue,)).fetchall():
            # Of two workers that saw it, only one deletes it.
            if self.database.execute("DELETE FROM message WHERE id = ?", (key,)).rowcount:
                return json.loads(body)
        raise Empty

    def _size(self, queue: str) -> int:
        count = "SELECT count(*) FROM message WHERE queue = ?"
        return int(self.database.execute(count, (queue,)).fetchone()[0])

    def _purge(self, queue: str) -> int:
        return self.database.execute("DELETE FROM message WHERE queue = ?", (queue,)).rowcount

    def close(self) -> None:
        super().close()
        if database := vars(self).pop("database", None):
            database.close()


class Transport(virtual.Transport):
    Channel = Channel
    driver_type = driver_name = "sqlite"
    polling_interval = 0.02
    connection_errors = (*virtual.Transport.connection_errors, sqlite3.Error)
