"""What a reader found in one source, with every row and every media file accounted for."""

import json
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any

import polars as pl

from curation.core import tables
from curation.core.digests import digest, file_state
from curation.core.engine.cache import Cache
from curation.core.errors import InputError, some
from curation.core.io.user_files import column_name
from curation.core.progress import bar, say
from curation.core.registry import Function, Registry, audible, registry
from curation.core.tables import Row, Table
from curation.core.workspace.sources import Source
from curation.corpora.consent import REFUSALS, Consent
from curation.corpora.folder import MEDIA_SUFFIXES, File, Folder
from curation.corpora.values import Values
from curation.media.originals import holder_of, media_digest

READERS: "Registry[Callable[[Corpus], None]]" = registry("reader")


def reader(*, name: str | None = None) -> Callable[[Function], Function]:
    """Register a function that fills a `Corpus` from `corpus.folder`. A source's file names it under `reader`.

    Args:
        name: By default the function's name.
    """

    def register(read: Function) -> Function:
        READERS.add(name or read.__name__, audible(read), read.__module__)
        return read

    return register


class Corpus:
    """What a reader fills: call `add_clip`, then `add_label` or `add_votes`. `folder` lists the source's files."""

    def __init__(
        self,
        name: str,
        source: Source,
        folder: Folder,
        multi_label: Collection[str] = (),
        listed: Mapping[str, Collection[str]] = {},
    ) -> None:
        self.name = name
        self.source = source
        self.folder = folder
        self.multi_label = multi_label  # the questions whose answers are sets
        self.listed = listed  # by question: labels such as NA or 1.0 that a task spells so
        self.spans: dict[str, Row] = {}
        self.recordings: dict[str, Row] = {}
        self.labels: list[Row] = []
        self.votes: list[pl.DataFrame] = []
        self.problems: list[Row] = []
        self.values = Values(source.values)
        self.language = self.values.details({"language": source.language}, f"sources/{name}.yaml")["language"]
        self.consents: list[Consent] = []
        self.refusals: list[Row] = []
        self.lost_files: dict[str, str] = {}  # by clip: the file that its row names, and that is not there
        self._digests: dict[str, str] = {}
        self._set_aside: dict[File, tuple[str, str]] = {}

    def add_clip(
        self,
        clip_id: str,
        files: Sequence[File] = (),
        missing: str | None = None,
        reason: str = "no_media",
        place: str | None = None,
        **fields: Any,
    ) -> None:
        """An annotated row. `files` are copies of its media, best first; `fields` are columns of the spans table.

        `consent` may be among them. `place` says where the row is, for messages.
        """
        if clip_id in self.spans:
            raise InputError(f"{self.folder.root}: the clip '{clip_id}' is listed twice. Remove one of its rows.")
        recording = self.add_recording(files) if files else None
        if recording is None and files:
            self.leave_out(clip_id, "git_lfs_pointer", f"{files[0]} is a Git LFS pointer; run `git lfs pull`")
        elif recording is None:
            self.leave_out(clip_id, reason, missing or "no file for this row")
        fields = self.described(fields, place or f"{self.folder.root}, clip {clip_id}", clip_id=clip_id)
        language = fields.pop("language", None) or self.language
        self.spans[clip_id] = {"clip_id": clip_id, "recording": recording, "language": language, **fields}

    def described(self, fields: Row, place: str, clip_id: str | None = None, file: str | None = None) -> Row:
        """`fields`, cleaned. Their `consent` is taken out, and noted as the answer about that clip or file."""
        fields = self.values.details(fields, place)
        if "consent" in fields:
            about = {"speaker": fields.get("speaker"), "clip_id": clip_id, "file": file}
            self.consents.append(Consent.read(fields.pop("consent"), place, **about))
        return fields

    def add_recording(self, files: Sequence[File], uncut_name: str | None = None, **fields: Any) -> str | None:
        """Take the best real copy among `files`. With `uncut_name`, it is footage for `segment` to cut.

        `fields` are further columns of the recordings table.
        """
        usable = next((file for file in files if not self.folder.is_lfs_pointer(file)), None)
        if usable is None:
            return None
        name = uncut_name or str(usable)
        self.recordings[name] = {"recording": name, "path": str(usable), "uncut": uncut_name is not None, **fields}
        self.set_aside(files, f"{usable} is used instead", "other_copy")
        return name

    def add_named_clip(self, clip_id: str, name: str, **fields: Any) -> None:
        """A row whose media's path ends in `name`."""
        self.add_clip(clip_id, self.folder.named(name), f"no file like {name}.*", **fields)

    def set_aside(self, files: Iterable[File], detail: str, reason: str = "not_a_clip") -> None:
        """Say why files that belong to the corpus are not used, if no row turns out to use them."""
        self._set_aside.update(dict.fromkeys(files, (reason, detail)))

    def add_label(
        self,
        clip_id: str,
        question: str,
        answer: str | Sequence[str],
        origin: str = "perceived",
        extra: Mapping[str, Any] | None = None,
        **fields: Any,
    ) -> None:
        """The corpus's own final answer to a question."""
        question, written = column_name(question), [answer] if isinstance(answer, str) else list(answer)
        labels = self.values.labels(question, written)
        if written and not labels:
            return
        self.labels.append(
            {
                "clip_id": clip_id,
                "question": question,
                "answer": labels,
                "origin": origin,
                "extra": json.dumps(extra, ensure_ascii=False) if extra else None,
                **fields,
            }
        )

    def add_labels(self, clip_id: str, **answers: str | float | None) -> None:
        """Final answers by their questions, in lower case. A blank is no answer."""
        for question, answer in answers.items():
            if answer is not None:
                self.add_label(clip_id, question, answer.lower() if isinstance(answer, str) else f"{answer:g}")

    def add_votes(self, votes: pl.DataFrame, mapped: bool = True) -> None:
        """Rows of the votes table. By default each is one vote by this source's raters, on any modality.

        Unless they are `mapped`, the source's `values` do not apply to them.
        """
        votes = tables.VOTES.conform(votes)
        self.votes.append(
            (self.values.votes(votes) if mapped else votes)
            .with_columns(
                pl.col("modality").fill_null("any"),
                pl.col("rater_kind").fill_null(self.source.raters),
                pl.col("count").fill_null(1),
            )
            .filter(pl.col("count") > 0)
        )

    def leave_out(self, clip_id: str, reason: str, detail: str) -> None:
        self.problems.append({"clip_id": clip_id, "stage": "ingest", "reason": reason, "detail": detail})

    def finish(self, cache: Cache) -> list[tuple[Table, pl.DataFrame]]:
        """The source's tables, with its media hashed."""
        wanted = [row["detail"] for row in self.problems if row["reason"] == "no_media"]
        if wanted and self.folder.media and not self.recordings:
            found = some(map(str, self.folder.media), 3)
            say(f"{self.folder.root}: no media file belongs to a row (the first: {wanted[0]}). Found {found}.")
        hashes = self._hashes(cache)
        for row in self.recordings.values():
            row["sha256"] = hashes[row["path"]]
        return self.annotations()

    def annotations(self) -> list[tuple[Table, pl.DataFrame]]:
        used = {row["path"] for row in self.recordings.values()} | {row["clip_id"] for row in self.refusals}
        unused = [self._unused(file) for file in self.folder.media if str(file) not in used]
        excluded = set(self.folder.all_files) - set(self.folder.files)
        unused += [
            {"clip_id": str(file), "stage": "ingest", "reason": "not_a_clip", "detail": "`exclude` names it"}
            for file in excluded
            if file.suffix.lower() in MEDIA_SUFFIXES and str(file) not in used
        ]
        frames = [
            (tables.RECORDINGS, tables.RECORDINGS.of(self.recordings.values())),
            (tables.SPANS, tables.SPANS.of(self.spans.values())),
            (tables.VOTES, pl.concat([tables.VOTES.of(), *self.votes])),
            (tables.LABELS, tables.LABELS.of(self.labels)),
            (tables.INGEST_PROBLEMS, tables.INGEST_PROBLEMS.of(self.problems + unused)),
            (REFUSALS, REFUSALS.of(self.refusals)),
        ]
        return [(table, frame.with_columns(source=pl.lit(self.name))) for table, frame in frames]

    def _unused(self, file: File) -> Row:
        if self.folder.is_lfs_pointer(file):
            reason, detail = "git_lfs_pointer", "a Git LFS pointer; run `git lfs pull`"
        else:
            reason, detail = self._set_aside.get(file, ("no_row", "no annotation names this file"))
        entry = f"{file} (file)" if str(file) in self.spans else str(file)
        return {"clip_id": entry, "stage": "ingest", "reason": reason, "detail": detail}

    def digest_of(self, path: str) -> str:
        if path not in self._digests:
            self._digests[path] = media_digest(self.folder.root / path)
        return self._digests[path]

    def _hashes(self, cache: Cache) -> dict[str, str]:
        """Each used file's SHA-256. A file is read again only if its size or times have changed."""
        key = digest(str(self.folder.root.resolve()))
        known, current = cache.get("hashes", key) or {}, {}
        paths = sorted({row["path"] for row in self.recordings.values()})
        with bar(f"ingest {self.name}", len(paths), "file") as progress:
            for path in paths:
                state = file_state(holder_of(self.folder.root / path))
                unchanged = path in known and known[path][1:] == state
                current[path] = known[path] if unchanged else [self.digest_of(path), *state]
                progress.update()
        cache.put("hashes", key, current)
        return {path: str(entry[0]) for path, entry in current.items()}
