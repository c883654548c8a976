"""Fit the model, and cross-validate it with each fold learning its own encoding and scaling."""

from logitpath.rows.prepared import Prepared
from logitpath.stage import stage
from logitpath.terms.encoding import Encoding
from logitpath.training.run import train
from logitpath.training.summary import log_training


def main() -> None:
    with stage("train") as (params, record):
        prepared, encoding = Prepared.load(), Encoding.load()
        outcome = train(prepared, encoding, params.train)
        outcome.trained.save()
        log_training(record, outcome, encoding, prepared.schema.classes)
        print(f"Kept {record.metrics['nonzero']} of {len(encoding.terms)} terms.")


if __name__ == "__main__":
    main()
