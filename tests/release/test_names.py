"""An edition and its lock name and quote nobody of a source that shares only ids."""

import json
import shutil

import polars as pl
import pytest

import without_models
from curation import InputError, diff_releases
from curation.core.digests import digest
from curation.release.hydrate.restore import hydrate
from curation.release.integrity import require_intact
from curation.release.lock import Lock
from curation.release.reader import Release
from curation.tasks import ids
from helpers import EMOTIONS, Bench, ballots, labelled_clips
from release.traces import every_byte, noise, write_sound

PEOPLE = ["zebedee", "quintus", "ottoline"]
CLIPS = [f"{person}/{emotion}/1" for person in PEOPLE for emotion in EMOTIONS[:2]]
TASK = {"media": "required", "splits": {"test": ["zebedee"]}, "where": "speaker != 'ottoline' or duration > 0"}


@pytest.fixture(scope="module")
def recorded(tmp_path_factory, cache):
    """Folders named after people and emotions, on the default terms."""
    bench = Bench(tmp_path_factory.mktemp("recorded") / "w", cache)
    for seed, clip in enumerate(CLIPS):
        write_sound(bench.root / f"data/s/{clip}.wav", noise(seed))
    bench.edit("sources/s.yaml", reader="folders", folders=["speaker", "emotion"], language="en")
    bench.edit("quality/gates.yaml", clip={"sober": {"where": "speaker != 'quintus' or duration > 0"}})
    bench.set(sources={"s": "data/s"}, release={"version": "1.0.0", "publish_to": "out"}).add_tasks(t=TASK)
    without_models.build(bench, "release").publish()
    bench.edition = Release.open(bench.root / "out/study/1.0.0")
    return bench


def test_neither_a_name_nor_a_digest_that_can_be_guessed_is_published(recorded):
    everything = every_byte(recorded.edition.folder, recorded.root / "manifests/study").decode(errors="replace")
    own = recorded.release.items
    assert sorted(own["clip_id"]) == sorted(CLIPS)
    guesses = [*own["id"], *(digest("s", clip, None)[:16] for clip in CLIPS)]
    guesses += [digest("group", item)[:12] for item in own["id"]]
    assert [secret for secret in [*PEOPLE, "/angry/", *guesses] if secret in everything] == []
    lock = Lock.read(recorded.workspace.lock_file("1.0.0"))
    assert lock.items["clip_id"].is_sorted()
    for release in (recorded.release, recorded.edition):
        require_intact(release, lock)


def test_a_copy_of_the_same_files_gets_the_real_ids_back(recorded, tmp_path):
    copy = shutil.copytree(recorded.root / "data/s", tmp_path / "copy")
    write_sound(copy / f"{CLIPS[0]}.wav", noise(99))
    result = hydrate(recorded.edition.folder, {"s": copy}, out=tmp_path / "mine")
    assert (result["restored"], [item["clip_id"][:5] for item in result["missing"]]) == (5, ["code-"])
    require_intact(Release.open(tmp_path / "mine"))
    shutil.copy(recorded.root / f"data/s/{CLIPS[0]}.wav", copy / f"{CLIPS[0]}.wav")
    (copy / f"{CLIPS[1]}.wav").unlink()
    result = hydrate(recorded.edition.folder, {"s": copy}, out=tmp_path / "mine")
    assert (result["kept"], result["fingerprint"]) == (1, recorded.release.info.fingerprint)
    same = ["id", "clip_id", "speaker", "answer", "digest", "has_audio"]
    assert Release.open(tmp_path / "mine").items.select(same).equals(recorded.release.items.select(same))


def test_the_next_version_knows_the_coded_clips(recorded, bench):
    shutil.copytree(recorded.root, bench.root, dirs_exist_ok=True)
    bench.add_tasks(t={"media": "required", "splits": {"test": ["quintus"]}})
    bench.set(release={"version": "2.0.0", "previous": "1.0.0", "publish_to": "out"}).run("release", start="split")
    assert bench.reasons == dict.fromkeys(CLIPS[:2], "was_in_test")
    locks = [bench.publish().workspace.lock_file(version) for version in ("1.0.0", "2.0.0")]
    for newer, names in ((bench.release.folder, {"quint"}), (locks[1], {"code-"})):
        changes = diff_releases(locks[0], newer)["tasks"]["t"]
        assert ({item["clip_id"][:5] for item in changes["moved"]}, changes["added"]) == (names, [])
    assert (len(Lock.read(locks[1]).ever_tested), b"zebedee" in every_byte(locks[1].parent)) == (4, False)


