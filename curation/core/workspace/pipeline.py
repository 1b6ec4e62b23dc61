"""A workspace's dvc.yaml: which version of the pipeline it holds, and what its user has added to it."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ruamel.yaml import YAMLError

from curation.core.errors import UPGRADE, InputError
from curation.core.io.text_files import read_text
from curation.core.io.yaml_files import parsed

FORMAT = 2  # as `meta` of the stage `stamp` gives it. Up to version 0.4.0 there was none
_LISTS = ["deps", "outs", "metrics", "plots", "params"]
_OUR_PATH = re.compile(
    r"build/(stamps|ingest|gather|agree|shortlist|segment|transcribe|cues|match|filter|split|check)(/.*)?"
    r"|\$\{benchmark\}|params\.yaml"
    r"|quality/\$\{benchmark\}/(audit\.html|(ledger|thresholds|labels)\.csv|(metrics|summary)\.json)"
)
_MOVED = {  # from where a table lay in format 1
    r"build/gather/(\w+)\.parquet": r"build/ingest/\1",
    r"build/gather": "build/ingest",
    r"build/ingest/([^/]+)/(\w+)\.parquet": r"build/ingest/\2/\1.parquet",
    r"build/ingest/[^/]+": "build/ingest",
    r"build/match/copies\.parquet": "build/segment/copies.parquet",
    r"build/(match|shortlist)(/.*)?": "build/segment",
    r"build/split/transcripts\.parquet": "build/transcribe/transcripts.parquet",
    r"build/split/((cues|columns)\.\w+)": r"build/cues/\1",
    r"build/filter/trials\.parquet": "build/agree/trials.parquet",
    r"build/split/verdicts\.parquet": "build/filter/verdicts.parquet",
    r"build/check/result\.json": "build/audit/check.json",
    r"build/check": "build/audit",
}


def pipeline_format(root: Path) -> int:
    path = root / "dvc.yaml"
    try:
        meta = parsed(read_text(path))["stages"]["stamp"].get("meta")
    except (YAMLError, KeyError, TypeError, AttributeError) as error:
        raise InputError(
            f"{path} is damaged, or has no stage `stamp`. Compare it with the one that `mme-emotion init` writes."
        ) from error
    return int(meta.get("format", 1)) if isinstance(meta, dict) else 1


def require_current(root: Path) -> None:
    if (written := pipeline_format(root)) < FORMAT:
        raise InputError(f"{root / 'dvc.yaml'} is from an earlier mme-emotion. {UPGRADE}")
    if written > FORMAT:
        raise InputError(f"{root / 'dvc.yaml'} is from a later mme-emotion. Install that version.")


def stage_run_by(stage: Any) -> str | None:
    """The toolkit's stage that an entry of dvc.yaml or dvc.lock runs. None for a user's own."""
    found = re.search(r"mme-emotion['\"]? stage (\w+)", str(stage.get("do", stage).get("cmd")))
    return found[1] if found else None


def carry_over(old: Any, new: Any) -> Iterator[str]:
    """Put all that the user added to the document `old` into `new`. Gives what they must be told."""
    new.update({key: value for key, value in old.items() if key != "stages"})
    for name, stage in old["stages"].items():
        ours = stage_run_by(stage)
        if ours in new["stages"]:
            _keep_edits(stage.get("do", stage), new["stages"][ours].get("do", new["stages"][ours]))
        elif ours:
            if stage["cmd"] != f"mme-emotion stage {ours}" or any(_own(stage, key) for key in _LISTS):
                yield f"the stage `{name}` is gone, and your edits of it with it. Add them to another stage."
        elif name in new["stages"]:
            raise InputError(f"dvc.yaml: your own stage `{name}` has the name of one of the toolkit's. Rename it.")
        else:
            new["stages"][name] = stage
            yield from _follow_moved_tables(name, stage.get("do", stage))


def _keep_edits(old: Any, new: Any) -> None:
    for key, value in old.items():
        if key in _LISTS:
            if own := _own(old, key):
                new.setdefault(key, []).extend(own)
        elif key == "meta" and key in new:
            new[key].update(value if isinstance(value, dict) else {"own": value})
        else:
            new[key] = value


def _own(stage: Any, key: str) -> list[Any]:
    """An entry is a path, or a mapping from a path to its options."""
    entries = stage.get(key) or []
    paths = [next(iter(entry)) if isinstance(entry, dict) else entry for entry in entries]
    return [entry for entry, path in zip(entries, paths, strict=True) if not _OUR_PATH.fullmatch(path)]


def _follow_moved_tables(name: str, stage: Any) -> Iterator[str]:
    for index, path in enumerate(stage.get("deps") or []):
        if pattern := next((pattern for pattern in _MOVED if re.fullmatch(pattern, path)), None):
            stage["deps"][index] = moved = re.sub(pattern, _MOVED[pattern], path)
            yield f"your stage `{name}` reads {path}, which is now {moved}. Change its command or script to match."
