"""Every table that passes between stages, declared once."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from io import BytesIO
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

import polars as pl

from curation.core.errors import InputError, suggest
from curation.core.files import replacing

FORMAT = 1
Row = dict[str, Any]
Frame = TypeVar("Frame", pl.DataFrame, pl.LazyFrame)

CLIP = ["source", "clip_id"]
QUALIFIED = pl.format("{}/{}", "source", "clip_id")  # a clip's name among all sources
PART = pl.coalesce(pl.format("fold {}", "fold"), "split")  # where an item is: its fold, or else its split
FRAMING = ["crop", "channel"]
RECIPE = ["source", "path", "sha256", "start", "end", *FRAMING]  # all that it takes to cut a clip
STAGES = ["ingest", "agree", "shortlist", "segment", "transcribe", "cues", "match", "filter", "split"]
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
    completed_by: str | None = None  # a later stage that may write a fuller version, which readers then get

    @property
    def begun(self) -> "Table":
        """As its own stage wrote it."""
        return replace(self, completed_by=None)

    @property
    def completed(self) -> "Table":
        return replace(self, stage=self.completed_by or self.stage, completed_by=None)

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
        """Where the table lies: the whole of it, or the part that ingesting one source wrote."""
        if self.completed_by and (later := self.completed.path(build)).is_file():
            return later
        return (build / "ingest" / source if source else build / self.stage) / f"{self.name}.parquet"

    def write(self, build: Path, frame: pl.DataFrame, source: str | None = None) -> None:
        ordered = _sorted(self.conform(frame), self.key)
        content = BytesIO()  # polars would report a full disk as a malformed file
        ordered.write_parquet(content, metadata={"format": str(FORMAT)})
        with replacing(self.path(build, source)) as scratch:
            scratch.write_bytes(content.getbuffer())

    def scan(self, build: Path, source: str | None = None) -> pl.LazyFrame:
        """For those who need only some rows or columns."""
        path = self.path(build, source)
        if not path.is_file():
            raise InputError(f"{path} has not been built yet. Run `dvc repro`.")
        with path.open("rb") as file:  # polars would take brackets in a path for a pattern
            if int(pl.read_parquet_metadata(file)["format"]) > FORMAT:
                raise InputError(f"{path} was written by a later mme-emotion. Upgrade this one.")
        return self.conform(pl.scan_parquet(path, glob=False, hive_partitioning=False))

    def read(self, build: Path, source: str | None = None, columns: list[str] | None = None) -> pl.DataFrame:
        return self.scan(build, source).select(columns or pl.all()).collect()

    def read_if_built(self, build: Path) -> pl.DataFrame:
        """For a table that an older build or an older dvc.yaml does without."""
        return self.read(build) if self.path(build).is_file() else self.of()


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
    "gather",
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
SPANS = Table("gather", "spans", CLIP, _SPAN)
VOTES = Table(  # a null `value` is an abstention
    "gather",
    "votes",
    [*CLIP, "question", "modality", "rater", "value"],
    {**_CLIP, "question": Text, "modality": Text, "rater": Text, "rater_kind": Text, "value": Text, "count": Count},
)
LABELS = Table("gather", "labels", _ANSWER_KEY, _LABEL)
INGEST_PROBLEMS = Table("gather", "problems", CLIP, _PROBLEM)
INGESTED = [RECORDINGS, SPANS, VOTES, LABELS, INGEST_PROBLEMS]

CONSENSUS = Table("agree", "answers", _ANSWER_KEY, _ANSWER)
PASSED_OVER = Table("shortlist", "problems", CLIP, _PROBLEM)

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
    completed_by="split",
)
TRANSCRIBE_PROBLEMS = Table("transcribe", "problems", CLIP, _PROBLEM)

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
    },
    completed_by="split",
)
# Of the embedding, and of plug-ins' cues.
CUE_COLUMNS = Table("cues", "columns", CLIP, _CLIP, open_ended=True, completed_by="split")
CUE_TYPES: dict[str, Any] = {"number": Number, "text": Text, "vector": pl.List(pl.Float32)}
# What the cues learnt by decoding, so that `match` and `check` need not decode it again. Both go by content.
DECODED = Table("cues", "decoded", ["sha256"], {"sha256": Text, "seconds": Number})
SIGNATURES = Table("cues", "signatures", ["clip"], {"clip": Text, "sound": Text, "picture": Text})
CUE_PROBLEMS = Table("cues", "problems", CLIP, _PROBLEM)

COPIES = Table("match", "copies", CLIP, {**_CLIP, "copy_of": Text})
MATCH_PROBLEMS = Table("match", "problems", CLIP, _PROBLEM)
PROBLEMS = [INGEST_PROBLEMS, SEGMENT_PROBLEMS, TRANSCRIBE_PROBLEMS, CUE_PROBLEMS, MATCH_PROBLEMS]

OUTCOMES = Table(
    "filter",
    "verdicts",
    CLIP,
    {
        **_CLIP,
        "stage": Text,  # with the reason, null where nothing rules the clip out
        "reason": Text,
        "detail": Text,
        "warnings": Notes,
        "copy_of": Text,
        "decision": Text,
        "kept": Flag,  # by the curator, whatever the gates say
        "withdrawn": Flag,  # dropped by the curator, which holds even where gates only warn
    },
    completed_by="split",
)
FILTERED_LABELS = Table("filter", "answers", _ANSWER_KEY, {**_ANSWER, "reason": Text, "detail": Text})
TRIALS = Table(
    "filter",
    "trials",  # of held-out votes, for the human score
    [*_ANSWER_KEY, "given"],
    {
        **dict.fromkeys(_ANSWER_KEY, Text),
        **{"answer": Texts, "given": Texts, "weight": Number, "raters": Count, "reserved": Flag},
    },
)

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
COMPLETED = [TRANSCRIPTS, CUES, CUE_COLUMNS, OUTCOMES]

# What a cue may not call a column.
TAKEN_NAMES = {
    *(name for table in (CLIPS, TRANSCRIPTS, CUES, OUTCOMES, ITEMS) for name in table.columns),
    *AUDIO_MEASURES,
    *VISUAL_MEASURES,
    *"video audio answer_video answer_audio answer_recipe media_sha256 digest withheld response label".split(),
}


def cue_columns(build: Path, begun: bool = False) -> list[str]:
    """With `begun`, here and below, the answer is that from before selection."""
    table = CUE_COLUMNS.begun if begun else CUE_COLUMNS
    names = table.scan(build).collect_schema() if table.path(build).is_file() else {}
    return [name for name in names if name not in CLIP]


def about_cue_columns(build: Path, begun: bool = False) -> Path:
    """The file that says which cue gave each column, and what it holds."""
    return (CUE_COLUMNS.begun if begun else CUE_COLUMNS).path(build).with_suffix(".json")


def measured_clips(build: Path, begun: bool = False) -> pl.LazyFrame:
    """Every clip, with its transcript and cues where it has them."""
    clips = CLIPS.scan(build)
    for table in (TRANSCRIPTS, CUES, *[CUE_COLUMNS] * bool(cue_columns(build, begun))):
        rows = (table.begun if begun else table).scan(build)
        clips = clips.join(rows, on=CLIP, how="left", suffix=f"_{table.name}", maintain_order="left")
    return clips


def clips_in(items: pl.DataFrame) -> pl.DataFrame:
    """The clips that items show, and those of their reference replies."""
    replies = items.select("source", clip_id="answer_clip").drop_nulls()
    return pl.concat([items.select(CLIP), replies]).unique()
