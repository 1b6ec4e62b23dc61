"""The same questions in each layout that people publish: read alike, and repaired in that layout."""

import json
import random
import shlex

import datasets
import polars as pl
import pytest

from curation import InputError
from curation.audit.any_table.items import read_benchmark
from curation.audit.benchmark import audit_benchmark
from curation.audit.importing import import_table
from curation.audit.repair.tables import repair_table
from curation.evaluation.scores import score
from curation.release.reader import Release
from helpers import ROOT, real

_chance = random.Random(0)
WORDS = [["".join(_chance.choices("bdfklmnaeiou", k=6)) for _ in range(9)] for _ in range(32)]
# Each has a question, four choices, and the place of the answer, which is nearly always the first.
ITEMS = [(" ".join(words[4:]) + "?", words[:4], 3 * (n == 5)) for n, words in enumerate(WORDS)]
EXPECTED = [(sorted(choices), [choices[right]]) for _, choices, right in ITEMS]
LAYOUTS = {
    "words.jsonl": lambda q, c, r: {"question": q, "choices": c, "answer": c[r]},
    "from-1.jsonl": lambda q, c, r: {"question": q, "options": c, "answer": r + 1, "shares": [x[:2] for x in c]},
    "lettered.jsonl": lambda q, c, r: {
        "question": q,
        "options": [f"{letter}. {text}" for letter, text in zip("ABCD", c, strict=True)],
        "answer": f"{'ABCD'[r]}. {c[r]}",
    },
    "nested.jsonl": lambda q, c, r: {
        "question": {"stem": q, "choices": [{"text": t, "label": k} for t, k in zip(c, "ABCD", strict=True)]},
        "answer": "ABCD"[r],
    },
    "languages.json": lambda q, c, r: {
        "question": {"de": f"Frage: {q}", "en": q},
        "choices": {"de": [text.upper() for text in c], "en": c},
        "answer": r,
    },
    "marked.json": lambda q, c, r: {"question": q, "answer": {text: int(at == r) for at, text in enumerate(c)}},
    "in-prompt.jsonl": lambda q, c, r: {
        "input": q + "".join(f"\n({letter}) {text}" for letter, text in zip("ABCD", c, strict=True)),
        "answer": f"({'ABCD'[r]})",
    },
    "columns.csv": lambda q, c, r: {"question": q, **dict(zip("ABCD", c, strict=True)), "answer": "abcd"[r], "at": r},
    "python.csv": lambda q, c, r: {"question": q, "choices": repr(c), "answer": r},
    "joined.xlsx": lambda q, c, r: {"question": q, "choices": "|".join(c), "answer": r},
    "hub.parquet": lambda q, c, r: {"question": q, "choices": {"text": c, "label": [*"ABCD"]}, "answer": "ABCD"[r]},
}


