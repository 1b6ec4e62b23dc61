"""Keep what this version writes for a few of the sample's clips, as a fixture that later versions must open.

python scripts/store_workspace.py tests/stored
"""

import json
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import polars as pl
from ruamel.yaml import YAML

from curation import __version__
from curation.release.reader import Release

CLIPS = ["clip-01", "clip-02", "clip-09", "sound-only", "bad-tie"]
TASKS = ["ER-Lab", "ML-ER", "Noise-ER"]


def shrink(workspace: Path) -> None:
    sample, yaml = workspace / "sources" / "sample", YAML()
    shutil.rmtree(sample / "uncut")
    for name in ("clips.csv", "votes.csv"):
        pl.read_csv(sample / name).filter(pl.col("id").is_in(CLIPS)).write_csv(sample / name)
    for file in (sample / "media").iterdir():
        if file.stem not in CLIPS:
            file.unlink()
    manifest, params = workspace / "manifests" / "mme-emotion.yaml", workspace / "params.yaml"
    benchmark, settings = yaml.load(manifest), yaml.load(params)
    for task in set(benchmark["tasks"]) - set(TASKS):
        del benchmark["tasks"][task]
    for task in benchmark["tasks"].values():
        task["without_shortcuts"] = []  # so few clips cannot be brought to chance
    benchmark["tasks"]["ML-ER"]["splits"] = {"folds": 2}
    settings["release"].update(version="1.0.0", publish_to="published")
    settings["speech"]["model"] = "openai/whisper-tiny"
    yaml.dump(benchmark, manifest)
    yaml.dump(settings, params)
    with (workspace / "quality" / "decisions.csv").open("a") as decisions:
        decisions.write("sample,bad-tie,,relabel,emotion,happy,an example\n")


def answer(workspace: Path) -> None:
    items = Release.open(workspace / "mme-emotion").items
    lines = (json.dumps({"id": item, "response": "It sounds happy."}) + "\n" for item in items["id"])
    (workspace / "predictions.jsonl").write_text("".join(lines))
    command = ["mme-emotion", "score", "mme-emotion", "predictions.jsonl", "--json"]
    (workspace / "scores.json").write_bytes(subprocess.check_output(command, cwd=workspace))


def kept(member: tarfile.TarInfo) -> tarfile.TarInfo | None:
    remade = {".cache", ".git", "cache", "tmp", "audit.html"} & set(Path(member.name).parts)
    return None if remade else member.replace(uid=0, gid=0, uname="", gname="", mtime=0, deep=False)


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        workspace = Path(scratch, "workspace")
        subprocess.run(["mme-emotion", "init", workspace], check=True)
        shrink(workspace)
        subprocess.run(["dvc", "repro"], cwd=workspace, check=True)
        answer(workspace)
        with tarfile.open(folder / f"{__version__}.tar.xz", "x:xz") as archive:
            archive.add(workspace, ".", filter=kept)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
