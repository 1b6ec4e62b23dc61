"""Complete a published edition from the reader's own copies of its sources. No model runs."""

import shutil
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from itertools import combinations
from pathlib import Path
from typing import Any, TypedDict, cast

import polars as pl

from curation.core import tables
from curation.core.digests import digest
from curation.core.engine.cache import Cache
from curation.core.errors import ClipError, InputError, counted, suggest
from curation.core.io.outputs import OutputFolder
from curation.core.tables import Row
from curation.core.workspace.settings import SegmentSettings
from curation.corpora import links
from curation.corpora.folder import Folder
from curation.media.clips import ClipStore, Recipe
from curation.release import columns
from curation.release import lock as lock_files
from curation.release.assembly import embed_media, recipes_of
from curation.release.fingerprint import PARTS, item_digests, part_digests, split_fingerprint
from curation.release.hydrate.earlier_copy import EarlierCopy
from curation.release.hydrate.own_copy import reread
from curation.release.integrity import require_intact
from curation.release.lock import Lock, items_file
from curation.release.reader import Release
from curation.release.writer import release_folder, write_release

_MOST_LABELS_TRIED = 4  # in a set that a curator chose
_DIFFERS = {
    "media": "your file is not the one that the curator had",
    "wording": "your copy's text differs",
    "label": "your copy's label differs",
}


class Unrestored(TypedDict):
    id: str
    task: str
    source: str
    clip_id: str
    fault: str  # missing or different
    detail: str


class Hydration(TypedDict):
    folder: str
    items: int
    restored: int  # verified in the copies that this run was given
    kept: int  # others, which the folder held from an earlier run
    complete: bool
    fingerprint: str | None
    sources_not_given: dict[str, int]  # the items that each would restore
    sources_with_links: list[str]  # those among them that `fetch` can get
    missing: list[Unrestored]
    different: list[Unrestored]


def hydrate(
    release: str | Path,
    sources: Mapping[str, str | Path] | None = None,
    *,
    out: str | Path | None = None,
    fetch: bool = False,
    again: bool = False,
    cookies: Path | None = None,
    pause: float = 5,
    workers: int = 2,
    force: bool = False,
) -> Hydration:
    """Write the completed release to `out`, and say what is still missing or different.

    `sources` gives the folder of each corpus by its name. What an earlier run restored in `out` stays.
    """
    edition = Release.open(release)
    target = Path(out or f"{edition.info.benchmark}-hydrated")
    folders = {name: Path(path).expanduser().absolute() for name, path in (sources or {}).items()}
    _require_usable(edition, folders, target)
    output = release_folder(target, edition.info.benchmark, "hydrate")
    output.check(shard.relative_to(edition.folder).as_posix() for _, _, shard in edition.shards)
    require_intact(edition)
    if fetch:
        downloads = target.absolute().parent / f"{edition.info.benchmark}-links"
        folders = _fetch_linked(edition, folders, downloads, again=again, cookies=cookies, pause=pause)
    for source, folder in folders.items():
        if not folder.is_dir():
            raise InputError(f"--source {source}: {folder} is not a folder. Point it at the unpacked corpus.")
    with output.scratch() as scratch:
        store = ClipStore(Cache(scratch), folders, SegmentSettings(**edition.info.settings["segment"]))
        return _restore(edition, store, output, workers, force)


def _require_usable(edition: Release, folders: Mapping[str, Path], target: Path) -> None:
    if edition.info.edition == "local":
        raise InputError(f"{edition.folder} is a curator's own build, and lacks nothing. Name a published edition.")
    if target.resolve().is_relative_to(edition.folder.resolve()) and edition.info.edition == "published":
        raise InputError(
            f"{target} is {'' if target.resolve() == edition.folder.resolve() else 'inside '}the published edition, "
            "which never changes. Name another folder with --out."
        )
    for source, folder in folders.items():
        if source not in edition.info.sources:
            raise InputError(f"--source: the release has no source '{source}'. {suggest(source, edition.info.sources)}")
        if target.resolve().is_relative_to(folder.resolve()):
            raise InputError(f"{target} is inside your copy of {source}, which is only read. Name another with --out.")


def _has_links(edition: Release, source: str) -> bool:
    """Whether the edition says where the source's videos are."""
    about = edition.info.sources[source]
    return about.reader == links.READER and about.license.share != "ids"


def _fetch_linked(edition: Release, folders: Mapping[str, Path], default: Path, **asking: Any) -> dict[str, Path]:
    """Download the videos that the edition's items lack, and give `folders` with those that hold them."""
    from curation.corpora.link_downloads import fetch_links

    wanting, folders = edition.items.drop_nulls("withheld"), dict(folders)
    if not any(about.reader == links.READER for about in edition.info.sources.values()):
        raise InputError("--fetch: no source of this release is a table of links. Name your copies with --source.")
    for source in sorted(set(wanting["source"])):
        urls: Collection[str] = []
        if _has_links(edition, source):
            urls = wanting.filter(source=source)["url"].drop_nulls().unique().sort().to_list()
            folders.setdefault(source, default / links.slug(source))
        elif edition.info.sources[source].reader == links.READER and source in folders:
            urls = links.urls_in(Folder(folders[source]))
        for url in urls:
            links.require_web_address(url, f"{edition.folder}, source {source}")
        if urls:
            fetch_links(urls, folders[source], **asking)
    return folders


