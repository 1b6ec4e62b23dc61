"""The four published benchmarks: built from their authors' files, and scored from their response files."""

import csv
import json
import shutil

import polars as pl
import pytest

from curation import InputError, score
from curation.core.io.yaml_files import read_yaml
from curation.core.workspace.manifest import Manifest
from curation.core.workspace.sources import Source
from curation.corpora.benchmarks.avamerg import LABEL_OF_WORD
from curation.corpora.sources import read_corpus
from curation.evaluation.headline import by_levels, pooled
from helpers import ROOT, SAMPLE, Bench, cli, real, write_json, write_rows

SIZES = {
    "ER-Lab": 500,
    "ER-Wild": 1800,
    "Noise-ER": 500,
    "FG-ER": 500,
    "ML-ER": 600,
    "SA": 1600,
    "FG-SA": 500,
    "IR": 500,
}


def build(bench, name, folder, until="release"):
    return bench.set(benchmark=name, sources={name: str(folder)}).run(until)


@pytest.fixture(scope="module")
def paper(tmp_path_factory, cache):
    return build(
        Bench(tmp_path_factory.mktemp("paper") / "w", cache), "mme-emotion-paper", real("upstream/mme-emotion")
    )


def test_mme_emotion_has_the_published_items_and_says_that_it_has_no_media(paper):
    items, card = paper.release.items, (paper.release.folder / "README.md").read_text()
    assert dict(items["task"].value_counts().rows()) == SIZES
    assert items.filter(task="ER-Wild")["choices"].n_unique() == 6
    assert items["extra"].str.contains("audio_clue").all()
    assert "This release has no media" in card
    assert "as given" in card


def test_mme_emotions_own_response_files_score(paper, tmp_path):
    files = []
    for path in real("upstream/mme-emotion").glob("*/question/*.json"):
        responses = [
            {"video_id": q["video_id"], "ground_truth": q["label"], "model_response": q["label"]}
            for q in json.loads(path.read_text())
        ]
        files.append(write_json(tmp_path / path.name, responses))
    result = score(paper.release.folder, files)
    assert (result["overall"]["accuracy"], result["headline"]["value"]) == (1, 1)
    assert result["headline"]["blind"] == pytest.approx(0.411, abs=0.0005)
    assert result["tasks"]["SA"]["by_source"]["MELD"]["items"] == 400


def test_the_audit_finds_mme_emotions_two_flaws(paper, tmp_path):
    findings = json.loads(cli("audit", paper.release.folder, "--out", tmp_path / "audit.html", "--json").stdout)[
        "findings"
    ]
    assert (
        "reach 41.1 under the paper's rule. That is above the best published model's 39.3"
        in findings["constant_answer"][0]
    )
    assert "`extra.audio_clue` names the label in 5," in findings["answer_in_evidence"][0]


def test_published_task_scores_pool_to_the_published_overall_ones():
    per_task, overall = (
        pl.read_csv(real(f"upstream/mme-emotion/published_{name}.csv")) for name in ("per_task", "overall")
    )
    assert len(overall) == 20
    for row in overall.to_dicts():
        for metric in ("rec", "rea", "cot"):
            scores = dict(per_task.filter(model=row["model"]).select("task", metric).rows())
            assert pooled(scores, SIZES) == pytest.approx(row[metric], abs=0.1)


def test_published_scenario_scores_average_to_the_published_levels():
    levels = {
        name: task.scoring.level
        for name, task in read_yaml(ROOT / "manifests/emobench-m-paper.yaml", Manifest).tasks.items()
    }
    scenarios = pl.read_csv(real("upstream/emobench-m/published_per_scenario.csv")).rename({"LR_total": "LR"})
    rows = scenarios.join(pl.read_csv(real("upstream/emobench-m/published_leaderboard.csv")), on="model").to_dicts()
    assert len(rows) == 17
    for row in rows:
        means, mean = by_levels(row, levels)
        assert {**means, "avg": mean} == pytest.approx(
            {name: row[name] for name in ("FER", "CEU", "SCEA", "avg")}, abs=0.1
        )


def test_a_clip_that_two_tasks_share_needs_its_task_named(bench, tmp_path):
    question = {"video_id": "CMU-MOSI/video/a_1.mp4", "label": "negative", "label_set": ["negative", "positive"]}
    for task in ("SA", "FG_SA"):
        write_json(tmp_path / "download" / f"{task}.json", [question, question])
    release = build(bench, "mme-emotion-paper", tmp_path / "download").release
    assert (len(release.items), "IR" in release.info.absent_tasks) == (4, True)
    responses = [{"video_id": question["video_id"], "model_response": text} for text in ("negative", "positive")]
    with pytest.raises(InputError, match="--task"):
        score(release.folder, responses)
    assert score(release.folder, responses, tasks=["SA"])["overall"]["accuracy"] == 0.5


