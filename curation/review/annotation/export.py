"""All that `mme-emotion annotate export` does, as a function, and what it prints."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TypedDict

from curation.core.errors import InputError, counted, some
from curation.core.io.rating_page.page import rater_names
from curation.core.io.text_files import read_text
from curation.core.workspace.layout import Workspace
from curation.corpora.links import require_web_address
from curation.review.annotation.handout import Round, choose_clips, hand_out, next_round
from curation.review.annotation.need import NEEDS
from curation.tasks.shortlist import passed_over

_RATERS_SHOWN = 50
_LONGEST_INSTRUCTIONS = 1024**2  # bytes; every page holds a copy


class Exported(TypedDict):
    folder: str | None  # None where no clip needs votes
    web: bool
    media_url: str | None
    needs: dict[str, int]  # the clips, by why they need votes
    known: int
    raters: dict[str, int]  # the clips that each will play
    projects: list[str]  # for Label Studio
    not_shortlisted: int


def export_round(
    workspace: Workspace,
    *,
    raters: Sequence[str] = (),
    format: str = "workbooks",
    clips: int | None = None,
    per_clip: int | None = None,
    settled_too: bool = False,
    sources: Sequence[str] = (),
    questions: Sequence[str] = (),
    media_url: str | None = None,
    instructions: Path | None = None,
    repeats: int = 0,
    known: int | None = None,
    known_from: Path | None = None,
    out: Path | None = None,
) -> Exported:
    names, web = rater_names(raters), format == "web"
    if per_clip and per_clip > len(names):
        raise InputError(f"--per-clip {per_clip} needs at least as many names in --raters.")
    if web and not names:
        raise InputError("--format web writes a page for each rater. Name them with --raters.")
    if not web and (instructions or repeats or known or known_from):
        raise InputError("--instructions, --repeats, --known and --known-from are for pages. Add --format web.")
    if media_url:
        require_web_address(media_url, "--media-url")
        media_url = media_url.rstrip("/")
    text = read_text(instructions, _LONGEST_INSTRUCTIONS).strip() if instructions else ""
    request = Round(
        names, sources, questions, clips, per_clip, settled_too, media_url, web, text, repeats, known, known_from
    )
    chosen, with_labels = choose_clips(workspace, request)
    folder = out or next_round(workspace)
    loads = hand_out(workspace, request, chosen, with_labels, folder) if chosen else {}
    needs = Counter(clip["need"] for clip in chosen)
    return {
        "folder": str(folder) if chosen else None,
        "web": web,
        "media_url": media_url,
        "needs": {NEEDS[need]: needs[need] for need in sorted(needs)},
        "known": len(with_labels),
        "raters": {name: loads.get(name, 0) for name in names},
        "projects": sorted(project.name for project in folder.glob("label-studio*/")) if chosen else [],
        "not_shortlisted": len(passed_over(workspace)),
    }


def describe_round(exported: Exported) -> str:
    return "\n".join(_lines(exported))


def _lines(exported: Exported) -> Iterator[str]:
    if spared := exported["not_shortlisted"]:
        yield (
            f"{spared:,} clips were not shortlisted, so they are not offered even if they need votes. To offer them, "
            "set shortlist.reserve to null in params.yaml and run `dvc repro`."
        )
    if not exported["folder"]:
        whose = " from these raters" if exported["raters"] else ""
        yield f"No clip of the last build needs votes{whose}, so nothing was written."
        return
    needs = ", ".join(f"{need} {count:,}" for need, count in exported["needs"].items())
    known = f"; and {exported['known']:,} with known labels" if exported["known"] else ""
    yield f"Wrote {sum(exported['needs'].values()):,} clips to {exported['folder']}: {needs}{known}"
    yield from _loads(exported["raters"], exported["web"])
    yield from (f"  {project}/: config.xml and tasks.json" for project in exported["projects"])
    yield f"{_next_step(exported)}. Then: mme-emotion annotate import FILE..."


def _loads(raters: dict[str, int], web: bool) -> Iterator[str]:
    if len(raters) <= _RATERS_SHOWN:
        for name, load in raters.items():
            file = f"raters/{name}/index.html" if web else f"{name}.xlsx"
            yield f"  {file}: {counted(load, 'clip')}" if load else f"  {name} has nothing left to rate"
        return
    loads = [load for load in raters.values() if load]
    yield f"  {len(loads):,} {'pages' if web else 'workbooks'} of {min(loads):,} to {max(loads):,} clips"
    if idle := [name for name, load in raters.items() if not load]:
        yield f"  Nothing is left to rate for {some(idle)}"


def _next_step(exported: Exported) -> str:
    if not exported["raters"]:
        return "For workbooks, add --raters"
    if not exported["web"]:
        return "Send each rater their workbook" + ("" if exported["media_url"] else " with the folder clips/")
    if exported["media_url"]:
        return f"Serve clips/ at {exported['media_url']}, and send each rater their page"
    return "Send each rater their folder, or put raters/ on a web server"
