import pytest

from curation.core.engine import processes, workers
from curation.core.workspace.settings import SegmentSettings
from curation.media.cut import cut


@pytest.fixture
def make(tmp_path):
    def make(source, span=(None, None), crop=None, channel=None, **settings):
        return cut(source, span, make.mp4, make.wav, SegmentSettings(**settings), crop, channel)

    make.mp4, make.wav = tmp_path / "clip.mp4", tmp_path / "clip.wav"
    return make


@pytest.fixture
def in_this_process(monkeypatch):
    """Steps run here, since each new worker takes ten seconds to import pyannote. Gives the names of those that ran."""
    ran = []

    def run_here(step, jobs, _):
        ran.append(step.name)
        yield from ((key, processes._work(step.work, job.arguments)) for key, job in jobs.items())

    monkeypatch.setattr(workers, "run_locally", run_here)
    return ran
