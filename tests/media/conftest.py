import pytest

import helpers
from curation.core.engine import workers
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
    """Every step runs here, also outside a stage. Gives the names of those that ran."""
    ran, run_here = [], helpers.run_here

    def noted(step, *arguments):
        ran.append(step.name)
        return run_here(step, *arguments)

    monkeypatch.setattr(workers, "run_locally", noted)
    monkeypatch.setattr(helpers, "run_here", noted)
    return ran
