"""Hand out the clips that most need votes, under codes that tell nothing."""

import re
import shutil
import tempfile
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
    seed, wanted = workspace.settings.seed, []
    for source, form in forms_of(workspace, request.sources, request.questions).items():
        corpus, questions = read_source(workspace, source), [field.question for field in form]
        done = _done_by(workspace, corpus, questions)
        for clip in clips_by_need(workspace, corpus, questions).iter_rows(named=True):
            free = [rater for rater in request.raters if (clip["clip_id"], rater.lower()) not in done]
            if (request.settled_too or NEEDS[clip["need"]] != "settled") and (free or not request.raters):
                # A letter first, or a spreadsheet would take some codes for numbers.
                code = "k" + digest("rating", source, clip["clip_id"])[:11]
                wanted.append({**clip, "code": code, "form": form, "goes_to": free})
    chosen = sorted(wanted, key=lambda clip: (clip["need"], clip["raters"], seeded_rank(seed, clip["code"])))[
        : request.most
    ]
    if len(chosen) > MOST_CLIPS:
        raise InputError(f"{len(chosen):,} clips need votes, and a round holds {MOST_CLIPS:,}. Use --clips.")
    load: Counter[str] = Counter()
    for clip in chosen:
        by_load = sorted(clip["goes_to"], key=lambda rater: (load[rater], seeded_rank(seed, clip["code"], rater)))
        clip["goes_to"] = by_load[: request.per_clip]
        load.update(clip["goes_to"])
    return chosen


def _require_names(raters: Sequence[str]) -> None:
    for rater in raters:
        if not re.fullmatch(r"\w[\w .@'+-]{0,63}", rater):
            raise InputError(f"--raters: '{rater}' cannot name a workbook. Use letters, digits, spaces and .@'+-")
        if [*map(str.lower, raters)].count(rater.lower()) > 1:
            raise InputError(f"--raters: '{rater}' is named twice.")


def _done_by(workspace: Workspace, corpus: Corpus, questions: Collection[str]) -> set[tuple[str, str]]:
    """Each clip with each rater, in lower case, who has voted or abstained on all the questions."""
    parts = [*corpus.votes, vote_store.read_answers(workspace.votes_file(corpus.name))]
    answers = pl.concat(part.select("clip_id", pl.col("rater").str.to_lowercase(), "question") for part in parts)
    counts = answers.filter(pl.col("question").is_in(questions)).unique().group_by("clip_id", "rater").len()
    return set(counts.filter(len=len(questions)).drop("len").iter_rows())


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
    folder.absolute().parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.absolute().parent, prefix=".exporting-") as scratch:
        new = Path(scratch, "round")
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
        for rater, own in sheets.items():
            write_workbook(new / f"{rater}.xlsx", rater, own, media_url)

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
        new.replace(folder)
