import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).resolve().parents[1]
_WITHOUT_STAN = {"data", "guess", "settings", "predict", "scores", "checks", "decide", "report"}
_WHOLE_RUNS = {"workflow", "manual", "faults"}


def pytest_collection_modifyitems(items):
    """Start with what can run while Stan compiles, and end with short tests, to balance workers."""

    def turn(item):
        folder = item.path.parent.name
        return 0 if folder in _WITHOUT_STAN else 1 if folder in _WHOLE_RUNS else 2

    items.sort(key=turn)


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(os.environ.get("MTIRT_TEST_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("the public data sets are absent; set MTIRT_TEST_DATA to their folder")
    return folder.resolve()


@pytest.fixture
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
