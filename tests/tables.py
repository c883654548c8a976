import csv
import io
import itertools
from dataclasses import dataclass

import numpy as np
import pytest

from logitpath.params.settings import Prepare, Scale
from logitpath.preparing.preparation import prepare_files
from logitpath.record import Record
from logitpath.rows.prepared import Prepared
from logitpath.terms.learning import learn_basis
from logitpath.wording import in_words


@dataclass
class Result:
    prepared: Prepared
    record: Record

    @property
    def schema(self):
        return self.prepared.schema

    @property
    def features(self):
        return [column.name for column in self.schema.columns]

    def column(self, name):
        return next(column for column in self.schema.columns if column.name == name)

    def stored(self, field):
        """One field of Rows, for all rows in the table's order."""
        parts = self.prepared.rows.collect(lambda rows: (rows.position, getattr(rows, field)))
        position, values = map(np.concatenate, zip(*parts, strict=True))
        return values[np.argsort(position)]

    def values(self, name):
        """One feature's numbers (None for a gap) or levels, in the table's order."""
        column = self.column(name)
        if column.kind == "number":
            numbers = self.stored("numbers")[:, self.schema.numbers.index(column)]
            return [None if np.isnan(number) else number for number in numbers.tolist()]
        codes = self.stored("codes")[:, self.schema.categories.index(column)]
        return [column.levels[code] for code in codes]

    def content(self):
        """All that the model depends on."""
        labels = [self.schema.classes[label] for label in self.stored("label")]
        columns = {name: (self.values(name), self.column(name).levels) for name in self.features}
        return columns, labels, self.schema.classes, self.stored("fold").tolist()

    def said(self, level):
        return "\n".join(in_words(f) for f in self.record.findings if f["level"] == level)

    def basis(self):
        return learn_basis(self.schema, self.prepared.training(), Scale())


def csv_text(columns, separator=",", header=True, **dialect):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, **{"lineterminator": "\n"} | dialect)
    writer.writerows([list(columns)] * header)
    writer.writerows(zip(*columns.values(), strict=True))
    return text.getvalue()


@pytest.fixture(scope="session")
def as_csv():
    return csv_text


@pytest.fixture(scope="session")
def run(tmp_path_factory):
    """Prepare a table given as a dict of columns, as text, as bytes or as a path."""
    root, numbers = tmp_path_factory.mktemp("tables"), itertools.count()

    def run(table, target="y", piece_bytes=None, **settings):
        folder = root / str(next(numbers))
        folder.mkdir()
        table = csv_text(table) if isinstance(table, dict) else table
        table = table.encode() if isinstance(table, str) else table
        if isinstance(table, bytes):
            (folder / "table").write_bytes(table)
            table = folder / "table"
        record = Record(folder / "record")
        settings = Prepare(data=str(table), target=target, **{"engine": "memory"} | settings)
        prepare_files(settings, record, folder / "prepared", piece_bytes)
        return Result(Prepared.load(folder / "prepared"), record)

    return run


@pytest.fixture
def table():
    """A clean table of 200 rows, with no column that tells much of the label."""
    random = np.random.default_rng(0)
    return {
        "age": random.integers(18, 90, 200).tolist(),
        "income": random.normal(3000, 2500, 200).round(2).tolist(),
        "city": random.choice(["Bern", "New York", "Paris, FR", "Zürich"], 200).tolist(),
        "y": random.choice(["no", "yes"], 200).tolist(),
    }
