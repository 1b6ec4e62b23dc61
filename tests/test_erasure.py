"""Once a speaker has withdrawn, no table and no DVC remote holds their words, and no cue gets their clips."""

import io
import subprocess

import numpy as np
import polars as pl
import soundfile

from curation.core import tables
from curation.tasks.screening.erasure import erased_source
from helpers import ballots, write_json, write_rows

WORDS, RATER = "quixotic marmalade", "Wilhelmina"
CUE = (
    "import curation\n\n@curation.cue(needs=['sound'])\ndef length(clip):\n    return {'samples': len(clip.samples)}\n"
)


def holders(folder, text):
    """The files in `folder` that hold this text, as it is or inside Parquet."""

    def content(path):
        raw = path.read_bytes()
        return pl.read_parquet(io.BytesIO(raw)).write_json().encode() if raw.startswith(b"PAR1") else raw

    files = [path for path in folder.rglob("*") if path.is_file()]
    return {path.relative_to(folder).as_posix() for path in files if text.encode() in content(path)}


def withdraw(bench, *sources):
    rows = [{"source": name, "speaker": "zed", "action": "drop", "reason": "asked"} for name in sources]
    write_rows(bench.workspace.decisions_file, rows)


def test_no_table_remote_or_cue_has_a_withdrawn_speaker(bench, repro, tmp_path):
    clips = {"zed": ("Zed", WORDS), "copy": ("Cy", WORDS), "bo": ("Bo", "Hello.")}
    rows = [{"id": name, "file": f"{name}.wav", "speaker": who, "text": text} for name, (who, text) in clips.items()]
    votes = [vote | {"rater": RATER + vote["rater"]} for vote in ballots(**dict.fromkeys(clips, "sad sad sad"))]
    bench.add_source("lab", rows, votes).add_tasks(t={})
    for name, seed, length in (("zed", 0, 16_000), ("copy", 0, 15_000), ("bo", 1, 14_000)):
        soundfile.write(bench.root / f"data/lab/{name}.wav", np.random.RandomState(seed).randn(length) / 20, 16_000)
    (bench.root / "my_lab.py").write_text(CUE)
    bench.set(plugins=["my_lab.py"], measure="all", speech={"model": None}, cues={"audio": False, "visual": False})
    withdraw(bench, "lab")
    repro(bench, "audit")
    bench.shell("dvc", "remote", "add", "--default", "shared", tmp_path / "remote")
    bench.shell("dvc", "push")

    assert holders(tmp_path / "remote", "Hello.")
    assert holders(tmp_path / "remote", WORDS) == holders(tmp_path / "remote", RATER) == set()
    assert holders(bench.workspace.quality, WORDS) == set()
    measured = tables.CUE_COLUMNS.read(bench.workspace.build).drop_nulls("samples")
    assert measured["clip_id"].to_list() == ["bo"]
    # The copy is listed under another name, which only its sound gives away.
    assert holders(bench.workspace.build, WORDS) == {"ingest/spans/lab.parquet"}
    assert tables.SPANS.read(bench.workspace.build).filter(text=WORDS)["clip_id"].to_list() == ["copy"]

    (bench.root / "published").mkdir()
    (bench.root / "published/clip.wav").touch()
    added = subprocess.check_output(["git", "add", "--all", "--dry-run"], cwd=bench.root, text=True)
    assert "params.yaml" in added and "dvc.lock" in added and "sources/sample/clips.csv" in added
    assert "data/lab" not in added and "published" not in added


def test_their_turns_in_others_context_and_their_replies_lose_their_text(bench):
    scene = {"speaker": "BO", "utterance": "No.", "show": "FRIENDS", "sarcasm": True}
    scene |= {"context_speakers": ["ZED", "CY"], "context": [WORDS, "Really?"]}
    write_json(bench.root / "data/show/sarcasm_data.json", {"1": scene})
    turn = {"turn_id": "0", "dialogue_history": [{"role": "speaker", "utterance": "I lost it."}], "response": WORDS}
    dialogue = {"conversation_id": 1, "speaker_profile": {"ID": "Cy"}, "listener_profile": {"ID": "Zed"}}
    turn |= {"context": WORDS, "chain_of_empathy": {"speaker_emotion": "sad"}}
    write_json(bench.root / "data/chat/test.json", [dialogue | {"turns": [turn]}])
    soundfile.write(bench.root / "data/chat/dia00001utt1_7.wav", np.zeros(160), 16_000)
    bench.edit("sources/show.yaml", reader="mustard").edit("sources/chat.yaml", reader="avamerg")
    bench.set(sources={"show": "data/show", "chat": "data/chat"}).add_tasks(t={"from": {"chat": "all"}})
    assert len(holders(bench.run("ingest").workspace.build, WORDS)) == 3
    withdraw(bench, "show", "chat")
    assert holders(bench.run("ingest").workspace.build, WORDS) == set()
    context = tables.SPANS.read(bench.workspace.build, "show")["context"][0].to_list()
    assert [turn["text"] for turn in context] == [None, "Really?"]


def test_their_subtitles_keep_only_their_punctuation(bench):
    withdraw(bench.add_source("lab", [{"id": "a"}]), "lab")
    lines = [{"speaker": "Zed", "text": "Not me."}, {"speaker": "Bo", "text": "Me!"}, {"speaker": None, "text": "Who?"}]
    recordings = [{"recording": name, "speaker": name, "subtitles": lines} for name in ("Bo", "Zed")]
    read = [(table, table.of()) for table in (tables.SPANS, tables.LABELS)]
    read.append((tables.RECORDINGS, tables.RECORDINGS.of({"source": "lab", **row} for row in recordings)))
    subtitles = erased_source(bench.workspace, read)[-1][1]["subtitles"].to_list()
    assert [[line["text"] for line in own] for own in subtitles] == [["x x.", "Me!", "Who?"], ["x x.", "x!", "x?"]]
