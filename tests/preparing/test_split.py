import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from logitpath.errors import UserError
from logitpath.preparing import split
from logitpath.rows.block import TEST
from logitpath.training.folds import Folded

class_sizes = st.lists(st.integers(1, 60), min_size=2, max_size=5)
test_sizes, fold_counts = st.sampled_from([0, 0.2, 0.5]), st.integers(2, 7)


def labels(sizes, seed):
    return np.random.default_rng(seed).permutation(np.repeat(np.arange(len(sizes)), sizes))


def folded(prepared):
    return Folded.of(prepared)


def positions(blocks):
    return np.concatenate(blocks.collect(lambda rows: rows.position))


@given(class_sizes, test_sizes, fold_counts, st.integers(0, 99))
def test_stratified_splits_are_even_and_train_on_every_class(sizes, test_size, folds, seed):
    label = labels(sizes, seed)
    fold = split.stratified(label, test_size, folds, seed)
    for k, size in enumerate(sizes):
        own = fold[label == k]
        assert abs((own == TEST).sum() - size * test_size) <= 1.5
        held_out = [(own == f).sum() for f in range(split.count_folds(fold))]
        assert not held_out or max(held_out) - min(held_out) <= 1
        assert max(held_out, default=0) < (own != TEST).sum()


@given(class_sizes, st.integers(2, 40), test_sizes, fold_counts, st.integers(0, 99))
def test_groups_stay_together_and_train_on_every_class(sizes, groups, test_size, folds, seed):
    label = labels(sizes, seed)
    group = split.by_first_appearance(np.random.default_rng(seed).integers(groups, size=len(label)))
    fold = split.grouped(label, group, test_size, folds, seed)
    assert len(set(zip(group, fold, strict=True))) == len(set(group))
    for f in range(split.count_folds(fold)):
        assert (fold == f).any()
        assert set(label[(fold != f) & (fold != TEST)]) == set(label)


@pytest.mark.parametrize("groups", [200, 5000])
def test_group_splits_are_balanced_by_class(groups):
    random = np.random.default_rng(0)
    group = np.repeat(np.arange(groups), random.integers(1, 9, groups))
    label = (random.random(groups) < 0.2).astype(int)[group]
    fold = split.grouped(label, group, 0.2, 5, 0)
    for k in (0, 1):
        shares = [np.mean(fold[label == k] == f) for f in (*range(5), TEST)]
        assert shares == pytest.approx([0.16] * 5 + [0.2], abs=0.02)
    assert (fold != split.grouped(label, group, 0.2, 5, 1)).any()


def test_a_group_column_is_no_feature_and_keeps_rows_together(run, table):
    patient = np.array([f"p{row % 40}" for row in range(200)])
    result = run(table | {"patient": patient}, group="patient", piece_bytes=1500)
    assert "patient" not in result.features
    for fold in range(5):
        sides = (
            folded(result.prepared).without(fold).rows,
            result.prepared.held_out(fold),
            result.prepared.test(),
        )
        groups = [set(patient[positions(side)]) for side in sides]
        assert sum(map(len, groups)) == len(set.union(*groups)) == 40


def test_time_splits_never_train_on_later_or_tied_rows(run, table):
    day = np.random.default_rng(0).integers(1, 29, 200)
    prepared = run(table | {"day": [f"{d}/2/2024" for d in day]}, time="day").prepared
    pairs = [(folded(prepared).without(fold).rows, prepared.held_out(fold)) for fold in range(5)]
    for training, scored in [*pairs, (prepared.training(), prepared.test())]:
        assert day[positions(training)].max() < day[positions(scored)].min()
    assert len(positions(prepared.test())) == pytest.approx(40, abs=6)


def test_group_and_time_together_keep_to_both(run, table):
    table |= {"day": range(200), "patient": [row // 7 for row in range(200)]}
    result = run(table, time="day", group="patient")
    fold, group = result.stored("fold"), result.stored("group")
    assert (np.diff(fold) >= 0).all()
    assert len(set(zip(group, fold, strict=True))) == len(set(group))
    assert f"Left out {200 - len(fold)} row(s)" in result.said("warning")


@pytest.mark.parametrize(
    ("cells", "settings", "message"),
    [
        ([1] * 200, {"group": "x"}, "too few groups"),
        ([1] * 200, {"time": "x"}, "no split by time"),
        (["", *range(199)], {"group": "x"}, 'Row 2: "x" must hold the row\'s group'),
        (["", *range(199)], {"time": "x"}, 'Row 2: "x" must hold a date'),
        (["spring", "autumn"] * 100, {"time": "x"}, 'time needs dates or numbers, but "x" holds'),
        ([1, -1] * 100, {"weight": "x"}, 'Row 3: "x" must hold a weight of 0 or more'),
    ],
)
def test_keys_that_give_no_split(run, table, cells, settings, message):
    with pytest.raises(UserError, match=message):
        run(table | {"x": cells}, **settings)


def test_fewer_groups_than_folds(run, table):
    result = run(table | {"site": list("abcd") * 50}, group="site")
    assert (result.schema.folds, result.record.metrics["test_rows"]) == (3, 50)


@pytest.mark.parametrize(
    ("form", "first"),
    [("{}/2/2024", "2024-02-20"), ("{}/2/2024", "20/2/2024"), ("202402{:02}", "20240220")],
)
def test_the_test_rows_start_on_a_chosen_date(run, table, form, first):
    day = np.random.default_rng(0).integers(1, 29, 200)
    table["day"] = [form.format(d) for d in day]
    result = run(table, time="day", test_from=first, test_size=0)
    assert ((result.stored("fold") == TEST) == (day >= 20)).all() and result.schema.has_test


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"time": "day", "test_from": "2024-03-01"}, "No row .* is on or after 2024-03-01"),
        ({"time": "day", "test_from": "2024-02-01"}, "No row .* is before"),
        ({"time": "day", "test_from": "spring"}, "must be a date such as"),
        ({"test_from": "2024-02-10"}, "needs prepare.time"),
    ],
)
def test_dates_that_give_no_test_rows(run, table, settings, message):
    with pytest.raises(UserError, match=message):
        run(table | {"day": [f"2024-02-{1 + row % 25:02}" for row in range(200)]}, **settings)


@pytest.mark.parametrize(
    ("settings", "released"),
    [
        ({}, "646bdcf212d0a442"),
        ({"test_size": 0}, "569846dfd20483d2"),
        ({"weight": "w"}, "26a7f8f636b1c87b"),
        ({"group": "g"}, "84b4a9f50c709251"),
        ({"time": "x"}, "61bd54b9df370e92"),
    ],
)
def test_the_splits_hash_is_that_of_stored_runs(run, settings, released):
    """Runs are ranked together only where it is equal. These were written by 0.1.0."""
    rows = [
        (n * 7 % 61, 0.625 + n % 4 / 4, f"k{n % 15}", "no" if n % 3 else "yes") for n in range(60)
    ]
    table = dict(zip("xwgy", zip(*rows, strict=True), strict=True))
    assert run(table, **settings).record.facts["split_hash"].startswith(released)
