"""What the harnesses that ask a model share: each task's items as JSON Lines, and the hooks that score them."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from shutil import copyfile

import polars as pl

from curation.core.tables import Row
from curation.evaluation.examples import save_media
from curation.evaluation.metrics.answers import Answers
from curation.evaluation.run.questions import Showing
from curation.evaluation.scored import Scored
from curation.measures.clients.exchange import Request
from curation.release.reader import Release

HOOKS = "mme_emotion_hooks"
COPIED = Path(__file__).with_name("copied")


@dataclass(frozen=True)
class TaskExport:
    """One task's items, on their way into a new folder."""

    release: Release
    location: str  # of the release, as `score` will be told it
    items: pl.DataFrame
    showing: Showing
    folder: Path

    @property
    def task(self) -> str:
        return str(self.items["task"][0])

    @property
    def name(self) -> str:
        return f"{self.release.info.benchmark}_{self.task}"

    @property
    def fingerprint(self) -> str:
        return self.release.info.tasks[self.task].splits[self.items["split"][0]].fingerprint

    @cached_property
    def gold(self) -> Scored:
        answers = Answers.of(self.release.info.tasks[self.task], self.items, self.items["answer"].to_list())
        return Scored(answers, self.items["group"])

    @property
    def metrics(self) -> dict[str, bool]:
        """Each with whether higher is better. The main one is first."""
        declared = self.gold.scores.declared
        return {name: declared[name].higher_is_better for name in [self.gold.metric, *declared]}

    def write_items(self, file: str, media: "MediaFields") -> None:
        """The model gets the same text and media as from `run`."""
        kind = self.release.info.tasks[self.task].rules
        scoring = {"release": self.location, "split": self.items["split"][0], "metrics": list(self.metrics)}
        lines = {}
        for item in self.release.with_media(self.items, self.showing.media):
            request = self.showing.request(item, kind)
            # The harness hands the media on, and nothing here sees whether its model takes them.
            record = {"task": self.task, "item_digest": item["digest"], "shown": self.showing.shown(item)}
            record |= {"unconfirmed": list(request.media)} if request.media else {}
            lines[item["id"]] = {
                "id": item["id"],
                "text": request.text,
                **media(self, request),
                "target": "; ".join(item["answer"]),
                # As text: `datasets` takes a column's type from its first rows.
                "record": json.dumps(record),
                "scoring": json.dumps(scoring),
            }
        # In the order of their ids, so that a harness's --limit takes the same items as ours.
        (self.folder / file).write_text("".join(json.dumps(lines[id_]) + "\n" for id_ in sorted(lines)))
        copyfile(COPIED / "hooks.py", self.folder / f"{HOOKS}.py")

    def save(self, content: bytes | None, kind: str) -> str:
        return save_media(content, kind, self.folder) if content else ""


MediaFields = Callable[[TaskExport, Request], Row]
