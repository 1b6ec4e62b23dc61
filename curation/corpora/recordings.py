"""Who is in each recording and what they say: recordings.csv, and the subtitles and turns beside uncut footage."""

from collections import defaultdict
from collections.abc import Callable
from math import inf
from pathlib import Path

from curation.core import tables
from curation.core.errors import InputError, some, suggest
from curation.core.io.user_files import LINE, in_one_spelling, place, read_table, require_filled
from curation.core.progress import say
from curation.core.tables import Row
from curation.corpora.consent import Consent, require_no_misspelling
from curation.corpora.corpus import Corpus
from curation.corpora.folder import File, MediaNames
from curation.corpora.rows import framing_of
from curation.corpora.sidecars import Sidecars
from curation.corpora.timeline import Timeline

_COLUMNS = (
    "file participant voice other_voices channel crop consent group split language sex age race ethnicity".split()
)
_ALSO_CALLED = {"speaker": "participant", "gender": "sex"}
_OTHER_VOICES = {"keep": True, "drop": False}


def describe_recordings(corpus: Corpus) -> None:
    """Fill in what the corpus's recordings and spans leave blank."""
    table = corpus.folder.find_table("recordings")
    rows = _read_rows(corpus, table) if table else {}
    footage = {row["path"]: row for row in corpus.recordings.values() if row["uncut"]}
    # The words of those who have not agreed are not even read.
    agreed = {answer.file for answer in corpus.consents if answer.meaning == "yes"} if corpus.consents else footage

    sidecars = Sidecars(corpus.folder)
    if stray := sidecars.stray_subtitles(map(File, footage)):
        say(
            f"{corpus.folder.root}: no recording has the name of {some(map(str, stray))}. "
            "To use subtitles, name them after their recording: talk.vtt for talk.mp4."
        )
    for path, recording in footage.items():
        row = rows.get(path, {})
        recording |= {name: row[name] for name in tables.RECORDINGS.columns if row.get(name) is not None}
        recording["language"] = recording.get("language") or corpus.language
        if path not in agreed:
            continue
        subtitles = sidecars.subtitles(File(path), recording["language"])
        named = [{key: cue[key] for key in ("speaker", "start", "end")} for cue in subtitles if cue["speaker"]]
        recording |= {"subtitles": subtitles, "turns": sidecars.turns(File(path)) or named}
        if recording["turns"] and (recording.get("speaker") or recording.get("voice")):
            recording["voice"] = _voice(recording, row.get("place", path))

    described = {path: span_describer(about) for path, about in (rows | footage).items()}
    for span in corpus.spans.values():
        if span["recording"] and (describe := described.get(corpus.recordings[span["recording"]]["path"])):
            known = describe(span.get("start"), span.get("end"))
            if known["language"] and span["language"] == corpus.language:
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


def _read_rows(corpus: Corpus, path: Path) -> dict[str, Row]:
    """The row of each file. Each row's consent is noted in the corpus."""
    table = read_table(path, ["file"])
    table = table.rename({old: new for old, new in _ALSO_CALLED.items() if new not in table.columns}, strict=False)
    require_filled(path, table, ["file"])
    require_no_misspelling(path, table.columns)
    if "consent" in table.columns:  # even a table with no rows asks for it
        corpus.consents.append(Consent("blank", path.name))
    for column in table.columns:
        if column not in _COLUMNS and not column.startswith("_"):
            hint = suggest(column, set(_COLUMNS) - set(table.columns))
            say(f"{path}: the column '{column}' is not used. {hint}")
    table = in_one_spelling(table, ["participant", "group"])
    names = MediaNames(corpus.folder)
    rows: dict[str, Row] = {}
    copies = defaultdict(list)  # a row holds for a recording in every format
    for media in corpus.folder.media:
        copies[media.with_suffix("")].append(str(media))
    for row in table.iter_rows(named=True):
        where = place(path, row)
        # A source of links knows its recordings by name, and holds their files elsewhere.
        listed = corpus.recordings.get(row["file"])
        files = [File(listed["path"])] if listed else names.find(row["file"], path.parent, where)
        if not files:  # deleted, as a refused one should be, or a lost link. Its clips may still have votes
            corpus.described(_describe(row, where), where, file=row["file"])
            if "consent" not in row or corpus.consents[-1].meaning == "yes":
                say(f"{where}: '{row['file']}' was not found.")
        for file in {copy for found in files for copy in copies.get(found.with_suffix(""), [str(found)])}:
            about = corpus.described(_describe(row, where), where, file=file)
            first = rows.setdefault(file, {**about, "place": where, "row": row})["row"]
            if {**first, LINE: 0, "file": ""} != {**row, LINE: 0, "file": ""}:
                raise InputError(
                    f"{where}: {file} is already on line {first[LINE]}. A recording has one participant; to rate a "
                    "second, link to the file under another name."
                )
    return rows


def _describe(row: Row, where: str) -> Row:
    others = (row.get("other_voices") or "drop").lower()
    if others not in _OTHER_VOICES:
        raise InputError(f"{where}, other_voices: '{others}' is not understood. {suggest(others, _OTHER_VOICES)}")
    return {
        **{name: row[name] for name in "voice language sex age race ethnicity split consent".split() if name in row},
        **framing_of(row, where),
        "speaker": row.get("participant"),
        "dialogue": row.get("group"),
        "keep_others": _OTHER_VOICES[others],
    }
