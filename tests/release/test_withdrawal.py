"""After a `drop`, nothing that leaves the machine holds the person's voice, words or name."""

import json
import shutil

import polars as pl
import pytest

import without_models
from curation import InputError
from curation.audit.evidence import Evidence
from curation.audit.finding import CHECKS
from curation.core import tables
from curation.core.digests import digest
from curation.release.reader import Release
from curation.tasks.screening.decisions import match_decisions, read_decisions
from curation.tasks.screening.withdrawal import with_same_footage
from helpers import Bench, ballots, cli, labelled_clips, real, write_json, write_rows
from release.traces import RATE, every_byte, noise, write_sound

NAME, WORDS = "Zebedee", "quixotic marmalade"
ASK = "{profile} {context} {text} {choices}"


VOICE = noise(0)


def decide(bench, *rows):
    write_rows(bench.workspace.decisions_file, [{"action": "drop", "reason": "consent"} | row for row in rows])
    return bench


def with_copies(bench):
    """Real clips and real duplicates, but no model."""
    return without_models.build(bench, "release", copies=True)


def publish(bench, version, start="ingest"):
    bench.set(release={"version": version, "publish_to": "out"}).run("release", start).publish()
    return bench.root / "out/study" / version


def hydrated(bench, edition, **sources):
    options = [f"--source={name}={bench.root / folder}" for name, folder in sources.items()]
    return json.loads(cli("hydrate", edition, "--out", bench.root / "mine", "--json", *options).stdout)


def traces(everything):
    found = {"name": NAME.lower().encode(), "words": WORDS.encode()}
    heard = ["voice"] if VOICE[-2000:-1800] in everything else []
    return [what for what, trace in found.items() if trace in everything.lower()] + heard


def scene(speaker, utterance, *context):
    speakers, lines = [who for who, _ in context], [line for _, line in context]
    return {"speaker": speaker, "utterance": utterance, "context_speakers": speakers, "context": lines} | {
        "show": "FRIENDS",
        "sarcasm": True,
    }


def dialogue(number, listener, reply):
    turn = {"turn_id": "0", "dialogue_history": [{"role": "speaker", "utterance": "I lost it."}], "response": reply}
    return {
        "conversation_id": number,
        "speaker_profile": {"ID": "Cy"},
        "listener_profile": {"ID": listener, "timbre": listener},
        "turns": [turn | {"context": reply, "chain_of_empathy": {"speaker_emotion": "sad"}}],
    }


@pytest.fixture(scope="module")
def marked(tmp_path_factory, cache):
    """A person who is in every place that a corpus offers, published, and then withdrawn."""
    bench = Bench(tmp_path_factory.mktemp("marked") / "w", cache)
    data = bench.root / "data"
    clips = {
        f"{NAME}-1": {"file": "talk.wav", "start": 0, "end": 1, "speaker": NAME, "text": WORDS},
        "overlap": {"file": "talk.wav", "start": 0.8, "end": 2, "speaker": "Bo"},
        "after": {"file": "talk.wav", "start": 2, "end": 3, "speaker": "Bo"},
        "nameless-copy": {"file": "copy.wav"},
        "misnamed-copy": {"file": "copy.wav", "speaker": "Zoe"},  # merges the groups, under the lesser name
        "zoe": {"file": "zoe.wav", "speaker": "Zoe"},
        "chorus": {"speaker": f"Bo and {NAME}", "text": WORDS},
    }
    bench.add_source("own", [{"id": name, "emotion": "sad", **clip} for name, clip in clips.items()])
    sounds = {"own/talk": VOICE + noise(1, 2), "own/copy": VOICE, "own/zoe": noise(2), "chat/dia00001utt1_7": noise(3)}
    for name, samples in sounds.items():
        write_sound(data / f"{name}.wav", samples)
    write_json(data / "show/sarcasm_data.json", {"1": scene("BO", "No.", (NAME.upper(), WORDS), ("CY", "Really?"))})
    write_json(data / "chat/test.json", [dialogue(1, NAME, WORDS), dialogue(2, "Bo", "There, there.")])
    bench.edit("sources/show.yaml", reader="mustard").edit("sources/chat.yaml", reader="avamerg")
    bench.set(sources={name: f"data/{name}" for name in ("own", "show", "chat")})
    bench.add_tasks(
        emotion={"from": {"own": "all", "chat": {"prompt": ASK}}},
        sarcasm={"question": "sarcasm", "labels": ["true", "false"], "from": {"show": "all"}, "prompt": ASK},
        reply={"question": "reply", "kind": "text", "labels": None, "from": {"chat": "all"}, "prompt": ASK},
    )
    for name in bench.workspace.sources:
        bench.edit(f"sources/{name}.yaml", license={"share": "media"})
    bench.before = every_byte(publish(with_copies(bench), "1.0.0", "release"))
    decide(
        bench,
        *({"source": name, "speaker": NAME, "reason": f"{NAME} asked"} for name in bench.workspace.sources),
        {"source": "own", "clip_id": "nameless-copy", "action": "keep", "reason": f"a clear '{WORDS}'"},
        {"source": "own", "clip_id": "after", "action": "keep", "reason": f"{NAME} has left by now"},
    )
    return bench.run("split", start="filter")


