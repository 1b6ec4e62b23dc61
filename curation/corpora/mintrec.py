"""MIntRec: lines from the series Superstore, each with one of twenty intents."""

from curation.core.io.user_files import place
from curation.corpora.annotation_files import decoded, read_rows
from curation.corpora.corpus import Corpus
from curation.corpora.values import official_split

_EMOTIONAL = "complain praise apologise thank criticize care agree taunt flaunt joke oppose".split()
_GOALS = [*"inform advise arrange introduce comfort leave prevent greet".split(), "ask for help"]
_INTENTS = {name: name for name in _EMOTIONAL + _GOALS} | {"apologize": "apologise"}
_KEYS = ["season", "episode", "clip"]


def read(corpus: Corpus) -> None:
    found = corpus.folder.find_tables(
        {name: name for name in ("train", "dev", "test")}, "train.tsv, dev.tsv or test.tsv"
    )
    for split, path in found.items():
        for row in read_rows(path, _KEYS, ["text", "label"], quoted=path.suffix.lower() != ".tsv"):
            parts = [row[key] for key in _KEYS]
            clip_id, episode = "_".join(parts), "_".join(parts[:2])
            corpus.add_named_clip(
                clip_id,
                "/".join(parts),
                dialogue=episode,
                episode=episode,
                text=row["text"],
                split=official_split(split, str(path)),
            )
            if row["label"]:
                intent = decoded(row["label"], _INTENTS, place(path, row))
                corpus.add_labels(clip_id, intent=intent, intent_class="goal" if intent in _GOALS else "emotion")
