"""The scores of replies' media as text for a terminal."""

from collections import defaultdict
from collections.abc import Iterator

from curation.core.errors import counted
from curation.core.terminal import printable, table
from curation.evaluation.reply_media.result import Mean, ReplyMedia

_TITLES = {
    "says_the_text": "says the text (0 to 1)",
    "dnsmos": "DNSMOS (1 to 5)",
    "lip_sync": "lip sync (-1 to 1)",
    "cpbd": "CPBD (0 to 1)",
    "ssim": "SSIM (-1 to 1)",
    "mos": "people: MOS (1 to 5)",
    "empathy": "people: empathy (1 to 5)",
    "similarity": "people: voice similarity (1 to 5)",
}


def format_reply_media(result: ReplyMedia | None) -> str:
    """Empty where there are no media."""
    if not result:
        return ""
    rows = [_row(name, mean) for name, mean in (result["measures"] | result["people"]).items()]
    scores = [table(rows, ["reply media", "mean", "95% interval", "replies"])] if rows else []
    return "\n".join([*scores, *map(printable, _notes(result))])


def _row(name: str, mean: Mean) -> list[str]:
    interval = "{:.2f} to {:.2f}".format(*mean["interval"]) if mean["interval"] else "-"
    return [_TITLES[name], "-" if mean["mean"] is None else f"{mean['mean']:.2f}", interval, f"{mean['replies']:,}"]


def _notes(result: ReplyMedia) -> Iterator[str]:
    for kind, counts in result["files"].items():
        tried = "" if counts["play"] is None else f"{counts['play']:,} play, {counts['broken']:,} broken, "
        faults = (f"{row['id']}: {row['faults'][kind]}" for row in result["items"] if kind in row["faults"])
        example = f" The first fault is in {first}." if (first := next(faults, None)) else ""
        yield f"The {kind} of {result['replies']:,} replies: {tried}{counts['missing']:,} missing.{example}"
    if (lag := result["lag"]) is not None:
        yield f"The sound comes {1000 * abs(lag):.0f} ms {'before' if lag < 0 else 'after'} the mouth (the median)."
    left_out, lacking = defaultdict(list), defaultdict(list)
    for name, mean in result["measures"].items():
        for why, count in mean.get("left_out", {}).items():
            left_out[why, count].append(name)
    for (why, count), names in left_out.items():
        yield f"Left out of {', '.join(names)}: {counted(count, 'item')}, as {why}."
    for name, why in result["not_computed"].items():
        lacking[why].append(name)
    yield from (f"Not computed: {', '.join(names)}; {why.rstrip('.')}." for why, names in lacking.items())
    if people := result["people"].values():
        ratings, raters = sum(mean.get("ratings", 0) for mean in people), max(mean.get("raters", 0) for mean in people)
        yield f"{counted(raters, 'rater')} gave {counted(ratings, 'rating')}."
    if folder := result.get("rating_pages"):
        yield f"Send each rater their folder in {folder}. Then score again, with --ratings for what they send back."
