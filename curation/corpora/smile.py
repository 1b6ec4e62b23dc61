"""SMILE: scenes from sitcoms and TED talks, each with a sentence on why the audience laughed."""

import re
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from curation.core.io.text_files import read_json_file
from curation.corpora.annotation_files import shaped
from curation.corpora.corpus import Corpus
from curation.corpora.values import official_split


@dataclass
class _Segment:
    text: Annotated[str | None, Field(alias="Utterance")] = None


@dataclass
class _Scene:
    segments: Annotated[dict[int, _Segment], Field(alias="Video clips")]


def read(corpus: Corpus) -> None:
    folder = corpus.folder
    reasons, scenes = map(folder.find, ("GT_laughter_reason.json", "multimodal_textual_representation.json"))
    if reasons is None:
        raise folder.mismatch("annotations/GT_laughter_reason.json")
    texts = {
        name: " ".join(segment.text for _, segment in sorted(scene.segments.items()) if segment.text)
        for name, scene in (shaped(scenes, read_json_file(scenes), dict[str, _Scene]) if scenes else {}).items()
    }
    splits = _splits(corpus)
    corpus.set_aside((file for file in folder.media if "_seg_" in file.stem), "one line of a scene")
    for name, reason in shaped(reasons, read_json_file(reasons), dict[str, str | list[str]]).items():
        corpus.add_named_clip(
            name, name, corpus="sitcom" if "_" in name else "ted", text=texts.get(name) or None, split=splits.get(name)
        )
        if reason:
            corpus.add_label(name, "laughter_reason", reason)


def _splits(corpus: Corpus) -> dict[str, str | None]:
    path = corpus.folder.find("data_split.json")
    if path is None:
        return {}
    content = read_json_file(path)
    parts = shaped(path, content if isinstance(content, list) else [content], list[dict[str, list[str]]])
    return {
        name: official_split(re.sub(r"^(train|val|test).*", r"\1", key.lower()), str(path))
        for part in parts
        for key, names in part.items()
        for name in names
    }
