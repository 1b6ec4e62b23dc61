"""A source that has no votes yet: the build goes on without it, and says what to do next."""

from difflib import get_close_matches

import polars as pl

from curation.core import tables
from curation.core.errors import counted
from curation.core.files import read_json, write_json
from curation.core.io.user_files import column_name
from curation.core.pages import render_page
from curation.core.workspace.layout import Workspace
from curation.core.workspace.manifest import SourceEntry
from curation.corpora import links
from curation.review.annotation.forms import rated_entries
from curation.review.annotation.need import PLAYABLE, as_task_sees, unanswered

FORMAT = 1
Waiting = dict[tuple[str, str], pl.DataFrame]  # by task and source: each clip with its reason for the ledger


def find_waiting(workspace: Workspace, clips: pl.DataFrame, answers: pl.DataFrame) -> Waiting:
    """`clips` carry their verdicts."""
    waiting = {}
    for source in workspace.sources:
        own_clips, own_answers = clips.filter(source=source), answers.filter(source=source)
        for name, task, entry in rated_entries(workspace, source):
            if _waits(workspace, source, own_clips, own_answers, entry):
                where = f"{workspace.manifest_file}, tasks.{name}.from.{source}"
                rows = as_task_sees(own_clips, own_answers, task, entry, where)
                waiting[name, source] = rows.with_columns(task=pl.lit(name))
    return waiting


def _waits(workspace: Workspace, source: str, clips: pl.DataFrame, answers: pl.DataFrame, entry: SourceEntry) -> bool:
    if missing := unanswered(answers, entry):
        # A misspelt question, or one that a published corpus does not have, is a mistake and gets its own message.
        misspelt = any(get_close_matches(name, set(answers["question"])) for name in missing)
        ones_own = workspace.sources[source].reader in ("table", links.READER)
        return workspace.votes_file(source).exists() or (ones_own and not misspelt)
    too_few = (pl.col("reason") == "too_few_raters").fill_null(False).all()
    asked = answers.filter(pl.col("question").is_in([*map(column_name, entry.questions)]))
    return clips.select(PLAYABLE.any()).item() and asked.group_by("question").agg(too_few)["reason"].any()


def record_waiting(workspace: Workspace, waiting: Waiting, outcomes: pl.DataFrame, clips: pl.DataFrame) -> None:
    sources = {
        source: {
            "tasks": [task for task, other in waiting if other == source],
            "clips": clips.filter(PLAYABLE, source=source).height,
            "unfetched": outcomes.filter(pl.col("reason").is_in([links.UNFETCHED, links.FAILED]), source=source).height,
        }
        for _, source in waiting
    }
    write_json(workspace.waiting_file, {"format": FORMAT, "sources": sources})


def nothing_built(workspace: Workspace) -> bool:
    """Whether every task waits, so that there is no release to check, audit or publish."""
    return tables.ITEMS.read(workspace.build, columns=["id"]).is_empty()


def next_steps(workspace: Workspace) -> str:
    """Empty where nothing waits."""
    waiting, lines, steps = read_json(workspace.waiting_file)["sources"], [], []
    raters = workspace.settings.agreement.min_raters
    for source, state in waiting.items():
        lines.append(
            f"{source} waits for votes ({', '.join(state['tasks'])}): {state['clips']:,} clips are ready to rate, "
            f"and none has its {counted(raters, 'rater')} yet."
        )
        if state["unfetched"]:
            steps.append(f"mme-emotion fetch {source} && dvc repro  # {state['unfetched']:,} rows await their video")
        elif not state["clips"]:
            lines.append(f"{workspace.quality / 'ledger.csv'} says why none of its clips can be played.")
    if any(state["clips"] for state in waiting.values()):
        steps += [
            "mme-emotion annotate export --raters NAME,NAME,NAME  # workbooks; or pages, with --format web",
            "mme-emotion annotate import FILE...  # what the raters send back",
            "dvc repro",
        ]
    if steps:
        lines += ["Next:", *(f"  {step}" for step in steps)]
    return "\n".join(lines)


def waiting_page(workspace: Workspace) -> str:
    """Stands in for the audit while there is no release to audit."""
    return render_page("review/annotation/waiting.html.j2", next_steps=next_steps(workspace))