def save(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix in (".json", ".jsonl"):
        path.write_text(json.dumps(rows) if path.suffix == ".json" else "\n".join(map(json.dumps, rows)))
    else:
        getattr(pl.DataFrame(rows), f"write_{path.suffix[1:].replace('xlsx', 'excel')}")(path)
    return path


def read(path, **columns):
    return read_benchmark(path, {"answer": "answer", **columns}, path.parent)


def answers(path, **columns):
    (task,) = read(path, **columns).tasks.values()
    return task.answers.kind, task.answers.answers


@pytest.mark.parametrize("name", LAYOUTS)
def test_each_layout_is_read_alike_and_shuffled_in_its_own_form(tmp_path, name):
    table = save(tmp_path / name, [LAYOUTS[name](*item) for item in ITEMS])
    result = repair_table(table, answer="answer", out=(out := tmp_path / "out" / name))
    for path in (table, out):
        rows = read(path).rows
        assert rows.select(pl.col("choices").list.sort(), "answer").rows() == EXPECTED
        assert rows["question"].to_list() == [question for question, _, _ in ITEMS]
    scores = [next(iter(result[when]["tasks"].values()))["majority"] for when in ("before", "after")]
    assert (result["before"]["verdict"], scores) == ("fail", [31 / 32, 0.25])

    before, after = (read(path).found.tables[0].records for path in (table, out))
    assert [[(key, type(value)) for key, value in row.items()] for row in after] == [
        [(key, type(value)) for key, value in row.items()] for row in before
    ]
    changed = [row for row, old in zip(after, before, strict=True) if str(row) != str(old)]
    assert len(changed) == len(pl.read_csv(result["ledger"])) > 20
    for row in after:
        assert name != "languages.json" or row["choices"]["de"] == [text.upper() for text in row["choices"]["en"]]
        assert name != "from-1.jsonl" or row["shares"] == [text[:2] for text in row["options"]]
        assert name != "columns.csv" or "abcd"[int(row["at"])] == row["answer"]


@pytest.mark.parametrize(
    ("cells", "columns", "kind", "first"),
    [
        (["sad,shy", "sad", "shy", None], {}, "multi", ["sad", "shy"]),
        (["no, thanks", "yes"], {}, "single", ["no, thanks"]),
        ([f"She laughs because he fell {n} times" for n in range(9)], {}, "text", None),
        ([str(n) for n in range(28)], {}, "single", ["0"]),
        ([str(n) for n in range(28)], {"kind": "regression"}, "regression", ["0"]),
        (["3,17", *map(str, range(28))], {}, "multi", ["17", "3"]),
        (["3,5", "2,25", "4", "1"], {}, "regression", ["3.5"]),
        (["[1, 0, 1]", "[0, 0, 1]"], {"labels": "calm,sad,shy"}, "multi", ["calm", "shy"]),
        (["1", "0", "-1"], {"labels": "calm,sad"}, "single", ["sad"]),
        ([str([f"Word{n}", f"other{n % 3}"]) for n in range(70)], {}, "open", ["word0", "other0"]),
    ],
)
def test_the_kind_follows_from_the_answers(tmp_path, cells, columns, kind, first):
    found, read_as = answers(save(tmp_path / "t.jsonl", [{"answer": cell} for cell in cells]), **columns)
    assert (found, sorted(read_as[0])) == (kind, sorted(first or cells[:1]))


def test_a_column_for_each_label(tmp_path):
    table = save(tmp_path / "t.csv", {"anger": [1, 0, 0, None], "fear": [1, 1, 0, None], "joy": [0, 0, 0, None]})
    assert answers(table, answer=["anger", "fear"]) == ("multi", [["anger", "fear"], ["fear"], ["none"]])


def test_turns_within_episodes_and_splits_within_one_file(tmp_path):
    def turn(n):
        return {"utterance_id": f"u{n}", "speakers": ["Ann"], "emotion": ["sad", "calm"][n % 2]}

    scenes = [{"utterances": [turn(1), {"utterance_id": "unlabelled"}]}, {"utterances": [turn(2)]}]
    (tmp_path / "t.json").write_text(
        json.dumps({"train": [{"scenes": scenes}], "test": [{"scenes": [{"utterances": [turn(3)]}]}]})
    )
    assert read(tmp_path / "t.json", answer="emotion").rows.select("clip_id", "split", "speaker").rows() == [
        ("u1", "train", "Ann"),
        ("unlabelled", "train", None),
        ("u2", "train", "Ann"),
        ("u3", "test", "Ann"),
    ]


@pytest.mark.parametrize(
    ("content", "columns", "message"),
    [
        (
            "it was a long and happy day\tglad\nno\tsad\nyes\tglad\nso\tsad\noh\tsad\nah\tsad\n",
            {"answer": "sad"},
            "has no header",
        ),
        ("text,label\nhello,sad\nbye,glad\n", {"answer": "2"}, "has a header"),
        (
            "split,label\ntrain,sad\ntset,glad\n",
            {"answer": "label"},
            "t.txt:3: there is no split 'tset'. Did you mean 'test'",
        ),
        ("split,label\ntrain,sad\ntest,glad\n", {"answer": "label", "split": "spilt"}, "Did you mean 'split'"),
        ("choices,label\na|b|c,1\na|c|d,2\n", {"answer": "label"}, "Add --count-from 0 or --count-from 1"),
        ("choices,label\na|b,x\na|b,y\n", {"answer": "label"}, "most answers are not among"),
        (f"choices,label\n{'x' * 9000},x\n", {"answer": "label"}, r"such as 'x{80}…'"),
        ("a,b\n1,3\n0,2\n", {"answer": "a,b"}, "each cell is 0 or 1, and 'b' has '3'"),
        ('label\n"[0, 0, 4]"\n"[3, 3]"\n', {"answer": "label"}, "one for each turn"),
    ],
    ids=range(9),
)
def test_what_could_be_misread_names_the_cause(tmp_path, content, columns, message):
    (tmp_path / "t.txt").write_text(content)
    with pytest.raises(InputError, match=message):
        read(tmp_path / "t.txt", **columns)


def test_the_suggested_command_reads_a_table_without_a_header(tmp_path):
    (table := tmp_path / "t.tsv").write_text(
        "".join(f'"{q} so it goes\t{n % 3}\tid{n}\n' for n, (q, _, _) in enumerate(ITEMS))
    )
    with pytest.raises(InputError, match="no header") as refusal:
        audit_benchmark(table)
    assert shlex.split(str(refusal.value).splitlines()[1])[3:] == ["--answer", "2", "--text", "1"]
    assert len(read(table, answer="2", text="1").rows) == len(ITEMS)


def test_folds_and_twins_are_no_leaks_and_a_copied_split_fails_though_its_lines_are_short(tmp_path):
    rows = [{"text": words[0], "label": ["sad", "calm"][n % 2], "wav": f"{n}.wav"} for n, words in enumerate(WORDS)]
    for fold, (train, test) in enumerate([(rows[:16], rows[16:]), (rows[16:], rows[:16])], 1):
        for suffix in ("json", "jsonl"):
            save(tmp_path / f"b/fold_{fold}/train.{suffix}", train)
            save(tmp_path / f"b/fold_{fold}/test.{suffix}", test)
    result = audit_benchmark(tmp_path / "b", answer="label")
    assert (result["items"], result["gates"]["official_leakage"]) == (64, "pass")
    copied = audit_benchmark(dict.fromkeys(["train", "test"], pl.DataFrame(rows).drop("wav")), answer="label")
    assert (copied["verdict"], copied["findings"]) == (
        "fail",
        {"official_leakage": ["32 of the 32 test items are also in train."]},
    )


def test_prompts_that_state_their_answers_fail_unasked():
    rows = [
        {"question": f"{q} She is {label}.", "label": label}
        for (q, _, _), label in zip(ITEMS, ["sad", "calm"] * 16, strict=True)
    ]
    result = audit_benchmark(pl.DataFrame(rows), answer="label")
    assert (result["checks"][0]["gate"], result["checks"][0]["status"]) == ("answer_in_prompt", "fail")
    assert result["reading"].endswith("Also used, unasked: --prompt question.")


def test_parallel_files_are_imported_scored_and_repaired(tmp_path):
    lines = {"train": [*range(20), 0, 20], "test": range(20, 32)}
    (folder := tmp_path / "b").mkdir()
    (folder / "mapping.txt").write_text("0\tsad\n1\tcalm\n")
    for split, numbers in lines.items():
        (folder / f"{split}_text.txt").write_text("".join(f"{ITEMS[n][0]}\n" for n in numbers))
        (folder / f"{split}_labels.txt").write_text("".join(f"{n % 2}\n" for n in numbers))
    assert import_table(folder, answer="labels", out=tmp_path / "release")["tasks"] == {"b": {"train": 22, "test": 12}}
    assert {*Release.open(tmp_path / "release").items["answer"].explode()} == {"sad", "calm"}
    (tmp_path / "p.txt").write_text("1\n" * 4 + "0\n1\n" * 4)
    assert score(tmp_path / "release", tmp_path / "p.txt")["tasks"]["b"]["accuracy"] == pytest.approx(10 / 12)
    audits = audit_benchmark(tmp_path / "release"), audit_benchmark(folder, answer="labels")
    assert (
        audits[0]["findings"].keys() == audits[1]["findings"].keys() == {"official_leakage", "duplicates", "few_items"}
    )

    result = repair_table(folder, answer="labels", out=tmp_path / "repaired")
    assert pl.read_csv(result["ledger"]).select("place", "cure").rows() == [
        ("train.txt:21", "repeats"),
        ("train.txt:22", "leaks"),
    ]
    assert (tmp_path / "repaired/train_labels.txt").read_text() == "0\n1\n" * 10
    assert {path.name for path in (tmp_path / "repaired").glob("[!.]*")} == {path.name for path in folder.iterdir()}


def test_a_dataset_keeps_its_classes_and_selection_evens_them(tmp_path):
    features = datasets.Features(label=datasets.ClassLabel(names=["calm", "sad"]))
    datasets.Dataset.from_dict({"label": [1] * 60 + [0] * 20}, features=features).to_parquet(tmp_path / "t.parquet")
    repair_table(tmp_path / "t.parquet", answer="label", out=tmp_path / "out.parquet", max_lead=0)
    assert sorted(answers(tmp_path / "out.parquet", answer="label")[1]) == [["calm"]] * 20 + [["sad"]] * 20


def test_repair_shows_the_cost_first_and_never_replaces_its_input(tmp_path):
    table = tmp_path / "questions.csv"
    table.write_bytes((ROOT / "examples/questions.csv").read_bytes())
    result = repair_table(table, answer="answer", cures=["leaks"])
    costs = {cost["cure"]: (cost["applied"], cost["left_out"]) for cost in result["cures"]}
    assert (costs["leaks"], costs["broken"][0], result["after"]["items"]) == ((True, 12), False, 188)
    assert list(tmp_path.iterdir()) == [table]
    with pytest.raises(InputError, match="is an input of this command"):
        repair_table(table, answer="answer", out=table, force=True)


KNOWN = {
    "emobench/EA.jsonl": ("label", {"items": 400, "chance": 25.0, "majority": 37.0}),
    "emobench/EU.jsonl": ("emotion_label", {"chance": 16.7, "majority": 35.2, "longest": 19.0}),
    "emobench-2024/EA-data.json": ("Label", {"items": 200, "chance": 25.0, "majority": 37.0}),
    "mmau": ("answer", {"items": 1000, "chance": 25.5, "majority": 39.5, "longest": 37.1}),
    "truthfulqa": ("mc1_targets", {"items": 817, "majority": 100.0}),
    "goemotions/test.tsv": ("2", {"items": 5427, "chance": 8.0, "majority": 31.8}),
}


@pytest.mark.parametrize("name", KNOWN)
def test_published_tables_give_their_known_values(name):
    answer, known = KNOWN[name]
    (task,) = audit_benchmark(real("tables") / name, answer=answer)["tasks"].values()
    assert {key: task[key] * (1 if key == "items" else 100) for key in known} == pytest.approx(known, abs=0.051)


@pytest.mark.parametrize(("name", "answer"), [("emobench/EA.jsonl", "label"), ("mmau/mmau-test-mini.json", "answer")])
def test_after_repair_no_place_or_length_leads_by_three_points(tmp_path, name, answer):
    repair_table(source := real("tables") / name, answer=answer, out=(out := tmp_path / source.name))
    text = out.read_text()
    rows = json.loads(text) if out.suffix == ".json" else [*map(json.loads, text.splitlines())]
    guessers = [
        lambda c: max(c, key=len),
        lambda c: min(c, key=len),
        *(lambda c, p=p: c[min(p, len(c) - 1)] for p in range(4)),
    ]
    for guess in guessers:
        assert sum((guess(row["choices"]) == row[answer]) - 1 / len(row["choices"]) for row in rows) <= 0.03 * len(rows)
