"""Write a page for each rater of the replies."""

import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

import polars as pl

from curation.core.digests import seeded_rank
from curation.core.errors import InputError
from curation.core.io.outputs import new_folder
from curation.core.io.rating_page.page import Trial, write_page
from curation.core.progress import bar
from curation.core.tables import Row
from curation.core.workspace.settings import SegmentSettings
from curation.evaluation.reply_media.people import ALONE, BESIDE_REFERENCE, FORMS, code_of
from curation.generation.reply_media.playback import LONGEST, read_speech
from curation.generation.reply_media.replies import Reply
from curation.media.cut import cut
from curation.media.mux import mux_video
from curation.media.sound import write_wav

_INSTRUCTIONS = "You read a conversation, and then hear the listener's reply. Rate that reply."
_SECOND_PART = " In a second part you hear two voices, and say how alike they are."


def write_rating_pages(
    folder: Path, raters: Sequence[str], replies: Sequence[Reply], items: pl.DataFrame, references: Mapping[str, Path]
) -> None:
    """`references` hold the reference replies' speech, by id."""
    spoken, about = [reply for reply in replies if reply.speech], {row["id"]: row for row in items.to_dicts()}
    if not spoken:
        raise InputError("--rating-pages: none of these replies has speech that plays, so there is nothing to rate.")
    with new_folder(folder, "--rating-pages") as new:
        (clips := new / ".clips").mkdir()
        trials: list[Trial] = []
        with bar("rating pages", len(spoken)) as progress:
            for reply in spoken:
                trials += _trials(reply, about[reply.id], references.get(reply.id), clips)
                progress.update()
        instructions = _INSTRUCTIONS + (_SECOND_PART if len(trials) > len(spoken) else "")
        for rater in raters:
            order = sorted(trials, key=lambda trial: (trial["form"], seeded_rank(rater, trial["code"])))
            write_page(new / rater, rater, FORMS, order, clips, instructions)
        shutil.rmtree(clips)


def _trials(reply: Reply, item: Row, reference: Path | None, clips: Path) -> list[Trial]:
    """Files are written anew: every browser plays them, and no tag of theirs names the model."""
    assert reply.speech
    code = code_of(reply, ALONE)
    write_wav(speech := clips / f"{code}.wav", read_speech(reply.files[reply.speech]))
    shown = _playable_video(reply, speech) if "video" in reply.files else speech
    trials = [Trial(code=code, form=ALONE, files={"The reply": shown.name}, text=_conversation(item))]
    if reference:
        code = code_of(reply, BESIDE_REFERENCE)
        write_wav(clips / f"{code}.wav", read_speech(reference))
        trials.append(Trial(code=code, form=BESIDE_REFERENCE, files={"Voice A": f"{code}.wav", "Voice B": speech.name}))
    return trials


def _playable_video(reply: Reply, speech: Path) -> Path:
    mp4, settings = speech.with_suffix(".mp4"), SegmentSettings(max_seconds=LONGEST)
    cut(reply.files["video"], (None, None), mp4, speech.with_name("unused.wav"), settings)
    if not reply.video_has_sound:
        mux_video(mp4.replace(mp4.with_name("silent.mp4")), speech, mp4)
    return mp4


def _conversation(item: Row) -> str:
    if not item["transcript"]:
        return item["prompt"] or ""
    earlier = [f"{turn['speaker'] or 'Someone'}: {turn['text']}" for turn in item["context"] or [] if turn["text"]]
    return "\n".join([*earlier, f"The speaker now says: {item['transcript']}"])
