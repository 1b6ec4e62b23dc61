"""All that `mme-emotion leaderboard` does, as a function."""

from collections.abc import Sequence
from pathlib import Path
from typing import TypedDict

from curation.core.errors import InputError
from curation.core.io.outputs import OutputFile
from curation.core.plugins import PluginFiles, load_files
from curation.evaluation.leaderboard.board import as_paths, make_board
from curation.evaluation.leaderboard.entries import Results, read_entries
from curation.evaluation.leaderboard.errors import DifficultyEffect, Disputed
from curation.evaluation.leaderboard.page import as_markdown, as_page
from curation.evaluation.leaderboard.standings import Ranking

FORMAT = 1


class Leaderboard(TypedDict):
    format: int
    title: str
    summary: list[str]
    rankings: list[Ranking]  # the first is the one to rank by
    to_review: list[Disputed]
    difficulty: list[DifficultyEffect]
    markdown: str


def rank_models(
    results: Results,
    *,
    tasks: Sequence[str] | None = None,
    metric: str | None = None,
    published: Sequence[str | Path] = (),
    out: str | Path | None = None,
    force: bool = False,
    plugins: PluginFiles = (),
) -> Leaderboard:
    """Rank models, test which differences are real, and return what `mme-emotion leaderboard --json` prints.

    Args:
        results: Results of `score` or `judge`, each a file or the dictionary itself: a list of them, or a mapping
            from the names that the models are to have.
        tasks: Rank on only these.
        metric: Rank by this, in place of each task's main metric.
        published: Files with tables of published scores, to show beside ours.
        out: The page to write, such as `leaderboard.html`. The Markdown is written beside it. None writes no file.
        force: Replace those two files even if they hold something else.
        plugins: Files of plug-ins to load first.

    Returns:
        `rankings`, with each model's `rank`, `score` and `interval` and each pair's test, first overall, then for each
        task, then by the judge; a `summary` of what a reader must know; the labels `to_review`; how far `difficulty`
        predicts errors; and all the tables as `markdown`.

    Raises:
        InputError: A result cannot be read, two do not compare, or a file would be lost.
    """
    load_files(plugins)
    if out and Path(out).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"--out names the page, such as {Path(out).stem}.html.")
    entries = read_entries(results)
    board = make_board(entries, tasks, metric, published)
    markdown = as_markdown(board)
    if out:
        inputs = [entry.file for entry in entries if entry.file] + as_paths(published)
        page_file, markdown_file = (
            OutputFile(path, "leaderboard", force=force, inputs=inputs)
            for path in (Path(out), Path(out).with_suffix(".md"))
        )
        markdown_file.check()  # so that neither is written unless both can be
        page_file.write_text(as_page(board))
        markdown_file.write_text(markdown)
    return {
        "format": FORMAT,
        "title": board.title,
        "summary": board.summary,
        "rankings": [column.ranking for column in (*board.columns, *board.judged)],
        "to_review": board.to_review,
        "difficulty": board.difficulty,
        "markdown": markdown,
    }
