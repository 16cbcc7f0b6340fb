import pytest


@pytest.fixture(autouse=True)
def scratch_directory(tmp_path, monkeypatch):
    """CmdStan writes profile.csv into the working directory."""
    monkeypatch.chdir(tmp_path)