@pytest.fixture
def emobench(bench, tmp_path):
    golds = {
        "MELD": ["Joy", "anger"],
        "MC-EIU": [
            "Predict emotion: happy; predict intent: agreeing",
            "Predict emotion: neutral. Predict intent: neutral.",
        ],
        "funny": ["True", "false"],
        "smile": ["The audience laughed because the cat wore a hat.", "The audience laughed because nobody came."],
    }
    for name, answers in golds.items():
        questions = [
            {
                "id": str(n),
                "video": f"videos/{name}/{n}.mp4",
                "conversations": [
                    {"from": "human", "value": f"<video>\nTheir {{prompt}} {n}"},
                    {"from": "gpt", "value": gold},
                ],
            }
            for n, gold in enumerate(answers)
        ]
        write_json(tmp_path / "download" / "benchmark_json" / f"{name}.json", questions)
    return build(bench, "emobench-m-paper", tmp_path / "download", "check")


def test_emobench_m_keeps_the_authors_prompts_and_reads_their_responses(emobench, tmp_path):
    assert set(emobench.items["prompt"]) == {"<video>\nTheir {prompt} 0", "<video>\nTheir {prompt} 1"}
    assert emobench.answers["videos/MC-EIU/0.mp4"] == "happy;agreeing"
    joint = [
        {"modal_path": f"/p/MC-EIU/{n}.mp4", "predicted_emotion": "happy", "predicted_intent": i}
        for n, i in enumerate(["agreeing", "neutral"])
    ]
    responses = {
        "meld": [
            {"id": "0", "video": "MELD/0.mp4", "expected_value": "joy", "predicted_value": "{'emotion': 'joy'}"},
            {"video": "MELD/1.mp4", "predicted_value": ""},
        ],
        "joint": {"examples": joint},
        "humour": [{"video": f"funny/{n}.mp4", "predicted_value": value} for n, value in enumerate([True, "No."])],
        "laughter": [{"video": "smile/0.mp4", "prediction": "The audience laughed because the cat wore a hat."}],
    }
    result = score(
        emobench.release.folder, [write_json(tmp_path / f"{n}.json", r) for n, r in responses.items()], bertscore=False
    )
    tasks = result["tasks"]
    assert [tasks[name]["accuracy"] for name in ("MPDER", "CEIA", "HU")] == [0.5, 0.5, 1]
    assert (tasks["CEIA"]["intent_accuracy"], tasks["LR"]["bleu_4"], tasks["LR"]["rouge_l"]) == (1, 0.5, 0.5)
    assert list(tasks["LR"]["not_computed"]) == ["bertscore"]
    assert tasks["HU"]["prompts"]["origin"] == ["authors"]
    assert (result["headline"]["value"], result["headline"]["without_judge"]["levels"]) == (
        None,
        {"CEU": 0.5, "SCEA": 1},
    )


def test_a_user_can_ask_another_prompt(emobench):
    task = {
        "question": "MPDER",
        "select": "given",
        "labels": ["joy", "anger"],
        "prompt": "Mine: {choices}",
        "authors_prompt": False,
    }
    items = emobench.add_tasks(MPDER=task).run().items
    assert items.select("prompt", "prompt_origin").unique().rows() == [("Mine: joy, anger", "manifest")]


def test_emobench_m_is_selected_afresh_from_the_sample(rebuilt):
    rebuilt.set(benchmark="emobench-m").run("release", start="agree")
    assert list(rebuilt.release.info.tasks) == ["SPER", "OSA", "SEA", "CEIA"]
    assert rebuilt.items.filter(task="CEIA", clip_id="clip-03")["answer"].to_list() == [["sad", "suggesting"]]
    assert "selected afresh" in (rebuilt.release.folder / "README.md").read_text()


def dialogue(number, emotion):
    lines = ["My plant died.", "How sad for you.", "I had it for years.", "Shall we find another?"]
    history = [{"index": n, "role": ["speaker", "listener"][n % 2], "utterance": line} for n, line in enumerate(lines)]
    turns = [
        {
            "turn_id": str(n),
            "dialogue_history": history[: 2 * n + 1],
            "response": lines[2 * n + 1],
            "chain_of_empathy": {"speaker_emotion": emotion},
        }
        for n in range(2)
    ]
    person = {"age": "young", "gender": "male", "timbre": "low", "ID": 3}
    return {
        "conversation_id": f"{number:05}",
        "speaker_profile": person,
        "listener_profile": person,
        "topic": "Home",
        "turns": turns,
    }


