"""A repair as text for a terminal."""

from curation.audit.checks import verdict_line
from curation.audit.repair.tables import Repair
from curation.audit.text import blind_scores
from curation.core.terminal import printable, table


def format_repair(repair: Repair) -> str:
    before, after = repair["before"], repair["after"]
    costs = [
        [
            cost["cure"],
            "yes" if cost["applied"] else "no",
            cost["does"],
            f"{cost['left_out']:,}",
            f"{cost['changed']:,}",
        ]
        for cost in repair["cures"]
        if cost["left_out"] or cost["changed"]
    ]
    blocks = [printable(before["reading"] or "")]
    blocks += [
        table(costs, ["cure", "applied", "what it does", "left out", "changed"], 3)
        if costs
        else "No cure changes anything."
    ]
    if moved := repair["moved_with_choices"]:
        blocks += [printable(f"Moved with the choices: {'; '.join(moved)}.")]
    for title, audit in (("Before", before), ("After", after)):
        lines = [f"{title}, with {audit['items']:,} items: {verdict_line(audit['gates'].values())}"]
        lines += [
            printable(f"  {audit['gates'][gate].upper()} {gate}: {text}")
            for gate, texts in audit["findings"].items()
            for text in texts
        ]
        blocks += ["\n".join([*lines, blind_scores(audit["tasks"])]).rstrip()]
    if repair["out"]:
        blocks += [printable(f"The table is in {repair['out']}, and every change is in {repair['ledger']}.")]
    else:
        blocks += ["Nothing was written. Add --out to write this, or choose the cures with --cure."]
    return "\n\n".join(blocks)
