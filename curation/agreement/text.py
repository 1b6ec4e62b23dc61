"""One table's agreement as text for a terminal."""

from collections.abc import Iterator

from curation.agreement.human import SMALL_PANEL
from curation.core.tables import Row
from curation.core.terminal import percent, table

_RATERS_SHOWN = 15


def format_agreement(result: Row) -> str:
    parts = {
        "all items": result,
        "items that pass": result["kept"],
        **{f"class {label}": part for label, part in result["by_class"].items()},
        **{f"language {language}": part for language, part in result["by_language"].items()},
    }
    rows = [[name, f"{part['clips']:,}", f"{part['votes']:,}", *alpha_cells(part)] for name, part in parts.items()]
    blocks = [
        f"Read as {result['read_as']}.",
        table(rows, [f"{result['level']} alpha", "items", "votes", "alpha", "95% interval", "raw agreement"]),
        "\n".join([*_notes(parts), *_remarks(result)]),
        *_raters(result["raters"]),
    ]
    return "\n\n".join(filter(None, blocks))


def alpha_cells(part: Row) -> list[str]:
    alpha = "undefined" if part["alpha"] is None else f"{part['alpha']:.4f}"
    interval = "{:.3f} to {:.3f}".format(*part["interval"]) if part["interval"] else "-"
    return [alpha, interval, percent(part["raw_agreement"])]


def human_remark(human: Row) -> str:
    how = "the reserved raters" if human["reserved"] else "a vote kept out of the label and the filter"
    sentences = [f"{percent(human['score'])}% for {how}, over {human['clips']:,} clips."]
    if human.get("items") != human.get("task_items"):
        sentences.append(f"It stands for only {human['items']:,} of the task's {human['task_items']:,} items.")
    if human["small_panel"]:
        sentences.append(
            f"With so few raters ({human['raters']:g}, under {SMALL_PANEL}), this figure is too high; "
            "reserve a rater for it."
        )
    return " ".join(sentences)


def _notes(parts: dict[str, Row]) -> Iterator[str]:
    """Each note once, after the rows that it is about."""
    for note in dict.fromkeys(part["note"] for part in parts.values() if part["note"]):
        names = ", ".join(name for name, part in parts.items() if part["note"] == note)
        yield f"{names[0].upper()}{names[1:]}: {note}."


def _remarks(result: Row) -> Iterator[str]:
    for title, counts in (("Fail the filter", result["dropped"]), ("Difficulty", result["difficulty"])):
        if counts:
            yield f"{title}: " + ", ".join(f"{name} {count:,}" for name, count in counts.items()) + "."
    if result["human"]:
        yield f"Human score: {human_remark(result['human'])}"


def _raters(raters: list[Row]) -> Iterator[str]:
    shown = sorted(raters, key=lambda rater: not {*rater["flags"]} - {"too few answers"})[:_RATERS_SHOWN]
    rows = [
        [
            r["rater"],
            ", ".join(r["flags"]),
            r["toward"] or "-",
            percent(r["bias"]),
            percent(r["agreement"]),
            f"{r['answers']:,}",
        ]
        for r in shown
    ]
    if rows:
        yield table(rows, ["rater", "look into", "leans to", "by", "agrees with others", "answers"], text_columns=3)
    if len(raters) > len(shown):
        yield f"These are the {len(shown)} most doubtful of {len(raters):,} raters; --json has them all."
