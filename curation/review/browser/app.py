"""The app's addresses, and the rules that keep other web pages out."""

from contextlib import suppress
from importlib.resources import files
from typing import Any, Literal

import polars as pl
from flask import Flask, Response, abort, request, send_file
from pydantic import BaseModel, ValidationError

from curation.audit.page.options import Clip, options_for
from curation.core.errors import ClipError, InputError, MachineError
from curation.core.tables import CLIP, Row
from curation.review.browser.curator import Curator
from curation.review.browser.index import View
from curation.review.browser.library import Library, Snapshot
from curation.review.browser.playback import TYPES

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'; form-action 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
_SHARED = {"style.css": "curation.core.pages", "card.css": "curation.audit.page", "card.js": "curation.audit.page"}


class _Change(BaseModel):
    """Of one clip, or of all in a view."""

    clip: tuple[str, str] | None = None
    view: View | None = None
    total: int | None = None  # that the page showed for the view
    action: Literal["keep", "drop", "relabel"] | None = None
    question: str | None = None
    label: str | None = None
    reason: str | None = None


def make_app(library: Library) -> Flask:
    app = Flask(__name__)
    # A page elsewhere can point its own name at this machine, so only this machine's names are answered.
    app.config.update(TRUSTED_HOSTS=["127.0.0.1", "localhost"], MAX_CONTENT_LENGTH=100_000)
    app.json.sort_keys = False  # type: ignore[attr-defined]
    app.before_request(_refuse_other_pages)
    app.after_request(_with_headers)
    for error in (InputError, ClipError, MachineError, ValidationError, OSError):
        app.register_error_handler(error, _explained)
    _add_pages(app, library)
    _add_changes(app, library)
    return app


def _refuse_other_pages() -> None:
    own_origin = request.headers.get("Origin", request.host_url[:-1]) == request.host_url[:-1]
    own_site = request.headers.get("Sec-Fetch-Site", "none") in ("none", "same-origin")
    if request.path != "/" and not (own_origin and own_site):  # a link may lead to the page, which holds no data
        abort(403)


def _with_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    return response


def _explained(error: Exception) -> tuple[Row, int]:
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        return {"error": f"{'.'.join(map(str, first['loc']))}: {first['msg']}."}, 400
    return {"error": error.detail if isinstance(error, ClipError) else str(error)}, 400


def _asked_clip() -> Clip:
    source, _, clip_id = request.args.get("clip", "").partition("/")
    return source, clip_id


def _asked_view() -> View:
    return View.model_validate(request.args.to_dict())


def _matching(snapshot: Snapshot, view: View) -> pl.DataFrame:
    return snapshot.index.matching(view, snapshot.standing.rows, snapshot.found_by(view.finding))


def _add_pages(app: Flask, library: Library) -> None:
    @app.get("/")
    def page() -> Response:
        return app.send_static_file("index.html")

    @app.get("/shared/<name>")
    def shared(name: str) -> Response:
        return send_file(str(files(_SHARED[name]) / name)) if name in _SHARED else abort(404)

    @app.get("/api/about")
    def about() -> Row:
        snapshot, revision = library.snapshot, library.revision
        release, standing = snapshot.release, snapshot.standing
        return {
            "revision": revision,
            "title": f"{release.info.benchmark} {release.info.version}" if release else "No release yet",
            "decides": bool(library.curator),
            "unbuilt": standing.rows.filter(built=False).select(CLIP).n_unique(),
            "lost": len(library.curator.lost()) if library.curator and not standing.problem else 0,
            "problem": standing.problem,
            "models": list(snapshot.results),
            "remarks": [result.remark for result in snapshot.results.values() if result.remark],
            "measures": snapshot.index.measures,
        }

    @app.get("/api/revision")
    def revision() -> Row:
        return {"revision": library.revision}

    @app.get("/api/findings")
    def findings() -> list[Row]:
        return library.snapshot.findings()

    @app.get("/api/clips")
    def clips() -> Any:
        snapshot, view, first = library.snapshot, _asked_view(), max(request.args.get("first", 0, int), 0)
        around = _asked_clip() if "clip" in request.args else None
        return snapshot.index.listing(view, snapshot.standing.rows, snapshot.found_by(view.finding), first, around)

    @app.get("/api/clip")
    def clip() -> Row:
        return library.snapshot.card(_asked_clip())

    @app.get("/api/labels")
    def labels() -> list[Row]:
        """The labels that some clip of the view can be given."""
        snapshot, offers = library.snapshot, dict[str, Row]()
        for options in options_for(snapshot.catalog, _matching(snapshot, _asked_view())).values():
            for offer in options["relabel"]:
                known = offers.setdefault(offer["question"], {**offer, "choices": {}, "current": []})
                known["choices"] |= {choice["value"]: choice for choice in offer["choices"]}
        return [offer | {"choices": list(offer["choices"].values())} for offer in offers.values()]

    @app.get("/media/<any(video, audio):kind>")
    def media(kind: str) -> Response:
        snapshot, item = library.snapshot, request.args.get("item")
        if item:
            return send_file(snapshot.playback.of_item(item, kind), TYPES[kind])
        clip = snapshot.row(_asked_clip())
        items = snapshot.catalog.uses.filter(**{name: clip[name] for name in CLIP}).drop_nulls("id").sort("variant")
        if len(items) and (items["variant"][0] is None or not snapshot.workspace):
            # The release is at hand even where the cache was emptied; during a build it may not be.
            with suppress(*((InputError, OSError) if snapshot.workspace else ())):
                return send_file(snapshot.playback.of_item(items["id"][0], kind), TYPES[kind])
        return send_file(snapshot.playback.of_clip(clip, kind), TYPES[kind])


def _add_changes(app: Flask, library: Library) -> None:
    def curator() -> Curator:
        if not library.curator:
            raise InputError("This is a release without its workspace, so it takes no decisions.")
        return library.curator

    def clips_of(change: _Change, snapshot: Snapshot) -> pl.DataFrame:
        if change.clip:
            return snapshot.catalog.clips.slice(snapshot.index.number_of(change.clip), 1).select(CLIP)
        clips = _matching(snapshot, change.view or View())
        if len(clips) != change.total:
            raise InputError(f"The filter now holds {len(clips):,} clips. Nothing was written; look at them again.")
        return clips

    @app.post("/api/decide")
    def decide() -> Any:
        change, snapshot = _Change.model_validate(request.get_json()), library.snapshot
        asked = change.model_dump(include={"action", "question", "label", "reason"})
        return curator().decide(snapshot.catalog, clips_of(change, snapshot), asked)

    @app.post("/api/take-back")
    def take_back() -> Any:
        change = _Change.model_validate(request.get_json())
        return curator().take_back(clips_of(change, library.snapshot), change.action, change.question)

    @app.post("/api/undo/<change>")
    def undo(change: str) -> Row:
        curator().undo(change)
        return {}

    @app.post("/api/lost/<any(restore, forget):answer>")
    def lost(answer: str) -> Any:
        request.get_json()  # which no form of another page can send
        return curator().settle_lost(answer == "restore")
