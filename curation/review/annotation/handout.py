"""Hand out the clips that most need votes, under codes that tell nothing."""

import heapq
import os
import shutil
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import polars as pl

from curation.agreement import vote_store
from curation.agreement.fields import Field
from curation.core.digests import digest, seeded_rank
from curation.core.errors import InputError, some
from curation.core.io.outputs import new_folder, require_empty
from curation.core.io.rating_page.page import PageQuestion, Trial, write_page
from curation.core.progress import bar, say
from curation.core.tables import Row
from curation.core.workspace.layout import Workspace
from curation.corpora.corpus import Corpus
from curation.corpora.links import require_web_address
from curation.corpora.sources import read_source
from curation.media.clips import ClipStore, Recipe
from curation.review.annotation import checks, label_studio
from curation.review.annotation.forms import Form, forms_of
from curation.review.annotation.known_labels import known_clips
from curation.review.annotation.need import SETTLED, clips_by_need
from curation.review.annotation.workbooks import write_workbook

MOST_CLIPS = 50_000  # a sheet holds 65,530 links


@dataclass(frozen=True)
class Round:
    """What the curator asks for."""

    raters: Sequence[str] = ()
    sources: Sequence[str] = ()  # none means all
    questions: Sequence[str] = ()
    most: int | None = None
    per_clip: int | None = None
    settled_too: bool = False
    media_url: str | None = None
    web: bool = False  # pages, in place of workbooks and Label Studio; the fields below are for them
    instructions: str = ""
    repeats: int = 0
    known: int | None = None
    known_from: Path | None = None

    def __post_init__(self) -> None:
        if self.per_clip and self.per_clip > len(self.raters):
            raise InputError(f"--per-clip {self.per_clip} needs at least as many names in --raters.")
        if self.web and not self.raters:
            raise InputError("--format web writes a page for each rater. Name them with --raters.")
        if not self.web and (self.instructions or self.repeats or self.known or self.known_from):
            raise InputError("--instructions, --repeats, --known and --known-from are for pages. Add --format web.")
        if self.media_url:
            require_web_address(self.media_url, "--media-url")


def choose_clips(workspace: Workspace, request: Round) -> tuple[list[Row], list[Row]]:
    """The clips to vote on, the most pressing first, and those whose labels are `known`.

    Each has its `code`, its `form` and the raters that it `goes_to`.
    """
    seed, playable, named = workspace.settings.seed, [], {rater.lower() for rater in request.raters}
    for source, form in forms_of(workspace, request.sources, request.questions, used_only=request.web).items():
        corpus, questions = read_source(workspace, source), [field.question for field in form]
        done = _done_by(workspace, corpus, questions)
        for clip in clips_by_need(workspace, corpus, questions).iter_rows(named=True):
            # A letter first, or a spreadsheet would take some codes for numbers.
            code = "k" + digest("rating", source, clip["clip_id"])[:11]
            playable.append({**clip, "code": code, "form": form, "answered": done.get(clip["clip_id"], set()) & named})
    unfinished = [clip for clip in playable if not named or len(clip["answered"]) < len(named)]
    known = known_clips(workspace, playable, request.known, request.known_from) if unfinished else []
    for clip in known:
        clip["goes_to"] = [rater for rater in request.raters if rater.lower() not in clip["answered"]]
    if spared := sorted(set.intersection(*(clip["answered"] for clip in known)) if known else ()):
        say(f"No known clip goes to {some(spared)}, who rated them all before. Name others with --known-from.")
    wanted = [clip for clip in unfinished if "known" not in clip and (request.settled_too or clip["need"] != SETTLED)]
    wanted.sort(key=lambda clip: (clip["need"], clip["raters"], seeded_rank(seed, clip["code"])))
    chosen = wanted[: request.most]
    if len(chosen) > MOST_CLIPS:
        raise InputError(f"{len(chosen):,} clips need votes, and a round holds {MOST_CLIPS:,}. Use --clips.")
    share_out(chosen, request.raters, request.per_clip or len(request.raters), seed)
    return chosen, [clip for clip in known if clip["goes_to"]]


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


