"""CREMA-D: acted sentences, with crowd votes on the voice, the face and both together."""

import polars as pl

from curation.corpora.corpus import Corpus
from curation.errors import InputError
from curation.tables import Row
from curation.workspace.user_files import LINE, parse_numbers, read_table, require_filled

# Vote columns use a code's first letter.
EMOTIONS = {"ANG": "angry", "DIS": "disgusted", "FEA": "fearful", "HAP": "happy", "NEU": "neutral", "SAD": "sad"}
MODALITIES = {"1": "voice", "2": "face", "3": "audiovisual"}
SENTENCES = {
    "IEO": "It's eleven o'clock.",
    "TIE": "That is exactly what happened.",
    "IOM": "I'm on my way to the meeting.",
    "IWW": "I wonder what this is about.",
    "TAI": "The airplane is almost full.",
    "MTI": "Maybe tomorrow it will be cold.",
    "IWL": "I would like a new alarm clock.",
    "ITH": "I think I have a doctor's appointment.",
    "DFA": "Don't forget a jacket.",
    "ITS": "I think I've seen this before.",
    "TSI": "The surface is slick.",
    "WSI": "We'll stop in a couple of minutes.",
}


def read(corpus: Corpus) -> None:
    media = corpus.folder.media_by(lambda file: _clip_id(file.stem))
    clip_ids = set(media) | _read_votes(corpus)
    if not clip_ids:
        raise corpus.folder.mismatch("processedResults/tabulatedVotes.csv, or media named like 1001_DFA_ANG_XX.wav")
    actors = _actors(corpus)
    for clip_id in clip_ids:
        actor, sentence, emotion, _ = clip_id.split("_")
        corpus.add_clip(
            clip_id, media.get(clip_id, []), speaker=actor, text=SENTENCES[sentence], **actors.get(actor, {})
        )
        corpus.add_label(clip_id, "emotion", EMOTIONS[emotion], "acted")


def _clip_id(stem: str) -> str | None:
    parts = stem.upper().split("_")
    if len(parts) != 4 or not parts[0].isdigit() or parts[1] not in SENTENCES or parts[2] not in EMOTIONS:
        return None
    level = "XX" if parts[3] == "X" else parts[3]  # one file is named so in older copies
    return "_".join([*parts[:3], level]) if level in ("LO", "MD", "HI", "XX") else None


def _read_votes(corpus: Corpus) -> set[str]:
    """Add the vote counts, and give the clips that have any."""
    path = corpus.folder.find_table("tabulatedVotes")
    if path is None:  # mirrors often hold the sound alone
        return set()
    letters = {code[0].lower(): emotion for code, emotion in EMOTIONS.items()}
    table = read_table(path, ["fileName", *letters])
    require_filled(path, table, ["filename", *letters])
    # The unnamed first column is 100000 x modality + clip number.
    table = parse_numbers(path, table, letters).with_columns(
        clip_id=pl.col("filename").map_elements(_clip_id, pl.String),
        modality=pl.nth(0).str.extract(r"^(\d)\d{5}$").replace_strict(MODALITIES, default=None),
    )
    for line in table.filter(pl.col("clip_id").is_null() | pl.col("modality").is_null())[LINE]:
        raise InputError(f"{path}, line {line}: not a CREMA-D clip and modality. Use the corpus's own, unedited file.")
    counts = table.unpivot(list(letters), index=["clip_id", "modality"], variable_name="letter", value_name="count")
    corpus.add_votes(counts.with_columns(question=pl.lit("emotion"), value=pl.col("letter").replace_strict(letters)))
    return set(table["clip_id"])


def _actors(corpus: Corpus) -> dict[str, Row]:
    path = corpus.folder.find_table("VideoDemographics")
    if path is None:
        return {}
    table = parse_numbers(path, read_table(path, ["ActorID", "Age", "Sex", "Race", "Ethnicity"]), ["age"])
    people = table.select("age", "race", "ethnicity", pl.col("sex").str.to_lowercase())
    return dict(zip(table["actorid"], people.to_dicts(), strict=True))
