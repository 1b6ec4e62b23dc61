import huggingface_hub

from curation.measures.speech.diarization import _download


def test_an_interrupted_download_of_the_diarization_pipeline_is_completed_at_its_own_revision(tmp_path, monkeypatch):
    """The cache is laid out as huggingface-hub leaves it, and is read by the real client."""
    stored, commit, fetched = tmp_path / "models--lab--voices", "a" * 40, []
    files = {"refs/main": commit, f"snapshots/{commit}/config.yaml": "", "blobs/weights.incomplete": ""}
    for name, text in files.items():
        (stored / name).parent.mkdir(parents=True)
        (stored / name).write_text(text)
    real = huggingface_hub.snapshot_download

    def download(name, revision, local_files_only, **options):
        if not local_files_only:
            fetched.append(revision)
            (stored / "blobs/weights.incomplete").unlink()
        return real(name, revision=revision, local_files_only=True, cache_dir=tmp_path, **options)

    monkeypatch.setattr(huggingface_hub.HfApi, "repo_info", lambda *_, **__: huggingface_hub.ModelInfo(id="lab/voices"))
    monkeypatch.setattr(huggingface_hub, "snapshot_download", download)
    assert _download("lab/voices") == _download("lab/voices") == stored / "snapshots" / commit
    assert fetched == [commit]