def test_avamerg_with_splits_reply_media_and_a_submission(built, bench, tmp_path):
    folder = tmp_path / "download"
    for name, dialogues in {
        "train": [(1, "sad")],
        "valid": [(2, "tired")],
        "test": [(3, "lonely"), (4, "proud")],
    }.items():
        write_json(folder / f"{name}.json", [dialogue(*spec) for spec in dialogues])
    for index, clip in enumerate(["clip-01", "clip-02"]):
        shutil.copy(SAMPLE / f"media/{clip}.mp4", folder / f"dia00003utt{index}_3.mp4")
    release = build(bench.set(cues={"faces": False}, speech={"model": None}), "avamerg", folder, "audit").release
    assert bench.metrics["sources"]["avamerg"] == {"ingested": 16, "released": 9, "left_out": 7}
    assert {split: part.items for split, part in release.info.tasks["reply"].splits.items()} == {
        "train": 2,
        "validation": 2,
        "test": 4,
    }
    assert release.items.filter(task="emotion")["choices"].list.len().unique().to_list() == [33]
    rows = pl.read_parquet((release.folder / "data/reply/test-00000.parquet").read_bytes()).drop_nulls("answer_video")
    assert rows["clip_id"].to_list() == ["test/dia00003utt0"]
    assert not release.items.filter(task="reply")["prompt"].str.contains("another").any()

    turns = [{"turn_id": str(n), "response": "Poor you, poor you,"} for n in range(2)]
    submission = [
        {"conversation_id": number, "emotion": e, "turns": turns}
        for number, e in (("00003", "sad"), ("00004", "proud"))
    ]
    tasks = score(release.folder, write_json(tmp_path / "submission.json", submission))["tasks"]
    assert (tasks["emotion"]["accuracy"], tasks["emotion"]["coarse_accuracy"]) == (0.5, 1)
    assert (tasks["reply"]["dist_1"], tasks["reply"]["dist_2"]) == (2 / 16, 2 / 12)

    assert "Wrote 3 examples" in cli("export", release.folder, tmp_path / "out").stdout
    cli("export", release.folder, tmp_path / "out", "--split", "test", "--task", "reply")
    examples = [json.loads(line) for line in (tmp_path / "out/test.jsonl").read_text().splitlines()]
    asked, reply = next(example["messages"] for example in examples if len(example["messages"][0]["content"]) == 3)
    assert (tmp_path / "out" / asked["content"][0]["video"]).is_file()
    assert reply == {"role": "assistant", "content": [{"type": "text", "text": "How sad for you."}]}
    assert "ranked responses" in cli("export", release.folder, tmp_path / "out", "--format", "preferences").stderr


def test_the_real_avamerg_dialogue_builds(bench):
    items = build(bench, "avamerg", real("upstream/avamerg"), "check").release.items
    assert dict(items["task"].value_counts().rows()) == {"reply": 2, "emotion": 1}
    assert set(json.loads(items["extra"][0])) >= {"topic", "speaker_profile", "chain_of_empathy"}


def test_empathyagents_real_references_score_100(bench, tmp_path):
    release = build(bench, "empathyagent", real("upstream/empathyagent"), "check").release
    assert release.items["task"].value_counts()["count"].to_list() == [100] * 3
    questions = json.loads(real("upstream/empathyagent/testset_100.json").read_text(errors="replace"))
    with (tmp_path / "responses.csv").open("w", newline="") as file:
        references = [q["empathy_goal"]["0" if q["rank"][0] == 1 else "1"] for q in questions]
        csv.writer(file).writerows([("data_idx", "response"), *enumerate(references)])
    task = score(release.folder, tmp_path / "responses.csv", tasks=["empathetic-actions"])["tasks"][
        "empathetic-actions"
    ]
    assert [task[name] for name in ("overlap", "lcs", "tf_idf")] == [1, 1, 1]
    assert 0.9 < task["action_legality"] < task["legality"] < 1
    assert task["baselines"]["majority"]["overlap"] == pytest.approx(0.407, abs=0.01)
    cli("export", release.folder, tmp_path, "--split", "test", "--format", "preferences")
    pairs = pl.read_ndjson(tmp_path / "test-preferences.jsonl")
    # One of the 200 has an empty plan as its worse response, which makes no pair.
    assert (len(pairs), (pairs["chosen"] == pairs["rejected"]).any()) == (199, False)


def test_empathyagents_shared_videos_are_no_duplicates_and_its_prompts_are_kept(built, bench, tmp_path):
    two = {"0": '<sit_bed>, <dialogue>:"Rest."', "1": "<switchon_tv>"}
    item = {
        "character_id": 0,
        "action_id": 5,
        "scenario": "Tired.",
        "dialogue": "Oh {no}.",
        "rank": [-1, 1],
        "empathy_goal": two,
        "high_level_plan": two,
    }
    write_json(tmp_path / "repo/dataset/testset_100.json", [item | {"scenario_id": n} for n in range(2)])
    write_json(tmp_path / "repo/dataset/character.json", {"0": "A baker."})
    write_rows(tmp_path / "repo/prompt/prompt_video_l3.txt", [{"{character_info} says {dialogue}": ""}])
    shutil.copy(SAMPLE / "media/clip-01.mp4", tmp_path / "repo/5.mp4")
    items = build(bench, "empathyagent", tmp_path / "repo").release.items
    assert (items["has_video"].all(), items["copy_of"].null_count()) == (True, 6)
    actions = items.filter(task="empathetic-actions").row(0, named=True)
    assert (actions["answer"], actions["prompt_origin"]) == (["switchon_tv"], "authors")
    assert actions["prompt"].startswith("A baker. says Oh {no}.")


