import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, deadline=None, database=None, max_examples=30)
settings.load_profile("quick")

# These would point a test's project at someone's real store or cluster.
for name in ("DVC_ROOT", "DVC_EXP_NAME", "MLFLOW_TRACKING_URI", "DASK_SCHEDULER_ADDRESS"):
    os.environ.pop(name, None)
os.environ.update(MLFLOW_DISABLE_TELEMETRY="true", DVC_NO_ANALYTICS="1")


@pytest.fixture(scope="session")
def shared_data():
    """The folder of public tables that lies beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public tables are not beside this checkout")
    return folder
