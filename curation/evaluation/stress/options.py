"""The options of `stress`."""

from pydantic import DirectoryPath

from curation.core.options import Options, option

ITEMS, ITEMS_AT_ENDPOINT = 200, 50


class StressOptions(Options):
    conditions: tuple[str, ...] = option(
        (),
        "Try only this condition, or `all`. By default the usual ones, and those of plug-ins.",
        flag="--condition",
        metavar="NAME[=LEVEL]",
    )
    limit: int | None = option(
        None, f"Items of each task: by default {ITEMS_AT_ENDPOINT} at an endpoint, and else {ITEMS}.", ge=1
    )
    seed: int = option(0, "Decides the noise, the swaps and the order of the choices.")
    encoders: tuple[str, ...] = option(
        (), "In place of a model, a probe on this encoder, as in `baseline`.", flag="--encoder", metavar="NAME"
    )
    cues: tuple[str, ...] = option((), "In place of a model, a probe on this cue.", flag="--cue", metavar="NAME")
    workers: int = option(1, "Processes that encode for a probe.", ge=1)
    models_folder: DirectoryPath | None = option(
        None, "Look for the face model here, before it is downloaded.", metavar="DIRECTORY"
    )
