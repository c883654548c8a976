import pytest

from tests.pipeline.driver import Project


@pytest.fixture(scope="session")
def first_run(tmp_path_factory):
    """The example, run once. Tests must not change it."""
    return Project.new(tmp_path_factory.mktemp("first") / "project")


@pytest.fixture
def project(first_run, tmp_path):
    return first_run.copy(tmp_path / "project")
