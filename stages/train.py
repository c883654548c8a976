"""Fit the model, and cross-validate it with each fold learning its own terms and scales."""

from logitpath.stage import Basis, Prepared, stage, train


def main() -> None:
    with stage("train") as (params, record):
        train(Prepared.load(), Basis.load(), params, record).save()


if __name__ == "__main__":
    main()
