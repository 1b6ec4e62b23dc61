"""MUStARD and MUStARD++: lines from sitcoms, sarcastic or not, each with the lines that lead up to it."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from curation.core.io.text_files import read_json_file
from curation.core.io.user_files import place
from curation.corpora.annotation_files import decoded, read_rows, shaped
from curation.corpora.corpus import Corpus
from curation.corpora.folder import File

_TYPES = {"none": "none", "pro": "propositional", "ill": "illocutionary", "emb": "embedded", "lik": "like-prefixed"}
Line = tuple[str | None, str | None]  # who speaks, and what


@dataclass
class _Scene:
    utterance: str
    speaker: str
    context: list[str]
    context_speakers: list[str]
    show: str
    sarcasm: bool


def read(corpus: Corpus) -> None:
    path = corpus.folder.find("sarcasm_data.json")
    if path is None:
        raise corpus.folder.mismatch("sarcasm_data.json")
    media = _media(corpus)
    for name, scene in shaped(path, read_json_file(path), dict[str, _Scene]).items():
        lines = [*zip(scene.context_speakers, scene.context, strict=False), (scene.speaker, scene.utterance)]
        # The paper's speaker-independent setting.
        _add_scene(corpus, media, name, scene.show, lines, "test" if scene.show == "FRIENDS" else "train")
        corpus.add_labels(name, sarcasm=str(scene.sarcasm))


def read_plus_plus(corpus: Corpus) -> None:
    path = corpus.folder.find_table("mustard*_text")
    if path is None:
        raise corpus.folder.mismatch("mustard++_text.csv")
    media = _media(corpus)
    lines: dict[str, list[Line]] = defaultdict(list)
    rows = read_rows(path, ["scene"], ["sentence", "speaker", "show", "sarcasm"], ["valence", "arousal"])
    # The labelled line is told by its label, since one scene's KEY is wrong.
    for row in sorted(rows, key=lambda row: row["sarcasm"] is not None):
        name, where = row["scene"], place(path, row)
        lines[name].append((row["speaker"], row["sentence"]))
        if row["sarcasm"] is not None:
            _add_scene(corpus, media, name, row["show"], lines[name], None)
            corpus.add_labels(
                name,
                sarcasm=decoded(row["sarcasm"].removesuffix(".0"), {"0": "false", "1": "true"}, where),
                sarcasm_type=row.get("sarcasm_type") and decoded(row["sarcasm_type"], _TYPES, where),
                **{key: row.get(key) for key in ("implicit_emotion", "explicit_emotion", "valence", "arousal")},
            )


def _media(corpus: Corpus) -> dict[str, list[File]]:
    def scene(file: File) -> str:
        is_context = file.stem.endswith("_c") or re.match(r"(final_)?context", file.parent.name.lower())
        return "context" if is_context else file.stem.lower().removesuffix("_u")

    media = corpus.folder.media_by(scene)
    corpus.set_aside(media.pop("context", []), "the lines before a clip; items carry their text")
    return media


def _add_scene(
    corpus: Corpus, media: dict[str, list[File]], name: str, show: str | None, lines: Iterable[Line], split: str | None
) -> None:
    *context, line = (
        {
            "clip_id": f"{name}_c_{number}",
            "speaker": None if re.fullmatch(r"PERSON\d*|OTHER|-", speaker or "-") else speaker,  # placeholders
            "text": " ".join((text or "").split()) or None,
        }
        for number, (speaker, text) in enumerate(lines)
    )
    corpus.add_clip(
        name,
        media.get(name.lower(), []),
        f"no file like {name}.mp4 or {name}_u.mp4",
        corpus=show and show.lower(),
        speaker=line["speaker"],
        dialogue=name,
        text=line["text"],
        context=context,
        split=split,
    )
