"""Score the test rows with intervals, choose the threshold, and write the finished model."""

from logitpath.stage import Prepared, Trained, evaluate, save_results, stage


def main() -> None:
    with stage("evaluate") as (params, record):
        model = evaluate(Prepared.load(), Trained.load(), params, record)
        save_results(model, record)


if __name__ == "__main__":
    main()
