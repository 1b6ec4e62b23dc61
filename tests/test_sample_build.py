"""The sample corpus through the real pipeline."""

import io
import json
import re
import shutil

import datasets
import polars as pl
import pytest
import soundfile

from curation.core import tables
from curation.measures.steps.transcription import transcribe
from helpers import SAMPLE, cli, ffmpeg

TASKS = ["ER-Lab", "ER-Wild", "Noise-ER", "FG-ER", "ML-ER", "SA", "FG-SA", "IR"]


def stages_run(output):
    return re.findall(r"Running stage '([^']+)'", output)


def processed(output):
    return {step: int(count) for step, count in re.findall(r"([\w-]+): (\d+) to process", output) if int(count)}


def test_it_fills_all_eight_tasks_and_says_where_to_look(built):
    assert list(built.release.info.tasks) == TASKS
    assert 'load_dataset("mme-emotion")' in built.output
    assert "quality/mme-emotion/audit.html" in built.output
    assert "Warning" not in built.output
    assert "demonstration, not the published MME-Emotion" in (built.release.folder / "README.md").read_text()
    assert "altered: noise is 5 dB below the sound, the picture" in (built.release.folder / "README.md").read_text()


def test_the_cards_own_example_runs(built, monkeypatch, tmp_path):
    monkeypatch.chdir(built.root)
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path)
    example = re.search(r"```python\n(.*?)# Or decoded", (built.release.folder / "README.md").read_text(), re.S)[1]
    names = {}
    exec(example, names)
    assert len(names["raw"]) == len(built.items)
    row = next(row for row in names["raw"] if row["clip_id"] == "clip-02")
    samples, rate = soundfile.read(io.BytesIO(row["audio"]["bytes"]))
    assert (rate, len(samples) / rate) == (16_000, pytest.approx(row["duration"], abs=0.01))
    assert row["video"]["path"] == f"{row['id']}.mp4"
    assert len(datasets.load_dataset("mme-emotion", "IR", split="test")) == built.items.filter(task="IR").height


@pytest.mark.parametrize(
    ("clip", "stage", "reason"),
    [
        ("bad-missing", "ingest", "no_media"),
        ("media/bad-no-row.mp4", "ingest", "no_row"),
        ("bad-truncated", "segment", "unreadable_media"),
        ("bad-silent", "filter", "silent"),
        ("bad-black", "filter", "black"),
        ("bad-short", "filter", "too_short"),
        ("copy-of-clip-01", "filter", "duplicate"),
        ("bad-tie", "filter", "tie"),
        ("bad-split-vote", "filter", "low_share"),
        ("bad-two-raters", "filter", "too_few_raters"),
    ],
)
def test_each_bad_clip_is_in_the_ledger(built, clip, stage, reason):
    ledger = pl.read_csv(built.workspace.quality / "ledger.csv")
    assert ledger.filter(pl.col("task").fill_null("ER-Lab") == "ER-Lab", clip_id=clip).select(
        "stage", "reason"
    ).rows() == [(stage, reason)]
    assert clip not in built.items["clip_id"]


def test_every_clip_is_in_or_out_of_every_task_exactly_once(built):
    clips = set(tables.OUTCOMES.read(built.workspace.build)["clip_id"])
    assert set(pl.read_csv(SAMPLE / "clips.csv")["id"]) < clips
    for task in TASKS:
        out = built.ledger.filter(pl.col("task").fill_null(task) == task)["clip_id"]
        assert sorted([*built.items.filter(task=task)["clip_id"], *out]) == sorted(clips)
    assert built.metrics["sources"]["sample"]["ingested"] == len(clips)


def test_uncut_footage_keeps_its_rated_spans_and_the_rest_is_found(built):
    clips = tables.CLIPS.read(built.workspace.build).filter(path="uncut/conversation.mp4").sort("start")
    assert clips["found"].to_list() == [False] * 4 + [True] * 2
    problems = []
    heard = transcribe(built.workspace, clips.filter("found"), problems).join(clips, on=tables.CLIP).sort("start")
    assert "larger one" in heard["heard"][0]
    assert "nothing else to sell" in heard["heard"][1]


def test_only_the_released_clips_are_transcribed(built):
    transcribed = tables.TRANSCRIPTS.read(built.workspace.build)["clip_id"]
    assert set(transcribed) <= set(built.items["clip_id"])
    assert len(transcribed) > 40 and "bad-tie" not in transcribed


def test_evidence_follows_what_an_item_ships(built):
    rows = {row["clip_id"]: row for row in built.release.items.filter(task="ML-ER").to_dicts()}
    assert (rows["sound-only"]["has_video"], rows["sound-only"]["visual_cues"]) == (False, None)
    assert (rows["picture-only"]["has_audio"], rows["picture-only"]["transcript"]) == (False, None)
    assert (rows["clip-02"]["transcript_origin"], rows["clip-40"]["transcript_origin"]) == ("corpus", "model")
    assert rows["wrong-text"]["transcript"] == "Nine ships sail at night."
    assert [warning["name"] for warning in rows["wrong-text"]["warnings"]] == ["transcript_mismatch"]
    assert "pitch above this speaker's usual" in " ".join(rows["clip-05"]["audio_cues"]).replace("well ", "")
    assert {row["label_origin"] for row in rows.values()} == {"simulated"}


