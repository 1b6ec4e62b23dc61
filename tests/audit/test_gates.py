"""Each gate against a planted fault, and against a study without one."""

import json
import random
import shutil

import polars as pl
import pytest
from ruamel.yaml import YAML

import without_models
from curation.audit.checks import run_check, run_checks
from curation.audit.evidence import Evidence
from curation.audit.finding import CHECKS
from curation.core import tables
from curation.core.workspace.gates import Gates
from curation.tasks.screening.gates import GATES
from helpers import EMOTIONS, ROOT, SAMPLE, ballots, cli, ffmpeg, labelled_clips, real, write_rows

SHARES = {"train": 0.5, "test": 0.5}


def findings(bench):
    bench.run("check")
    return {finding.gate: finding for finding in run_checks(Evidence.of_build(bench.workspace), bench.workspace.gates)}


def votes(accuracy, raters=8, **special):
    chance = random.Random(0)
    return [
        {
            "id": clip["id"],
            "rater": f"r{n}",
            "emotion": special.get(f"r{n}")
            or (clip["emotion"] if chance.random() < accuracy else chance.choice(EMOTIONS)),
        }
        for clip in labelled_clips(108)
        for n in range(raters)
    ]


def test_every_release_gate_has_a_check():
    listed = YAML().load(ROOT / "quality/gates.yaml")
    assert (set(CHECKS), set(GATES)) == (set(listed["release"]), set(listed["clip"]))
    assert Gates.model_validate(listed) == Gates()


def test_a_sound_study_trips_no_gate(bench):
    clips = labelled_clips(108, text=lambda n: f"line {n % 12}", speaker=lambda n: f"{n // 36}-{n % 12}")
    found = findings(
        bench.add_source("s", clips, votes(0.95)).add_tasks(t={"splits": SHARES, "prompt": "{text} Is it {choices}?"})
    )
    assert {name for name, finding in found.items() if finding.faults} == set()
    assert {found[name].status for name in ("leakage", "text_shortcut", "low_agreement", "answer_in_prompt")} == {
        "pass"
    }
    assert {found[name].status for name in ("duplicates", "silent")} == {"skipped"}


def test_a_transcript_that_states_the_label_fails_though_no_prompt_quotes_it(bench):
    def finding(text):
        bench.add_source("s", labelled_clips(36, text=text)).add_tasks(t={"prompt": "Is it sad? {choices}"})
        return findings(bench)["answer_in_prompt"]

    assert finding(lambda n: f"line {n}").status == "pass"
    stating = finding(lambda n: f"I feel {label_of(n)}.")
    assert (stating.status, stating.faults[0].text[:23]) == ("fail", "t: 36 of 36 transcripts")


def test_a_conflict_lists_the_copy_that_was_released_whatever_it_is_called(bench):
    names = {"a, which is b": "sad", "c": "happy"}
    bench.add_source("s", [{"id": name, "file": "a.wav", "emotion": label} for name, label in names.items()])
    ffmpeg("-f", "lavfi", "-i", "anoisesrc=d=1:seed=1", bench.root / "data/s/a.wav")
    without_models.build(bench.add_tasks(t={}), "check", copies=True)
    fault, *_ = CHECKS["conflicting_duplicates"].look(Evidence.of_build(bench.workspace), 0)
    assert set(fault.clips["clip_id"]) == set(names)


