"""Every table that passes between stages, declared once."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from io import BytesIO
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

import polars as pl

from curation.core.errors import UPGRADE, InputError, suggest
from curation.core.files import replacing

FORMAT = 2
Row = dict[str, Any]
Frame = TypeVar("Frame", pl.DataFrame, pl.LazyFrame)

CLIP = ["source", "clip_id"]
QUALIFIED = pl.format("{}/{}", "source", "clip_id")  # a clip's name among all sources
PART = pl.coalesce(pl.format("fold {}", "fold"), "split")  # where an item is: its fold, or else its split
IN_ORDER = pl.element().sort()  # for `list.eval`, which is twenty times as fast as `list.sort` on texts
OFFER = pl.col("choices").list.eval(IN_ORDER).list.join("\n")  # an item's choices, whatever their order
FRAMING = ["crop", "channel"]
RECIPE = ["source", "path", "sha256", "start", "end", *FRAMING]  # all that it takes to cut a clip
STAGES = ["ingest", "agree", "shortlist", "segment", "filter", "split"]  # where the ledger says that a clip ended
SPLITS = ["train", "validation", "test"]

Text, Number, Count, Flag = pl.String, pl.Float64, pl.Int64, pl.Boolean
Texts = pl.List(Text)
Context = pl.List(pl.Struct({"clip_id": Text, "speaker": Text, "text": Text}))
Tally = pl.List(pl.Struct({"label": Text, "count": Count}))
Shares = pl.List(pl.Struct({"label": Text, "share": Number}))
Words = pl.List(pl.Struct({"word": Text, "start": Number, "end": Number}))
Turns = pl.List(pl.Struct({"speaker": Text, "start": Number, "end": Number}))
Notes = pl.List(pl.Struct({"name": Text, "detail": Text}))

# Measures that are also given relative to the speaker's own clips.
VOICE_MEASURES = [
    "pitch_semitones",
    "pitch_range",
    "pitch_movement",
    "pitch_slope",
    "loudness_db",
    "loudness_peak_db",
    "loudness_spread_db",
    "syllable_rate",
    "voiced_share",
    "pause_share",
    "harmonicity_db",
    "jitter",
    "shimmer",
    "alpha_ratio_db",
    "low_band_db",
    "high_band_db",
    "first_formant_hz",
]
SOUND_LEVELS = ["peak_dbfs", "clipped_share"]
AUDIO_MEASURES = [
    *VOICE_MEASURES,
    *(f"{name}_relative" for name in VOICE_MEASURES),
    *["pitch_hz", "word_rate", "pause_count", "peak_dbfs", "snr_db", "clipped_share"],
]
FACE_ACTIONS = ["smile", "mouth_open", "lips_pressed", "brows_raised", "brows_lowered", "eyes_wide", "eyes_closed"]
PICTURE_MEASURES = ["shot_changes", "motion", "brightness", "contrast", "sharpness", "frozen_share", "black_share"]
FACE_MEASURES = ["face_share", "face_count", "face_size", "head_movement", *FACE_ACTIONS]
VISUAL_MEASURES = [*PICTURE_MEASURES, *FACE_MEASURES]
NOT_MEASURED = "only released clips are measured. To measure every clip, set `measure: all` in params.yaml"


@dataclass(frozen=True)
class Table:
    """A schema, and the file that holds it below a stage's folder. Rows are stored in the order of `key`."""

    stage: str
    name: str
    key: list[str]
    columns: Mapping[str, Any]
    open_ended: bool = False  # it also keeps the columns that it does not declare

    def of(self, rows: Iterable[Mapping[str, Any]] = ()) -> pl.DataFrame:
        """A frame from rows. Columns that a row lacks are null, and a key that is no column is a mistake."""
        remaining = map(self._completed, rows)
        batches = [pl.DataFrame(schema=self.columns)]
        while batch := list(islice(remaining, 5000)):  # as dicts, rows take many times the room
            batches.append(pl.DataFrame(batch, schema=self.columns))
        return pl.concat(batches, rechunk=True)

    def _completed(self, row: Mapping[str, Any]) -> Row:
        if not row.keys() <= self.columns.keys():
            unknown = min(row.keys() - self.columns.keys())
            raise InputError(f"The table of {self.name} has no column '{unknown}'. {suggest(unknown, self.columns)}")
        return {name: row.get(name) for name in self.columns}

    def conform(self, frame: Frame) -> Frame:
        """Just this table's columns, in order. Columns that the frame lacks are null."""
        present = frame.collect_schema()
        missing = [pl.lit(None, kind).alias(name) for name, kind in self.columns.items() if name not in present]
        complete = frame.with_columns(missing)
        others = [name for name in present if self.open_ended and name not in self.columns]
        return complete.select(*(pl.col(name).cast(kind) for name, kind in self.columns.items()), *others)

    def path(self, build: Path, source: str | None = None) -> Path:
        """The table's file. A table of `ingest` is a folder, with a file for each source."""
        if self.stage != "ingest":
            return build / self.stage / f"{self.name}.parquet"
        folder = build / self.stage / self.name
        return folder / f"{source}.parquet" if source else folder

    def write(self, build: Path, frame: pl.DataFrame, source: str | None = None) -> None:
        ordered = _sorted(self.conform(frame), self.key)
        content = BytesIO()  # polars would report a full disk as a malformed file
        ordered.write_parquet(content, metadata={"format": str(FORMAT)})
        with replacing(self.path(build, source)) as scratch:
            scratch.write_bytes(content.getbuffer())

    def scan(self, build: Path, source: str | None = None) -> pl.LazyFrame:
        """For those who need only some rows or columns."""
        path = self.path(build, source)
        files = sorted(path.glob("[!.]*.parquet"), key=lambda file: file.stem) if path.is_dir() else [path]
        return pl.concat([self.conform(_scan(file)) for file in files or [path]])

    def read(self, build: Path, source: str | None = None, columns: list[str] | None = None) -> pl.DataFrame:
        return self.scan(build, source).select(columns or pl.all()).collect()


