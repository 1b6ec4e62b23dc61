import pytest

from loopback_videos import video_site


@pytest.fixture
def site():
    with video_site() as site:
        yield site


@pytest.fixture
def bench(bench, monkeypatch):
    """The commands run inside the workspace."""
    monkeypatch.chdir(bench.root)
    return bench
