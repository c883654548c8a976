"""Score the test rows with intervals, choose the threshold, and write the finished model."""

from logitpath.evaluation.run import evaluate, flat_metrics, headline
from logitpath.files import write_csv, write_json
from logitpath.layout import COEFFICIENTS, METRICS, MODEL
from logitpath.model.build import build_model
from logitpath.model.file import save
from logitpath.record import Record
from logitpath.rows.prepared import Prepared
from logitpath.stage import stage
from logitpath.terms.encoding import Encoding
from logitpath.training.trained import Trained


def main() -> None:
    with stage("evaluate") as (params, record):
        prepared, encoding, trained = Prepared.load(), Encoding.load(), Trained.load()
        evaluate(record, prepared, encoding, trained, params.evaluate)

        threshold = record.facts["threshold"]
        save(build_model(prepared, encoding, trained.coef, trained.intercept, threshold), MODEL)
        write_csv(COEFFICIENTS, record.tables["coefficients"])
        write_json(METRICS, flat_metrics(record.metrics, Record.load("train").metrics))
        print(headline(record, prepared.schema.classes))


if __name__ == "__main__":
    main()