def test_the_search_finds_the_person_before_they_withdraw(marked):
    assert traces(marked.before) == ["name", "words", "voice"]


@pytest.mark.parametrize(("share", "version"), [("media", "2.0.0"), ("annotations", "2.0.1"), ("ids", "2.0.2")])
def test_no_byte_that_leaves_holds_a_withdrawn_person(marked, share, version, tmp_path):
    for name in marked.workspace.sources:
        marked.edit(f"sources/{name}.yaml", license={"share": share})
    edition, lock = publish(marked, version, "release"), marked.workspace.lock_file(version)
    assert cli("export", marked.release.folder, tmp_path, "--split", "test").exit_code == 0
    assert traces(every_byte(edition, lock, lock.with_suffix(".items.csv"), marked.release.folder, tmp_path)) == []
    if share == "ids":
        result = hydrated(marked, edition, **{name: f"data/{name}" for name in marked.workspace.sources})
        assert result["fingerprint"] == marked.release.info.fingerprint
        assert traces(every_byte(marked.root / "mine")) == []


def test_everyone_else_stays_and_the_ledger_says_why_the_rest_went(marked):
    assert sorted(marked.items.select("task", "clip_id").rows()) == [
        *(("emotion", clip) for clip in ("after", "test/dia1utt0", "test/dia2utt0", "zoe")),
        ("reply", "test/dia2utt0"),
        ("sarcasm", "1"),
    ]
    assert "words" not in traces(every_byte(marked.workspace.build / "split"))
    assert "CY: Really? No." in marked.items.filter(task="sarcasm")["prompt"][0]
    why = {clip: f"{reason}: {detail}" for clip, reason, detail in marked.ledger["clip_id", "reason", "detail"].rows()}
    assert why["nameless-copy"].endswith(f"{NAME} asked (this clip is a copy of own/{NAME}-1)")
    assert "this clip overlaps own/" in why["overlap"]
    assert why["test/dia1utt0"] == "reply_withdrawn: its answer is test/dia1utt1"


def test_a_turn_in_shared_footage_takes_the_clips_that_hear_it(tmp_path):
    spans = {"before": (0, 5.05, None), "during": (4, 8, None), "hers": (20, 22, 1), "his": (20, 22, 2)}
    clips = tables.CLIPS.of(
        {"source": "s", "clip_id": name, "sha256": "a", "start": start, "end": end, "channel": channel}
        | {"speaker": "Ann" if name == "hers" else "Bo"}
        for name, (start, end, channel) in spans.items()
    ).with_columns(copy_of=pl.lit(None, pl.String))
    turns = [{"speaker": "Bo", "start": 0, "end": 5}, {"speaker": "ANN", "start": 5, "end": 6}]
    recordings = tables.RECORDINGS.of([{"source": "s", "sha256": "a", "turns": turns}])
    row = {"source": "s", "speaker": "Ann", "action": "drop", "reason": "consent"}
    decisions = read_decisions(write_rows(tmp_path / "d.csv", [row]))
    decided = match_decisions(decisions, clips, tables.CONSENSUS.of())
    assert with_same_footage(decided, decisions, clips, recordings)["clip_id"].to_list() == ["during", "hers"]


