"""Run the real stages up to evaluate, in this process and without DVC."""

import contextlib
import importlib

import pandas as pd
import yaml

from logitpath.record import Record


def evaluated(folder, data, train=None, evaluate=None, **prepare):
    """evaluate's record. `data` is a path, or a frame whose target is `y`."""
    folder.mkdir(exist_ok=True)
    if isinstance(data, pd.DataFrame):
        data.to_csv(folder / "rows.csv", index=False)
        data, prepare = "rows.csv", {"target": "y"} | prepare
    params = {"prepare": {"data": str(data), **prepare}, "train": train, "evaluate": evaluate}
    text = yaml.safe_dump({name: section or {} for name, section in params.items()})
    (folder / "params.yaml").write_text(text, encoding="utf-8")
    with contextlib.chdir(folder):
        for stage in ("prepare", "scale", "train", "evaluate"):
            importlib.import_module(f"stages.{stage}").main()
    return Record.load("evaluate", folder)


def frame(record, name, *index):
    table = pd.DataFrame(record.table(name))
    return table.set_index(list(index)) if index else table


def statistics(record):
    return frame(record, "fit_statistics", "statistic")["value"]