def test_a_source_read_by_a_pattern_is_hydrated_from_its_edition_alone(bench, tmp_path):
    for seed, name in enumerate(["T_zebedee", "W_quintus", "old/X_nobody"]):
        write_sound(bench.root / f"data/s/{name}.wav", noise(seed))
    pattern, values = r"(?:old/)?(?P<emotion>\w)_(?P<speaker>\w+)\.wav", {"emotion": {"T": "sad", "W": "angry"}}
    bench.edit("sources/s.yaml", reader="pattern", pattern=pattern, values=values, exclude=["old/**"])
    bench.set(sources={"s": "data/s"}, release={"version": "1.0.0", "publish_to": "out"}).add_tasks(t={})
    without_models.build(bench, "release").publish()
    assert hydrate(bench.root / "out/study/1.0.0", {"s": bench.root / "data/s"}, out=tmp_path / "mine")["complete"]
    restored = Release.open(tmp_path / "mine").items.select("speaker", "answer")
    assert sorted(restored.rows()) == [("quintus", ["angry"]), ("zebedee", ["sad"])]


def test_a_clip_found_in_footage_keeps_its_span_and_is_known_by_its_recording():
    clips = pl.DataFrame({"source": "s", "clip_id": ["ann@0-900", "ann@1200-end", "bo"], "sha256": ["a", "a", None]})
    coded = ids.coded(clips, clips, ["s"])
    assert [name[21:] for name in coded["clip_id"]] == ["@0-900", "@1200-end", ""]
    recordings = pl.DataFrame({"source": "s", "clip_id": ["ann", "bo"], "sha256": ["a", "found later"]})
    assert ids.decoded(coded, recordings).equals(clips)


def test_a_withheld_name_or_line_anywhere_stops_publish_until_the_curator_allows_it(bench):
    line, people = "I never wanted that piano", ["Max", "李明", "Person", "Joy"]
    clips = labelled_clips(4, speaker=people.__getitem__, text=lambda _: line)
    votes = [vote | {"rater": f"Ida {vote['rater']}"} for vote in ballots(c000="sad sad sad")]
    about = {"description": f"由李明录制. As in '{line.upper()}!'", "labelled_by": "ida_r1", "citation": "Max (2020)"}
    bench.add_source("s", clips, votes, license={"share": "ids"}, **about)
    bench.add_source("open", labelled_clips(4, text=lambda _: f"Max said: {line}"))
    bench.add_tasks(t={"labels": [*EMOTIONS, "joy"]}).set(release={"version": "1.0.0", "publish_to": "out"})
    with pytest.raises(InputError, match="Nothing is published") as stop:
        bench.run("release").publish()
    hits = [hit.strip("- ") for hit in str(stop.value).splitlines()[1:]]
    assert hits == [
        "the edition's column choices holds the speaker 'Joy' of s",
        f"the key sources.s.description holds the line '{line}' of s",
        "the key sources.s.description holds the speaker '李明' of s",
        "the key sources.s.labelled_by holds the rater 'Ida r1' of s",
        "the key tasks.t.definition.labels holds the speaker 'Joy' of s",
    ]
    assert not list((bench.root / "out/study").iterdir())
    bench.edit("sources/s.yaml", description=None, labelled_by=None).edit("manifests/study.yaml", may_publish=["joy"])
    bench.run("release", start="release").publish()
    assert json.loads(bench.workspace.lock_file("1.0.0").read_text())["version"] == "1.0.0"


def test_the_search_would_catch_an_id_that_was_not_coded(recorded, bench, monkeypatch):
    shutil.copytree(recorded.root, bench.root, dirs_exist_ok=True)
    monkeypatch.setattr(ids, "coded", lambda rows, *_: rows)
    with pytest.raises(InputError, match=r"(?s)edition's column clip_id holds the speaker 'zebedee'.*lock's column"):
        bench.set(release={"version": "1.0.1", "publish_to": "out"}).run("release", start="release").publish()
