"""Deliver the stages' records as one MLflow run, whichever of them ran this time."""

from logitpath.stage import track


def main() -> None:
    track()


if __name__ == "__main__":
    main()
