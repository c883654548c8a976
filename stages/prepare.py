"""Read the table, type and check its columns, and give each row its side and fold."""

from logitpath.errors import listed
from logitpath.stage import stage
from logitpath.table.preparation import prepare


def main() -> None:
    with stage("prepare") as (params, record):
        schema = prepare(params.prepare, record).schema

        classes = schema.classes
        print(
            f"{record.metrics['rows']:,} rows and {len(schema.columns):,} columns to predict "
            f'"{schema.target}" from, on the {record.facts["engine"]} engine.'
        )
        if len(classes) == 2:
            print(f'The positive class is "{classes[1]}", against "{classes[0]}".')
        else:
            print(f"The classes are {listed(classes)}.")


if __name__ == "__main__":
    main()
