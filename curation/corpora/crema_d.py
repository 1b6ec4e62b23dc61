"""CREMA-D: acted sentences, with crowd votes on the voice, the face and both together."""

from pathlib import Path

import polars as pl

from curation.core.errors import InputError
from curation.core.io.user_files import LINE, parse_numbers, read_table, require_filled
from curation.core.progress import say
from curation.core.tables import Row
from curation.corpora.annotation_files import UNEDITED
from curation.corpora.corpus import Corpus

# Vote columns use a code's first letter.
EMOTIONS = {"ANG": "angry", "DIS": "disgusted", "FEA": "fearful", "HAP": "happy", "NEU": "neutral", "SAD": "sad"}
_LETTERS = {code[0].lower(): emotion for code, emotion in EMOTIONS.items()}
_SLOWEST_MS = 10_000  # the makers' tally leaves out answers whose first click came later
_VOTE = ["clip_id", "modality", "value"]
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
    """Add each rater's votes, or else the makers' counts, and give the clips that have any."""
    tally, answers, times = map(
        corpus.folder.find_table, ("tabulatedVotes", "finishedResponses", "finishedEmoResponses")
    )
    votes = _counts(tally) if tally else None
    if answers:
        by_rater = _answers(answers, times)
        if votes is None or _totals(votes).equals(_totals(by_rater)):
            votes = by_rater
        else:
            cause = "" if times else " without finishedEmoResponses.csv, which tells the slow answers"
            say(f"{answers} does not add up to {tally}{cause}. The counts are used, so raters are unknown.")
    if votes is None:  # mirrors often hold the sound alone
        return set()
    corpus.add_votes(votes.with_columns(question=pl.lit("emotion")))
    return set(votes["clip_id"].unique())


def _counts(path: Path) -> pl.DataFrame:
    table = read_table(path, ["fileName", *_LETTERS])
    require_filled(path, table, ["filename", *_LETTERS])
    # The unnamed first column is 100000 x modality + clip number.
    table = _with_clips(path, parse_numbers(path, table, _LETTERS), "filename", pl.nth(0).str.extract(r"^(\d)\d{5}$"))
    counts = table.unpivot(list(_LETTERS), index=["clip_id", "modality"], variable_name="value", value_name="count")
    return counts.with_columns(pl.col("value").replace_strict(_LETTERS))


def _answers(path: Path, times: Path | None) -> pl.DataFrame:
    asked = ["sessionnums", "querytype", "questnum"]
    table = read_table(path, ["localid", "clipName", "respEmo", *asked])
    if times:
        slow = read_table(times, ["ttr", *asked]).filter(pl.col("ttr").cast(pl.Float64, strict=False) > _SLOWEST_MS)
        table = table.join(slow, on=asked, how="anti", maintain_order="left")
    table = _with_clips(path, table, "clipname", pl.col("querytype")).with_columns(
        value=pl.col("respemo").str.to_lowercase().replace_strict(_LETTERS, default=None)
    )
    if line := table.filter(pl.col("value").is_null())[LINE].first():
        raise InputError(f"{path}, line {line!s}: respEmo is not one of A, D, F, H, N, S. {UNEDITED}")
    return table.select(*_VOTE, rater="localid", count=1)


def _with_clips(path: Path, table: pl.DataFrame, name: str, modality: pl.Expr) -> pl.DataFrame:
    clip_ids = {stem: _clip_id(stem) for stem in table[name].drop_nulls().unique()}
    table = table.with_columns(
        clip_id=pl.col(name).replace_strict(clip_ids, default=None, return_dtype=pl.String),
        modality=modality.replace_strict(MODALITIES, default=None),
    )
    if line := table.filter(pl.col("clip_id").is_null() | pl.col("modality").is_null())[LINE].first():
        raise InputError(f"{path}, line {line!s}: not a CREMA-D clip and modality. {UNEDITED}")
    return table


def _totals(votes: pl.DataFrame) -> pl.DataFrame:
    return votes.group_by(_VOTE).agg(pl.sum("count").cast(pl.Int64)).filter(pl.col("count") > 0).sort(_VOTE)


def _actors(corpus: Corpus) -> dict[str, Row]:
    path = corpus.folder.find_table("VideoDemographics")
    if path is None:
        return {}
    table = parse_numbers(path, read_table(path, ["ActorID", "Age", "Sex", "Race", "Ethnicity"]), ["age"])
    people = table.select("age", "race", "ethnicity", pl.col("sex").str.to_lowercase())
    return dict(zip(table["actorid"], people.to_dicts(), strict=True))
