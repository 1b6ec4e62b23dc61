"""A release of somebody's table."""

import numpy as np
import polars as pl
import pytest
import soundfile

from curation import InputError
from curation.core.digests import file_digest
from curation.evaluation.verify.check import verify_release
from curation.release.imported import write_imported
from curation.release.reader import Release

KINDS = {"All": "single", "a/b 情": "single"}
ITEMS = pl.DataFrame(
    {
        "task": ["All", "All", "a/b 情"],
        "split": ["train", "test", "test"],
        "clip_id": ["q1", "q2", "q1"],
        "prompt": ["Why?", "How?", "When?"],
        "choices": [["fear", "joy"], ["slowly", "fast", "never"], ["now", "later"]],
        "answer": [["joy"], ["never"], ["now"]],
    }
)


def test_an_imported_table_is_a_sound_release_with_its_own_ids_choices_and_media(tmp_path):
    soundfile.write(wav := tmp_path / "sad.wav", np.sin(np.arange(16_000) / 9) / 2, 16_000)
    items = ITEMS.with_columns(
        audio=pl.Series([str(wav), None, None]), duration=1, media_sha256=pl.lit(file_digest(wav))
    )
    first = write_imported(tmp_path / "out", items.head(2), benchmark="My bench", kinds={"All": "single"})
    release = write_imported(tmp_path / "out", items, benchmark="My bench", kinds=KINDS)
    assert release.info == Release.open(tmp_path / "out").info != first.info
    assert {name: task.title for name, task in release.info.tasks.items()} == {"All-2": "All", "a-b": "a/b 情"}
    assert release.items.select("clip_id", "choices", "answer").equals(ITEMS.select("clip_id", "choices", "answer"))
    assert [row["audio"] for row in release.with_media(release.items, ["audio"])] == [wav.read_bytes(), None, None]
    assert verify_release(release.folder)["decoded"] == 1
    with pytest.raises(InputError, match="holds another release"):
        write_imported(tmp_path / "out", items, benchmark="another", kinds=KINDS)
    with pytest.raises(InputError, match="2 items share their id with another item of their task: q1, q1"):
        write_imported(tmp_path / "new", ITEMS.with_columns(clip_id=pl.lit("q1")), benchmark="b", kinds=KINDS)