def hand_out(workspace: Workspace, request: Round, clips: list[Row], known: list[Row], folder: Path) -> dict[str, int]:
    """Write the folder whole or not at all. Gives the number of clips that each rater will play."""
    media, seed = ClipStore.of(workspace), workspace.settings.seed
    require_empty(folder, "--out")
    if any(folder.resolve().is_relative_to(source.resolve()) for source in media.folders.values()):
        raise InputError(f"{folder} is inside a source, where its clips would be taken for footage. Use --out.")
    media.restore([Recipe.of(clip) for clip in (*clips, *known)], workspace.settings.workers)
    name = folder.resolve().name
    # Before they are copied, so that their files are named as all others are.
    known = [checks.as_check(clip, vote_store.KNOWN, name) for clip in known]
    with new_folder(folder, "--out") as new:
        _copy_clips([*clips, *known], media, new / "clips")
        orders = own_orders(clips, seed)
        if request.web:
            orders = checks.with_checks(orders, known, request.repeats, name, seed)
            served = request.media_url or new / "clips"
            write_pages(new / "raters", orders, served, request.instructions, name)
            if not request.media_url:
                shutil.rmtree(new / "clips")
        else:
            write_workbooks(new, orders, request.media_url)
            _write_projects(new, clips, request.media_url or f"/data/local-files/?d={quote(name)}/clips")
        with vote_store.lock(workspace):
            place = {"folder": os.path.relpath(folder, workspace.root)}
            vote_store.append(
                workspace.codes_file, vote_store.CODES, (clip | place for clip in clips), vote_store.CODES
            )
            checks.record_checks(workspace, orders.values())
    return {rater: len(own) for rater, own in orders.items()}


def _copy_clips(clips: list[Row], media: ClipStore, folder: Path) -> None:
    """Give each clip its `file`."""
    folder.mkdir()
    with bar("export", len(clips)) as progress:
        for clip in clips:
            file = (media.video if clip["has_video"] else media.sound)(Recipe.of(clip))
            clip["file"] = clip["code"] + file.suffix
            shutil.copyfile(file, folder / clip["file"])
            progress.update()


def own_orders(clips: list[Row], seed: int) -> dict[str, list[Row]]:
    """Each rater's clips, in an order of their own."""
    shares = defaultdict(list)
    for clip in clips:
        for rater in clip["goes_to"]:
            shares[rater].append((seeded_rank(seed, rater, clip["code"]), clip))
    return {rater: [clip for _, clip in sorted(own, key=lambda pair: pair[0])] for rater, own in shares.items()}


def write_pages(
    folder: Path, orders: Mapping[str, list[Row]], media: Path | str, instructions: str, round_: str
) -> None:
    """Each clip has a `code`, a `file` and a `form`, and nothing else of it is written."""
    with bar("pages", len(orders), "file") as progress:
        for rater, clips in orders.items():
            forms = {form: number for number, form in enumerate(dict.fromkeys(clip["form"] for clip in clips))}
            trials = [Trial(code=clip["code"], form=forms[clip["form"]], files={"": clip["file"]}) for clip in clips]
            questions = [[_on_a_page(field) for field in form] for form in forms]
            write_page(folder / rater, rater, questions, trials, media, instructions, round_)
            progress.update()


def _on_a_page(field: Field) -> PageQuestion:
    return {
        "name": field.question,
        "wording": f"{field.question.replace('_', ' ').capitalize()}. {field.instruction}",
        "choices": [choice for choice in field.choices if choice not in field.dropped],
        "multi": field.multi,
        "scale": field.scale,
        "ends": field.ends,
    }


def write_workbooks(folder: Path, orders: Mapping[str, list[Row]], media_url: str | None) -> None:
    with bar("workbooks", len(orders), "file") as progress:
        for rater, clips in orders.items():
            sheets: dict[Form, list[Row]] = defaultdict(list)
            for clip in clips:
                sheets[clip["form"]].append(clip)
            write_workbook(folder / f"{rater}.xlsx", rater, sheets, media_url)
            progress.update()


def _write_projects(folder: Path, clips: list[Row], media_url: str) -> None:
    projects: dict[tuple[Form, bool], list[Row]] = defaultdict(list)
    for clip in sorted(clips, key=lambda clip: clip["code"]):
        projects[clip["form"], clip["has_video"]].append(clip)
    for number, ((form, _), part) in enumerate(projects.items(), start=1):
        name = "label-studio" if len(projects) == 1 else f"label-studio-{number}"
        label_studio.write_project(folder / name, form, part, media_url)
