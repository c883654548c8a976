"""Read the table, type and check its columns, and give each row its side and fold."""

from logitpath.stage import prepare, stage


def main() -> None:
    with stage("prepare") as (params, record):
        prepare(params.prepare, record)


if __name__ == "__main__":
    main()
