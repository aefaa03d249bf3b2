"""`calibrant install-stan`: find or install CmdStan, and compile the model with it."""

from argparse import ArgumentParser, Namespace

from calibration_engine import gp


def add_arguments(parser: ArgumentParser) -> None:
    """It has none."""


def run(arguments: Namespace) -> None:
    print("Setting Stan up. The first time, this takes some minutes.")
    print(f"The Stan sampler is ready, with CmdStan in {gp.install_stan()}.")
