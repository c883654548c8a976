from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from logitpath.report.drawing import axis, style
from logitpath.report.drawing.chart import Chart
from logitpath.report.drawing.svg import house_style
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


@pytest.mark.parametrize("first", ["short", "a name that is long enough to be wrapped " * 2])
def test_each_point_of_a_forest_is_level_with_its_name(first):
    with house_style():
        chart = Chart.forest("", axis.linear("", [0, 1]), [first, "b", "c"])
        chart.line([0.2, 0.4, 0.6], [0, 1, 2], **style.dots(0))
        tree = ElementTree.fromstring(chart.picture("forest").svg)
    names = {label.text: float(label.get("y", 0)) for label in tree.iterfind(".//{*}text")}
    points = [float(point.get("y")) for point in tree.iterfind(".//{*}use")]
    assert points[1:] == pytest.approx([names["b"] - 4, names["c"] - 4], abs=1)
