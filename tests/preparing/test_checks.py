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
    assert [f["code"] for f in result.record.findings][1:3] == ["leak_by_value", "leak_by_gaps"]
    assert len(result.features) == 8


def test_rows_repeated_across_the_split_are_counted(run, table):
    result = run({name: cells + cells[:100] for name, cells in table.items()}, piece_bytes=1500)
    tested = result.stored("fold") == 127
    twins = (tested[:100] != tested[200:]).sum()
    assert f"{twins} of 60 rows that are scored are copies" in result.said("warning")


@pytest.mark.parametrize("test_size", [0, 0.2])
def test_different_people_who_share_their_values_are_no_copies(run, test_size):
    random = np.random.default_rng(2)
    frailty = random.normal(size=1500)
    people = {f"sign{i}": 1 * (frailty + random.normal(size=1500) > 0) for i in range(8)}
    people |= {
        "x": random.normal(size=1500).round(2),
        "y": 1 * (frailty + NOISE[:150].repeat(10) > 1),
    }
    for features in (None, ("x",), ("x", "sign0"), tuple(people)[:8]):
        assert run(people, features=features, test_size=test_size).said("warning") == ""


def test_a_rare_class_that_was_oversampled_is_copies(run, table):
    table["y"] = ["yes"] * 10 + ["no"] * 190
    assert "are copies" in run({k: v + v[:10] * 18 for k, v in table.items()}).said("warning")


def test_columns_that_are_blank_or_unknown_on_the_same_rows(run, table):
    random, skipped = np.random.default_rng(3), np.arange(200) % 9 == 0
    for name in ("ldl", "hdl", "iron"):
        table[name] = np.where(skipped, "", random.normal(size=200).round(2).astype(str))
    for name in ("house", "loan"):
        table[name] = np.where(np.roll(skipped, 1), "refused", random.choice(["a", "b"], 200))
    table["other"] = np.where(np.roll(skipped, 2), "", NOISE.round(2).astype(str))
    assert [f["values"] for f in run(table, piece_bytes=1500).record.findings] == [
        {"columns": ["ldl", "hdl", "iron"]},
        {"levels": ["house=refused", "loan=refused"]},
    ]


def test_a_few_whole_numbers_from_1_are_pointed_out(run, table):
    random = np.random.default_rng(3)
    for name, values in {
        "race": [1, 2, 3],
        "sex": [1, 2],
        "visits": [0, 1, 4],
        "cm": [1, 1.5, 3],
    }.items():
        table[name] = random.choice(values, 200)
    (finding,) = run(table).record.findings
    assert (finding["code"], finding["values"]) == ("codes_as_slope", {"columns": ["race"]})
    for kind in ("category", "number"):
        assert run(table, columns={"Race": {"type": kind}}).record.findings == []


@pytest.mark.parametrize("others", [0, 600])
def test_near_duplicate_columns(run, table, others):
    random = np.random.default_rng(1)
    table |= {f"x{i}": random.normal(size=200).round(3) for i in range(others)}
    table["months"] = [
        -12 * age + 0.01 * noise for age, noise in zip(table["age"], NOISE, strict=True)
    ]
    table["town"] = [city[::-1] for city in table["city"]]
    assert '"months", "town" nearly duplicate "age", "city"' in run(table).said("warning")


def test_rare_classes(run, table):
    said = run(table | {"y": ["yes"] * 4 + ["no"] * 196}).said("warning")
    assert 'Fewer than 5 rows of "y" are "yes"' in said


def test_every_copy_of_the_target_is_named_and_one_may_be_the_weight(run, table):
    table["w"] = [4.75 if label == "no" else 1 for label in table["y"]]
    with pytest.raises(UserError, match=r'"w", "copy" are the target.*prepare\.weight'):
        run(table | {"copy": table["y"]})
    assert run(table, weight="w").features == ["age", "income", "city"]
