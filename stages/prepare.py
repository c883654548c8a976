"""Read the table, type and check its columns, and give each row its side and fold."""

import sys

from logitpath.errors import listed
from logitpath.preparing.preparation import prepare_files
from logitpath.stage import stage


def main() -> None:
    with stage("prepare") as (params, record):
        schema = prepare_files(params.prepare, record)

        classes = schema.classes
        if len(classes) == 2:
            outcome = f'The positive class is "{classes[1]}", against "{classes[0]}".'
        else:
            outcome = f"The classes are {listed(classes)}."
        print(
            f'Predicting "{schema.target}" from {len(schema.columns):,} column(s) of '
            f"{record.metrics['rows']:,} rows (engine: {record.facts['engine']}). {outcome}",
            file=sys.stderr,
        )


if __name__ == "__main__":
    main()
