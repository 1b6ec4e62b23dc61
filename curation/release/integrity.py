"""Whether a release is what it says it is, and what its lock says. This reads no media."""

from collections.abc import Iterator

import polars as pl

from curation.core.digests import file_digest
from curation.core.errors import InputError, some
from curation.release.fingerprint import item_digests, release_fingerprint, split_fingerprint, transcripts_digest
from curation.release.lock import Lock
from curation.release.reader import Release
from curation.tasks import ids


def require_intact(release: Release, lock: Lock | None = None, unchecked: Release | None = None) -> None:
    """An edition is held to the lock that it carries, and to `lock` as well where one is given.

    `unchecked` has the tasks whose rows are to be read, where the others' shards have passed before.
    """
    locks = [*filter(None, [lock]), *([Lock.of(release)] if release.info.edition != "local" else [])]
    published = [lock.header.files for lock in locks] if release.info.edition == "published" else []
    require_none(
        release, [fault for listing in (release.info.files, *published) for fault in _file_faults(release, listing)]
    )
    unchecked = unchecked or release
    faults = [*_shared_ids(release), *(_item_faults(unchecked) if unchecked.info.tasks else [])]
    if release_fingerprint(release.info.split_fingerprints) != release.info.fingerprint:
        faults.append("the release's fingerprint does not match its tasks'")
    require_none(release, [*faults, *(fault for lock in locks for fault in _lock_faults(release, lock))])


def require_none(release: Release, faults: list[str]) -> None:
    if faults:
        listed = "".join(f"\n  - {fault}" for fault in list(dict.fromkeys(faults))[:20])
        raise InputError(f"{release.folder} fails its check. Build or fetch it again.{listed}")


def _file_faults(release: Release, listing: dict[str, str]) -> Iterator[str]:
    shards = [shard.relative_to(release.folder).as_posix() for _, _, shard in release.shards]
    for name in dict.fromkeys([*shards, *listing]):
        if not (release.folder / name).is_file():
            yield f"{name} is missing"
        elif file_digest(release.folder / name) != listing.get(name):
            yield f"{name} has changed since it was written"


def _shared_ids(release: Release) -> Iterator[str]:
    ids = release.read_items(["id"])["id"]
    if len(shared := ids.filter(ids.is_duplicated())):
        yield f"{len(shared)} items share their id with another: {some(shared)}"


def _item_faults(release: Release) -> Iterator[str]:
    info, items = release.info, release.items
    complete = items.filter(pl.col("withheld").is_null())
    chosen = items.filter(
        pl.col("task").is_in(
            [name for name, task in info.tasks.items() if task.has_labels and not task.rules.several_questions]
        )
    )
    for what, wrong in {
        "have no prompt or no answer": complete.filter(pl.col("prompt").is_null() | pl.col("answer").is_null()),
        "have an answer that is not among their choices": chosen.filter(
            pl.col("answer").list.set_difference("choices").list.len() > 0
        ),
        "do not match their digest": complete.filter(item_digests(complete) != complete["digest"]),
        "have lost their media": complete.filter(
            pl.col("media_sha256").is_not_null(), ~pl.col("has_video"), ~pl.col("has_audio")
        ),
    }.items():
        if len(wrong):
            yield f"{len(wrong)} items {what}: {some(wrong['id'])}"
    for task, about in info.tasks.items():
        for split, part in about.splits.items():
            rows = items.filter(task=task, split=split)
            digests, folds = rows["digest"], dict(rows["fold"].drop_nulls().value_counts().rows())
            # What a model wrote is withheld with the media, and `hydrate` does not restore it.
            has_transcripts = part.transcripts and info.edition != "hydrated" and rows["withheld"].is_null().all()
            if len(digests) != part.items:
                yield f"{task}/{split} has {len(digests)} items, not {part.items}"
            elif folds != about.folds:
                yield f"{task} has other folds than it records"
            elif not digests.has_nulls() and split_fingerprint(digests) != part.fingerprint:
                yield f"{task}/{split} does not match its fingerprint"
            elif has_transcripts and transcripts_digest(rows) != part.transcripts:
                yield f"{task}/{split} has other transcripts than it records"


def _lock_faults(release: Release, lock: Lock) -> Iterator[str]:
    if lock.header.fingerprint != release.info.fingerprint:
        yield (
            f"its fingerprint is {release.info.fingerprint}, and that of the lock of {lock.header.version} is "
            f"{lock.header.fingerprint}"
        )
    # A hydrated copy has the real ids of the items that were restored, and codes for the rest.
    items = ids.decoded(release.items, release.items)
    both = items.join(
        lock.decoded(release.items).items, on=["task", "split", "id"], how="full", coalesce=True, suffix="_locked"
    )
    wrong = both.filter(
        pl.col("clip_id").ne_missing(pl.col("clip_id_locked"))
        | pl.col("fold").ne_missing(pl.col("fold_locked"))
        | (pl.col("digest") != pl.col("digest_locked"))
    )
    if len(wrong):
        yield f"{len(wrong)} items are not as the lock lists them: {some(wrong['id'].sort())}"
