import json
import shutil
from collections import Counter
from pathlib import Path

import pytest

from curation.core.errors import InputError
from curation.generation.dialogue_table import Line, read_dialogues
from helpers import SAMPLE, cli, write_rows
from loopback_model import ask, read_lines, serving
from scripted_author import CHAIN, PROFILES, author
from without_models import build

SOUND_ONLY = ["--voice", "tone.py:speak", "--face", "none"]


def write_dialogues(**dialogues):
    """Each line is `person: text`."""
    lines = [(name, *line.split(": ")) for name, lines in dialogues.items() for line in lines]
    write_rows(Path("data/dialogues/dialogues.csv"), [{"dialogue": d, "person": p, "text": t} for d, p, t in lines])


def generate(source, server, *options):
    result = ask("generate", source, server, "--json", *options)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def written(name):
    return json.loads(Path("data", name).read_text())


def test_what_does_not_fit_is_asked_again_and_then_goes_to_the_ledger(lab):
    write_dialogues(
        mended=["ann: second try", "bo: Good.", "ann: Bye."],
        cut=["bo: Hello there.", "cy: Hi.", "bo: hopeless", "cy: Oh."],
        mute=["ann: Well.", "cy: unspeakable"],
        crowd=["ann: One.", "bo: Two.", "cy: Three."],
    )

    def script(asked):
        if "speaker_age" in asked.text:  # it casts each dialogue otherwise
            odd = {"speaker_age": "child", "topic": "What they talk about."}
            return json.dumps(PROFILES | (odd if "Hello there" in asked.text else {}))
        if "second try" in asked.text and "try 2" not in asked.text:
            return "Sorry, I cannot."
        return json.dumps(CHAIN | ({"speaker_emotion": "blue"} if "hopeless" in asked.text else {}))

    with serving(script) as server:
        assert "7 requests" in cli("generate", "dialogues", "--dry-run", *SOUND_ONLY).stderr
        result = generate("dialogues", server, *SOUND_ONLY)
        assert (result["forms"], len(server.asked)) == ({"asked": 7, "at_once": 5, "later": 1, "echoes": 1}, 7 + 1 + 2)
        assert generate("dialogues", server, *SOUND_ONLY)["left_out"] == result["left_out"]
        assert len(server.asked) == 10
    mended, cut = written("dialogues/test.json")
    assert mended["listener_profile"] == cut["speaker_profile"]
    record = written("dialogues/generation.json")
    assert (record["models"]["text"]["model"], set(record["prompts"])) == ("scripted", {"profiles", "chain", "again"})
    assert server.url not in json.dumps(record)

    release = build(lab, "release").release
    lost = Counter(lab.ledger.filter(stage="ingest")["reason"])
    assert lost == {"unanswered": 1, "unfit_reply": 2, "not_spoken": 2, "not_two_people": 3}
    assert release.items["label_origin"].to_list() == ["model"] * 4
    assert {json.loads(extra)["generated"]["speech"] for extra in release.items["extra"]} == {"the function speak"}
    card = (release.folder / "README.md").read_text()
    assert "Models made this corpus" in card
    assert "chains of empathy: scripted" in card


def test_a_run_that_makes_nothing_and_a_strangers_file_leave_the_folder_as_it_was(lab):
    write_dialogues(a=["ann: Hello.", "bo: Hi."])
    with serving(author) as server, serving(lambda _: "no") as useless:
        generate("dialogues", server, *SOUND_ONLY)
        before = written("dialogues/test.json")
        assert "Nothing could be made" in ask("generate", "dialogues", useless, *SOUND_ONLY).stderr
        assert written("dialogues/test.json") == before
        Path("data/dialogues/test.json").write_text("[]")
        assert "test.json was changed" in ask("generate", "dialogues", server, *SOUND_ONLY).stderr
        Path("data/dialogues/train.json").write_text("[]")
        assert "holds train.json" in ask("generate", "dialogues", server, *SOUND_ONLY, "--force").stderr


def test_a_portrait_needs_consent_and_a_face_that_can_use_it(lab):
    write_dialogues(a=["ann: Hello.", "bo: Hi."])
    write_rows(Path("data/dialogues/people.csv"), [{"person": "ann", "portrait": "ann.png"}])
    Path("data/dialogues/ann.png").touch()
    trial = ["generate", "dialogues", "--dry-run", "--voice", "tone.py:speak"]
    assert "under `consent` in sources/dialogues.yaml" in cli(*trial).stderr
    lab.edit("sources/dialogues.yaml", consent="Ann agreed.")
    assert "drawn face cannot use ann's portrait" in cli(*trial).stderr
    assert cli(*trial, "--face", "cp {audio} {out}").exit_code == 0
    lab.edit("sources/dialogues.yaml", language="de")
    assert "stock voices speak English" in cli("generate", "dialogues", "--dry-run").stderr


