"""The findings about a table, in words for someone who has its columns and no manifest."""

from dataclasses import replace

from curation.audit.checks import run_checks
from curation.audit.evidence import Evidence
from curation.audit.finding import CHECKS, Finding
from curation.core.workspace.gates import Gates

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


def table_findings(evidence: Evidence, gates: Gates) -> list[Finding]:
    """Without the gates that only a build can trip. One that lacks a column says which option names it."""
    items, needs = evidence.items, {}
    if all(scores["without_words"] == scores["items"] for scores in evidence.scores.values()):
        needs |= dict.fromkeys(["text_shortcut", "answer_in_prompt"], "add --text or --prompt")
    if not items["speaker"].count():
        needs |= dict.fromkeys(
            ["overlap"] if items["duration"].count() else ["metadata_shortcut", "overlap"], "add --speaker"
        )
    if items["split"].n_unique() == 1:
        needs |= dict.fromkeys(["official_leakage", "overlap"], "all items are in one split; --split names its column")
    wanted = [*_ADVICE, *CHECKS.plugin_of, *(["words_suffice"] if evidence.stress else [])]
    reworded = []
    for finding in run_checks(evidence, gates, only=wanted):
        finding = replace(finding, trouble=_TITLES.get(finding.gate, finding.trouble))
        if finding.faults:
            finding = replace(finding, remedy=_ADVICE.get(finding.gate) or finding.remedy)
        elif finding.status == "skipped" and finding.gate in needs:
            finding = replace(finding, why_skipped=needs[finding.gate])
        reworded.append(finding)
    return reworded
