import pytest


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    """The app saves into the current folder."""
    monkeypatch.chdir(tmp_path)
