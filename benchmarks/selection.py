"""How well items are selected and divided, on the corpora's full labels. No clip is cut."""

import json
import resource
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
import numpy as np
import polars as pl
from numpy.typing import NDArray
from ruamel.yaml import YAML
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, KFold, cross_val_score
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder
from sklearn.svm import SVC

from curation.cli.stages import run_stage
from curation.core import tables
from curation.core.workspace.layout import Workspace
from curation.core.workspace.scaffold import make_workspace

main = click.Group(help=__doc__)


EMOTIONS = ["anger", "disgust", "fear", "joy", "neutral", "sadness", "surprise"]
ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
MEANINGS: dict[str, NDArray[np.float32]] = {}


def meanings(texts: list[str]) -> NDArray[np.float32]:
    """The encoder's mean vector for each text. Each is worked out once."""
    import torch  # not at the top, where `scale` would count its memory
    from transformers import AutoModel, AutoTokenizer

    if new := sorted(set(texts) - MEANINGS.keys(), key=len):
        tokenizer, encoder = AutoTokenizer.from_pretrained(ENCODER), AutoModel.from_pretrained(ENCODER)
        for batch in (new[start : start + 64] for start in range(0, len(new), 64)):
            tokens = tokenizer(batch, padding=True, return_tensors="pt")
            with torch.inference_mode():
                sums = (encoder(**tokens).last_hidden_state * tokens["attention_mask"][..., None]).sum(1)
            MEANINGS.update(zip(batch, torch.nn.functional.normalize(sums).numpy(), strict=True))
    return np.array([MEANINGS[text] for text in texts])


def text_models() -> dict[str, Pipeline]:
    """Selection uses none of these kinds."""
    words = TfidfVectorizer(token_pattern=r"\w+|[^\w\s]", ngram_range=(1, 2), min_df=2, sublinear_tf=True)
    forest = RandomForestClassifier(60, min_samples_leaf=2, class_weight="balanced", random_state=0)
    return {
        "random forest": make_pipeline(words, forest),
        "kernel SVM": make_pipeline(words, SVC(class_weight="balanced")),
        "pretrained encoder": make_pipeline(FunctionTransformer(meanings), LogisticRegression(class_weight="balanced")),
    }


def edit(path: Path, **changes: object) -> None:
    yaml = YAML(typ="safe", pure=True)
    yaml.dump({**(yaml.load(path) if path.exists() else {}), **changes}, path)


def prepare(root: Path, source: str, folder: Path, task: dict[str, Any]) -> None:
    """A workspace that has run up to `split`, with no clip cut."""
    edit(root / "params.yaml", benchmark="trial", sources={source: str(folder)})
    edit(root / "manifests/trial.yaml", tasks={"t": task})
    workspace = Workspace(root)
    run_stage(workspace, "ingest", source)
    run_stage(workspace, "agree")
    for table in (tables.PASSED_OVER, tables.LEVELS, tables.COPIES, tables.SEGMENT_PROBLEMS):
        table.write(workspace.build, table.of())
    spans = tables.SPANS.read(workspace.build)
    tables.CLIPS.write(workspace.build, spans.with_columns(duration=pl.col("end") - pl.col("start")))
    run_stage(workspace, "filter")


def select(root: Path, task: dict[str, Any], seed: int = 0) -> pl.DataFrame:
    """Every clip, with `label`, and whether it is `chosen`."""
    edit(root / "params.yaml", seed=seed)
    edit(root / "manifests/trial.yaml", tasks={"t": task})
    run_stage(Workspace(root), "split")
    build = root / "build"
    labels = (
        tables.LABELS.read(build).filter(question=task["question"]).select("clip_id", label=pl.col("answer").list[0])
    )
    clips = tables.CLIPS.read(build).join(labels, on="clip_id").sort("clip_id")
    return clips.with_columns(chosen=pl.col("clip_id").is_in(tables.ITEMS.read(build)["clip_id"].implode()))


