import pytest


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    """Indexes stay out of the user's own cache."""
    monkeypatch.setenv("MATCHLAKE_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"
