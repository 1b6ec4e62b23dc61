"""Scores as text for a terminal. Shares are percentages."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from curation.core.errors import counted, some
from curation.core.tables import Row
from curation.core.terminal import percent, printable, table
from curation.evaluation.reply_media.text import format_reply_media
from curation.evaluation.score_result import AboutMetric, Overall, ScoreResult
from curation.evaluation.shown import given_text

STEP_SCORES = {"rec_s": "Rec-S", "rea_s": "Rea-S", "cot_s": "CoT-S"}
ACROSS = {"source": "corpus", "language": "language"}  # a result's breakdowns, with their titles
_MOST_SPEAKERS = 24  # that are listed
_PROBLEMS = {
    "missing": "have no response, and are wrong",
    "unreadable": "have no readable answer, and are wrong",
    "unknown": "ids are not in the release, and are ignored",
    "repeated": "ids are repeated; differing responses count as unreadable",
}


def figure(value: float | None, about: AboutMetric | None = None) -> str:
    """A share as a percentage. A correlation, an error or a divergence with three decimals."""
    is_share = about is None or (about["higher_is_better"] and about["bounds"] == [0, 1])
    return percent(value) if is_share or value is None else f"{round(value, 3) + 0.0:.3f}"


def span(interval: Sequence[float] | None, about: AboutMetric | None = None) -> str:
    if not interval:
        return "-"
    return (" to " if interval[0] < 0 else "-").join(figure(end, about) for end in interval)


def heading(result: ScoreResult) -> str:
    release, model = result["release"], f", answered by {result['run']['model']}" if result["run"] else ""
    return printable(
        f"{release['benchmark']} {release['version']} ({release['fingerprint']}), {result['split']}: "
        f"{result['overall']['items']:,} items{model}"
    )


def judge_line(judge: Row, tasks: Row) -> str:
    """Who judged, and by which prompts."""
    used = [task["rubric"] for task in tasks.values()]
    rubrics = dict.fromkeys(f"{r['name']} version {r['version']} ({r['digest']})" for r in used)
    frames = f"up to {judge['frames']} frames" if judge["frames"] else "no frames"
    evidence = f"alpha {judge['alpha']:g}, {frames}, {judge['audio_model'] or judge['sound']}"
    in_steps = any("scale" not in rubric for rubric in used)
    return f"Judged by {judge['model']} with the prompts {' and '.join(rubrics)}{f'; {evidence}' if in_steps else ''}."


def no_interval_notes(tasks: Row) -> Iterator[str]:
    if few := [name for name, task in tasks.items() if task.get("why_no_intervals")]:
        yield printable(f"No intervals for {some(few)}: {tasks[few[0]]['why_no_intervals']}.")


def given_notes(tasks: Row) -> Iterator[str]:
    """What the items were given, with the tasks for which that is the same together; and what the run missed."""
    alike = defaultdict(list)
    for name, task in tasks.items():
        alike[given_text([task["shown"]])].append(name)
    for text, names in alike.items():
        yield printable(f"Given{' in ' + ', '.join(names) if len(alike) > 1 else ''}: {text}.")
    for name, task in tasks.items():
        if missed := task["shown"]["missed"]:
            yield printable(
                f"{name}: {missed} never reached the model, so the score is not ranked with runs that had it."
            )


def format_scores(result: ScoreResult, details: bool) -> str:
    overall = result["overall"]
    blocks = [
        "\n".join([heading(result), *given_notes(result["tasks"])]),
        _task_table(result["tasks"]),
        "\n".join([*_overall(overall, result["tasks"]), *_headline(result["headline"])]),
        *(block for name, task in result["tasks"].items() for block in _across(name, task)),
        "\n".join(line for name, task in result["tasks"].items() for line in _parts(name, task)),
        "\n".join(_notes(result)),
        format_reply_media(result.get("reply_media")),
    ]
    if details:
        blocks += [block for name, task in result["tasks"].items() for block in _details(name, task)]
    return "\n\n".join(filter(None, blocks))


def _task_table(tasks: Row) -> str:
    rows = []
    for name, task in tasks.items():
        for index, metric in enumerate(task["metrics"]):
            blind = {key: baseline.get(metric) for key, baseline in task["baselines"].items()}
            about = task["about_metrics"][metric]
            constants = (value for key, value in blind.items() if key != "random" and value is not None)
            constant = (max if about["higher_is_better"] else min)(constants, default=None)
            counts = [f"{task[key]:,}" if index == 0 else "" for key in ("items", "missing", "unreadable")]
            scores = [
                figure(task[metric], about),
                span(task["intervals"].get(metric), about),
                figure(blind["random"], about),
                figure(constant, about),
            ]
            marked = f"{metric}*" if metric in task["gameable"] else metric
            rows.append([name if index == 0 else "", marked, *scores, *counts])
    headers = ["task", "metric", "score", "95% interval", "chance", "constant", "items", "missing", "unreadable"]
    return table(rows, headers, text_columns=2)


def _overall(overall: Overall, tasks: Row) -> Iterator[str]:
    if overall["accuracy"] is not None:
        means = {
            "UAR": overall.get("uar"),
            "macro F1": overall.get("macro_f1"),
            "weighted F1": overall.get("weighted_f1"),
        }
        others = "".join(f", {title} {percent(value)}" for title, value in means.items() if value is not None)
        apart = [name for name, task in tasks.items() if task["has_labels"] and name not in overall["tasks"]]
        title = printable(f"Overall, without {', '.join(apart)}" if apart else "Overall")
        yield f"{title}: accuracy {percent(overall['accuracy'])} ({span(overall['intervals']['accuracy'])}){others}"


def _across(name: str, task: Row) -> Iterator[str]:
    """The main metric on each corpus and language, where there are several."""
    metric = task["main_metric"]
    about = task["about_metrics"][metric]
    for trait, title in ACROSS.items():
        if mean := task[f"over_{trait}s"].get(metric):
            rows = [
                [part, figure(own[metric], about), span(own["intervals"][metric], about), f"{own['items']:,}"]
                for part, own in task[f"by_{trait}"].items()
            ]
            rows.append(["unweighted mean", figure(mean["mean"], about), span(mean["interval"], about), ""])
            yield table(rows, [f"{name}, by {title}", metric, "95% interval", "items"])
    if "matrix" in task:
        yield format_matrix(name, task["matrix"])


def format_matrix(name: str, matrix: Row) -> str:
    about = matrix["about"]

    def text(cell: Row | None) -> str:
        return f"{figure(cell['score'], about)} ({span(cell['interval'], about)})" if cell else "-"

    tested = sorted({part for row in matrix["cells"].values() for part in row})
    rows = [[trained, *(text(row.get(part)) for part in tested)] for trained, row in matrix["cells"].items()]
    title = printable(f"{name}: {matrix['metric']} with its 95% interval, by {matrix['by']}")
    return title + "\n" + table(rows, ["trained on \\ tested on", *tested])


def wheel_notes(name: str, task: Row) -> Iterator[str]:
    """What the score of an open vocabulary hides."""
    if not (wheels := task["wheels"]):
        return
    if wheels["count"]:
        unknown = wheels["unknown"]
        left_out = f" and are left out: {some(unknown, 5)}" if unknown else ""
        yield (
            f"{name} is scored by {counted(wheels['count'], 'wheel')}. {sum(unknown.values()):,} of its "
            f"{wheels['gold_words']:,} gold words are on none{left_out}."
        )
    else:
        yield f"{name} is scored by word forms alone, so synonyms do not match. Name emotion wheels with --wheels."
    constant = task["baselines"]["majority"]
    yield f'{name}: always answering "{", ".join(constant["answers"][0])}" scores {percent(constant["wheel_f"])}.'


def _parts(name: str, task: Row) -> Iterator[str]:
    """How the main metric varies over folds and people."""
    metric = task["main_metric"]
    about = task["about_metrics"][metric]
    if spread := task.get("over_folds", {}).get(metric):
        yield printable(
            f"{name}: {metric} is {figure(task[metric], about)} pooled. Over {len(task['by_fold'])} folds its mean is "
            f"{figure(spread['mean'], about)}, with a standard deviation of {figure(spread['sd'], about)}."
        )
    for panel in task["human"]:
        if (raters := panel["scores"].get(metric)) is not None and metric in panel["model_scores"]:
            who = "simulated raters" if panel["origin"] == "simulated" else "raters"
            few = " (too high, as they are few)" if panel["small_panel"] else ""
            yield printable(
                f"{name}: on the {counted(panel['rated'], 'rated item')} of {panel['source']}, the model's {metric} is "
                f"{figure(panel['model_scores'][metric], about)}. Its {who} reach {figure(raters, about)}{few}."
            )
    for trait in (trait for trait in ("sex", "age") if trait in task["worst"]):
        part = task[f"by_{trait}"][task["worst"][trait]]
        yield printable(
            f"{name}: by {trait}, {metric} is really worse for {task['worst'][trait]}: {figure(part[metric], about)} "
            f"({span(part['interval'], about)}) on {counted(part['items'], 'item')}."
        )


def _headline(headline: Row | None) -> Iterator[str]:
    if not headline:
        return
    if headline["name"] == "rec_s":
        yield (
            f"Rec-S by the paper's rule*: {percent(headline['value'])} (constant answers reach "
            f"{percent(headline['blind'])})"
        )
        yield (
            f"Rec-S with F1 for sets: {percent(headline['sound'])} (constant answers reach "
            f"{percent(headline['sound_blind'])})"
        )
    else:
        for title, part in (("as in the paper", headline), ("over the scored label tasks", headline["without_judge"])):
            levels = ", ".join(f"{level} {percent(value)}" for level, value in part["levels"].items())
            yield f"Levels {title}: {levels}; mean {percent(part['value'])}"
        if headline["value"] is None:
            yield "A level is '-' while one of its scenarios is not scored; a free-text scenario needs a judge."
    if headline["absent_tasks"]:
        yield f"Not comparable with the paper's overall score, as it lacks {some(headline['absent_tasks'], 13)}."


def _notes(result: ScoreResult) -> Iterator[str]:
    tasks = result["tasks"].values()
    yield from dict.fromkeys(f"* {metric} is {note}." for task in tasks for metric, note in task["gameable"].items())
    for name, task in result["tasks"].items():
        yield from (f"{name}: {metric} was not computed: {why}" for metric, why in task["not_computed"].items())
    if errors := dict.fromkeys(m for t in tasks for m in t["metrics"] if not t["about_metrics"][m]["higher_is_better"]):
        yield f"Lower is better for {', '.join(errors)}."
    yield from no_interval_notes(result["tasks"])
    for name, task in result["tasks"].items():
        yield from map(printable, wheel_notes(name, task))
    if (reader := result["reader"])["model"]:
        read = counted(reader["read_by_model"], "answer")
        yield printable(f"The model {reader['model']} read {read} that the rules could not.")
    wording = {"authors": "the benchmark authors'", "manifest": "the manifest's", "default": "the toolkit's defaults"}
    yield (
        "Prompts: "
        + " and ".join(wording[origin] for origin in sorted({o for task in tasks for o in task["prompts"]["origin"]}))
        + "."
    )
    coverage = result["coverage"]
    if coverage["made_on"]:
        yield (
            f"Scored on the {coverage['made_on']['shared']:,} of {coverage['items']:,} items that version "
            f"{coverage['made_on']['version']} shares unchanged."
        )
    if coverage["left_out"]:
        yield f"A trial: {coverage['left_out']:,} items are left out, so it compares only with one on the same items."
    elif result["run"] and result["problems"]["missing"]:
        yield "After `run --limit` or `run --task`, --only-answered scores just the items that were asked."
    if coverage["withheld"]:
        covered = ", ".join(f"{count:,} of {source}" for source, count in coverage["scored"].items())
        yield (
            f"This covers only {covered}. The answers of {len(coverage['withheld']):,} items are withheld until "
            "hydrated."
        )
    if coverage["media_withheld"]:
        yield f"{coverage['media_withheld']:,} scored items have no media in this edition until it is hydrated."
    for problem, ids in result["problems"].items():
        if ids:
            yield f"{len(ids):,} {_PROBLEMS[problem]}: {some(map(ascii, ids), 3)}"
    if any(len(ids) > 3 for ids in result["problems"].values()):
        yield "--json lists them all."


def _details(name: str, task: Row) -> Iterator[str]:
    metric = task["main_metric"]
    about = task["about_metrics"][metric]
    parts = [
        [
            f"{trait} {value}" + (" (worst)" if task["worst"].get(trait) == value else ""),
            figure(part[metric], about),
            span(part.get("interval") or part.get("intervals", {}).get(metric), about),
            f"{part['items']:,}",
        ]
        for trait in ("source", "language", "difficulty", "fold", "sex", "age", "speaker")
        for value, part in task.get(f"by_{trait}", {}).items()
        if trait != "speaker" or len(task["by_speaker"]) <= _MOST_SPEAKERS or task["worst"].get(trait) == value
    ]
    yield table(parts, [name, metric, "95% interval", "items"])
    if len(task["by_speaker"]) > _MOST_SPEAKERS:
        yield f"--json lists all {len(task['by_speaker']):,} speakers."
    if classes := task.get("classes"):
        keys = ["precision", "recall", "f1"]
        rows = [[label, *(percent(own[key]) for key in keys), f"{own['items']:,}"] for label, own in classes.items()]
        yield table(rows, ["class", *keys, "items"])
    if rate := task.get("neutral_rate"):
        yield f"Neutral: {percent(rate['given'])}% of the answers, {percent(rate['gold'])}% of the gold."
    if confusion := task.get("confusion"):
        given = sorted({label for row in confusion.values() for label in row})
        yield table(
            [[gold, *(row.get(label, "") for label in given)] for gold, row in confusion.items()],
            ["gold \\ given", *given],
        )


def format_check(result: Mapping[str, Any]) -> str:
    baselines = ["gold", "random", "majority", "metadata", "text", "cues"]
    rows, notes = [], []
    for name, task in result["tasks"].items():
        about = task["about_metrics"][task["main_metric"]]
        scores = [figure(task["baselines"].get(key, {}).get(task["main_metric"]), about) for key in baselines]
        rows.append([name, task["main_metric"], f"{task['items']:,}", *scores])
        notes += [f"No {baseline} classifier where {why}." for baseline, why in task["untried"].items()]
    title = (
        f"The release is sound: {result['items']:,} items load, {result['decoded']:,} media files decode, "
        f"fingerprint {result['fingerprint']}."
    )
    blocks = [
        title,
        table(rows, ["task", "metric", "items", "gold", "chance", *baselines[2:]], 2),
        "\n".join(dict.fromkeys(notes)),
    ]
    return "\n\n".join(filter(None, blocks))
