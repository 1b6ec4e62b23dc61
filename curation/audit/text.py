"""An audit as text for a terminal."""

from collections import defaultdict
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from curation.audit.finding import Cure
from curation.core.terminal import percent, printable, table

if TYPE_CHECKING:
    from curation.audit.benchmark import Audit, CheckResult

_HEADLINES = {"fail": "Failed", "warn": "Passed, with warnings", "pass": "Passed"}
_GUESSERS = {"chance": "chance", "majority": "constant", "metadata": "metadata", "text": "words", "choices": "choices"}


def touched(share: float) -> str:
    """Rounding never makes some look like none, or like all."""
    amount = "under 1%" if share < 0.01 else "all" if share == 1 else f"{min(share, 0.99):.0%}"
    return f"touches {amount} of the items" if share else ""


def format_audit(audit: "Audit") -> str:
    blocks = [f"{_HEADLINES[audit['verdict']]}."]
    blocks += [printable(audit["reading"])] if audit["reading"] else []
    blocks += [_finding(check, audit["findings"][check["gate"]]) for check in audit["checks"] if _found(check, audit)]
    blocks += [_blind_scores(audit["tasks"])]
    if sweep := [f"  {task}: {row['text']}" for task, rows in audit["sweep"].items() for row in rows]:
        blocks += ["\n".join(["What a stricter threshold of agreement would keep:", *map(printable, sweep)])]
    for status, title in (("pass", "Not found"), ("skipped", "Not checked"), ("off", "Turned off")):
        by_reason = defaultdict(list)
        for check in audit["checks"]:
            if check["status"] == status:
                by_reason[check["why_skipped"]].append(check["gate"])
        lines = [", ".join(gates) + (f" ({why})" if why else "") for why, gates in by_reason.items()]
        if lines:
            blocks += [f"{title}: {lines[0]}." if len(lines) == 1 else "\n  ".join([f"{title}:", *lines])]
    return "\n\n".join(filter(None, blocks))


def _found(check: "CheckResult", audit: "Audit") -> bool:
    return check["gate"] in audit["findings"]


def _finding(check: "CheckResult", faults: list[str]) -> str:
    share = f" ({touched(check['share'])})" if check["share"] else ""
    lines = [f"{check['status'].upper()} {check['gate']}: {check['trouble']}{share}", *(f"  {f}" for f in faults)]
    if check["cure"]:
        cure = Cure(**check["cure"])
        lines += [f"  {cure.summary}", *(f"    {line}" for line in cure.lines.splitlines())]
    elif check["remedy"]:
        lines += [f"  > {check['remedy']}"]
    return "\n".join(map(printable, lines))


def _blind_scores(tasks: Mapping[str, Mapping[str, Any]]) -> str:
    tasks = {name: {"chance": own.get("random"), **own} for name, own in tasks.items() if "majority" in own}
    shown = [key for key in _GUESSERS if any(key in scores for scores in tasks.values())]
    rows = [[name, f"{own['items']:,}", *(percent(own.get(key)) for key in shown)] for name, own in tasks.items()]
    headers = ["task", "all items", *(_GUESSERS[key] for key in shown)]
    return f"What guessers score on the test items, out of 100:\n{table(rows, headers)}" if shown else ""
