"""Who is in each recording and what they say: recordings.csv, and the subtitles and turns beside uncut footage."""

from collections import defaultdict
from collections.abc import Callable
from math import inf
from pathlib import Path

import polars as pl

from curation.core import tables
from curation.core.errors import InputError, some, suggest
from curation.core.io.user_files import LINE, in_one_spelling, parse_numbers, place, read_table, require_filled
from curation.core.progress import say
from curation.core.tables import Row
from curation.corpora.corpus import Corpus
from curation.corpora.folder import File, MediaNames
from curation.corpora.sidecars import Sidecars
from curation.corpora.table import details_of
from curation.corpora.timeline import Timeline

NO_CONSENT = "no_consent"
_COLUMNS = (
    "file participant voice other_voices channel crop consent group split language sex age race ethnicity".split()
)
_ALSO_CALLED = {"speaker": "participant", "gender": "sex"}
_CONSENTS = dict.fromkeys(["yes", "y", "true", "1", "x", "given", "granted"], True) | dict.fromkeys(
    ["no", "n", "false", "0", "withdrawn", "refused", "pending", "unknown", "na", "n/a"], False
)
_OTHER_VOICES = {"keep": True, "drop": False}


def describe_recordings(corpus: Corpus) -> None:
    """Fill in what the corpus's recordings and spans leave blank, and take out those that lack consent."""
    table = corpus.folder.find_table("recordings")
    rows, asks_consent = _read_rows(corpus, table) if table else ({}, False)
    footage = {row["path"]: row for row in corpus.recordings.values() if row["uncut"]}
    refused = {path: row["refusal"] for path, row in rows.items() if row["refusal"]}
    if table and asks_consent:
        refused |= {path: f"{table.name} has no row for it" for path in footage if path not in rows}
    _withdraw(corpus, refused)

    sidecars = Sidecars(corpus.folder)
    if stray := sidecars.stray_subtitles(map(File, footage)):
        say(
            f"{corpus.folder.root}: no recording has the name of {some(map(str, stray))}. "
            "To use subtitles, name them after their recording: talk.vtt for talk.mp4."
        )
    for path in footage.keys() - refused.keys():
        recording, row = footage[path], rows.get(path, {})
        recording |= {name: row[name] for name in tables.RECORDINGS.columns if row.get(name) is not None}
        recording["language"] = recording.get("language") or corpus.source.language
        subtitles = sidecars.subtitles(File(path), recording["language"])
        named = [{key: cue[key] for key in ("speaker", "start", "end")} for cue in subtitles if cue["speaker"]]
        recording |= {"subtitles": subtitles, "turns": sidecars.turns(File(path)) or named}
        if recording["turns"] and (recording.get("speaker") or recording.get("voice")):
            recording["voice"] = _voice(recording, row.get("place", path))

    described = {path: span_describer(about) for path, about in (rows | footage).items()}
    for span in corpus.spans.values():
        if span["recording"] and (describe := described.get(corpus.recordings[span["recording"]]["path"])):
            known = describe(span.get("start"), span.get("end"))
            if known["language"] and span["language"] == corpus.source.language:
                span["language"] = known["language"]
            span |= {name: value for name, value in known.items() if span.get(name) is None}


def span_describer(recording: Row) -> Callable[[float | None, float | None], Row]:
    """From a start and an end to what the recording tells of that stretch, as columns of the spans table."""
    turns, subtitles = Timeline(recording.get("turns")), Timeline(recording.get("subtitles"))

    def describe(start: float | None, end: float | None) -> Row:
        known, stretch = {name: recording.get(name) for name in tables.PARTICIPANT}, (start or 0, end or inf)
        if not known["speaker"] and (voice := turns.main_voice(*stretch)):
            known["speaker"] = f"{recording['recording']}/{voice}"  # such a name means nothing in another recording
        return {**known, "text": subtitles.text(*stretch)}

    return describe


def _voice(recording: Row, where: str) -> str | None:
    """The participant's name as the turns spell it."""
    voices = {turn["speaker"].casefold(): turn["speaker"] for turn in recording["turns"]}
    wanted = recording.get("voice") or recording["speaker"]
    if wanted.casefold() in voices:
        return str(voices[wanted.casefold()])
    if recording.get("voice") or not (len(voices) == 1 or recording.get("channel") or recording.get("keep_others")):
        raise InputError(
            f"{where}: nobody is called '{wanted}' in the turns beside {recording['path']}. Put the participant's "
            f"name there in the column `voice`. {suggest(wanted, voices.values())}"
        )
    return None


