"""Deliver the stages' records as one MLflow run, whichever of them ran this time."""

from logitpath.layout import REPORT, STAGES
from logitpath.params.load import load_params
from logitpath.record import Record
from logitpath.terminal import short_errors
from logitpath.tracking.outbox import track


def main() -> None:
    with short_errors():
        records = [Record.load(stage) for stage in STAGES]
        name = track(load_params().track.experiment, records)
        print(f"The run is {name}. Read {REPORT}, or compare runs with `logitpath ui`.")


if __name__ == "__main__":
    main()