def test_a_shortlist_does_not_hide_a_withdrawn_speakers_copy(bench):
    clips = [{"id": "a", "speaker": "Ann"}, {"id": "b"}, {"id": "c"}]
    bench.add_source("s", [{"file": f"{clip['id']}.wav", "emotion": "sad", **clip} for clip in clips])
    for name, samples in {"a": VOICE, "b": VOICE[: -RATE // 10], "c": noise(1)}.items():
        write_sound(bench.root / f"data/s/{name}.wav", samples)
    decide(bench.add_tasks(t={}).set(shortlist={"reserve": 0.3}), {"source": "s", "speaker": "Ann"})
    assert with_copies(bench).items["clip_id"].to_list() == ["c"]


def test_a_clip_without_consent_leaves_the_others_context(bench):
    header = "Utterance,Speaker,Emotion,Sentiment,Dialogue_ID,Utterance_ID\n"
    write_sound(bench.root / "meld/test/dia0_utt0.wav", VOICE)
    (bench.root / "meld/test_sent_emo.csv").write_text(f"{header}{WORDS},{NAME},sad,x,0,0\nOh.,Bo,happy,x,0,1\n")
    write_sound(bench.root / "meld/test/dia0_utt1.wav", noise(1))
    consents = {"test/dia0_utt0.wav": "withdrawn", "test/dia0_utt1.wav": "yes"}
    write_rows(bench.root / "meld/recordings.csv", [{"file": f, "consent": answer} for f, answer in consents.items()])
    without_models.build(bench.set(sources={"meld": "meld"}).add_tasks(t={"prompt": ASK}), "release")
    assert (bench.items["clip_id"].to_list(), traces(every_byte(bench.release.folder))) == (["test_dia0_utt1"], [])


def test_the_audit_finds_a_name_in_other_peoples_words_and_a_drop_takes_that_turn_out(bench):
    def naming():
        faults = CHECKS["withdrawn_named"].look(Evidence.of_build(bench.run("check").workspace), 0)
        return [note for fault in faults for note in fault.clips["note"]]

    scenes = {"1": scene("BO", "No.", (NAME, WORDS), ("CY", f"Oh, {NAME.lower()}!"), ("CY", f"{NAME}s"))}
    write_json(bench.root / "show/sarcasm_data.json", scenes)
    bench.set(sources={"mustard": "show"}).add_tasks(t={"question": "sarcasm", "labels": ["true", "false"]})
    decide(bench, person := {"source": "mustard", "speaker": NAME})
    assert naming() == ["1_c_1 CY Oh, zebedee!"]
    decide(bench, person, {"source": "mustard", "clip_id": "1_c_1"})
    assert naming() == []


def test_sheldon_leaves_the_real_mustard(bench):
    scenes = json.loads((real("mustard") / "sarcasm_data.json").read_text()).values()
    said = [(scene["speaker"], scene["utterance"]) for scene in scenes]
    said += [pair for scene in scenes for pair in zip(scene["context_speakers"], scene["context"], strict=False)]
    others = " ".join(" ".join(text for speaker, text in said if speaker != "SHELDON").split())
    his = {line for speaker, text in said if speaker == "SHELDON" and (line := " ".join(text.split())) not in others}
    bench.set(sources={"mustard": str(real("mustard"))})
    bench.add_tasks(t={"question": "sarcasm", "labels": ["true", "false"], "prompt": ASK})
    items = decide(bench, {"source": "mustard", "speaker": "Sheldon"}).run().items
    prompts = "\n".join(items["prompt"])
    assert (len(items), len(his) > 200, "SHELDON" in prompts) == (690 - 89, True, False)
    assert [line for line in his if f": {line}" in prompts] == []


@pytest.fixture
def study(bench):
    bench.add_source("s", labelled_clips(36)).add_tasks(t={})
    return bench.set(release={"version": "1.0.0", "publish_to": "out"})


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"source": "s", "speaker": "p-11"}, "line 2: s has no speaker 'p-11'. Did you mean 'p11'"),
        ({"source": "s", "clip_id": "c-000"}, "s has no clip_id 'c-000'"),
        ({"source": "old", "speaker": "Ann"}, "there is no source 'old'"),
        ({"source": "meld", "speaker": "P1"}, "'meld' is not enabled, but 'P1' is in s"),
    ],
)
def test_a_drop_that_matches_nothing_stops_publish(study, row, message):
    with pytest.raises(InputError, match=message):
        decide(study, row).run("release").publish()
    assert not (study.root / "out").exists()