def test_scenarios_lose_their_illegal_actions_and_near_copies_and_export_as_pairs(lab):
    lab.set(benchmark="scenarios", sources={"scenarios": "data/scenarios"})
    shutil.copy(SAMPLE / "media/clip-01.mp4", "data/scenarios/phone.mp4")

    def script(asked):
        if "Invent" in asked.text and "baker" in asked.text:
            ending = "today" if "phone" in asked.text else "Today!"
            return json.dumps({"situation": f"The oven broke {ending}", "line": "Not now."})
        reply = author(asked)
        return reply.replace("bring_tea", "fly") if "nurse" in asked.text and "shelf" in asked.text else reply

    with serving(script) as server:
        result = generate("scenarios", server, "--per-script", 2, "--json-schema")
    assert (result["requests"], result["made"]) == (48, 7)
    assert {lost["clip_id"]: lost["reason"] for lost in result["left_out"]} == {
        **dict.fromkeys(["baker-phone-1", "baker-photograph-0", "baker-photograph-1"], "near_copy"),
        **dict.fromkeys(["nurse-photograph-0", "nurse-photograph-1"], "illegal_action"),
    }
    schema = next(a for a in server.asked if "only these" in a.text).body["response_format"]["json_schema"]["schema"]
    assert "run_bath" in schema["properties"]["actions"]["items"]["enum"]
    items = build(lab, "release").release.items.filter(task="actions")
    assert (items["answer"].to_list(), items["has_video"].sum()) == ([["bring_tea", "sit_nearby"]] * 7, 5)

    cli("export", "scenarios", "out", "--format", "preferences", "--task", "plan", "--text-only")
    ranked = {entry["high_level_plan"]["1"]: entry["high_level_plan"]["0"] for entry in written("scenarios/train.json")}
    pairs = read_lines(Path("out/train-preferences.jsonl"))
    assert pairs
    assert all(ranked[pair["chosen"][0]["content"]] == pair["rejected"][0]["content"] for pair in pairs)
    assert not Path("out/media").exists()


def test_the_download_of_empatheticdialogues_is_read_as_it_is(tmp_path):
    (path := tmp_path / "dialogues.csv").write_text(
        "conv_id,utterance_idx,context,prompt,speaker_idx,utterance,selfeval,tags\n"
        'hit:0_conv:1,2,sad,Rain_comma_ again.,8,"Oh dear,5|5|5_2|2|5,,one|another\n'
        "hit:0_conv:1,1,sad,Rain_comma_ again.,3,Wet_comma_ cold.,5|5|5_2|2|5,\n"
    )
    (dialogue,) = read_dialogues(path)
    assert dialogue.lines == [Line("3", "Wet, cold."), Line("8", '"Oh dear')]
    assert (dialogue.emotion, dialogue.situation) == ("sad", "Rain, again.")


def test_a_dialogue_keeps_its_number_and_one_persons_rows_are_one_line(tmp_path):
    rows = [{"Dialogue": "b", "Speaker": who, "Text": text} for who, text in ("Ax", "ay", "Bz")]
    (alone,) = read_dialogues(write_rows(tmp_path / "d.csv", rows))
    assert alone.lines == [Line("A", "x y"), Line("B", "z")]
    assert (
        read_dialogues(write_rows(tmp_path / "d.csv", [rows[0] | {"Dialogue": "a"}, *rows]))[1].number == alone.number
    )


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("dialogue,words\n1,a", "no column `text`"),
        ("dialogue,text\n1,a\n1,", "line 3: 'text' is blank"),
        ("dialogue,turn,text\n1,1,a\n1,1,b", "line 3: the dialogue 1 has turn 1 twice"),
        ("dialogue,split,text\n1,train,a\n1,test,b", "in two splits"),
    ],
)
def test_a_mistake_in_the_table_is_named(tmp_path, table, message):
    (tmp_path / "d.csv").write_text(table)
    with pytest.raises(InputError, match=message):
        read_dialogues(tmp_path / "d.csv")
