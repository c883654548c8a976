import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from logitpath.report.figures.boundary import clip

SQUARE = np.array([(-1.0, -1), (1, -1), (1, 1), (-1, 1)])


def area(polygon):
    x, y = polygon.T
    return (x @ np.roll(y, -1) - y @ np.roll(x, -1)) / 2


@given(st.tuples(*[st.integers(-9, 9)] * 3).filter(any))
def test_a_class_region_covers_the_points_on_its_side_of_the_boundary(plane):
    points = np.random.default_rng(0).uniform(-1, 1, (20_000, 2))
    share = np.mean(points @ plane[:2] + plane[2] >= 0)
    region = clip(SQUARE, np.array(plane))
    assert abs(area(region) / 4 - share) < 0.015
    assert (region @ plane[:2] + plane[2] > -1e-9).all()