def test_check_scores_the_baselines(built):
    result = json.loads(cli("check", built.release.folder, "--json").stdout)
    lab = {name: scores["accuracy"] for name, scores in result["tasks"]["ER-Lab"]["baselines"].items()}
    assert lab["gold"] == 1
    assert lab["random"] == pytest.approx(1 / 6, abs=0.03)
    assert lab["cues"] > 0.6 > lab["majority"]


def test_rebuilds_do_only_what_changed(rebuilt, monkeypatch, tmp_path):
    monkeypatch.chdir(rebuilt.root)
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "datasets")
    rebuilt.shell("dvc", "repro")  # the copy's files have new times
    assert stages_run(rebuilt.shell("dvc", "repro")) == ["stamp"]
    before = len(datasets.load_dataset("mme-emotion", "ER-Lab", split="test"))

    output = rebuilt.set(agreement={"min_share": 0.8}).shell("dvc", "repro")
    assert not {"ingest", "segment"} & set(stages_run(output))
    assert (
        len(datasets.load_dataset("mme-emotion", "ER-Lab", split="test"))
        == rebuilt.items.filter(task="ER-Lab").height
        < before
    )

    folder = rebuilt.root / "sources" / "sample"
    ffmpeg("-i", folder / "media/bad-no-row.mp4", "-af", "atempo=0.8", folder / "media/extra.mp4")
    with (folder / "clips.csv").open("a") as clips:
        clips.write("extra,media/extra.mp4,voice-a,female,\n")
    steps = ["segment", "levels", "audio-cues"]  # it has no label, but tells of its speaker's usual voice
    assert processed(rebuilt.shell("dvc", "repro", "cues")) == dict.fromkeys(steps, 1)


def test_the_pass_for_levels_spares_the_check_its_decoding(built):
    # Only the variants, which `segment` never sees, are left to decode.
    items = built.release.items.filter(pl.col("variant").is_null()).unique("clip_id")
    assert len(tables.DECODED.read(built.workspace.build)) >= items["has_video"].sum() + items["has_audio"].sum() > 60
    assert processed(built.output).get("decode", 0) <= 2 * built.release.items["variant"].count()


def test_a_wrong_setting_stops_the_build_before_anything_is_lost(rebuilt):
    output = rebuilt.set(sources={"sample": "no/such/folder"}).shell("dvc", "repro", succeeds=False)
    assert "sources.sample: no/such/folder is not a folder" in output
    assert "Traceback" not in output
    assert len(tables.SPANS.read(rebuilt.workspace.build, "sample"))


def test_without_the_cache_the_same_release_is_cut_again(rebuilt, built, tmp_path):
    rebuilt.set(cache={"folder": str(tmp_path / "empty")}).run("release", start="release")
    assert rebuilt.release.info == built.release.info


def test_the_release_loads_after_it_is_moved(built, tmp_path):
    shutil.copytree(built.release.folder, tmp_path / "moved")
    loaded = datasets.load_dataset(str(tmp_path / "moved"), "SA", split="test", cache_dir=str(tmp_path / "cache"))
    assert loaded.data["video"][0]["bytes"].as_py()[4:8] == b"ftyp"
    assert not any(str(built.root).encode() in path.read_bytes() for path in (tmp_path / "moved").rglob("*.*"))


def test_dvc_shows_metrics_and_plots(rebuilt):
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org"]
    rebuilt.shell(*git, "add", "dvc.yaml", "dvc.lock", "params.yaml", ".dvc")
    rebuilt.shell(*git, "commit", "-qm", "Build the sample")
    metrics = rebuilt.workspace.quality / "summary.json"
    figures = json.loads(metrics.read_text())
    assert list(figures) == ["verdict", "items", "warnings", "lowest_alpha", "constant_lead", "fingerprint"]
    metrics.write_text(json.dumps(figures | {"items": 1}))
    rebuilt.set(seed=7)
    assert re.search(r"modified: +seed", rebuilt.shell("dvc", "status"))
    changed = json.loads(rebuilt.shell("dvc", "params", "diff", "--deps", "--json"))["params.yaml"]
    assert changed == {"seed": {"old": 0, "new": 7, "diff": 7}}
    change = json.loads(rebuilt.shell("dvc", "metrics", "diff", "--json"))["quality/mme-emotion/summary.json"]
    assert change["items"]["old"] == len(rebuilt.items)
    rebuilt.shell("dvc", "plots", "show")
    assert "Clips that each threshold keeps" in (rebuilt.root / "dvc_plots" / "index.html").read_text()


def test_explain_tells_a_clips_story(built, monkeypatch):
    monkeypatch.chdir(built.root / "sources")
    story = cli("explain", "bad-tie.mp4").stdout
    assert "happy 3, surprised 3" in story
    assert "of ER-Lab, at filter: tie" in story
    item = built.items.row(0, named=True)
    assert cli("explain", item["id"]).stdout.startswith(f"sample/{item['clip_id']}")
    assert "Did you mean 'bad-tie'?" in cli("explain", "bad-tei").stderr


def test_doctor_passes_the_sample_and_names_a_wrong_path(bench):
    assert "FAIL" not in bench.shell("mme-emotion", "doctor")
    output = bench.set(sources={"meld": "quality"}).shell("mme-emotion", "doctor", succeeds=False)
    assert "looked for train_sent_emo.csv" in output