def _restore(edition: Release, store: ClipStore, output: OutputFolder, workers: int, force: bool) -> Hydration:
    wanting, earlier = edition.items.drop_nulls("withheld"), EarlierCopy.at(output.path, edition)
    parts = [
        reread(edition.info, source, folder, wanting.filter(source=source))
        for source, folder in store.folders.items()
        if source in wanting["source"]
    ]
    found = _verify(pl.concat(parts, how="diagonal_relaxed"), edition, Lock.of(edition)).to_dicts() if parts else []
    _cut([row for row in found if not row["fault"] and row["published_id"] not in earlier.whole], store, workers)
    restored = {row["published_id"]: row for row in found if not row["fault"]}
    lacking = wanting.filter(~pl.col("id").is_in([*restored, *earlier.whole]))
    if len(lacking) and earlier.complete_version and not force:
        raise InputError(
            f"{output.path} is a complete copy of version {earlier.complete_version}, so it is kept: this run would "
            f"leave {counted(len(lacking), 'item')} of {edition.info.version} withheld. Give every source, name "
            "another folder with --out, or add --force."
        )

    def rows_of(task: str, split: str) -> Iterator[Row]:
        for row in earlier.added_to(edition, task, split):
            if row["withheld"] and (own := restored.get(row["id"])):
                row |= {name: own[name] for name in columns.SCHEMA} | embed_media(own, store) | {"withheld": None}
            yield row

    with output.replacing() as folder:
        write_release(folder, edition.info.model_copy(update={"edition": "hydrated"}), rows_of)
        for path in (edition.folder / lock_files.FILE, items_file(edition.folder / lock_files.FILE)):
            shutil.copyfile(path, folder / path.name)
    faults = [
        cast(Unrestored, {name: row[name] for name in Unrestored.__annotations__}) for row in found if row["fault"]
    ]
    not_given = Counter(source for source in lacking["source"] if source not in store.folders)
    return {
        "folder": str(output.path),
        "items": len(edition.items),
        "restored": len(restored),
        "kept": len(wanting) - len(restored) - len(lacking),
        "complete": lacking.is_empty(),
        "fingerprint": edition.info.fingerprint if lacking.is_empty() else None,
        "sources_not_given": dict(not_given),
        "sources_with_links": [source for source in not_given if _has_links(edition, source)],
        "missing": [fault for fault in faults if fault["fault"] == "missing"],
        "different": [fault for fault in faults if fault["fault"] == "different"],
    }


def _verify(rows: pl.DataFrame, edition: Release, lock: Lock) -> pl.DataFrame:
    """Set `fault` and `detail` on each row that is not the item that the lock describes."""
    rows = _with_curators_labels(rows, edition, lock)
    rows = rows.with_columns(item_digests(rows), *part_digests(rows))
    locked = lock.items.select("digest", *PARTS, published_id="id")
    rows = rows.join(locked, on="published_id", how="left", suffix="_locked")
    why = pl.coalesce(
        *(pl.when(pl.col(part) != pl.col(f"{part}_locked")).then(pl.lit(text)) for part, text in _DIFFERS.items())
    )
    differs = pl.col("digest") != pl.col("digest_locked")
    # Items with no digest of their own can be verified only together, by their split's fingerprint.
    digests = dict(lock.items.select("id", "digest").rows()) | dict(
        edition.items.drop_nulls("digest").select("id", "digest").rows()
    )
    digests |= dict(rows.filter(pl.col("digest_locked").is_null()).select("published_id", "digest").rows())
    sound = [
        f"{task}/{split}"
        for (task, split), part in lock.items.partition_by("task", "split", as_dict=True).items()
        if split_fingerprint(digests[id_] or "" for id_ in part["id"]) == lock.header.splits[task][split]
    ]
    unverified = pl.col("digest_locked").is_null() & ~pl.format("{}/{}", "task", "split").is_in(sound)
    together = pl.lit("its split does not match the lock, and with no media its items cannot be verified one by one")
    return rows.with_columns(
        fault=pl.coalesce("fault", pl.when(differs | unverified).then(pl.lit("different"))),
        detail=pl.coalesce("detail", pl.when(differs).then(why), pl.when(unverified).then(together)),
    )


def _with_curators_labels(rows: pl.DataFrame, edition: Release, lock: Lock) -> pl.DataFrame:
    """No corpus holds a label that the curator set. Whoever has the media can find it from its digest."""
    locked = dict(lock.items.select("id", "label").rows())
    answers = rows["answer"].to_list()
    for index, row in enumerate(rows.iter_rows(named=True)):
        if row["label_origin"] == "curator" and row["withheld"] == "annotations" and row["choices"]:
            sizes = range(1, _MOST_LABELS_TRIED + 1) if edition.info.tasks[row["task"]].rules.several_labels else [1]
            options = (list(option) for size in sizes for option in combinations(sorted(row["choices"]), size))
            label = locked[row["published_id"]]
            matches = (o for o in options if label and digest(row["id"], row["media_sha256"], o).startswith(label))
            answers[index] = next(matches, answers[index])
    return rows.with_columns(answer=pl.Series(answers, dtype=tables.Texts))


def _cut(rows: list[Row], store: ClipStore, workers: int) -> None:
    jobs: list[tuple[Row, Recipe]] = [(row, recipe) for row in rows for recipe in recipes_of(row).values()]
    for (row, _), outcome in zip(jobs, store.make_all([recipe for _, recipe in jobs], workers), strict=True):
        if isinstance(outcome, ClipError):
            row.update(fault="different", detail=str(outcome))
