"""logitpath ui"""

import argparse

from logitpath.params.load import load_params


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--port", type=int, help="default: 5050, or any free one if that is taken")


def run(arguments: argparse.Namespace) -> None:

    experiment = load_params().track.experiment
    from logitpath.tracking.location import Location
    from logitpath.tracking.ui import serve

    serve(Location.here(), experiment, arguments.port)
