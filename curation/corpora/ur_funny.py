"""UR-FUNNY, second version: passages from TED talks that do or do not end in a punchline."""

from dataclasses import dataclass

from curation.corpora.annotation_files import shaped
from curation.corpora.corpus import Corpus
from curation.corpora.pickles import read_pickle
from curation.corpora.values import official_split

Sentence = str | list[str]


@dataclass
class _Passage:
    punchline_sentence: Sentence
    context_sentences: list[Sentence]


def read(corpus: Corpus) -> None:
    labels, folds, language = map(corpus.folder.find, ("humor_label_sdk.pkl", "data_folds.pkl", "language_sdk.pkl"))
    if labels is None:
        raise corpus.folder.mismatch("humor_label_sdk.pkl, which comes with the features and not with the videos")
    by_split = shaped(folds, read_pickle(folds), dict[str, list[str]]) if folds else {}
    splits = {name: official_split(split, str(folds)) for split, names in by_split.items() for name in names}
    passages = shaped(language, read_pickle(language), dict[str, _Passage]) if language else {}
    for name, funny in shaped(labels, read_pickle(labels), dict[str, bool]).items():
        sentences = []
        if passage := passages.get(name):
            parts = [*passage.context_sentences, passage.punchline_sentence]
            sentences = [part if isinstance(part, str) else " ".join(part) for part in parts]
        corpus.add_named_clip(name, name, text=" ".join(sentences) or None, split=splits.get(name))
        corpus.add_label(name, "humour", str(funny).lower(), extra={"last_line": sentences[-1]} if sentences else None)
