import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from logitpath.terms.encoding import Encoding, learn_encoding


def names(encoding):
    return [encoding.terms[index].name for index in encoding.order]


def design(encoding, rows):
    dense, sparse = encoding.encode(rows)
    return dense if sparse is None else np.hstack([dense, sparse.toarray()])


@pytest.mark.parametrize("fold", [None, 2])
def test_terms_and_scales_equal_scikit_learns_on_the_same_rows(run, table, fold):
    table["age"][::9] = [""] * 23
    prepared = run(table, piece_bytes=1500).prepared
    training = prepared.training(fold)
    encoding = learn_encoding(prepared.schema, training, "standard")

    frame = pd.DataFrame(table).replace("", np.nan)
    frame = frame.iloc[np.concatenate(training.collect(lambda rows: rows.position))]
    X = make_column_transformer(
        (SimpleImputer(add_indicator=True), ["age", "income"]),
        (OneHotEncoder(drop="first"), ["city"]),
    ).fit_transform(frame)
    scaler = StandardScaler().fit(X)
    assert np.allclose(np.vstack(training.collect(lambda rows: design(encoding, rows))), X)
    assert np.allclose([encoding.mean, encoding.scale], [scaler.mean_, scaler.scale_])
    assert names(encoding)[:4] == ["age", "age=(missing)", "income", "city=New York"]


def test_a_weight_of_three_is_the_row_three_times(run, table):
    table["age"][:3] = [""] * 3
    table["city"][:5] = ["Oslo", "Oslo", "Rome", "Riga", "Kyiv"]
    weight = [3, 3, 1, 2, 0, *[1, 2, 3] * 65]
    weighted = run(table | {"w": weight}, weight="w", weight_kind="counts", test_size=0).encoding()
    repeated = run({k: np.repeat(v, weight) for k, v in table.items()}, test_size=0).encoding()
    assert names(weighted) == names(repeated)
    assert {"city=Oslo", "city=(other)"} < set(names(weighted))
    assert np.allclose([weighted.mean, weighted.std], [repeated.mean, repeated.std])


def test_references(run, table):
    table["city"][:20] = ["Aarau"] + [""] * 19
    assert run(table, test_size=0).encoding().rules[2].reference == "Bern"
    chosen = run(table, test_size=0, reference={"city": "Aarau"}).encoding()
    assert chosen.rules[2].reference == "Aarau"
    assert {"city=Bern", "city=(missing)"} < set(names(chosen))


def test_many_levels_are_sparse(run, table):
    table = {name: cells * 3 for name, cells in table.items()}
    result = run({"shop": [f"s{row % 60:02}" for row in range(600)]} | table, test_size=0)
    encoding = result.encoding()
    (rows,) = result.prepared.training().collect(lambda rows: rows)
    dense, sparse = encoding.encode(rows)
    assert (dense.shape, names(encoding)[0]) == ((600, 5), "shop=s01")
    assert (sparse.toarray() == np.eye(60)[rows.position % 60, 1:]).all()


def test_a_level_that_training_lacks_scores_as_the_columns_average(run, table):
    tested = int(run(table).prepared.test().collect(lambda rows: rows.position)[0][0])
    table["city"][tested] = "Oslo"
    result = run(table, features=("city",))
    encoding, coef = result.encoding(), np.array([[1.0, 2.0, 4.0]])
    (training,), (test,) = (
        side.collect(encoding.scores, coef, np.array([0.5]))
        for side in (result.prepared.training(), result.prepared.test())
    )
    assert test[0, 0] == pytest.approx(training.mean())


def test_a_large_constant_has_no_spread_and_a_large_offset_loses_none(run, table):
    table |= {"flat": [1e9 + 0.1] * 200, "far": [1e12 + age for age in table["age"]]}
    features = ("age", "flat", "far")
    encoding = run(table, features=features, piece_bytes=1500).encoding()
    assert (encoding.std[1], encoding.scale[1]) == (0, 1)
    assert encoding.std[2] == pytest.approx(encoding.std[0], rel=1e-5)


def test_the_file_gives_the_encoding_back(run, table, tmp_path):
    encoding = run(table).encoding("none")
    encoding.save(tmp_path)
    loaded = Encoding.load(tmp_path)
    assert (loaded.terms, loaded.rules) == (encoding.terms, encoding.rules)
    assert (loaded.std == encoding.std).all()
    assert (loaded.scale == 1).all()
