"""Measure a finished build's transcripts and cues against what the corpora know.

python benchmarks/cue_quality.py WORKSPACE
"""

import sys
from pathlib import Path

import jiwer
import polars as pl
from sklearn.metrics import balanced_accuracy_score

from curation.core import tables
from curation.evaluation.classifiers import predict_from_cues
from curation.measures.speech.languages import normalise


def word_error_rate(clips: pl.DataFrame) -> float:
    """The recogniser never sees the corpus's text. A clip in which it heard nothing counts as all deletions."""
    spoken = clips.filter(pl.col("has_audio") & pl.col("text").is_not_null())
    pairs = [
        (normalise(text, "en"), normalise(heard or "", "en")) for text, heard in spoken.select("text", "heard").rows()
    ]
    return float(jiwer.wer([text for text, _ in pairs if text], [heard for text, heard in pairs if text]))


def acted_recall(clips: pl.DataFrame, build: Path) -> float:
    """Unweighted recall of the acted emotion from the audio cues, in five folds of unseen speakers."""
    acted = tables.LABELS.read(build).filter(question="emotion", origin="acted")
    items = clips.join(acted, on=tables.CLIP).with_columns(group="speaker")
    predicted = predict_from_cues(items, kinds=("audio",))
    return float(balanced_accuracy_score(items["answer"].list.first(), [answer[0] for answer in predicted]))


def main(workspace: Path) -> None:
    build = workspace / "build"
    for (source,), clips in sorted(
        tables.measured_clips(build).drop_nulls("duration").collect().partition_by("source", as_dict=True).items()
    ):
        print(f"{source}: {len(clips)} clips")
        print(f"  word error rate {word_error_rate(clips):.1%}; nothing heard in {clips['heard'].null_count()}")
        faces = clips["visual_measures"].struct.field("face_share").drop_nulls()
        if len(faces):
            print(
                f"  a face in {(faces > 0).sum()} of {len(faces)} clips; in half the frames of {(faces >= 0.5).sum()}"
            )
        if source == "crema-d":
            print(f"  unweighted recall of the acted emotion {acted_recall(clips, build):.1%}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