def _scan(path: Path) -> pl.LazyFrame:
    if not path.is_file():
        raise InputError(f"{path} has not been built yet. Run `dvc repro`.")
    with path.open("rb") as file:  # polars would take brackets in a path for a pattern
        written = int(pl.read_parquet_metadata(file)["format"])
    if written > FORMAT:
        raise InputError(f"{path} was written by a later mme-emotion. Install that version.")
    if written < FORMAT:
        raise InputError(f"{path} was written by an earlier mme-emotion. {UPGRADE}")
    return pl.scan_parquet(path, glob=False, hive_partitioning=False)


def _sorted(frame: pl.DataFrame, key: list[str]) -> pl.DataFrame:
    """Sorting copies every column twice over, so the texts that are the same in all rows are set aside for it."""
    same = {
        column.name: pl.lit(column[0], Text)
        for column in frame.select(pl.col(Text))
        if len(column) and column.eq_missing(column[:1]).all()
    }
    if not (varying := [name for name in key if name not in same]):
        return frame
    return frame.drop(*same).sort(varying, maintain_order=True).with_columns(**same).select(frame.columns)


_CLIP = {"source": Text, "clip_id": Text}
_PROBLEM = {**_CLIP, "task": Text, "stage": Text, "reason": Text, "detail": Text}
_SPAN = {
    **_CLIP,
    "recording": Text,  # null where the row has no media
    "start": Number,  # seconds; null means the recording's own start or end
    "end": Number,
    "crop": Text,  # left,top,width,height as shares of the upright picture; null is all of it
    "channel": Count,  # of the sound, from 1; null is their mix
    "corpus": Text,  # where a source collects several corpora
    "speaker": Text,
    "dialogue": Text,
    "episode": Text,  # or session: what several dialogues were recorded in
    "sex": Text,
    "age": Number,
    "race": Text,
    "ethnicity": Text,
    "text": Text,
    "language": Text,
    "split": Text,  # the corpus's official split
    "fold": Count,  # the official fold that tests the clip
    "context": Context,
    "profile": Text,  # of the people in the clip, for prompts
}
_LABEL = {
    **_CLIP,
    "question": Text,
    "modality": Text,  # voice, face, audiovisual or any
    "origin": Text,  # acted, perceived, model or simulated; after `filter` also curator
    "answer": Texts,
    # What a published benchmark fixes for each of its items:
    "choices": Texts,
    "prompt": Text,
    "answer_clip": Text,
    "extra": Text,
    "label_split": Text,  # where the corpus splits this question otherwise than its clips
    "label_fold": Count,
}
CERTAINTY = {
    "votes": Tally,
    "soft_label": Shares,
    "raters": Count,
    "agreement": Number,
    "difficulty": Text,
    "modalities_disagree": Flag,  # those who only heard the clip and those who only saw it chose other labels
}
_ANSWER = {
    **_LABEL,
    **CERTAINTY,
    "abstentions": Count,  # raters who answered "can't tell"
    "tie": Flag,
    "measure": Text,
    "sureness": Number,
}
_ANSWER_KEY = [*CLIP, "question", "modality", "origin"]

