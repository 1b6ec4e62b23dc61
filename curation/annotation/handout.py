"""Hand out the clips that most need votes, under codes that tell nothing."""

import heapq
import re
import shutil
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import polars as pl

from curation.agreement import vote_store
from curation.annotation import label_studio
from curation.annotation.forms import Form, forms_of
from curation.annotation.need import NEEDS, clips_by_need
from curation.annotation.workbooks import write_workbook
from curation.core.digests import digest, seeded_rank
from curation.core.errors import InputError
from curation.core.files import keep_out_of_git
from curation.core.progress import bar
from curation.core.tables import Row
from curation.corpora.corpus import Corpus
from curation.corpora.sources import read_source
from curation.io.outputs import scratch_folder
from curation.media.clips import ClipStore, Recipe
from curation.workspace.layout import Workspace

MOST_CLIPS = 50_000  # a sheet holds 65,530 links


@dataclass(frozen=True)
class Round:
    raters: Sequence[str] = ()
    sources: Sequence[str] = ()  # none means all
    questions: Sequence[str] = ()
    most: int | None = None
    per_clip: int | None = None
    settled_too: bool = False


def choose_clips(workspace: Workspace, request: Round) -> list[Row]:
    """The most pressing first, each with its `code`, its `form` and the raters that it `goes_to`."""
    _require_names(request.raters)
    seed, wanted, named = workspace.settings.seed, [], {rater.lower() for rater in request.raters}
    for source, form in forms_of(workspace, request.sources, request.questions).items():
        corpus, questions = read_source(workspace, source), [field.question for field in form]
        done = _done_by(workspace, corpus, questions)
        for clip in clips_by_need(workspace, corpus, questions).iter_rows(named=True):
            answered = done.get(clip["clip_id"], set()) & named
            if (request.settled_too or NEEDS[clip["need"]] != "settled") and (not named or len(answered) < len(named)):
                # A letter first, or a spreadsheet would take some codes for numbers.
                code = "k" + digest("rating", source, clip["clip_id"])[:11]
                wanted.append({**clip, "code": code, "form": form, "answered": answered})
    chosen = sorted(wanted, key=lambda clip: (clip["need"], clip["raters"], seeded_rank(seed, clip["code"])))[
        : request.most
    ]
    if len(chosen) > MOST_CLIPS:
        raise InputError(f"{len(chosen):,} clips need votes, and a round holds {MOST_CLIPS:,}. Use --clips.")
    share_out(chosen, request.raters, request.per_clip or len(request.raters), seed)
    return chosen


def share_out(clips: list[Row], raters: Sequence[str], per_clip: int, seed: int) -> None:
    """Each clip goes to the least loaded raters. Ties are drawn anew, so that the same few do not always meet."""
    queue = sorted((0, seeded_rank(seed, rater), rater) for rater in raters)
    for clip in clips:
        taken, clip["goes_to"] = [], []
        while queue and len(clip["goes_to"]) < per_clip:
            load, rank, rater = heapq.heappop(queue)
            if rater.lower() not in clip["answered"]:
                clip["goes_to"].append(rater)
                load, rank = load + 1, seeded_rank(seed, clip["code"], rater)
            taken.append((load, rank, rater))
        for entry in taken:
            heapq.heappush(queue, entry)


def _require_names(raters: Sequence[str]) -> None:
    uses = Counter(map(str.lower, raters))
    for rater in raters:
        if not re.fullmatch(r"\w[\w .@'+-]{0,63}", rater):
            raise InputError(f"--raters: '{rater}' cannot name a workbook. Use letters, digits, spaces and .@'+-")
        if uses[rater.lower()] > 1:
            raise InputError(f"--raters: '{rater}' is named twice.")


def _done_by(workspace: Workspace, corpus: Corpus, questions: Collection[str]) -> dict[str, set[str]]:
    """For each clip the raters, in lower case, who have voted or abstained on all the questions."""
    parts = [*corpus.votes, vote_store.read_answers(workspace.votes_file(corpus.name))]
    answers = pl.concat(part.select("clip_id", pl.col("rater").str.to_lowercase(), "question") for part in parts)
    counts = answers.filter(pl.col("question").is_in(questions)).unique().group_by("clip_id", "rater").len()
    by_clip = counts.filter(len=len(questions)).group_by("clip_id").agg("rater")
    return {clip_id: set(raters) for clip_id, raters in by_clip.iter_rows()}


def next_round(workspace: Workspace) -> Path:
    taken = [path.name.removeprefix("round-") for path in workspace.root.glob("rating/round-*")]
    return workspace.root / "rating" / f"round-{max(map(int, filter(str.isdecimal, taken)), default=0) + 1}"


def hand_out(workspace: Workspace, clips: list[Row], media: ClipStore, folder: Path, media_url: str | None) -> None:
    """Write the folder whole or not at all."""
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise InputError(f"{folder} is not empty, and may hold answers. Name another folder with --out.")
    if any(folder.resolve().is_relative_to(source.resolve()) for source in media.folders.values()):
        raise InputError(f"{folder} is inside a source, where its clips would be taken for footage. Use --out.")
    seed, media_url = workspace.settings.seed, media_url and media_url.rstrip("/")
    media.restore([Recipe.of(clip) for clip in clips], workspace.settings.workers)
    with scratch_folder(folder.resolve().parent) as scratch:
        new = scratch / "round"
        (new / "clips").mkdir(parents=True)
        keep_out_of_git(new)
        with bar("export", len(clips)) as progress:
            for clip in clips:
                file = (media.video if clip["has_video"] else media.sound)(Recipe.of(clip))
                clip["file"] = clip["code"] + file.suffix
                shutil.copyfile(file, new / "clips" / clip["file"])
                progress.update()

        sheets: dict[str, dict[Form, list[Row]]] = defaultdict(lambda: defaultdict(list))
        for _, rater, index in sorted(
            (seeded_rank(seed, rater, clip["code"]), rater, n)
            for n, clip in enumerate(clips)
            for rater in clip["goes_to"]
        ):
            sheets[rater][clips[index]["form"]].append(clips[index])
        with bar("workbooks", len(sheets), "file") as progress:
            for rater, own in sheets.items():
                write_workbook(new / f"{rater}.xlsx", rater, own, media_url)
                progress.update()

        projects: dict[tuple[Form, bool], list[Row]] = defaultdict(list)
        for clip in sorted(clips, key=lambda clip: clip["code"]):
            projects[clip["form"], clip["has_video"]].append(clip)
        served = media_url or f"/data/local-files/?d={quote(folder.resolve().name)}/clips"
        for number, ((form, _), part) in enumerate(projects.items(), start=1):
            name = "label-studio" if len(projects) == 1 else f"label-studio-{number}"
            label_studio.write_project(new / name, form, part, served)

        with vote_store.lock(workspace):
            codes = pl.DataFrame(
                [[clip[name] for name in vote_store.CODES] for clip in clips], vote_store.CODES, orient="row"
            )
            vote_store.add_codes(workspace.codes_file, codes)
        new.replace(folder.resolve())