def label_of(n):
    return EMOTIONS[n // 12 % 3]


PLANTED = {
    "leakage": ({}, [], {"a": {"splits": SHARES}, "b": {}}),
    "official_leakage": ({"split": lambda n: ["train", "test"][n // 54]}, [], {"t": {"splits": "official"}}),
    "overlap": ({"group": lambda n: n // 6}, [], {"t": {"splits": SHARES}}),
    "answer_in_prompt": ({"text": lambda n: f"I feel {label_of(n)}."}, [], {"t": {"prompt": "{text} {choices}"}}),
    "constant_answer": ({"emotion": lambda n: EMOTIONS[min(2, n % 10)]}, [], {"t": {}}),
    "text_shortcut": ({"text": lambda n: ["Get out!", "What a day!", "Oh dear."][n // 12 % 3]}, [], {"t": {}}),
    "metadata_shortcut": ({"emotion": lambda n: EMOTIONS[n % 3]}, [], {"t": {}}),
    "low_agreement": ({}, votes(0.45), {"t": {}}),
    "doubtful_raters": ({}, votes(0.95, r0="sad"), {"t": {}}),
    "small_panel": ({}, votes(0.95, raters=3), {"t": {}}),
    "few_items": ({}, [], {"t": {"from": {"s": 20}}}),
    "imbalance": ({"emotion": lambda n: "sad" if n == 0 else EMOTIONS[n % 2]}, [], {"t": {}}),
}


@pytest.mark.parametrize("gate", PLANTED)
def test_a_planted_fault_trips_its_gate(bench, gate):
    columns, cast, tasks = PLANTED[gate]
    found = findings(bench.add_source("s", labelled_clips(108, **columns), cast).add_tasks(**tasks))
    is_nearly_perfect = gate in ("text_shortcut", "metadata_shortcut")
    assert found[gate].status == ("fail" if is_nearly_perfect else Gates().release[gate].action)
    assert gate == "leakage" or found["leakage"].status != "fail"


def test_a_source_without_speakers_passes_no_gate_about_them(bench):
    clips = [{"id": clip["id"], "emotion": clip["emotion"]} for clip in labelled_clips(108)]
    found = findings(bench.add_source("s", clips).add_tasks(t={"splits": SHARES}))
    assert [found[gate].status for gate in ("unknown_speakers", "leakage", "overlap")] == ["warn", "skipped", "skipped"]


def test_each_source_is_judged_and_the_pool_hides_none(bench):
    told = labelled_clips(72, emotion=lambda n: EMOTIONS[n % 3])
    bench.add_source("told", told).add_source("fair", labelled_clips(720))
    (fault,) = findings(bench.add_tasks(t={"splits": SHARES}))["metadata_shortcut"].faults
    assert "alone give 100.0 on told, against 33.3" in fault.text
    assert "The split holds speakers apart" in fault.text


def test_a_clip_lost_from_the_ledger_fails_the_accounting(bench):
    bench.add_source("s", labelled_clips(40)).add_tasks(t={"from": {"s": 30}}).run("check")
    tables.LEDGER.write(bench.workspace.build, bench.ledger[1:])
    assert bench.run("audit", start="audit").metrics["gates"]["accounting"] == "fail"


def test_a_clue_that_names_the_label(bench, tmp_path):
    folder = tmp_path / "download"
    folder.mkdir()
    ids = [f"MELD/video/{n}.mp4" for n in range(4)]
    (folder / "SA.json").write_text(
        json.dumps([{"video_id": id_, "label": "joy", "label_set": ["joy", "fear"]} for id_ in ids])
    )
    clues = ["The voice is joyful.", "Full of joy.", "The voice is high.", "It enjoys a pause."]
    (folder / "SA_audio_clues.json").write_text(
        json.dumps([{"video_id": i, "audio_clue": c} for i, c in zip(ids, clues, strict=True)])
    )
    found = findings(bench.set(benchmark="mme-emotion-paper", sources={"mme-emotion-paper": str(folder)}))
    assert [fault.text for fault in found["answer_in_evidence"].faults] == [
        "`extra.audio_clue` names the label in 2 of 4 items (50%)."
    ]


def test_melds_official_split_shares_its_episodes(bench, tmp_path):
    for path in real("meld").glob("*.csv"):
        shutil.copy(path, tmp_path)
    task = {"question": "sentiment", "labels": ["negative", "neutral", "positive"], "splits": "official"}
    release = bench.set(sources={"meld": str(tmp_path)}).add_tasks(t=task).run("release").release
    faults = run_check("overlap", Gates().release["overlap"], Evidence(release, release.items, {})).faults
    assert any(fault.text.startswith("142 of the 143 episodes in test are also in train") for fault in faults)


@pytest.fixture
def planted(built, bench):
    """Two corpora with faulty clips and copies. The originals are the sample's, which the cache has heard."""
    media, clips = bench.root / "data/one", {"one": [], "two": []}
    media.mkdir(parents=True)
    (bench.root / "data/two").mkdir()

    def add(source, name, original, label, *options):
        path = bench.root / "data" / source / name
        ffmpeg("-i", SAMPLE / original, *options, path) if options else shutil.copy(SAMPLE / original, path)
        clips[source].append(
            {"id": path.stem, "file": name, "emotion": label, "split": "test" if source == "one" else "train"}
        )

    for number in (36, 37, 38):
        add("one", f"original-{number}.mp4", f"media/clip-{number}.mp4", "sad")
    add("one", "frozen.mp4", "media/clip-39.mp4", "sad", "-vf", "loop=-1:1,trim=end=2", "-an")
    add("one", "clipped.wav", "media/clip-40.mp4", "sad", "-af", "volume=60")
    add("two", "smaller.avi", "media/clip-36.mp4", "sad", "-vf", "scale=128:96", "-b:a", "32k")
    add("two", "trimmed.mp3", "media/clip-37.mp4", "happy", "-ss", "0.37")
    add("two", "same-words.mp4", "media/clip-41.mp4", "sad")
    for source, rows in clips.items():
        bench.add_source(source, rows)
    return bench.set(speech={"model": None}).add_tasks(t={"media": "required"})


def test_copies_are_found_across_corpora_and_faulty_clips_are_shown(planted):
    found = findings(planted.edit("quality/gates.yaml", clip={"too_long": {"limit": 2.7, "action": "warn"}}))
    assert planted.reasons.keys() & {"smaller", "original-36"}
    assert sorted(planted.reasons.values()) == ["duplicate", "duplicate_other_label"]
    shown = {
        name: set(pl.concat(fault.clips for fault in f.faults)["clip_id"]) for name, f in found.items() if f.faults
    }
    assert (shown["frozen"], shown["clipped"]) == ({"frozen"}, {"clipped"})
    assert shown["conflicting_duplicates"] == {"original-37", "trimmed"}
    assert shown["too_long"] == set(planted.release.items.filter(pl.col("duration") > 2.7)["clip_id"]) != set()


def test_copies_that_stay_are_findings_for_whoever_audits_the_release(planted, tmp_path):
    planted.edit("quality/gates.yaml", clip={"duplicate": "off"}).add_tasks(
        t={"media": "required", "splits": "official"}
    ).run("release")
    assert planted.release.items["copy_of"].null_count() == 8
    (tmp_path / "gates.yaml").write_text("release: {official_leakage: fail}")
    result = cli(
        "audit", planted.release.folder, "--out", tmp_path / "a.html", "--gates", tmp_path / "gates.yaml", "--json"
    )
    found = json.loads(result.stdout)["findings"]
    assert result.exit_code == 1
    assert found["duplicates"] == ["t: 4 items are copies of 2 clips."]
    assert "2 of the 2 duplicated clips in test are also in train" in found["official_leakage"][0]
    assert 'data-type="video/mp4"' in (tmp_path / "a.html").read_text()


def test_copies_stay_on_one_side_of_a_split(planted):
    planted.edit("quality/gates.yaml", clip={"duplicate": "warn"}).add_tasks(
        t={"media": "required", "splits": SHARES}
    ).run()
    groups = dict(planted.items.select("clip_id", "group").rows())
    assert groups["smaller"] == groups["original-36"] != groups["same-words"]


def test_a_clip_without_a_face(built, bench):
    bench.add_source("s", [{"id": "bars", "file": "bars.mp4", "emotion": "sad"}], faces=True).add_tasks(t={})
    ffmpeg("-f", "lavfi", "-i", "testsrc2=s=160x120:d=1", "-pix_fmt", "yuv420p", bench.root / "data/s/bars.mp4")
    assert findings(bench.set(models={"folder": str(real("models"))}))["no_face"].status == "warn"


def test_only_true_copies_are_found_in_the_sample(built):
    assert tables.COPIES.read(built.workspace.build)["clip_id"].to_list() == ["clip-01", "copy-of-clip-01"]


def test_a_gate_that_is_off_says_so(bench):
    write_rows(bench.root / "data/s/votes.csv", ballots(c000="sad sad sad"))
    bench.add_source("s", labelled_clips(5)).add_tasks(t={}).edit("quality/gates.yaml", release={"few_items": "off"})
    assert findings(bench)["few_items"].status == "off"
