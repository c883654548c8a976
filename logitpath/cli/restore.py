"""logitpath restore [RUN]"""

import argparse

from logitpath.errors import UserError
from logitpath.params.load import load_params
from logitpath.terminal import quick_imports


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "name",
        nargs="?",
        metavar="RUN",
        help="a deleted run (default: the deleted experiment, and the runs that were set aside)",
    )


def run(arguments: argparse.Namespace) -> None:

    experiment = load_params().track.experiment
    with quick_imports():
        from logitpath.tracking.location import Location
        from logitpath.tracking.outbox import send_refused
        from logitpath.tracking.runs import restore

    location = Location.here()
    if done := restore(location, experiment, arguments.name):
        print(done)
    arrivals = [] if arguments.name else send_refused(location, experiment)
    for arrival in arrivals:
        if not arrival.refusal:
            print(arrival.deleted or f"Delivered {arrival.name}.")
    if refusals := [arrival.refusal for arrival in arrivals if arrival.refusal]:
        raise UserError("\n".join(refusals))
    if not (done or arrivals):
        print(
            "No run is set aside. For a deleted one, give its name; `logitpath compare` has them."
        )
