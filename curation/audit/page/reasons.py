"""The ledger's reasons in plain words."""

import re

from curation.tasks.screening.gates import GATES

_WORDS = {
    "no_media": "Its file is not in your copy of the corpus",
    "no_row": "No row of the corpus names this file",
    "other_copy": "Another file of the same clip is used",
    "git_lfs_pointer": "The file is a Git LFS pointer, and was never downloaded",
    "votes_without_clip": "It has votes, and the corpus has no such clip",
    "not_a_clip": "The file is not one of the corpus's clips",
    "unclear_name": "The file's name does not tell which clip it is",
    "no_consent": "The person has not consented",
    "link_unfetched": "Its link was not fetched yet",
    "link_failed": "Its link failed, and may work later",
    "link_removed": "The video behind its link was removed",
    "link_private": "The video behind its link needs a login, or is blocked here",
    "link_unsupported": "Its link leads to no single video",
    "no_label": "It has no label for this task",
    "not_shortlisted": "It was not needed to fill a quota, so it was not processed",
    "unreadable_media": "The file cannot be opened",
    "damaged_media": "The file is damaged",
    "empty_span": "Its start and end hold nothing between them",
    "span_outside_media": "Its start or end lies outside the file",
    "over_length_limit": "It is longer than `segment.max_seconds`",
    "too_large": "The picture is too large",
    "broken_clock": "The times in the file are wrong",
    "no_such_channel": "The file lacks the sound channel that was asked for",
    "cut_into_clips": "It is a long recording, which was cut into clips",
    "no_speech": "No speech was found in it",
    "no_such_voice": "The participant's voice was not found in it",
    "timed_out": "Work on it took too long",
    "crashed": "Work on it crashed",
    "step_failed": "A step of the build failed on it",
    "duplicate": "It is a copy of another clip",
    "duplicate_other_label": "It is a copy of a clip that has another label",
    "curator_dropped": "The curator dropped it",
    "reply_withdrawn": "The reply that answers it was dropped",
    "tie": "The votes are tied",
    "abstained": "Too many of its raters could not tell",
    "too_few_raters": "Too few people rated it",
    "no_majority": "No label has enough votes",
    "low_share": "Too few of its raters agree",
    "low_probability": "Its likeliest label is not likely enough",
    "low_overlap": "Its raters' labels overlap too little",
    "wide_spread": "Its ratings lie too far apart",
    "opposed_votes": "Its ratings lie on opposite sides of the scale",
    "outvoted": "Another label has as many votes, once labels are merged",
    "no_votes": "Nobody has rated it",
    "label_dropped": "The task does not use its label",
    "over_quota": "The task's quota was full",
    "class_balance": "Its class already had as many clips as the rarest",
    "no_corpus_text": "The prompt needs a text, and the corpus gives none",
    "variant_impossible": "It lacks the sound or picture that the task changes",
    "other_split": "It is in a split of the corpus that the task does not use",
    "other_corpus": "It is in a part of the source that the task does not use",
    "no_official_split": "The corpus puts it in no split",
    "no_official_fold": "The corpus puts it in no fold",
    "other_speaker": "No split names its speaker",
    "where_false": "It does not meet the task's rule",
    "where_unknown": "The task's rule reads a value that it lacks",
    "shortcut": "With it, guessing would score too well",
    "was_in_test": "It was a test clip in the last version, so it cannot be trained on",
    "no_task": "No task uses its source",
}
# Their details are a decoder's words or the manifest's, and add nothing to the sentence above for a reader.
_TECHNICAL = {"no_media", "no_row", "unreadable_media", "damaged_media", "crashed", "label_dropped", "no_task"}
_BEYOND = re.compile(r"^([\d.]+) [<>] ([\d.]+) \(.*\)$")  # a threshold, with votes that the card draws


def in_words(reason: str) -> str:
    if reason in GATES and reason not in _WORDS:
        return GATES[reason].title.replace("Clips that are", "It is").replace(" their ", " its ")
    return _WORDS.get(reason, reason.replace("_", " ").capitalize()).replace("`", "")


def plain_detail(reason: str, detail: str | None) -> str:
    """The deciding value, where it needs no explaining. The ledger and `explain` give them all."""
    return "" if reason in _TECHNICAL else _BEYOND.sub(r"\1, where the limit is \2", detail or "").replace("`", "")
