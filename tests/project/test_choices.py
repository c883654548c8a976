import pytest

from logitpath.columns.column import Column
from logitpath.params.settings import Prepare
from logitpath.params.values import Bare
from logitpath.project import use
from logitpath.project.upgrade import choices


@pytest.mark.parametrize(("count", "written"), [(30, {}), (5, {"prepare.reference.town": "t01"})])
def test_a_reference_is_written_down_only_if_it_would_change(count, written):
    """The first level was too rare to be the reference. Now only one of many levels can be."""
    column = Column("town", "category", levels=[f"t{n:02}" for n in range(count)])
    found, stored = choices.Choices(), choices.Stored({}, [], {"town": "t01"}, "")
    choices._cells(Prepare("t.csv", "y"), column, stored, found)
    assert found.values == written


def test_use_leaves_a_null_that_dvc_has_respelt():
    assert not use._differ(None, Bare("")) and use._differ(None, "")
