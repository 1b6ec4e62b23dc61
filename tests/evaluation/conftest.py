import pytest

from loopback_model import small_release


@pytest.fixture(scope="session")
def release(tmp_path_factory):
    return small_release(tmp_path_factory.mktemp("small"))


@pytest.fixture
def here(tmp_path, monkeypatch):
    """The commands write their cache and their output where they run."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    return tmp_path
