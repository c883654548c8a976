"""Draw the figures, and write the report that holds them."""

from logitpath.stage import plot, stage


def main() -> None:
    with stage("plot") as (params, record):
        plot(params, record)


if __name__ == "__main__":
    main()
