"""`calibrant backup`: safe while the install is running."""

from argparse import ArgumentParser, Namespace
from datetime import datetime
from pathlib import Path

from elicitation_site.server import backups, install


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "file",
        type=Path,
        nargs="?",
        default=Path(),
        help="a new file, or a folder for one named after the time (default: this folder)",
    )
    install.add_data_argument(parser)


def run(arguments: Namespace) -> None:
    path = arguments.file
    if path.is_dir():
        path /= f"calibrant-{datetime.now():%Y%m%d-%H%M%S}.backup"
    with install.opened(arguments):
        install.require_existing()
        backups.write(path)
    print(path)