PARTICIPANT = ["speaker", *FRAMING, "dialogue", "sex", "age", "race", "ethnicity", "language", "split"]
RECORDINGS = Table(
    "ingest",
    "recordings",
    ["source", "recording"],
    {
        **{"source": Text, "recording": Text, "path": Text, "sha256": Text, "uncut": Flag},
        "url": Text,  # where a source of links fetched it
        # What recordings.csv and the files beside uncut footage say:
        **{name: _SPAN[name] for name in PARTICIPANT},
        "voice": Text,  # the participant's name among the turns
        "keep_others": Flag,  # the clips in which someone else speaks
        "turns": Turns,
        "subtitles": pl.List(pl.Struct({"speaker": Text, "start": Number, "end": Number, "text": Text})),
    },
)
SPANS = Table("ingest", "spans", CLIP, _SPAN)
VOTES = Table(  # a null `value` is an abstention
    "ingest",
    "votes",
    [*CLIP, "question", "modality", "rater", "value"],
    {**_CLIP, "question": Text, "modality": Text, "rater": Text, "rater_kind": Text, "value": Text, "count": Count},
)
LABELS = Table("ingest", "labels", _ANSWER_KEY, _LABEL)
INGEST_PROBLEMS = Table("ingest", "problems", CLIP, _PROBLEM)

CONSENSUS = Table("agree", "answers", _ANSWER_KEY, _ANSWER)
TRIALS = Table(
    "agree",
    "trials",  # of held-out votes, for the human score
    [*_ANSWER_KEY, "given"],
    {
        **dict.fromkeys(_ANSWER_KEY, Text),
        **{"answer": Texts, "given": Texts, "weight": Number, "raters": Count, "reserved": Flag},
    },
)

PASSED_OVER = Table("segment", "passed_over", CLIP, _PROBLEM)  # the clips that the shortlist spares the work
CLIPS = Table(
    "segment",
    "clips",
    CLIP,
    {
        **_SPAN,
        "path": Text,
        "sha256": Text,
        "url": Text,
        "found": Flag,  # cut from uncut footage by us, not named by the corpus
        "duration": Number,  # null where there is no playable clip
        "has_video": Flag,
        "has_audio": Flag,
        "copied": Flag,
        "withdrawn_speaker": Flag,  # it holds a person who has withdrawn, so it has no text and no model gets it
    },
)
SEGMENT_PROBLEMS = Table("segment", "problems", CLIP, _PROBLEM)
LEVELS = Table(  # the measures that need no model, for every playable clip
    "segment",
    "levels",
    CLIP,
    {**_CLIP, **dict.fromkeys([*SOUND_LEVELS, *PICTURE_MEASURES], Number), "shot_times": pl.List(Number)},
)
COPIES = Table("segment", "copies", CLIP, {**_CLIP, "copy_of": Text})
# The clips' own files that were decoded to their end, so that the check of a release need not do it again.
DECODED = Table("segment", "decoded", ["sha256"], {"sha256": Text, "seconds": Number})

OUTCOMES = Table(
    "filter",
    "verdicts",
    CLIP,
    {
        **_CLIP,
        "stage": Text,  # with the reason, null where nothing rules the clip out
        "reason": Text,
        "detail": Text,
        "copy_of": Text,
        "decision": Text,
        "kept": Flag,  # by the curator, whatever the gates say
        "withdrawn": Flag,  # dropped by the curator, which holds even where gates only warn
    },
)
FILTERED_LABELS = Table("filter", "answers", _ANSWER_KEY, {**_ANSWER, "reason": Text, "detail": Text})

