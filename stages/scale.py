"""Learn from the training rows how columns become terms, and each term's mean and scale."""

from logitpath.stage import Prepared, scale, stage


def main() -> None:
    with stage("scale") as (params, record):
        scale(Prepared.load(), params, record).save()


if __name__ == "__main__":
    main()
