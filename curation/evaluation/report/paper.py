"""All that `mme-emotion report` does, as a function."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TypedDict, TypeGuard

import polars as pl

from curation.core.errors import InputError, some
from curation.core.io.guarded_csv import csv_bytes
from curation.core.io.outputs import OutputFolder
from curation.core.io.text_files import read_json_file
from curation.core.markdown import escape_markdown
from curation.core.plugins import PluginFiles, load_files
from curation.evaluation.leaderboard.board import Board, make_board
from curation.evaluation.leaderboard.entries import Entry, Results, read_entries
from curation.evaluation.leaderboard.page import markdown_table
from curation.evaluation.leaderboard.scores_table import panels
from curation.evaluation.report import figures, tables
from curation.evaluation.report.citations import Reference, reference
from curation.evaluation.report.composition import with_classes
from curation.evaluation.report.funnel import funnel
from curation.evaluation.report.latex import escape_latex, latex_table, render
from curation.evaluation.report.methods import BENCHMARK_KEY, Cite, Paragraph, methods
from curation.evaluation.report.stress import stress_figures, stress_tables
from curation.release.channel_needs import read_stress_results
from curation.release.info import ReleaseInfo
from curation.release.reader import Release

_HEATMAPS = 2  # of each task: those of the best models
_LAST_LATIN = "\u017f"


class Report(TypedDict):
    out: str
    tables: list[str]
    figures: list[str]
    references: list[str]
    remarks: list[str]


def write_report(
    release: str | Path,
    results: Results = (),
    *,
    out: str | Path,
    tasks: Sequence[str] | None = None,
    metric: str | None = None,
    published: Sequence[str | Path] = (),
    force: bool = False,
    plugins: PluginFiles = (),
) -> Report:
    """Write a paper's tables, figures, citations and methods, and return what `mme-emotion report --json` prints.

    Args:
        release: A release's folder, or `org/name@version` on the Hub.
        results: Results of `score` or `judge` on it, as for `rank_models`, and files from `stress`.
        out: The folder to write.
        tasks: Rank the results on only these.
        metric: Rank them by this, in place of each task's main metric.
        published: Files with tables of published scores, to show beside ours.
        force: Replace files in `out` even if they were changed since they were written.
        plugins: Files of plug-ins to load first.

    Raises:
        InputError: A result is not of this release, or a file would be lost.
    """
    load_files(plugins)
    if not results and (tasks or metric or published):
        raise InputError("--task, --metric and --published are about results. Name some after the release.")
    remedy = "Move what you edited, choose another --out, or add --force."
    output = OutputFolder(Path(out), "report", force=force, last="main.tex", remedy=remedy)
    output.check()
    opened, (results, of_stress) = Release.open(release, media=False), _without_stress(results)
    stressed = read_stress_results(of_stress, opened.info.fingerprint)
    entries, board = read_entries(results) if results else [], None
    if entries:
        board = make_board(entries, tasks, metric, published)
        _require_same_items(opened, entries, board)
        entries = board.entries
    items = {name: with_classes(opened.items.filter(task=name), task) for name, task in opened.info.tasks.items()}
    steps, has_ledger = funnel(opened)
    sheets = [
        *(tables.composition_table(name, rows) for name, rows in items.items()),
        *tables.agreement_table(opened),
        *([] if opened.info.imported else [tables.funnel_table(steps, has_ledger)]),
        *tables.baselines_table(opened),
        *(tables.result_tables(board, entries) if board else ()),
        *stress_tables(stressed),
    ]
    references = list(_references(opened.info))
    texts = _texts(sheets, references, methods(opened, board.columns if board else [], stressed))

    with output.replacing() as folder, figures.paper_style():
        drawings = [*_figures(opened, items, steps, board), *stress_figures(stressed)]
        title, author = opened.info.title or opened.info.benchmark, opened.info.creator or ""
        used = set("".join([*texts.values(), title, author, *(drawing.caption for drawing in drawings)]))
        letters = sorted(letter for letter in used if not letter.isascii())
        texts["main.tex"] = render(
            "main.tex.j2",
            title=title,
            author=author,
            version=opened.info.version,
            letters=[(letter, f"{ord(letter):04X}") for letter in letters],
            tables=[sheet.name for sheet in sheets],
            figures=drawings,
            cites=bool(references),
        )
        for name in ("tables", "figures"):
            (folder / name).mkdir()
        for name, text in texts.items():
            (folder / name).write_bytes(text.encode())
        for drawing in drawings:
            drawing.save(folder / "figures")
    return {
        "out": str(out),
        "tables": [sheet.name for sheet in sheets],
        "figures": [drawing.name for drawing in drawings],
        "references": [found.key for found in references],
        "remarks": list(_remarks(opened, has_ledger, letters, board)),
    }


def _without_stress(results: Results) -> tuple[Results, list[Path]]:
    """The results to rank, and the files that `stress` wrote."""
    if isinstance(results, Mapping):
        return results, []
    listed = [results] if isinstance(results, str | Path) else list(results)
    stored = {Path(given): read_json_file(Path(given)) for given in listed if _is_json_file(given)}
    of_stress = [path for path, found in stored.items() if isinstance(found, dict) and found.get("command") == "stress"]
    return [given for given in listed if not (_is_json_file(given) and Path(str(given)) in of_stress)], of_stress


def _is_json_file(given: object) -> TypeGuard[str | Path]:
    return isinstance(given, str | Path) and Path(given).suffix.lower() == ".json" and Path(given).is_file()


def _require_same_items(release: Release, entries: list[Entry], board: Board) -> None:
    ours = release.info.split_fingerprints
    for entry in entries:
        for task in (task for column in board.columns for task in column.tasks):
            if ours.get(task, {}).get(entry.scores["split"]) != entry.scores["tasks"][task]["fingerprint"]:
                raise InputError(
                    f"{entry.origin} scores other items of {task} than {release.folder} has. Score it on this release."
                )


def _references(info: ReleaseInfo) -> Iterator[Reference]:
    if info.citation:
        yield reference(BENCHMARK_KEY.format(info.benchmark), info.title or info.benchmark, info.citation, info.url)
    for name, source in () if info.imported else info.sources.items():
        yield reference(name, source.title or name, source.citation, source.url)


def _texts(sheets: list[tables.PaperTable], references: list[Reference], paragraphs: list[Paragraph]) -> dict[str, str]:
    """By the name of each file."""
    texts = {"references.bib": "\n".join(found.bibtex for found in references)}
    for suffix, escape, cite in (("tex", escape_latex, "~\\cite{{{}}}"), ("md", escape_markdown, " [@{{{}}}]")):
        written = (
            "".join(
                cite.format(piece.key) if isinstance(piece, Cite) else _spaced(escape(piece), piece) for piece in pieces
            )
            for pieces in paragraphs
        )
        texts[f"methods.{suffix}"] = "\n\n".join(written) + "\n"
    for sheet in sheets:
        texts[f"tables/{sheet.name}.tex"] = latex_table(sheet.name, sheet.printed)
        texts[f"tables/{sheet.name}.md"] = markdown_table(sheet.printed) + "\n"
        texts[f"tables/{sheet.name}.csv"] = csv_bytes(sheet.numbers).decode()
    return texts


def _spaced(escaped: str, piece: str) -> str:
    """Escaping trims a piece of a paragraph."""
    return (" " if piece.startswith(" ") else "") + escaped + (" " if piece.endswith(" ") else "")


def _figures(
    release: Release, items: dict[str, pl.DataFrame], steps: pl.DataFrame, board: Board | None
) -> Iterator[figures.PaperFigure]:
    for name, task in release.info.tasks.items():
        yield from figures.class_bars(name, items[name])
        if task.rules.numeric and len(answers := release.items.filter(task=name)["answer"].drop_nulls()):
            yield figures.answer_histogram(name, [float(answer[0]) for answer in answers])
    yield from figures.funnel_bars(steps)
    if not board:
        return
    for column in (column for column in board.columns if column.values):
        name = "results" if len(column.tasks) > 1 else f"results-{column.title}"
        yield figures.score_intervals(name, column, list(panels(board.entries, column)))
    yield from (figures.matrix_map(grid) for grid in board.grids if grid.is_matrix and grid.column.is_share)
    if board.radar:
        yield figures.radar_chart(board.radar)
    for matrices in board.confusions.values():
        yield from (
            figures.confusion_map(matrix, number) for number, matrix in enumerate(matrices[:_HEATMAPS], start=1)
        )


def _remarks(release: Release, has_ledger: bool, letters: list[str], board: Board | None) -> Iterator[str]:
    if not has_ledger and not release.info.imported:
        yield "The funnel is not whole. For that, name the release in its workspace, after `dvc repro`."
    if withheld := release.items["answer"].null_count():
        yield f"This edition withholds {withheld:,} answers, so classes lack them. `mme-emotion hydrate` restores them."
    if release.info.imported:
        yield "references.bib is empty, as a table has no citation. Add that of the benchmark's authors."
    elif uncited := [name for name, source in release.info.sources.items() if not source.citation]:
        yield f"No `citation` is given for {some(uncited)}. Complete references.bib, or the file in sources/."
    if foreign := [letter for letter in letters if letter > _LAST_LATIN and letter.isalpha()]:
        yield (
            f"pdfLaTeX, and perhaps the PDF figures, cannot show letters such as {some(foreign, 3)}. Use XeLaTeX "
            "with a font that has them, and the SVG figures."
        )
    yield from board.summary[1:] if board else ()
