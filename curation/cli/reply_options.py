"""The options of `score` for replies in speech and video."""

from pathlib import Path

import click

from curation.cli.options import together

reply_options = together(
    click.option(
        "--measure-media/--no-measure-media",
        default=True,
        help="Measure the `audio` and `video` files that replies name. It loads several models.  [default: on]",
    ),
    click.option(
        "--speech-model",
        metavar="NAME",
        default="openai/whisper-small",
        show_default=True,
        help="The Whisper model that hears whether a reply's speech says its text.",
    ),
    click.option(
        "--models-folder",
        type=click.Path(exists=True, file_okay=False, path_type=Path),
        help="Look for that model and the face model here, before they are downloaded.",
    ),
    click.option(
        "--workers", type=click.IntRange(min=1), default=1, show_default=True, help="Processes that measure media."
    ),
    click.option(
        "--rating-pages", type=click.Path(path_type=Path), help="A new folder, for pages on which people rate replies."
    ),
    click.option("--raters", metavar="NAME,NAME", multiple=True, help="Each gets such a page."),
    click.option(
        "--rating-sample",
        type=click.IntRange(min=1),
        default=50,
        show_default=True,
        help="The replies of each task that they rate. The items are the same for every model.",
    ),
    click.option(
        "--ratings",
        multiple=True,
        type=click.Path(exists=True, path_type=Path),
        help="A file that a rater saved, or a folder of them. Can be repeated.",
    ),
)
