"""Before any work: check params.yaml, and note which code each stage will run."""

from logitpath.stage import check


def main() -> None:
    check()


if __name__ == "__main__":
    main()
