"""Read the table, type and check its columns, and give each row its side and fold."""

import sys

from logitpath.preparing.overview import headline
from logitpath.preparing.preparation import prepare_files
from logitpath.stage import stage


def main() -> None:
    with stage("prepare") as (params, record):
        prepare_files(params.prepare, record)
        print(headline(record), file=sys.stderr)


if __name__ == "__main__":
    main()