ITEMS = Table(
    "split",
    "items",
    ["task", "split", "id"],
    {
        "id": Text,
        "task": Text,
        "split": Text,
        "fold": Count,  # the one that tests the item, whose split is then test; it trains the task's other folds
        **_CLIP,
        "group": Text,
        "prompt": Text,
        "prompt_origin": Text,  # authors, manifest or default
        "choices": Texts,
        "context": Context,
        "answer": Texts,
        "answer_clip": Text,
        "label_origin": Text,
        **CERTAINTY,
        "modality": Text,  # what the item ships, and so whose votes it takes
        "has_video": Flag,
        "has_audio": Flag,
        "variant": Text,  # JSON; null for the clip as it is
        "extra": Text,
    },
)
LEDGER = Table("split", "ledger", [*CLIP, "task"], _PROBLEM)

TRANSCRIPTS = Table(
    "transcribe",
    "transcripts",
    CLIP,
    {
        **_CLIP,
        "transcript": Text,
        "transcript_origin": Text,  # corpus or model
        "heard": Text,  # the recogniser's own text; it never sees the corpus's
        "transcript_match": Number,
        "transcript_doubt": Text,  # why the recogniser's text was not trusted
        "language": Text,
        "language_origin": Text,  # declared or detected
        "words": Words,
        "word_times": Text,  # aligned, attention or coarse
        "turns": Turns,
        "overlap_seconds": Number,
    },
)
UNTRANSCRIBED = Table("transcribe", "problems", CLIP, _PROBLEM)  # the clips on which a model failed

CUES = Table(
    "cues",
    "cues",
    CLIP,
    {
        **_CLIP,
        "audio_cues": Texts,
        "visual_cues": Texts,
        "audio_measures": pl.Struct(dict.fromkeys(AUDIO_MEASURES, Number)),
        "visual_measures": pl.Struct(dict.fromkeys(VISUAL_MEASURES, Number)),
        "unmeasured": Notes,
        "warnings": Notes,  # each gate that the clip trips, and each step that failed on it
    },
)
# Of the embedding, and of plug-ins' cues.
CUE_COLUMNS = Table("cues", "columns", CLIP, _CLIP, open_ended=True)
CUE_TYPES: dict[str, Any] = {"number": Number, "text": Text, "vector": pl.List(pl.Float32)}

# What a cue may not call a column.
TAKEN_NAMES = {
    *(name for table in (CLIPS, TRANSCRIPTS, CUES, OUTCOMES, ITEMS) for name in table.columns),
    *AUDIO_MEASURES,
    *VISUAL_MEASURES,
    *"video audio answer_video answer_audio answer_recipe media_sha256 digest withheld response label".split(),
}


def cue_columns(build: Path) -> list[str]:
    return [name for name in CUE_COLUMNS.scan(build).collect_schema() if name not in CLIP]


def about_cue_columns(build: Path) -> Path:
    """The file that says which cue gave each column, and what it holds."""
    return CUE_COLUMNS.path(build).with_suffix(".json")


def measured_clips(build: Path) -> pl.LazyFrame:
    """Every clip, with its transcript and cues where it has them."""
    return with_measures(CLIPS.scan(build), TRANSCRIPTS.scan(build), CUES.scan(build), CUE_COLUMNS.scan(build))


def with_measures(
    clips: pl.LazyFrame, transcripts: pl.LazyFrame, cues: pl.LazyFrame, columns: pl.LazyFrame
) -> pl.LazyFrame:
    clips = clips.join(transcripts, on=CLIP, how="left", suffix="_transcripts", maintain_order="left")
    clips = clips.join(cues, on=CLIP, how="left", maintain_order="left")
    return clips.join(columns, on=CLIP, how="left", maintain_order="left")


def clips_in(items: pl.DataFrame) -> pl.DataFrame:
    """The clips that items show, and those of their reference replies."""
    replies = items.select("source", clip_id="answer_clip").drop_nulls()
    return pl.concat([items.select(CLIP), replies]).unique()


def among(clips: pl.DataFrame) -> pl.Expr:
    """Whether a row's clip is one of these."""
    return QUALIFIED.is_in(clips.select(QUALIFIED).to_series().implode())
