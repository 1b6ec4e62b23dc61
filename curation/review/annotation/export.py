"""All that `mme-emotion annotate export` does, and what it prints."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from curation.core.errors import counted, some
from curation.core.workspace.layout import Workspace
from curation.review.annotation.handout import Round, choose_clips, hand_out, next_round
from curation.review.annotation.need import NEEDS
from curation.tasks.shortlist import passed_over

_RATERS_SHOWN = 50


def export_round(workspace: Workspace, request: Round, out: Path | None) -> Iterator[str]:
    """Write the round, and give the lines that describe it."""
    chosen, known = choose_clips(workspace, request)
    if spared := len(passed_over(workspace)):
        yield (
            f"{spared:,} clips were not shortlisted, so they are not offered even if they need votes. To offer them, "
            "set shortlist.reserve to null in params.yaml and run `dvc repro`."
        )
    if not chosen:
        whose = " from these raters" if request.raters else ""
        yield f"No clip of the last build needs votes{whose}, so nothing was written."
        return
    folder = out or next_round(workspace)
    loads = dict.fromkeys(request.raters, 0) | hand_out(workspace, request, chosen, known, folder)
    needs = sorted(Counter(clip["need"] for clip in chosen).items())
    reasons = ", ".join(f"{NEEDS[need]} {count:,}" for need, count in needs)
    extra = f"; and {len(known):,} with known labels" if known else ""
    yield f"Wrote {len(chosen):,} clips to {folder}: {reasons}{extra}"
    yield from _loads(loads, request.web)
    yield from (f"  {project.name}/: config.xml and tasks.json" for project in sorted(folder.glob("label-studio*/")))
    yield f"{_next_step(request)}. Then: mme-emotion annotate import FILE..."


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


def _next_step(request: Round) -> str:
    if not request.raters:
        return "For workbooks, add --raters"
    if not request.web:
        return "Send each rater their workbook" + ("" if request.media_url else " with the folder clips/")
    if request.media_url:
        return f"Serve clips/ at {request.media_url}, and send each rater their page"
    return "Send each rater their folder, or serve raters/ behind a login"
