"""Nothing is published while it is in doubt whether a `drop` has taken effect."""

import polars as pl

from curation.core import tables
from curation.core.errors import InputError, some, suggest
from curation.core.files import read_json
from curation.core.io.user_files import LINE
from curation.core.tables import QUALIFIED, Row
from curation.core.workspace.layout import Workspace
from curation.corpora.consent import NO_CONSENT
from curation.corpora.rated_spans import FOUND_IN
from curation.release.reader import Release
from curation.tasks.screening.decisions import decisions_digest, read_decisions


def require_drops_applied(workspace: Workspace, release: Release) -> None:
    """The release was built with today's decisions, and each `drop` found what it names."""
    screening, path = read_json(workspace.screening_file), workspace.decisions_file
    if screening.get("decisions_digest") != decisions_digest(read_decisions(path)) or (
        _released(workspace, release)["withdrawn"].any()
    ):
        raise InputError(
            f"{path} has changed since {release.folder} was built, so it is not published. Run `dvc repro`."
        )
    drops = [row for row in screening["unmatched_decisions"] if row["action"] == "drop"]
    clips = tables.CLIPS.read(workspace.build, columns=[*tables.CLIP, "speaker"]) if drops else tables.CLIPS.of()
    if faults := [fault for row in drops if (fault := _unmatched(workspace, clips, row))]:
        listed = "".join(f"\n  - {fault}" for fault in faults[:20])
        raise InputError(
            f"{path}: a `drop` matches nothing, so the release may still hold that speaker or clip, and is not "
            f"published. Fix the row, or remove it if the source no longer has them.{listed}"
        )


def _unmatched(workspace: Workspace, clips: pl.DataFrame, row: Row) -> str | None:
    source, column = row["source"], "speaker" if row["speaker"] else "clip_id"
    name, line = row[column], f"line {row[LINE]}"
    if source in workspace.sources:
        known = clips.filter(source=source)[column].drop_nulls().unique()
        return f"{line}: {source} has no {column} '{name}'. {suggest(name, known)}"
    if holders := sorted(set(clips.filter(pl.col(column).str.to_lowercase() == name.lower())["source"])):
        return f"{line}: the source '{source}' is not enabled, but '{name}' is in {some(holders)}."
    if source.lower() in (path.stem.lower() for path in (workspace.root / "sources").glob("*.yaml")):
        return None  # the row waits for a build that uses its source
    return f"{line}: there is no source '{source}'. {suggest(source, workspace.sources)}"


def require_copies_decided(workspace: Workspace, release: Release) -> None:
    """A clip may have been dropped as a spare copy, or because its footage must go. Only the curator knows which."""
    dropped = tables.OUTCOMES.read(workspace.build).filter("withdrawn").select("copy_of", dropped=QUALIFIED)
    copies = _released(workspace, release).filter(pl.col("decision").is_null()).join(dropped, on="copy_of")
    if len(copies):
        pairs = copies.select(pl.format("{} (a copy of {})", QUALIFIED, "dropped")).to_series().sort()
        raise InputError(
            f"The release holds copies of clips that you dropped, and is not published: {some(pairs, 20)}. Give each "
            f"a row in {workspace.decisions_file}: `drop` if the footage must not be published, else `keep`."
        )


def without_withdrawn(workspace: Workspace, clips: pl.DataFrame) -> pl.DataFrame:
    """For the clips that a lock passes on from earlier versions: an id can name a person."""
    gone = tables.OUTCOMES.read(workspace.build).filter(pl.col("withdrawn") | (pl.col("reason") == NO_CONSENT))
    # The clips that were found in a recording have no entries once it lacks consent. Their ids begin with its name.
    recordings = gone.filter(reason=NO_CONSENT).select("source", recording=pl.col("clip_id").str.replace(r"\.\w+$", ""))
    others = clips.join(gone, on=tables.CLIP, how="anti").with_columns(recording=FOUND_IN)
    return others.join(recordings, on=["source", "recording"], how="anti").drop("recording")


def _released(workspace: Workspace, release: Release) -> pl.DataFrame:
    """The outcome of each clip in the release, by the latest `filter`, which may have run since."""
    return tables.OUTCOMES.read(workspace.build).join(tables.clips_in(release.items), on=tables.CLIP, how="semi")