def meld(root: Path, folder: str, *seeds: str) -> None:
    task = {"question": "emotion", "labels": EMOTIONS, "media": "optional", "from": {"meld": 490}}
    prepare(root, "meld", Path(folder).absolute(), task)
    for seed in map(int, seeds or ["1"]):
        for keys in ({"balance": True}, {"without_shortcuts": ["text"]}):
            clips = select(root, task | keys, seed).sample(fraction=1, shuffle=True, seed=0)
            items = clips.filter("chosen")
            others = clips.filter(~pl.col("chosen")).group_by("label").head(600).sort("clip_id")
            texts, labels = items["text"].to_list(), items["label"].to_list()
            for name, model in text_models().items():
                across = cross_val_score(model, texts, labels, groups=items["dialogue"].to_list(), cv=GroupKFold(5))
                outside = model.fit(others["text"].to_list(), others["label"].to_list()).score(texts, labels)
                print(
                    f"seed {seed}, {keys}, {len(items)} items, {name}: "
                    f"{outside:.1%} from other clips, {across.mean():.1%} across folds",
                    flush=True,
                )


def mustard(root: Path, folder: str, *seeds: str) -> None:
    task = {"question": "sarcasm", "labels": ["true", "false"], "media": "optional", "from": {"mustard": "all"}}
    prepare(root, "mustard", Path(folder).absolute(), task)
    model = make_pipeline(OneHotEncoder(handle_unknown="ignore"), LogisticRegression())
    for seed in map(int, seeds or ["1"]):
        for keys in ({}, {"without_shortcuts": ["metadata"]}):
            items = select(root, task | keys, seed).filter("chosen")
            told, labels = items.select("corpus", "speaker").fill_null("").to_numpy(), items["label"].to_list()
            scores = [cross_val_score(model, told, labels, cv=KFold(5, shuffle=True, random_state=n)) for n in range(5)]
            print(f"seed {seed}, {keys}, {len(items)} items: show and speaker give {np.mean(scores):.1%}")


def votes(root: Path, folder: str) -> None:
    """Does selection favour doubtful labels? The stage `split` prints agreement and the human score."""
    labels = ["angry", "disgusted", "fearful", "happy", "neutral", "sad"]
    task = {"question": "emotion", "labels": labels, "media": "optional", "from": {"crema-d": "all"}}
    prepare(root, "crema-d", Path(folder).absolute(), task)
    select(root, task | {"without_shortcuts": ["constant", "metadata", "text"]})


def scale(root: Path, candidates: str = "100000") -> None:
    """Made-up candidates, whose 500 speakers, lengths and words all lean towards their labels."""
    count, random = int(candidates), np.random.default_rng(0)
    speaker = random.integers(500, size=count)
    usual = random.choice(7, count, p=[0.12, 0.05, 0.05, 0.17, 0.4, 0.09, 0.12])
    label = np.where(random.random(count) < 0.15, speaker % 7, usual)
    words = random.zipf(1.3, (count, 9)) % 20_000
    words = np.where(random.random(words.shape) < 0.06, 20_000 + 50 * label[:, None] + words % 50, words)
    clips = {
        "id": [f"c{n}" for n in range(count)],
        "file": [""] * count,
        "speaker": [f"p{n}" for n in speaker],
        "text": [" ".join(f"w{word:x}" for word in row) for row in words],
        "emotion": np.array(EMOTIONS)[label],
    }
    (root / "data").mkdir()
    pl.DataFrame(clips).write_csv(root / "data/clips.csv")
    edit(root / "sources/made-up.yaml", reader="table", license={"name": "mit", "share": "media"}, group_by="speaker")
    task = {"question": "emotion", "labels": EMOTIONS, "media": "optional", "from": {"made-up": "all"}}
    prepare(root, "made-up", root / "data", task)
    seconds = pl.Series(random.lognormal(1 + label / 30, 0.4))
    tables.CLIPS.write(root / "build", tables.CLIPS.read(root / "build").with_columns(duration=seconds))
    everything = ["constant", "metadata", "text"]
    for guessers, quota in ((everything[:1], "all"), (everything, 5000), (everything, "all")):
        start = time.process_time()
        chosen = select(root, task | {"without_shortcuts": guessers, "from": {"made-up": quota}})["chosen"]
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
        print(
            f"{guessers}, items: {quota}: {chosen.sum():,} chosen in {time.process_time() - start:.0f} s of "
            f"CPU; the peak so far is {peak:.2f} GB",
            flush=True,
        )


