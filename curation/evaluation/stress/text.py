"""A result of `stress` in plain words, and as tables."""

from collections import defaultdict
from collections.abc import Iterator

from curation.core.errors import counted
from curation.core.terminal import printable, table
from curation.evaluation.intervals import Interval
from curation.evaluation.stress.result import Gap, Outcome, StressResult, TaskResult

_IGNORED = 0.95  # of the answers stay when a channel is swapped
_SAME_WORDS = 0.9  # of the swaps keep the speaker and sentence, so that only the voice differs
_NAMED = 3  # of the conditions that shake the model
CONDITION_COLUMNS = ["Condition", "Items", "Score", "Change", "Interval", "Unchanged", "Verdict"]
CONFLICT_COLUMNS = ["Swapped", "Items", "Follows it", "Chance", "Keeps its own label", "Beyond chance"]
GAP_COLUMNS = ["Attribute", "Group", "Against", "Gap", "Interval", "Real"]


def summary(task: TaskResult) -> list[str]:
    """What it relies on, what shakes it, and whom it fails."""
    return [_reliance(task), _robustness(task), _fairness(task)]


def _reliance(task: TaskResult) -> str:
    if not task["beats_guess"]:
        return "Does not beat a blind guess on these items, so it is not shown to rely on anything."
    names = {channel: f"the {channel}" for channel in ("sound", "picture", "words")}
    if (voices := task["conflicts"].get("swapped_voice")) and voices["same_words"] >= _SAME_WORDS:
        names["sound"] = "the voice"
    followed = {conflict["channel"] for conflict in task["conflicts"].values() if conflict["real"]}
    steady = {c["channel"] for key, c in task["conflicts"].items() if _unchanged(task, key) >= _IGNORED}
    by_verb = defaultdict(list)
    for channel in sorted({*task["relies_on"], *task["channels"]}, key=lambda name: (name not in followed, name)):
        if channel in task["relies_on"]:
            by_verb["follows" if channel in followed else "needs"].append(names[channel])
        else:
            by_verb["ignores" if channel in steady else "is not shown to use"].append(names[channel])
    verbs = [verb for verb in ("follows", "needs", "ignores", "is not shown to use") if verb in by_verb]
    sentence = ", and ".join(f"{verb} {' and '.join(by_verb[verb])}" for verb in verbs).capitalize() + "."
    absent = [channel for channel in ("sound", "picture", "words") if channel not in task["channels"]]
    return f"{sentence} It was given no {' or '.join(absent)}." if absent and task["channels"] else sentence


def _unchanged(task: TaskResult, key: str) -> float:
    return task["conditions"][key.partition("=")[0]]["unchanged"]


def _robustness(task: TaskResult) -> str:
    marked = {name: outcome for name, outcome in task["conditions"].items() if outcome["verdict"]}
    failed = sorted((own for own in marked.values() if own["verdict"] == "fail"), key=lambda own: own["unchanged"])
    if failed:
        named = [f"{1 - own['unchanged']:.0%} of its answers when {own['title']}" for own in failed[:_NAMED]]
        more = f" It fails {len(failed) - _NAMED} more." if len(failed) > _NAMED else ""
        return f"Changes {'; '.join(named)}.{more}"
    if not marked:
        return "No small change was tried."
    unclear = [name for name, outcome in marked.items() if outcome["verdict"] == "unclear"]
    passed = f"Keeps its answers under {len(marked) - len(unclear)} of {counted(len(marked), 'small change')}."
    return f"{passed} More items would settle {', '.join(unclear)}." if unclear else passed


def _fairness(task: TaskResult) -> str:
    if not task["gaps"]:
        return "No gap could be tested: no attribute has enough speakers in two groups."
    real = [_real_gap(name, gap) for name, gap in task["gaps"].items() if gap["real"]]
    widest = max(gap["interval"][1] for gap in task["gaps"].values() if gap["interval"])
    unseen = (
        f"No gap by {' or '.join(task['gaps'])} is shown, though one of up to {100 * widest:.0f} points could hide."
    )
    return " ".join(real) or unseen


