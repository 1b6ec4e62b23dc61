"""What an edition withholds, and how a reader gets it back."""

import json
import shutil

import polars as pl
import pyarrow.parquet as pq
import pytest

from curation import score
from curation.core.digests import digest
from curation.release.lock import Lock
from curation.release.reader import Release
from helpers import SAMPLE, Bench, ballots, cli, labelled_clips, write_rows

SHARES = {"open": "media", "notes": "annotations", "closed": "ids"}


def publish(bench):
    bench.set(release={"version": "1.0.0", "publish_to": "out"}).run("publish")
    return Release.open(bench.root / "out/study/1.0.0")


@pytest.fixture(scope="module")
def study(built, tmp_path_factory, cache):
    """Three sources, one at each level, with a secret wherever text can go. The cache has heard their clips."""
    bench = Bench(tmp_path_factory.mktemp("study") / "w", cache)
    for number, (name, share) in enumerate(SHARES.items()):
        clips = [
            {"id": "a", "file": "a.mp4", "speaker": f"SECRET-speaker-{name}", "race": f"SECRET-race-{name}"},
            {"id": "b", "file": "b.mp4", "text": f"SECRET-line-{name}"},
        ]
        votes = ballots(a="sad sad sad happy", b="angry angry happy sad")
        bench.add_source(name, clips, votes, license={"name": "terms", "share": share})
        for offset, clip in enumerate("ab"):
            shutil.copy(SAMPLE / f"media/clip-{36 + 2 * number + offset}.mp4", bench.root / f"data/{name}/{clip}.mp4")
    relabel = {"source": "closed", "clip_id": "a", "action": "relabel", "question": "emotion", "label": "happy"}
    write_rows(bench.workspace.decisions_file, [relabel | {"reason": "SECRET-reason-closed"}])
    bench.add_tasks(t={"media": "required"}, noisy={"variant": {"noise_snr_db": 0}, "prompt": "{text} {choices}"})
    bench.edition = publish(bench.set(agreement={"exclude_raters": ["r3"]}))
    return bench


def published_bytes(study):
    """Every published file and the lock in git, with Parquet decompressed as well as raw."""
    files = [
        path
        for root in (study.edition.folder, study.root / "manifests/study")
        for path in root.rglob("*")
        if path.is_file()
    ]
    cells = [pq.read_table(path.open("rb")).to_pylist() for path in files if path.suffix == ".parquet"]
    return (
        b"".join(path.read_bytes() for path in files)
        + json.dumps(cells, default=bytes.hex, ensure_ascii=False).encode()
    )