def _read_rows(corpus: Corpus, path: Path) -> tuple[dict[str, Row], bool]:
    """The row of each file, and whether the table says who has consented."""
    table = read_table(path, ["file"])
    table = table.rename({old: new for old, new in _ALSO_CALLED.items() if new not in table.columns}, strict=False)
    require_filled(path, table, ["file"])
    for column in table.columns:
        if column not in _COLUMNS and not column.startswith("_"):
            hint = suggest(column, set(_COLUMNS) - set(table.columns))
            # Passed over, a misspelt column would let in those who have withdrawn.
            if "consent" not in table.columns and ("consent" in column or hint == suggest("consent", ["consent"])):
                raise InputError(f"{path}: there is no column 'consent', but there is '{column}'. Rename it.")
            say(f"{path}: the column '{column}' is not used. {hint}")
    table = parse_numbers(path, table, {"age"} & set(table.columns))
    table = in_one_spelling(table, ["participant", "group"])
    names = MediaNames(corpus.folder)
    rows: dict[str, Row] = {}
    copies = defaultdict(list)  # a row holds for a recording in every format
    for media in corpus.folder.media:
        copies[media.with_suffix("")].append(str(media))
    for row in table.iter_rows(named=True):
        where, about = place(path, row), _describe(row, path)
        # A source of links knows its recordings by name, and holds their files elsewhere.
        listed = corpus.recordings.get(row["file"])
        files = [File(listed["path"])] if listed else names.find(row["file"], path.parent, where)
        if not files and about["refusal"]:
            files = [File(row["file"])]  # deleted, as it should be, or a lost link: its clips may still have votes
        elif not files:
            say(f"{where}: '{row['file']}' was not found.")
        for file in {copy for found in files for copy in copies.get(found.with_suffix(""), [str(found)])}:
            first = rows.setdefault(file, {**about, "row": row})["row"]
            if {**first, LINE: 0, "file": ""} != {**row, LINE: 0, "file": ""}:
                raise InputError(
                    f"{where}: {file} is already on line {first[LINE]}. A recording has one participant; to rate a "
                    "second, link to the file under another name."
                )
    return rows, "consent" in table.columns


def _describe(row: Row, path: Path) -> Row:
    where = place(path, row)
    consents = "consent" not in row or _choose(row, "consent", _CONSENTS, where)
    return {
        **{name: row.get(name) for name in ("voice", "language", "age", "race", "ethnicity")},
        "speaker": row.get("participant"),
        **details_of(row, where),
        "keep_others": _choose(row, "other_voices", _OTHER_VOICES, where),
        "refusal": None if consents else f"{path.name}, line {row[LINE]}: consent is {row['consent'] or 'blank'}",
        "place": where,
    }


def _choose(row: Row, column: str, meanings: dict[str, bool], where: str) -> bool:
    word = (row.get(column) or "").lower()
    if word and word not in meanings:
        raise InputError(f"{where}, {column}: '{row[column]}' is not understood. {suggest(word, meanings)}")
    return meanings.get(word, False)


def _withdraw(corpus: Corpus, refused: dict[str, str]) -> None:
    """Their clips go too, with their votes and labels: a task that needs no media must not take them either."""
    names = {name: row["path"] for name, row in corpus.recordings.items() if row["path"] in refused}
    clips = {clip_id: names[span["recording"]] for clip_id, span in corpus.spans.items() if span["recording"] in names}
    clips |= {clip_id: name for clip_id in corpus.spans if (name := clip_id.rpartition("@")[0]) in refused}
    for entry, path in ({path: path for path in refused} | clips).items():
        corpus.leave_out(entry, NO_CONSENT, refused[path])
    for clip_id in clips:
        del corpus.spans[clip_id]
    for name in names:
        del corpus.recordings[name]
    corpus.labels = [label for label in corpus.labels if label["clip_id"] not in clips]
    corpus.votes = [votes.filter(~pl.col("clip_id").is_in(list(clips))) for votes in corpus.votes]
