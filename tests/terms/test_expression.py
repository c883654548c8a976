import numpy as np

from logitpath.columns.column import Column
from logitpath.columns.inputs import Inputs
from logitpath.terms import expression as e

PLACES = {
    "x": (0, Column("x", "number")),
    "y": (1, Column("y", "number")),
    "c": (0, Column("c", "category", ["a", "b"])),
}
ROWS = Inputs(np.array([[1.0, 8], [np.nan, 2], [4, np.nan]]), np.array([[1], [-1], [0]]))


def values(*alike):
    assert len({each.shape for each in alike}) == 1
    return e.evaluate(e.stacked(alike, PLACES), ROWS).T.tolist()


def test_expressions_of_one_shape_keep_their_own_columns_and_numbers():
    def ramp(column, fill, knot):
        return e.positive(e.number(column, fill) + -knot) * 2 + e.gap(column)

    assert values(ramp("y", 5, 3), ramp("x", 0, 2)) == [[10, 0, 5], [0, 1, 4]]
    assert values(e.log(e.number("x", 1))) == [[0, 0, np.log(4)]]


def test_a_value_on_a_cut_belongs_to_the_bin_above():
    x = e.lookup(e.bin_of(e.number("x", 0), [1, 4]), [10, 20, 30])
    y = e.lookup(e.bin_of(e.number("y", 0), [2]), [-1, -2])
    assert values(x, y) == [[20, 10, 30], [-2, -2, -1]]


def test_a_level_that_is_not_listed_gets_the_last_value():
    assert values(e.lookup(e.level("c", {"b": 0}, 1), [7, 9])) == [[7, 9, 9]]
