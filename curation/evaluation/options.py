"""The options of `run`, `score`, `judge` and `export`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from pydantic import DirectoryPath

from curation.core.options import Options, option
from curation.generation.options import AvatarOptions

_WHISPER = "openai/whisper-small"


class TaskOptions(Options):
    split: str = option("test", "train, validation or test.")
    tasks: tuple[str, ...] = option((), "Only this task.", flag="--task", metavar="NAME")


class ItemOptions(TaskOptions):
    limit: int | None = option(None, "Only this many items of each task, for a trial.", ge=1)


class MatchOptions(TaskOptions):
    made_on: str | Path | None = option(
        None, "The release or lock that the predictions answer, if it is another version.", metavar="OLD"
    )
    only_answered: bool = option(False, "Leave out the items with no prediction, as after a trial.")


class ShowingOptions(Options):
    modalities: str | Sequence[str] | None = option(
        None,
        "What the model is shown: any of video, audio and transcript, joined by commas, or none. By default an item's "
        "picture and sound, and its words only if it has neither.",
    )
    prompting: Literal["direct", "steps"] = option(
        "direct", "The item's prompt alone, or with a request to reason step by step."
    )
    instruction: Path | None = option(None, "A text file whose words follow each prompt, in place of --prompting.")
    frames: int = option(8, "How many frames to show, spread over the clip.", ge=1, le=64)
    frame_size: int = option(512, "A frame's longest side, in pixels.", ge=32, le=4096)
    video_file: bool = option(False, "Send the picture as a silent video file, in place of frames.")
    video_with_sound: bool = option(False, "Send picture and sound together, as one video file.")


class SpokenOptions(AvatarOptions):
    reply: str | Sequence[str] = option("text", "speech or speech,video also has each reply in free text performed.")
    people: Path | None = option(None, "A table that gives listeners a voice or a portrait.")
    consent: str | None = option(None, "Who agreed to the use of those portraits and voices.")


class ReplyMediaOptions(Options):
    measure_media: bool = option(True, "Measure the `audio` and `video` files that replies name, with several models.")
    speech_model: str = option(_WHISPER, "The Whisper model that hears whether a reply says its text.", metavar="NAME")
    models_folder: DirectoryPath | None = option(
        None, "Look for that model and the face model here, before they are downloaded.", metavar="DIRECTORY"
    )
    workers: int = option(1, "Processes that measure media.", ge=1)
    rating_pages: Path | None = option(None, "A new folder, for pages on which people rate replies.")
    raters: tuple[str, ...] = option((), "Each gets such a page.", metavar="NAME,NAME")
    rating_sample: int = option(
        50, "The replies of each task that they rate. The items are the same for every model.", ge=1
    )
    ratings: tuple[Path, ...] = option((), "A file that a rater saved, or a folder of them.")


class JudgeOptions(ItemOptions, MatchOptions):
    rubric: str | None = option(
        None, "A built-in rubric, such as mme-emotion, or a YAML file. By default each task's own.", metavar="NAME|FILE"
    )
    alpha: float = option(0.5, "The weight of the answer (Rec-S) against the reasoning (Rea-S) in CoT-S.", ge=0, le=1)
    frames: int = option(
        10, "The most frames that the judge sees, at one a second. 0 suits a judge that reads only text.", ge=0, le=64
    )
    frame_size: int = option(512, "A frame's longest side, in pixels.", ge=32, le=4096)
    audio_model: str | None = option(
        None, "A model that describes the sound, in place of the release's audio cues.", metavar="NAME"
    )
    audio_endpoint: str | None = option(None, "Where that model is, if not at --endpoint.", metavar="URL")
    audio_key_variable: str | None = option(None, "The variable with its key, if not --key-variable.", metavar="NAME")
    authors_clues: bool = option(False, "Use MME-Emotion's own audio clues, most of which name the label.")
    json_schema: bool = option(False, "Have the server hold each verdict to its form; helps small judges.")
    speech_model: str = option(_WHISPER, "The Whisper model that hears whether a reply says its text.", metavar="NAME")
    ratings: Path | None = option(None, "A table of people's ratings, to compare the judge with.")
    rating_sheet: Path | None = option(None, "Write a CSV on which people can rate what the judge rated.")


class ExportOptions(ShowingOptions):
    format: Literal["chat", "preferences", "lmms-eval", "inspect", "mteb"] = option(
        "chat", "Conversations, pairs of a chosen and a rejected response, or tasks for a harness."
    )
    split: str | None = option(None, "train, validation or test. By default train, or test for a harness.")
    tasks: tuple[str, ...] = option((), "Only this task.", flag="--task", metavar="NAME")
    fold: int | None = option(None, "Only this fold. By default each fold gets a train and a test file.")
    text_only: bool = option(False, "For a text model: the same as --modalities transcript.")