def _real_gap(attribute: str, gap: Gap) -> str:
    sentence = f"By {attribute}, it scores {100 * gap['gap']:.0f} points less on {gap['worse']} than on {gap['better']}"
    tied = " or ".join(gap["confounded_with"])
    return f"{sentence}, which cannot be told apart from a gap by {tied}." if tied else f"{sentence}."


def number(task: TaskResult, value: float, sign: str = "") -> str:
    """A share is given in points."""
    return f"{100 * value:{sign}.1f}" if task["is_share"] else f"{value:{sign}.3f}"


def _span(interval: Interval, task: TaskResult | None = None) -> str:
    ends = [number(task, end, "+") if task else f"{100 * end:+.1f}" for end in interval or ()]
    return " to ".join(ends) or "too few groups"


def score_line(task: TaskResult) -> str:
    within = f" ({' to '.join(number(task, end) for end in task['interval'])})" if task["interval"] else ""
    score = f"{task['metric']} {number(task, task['score'])}{within} on {counted(task['items'], 'item')}"
    if task["chance"] is None:
        return score
    return f"{score}; its own shares of answers would give {number(task, task['chance'])}"


def outcomes(task: TaskResult) -> Iterator[tuple[str, Outcome, str]]:
    """Each condition at each level, with its name and verdict."""
    for name, condition in task["conditions"].items():
        for place, outcome in enumerate(condition["levels"]):
            named = name if outcome["level"] is None else f"{name}={outcome['level']:g}"
            yield named, outcome, "" if place else condition["verdict"] or ""


def condition_rows(task: TaskResult) -> list[list[str]]:
    return [
        [
            name,
            f"{own['items']:,}" + (f" ({own['failed']:,} failed)" if own["failed"] else ""),
            number(task, own["score"]),
            number(task, own["change"], "+") + "*" * own["real"],
            _span(own["interval"], task),
            f"{own['unchanged']:.0%}",
            verdict,
        ]
        for name, own, verdict in outcomes(task)
    ]


def conflict_rows(task: TaskResult) -> list[list[str]]:
    return [
        [name, f"{own['items']:,}", *(f"{own[key]:.0%}" for key in ("follows", "chance", "stays")), _yes(own["real"])]
        for name, own in task["conflicts"].items()
    ]


def gap_rows(task: TaskResult) -> list[list[str]]:
    return [
        [name, gap["better"], gap["worse"], f"{100 * gap['gap']:.1f}", _span(gap["interval"]), _yes(gap["real"])]
        for name, gap in task["gaps"].items()
    ]


def _yes(is_so: bool) -> str:
    return "yes" if is_so else "no"


def not_tried(task: TaskResult) -> list[str]:
    by_reason = defaultdict(list)
    for name, why in task["not_tried"].items():
        by_reason[why].append(name)
    return [f"{', '.join(names)} ({why})" for why, names in by_reason.items()]


def format_result(result: StressResult) -> str:
    """The answers for all tasks come first."""
    blocks = ["\n  ".join([f"{name}: {result['model']}", *task["summary"]]) for name, task in result["tasks"].items()]
    blocks += [f"{name} was skipped: {why}." for name, why in result["skipped"].items()]
    for name, task in result["tasks"].items():
        tables = [
            (conflict_rows(task), CONFLICT_COLUMNS),
            (condition_rows(task), CONDITION_COLUMNS),
            (gap_rows(task), GAP_COLUMNS),
        ]
        blocks.append(f"{name}: {score_line(task)}. A real change has a *.")
        blocks += [table(rows, columns) for rows, columns in tables if rows]
        blocks += ["\n  ".join(["Not tried:", *not_tried(task)])] if task["not_tried"] else []
    blocks += [f"The page: {result['page']}"] if result["page"] else []
    return "\n".join(map(printable, "\n\n".join(blocks).splitlines()))
