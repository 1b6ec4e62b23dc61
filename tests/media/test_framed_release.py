"""A crop and a channel last from recordings.csv to a reader's own hydrated copy."""

import numpy as np

import without_models
from curation.media.frames import read_frames
from curation.media.sound import read_wav
from curation.release.hydrate.restore import hydrate
from curation.release.reader import Release
from curation.release.shards import read_rows
from helpers import ffmpeg, write_rows


def test_hydrate_cuts_the_curators_crop_and_channel(bench, tmp_path, in_this_process):
    clips = [{"id": "a", "file": "a.mkv", "emotion": "sad"}]
    bench.add_source("lab", clips, license={"name": "terms", "share": "annotations"}).add_tasks(t={"media": "required"})
    folder = bench.root / "data" / "lab"
    picture, sound = "color=black:128x64:d=1,drawbox=64:0:64:64:white:fill", "aevalsrc=0.5*sin(2000*t)|0:d=1"
    ffmpeg("-f", "lavfi", "-i", picture, "-f", "lavfi", "-i", sound, "-c:a", "flac", folder / "a.mkv")
    write_rows(folder / "recordings.csv", [{"file": "a.mkv", "crop": "right", "channel": "right"}])
    without_models.build(bench.set(release={"version": "1.0.0", "publish_to": "out"}), "release").publish()

    (folder / "recordings.csv").unlink()  # the edition itself says what to cut
    edition = Release.open(bench.root / "out/study/1.0.0")
    assert hydrate(edition.folder, {"lab": folder}, out=tmp_path / "own", workers=1)["complete"]
    (row,) = read_rows(Release.open(tmp_path / "own").shards[0][2])
    frame = next(read_frames(row["video"]["bytes"]))[1]
    assert (frame.shape, frame.min() > 200, np.ptp(read_wav(row["audio"]["bytes"]))) == ((64, 64, 3), True, 0)
