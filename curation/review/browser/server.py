"""Serve the app on this machine alone."""

import errno
import logging
import threading
import webbrowser
from collections.abc import Callable, Sequence
from pathlib import Path
from secrets import token_urlsafe
from typing import Any

from flask import Flask
from waitress import create_server

from curation.core.errors import InputError
from curation.core.progress import say
from curation.review.browser.app import make_app
from curation.review.browser.library import Library

PORT = 8765


def open_server(app: Flask, port: int | None) -> Any:
    """A server that listens, and answers once it is `run`. Without a `port`, the usual one or else any that is free."""
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # it warns whenever a request waits
    for tried in [PORT, 0] if port is None else [port]:
        try:
            return create_server(app, host="127.0.0.1", port=tried, threads=6)
        except OSError as error:
            if error.errno not in (errno.EADDRINUSE, errno.EACCES):
                raise
    raise InputError(f"Port {port} is in use or not allowed. Name another with --port, or leave that option out.")


def browse(
    release: str | Path | None,
    results: Sequence[str | Path],
    *,
    port: int | None,
    open_page: bool,
    announce: Callable[[str], None],
) -> None:
    """Until it is interrupted."""
    if release and Path(release).is_file():  # `browse scores.json`, in a workspace
        results = [release, *results]
        release = None
    # Other users of the machine can read the command that starts a browser, so its token works only once.
    token, single_use_token = token_urlsafe(24), token_urlsafe(24)
    server = open_server(make_app(Library(release, results), token, single_use_token if open_page else None), port)
    address = f"http://127.0.0.1:{server.effective_port}/?token="
    announce(address + token)
    say("Press Ctrl+C to stop.")
    if open_page:  # some browsers return only when they are closed
        threading.Thread(target=webbrowser.open, args=[address + single_use_token], daemon=True).start()
    server.run()
