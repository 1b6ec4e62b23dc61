import json
from pathlib import Path

from helpers import cli, labelled_clips
from loopback_model import read_lines


def test_each_fold_is_written_as_plain_text_and_none_outlives_its_release(bench, monkeypatch):
    def ids(name):
        return {line["id"] for line in read_lines(Path("out", f"{name}.jsonl"))}

    def export(folds, *options):
        release = bench.add_tasks(t={"splits": {"folds": folds}}).run("release").release
        return release.items, json.loads(cli("export", "study", "out", "--json", *options).stdout)

    monkeypatch.chdir(bench.root)
    bench.add_source("s", labelled_clips(18, 6, text=lambda n: f"line {n}"))
    items, result = export(3, "--text-only")
    assert (len(result["files"]), result["items"]) == (6, 18)
    for fold in (1, 2, 3):
        assert ids(f"test-fold-{fold}") == set(items.filter(fold=fold)["id"])
        assert ids(f"train-fold-{fold}") == set(items["id"]) - ids(f"test-fold-{fold}")
    asked, reply = read_lines(Path("out/test-fold-1.jsonl"))[0]["messages"]
    assert asked["content"].startswith('The words spoken in the clip: "line')
    assert reply["content"] in ("angry", "happy", "sad")

    items, result = export(2, "--fold", 1)
    assert result["files"] == ["test-fold-1.jsonl", "train-fold-1.jsonl"]
    assert isinstance(read_lines(Path("out/test-fold-1.jsonl"))[0]["messages"][0]["content"], str)  # it has no media
    assert sorted(path.name for path in Path("out").glob("[!.]*")) == sorted(result["files"])
    assert result["removed"] == ["test-fold-2.jsonl", "test-fold-3.jsonl", "train-fold-2.jsonl", "train-fold-3.jsonl"]

    export(2, "--fold", 2)  # of the same release
    assert not ids("train-fold-1") & ids("test-fold-1") and ids("train-fold-1") == ids("test-fold-2")
    Path("out/notes.txt").write_text("mine")
    Path("out/train-fold-2.jsonl").write_text("edited")
    bench.add_tasks(t={"splits": {"folds": 3}}).run("release")
    assert "train-fold-2.jsonl came from an earlier release" in cli("export", "study", "out", "--force").stderr
    assert (Path("out/notes.txt").read_text(), Path("out/train-fold-2.jsonl").read_text()) == ("mine", "edited")
