"""Score the test rows with intervals, choose the threshold, and write the finished model."""

from logitpath.evaluation.run import evaluate, flat_metrics, headline
from logitpath.files import write_json, write_text
from logitpath.layout import COEFFICIENTS, METRICS, MODEL
from logitpath.model.build import build_model
from logitpath.model.file import save
from logitpath.record import Record
from logitpath.stage import stage
from logitpath.table.encoding import Encoding
from logitpath.table.prepared import Prepared
from logitpath.training.trained import Trained


def main() -> None:
    with stage("evaluate") as (params, record):
        prepared, encoding, trained = Prepared.load(), Encoding.load(), Trained.load()
        evaluate(record, prepared, encoding, trained, params.evaluate)

        threshold = record.facts["threshold"]
        save(build_model(prepared, encoding, trained.coef, trained.intercept, threshold), MODEL)
        write_text(COEFFICIENTS, (record.folder / "coefficients.csv").read_bytes().decode())
        write_json(METRICS, flat_metrics(record.metrics, Record.load("train").metrics))
        print(headline(record, prepared.schema.classes))


if __name__ == "__main__":
    main()