def read_download(name, folder):
    source = read_yaml(ROOT / f"sources/{name}.yaml", Source)
    return read_corpus(name, source, folder, {}, folder / "no imported votes")


def test_emobench_ms_earlier_file_names_give_all_thirteen_scenarios(tmp_path):
    names = """FGMSA_test_instruction MC-EIU-test_500 MELD_test_instruction MOSEI_test_500 MOSI_test_500 MUSTARD_500
    RAVDSS_song_500 RAVDSS_speech_500 SIMS_test_500 ch-simsv2s_test_500 funny_test_instruction
    mer2023_test1_instruction smile_test_data"""
    turns = [{"from": "human", "value": "?"}, {"from": "gpt", "value": "emotion: sad, intent: wishing"}]
    for name in names.split():
        write_json(tmp_path / f"{name}.json", [{"video": f"{name}.mp4", "conversations": turns}])
    spans = read_download("emobench-m-paper", tmp_path).spans
    assert len({span["corpus"] for clip_id, span in spans.items() if clip_id.startswith(span["corpus"])}) == 13


def test_avamergs_free_words_reach_the_authors_seven_classes(tmp_path):
    task = read_yaml(ROOT / "manifests/avamerg.yaml", Manifest).tasks["emotion"]
    wider = {label: name for name, labels in task.scoring.coarse.items() for label in labels}
    assert (len(LABEL_OF_WORD), len(task.scoring.coarse), sorted(wider)) == (44, 7, task.labels)
    assert set(LABEL_OF_WORD.values()) - set(task.labels) == {"tired"}
    words = ["Worried ", "lost", "embarrassed", "devastated", "fear"]
    write_json(tmp_path / "test.json", [dialogue(number, word) for number, word in enumerate(words)])
    labels = [label for label in read_download("avamerg", tmp_path).labels if label["question"] == "emotion"]
    assert [wider[label["answer"][0]] for label in labels] == ["sad", "contempt", "sad", "surprised", "fear"]
    assert json.loads(labels[1]["extra"])["chain_of_empathy"]["speaker_emotion"] == "lost"


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ("dia12345utt0_3 dia12345utt1_3 dia00007utt2_3", {"12345utt0": 0, "12345utt1": 1, "00007utt2": 2}),
        ("dia12345utt1 dia00007utt1", {"12345utt1": 0, "00007utt1": 1}),
        ("dia12345utt1 dia12345utt2 dia12345utt3", {"12345utt0": 0, "12345utt1": 1, "12345utt2": 2}),
        ("dia12345utt3 dia7utt1 diautt1", {"12345utt2": 0, "00007utt0": 1, "00000utt0": 2}),
        ("dia7utt1 dia00007utt2_3", {"00007utt0": 0, "00007utt2": 1}),
        ("dia12345utt1 dia12345utt3", {}),
    ],
    ids=["downloaded", "submitted", "renamed", "renamed, with short ids", "half renamed", "unclear"],
)
def test_avamergs_media_go_to_their_own_utterance_under_either_name(tmp_path, capsys, files, expected):
    write_json(tmp_path / "test.json", [dialogue(number, "sad") for number in (0, 7, 12345)])
    files = [f"{name}.wav" for name in files.split()]
    for name in files:
        (tmp_path / name).touch()
    spans = read_download("avamerg", tmp_path).spans
    found = {name.removeprefix("test/dia"): files.index(s["recording"]) for name, s in spans.items() if s["recording"]}
    assert found == expected
    assert ("counted from 0 or from 1" in capsys.readouterr().err) == (not expected)


def test_avamergs_renamed_file_that_a_later_utterance_may_have_replaced_is_not_used(tmp_path):
    long = dialogue(7, "sad")
    history = long["turns"][1]["dialogue_history"][:2] * 6
    long["turns"] = [{**long["turns"][0], "turn_id": n, "dialogue_history": history[: 2 * n + 1]} for n in range(6)]
    write_json(tmp_path / "test.json", [long])
    for number in (1, 2):
        (tmp_path / f"dia7utt{number}.wav").touch()
    assert list(read_download("avamerg", tmp_path).recordings) == ["dia7utt1.wav"]
