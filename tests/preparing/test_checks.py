import numpy as np
import pytest

from logitpath.errors import UserError

NOISE = np.random.default_rng(5).normal(size=200)


def test_a_sound_table_gets_no_warning(run, table):
    assert run(table).record.findings == []


@pytest.mark.parametrize("values", [(0, 1), ("dead", "alive"), ("", "x"), (7.5, "")])
def test_the_target_recoded_stops_the_run(run, table, values):
    table["copy"] = [values[label == "yes"] for label in table["y"]]
    with pytest.raises(UserError, match=r'"copy" is the target "y" recoded.*prepare.drop'):
        run(table, piece_bytes=1500)
    assert "copy" not in run(table, drop=("copy",)).features


def test_columns_that_nearly_give_the_answer_are_flagged_and_kept(run, table):
    yes = np.array(table["y"]) == "yes"
    table["score"] = (10 * yes + NOISE).round(3)
    table["refund"] = np.where(yes, np.exp(3 * NOISE).round(3), 0)
    table["letter"] = np.where(yes ^ (np.arange(200) < 3), "sent", "none")
    table["closed"] = np.where(yes & (NOISE > 0), NOISE.round(3).astype(str), "")
    table["useful"] = (1.5 * yes + NOISE[::-1]).round(3)
    result = run(table)
    flagged = [line for line in result.said("warning").splitlines() if "answer away" in line]
    assert [line.split('"')[1] for line in flagged] == ["score", "refund", "closed", "letter"]
    assert "blank" in flagged[2]
    assert len(result.features) == 8


def test_rows_repeated_across_the_split_are_counted(run, table):
    result = run({name: cells + cells[:100] for name, cells in table.items()}, piece_bytes=1500)
    tested = result.stored("fold") == 127
    twins = (tested[:100] != tested[200:]).sum()
    assert f"{twins} of the 60 test rows are repeated" in result.said("warning")


def test_rows_that_must_recur_are_not_flagged(run, table):
    assert "repeated" not in run(table, features=("city",)).said("warning")


@pytest.mark.parametrize("others", [0, 600])
def test_near_duplicate_columns(run, table, others):
    random = np.random.default_rng(1)
    table |= {f"x{i}": random.normal(size=200).round(3) for i in range(others)}
    table["months"] = [
        -12 * age + 0.01 * noise for age, noise in zip(table["age"], NOISE, strict=True)
    ]
    table["town"] = [city[::-1] for city in table["city"]]
    assert ': "age" and "months"; "city" and "town". ' in run(table).said("warning")


def test_few_events_and_rare_classes(run, table):
    said = run(table | {"y": ["yes"] * 4 + ["no"] * 196}).said("warning")
    assert '3 training rows are "yes", for about 5 terms' in said
    assert 'Fewer than 5 rows of "y" are "yes"' in said
