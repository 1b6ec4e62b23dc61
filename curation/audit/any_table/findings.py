"""The findings about a table, in words for someone who has its columns and no manifest."""

from dataclasses import replace

from curation.audit.checks import run_checks
from curation.audit.evidence import Evidence
from curation.audit.finding import CHECKS, Finding
from curation.core.workspace.gates import Gates

_ADVICE = {
    "constant_answer": "`repair` evens the answers out. Else report this score beside every model's.",
    "text_shortcut": "If the task should need more than words, report a text-only score, or `repair --cure text`.",
    "metadata_shortcut": "Test on speakers who are not in training, or let `repair` even out each speaker's labels.",
    "choice_shortcut": "`repair` cures place and length. For the wording, write wrong choices that are as plausible.",
    "answer_in_prompt": "Reword these items, or leave them out with `repair --cure giveaways`.",
    "broken_items": "Correct these items, or let `repair` leave them out.",
    "duplicates": "`repair` keeps one of each.",
    "conflicting_duplicates": "Look at each set: an answer may be wrong, or the words alone may not decide it.",
    "official_leakage": "`repair` takes them out of the training split.",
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
    items = evidence.items
    needs: dict[str, str] = {}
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
            finding = replace(finding, remedy=_ADVICE.get(finding.gate, finding.remedy))
        elif finding.status == "skipped" and finding.gate in needs:
            finding = replace(finding, why_skipped=needs[finding.gate])
        reworded.append(finding)
    return reworded
