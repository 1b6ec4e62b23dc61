"""The app's addresses, and the rules that keep other programs and web pages out."""

from contextlib import suppress
from importlib.resources import files
from secrets import compare_digest
from typing import Any, Literal
from urllib.parse import urlencode
from uuid import uuid4

import polars as pl
from flask import Flask, Response, abort, redirect, request, send_file
from pydantic import BaseModel, TypeAdapter, ValidationError

from curation.audit.page.options import Clip, options_for
from curation.core.errors import ClipError, InputError, MachineError
from curation.core.tables import CLIP, Row
from curation.review.browser.curator import Curator, Outcome
from curation.review.browser.decisions_file import Decision
from curation.review.browser.index import View
from curation.review.browser.library import Library
from curation.review.browser.playback import TYPES

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'; form-action 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
_SHARED = {"style.css": "curation.core.pages", "card.css": "curation.audit.page", "card.js": "curation.audit.page"}
_WITHOUT_DATA = {"page", "shared", "static"}  # a link from anywhere may lead to these


class _Change(BaseModel):
    """Of one clip, of all in a view, or of one row of decisions.csv."""

    clip: tuple[str, str] | None = None
    view: View | None = None
    total: int | None = None  # that the page showed for the view
    row: Row | None = None
    action: Literal["keep", "drop", "relabel", "withdraw"] | None = None
    speaker: str = ""  # who withdraws
    question: str | None = None
    label: str | None = None
    reason: str | None = None
    confirmed: int = 0  # rows

    @property
    def decision(self) -> Decision:
        return TypeAdapter(Decision).validate_python(self.row)


def make_app(library: Library, token: str, single_use_token: str | None = None) -> Flask:
    """Either token in an address lets a browser in, by a cookie. A script can send `token` with each request."""
    app = Flask(__name__)
    # A page elsewhere can point its own name at this machine, so only this machine's names are answered.
    app.config.update(TRUSTED_HOSTS=["127.0.0.1", "localhost"], MAX_CONTENT_LENGTH=100_000)
    app.json.sort_keys = False  # type: ignore[attr-defined]
    _add_guard(app, token, single_use_token)
    app.after_request(_with_headers)
    for error in (InputError, ClipError, MachineError, ValidationError, OSError):
        app.register_error_handler(error, _explained)
    curator = Curator(library.workspace) if library.workspace else None
    _add_pages(app, library, curator)
    _add_media(app, library)
    _add_changes(app, library, curator)
    return app


def _add_guard(app: Flask, token: str, single_use_token: str | None) -> None:
    def gives(secret: str | None, given: str | None) -> bool:
        return bool(secret and given and compare_digest(secret.encode(), given.encode()))

    @app.before_request
    def guard() -> Any:
        nonlocal single_use_token
        cookie = f"mme-emotion-{request.host.partition(':')[2]}"  # the ports of one host share their cookies
        given = request.args.get("token")
        if is_first_use := gives(single_use_token, given):
            single_use_token = None
        if request.endpoint == "page" and given:
            # The token leaves the address, so that the address of a view can be shared.
            response = redirect(f"/?{urlencode({key: value for key, value in request.args.items() if key != 'token'})}")
            if is_first_use or gives(token, given):
                response.set_cookie(cookie, token, httponly=True, samesite="Strict")
            return response
        if request.endpoint in _WITHOUT_DATA:
            return None
        own_origin = request.headers.get("Origin", request.host_url[:-1]) == request.host_url[:-1]
        own_site = request.headers.get("Sec-Fetch-Site", "none") in ("none", "same-origin")
        if own_origin and own_site and gives(token, given or request.cookies.get(cookie)):
            return None
        return {"error": "Open the address that `mme-emotion browse` printed, and then this one again."}, 403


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


def _asked_view(library: Library) -> tuple[View, dict[str, str]]:
    """Without the parts of the address that cannot be followed, each of which gets a sentence."""
    asked, unknown = request.args.to_dict(), {}
    try:
        View.model_validate(asked)
    except ValidationError as error:
        unknown = {str(fault["loc"][0]): f"{fault['loc'][0]}: {fault['msg']}." for fault in error.errors()}
    view = View.model_validate({name: value for name, value in asked.items() if name not in unknown})
    index = library.current()[0].index
    unknown |= index.unknown_in(view)
    if "clip" in asked:
        try:
            index.number_of(_asked_clip())
        except InputError as error:
            unknown["clip"] = str(error)
    return View.model_validate(view.model_dump(exclude=set(unknown))), unknown


def _matching(library: Library, view: View) -> pl.DataFrame:
    snapshot, decided = library.current()
    return snapshot.index.matching(view, decided.rows, library.found_by(view.finding))


