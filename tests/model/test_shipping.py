import numpy as np
import pytest
from scipy.sparse import csr_array

from logitpath.batch.drift import bin_weights, drift, stability_index
from logitpath.blocks import Blocks
from logitpath.columns.column import Column
from logitpath.model.file import save
from logitpath.model.model import Model
from logitpath.model.shipping import shipped
from logitpath.params.settings import Scale
from logitpath.rows.block import Rows
from logitpath.rows.schema import Schema
from logitpath.solver.families import family_of
from logitpath.terms.learning import learn_basis

N = 2000
LEVELS = ["blue", "red", "rare", "only in the test rows"]


def table(seed=0):
    random = np.random.default_rng(seed)
    numbers = np.c_[random.normal(50, 10, N), random.lognormal(0, 1, N), random.random(N) < 0.05]
    numbers[::9, 0] = np.nan
    codes = random.integers(0, 2, (N, 1), dtype=np.int32)
    codes[:2] = 2
    return Rows(numbers, codes, np.zeros(N, int), random.integers(1, 4, N) * 1.0, np.zeros(N, int))


def as_columns(rows):
    columns = dict(zip(["age", "amount", "flag"], rows.numbers.T, strict=True))
    return columns | {"colour": np.array(LEVELS)[rows.codes[:, 0]]}


def built(rows, k=1, cuts=(0, 700, 700, N), zero=()):
    columns = [Column(name, "number") for name in ("age", "amount", "flag")]
    sparse = not isinstance(rows.numbers, np.ndarray)
    if not sparse:
        columns.insert(1, Column("colour", "category", LEVELS))
    schema = Schema(columns, "y", list("abc"[: max(k, 2)]), sparse=sparse)
    blocks = Blocks(rows.take(slice(*cuts[i : i + 2])) for i in range(len(cuts) - 1))
    basis = learn_basis(schema, blocks, Scale())
    coef = np.random.default_rng(1).normal(size=(k, len(basis.names)))
    coef[:, [basis.terms[at].label in zero for at in basis.term_of]] = 0
    target, family = Column("y", "category", schema.classes), family_of(len(schema.classes))
    fit = coef, np.arange(k) + 0.5, basis.averages(coef)
    model = Model(target, schema.classes, family, basis, *fit)
    return shipped(model, schema, blocks, 0.5 if k == 1 else None), model.scores


def numbers_of(model):
    return [model.spreads[column.name] for column in model.numbers]


@pytest.mark.filterwarnings("ignore:Levels unseen")
@pytest.mark.parametrize("k", [1, 3])
def test_the_model_scores_as_training_does(k):
    model, scores_in_training = built(table(), k)
    new = table(seed=5)
    new.numbers[::4, 1], new.codes[::5] = np.nan, 3
    found = model.decision_function(as_columns(new)).reshape(N, k)
    np.testing.assert_allclose(found, scores_in_training(new), atol=1e-12)
    assert model.categories[0].levels == LEVELS[:3]


def test_contributions_average_zero_over_the_training_rows():
    rows = table()
    moves = built(rows)[0].explain(as_columns(rows)).drop(columns="(average)")
    assert list(moves) == ["age", "colour", "amount", "flag"]
    np.testing.assert_allclose(np.average(moves, axis=0, weights=rows.weight), 0, atol=1e-10)


def test_a_column_with_no_weight_is_not_needed():
    assert built(table(), zero=("age", "colour"))[0].columns == ["amount", "flag"]
    model = built(table(), zero=("age", "colour", "amount", "flag"))[0]
    assert model.decision_function({"other": [1, 2]}).tolist() == [0.5, 0.5]


def test_equal_inputs_give_equal_files_without_a_value_from_any_row(tmp_path):
    rows = table()
    for name in "ab":
        save(built(rows)[0], tmp_path / name)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    assert not any(
        np.isin(f.edges + f.range, rows.numbers).any() for f in numbers_of(built(rows)[0])
    )


def test_bins_are_near_the_deciles():
    age, amount, flag = numbers_of(built(table())[0])
    np.testing.assert_allclose(age.shares, [0.8 / 9] * 10 + [1 / 9], atol=0.02)
    np.testing.assert_allclose(amount.shares, [0.1] * 10 + [0], atol=0.05)
    np.testing.assert_allclose(flag.shares, [0.95, 0.05, 0], atol=0.02)


@pytest.mark.parametrize("offset", [0, 1e9])
def test_outliers_and_an_offset_leave_the_bins_at_the_deciles(offset):
    random, n = np.random.default_rng(0), 50_000
    numbers = random.lognormal(size=(n, 3)) + offset
    numbers[:3] = 1e15
    numbers.sort(axis=0)
    rows = Rows(numbers, np.zeros((n, 1), np.int32), *np.ones((3, n), int), position=np.arange(n))
    found = numbers_of(built(rows, cuts=range(0, n + 1, 5000))[0])
    assert found == numbers_of(built(rows, cuts=(0, n))[0])
    for spread, values in zip(found, numbers.T, strict=True):
        np.testing.assert_allclose(spread.shares, [0.1] * 10 + [0], atol=0.01)
        assert values[0] - 0.2 < spread.range[0] < values[0] and 1e15 < spread.range[1] < 1.2e15


def test_sparse_columns_get_the_bins_of_their_dense_twins():
    rows = table()
    numbers = np.nan_to_num(rows.numbers)
    dense = built(Rows(numbers, rows.codes, rows.label, rows.weight, rows.fold))[0]
    sparse = built(Rows(csr_array(numbers), rows.codes[:, :0], rows.label, rows.weight, rows.fold))
    for ours, theirs in zip(numbers_of(sparse[0]), numbers_of(dense), strict=True):
        np.testing.assert_allclose(ours.edges + ours.range, theirs.edges + theirs.range)
        np.testing.assert_allclose(ours.shares, theirs.shares)


@pytest.mark.filterwarnings("ignore:Levels unseen")
def test_drift_is_nothing_on_the_training_rows_and_finds_what_moved():
    rows = table()
    model = built(rows)[0]

    def report():
        return drift(
            model, bin_weights(model, model.read(as_columns(rows)), rows.weight), len(rows)
        )

    assert max(report()["psi"]) < 1e-12
    rows.numbers[:, 0] += 10
    rows.codes[::40] = 3
    assert report()["column"][:2] == ["age", "colour"]
    assert report()["shift"] == ["large", "moderate", "small", "small"]


def test_the_stability_index_by_hand():
    expected = 0.25 * np.log(0.75 / 0.5) - 0.25 * np.log(0.25 / 0.5)
    assert stability_index(np.array([0.5, 0.5]), np.array([30.0, 10.0])) == pytest.approx(expected)