def test_a_drop_for_a_source_that_is_not_in_use_waits_and_a_new_drop_needs_a_build(study):
    decide(study, waiting := {"source": "meld", "speaker": "Joey"}).run("release").publish()
    assert (study.root / "out/study/1.0.0").is_dir()
    decide(study, waiting, {"source": "s", "speaker": "p1"})
    for _ in range(2):
        with pytest.raises(InputError, match="has changed since"):
            study.publish()
        study.run("filter", start="filter")  # which leaves the release as it was


def test_a_dropped_clips_copy_is_published_only_on_the_curators_word(bench):
    bench.add_source("s", [{"id": name, "file": "a.wav", "emotion": "sad"} for name in "ab"]).add_tasks(t={})
    write_sound(bench.root / "data/s/a.wav", VOICE)
    with_copies(decide(bench, dropped := {"source": "s", "clip_id": "a"}))
    with pytest.raises(InputError, match=r"s/b \(a copy of s/a\)"):
        publish(bench, "1.0.0", "release")
    decide(bench, dropped, {"source": "s", "clip_id": "b", "action": "keep"})
    assert Release.open(publish(bench, "1.0.0", "filter")).items["clip_id"].to_list() == ["b"]


def test_a_killed_runs_edition_is_cleared_even_if_nothing_is_published(study):
    write_sound(left := study.root / f"out/study/.mme-emotion-{'0' * 32}/edition/a.wav", VOICE)
    with pytest.raises(InputError):
        decide(study, {"source": "s", "speaker": "nobody"}).run("release").publish()
    assert not left.parents[1].exists()


def test_an_edition_of_ids_is_the_same_whatever_its_people_are_called(bench):
    """So no list of names can be tried against it."""

    def edition(speakers, raters):
        votes = ballots(**{f"c{n}": "sad sad sad happy angry" for n in range(6)})
        votes = [vote | {"rater": raters[int(vote["rater"][1])]} for vote in votes]
        clips = [{"id": f"c{n}", "speaker": speakers[n % 2]} for n in range(6)]
        bench.add_source("s", clips, votes, license={"share": "ids"}, public_ids=True).add_tasks(t={})
        bench.set(agreement={"exclude_raters": [raters[3]], "reserve_raters": [f"s/{raters[4]}"], "min_share": 0.9})
        for folder in ("out", "manifests/study"):
            shutil.rmtree(bench.root / folder, ignore_errors=True)
        published = publish(bench, "1.0.0")
        return published, every_byte(published)

    _, first = edition(["Ann", "Bo"], ["Cy", "Di", "Ed", "Flo", "Gus"])
    folder, second = edition(["Yan", "Xi"], ["Hal", "Ida", "Jo", "Kim", "Lu"])
    assert digest(first.hex()) == digest(second.hex())
    groups = Release.open(folder).items.group_by("group").agg(pl.col("clip_id").sort())["clip_id"].to_list()
    assert sorted(groups) == [["c0", "c2", "c4"], ["c1", "c3", "c5"]]
    assert hydrated(bench, folder, s="data/s")["fingerprint"] == bench.release.info.fingerprint
    assert Release.open(bench.root / "mine").items["raters"].unique().to_list() == [3]
