"""Opening an install from the command line, and bringing it up to date."""

import os
import shutil
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import mkdtemp

import django
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management import call_command
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor
from django.test import override_settings

# Shipped beside the scripts that we use, and slow to compress.
UNUSED_STATIC_FILES = ["datasets", "templates", "widgetbundle.js", "*.map", "htm*-4*", "redoc"]


def add_data_argument(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--data",
        type=Path,
        metavar="DIR",
        help="the install's data folder (default: CALIBRANT_DATA, or else ./data)",
    )


@contextmanager
def opened(arguments: Namespace) -> Iterator[None]:
    """Set Django up. A wrong setting or an absent database is then a message, not a traceback."""
    if arguments.data:
        os.environ["CALIBRANT_DATA"] = str(arguments.data.resolve())
    os.environ["DJANGO_SETTINGS_MODULE"] = "elicitation_site.settings"
    try:
        django.setup()
    except (ImproperlyConfigured, ValueError) as error:
        raise OSError(f"A setting is wrong: {error}") from error
    settings.DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        yield
    except OperationalError as error:
        raise OSError(f"The database can't be used: {error}") from error


def migrate() -> None:
    executor = MigrationExecutor(connection)
    if executor.migration_plan(executor.loader.graph.leaf_nodes()):
        call_command("migrate", verbosity=0, skip_checks=True)


def collect_static_files() -> None:
    """Copy and compress them, once for each version."""
    root = Path(settings.STATIC_ROOT)
    if root.is_dir():
        return
    shutil.rmtree(root.parent, ignore_errors=True)
    root.parent.mkdir(exist_ok=True)
    # Built aside, so that an interrupted start leaves no half-filled folder in use.
    draft = Path(mkdtemp(dir=root.parent))
    with override_settings(STATIC_ROOT=draft):
        call_command("collectstatic", interactive=False, verbosity=0, ignore=UNUSED_STATIC_FILES)
    draft.rename(root)
