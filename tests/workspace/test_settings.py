import pytest

from curation.core.errors import InputError
from curation.core.io.yaml_files import read_yaml
from curation.core.workspace.gates import Gates
from curation.core.workspace.manifest import Manifest
from curation.core.workspace.settings import Settings
from curation.core.workspace.sources import Source
from helpers import ROOT

START = "benchmark: b\nsources: {s: here}\n"
TASK = "tasks:\n  t:\n    question: emotion\n    labels: [angry, sad]\n    from: {s: all}\n"


def read(tmp_path, model, text):
    (tmp_path / "file.yaml").write_text(text)
    return read_yaml(tmp_path / "file.yaml", model)


def test_the_shipped_files_are_valid_and_state_the_defaults(bench):
    assert bench.workspace.gates.model_dump() == Gates().model_dump()
    assert set(read_yaml(ROOT / "params.yaml", Settings).model_fields_set) == set(Settings.model_fields)
    for path in (ROOT / "manifests").glob("*.yaml"):
        for task in read_yaml(path, Manifest).tasks.values():
            assert all(read_yaml(ROOT / "sources" / f"{name}.yaml", Source).reader for name in task.entries)


@pytest.mark.parametrize(
    ("model", "text", "message"),
    [
        (Settings, START + "agreement:\n  min_shar: 0.5", "line 4, agreement.min_shar: .* Did you mean 'min_share'"),
        (Settings, START + "agreement: {min_share: 60}", "line 3, agreement.min_share: .* less than or equal to 1"),
        (Settings, START + "release: {version: 1.0}", "three numbers"),
        (Settings, START + "seed: 1\nseed: 2", "line 4: not valid YAML"),
        (Settings, "benchmark: sources\nsources: {s: x}", "would replace the workspace's own folder"),
        (Settings, "benchmark: votes\nsources: {s: x}", "would replace the workspace's own folder"),
        (Settings, "benchmark: ../up\nsources: {s: x}", "must be a name"),
        (Settings, "benchmark: b\nsources:\n  # s: x", "no source is enabled"),
        (Manifest, TASK + "    splits: {train: 0.5, test: 0.2}", "add up to 0.7"),
        (Manifest, TASK + "    prompt: 'Hear: {audio_cues}'", "unknown field"),
        (Manifest, TASK.replace("all", "{map: {calm: sadd}}"), "Did you mean 'sad'"),
        (Manifest, TASK.replace("all", "5") + "    select: given", "takes the items as they are"),
        (Manifest, TASK.replace("sad", "Angry"), "listed twice"),
        (Manifest, TASK.replace("  t:", "  all:"), "no task can be called"),
        (Source, "reader: table\nquestions: {valence: {level: interval}}", "needs its `scale`"),
    ],
)
def test_a_mistake_is_named_with_its_place(tmp_path, model, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, model, text)


def test_labels_that_yaml_takes_for_other_things_stay_text(tmp_path):
    manifest = read(tmp_path, Manifest, TASK.replace("angry, sad", "true, 3, no, None"))
    assert manifest.tasks["t"].labels == ["true", "3", "no", "None"]


def test_a_gate_can_be_changed_in_part(tmp_path):
    gates = read(tmp_path, Gates, "clip:\n  silent: off\n  too_short: {limit: 1}").clip
    assert (gates["silent"].action, gates["too_short"].action, gates["too_short"].limit) == ("off", "drop", 1)


def test_a_source_that_does_not_say_shares_only_ids(tmp_path):
    assert read(tmp_path, Source, "reader: table").license.share == "ids"
