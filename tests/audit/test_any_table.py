"""Somebody's benchmark, in the shapes that benchmarks are published in."""

import json
import random
import subprocess
import sys

import datasets
import polars as pl
import pytest

from curation.audit.any_table.layout import split_of, task_names
from curation.audit.benchmark import audit_benchmark
from helpers import SAMPLE, cli, ffmpeg, write_rows

SIX = ["neutral", "angry", "happy", "sad", "fearful", "calm"]


def found(result, gate):
    return next(check for check in result["checks"] if check["gate"] == gate)


def labelled(**counts):
    return [{"label": label} for label, count in counts.items() for _ in range(count)]


def questions(count, place):
    """Four made-up choices each, of which the one at `place(n)` is right."""
    chance = random.Random(1)
    words = [["".join(chance.choices("bdfklmnaeiou", k=6)) for _ in range(4)] for _ in range(count)]
    return [{"options": options, "gold": place(n)} for n, options in enumerate(words)]


def test_paths_tell_tasks_and_splits():
    paths = ["data/a/train-00000-of-00002.parquet", "data/a/dev.csv", "data/contest/x.json"]
    assert [*task_names(paths, "b").values()] == ["a", "a", "contest"]
    assert [*map(split_of, paths)] == ["train", "validation", None]


@pytest.mark.parametrize(
    ("gate", "status"),
    [
        ("warn", "warn"),
        ({"limit": 0.6, "max_lead": 1}, "pass"),
        ({"fail_at": 0.4}, "fail"),
        ({"max_lead": 0.4}, "pass"),
        ({"limit": 0.5, "max_lead": 0.4}, "warn"),
    ],
)
def test_a_constant_is_judged_against_chance_unless_the_curator_accepts_it(tmp_path, gate, status):
    (tmp_path / "gates.yaml").write_text(json.dumps({"release": {"constant_answer": gate}}))
    frame = pl.DataFrame(labelled(**dict.fromkeys(SIX, 9) | {"neutral": 55}))
    assert audit_benchmark(frame, answer="label", gates=tmp_path / "gates.yaml")["gates"]["constant_answer"] == status


def test_each_split_is_judged_and_findings_come_by_harm(tmp_path):
    line = "A line that is long enough to be a copy, number {}"
    splits = {"train": labelled(sad=60, calm=60, shy=60), "test": labelled(sad=30, calm=10)}
    for split, rows in splits.items():
        write_rows(
            tmp_path / f"b/{split}.csv",
            [r | {"Line": line.format(n or "") + split * bool(n)} for n, r in enumerate(rows)],
        )
    (tmp_path / "b/notes.json").write_text('{"version": 1}')
    result = audit_benchmark(tmp_path / "b", answer="label", text="line")
    assert result["findings"]["constant_answer"] == [
        'b: always answering "sad" scores 75.0 (accuracy) in test, where chance is 33.3.'
    ]
    assert result["findings"]["imbalance"] == ["b: test has no item of shy."]
    assert (found(result, "constant_answer")["share"], len(found(result, "constant_answer")["clips"])) == (0.181818, 30)
    assert [clip["clip_id"] for clip in found(result, "official_leakage")["clips"]] == ["test.csv:2"]
    order = [check["gate"] for check in result["checks"]]
    assert order.index("constant_answer") < order.index("imbalance") < order.index("official_leakage")