def test_no_published_byte_holds_a_planted_secret(study):
    everything, local = published_bytes(study), study.release.items
    assert all(
        f"SECRET-{what}-{name}".encode() in everything for what in ("line", "speaker") for name in ("open", "notes")
    )
    assert not [
        what for what in ("speaker", "race", "line", "reason") if f"SECRET-{what}-closed".encode() in everything
    ]
    shards = [pq.read_table(path.open("rb")).to_pylist() for _, _, path in study.release.shards]
    for row in (row for rows in shards for row in rows):
        heard = [row["transcript"]] if row["transcript_origin"] == "model" else []
        sound = row["audio"]["bytes"]
        middles = [content[len(content) // 2 :][:100] for content in (row["video"]["bytes"], sound)]
        traces = [*(middle.hex() for middle in middles), row["media_sha256"], *heard]
        if row["source"] == "open":
            assert all(trace.encode() in everything for trace in traces)
        else:
            assert not [trace for trace in traces if trace.encode() in everything]
    restricted = study.edition.items.filter(pl.col("source") != "open")
    assert restricted["audio_cues"].null_count() == len(restricted) < len(local)
    assert str(study.root).encode() not in everything


def test_a_withheld_answer_cannot_be_guessed_from_the_lock(study):
    item = study.release.items.filter(source="closed").row(0, named=True)
    locked = Lock.read(study.workspace.lock_file("1.0.0")).items.filter(digest=item["digest"])["label"][0]
    assert digest(item["id"], item["media_sha256"], item["answer"]).startswith(locked)
    assert not digest(item["id"], None, item["answer"]).startswith(locked)


def hydrate(edition, out, **sources):
    options = [f"--source={name}={folder}" for name, folder in sources.items()]
    result = cli("hydrate", edition, "--out", out, "--json", *options)
    return json.loads(result.stdout), result.exit_code


def test_hydrating_in_two_steps_gives_the_curators_release(study, tmp_path):
    out, responses = tmp_path / "mine", {row["id"]: row["answer"][0] for row in study.items.to_dicts()}
    result, status = hydrate(study.edition.folder, out, notes=study.root / "data/notes")
    assert (status, result["restored"], result["sources_not_given"], result["fingerprint"]) == (
        1,
        3,
        {"closed": 3},
        None,
    )
    coverage = score(out, responses)["coverage"]
    assert (coverage["scored"], len(coverage["withheld"])) == ({"notes": 3, "open": 3}, 3)

    result, status = hydrate(out, out, closed=study.root / "data/closed")
    assert (status, result["fingerprint"]) == (0, study.release.info.fingerprint)
    same = ["id", "prompt", "answer", "votes", "soft_label", "agreement", "speaker", "digest", "has_video"]
    mine = Release.open(out)
    assert mine.items.select(same).equals(study.release.items.select(same))
    media = [
        [pq.read_table(path.open("rb"), columns=["video", "audio"]) for _, _, path in r.shards]
        for r in (mine, study.release)
    ]
    assert media[0] == media[1]
    assert mine.items.filter(source="closed", clip_id="a").select("transcript", "audio_cues").rows() == [(None, None)]
    assert cli("check", out, "--lock", study.workspace.lock_file("1.0.0")).exit_code == 0


def test_hydrate_says_exactly_what_is_missing_or_different(study, tmp_path):
    notes, closed = (shutil.copytree(study.root / "data" / name, tmp_path / name) for name in ("notes", "closed"))
    (notes / "a.mp4").unlink()
    shutil.copy(SAMPLE / "media/clip-01.mp4", notes / "b.mp4")
    write_rows(closed / "votes.csv", ballots(a="sad sad sad happy", b="sad sad happy sad"))
    result, status = hydrate(study.edition.folder, tmp_path / "mine", notes=notes, closed=closed)
    assert {(item["source"], item["clip_id"], item["detail"]) for item in result["missing"] + result["different"]} == {
        ("notes", "a", "your copy has no file for this clip"),
        ("notes", "b", "your file is not the one that the curator had"),
        ("closed", "b", "your copy's label differs"),
    }
    assert (status, result["restored"], cli("check", tmp_path / "mine").exit_code) == (1, 1, 0)


def test_hydrate_never_writes_over_the_published_edition(study):
    result = cli("hydrate", study.edition.folder, "--source", f"notes={study.root}", "--out", study.edition.folder)
    assert "never changes" in result.stderr


def test_withheld_answers_without_media_get_no_digest_and_are_verified_together(bench, tmp_path):
    edition = publish(bench.add_source("s", labelled_clips(36), license={"share": "ids"}).add_tasks(t={}))
    assert (edition.items["digest"].null_count(), Lock.of(edition).items["label"].null_count()) == (36, 36)
    assert "mme-emotion hydrate" in cli("score", edition.folder, "p.jsonl").stderr
    assert cli("audit", edition.folder, "--out", tmp_path / "audit.html").exit_code == 0
    assert (
        hydrate(edition.folder, tmp_path / "mine", s=bench.root / "data/s")[0]["fingerprint"]
        == edition.info.fingerprint
    )
    bench.add_source("s", labelled_clips(36, emotion=lambda _: "sad"))
    assert len(hydrate(edition.folder, tmp_path / "mine", s=bench.root / "data/s")[0]["different"]) == 36