SEEDS = 3
ACTED = "angry disgusted fearful happy neutral sad".split()
MELD = "anger disgust fear joy neutral sadness surprise".split()
TASKS = {
    "crema-d-acted": {"labels": ACTED, "from": {"crema-d": {"origin": "acted"}}},
    "crema-d-votes": {"labels": ACTED, "from": {"crema-d": "all"}},
    "meld": {"labels": MELD, "from": {"meld": "all"}},
    "meld-by-speaker": {"labels": MELD, "from": {"meld": {"group_by": "speaker"}}},
}
SHARES = {"train": 0.6, "validation": 0.2, "test": 0.2}


def configure(folder: Path, seed: int, **division: object) -> Workspace:
    sources = {name: f"data/{name}" for name in ("crema-d", "meld")}
    (folder / "params.yaml").write_text(json.dumps({"benchmark": "even", "seed": seed, "sources": sources}))
    tasks = {name: {"question": "emotion", "media": "optional", **task, **division} for name, task in TASKS.items()}
    (folder / "manifests" / "even.yaml").write_text(json.dumps({"tasks": tasks}))
    return Workspace(folder)


def gaps(items: pl.DataFrame) -> tuple[float, float]:
    """In points: the furthest that a part is from its share, and a class's share in a part from that in the whole."""
    labelled = items.select(part=tables.PART, label=pl.col("answer").list.first())
    counts = labelled.pivot("label", index="part", values="label", aggregate_function="len").fill_null(0)
    table, due = counts.drop("part").to_numpy(), [SHARES.get(part, 0.2) for part in counts["part"]]
    classes = table / table.sum(1, keepdims=True) - table.sum(0) / table.sum()
    return 100 * abs(table.sum(1) / table.sum() - due).max(), 100 * abs(classes).max()


@main.command()
@click.argument("folder", type=Path)
@click.argument("crema_d", type=Path)
@click.argument("meld", type=Path)
def splits(folder: Path, crema_d: Path, meld: Path) -> None:
    """How evenly CREMA-D and MELD are divided, with and without `stratify`. FOLDER must be new."""
    make_workspace(folder)
    for name, corpus in {"crema-d": crema_d, "meld": meld}.items():
        (folder / "data" / name).mkdir(parents=True)
        for table in corpus.rglob("*.csv"):
            (folder / "data" / name / table.name).symlink_to(table.absolute())
    for name in ("crema-d", "meld"):
        run_stage(configure(folder, 0), "ingest", name)
    for stage in ["agree", "segment", "filter"]:
        run_stage(configure(folder, 0), stage)
    for splits in (SHARES, {"folds": 5}):
        for stratify in (False, True):
            builds = []
            for seed in range(SEEDS):
                run_stage(configure(folder, seed, splits=splits, stratify=stratify), "split")
                builds.append(tables.ITEMS.read(folder / "build"))
            for task in TASKS:
                size, classes = map(max, zip(*(gaps(items.filter(task=task)) for items in builds), strict=True))
                count = len(builds[0].filter(task=task))
                print(f"{task}, {count:,} items, {splits}, stratify {stratify}: size {size:.2f}, class {classes:.2f}")


@main.command()
@click.argument("trial", type=click.Choice(["meld", "mustard", "votes", "scale"]))
@click.argument("arguments", nargs=-1)
def shortcuts(trial: str, arguments: list[str]) -> None:
    """What `without_shortcuts` leaves for guessers that it never saw.

    ARGUMENTS are the corpus's folder (CREMA-D for `votes`) and any seeds, or for `scale` the number of candidates.
    """
    trials: dict[str, Callable[..., None]] = {"meld": meld, "mustard": mustard, "votes": votes, "scale": scale}
    with tempfile.TemporaryDirectory() as scratch:
        make_workspace(Path(scratch) / "workspace")
        trials[trial](Path(scratch) / "workspace", *arguments)


if __name__ == "__main__":
    main()
