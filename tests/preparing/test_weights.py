import re
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from logitpath.errors import UserError
from logitpath.rows.block import TEST
from tests.evaluation.project import evaluated, frame

WHOLE = np.random.default_rng(0).integers(1, 9, 200)
# Tobacco budworms killed out of 20, by log dose and sex (Collett, Modelling Binary Data).
BUDWORMS = {
    "ldose": [0, 1, 2, 3, 4, 5] * 2,
    "sex": ["M"] * 6 + ["F"] * 6,
    "n": [20] * 12,
    "y": [1, 4, 9, 13, 18, 20, 0, 2, 6, 10, 12, 16],
}


def test_whole_weights_need_their_kind_and_each_cure_works(run, table):
    with pytest.raises(UserError, match='"w" are whole') as refusal:
        run(table | {"w": WHOLE}, weight="w")
    kinds = re.findall(r"-S prepare.weight_kind=(\w+)", str(refusal.value))
    results = [run(table | {"w": WHOLE}, weight="W", weight_kind=kind) for kind in kinds]
    assert [result.schema.weight_kind for result in results] == ["counts", "sampling"]
    assert [result.record.metrics["rows"] for result in results] == [WHOLE.sum(), 200]
    with pytest.raises(UserError, match="not all weights"):
        run(table | {"w": WHOLE / 2}, weight="w", weight_kind="counts")


@pytest.mark.parametrize("scale", [1e-4, 0.37, 1000])
def test_sampling_weights_keep_rows_whole_and_their_scale_changes_nothing(run, table, scale):
    usual = run(table | {"w": WHOLE / 2}, weight="w")
    scaled = run(table | {"w": WHOLE * scale}, weight="w", weight_kind="sampling")
    assert_allclose(scaled.stored("weight"), WHOLE / WHOLE.mean(), rtol=1e-12)
    assert scaled.record.facts["split_hash"] == usual.record.facts["split_hash"]
    assert (scaled.stored("fold") == run(table).stored("fold")).all()


@pytest.mark.parametrize("keys", [{}, {"time": "t"}, {"group": "t"}])
def test_counts_are_split_as_their_cases_however_the_file_is_cut(run, table, keys):
    table |= {"t": np.arange(200) // 4, "n": WHOLE - 1}
    counts = run(table, weight="n", weight_kind="counts", piece_bytes=1500, **keys)
    cases = run({name: np.repeat(cells, WHOLE - 1) for name, cells in table.items()}, **keys)
    expected = Counter(zip(np.repeat(range(200), WHOLE - 1), cases.stored("fold"), strict=True))
    cells = zip(counts.stored("position"), counts.stored("fold"), strict=True)
    assert dict(zip(cells, counts.stored("weight"), strict=True)) == expected


def test_four_counts_are_a_table(run):
    table = {"smoker": [1, 1, 0, 0], "y": [1, 0, 1, 0], "n": [30, 70, 10**7, 9 * 10**7]}
    result = run(table, weight="n", weight_kind="counts")
    weight, fold = result.stored("weight"), result.stored("fold")
    assert weight.sum() == 10**8 + 100 and len(weight) <= 4 * 6
    assert weight[fold == TEST].sum() == pytest.approx(2e7, rel=1e-3)


@pytest.mark.parametrize(
    ("offset", "coefficients", "errors"),
    [  # R's glm(cbind(y, n - y) ~ ldose + sex, binomial), and with offset(ldose)
        (None, [-3.473155307, 1.06421397, 1.100743363], [0.4685203792, 0.1310774895, 0.3558271309]),
        ("LDOSE", [-3.277506282, 1.052990696], [0.2378670827, 0.3343672281]),
    ],
)
def test_trials_equal_r(tmp_path, offset, coefficients, errors):
    rows, train = pd.DataFrame(BUDWORMS), {"penalty": "none"}
    record = evaluated(tmp_path, rows, train, test_size=0, trials="N", offset=offset)
    found = frame(record, "coefficients").dropna(subset="std_error")
    assert record.facts["rows"] == 240
    assert_allclose(found.coefficient, coefficients, rtol=1e-6)
    assert_allclose(found.std_error, errors, rtol=1e-6)


def test_beside_trials_other_forms_of_the_outcome_are_left_out(run):
    dead = np.array(BUDWORMS["y"])
    forms = {"alive": 20 - dead, "share": (dead / 21).round(2), "percent": (dead / 0.21).round()}
    result = run(BUDWORMS | forms | {"n": [21] * 12, "alive": 21 - dead}, trials="n")
    assert result.features == ["ldose", "sex"]
    assert result.record.facts["class_counts"] == {"no": 252 - 111, "yes": 111}


@pytest.mark.parametrize(
    ("column", "cell", "message"),
    [
        ("y", 21, 'Row 2: "y" must hold a whole number of successes, up to "n"'),
        ("y", 0.5, "whole number of successes"),
        ("y", "few", "whole number of successes"),
        ("n", "", 'Row 2: "n" must hold a whole number of trials'),
        ("ldose", "", 'Row 2: "ldose" must hold the row\'s offset'),
    ],
)
def test_trials_and_offsets_that_cannot_be(run, column, cell, message):
    with pytest.raises(UserError, match=message):
        run(BUDWORMS | {column: [cell, *BUDWORMS[column][1:]]}, trials="n", offset="ldose")


def test_an_offset_is_kept_whatever_it_looks_like(run, table):
    result = run(table | {"o": [0.5] * 200}, offset="o", features=("age",))
    assert (result.features, result.schema.offset) == (["age", "o"], "o")
