"""The findings about a table, in words for someone who has its columns and no manifest."""

from dataclasses import replace

from curation.audit.any_table.items import Columns, Table
from curation.audit.finding import CHECKS, Finding

_COPIES = ["duplicates", "conflicting_duplicates", "official_leakage"]
_ADVICE = {
    "constant_answer": "Report this score beside every model's, or sample the answers evenly.",
    "text_shortcut": "If the task should need more than its words, report a text-only baseline or drop such items.",
    "metadata_shortcut": "Test on speakers who are not in training, or give each speaker the same mix of labels.",
    "choice_shortcut": None,  # the check's own
    "answer_in_prompt": "Reword these items, or leave them out.",
    "broken_items": None,
    "duplicates": "Keep one of each.",
    "conflicting_duplicates": "Look at each set: an answer may be wrong, or the words alone may not decide it.",
    "official_leakage": "Take them out of the training split, or report the score without them too.",
    "overlap": "Say so with your results: a model may know the person, and not the emotion.",
    "imbalance": "Report macro F1 or the mean of the classes' recalls beside accuracy.",
    "few_items": "Give an interval with each score.",
}
_TITLES = {
    "official_leakage": "Items are repeated across splits",
    "duplicates": "A task holds an item twice",
    "conflicting_duplicates": "Repeated items have different answers",
    "metadata_shortcut": "The speaker or the length predicts the label",
    "overlap": "Splits share speakers or files",
}


def for_table(findings: list[Finding], table: Table, named: Columns) -> list[Finding]:
    """Without the gates that only a build can trip. One that lacks a column says which option names it."""
    lacks = {
        "--text or --prompt": [] if named.text or named.prompt else ["text_shortcut", "answer_in_prompt"],
        "--speaker or --media": [] if named.speaker or named.media else ["metadata_shortcut", "overlap"],
        "--choices": [] if named.choices else ["choice_shortcut"],
        "--media": [] if table.compared else _COPIES,
    }
    needs = {gate: f"add {options}" for options, gates in lacks.items() for gate in gates}
    if table.evidence.items["split"].n_unique() == 1:
        needs |= dict.fromkeys(["official_leakage", "overlap"], "all items are in one split; --split names its column")
    reworded = []
    for finding in findings:
        if finding.gate in _ADVICE or finding.gate in CHECKS.plugin_of:
            finding = replace(finding, trouble=_TITLES.get(finding.gate, finding.trouble))
            if finding.faults:
                finding = replace(finding, remedy=_ADVICE.get(finding.gate) or finding.remedy)
            elif finding.gate in needs and finding.status != "off":
                finding = replace(finding, status="skipped", why_skipped=needs[finding.gate])
            reworded.append(finding)
    return sorted(reworded, key=lambda finding: finding.status in ("skipped", "off"))
