import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from logitpath.params.settings import Scale
from logitpath.terms.basis import Basis
from logitpath.terms.learning import learn_basis
from logitpath.training.folds import Folded


def names(basis):
    return [basis.names[index] for index in basis.order]


def design(basis, rows):
    dense, sparse = basis.design(rows)
    return dense if sparse is None else np.hstack([dense, sparse.toarray()])


@pytest.mark.parametrize("fold", [None, 2])
def test_terms_and_scales_equal_scikit_learns_on_the_same_rows(run, table, fold):
    table["age"][::9] = [""] * 23
    prepared = run(table, piece_bytes=1500).prepared
    training = prepared.training() if fold is None else Folded.of(prepared).without(fold).rows
    basis = learn_basis(prepared.schema, training, Scale())

    frame = pd.DataFrame(table).replace("", np.nan)
    frame = frame.iloc[np.concatenate(training.collect(lambda rows: rows.position))]
    X = make_column_transformer(
        (SimpleImputer(add_indicator=True), ["age", "income"]),
        (OneHotEncoder(drop="first"), ["city"]),
    ).fit_transform(frame)
    X = X[:, [0, 2, 1, 3, 4, 5]]
    scaler = StandardScaler().fit(X)
    assert np.allclose(np.vstack(training.collect(lambda rows: design(basis, rows))), X)
    assert np.allclose([basis.mean, basis.penalties(True)], [scaler.mean_, scaler.scale_])
    assert names(basis)[:4] == ["age", "age=(missing)", "income", "city=New York"]


def test_a_weight_of_three_is_the_row_three_times(run, table):
    table["age"][:3] = [""] * 3
    table["city"][:5] = ["Oslo", "Oslo", "Rome", "Riga", "Kyiv"]
    weight = [3, 3, 1, 2, 0, *[1, 2, 3] * 65]
    weighted = run(table | {"w": weight}, weight="w", weight_kind="counts", test_size=0).basis()
    repeated = run({k: np.repeat(v, weight) for k, v in table.items()}, test_size=0).basis()
    assert names(weighted) == names(repeated)
    assert {"city=Oslo", "city=Rome"} < set(names(weighted))
    assert np.allclose([weighted.mean, weighted.std], [repeated.mean, repeated.std])


def test_references(run, table):
    table["city"][:20] = ["Aarau"] + [""] * 19
    assert run(table, test_size=0).basis().terms[2].reference == "Aarau"
    chosen = run(table, test_size=0, reference={"city": "Bern"}).basis()
    assert chosen.terms[2].reference == "Bern"
    assert {"city=Aarau", "city=(missing)"} < set(names(chosen))


def test_many_levels_are_sparse(run, table):
    table = {name: cells * 3 for name, cells in table.items()}
    result = run({"shop": [f"s{row % 60:02}" for row in range(600)]} | table, test_size=0)
    basis = result.basis()
    (rows,) = result.prepared.training().collect(lambda rows: rows)
    dense, sparse = basis.design(rows)
    assert (dense.shape, names(basis)[0]) == ((600, 5), "shop=s01")
    assert (sparse.toarray() == np.eye(60)[rows.position % 60, 1:]).all()


def test_a_level_that_training_lacks_scores_as_the_columns_average(run, table):
    tested = int(run(table).prepared.test().collect(lambda rows: rows.position)[0][0])
    table["city"][tested] = "Oslo"
    result = run(table, features=("city",))
    basis, coef = result.basis(), np.array([[1.0, 2.0, 4.0]])
    (training,), (test,) = (
        side.collect(basis.scores, coef, np.array([0.5]))
        for side in (result.prepared.training(), result.prepared.test())
    )
    assert test[0, 0] == pytest.approx(training.mean())


def test_a_large_constant_has_no_spread_and_a_large_offset_loses_none(run, table):
    table |= {"flat": [1e9 + 0.1] * 200, "far": [1e12 + age for age in table["age"]]}
    features = ("age", "flat", "far")
    basis = run(table, features=features, piece_bytes=1500).basis()
    assert (basis.std[1], basis.penalties(True)[1]) == (0, 1)
    assert basis.std[2] == pytest.approx(basis.std[0], rel=1e-5)


def test_the_file_gives_the_basis_back(run, table, tmp_path):
    basis = run(table).basis()
    basis.save(tmp_path)
    loaded = Basis.load(tmp_path)
    assert (loaded.columns, loaded.terms) == (basis.columns, basis.terms)


@pytest.mark.parametrize(("rare_rows", "scored_as_pool"), [(8, False), (60, True)])
def test_rare_levels_of_many_are_fitted_as_one_and_never_named(
    run, table, rare_rows, scored_as_pool
):
    table = {name: cells * 2 for name, cells in table.items()}
    shops = [f"rare{row // 2}" if row < rare_rows else f"s{row % 25}" for row in range(400)]
    result = run(table | {"shop": shops}, test_size=0, features=("shop",))
    basis = result.basis()
    (rows,) = result.prepared.training().collect(lambda rows: rows)
    is_rare, pool = rows.position < rare_rows, basis.names.index("shop=(other)")
    assert "rare" not in repr(basis.terms) and basis.terms[0].pooled == rare_rows // 2
    assert (design(basis, rows)[:, pool] == is_rare).all()
    scores = basis.scores(rows, np.eye(25)[[pool]], np.zeros(1))[:, 0]
    assert scores == pytest.approx(is_rare * (1 if scored_as_pool else rare_rows / 400))


def test_a_mean_of_very_few_values_is_not_stored(run, table):
    basis = run(table | {"dose": [731.5, 12] + [""] * 198}, test_size=0).basis()
    assert (basis.terms[2].names(), basis.terms[2].mean) == (["dose=(missing)"], [0.99])


def test_a_column_named_like_a_level_keeps_a_name_of_its_own(run, table):
    found = run(table | {"city=Zürich": table["age"][::-1]}).basis().names
    assert {"city=Zürich", '"city=Zürich"'} < set(found)


def test_a_number_that_one_row_alone_has_is_in_no_term(run, table):
    lone = {"grant": [0] * 199 + [731.5], "flag": [0] * 199 + [1], "few": [0] * 198 + [7.5, 9]}
    assert run(table | lone, piece_bytes=1500).features[-2:] == ["flag", "few"]
    assert "grant" not in run(table | lone).features
