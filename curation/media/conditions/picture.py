"""Changes to the picture."""

from curation.media.conditions.declaration import Stimulus, condition, require_level

_PASS_MARK = 0.9


@condition(changes="picture", title="the picture is black")
def blind(stimulus: Stimulus) -> Stimulus:
    """Black frames keep the request's form, so a model that needs a picture can still answer."""
    return stimulus.with_picture_filter("drawbox=color=black:thickness=fill", preset="ultrafast")


@condition(changes="picture", levels=[0.5, 2], title="the picture is blurred by {level}% of its height")
def blur(stimulus: Stimulus, percent: float) -> Stimulus:
    """The level is the Gaussian's sigma."""
    from curation.media.conditions.filters import picture_size

    require_level(percent, 0, 50, "The blur in percent of the height")
    _, height = picture_size(stimulus.video or b"")
    return stimulus.with_picture_filter(f"gblur=sigma={percent * height / 100}")


@condition(changes="picture", levels=[0.5, 0.2], title="the brightness is {level} of its own", pass_mark=_PASS_MARK)
def darkness(stimulus: Stimulus, share: float) -> Stimulus:
    require_level(share, 0, 1, "The share of the brightness")
    return stimulus.with_picture_filter(f"colorchannelmixer=rr={share}:gg={share}:bb={share}")


@condition(changes="picture", levels=[38, 48], title="the picture is coded at CRF {level}", pass_mark=_PASS_MARK)
def compression(stimulus: Stimulus, factor: float) -> Stimulus:
    require_level(factor, 0, 51, "H.264's constant rate factor")
    return stimulus.with_picture_filter("null", crf=factor)


@condition(changes="picture", levels=[1], title="the picture changes only {level} times a second")
def fewer_frames(stimulus: Stimulus, rate: float) -> Stimulus:
    """Each frame that stays is held, so the video keeps its length."""
    require_level(rate, 0.01, 25, "The number of frames in a second")
    return stimulus.with_picture_filter(f"fps={rate}:round=up,fps=25,trim=duration={stimulus.duration}")
