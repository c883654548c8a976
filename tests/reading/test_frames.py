import datetime as dt
import io
from decimal import Decimal

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import logitpath
from logitpath.errors import UserError
from logitpath.reading.options import Reading
from logitpath.reading.pieces import Declared
from logitpath.reading.sources import find_sources, frame_sources, read_batches

JANUARY, FEBRUARY = dt.datetime(2024, 1, 1), dt.datetime(2024, 2, 1)
WIDE = "1" * 45 + ".5"
# What pandas holds, and the cells that it stands for.
COLUMNS = {
    "period": (pd.PeriodIndex(["2024-01", None, "2024-02"], freq="M"), [JANUARY, None, FEBRUARY]),
    "offset": (
        pd.to_datetime(["2024-01-01T05:30+05:30", None, "2024-02-01T05:30+05:30"]),
        [JANUARY, None, FEBRUARY],
    ),
    "zone": (pd.to_datetime(["2024-01-01T08:00"] * 3).tz_localize("Asia/Shanghai"), [JANUARY] * 3),
    "duration": (pd.to_timedelta([36, None, 48], unit="h"), [1.5, None, 2]),
    "binary": (["男".encode(), None, b"b"], ["男", None, "b"]),
    "wide decimal": ([Decimal(WIDE), None, Decimal("2.5")], [WIDE, None, "2.5"]),
    "nullable": (pd.array([2**60 + 1, None, 2], "Int64"), [2**60 + 1, None, 2]),
    "truth": (pd.array([True, None, False]), [True, None, False]),
    "text": (["a", None, "b"], ["a", None, "b"]),
    "category": (pd.Categorical(["low", None, "high"], ["low", "high"]), ["low", None, "high"]),
    "interval": (pd.interval_range(0, 3), ["(0, 1]", "(1, 2]", "(2, 3]"]),
    "nothing": ([None] * 3, [None] * 3),
    "^.*e$": ([1.5, np.nan, 2], [1.5, None, 2]),
}


def cells(sources):
    return pl.concat([source.read().frame for source in sources.pieces]).to_dict(as_series=False)


@pytest.fixture
def saved(tmp_path):
    def saved(frame, expected=(), **options):
        frame.to_parquet(tmp_path / "table", **options)
        return find_sources(tmp_path / "table", Reading(), expected, "memory", tmp_path)

    return saved


@pytest.mark.parametrize("name", COLUMNS)
def test_pandas_types_in_a_frame_and_in_parquet(saved, name):
    given, meant = COLUMNS[name]
    frame = pd.DataFrame({name: given, "*": [1, 2, 3]})
    for sources in (frame_sources(frame), saved(frame, row_group_size=2)):
        assert cells(sources) == {name: meant, "*": [1, 2, 3]}


def test_an_index_is_no_column_unless_it_is_asked_for(saved):
    frame = pd.DataFrame({"x": [1.5, 2], "y": [0, 1]}, index=[7, 3])
    for sources_of in (frame_sources, saved):
        assert sources_of(frame).names == ["x", "y"]
        assert sources_of(frame.set_index("x")).names == ["y"]
        assert cells(sources_of(frame.set_index("x"), ["x"])) == {"x": [1.5, 2], "y": [0, 1]}


def test_categories_keep_their_order(saved):
    levels = ("low", "mid", "high")
    frame = pd.DataFrame({"risk": pd.Categorical(["high", "low"], levels, ordered=True)})
    enum = pl.DataFrame({"risk": ["high", "low"]}, {"risk": pl.Enum(levels)})
    for sources in (frame_sources(frame), saved(frame), frame_sources(enum.lazy())):
        assert sources.declared == {"risk": Declared("", levels, True)}
        assert cells(sources) == {"risk": ["high", "low"]}


def test_mixed_objects_and_names_that_are_not_text():
    rows = [[1, "a", 3.0], ["2.5", np.nan, 1.0], [None, True, 3.0], [pd.NA, dt.date(2024, 1, 2), 1]]
    frame = pd.DataFrame(rows, columns=[0, 0, 1.5]).astype({1.5: "category"})
    assert cells(frame_sources(frame)) == {
        "0": ["1", "2.5", None, None],
        "0.1": ["a", None, "true", "2024-01-02"],
        "1.5": ["3", "1", "3", "1"],
    }
    with pytest.raises(UserError, match="pandas or polars frame"):
        frame_sources(rows)


def test_parquet_from_spark_and_duckdb(tmp_path):
    moments, spark = [JANUARY, dt.datetime(9999, 12, 31)], io.BytesIO()
    table = pa.table({"until": moments})
    pq.write_table(table, spark, use_deprecated_int96_timestamps=True, store_schema=False)
    (batch,) = read_batches(io.BytesIO(spark.getvalue()))
    assert batch.frame["until"].to_list() == moments

    values = "interval '1 month 2 days 12 hours' stay, 1.5::decimal(38, 9) dose, 'a'::blob site"
    duckdb.sql(f"copy (select {values}) to '{tmp_path / 'a.parquet'}'")
    (batch,) = read_batches(tmp_path / "a.parquet")
    assert batch.frame.rows() == [(32.5, 1.5, "a")]


def test_a_model_scores_bytes_and_durations_as_it_was_fitted_on_them():
    random = np.random.default_rng(0)
    days, sites = random.integers(1, 99, 60) / 4, random.choice(["北", "南"], 60)
    plain = pd.DataFrame({"stay": days, "site": sites, "y": random.random(60) < 0.5})
    odd = plain.assign(stay=pd.to_timedelta(days, unit="D"), site=[s.encode() for s in sites])
    first, second = (logitpath.fit(rows, "y").model.predict_proba(rows) for rows in (plain, odd))
    np.testing.assert_allclose(first, second, atol=1e-12)
