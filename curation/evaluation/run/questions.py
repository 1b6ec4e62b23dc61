"""From an item to the request that a model gets. Nothing here reads an item's answer, its cues or its names."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import polars as pl

from curation.core.errors import InputError, suggest
from curation.core.io.text_files import read_text
from curation.core.tables import Row
from curation.evaluation.options import ShowingOptions
from curation.measures.clients.approval import unshared
from curation.measures.clients.exchange import Request
from curation.measures.clients.function import FunctionModel
from curation.measures.clients.options import ModelOptions
from curation.measures.clients.session import Session, connect
from curation.release.conventions import authors_notes, plain_prompt
from curation.release.reader import Release
from curation.tasks.kinds.base import TaskKind

MODALITIES = ["video", "audio", "transcript"]
_STEPS = (
    "Reason step by step before you answer. Number the steps, and keep each to one thing that you notice or conclude. "
    'Then write a last line that begins with "Answer:"'
)


@dataclass(frozen=True)
class Showing:
    """What a model is shown of each item, and in which form."""

    modalities: tuple[str, ...]
    words_without_media: bool = False  # an item that has no media is shown by its transcript
    prompting: str = "direct"  # or steps
    instruction: str | None = None  # the user's own, in place of ours
    frames: int | None = None  # None sends the video as a file
    frame_size: int = 512
    joined: bool = False  # the sound goes inside that file
    reads_prompt: bool = True  # a function may take none

    @classmethod
    def of(cls, chosen: ShowingOptions) -> "Showing":
        return cls(
            modalities=("video", "audio") if chosen.modalities is None else _parse_modalities(chosen.modalities),
            words_without_media=chosen.modalities is None,
            prompting=chosen.prompting,
            instruction=read_text(chosen.instruction).strip() if chosen.instruction else None,
            frames=None if chosen.video_file or chosen.video_with_sound else chosen.frames,
            frame_size=chosen.frame_size,
            joined=chosen.video_with_sound,
        )

    @property
    def about(self) -> Row:
        """For the record of a run."""
        picture = {"frames": self.frames or "file", "frame_size": self.frame_size}
        switches = {"words_without_media": self.words_without_media, "video_with_sound": self.joined}
        return {
            "modalities": list(self.modalities),
            "prompting": self.prompting,
            "instruction": self.instruction,
            **(picture if "video" in self.modalities else {}),
            **{name: True for name, is_on in switches.items() if is_on},
        }

    @property
    def media(self) -> list[str]:
        """The modalities that are files of the release."""
        return [name for name in self.modalities if name != "transcript"]

    def media_in(self, items: pl.DataFrame) -> list[str]:
        return [kind for kind in self.media if items[f"has_{kind}"].any()]

    def askable(self, items: pl.DataFrame) -> pl.DataFrame:
        """Without the items of which a published edition withholds something that is to be shown."""
        enough = [] if self.media else ["media"]
        return items.filter(pl.col("withheld").is_null() | pl.col("withheld").is_in(enough))

    def channels(self, item: Row) -> tuple[str, ...]:
        """The modalities that are chosen for this item."""
        has_media = item["has_video"] or item["has_audio"]
        return ("transcript",) if self.words_without_media and not has_media else self.modalities

    def shown(self, item: Row, channels: Collection[str] | None = None) -> list[str]:
        """The modalities that reach the model. A prompt that quotes the words shows them whatever is chosen."""
        chosen = {*(self.channels(item) if channels is None else channels)}
        if self.reads_prompt and _quotes_words(item):
            chosen.add("transcript")
        present = {"video": item["has_video"], "audio": item["has_audio"], "transcript": item["transcript"]}
        return [name for name in MODALITIES if name in chosen and present[name]]

    def text(self, item: Row, kind: TaskKind, channels: Collection[str] | None = None) -> str:
        adds_words = "transcript" in self.shown(item, channels) and not _quotes_words(item)
        words = f'The words spoken in the clip: "{item["transcript"]}"' if adds_words else None
        return "\n\n".join(filter(None, [words, plain_prompt(item), self._instruction(item, kind)]))

    def request(self, item: Row, kind: TaskKind, channels: Collection[str] | None = None) -> Request:
        """`item` holds the bytes of its `video` and `audio`, as `Release.with_media` gives it."""
        from curation.media.stills import spread_times  # needs the `eval` extra, which most exports do without

        shown = self.shown(item, channels)
        return Request(
            self.text(item, kind, channels),
            video=item["video"] if "video" in shown else None,
            times=spread_times(item["duration"] or 0, self.frames or 0),
            frame_size=self.frame_size,
            audio=item["audio"] if "audio" in shown else None,
            joined=self.joined,
        )

    def _instruction(self, item: Row, kind: TaskKind) -> str | None:
        if self.instruction or self.prompting == "direct":
            return self.instruction
        return authors_notes(item).steps or f"{_STEPS} and {kind.answer_line}"


def prepare(
    release: Release, items: pl.DataFrame, asking: ModelOptions, shown: ShowingOptions
) -> tuple[Session, Showing]:
    """Reach the model, and settle what it is shown. This stops where it may not, or cannot, be shown that."""
    showing = Showing.of(shown)
    if asking.local and not showing.frames:
        raise InputError("--local shows a model frames. To send the video as a file, use --endpoint or --function.")
    session = connect(asking, unshared_sources(release, showing.askable(items), showing))
    if isinstance(session.model, FunctionModel):
        showing = _for_function(session.model, showing, items)
    if (askable := showing.askable(items)).is_empty():
        raise InputError(f"{release.folder} withholds these items' media. Complete it with `mme-emotion hydrate`.")
    session.model.require(showing.media_in(askable))
    return session, showing


def unshared_sources(release: Release, items: pl.DataFrame, showing: Showing) -> list[str]:
    found = []
    for (source,), own in items.partition_by("source", as_dict=True).items():
        # A model's transcript is drawn from the sound, and is withheld with it.
        drawn = "transcript" in showing.modalities and (own["transcript_origin"] == "model").any()
        sources = {source: release.info.sources[source]}
        found += unshared(release.info.benchmark, sources, "media" if drawn or showing.media_in(own) else "annotations")
    return found


def _for_function(function: FunctionModel, showing: Showing, items: pl.DataFrame) -> Showing:
    """By default a function is shown what its parameters name."""
    showing = replace(showing, reads_prompt="prompt" in function.takes)
    if "video" in function.takes and "frames" not in function.takes:
        showing = replace(showing, frames=None)
    parameters = {"video": "frames" if showing.frames else "video", "audio": "audio", "transcript": "prompt"}
    if showing.joined and items["has_video"].all():
        parameters["audio"] = "video"
    if showing.words_without_media:
        named = {*function.takes, *(["video"] if "frames" in function.takes else [])}
        modalities = tuple(name for name in MODALITIES if parameters[name] in named)
        showing = replace(showing, modalities=modalities, words_without_media=False)
    # Predictions record what the model was shown, so nothing that the items have may be dropped on the way.
    for kind in [*showing.media_in(items), "transcript"]:
        if kind in showing.modalities and parameters[kind] not in function.takes:
            raise InputError(f"{function.place} has no parameter '{parameters[kind]}'. Add it, or change --modalities.")
    return showing


def _quotes_words(item: Row) -> bool:
    words = item["transcript"]
    # A word or two may stand in any prompt by chance, so they count only in quotation marks.
    return bool(words) and (words if len(words) > 15 else f'"{words}"') in item["prompt"]


def _parse_modalities(given: str | Sequence[str]) -> tuple[str, ...]:
    text = given if isinstance(given, str) else ",".join(given)
    names = set(re.findall(r"[^\s,+]+", text.lower())) - {"none"}
    if unknown := min(names - set(MODALITIES), default=None):
        raise InputError(f"--modalities: there is no '{unknown}'. {suggest(unknown, [*MODALITIES, 'none'])}")
    return tuple(name for name in MODALITIES if name in names)
