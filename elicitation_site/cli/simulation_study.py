"""`calibrant simulation-study`: repeat Section 4.1 of Perälä et al. (2020)."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from calibration_engine.study import StudyError
from elicitation_site.cli.common import print_json, print_sections, progress_bar


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--repeats",
        type=int,
        default=10,
        help="data sets for each design (default: the paper's 10)",
    )
    parser.add_argument("--seed", type=int, default=1, help="the random seed")
    parser.add_argument("--figure", type=Path, metavar="FILE", help="draw it as PNG, SVG or PDF")
    parser.add_argument("--json", action="store_true", help="print every fit's scores as JSON")


def run(arguments: Namespace) -> None:
    from calibration_engine.figures.gp.experiment import save_figure, sections
    from calibration_engine.gp.experiment import simulation_study

    figure = arguments.figure
    if figure and not (
        figure.suffix.lower() in (".png", ".svg", ".pdf") and figure.parent.is_dir()
    ):
        raise StudyError("The figure needs a .png, .svg or .pdf file in a folder that exists.")
    with progress_bar() as progress:
        trials = simulation_study(arguments.repeats, arguments.seed, progress)
    if arguments.json:
        print_json({"trials": trials})
    else:
        print_sections(sections(trials))
    if figure:
        save_figure(trials, figure)
