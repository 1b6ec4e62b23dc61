"""The condition that hides faces. It lies here because it needs the face model."""

from io import BytesIO

import numpy as np

from curation.media.conditions.declaration import Stimulus, condition

_PER_SECOND = 4
_COVER = 1.6  # times a face's height, since it moves between two looks


@condition(changes="picture", title="the faces are hidden")
def hidden_face(stimulus: Stimulus) -> Stimulus | None:
    """A grey square covers each face. A clip in which none is found is skipped."""
    from PIL import Image

    from curation.measures.cues.face_model import face_model_path, fetch_face_model
    from curation.measures.cues.faces import FaceFinder
    from curation.media.stills import spread_times, stills

    fetch_face_model(stimulus.models_folder)
    finder = FaceFinder(face_model_path(stimulus.models_folder))
    times = spread_times(stimulus.duration, max(1, round(stimulus.duration * _PER_SECOND)))
    squares = []
    for time, jpeg in zip(times, stills(stimulus.video or b"", times, 1280), strict=False):
        during = f"enable='between(t,{time - 1 / _PER_SECOND:.3f},{time + 1 / _PER_SECOND:.3f})'"
        for face in finder.find(time, np.array(Image.open(BytesIO(jpeg)).convert("RGB"))):
            side = _COVER * face.size
            place = f"x=ih*{face.x - side / 2:.3f}:y=ih*{face.y - side / 2:.3f}:w=ih*{side:.3f}:h=ih*{side:.3f}"
            squares.append(f"drawbox={place}:color=gray:thickness=fill:{during}")
    return stimulus.with_picture_filter(",".join(squares)) if squares else None
