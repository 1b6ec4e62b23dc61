"""What a model is shown of an item. Nothing here reads its answer, its cues or its names."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from curation.core.errors import InputError, suggest
from curation.core.io.text_files import read_text
from curation.core.tables import Row
from curation.release.conventions import authors_notes, plain_prompt
from curation.tasks.kinds.base import TaskKind

MODALITIES = ["video", "audio", "transcript"]
_PROMPTINGS = ["direct", "steps"]
_STEPS = (
    "Reason step by step before you answer. Number the steps, and keep each to one thing that you notice or conclude. "
    'Then write a last line that begins with "Answer:"'
)


@dataclass(frozen=True)
class Showing:
    modalities: tuple[str, ...]
    prompting: str = "direct"  # or steps
    instruction: str | None = None  # the user's own, in place of ours

    @classmethod
    def of(cls, modalities: str | Sequence[str], prompting: str, instruction: str | Path | None) -> "Showing":
        """From the options of a command. `instruction` is a file."""
        if prompting not in _PROMPTINGS:
            raise InputError(f"--prompting: there is no '{prompting}'. {suggest(prompting, _PROMPTINGS)}")
        names = parse_modalities(modalities if isinstance(modalities, str) else ",".join(modalities))
        return cls(names, prompting, read_text(Path(instruction)).strip() if instruction else None)

    @property
    def media(self) -> list[str]:
        """The modalities that are files of the release."""
        return [name for name in self.modalities if name != "transcript"]

    def askable(self, items: pl.DataFrame) -> pl.DataFrame:
        """Without the items of which a published edition withholds something that is to be shown."""
        enough = [] if self.media else ["media"]
        return items.filter(pl.col("withheld").is_null() | pl.col("withheld").is_in(enough))

    def question(self, item: Row) -> str:
        adds_words = "transcript" in self.modalities and item["transcript"] and not _quotes_words(item)
        words = f'The words spoken in the clip: "{item["transcript"]}"\n\n' if adds_words else ""
        return words + plain_prompt(item)

    def text(self, item: Row, kind: TaskKind) -> str:
        return "\n\n".join(filter(None, [self.question(item), self._instruction(item, kind)]))

    def shown(self, item: Row) -> list[str]:
        """The modalities that reach the model. A prompt that quotes the words shows them whatever is chosen."""
        present = {"video": item["has_video"], "audio": item["has_audio"], "transcript": item["transcript"]}
        chosen = [*self.modalities, "transcript"] if _quotes_words(item) else self.modalities
        return [name for name in MODALITIES if name in chosen and present[name]]

    def _instruction(self, item: Row, kind: TaskKind) -> str | None:
        if self.instruction or self.prompting == "direct":
            return self.instruction
        return authors_notes(item).steps or f"{_STEPS} and {kind.answer_line}"


def _quotes_words(item: Row) -> bool:
    words = item["transcript"]
    # A word or two may stand in any prompt by chance, so they count only in quotation marks.
    return bool(words) and (words if len(words) > 15 else f'"{words}"') in item["prompt"]


def parse_modalities(text: str) -> tuple[str, ...]:
    names = set(re.findall(r"[^\s,+]+", text.lower())) - {"none"}
    if unknown := min(names - set(MODALITIES), default=None):
        raise InputError(f"--modalities: there is no '{unknown}'. {suggest(unknown, [*MODALITIES, 'none'])}")
    return tuple(name for name in MODALITIES if name in names)
