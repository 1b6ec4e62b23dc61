"""An audit as text for a terminal."""

from collections import defaultdict
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from curation.audit.checks import verdict_line
from curation.audit.finding import Cure
from curation.core.terminal import percent, printable, table

if TYPE_CHECKING:
    from curation.audit.benchmark import Audit, CheckResult

_GUESSERS = {
    "chance": "chance",
    "majority": "constant",
    "metadata": "metadata",
    "text": "words",
    "position": "place",
    "longest": "longest",
    "shortest": "shortest",
    "choices": "wording",
}


def touched(share: float) -> str:
    """Rounding never makes some look like none, or like all."""
    amount = "under 1%" if share < 0.01 else "all" if share == 1 else f"{min(share, 0.99):.0%}"
    return f"touches {amount} of the items" if share else ""


def format_audit(audit: "Audit") -> str:
    blocks = [verdict_line(audit["gates"].values())]
    blocks += [printable(audit["reading"])] if audit["reading"] else []
    offered: dict[str, str] = {}  # each cure's lines, with the first gate that has them
    for check in audit["checks"]:
        if check["gate"] in audit["findings"]:
            first = offered.setdefault(check["cure"]["lines"], check["gate"]) if check["cure"] else check["gate"]
            blocks += [_finding(check, audit["findings"][check["gate"]], first)]
    blocks += [blind_scores(audit["tasks"])]
    if needs := [f"  {task}: {sentence}" for task, sentence in audit["channel_needs"].items()]:
        blocks += ["\n".join(["Which channels each task needs:", *map(printable, needs)])]
    if sweep := [f"  {task}: {row['text']}" for task, rows in audit["sweep"].items() for row in rows]:
        blocks += ["\n".join(["Stricter thresholds of agreement:", *map(printable, sweep)])]
    for status, title in (("pass", "Not found"), ("skipped", "Not checked"), ("off", "Turned off")):
        by_reason = defaultdict(list)
        for check in audit["checks"]:
            if check["status"] == status:
                by_reason[check["why_skipped"]].append(check["gate"])
        lines = [", ".join(gates) + printable(f" ({why})" if why else "") for why, gates in by_reason.items()]
        if lines:
            blocks += [f"{title}: {lines[0]}." if len(lines) == 1 else "\n  ".join([f"{title}:", *lines])]
    return "\n\n".join(filter(None, blocks))


def _finding(check: "CheckResult", faults: list[str], first_with_cure: str) -> str:
    share = f" ({touched(check['share'])})" if check["share"] else ""
    lines = [f"{check['status'].upper()} {check['gate']}: {check['trouble']}{share}", *(f"  {f}" for f in faults)]
    if check["why_skipped"]:
        lines += [f"  Not checked: {check['why_skipped']}."]
    if first_with_cure != check["gate"]:
        lines += [f"  The keys under {first_with_cure} are for this too."]
    elif check["cure"]:
        cure = Cure(**check["cure"])
        lines += [f"  {cure.summary}", *(f"    {line}" for line in cure.lines.splitlines())]
    elif check["remedy"]:
        lines += [f"  > {check['remedy']}"]
    return "\n".join(map(printable, lines))


def blind_scores(tasks: Mapping[str, Mapping[str, Any]]) -> str:
    tasks = {name: own for name, own in tasks.items() if "majority" in own}
    shown = [key for key in _GUESSERS if any(key in scores for scores in tasks.values())]
    rows = [[name, f"{own['items']:,}", *(percent(own.get(key)) for key in shown)] for name, own in tasks.items()]
    headers = ["task", "all items", *(_GUESSERS[key] for key in shown)]
    return f"What guessers score on the test items, out of 100:\n{table(rows, headers)}" if shown else ""