def test_choices_that_differ_by_item():
    def audit(rows):
        return audit_benchmark(pl.DataFrame(rows), answer="gold", choices="options")

    fair = questions(200, lambda n: n % 4)
    assert audit(fair)["findings"] == {}
    always_c = audit(questions(200, lambda n: 2 if n % 2 else n // 2 % 4))
    assert "always picking choice 3 scores 62.5" in always_c["findings"]["constant_answer"][0]
    for row in fair[:100]:
        row["options"][row["gold"]] += " and so on"
    fair[-1]["gold"] = 7
    result = audit(fair)
    assert any("the longest choice gives" in text for text in result["findings"]["choice_shortcut"])
    assert [clip["clip_id"] for clip in found(result, "broken_items")["clips"]] == ["row 199"]


def test_words_that_tell_the_rare_classes_are_found_behind_a_common_one():
    rows = [r | {"said": f"{r['label'][::-1]} {n}"} for n, r in enumerate(labelled(neutral=270, sad=15, calm=15))]
    (text,) = audit_benchmark(pl.DataFrame(rows), answer="label", text="said")["findings"]["text_shortcut"]
    assert text.endswith("with all classes weighed alike, where chance is 33.3.")


def test_every_format_gives_the_same_audit(tmp_path):
    frame = pl.DataFrame(labelled(sad=30, calm=10))
    classes = datasets.Features(label=datasets.ClassLabel(names=["calm", "sad"]))
    dataset = datasets.Dataset.from_dict({"label": [1] * 30 + [0] * 10}, features=classes)
    frame.write_ndjson(tmp_path / "table.jsonl")
    frame.write_excel(tmp_path / "table.xlsx")
    dataset.to_parquet(tmp_path / "table.parquet")
    dataset.save_to_disk(tmp_path / "table")
    (tmp_path / "table.json").write_text(json.dumps(dict(enumerate(frame.to_dicts()))))
    (by_column := tmp_path / "columns/table.json").parent.mkdir()
    frame.to_pandas().to_json(by_column)
    expected = audit_benchmark(frame, answer="label")["findings"]
    assert 'always answering "sad" scores 75.0' in expected["constant_answer"][0]
    for given in [dataset, {"test": frame.to_pandas()}, by_column, *tmp_path.glob("table*")]:
        assert audit_benchmark(given, answer="label")["findings"] == expected


def test_without_flags_it_says_what_to_add_and_with_them_needs_no_extra(tmp_path):
    pl.DataFrame(questions(40, lambda n: n % 4)).write_ndjson(table := tmp_path / "q.jsonl")
    refused = cli("audit", table, "--out", tmp_path / "audit.html")
    assert f"mme-emotion audit {table} --answer gold\nIts columns: options, gold." in refused.stderr
    assert "is not a release" not in cli("audit", tmp_path / "mistyped.jsonl").stderr
    extras = "decord ffmpeg h5py openai pebble psutil soundfile vl_convert yt_dlp PIL torch dvc".split()
    for name in extras:  # the current folder comes first on the path
        (tmp_path / f"{name}.py").write_text(f"raise ModuleNotFoundError(name={name!r})")
    program = "from curation.cli import main; main()"
    command = [sys.executable, "-c", program, "audit", table, "--answer", "gold", "--choices", "options"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert "Read 40 items" in done.stdout, done.stderr
    assert (tmp_path / "audit.html").is_file()


def test_media_are_compared_by_their_sound(tmp_path):
    ffmpeg("-i", SAMPLE / "media/clip-36.mp4", tmp_path / "a.wav")
    ffmpeg("-i", tmp_path / "a.wav", tmp_path / "b.mp3")
    rows = [("a.wav", "sad", "train"), ("b.mp3", "calm", "test"), ("gone.wav", "sad", "test")]
    table = write_rows(tmp_path / "t.csv", [{"file": f, "label": label, "set": split} for f, label, split in rows])
    result = audit_benchmark(table, answer="label", media="file", split="set", out=tmp_path / "a.html")
    assert {"official_leakage", "conflicting_duplicates"} <= result["findings"].keys()
    assert "gone.wav (there is no such file)" in result["findings"]["broken_items"][0]
    assert "audio/wav" in (tmp_path / "a.html").read_text()


def test_words_that_tell_a_rating():
    rows = [{"score": n % 2 * 3 + n / 100, "said": f"{['awful', 'lovely'][n % 2]} {n}"} for n in range(60)]
    findings = audit_benchmark(pl.DataFrame(rows), answer="score", text="said")["findings"]
    assert list(findings) == ["text_shortcut"]
    assert findings["text_shortcut"][0].endswith("(ccc), against 0.000 (ccc) for a constant answer.")
