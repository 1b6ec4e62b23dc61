"""Which channels each task needs, from the results of `stress`. The card, the audit and the paper all say it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from curation.core.errors import InputError, counted
from curation.core.io.text_files import read_json_file

FORMAT = 1  # of a result of `stress`
FOLDER = "stress"  # in a workspace
REMOVALS = {"sound": "muted", "picture": "blind", "words": "no_words"}
Result = Mapping[str, Any]


@dataclass(frozen=True)
class ChannelNeeds:
    """Of one task. Each score is the best that any of the models reached."""

    models: int
    best: float | None  # None where no model beats a blind guess
    chance: float
    words_alone: float | None
    without: dict[str, float]  # by channel
    needs: list[str]  # the channels that no model can lose without a real fall in its score
    has_media: bool

    @property
    def words_suffice(self) -> bool:
        """The words give nine tenths of the best lead over a blind guess, and no medium is shown to be needed."""
        if self.best is None or self.words_alone is None or not self.has_media or set(self.needs) - {"words"}:
            return False
        return self.words_alone - self.chance >= 0.9 * (self.best - self.chance)

    @property
    def sentence(self) -> str:
        models = counted(self.models, "model")
        if self.best is None:
            return f"Of {models} tried, none beats a blind guess, so it is not known which channels the task needs."
        parts = [f"Of {models} tried, the best scores {self.best:.1%}, and a blind guess {self.chance:.1%}."]
        if self.words_alone is not None:
            parts.append(f"Words alone reach {self.words_alone / self.best:.0%} of the best score.")
        parts += [f"Without the {name}, {score / self.best:.0%}." for name, score in self.without.items()]
        needed = " and the ".join(self.needs)
        return " ".join([*parts, f"The task needs the {needed}." if needed else "No channel is shown to be needed."])


def stress_files(workspace_root: Path) -> list[Path]:
    return sorted((workspace_root / FOLDER).glob("*.json"))


def read_stress_results(paths: Iterable[str | Path], fingerprint: str, skip_others: bool = False) -> list[Result]:
    """Those of the release with this fingerprint. A workspace keeps those of earlier builds, and skips them."""
    results: list[Mapping[str, Any]] = []
    for path in map(Path, paths):
        result = read_json_file(path)
        if not isinstance(result, dict) or result.get("command") != "stress":
            raise InputError(f"{path} is not a result of `mme-emotion stress`. Move it, or name another file.")
        if result["format"] > FORMAT:
            raise InputError(f"{path} has format {result['format']}, from a later mme-emotion. Upgrade this one.")
        if result["release"]["fingerprint"] == fingerprint:
            results.append(result)
        elif not skip_others:
            raise InputError(f"{path} is about other items than this release's. Run `mme-emotion stress` again.")
    return results


def channel_needs(results: Sequence[Result]) -> dict[str, ChannelNeeds]:
    """For each task that was stressed, and whose metric is a share."""
    by_task: dict[str, list[Result]] = {}
    for result in results:
        for name, task in result["tasks"].items():
            if task["is_share"] and task["chance"] is not None:
                by_task.setdefault(name, []).append(task)
    return {name: _needs(tried) for name, tried in by_task.items()}


def _needs(tried: list[Result]) -> ChannelNeeds:
    leader = max(tried, key=lambda task: (task["beats_guess"], task["score"]))
    words = [task["score"] for task in tried if task["channels"] == ["words"]]
    words += [task["conditions"]["words_only"]["score"] for task in tried if "words_only" in task["conditions"]]
    without, needs = {}, []
    for channel, removal in REMOVALS.items():
        scores = [task["score"] for task in tried if channel not in task["channels"]]
        scores += [task["conditions"][removal]["score"] for task in tried if removal in task["conditions"]]
        if fall := leader["conditions"].get(removal):
            without[channel] = max(scores)
            # The least fall that the leader's interval allows, which no other model may make up.
            if fall["real"] and fall["change"] < 0 and max(scores) <= leader["score"] + fall["interval"][1]:
                needs.append(channel)
    return ChannelNeeds(
        models=len(tried),
        best=leader["score"] if leader["beats_guess"] else None,
        chance=leader["chance"],
        words_alone=max(words, default=None),
        without=without,
        needs=needs,
        has_media=any(task["has_media"] for task in tried),
    )