def _add_pages(app: Flask, library: Library, curator: Curator | None) -> None:
    run = uuid4().hex

    @app.get("/")
    def page() -> Response:
        return app.send_static_file("index.html")

    @app.get("/shared/<name>")
    def shared(name: str) -> Response:
        return send_file(str(files(_SHARED[name]) / name)) if name in _SHARED else abort(404)

    @app.get("/api/about")
    def about() -> Row:
        revision, (snapshot, decided) = library.revision, library.current()
        release, problem, reverted = snapshot.build.release, decided.problem, {}
        try:
            reverted = curator.reverted() if curator else {}
        except InputError as error:
            problem = str(error)
        remarks = [snapshot.build.remark, *(result.remark for result in snapshot.results.values())]
        return {
            "run": run,
            "revision": revision,
            "title": f"{release.info.benchmark} {release.info.version}" if release else "No release yet",
            "decides": bool(curator),
            "unbuilt": decided.rows.filter(built=False).select(CLIP).n_unique(),
            "reverted": len(reverted),
            "problem": problem,
            "mistakes": decided.mistakes,
            "models": list(snapshot.results),
            "remarks": list(filter(None, remarks)),
            "measures": snapshot.index.measures,
        }

    @app.get("/api/revision")
    def revision() -> Row:
        return {"revision": library.revision}

    @app.get("/api/findings")
    def findings() -> list[Row]:
        return library.findings()

    @app.get("/api/clips")
    def clips() -> Row:
        (snapshot, decided), (view, unknown) = library.current(), _asked_view(library)
        first, around = max(request.args.get("first", 0, int), 0), _asked_clip() if "clip" in request.args else None
        listing = snapshot.index.listing(view, decided.rows, library.found_by(view.finding), first, around)
        return {**listing, "unknown": unknown}

    @app.get("/api/clip")
    def clip() -> Row:
        snapshot, decided = library.current()
        return snapshot.card(_asked_clip(), decided, library.notes)

    @app.get("/api/labels")
    def labels() -> list[Row]:
        """The labels that some clip of the view can be given."""
        offers = dict[str, Row]()
        for options in options_for(library.current()[0].catalog, _matching(library, _asked_view(library)[0])).values():
            for offer in options["relabel"]:
                known = offers.setdefault(offer["question"], {**offer, "choices": {}, "current": []})
                known["choices"] |= {choice["value"]: choice for choice in offer["choices"]}
        return [offer | {"choices": list(offer["choices"].values())} for offer in offers.values()]


def _add_media(app: Flask, library: Library) -> None:
    @app.get("/media/<any(video, audio):kind>")
    def media(kind: str) -> Response:
        """Of a clip, or of one of its items as that task changes it."""
        snapshot = library.current()[0]
        clip, playback = snapshot.row(_asked_clip()), snapshot.playback
        if clip["hidden"]:
            raise InputError("It is withdrawn, so it does not play.")
        items = snapshot.catalog.uses.filter(**{name: clip[name] for name in CLIP}).drop_nulls("id").sort("variant")
        if (item := request.args.get("item", "")) in items["id"]:
            return send_file(playback.of_item(item, kind), TYPES[kind])
        if len(items) and (items["variant"][0] is None or not clip["path"]):
            # The release is at hand even where the cache was emptied; during a build it may not be.
            with suppress(*((InputError, OSError) if clip["path"] else ())):
                return send_file(playback.of_item(items["id"][0], kind), TYPES[kind])
        return send_file(playback.of_clip(clip, kind), TYPES[kind])


def _add_changes(app: Flask, library: Library, curator: Curator | None) -> None:
    if not curator:

        @app.post("/api/<path:_>")
        def refuse(_: str) -> Outcome:
            raise InputError("This is a release without its workspace, so it takes no decisions.")

        return

    def asked() -> _Change:
        return _Change.model_validate(request.get_json())  # which no form of another page can send

    def clips_of(change: _Change) -> pl.DataFrame:
        if change.clip:
            return pl.DataFrame([library.current()[0].row(change.clip)], dict.fromkeys(CLIP, pl.String))
        clips = _matching(library, change.view or View())
        if len(clips) != change.total:
            raise InputError(f"The filter now holds {len(clips):,} clips. Nothing was written; look at them again.")
        return clips

    @app.post("/api/decide")
    def decide() -> Any:
        change, build = asked(), library.current()[0].build
        clips = clips_of(change)
        if not change.action:
            raise InputError("A decision needs an action.")
        if change.action == "withdraw":
            sources = clips["source"].unique().sort().to_list()
            return curator.withdraw(build.catalog, sources, change.speaker, change.reason, change.confirmed)
        decision = change.model_dump(include={"action", "question", "label", "reason"})
        return curator.decide(build, clips, decision, change.confirmed)

    @app.post("/api/take-back")
    def take_back() -> Any:
        """One row, or all rows that name the view's clips. A speaker's row goes only by itself."""
        change = asked()
        if change.row:
            matter = change.decision.matter
            return curator.take_back(lambda decision: decision.matter == matter, change.confirmed)
        clips = {(source.lower(), clip_id) for source, clip_id in clips_of(change).iter_rows()}
        return curator.take_back(lambda decision: decision.clip in clips, change.confirmed)

    @app.post("/api/reason")
    def correct_reason() -> Any:
        change = asked()
        return curator.correct_reason(change.decision, change.reason)

    @app.post("/api/undo/<change>")
    def undo(change: str) -> Any:
        asked()
        return curator.undo(change)

    @app.post("/api/reverted/<any(restore, forget):answer>")
    def reverted(answer: str) -> Any:
        asked()
        return curator.settle_reverted(answer == "restore")
