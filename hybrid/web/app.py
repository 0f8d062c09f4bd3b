"""The editor's addresses."""

import hashlib
import secrets
import shlex
from bisect import bisect_left, bisect_right
from collections import Counter
from typing import Annotated, Any

from fastapi import APIRouter, Depends, FastAPI, HTTPException, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, PlainTextResponse, Response
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException as Failure

from hybrid.errors import HybridError
from hybrid.formats.images import open_image
from hybrid.logic.vocabulary import complete
from hybrid.web.drafts import MAX_TEXT, Version
from hybrid.web.figures import encoded
from hybrid.web.gallery import ORDERS, PAGE, VIEWS, Item, Selection
from hybrid.web.guards import Guard
from hybrid.web.pages import STATIC, render
from hybrid.web.review import review
from hybrid.web.workshop import Outcome, Workshop

SIDES = {"small": 280, "large": 1200}
MOST_WORDS = 60
EXAMPLES = 6

router = APIRouter()
_RUN = secrets.token_hex(4)
"""In the address of each image, as an index may mean another image after a restart."""


def create_app(workshop: Workshop) -> FastAPI:
    """The editor, as an ASGI application."""
    app = FastAPI(openapi_url=None)
    app.state.workshop = workshop
    app.include_router(router)
    app.mount("/static", StaticFiles(directory=STATIC))
    for kind in (HybridError, Failure, RequestValidationError):
        app.add_exception_handler(kind, _refuse)
    app.add_middleware(Guard)
    return app


def _workshop(request: Request) -> Workshop:
    return request.app.state.workshop


Shop = Annotated[Workshop, Depends(_workshop)]
Chosen = Annotated[Selection, Depends()]
Text = Annotated[str, Field(max_length=MAX_TEXT)]
Count = Annotated[int, Field(ge=0, lt=2**53)]


class Edit(BaseModel):
    """A page's text for the class `name`; see `Drafts.write`."""

    name: Text
    text: Text
    origin: Text
    revision: Count
    writer: Annotated[str, Field(min_length=1, max_length=64)]
    turn: Count


class Subject(BaseModel):
    """An image, by its index."""

    image: int


class Place(Subject):
    """An image, and the class whose rules stand beside it."""

    name: Text


class Rival(BaseModel):
    """A version that lost to another tab's."""

    name: Text
    revision: int


class Prefix(BaseModel):
    """The text before the cursor."""

    prefix: Text


class Order(BaseModel):
    """The draft that was reviewed, and how to make it a model."""

    revision: int
    fine_tune: bool = False


@router.get("/")
def gallery_page(workshop: Shop, selection: Chosen, page: int = 1) -> HTMLResponse:
    outcome = workshop.outcome()
    items = selection.items(workshop.items, outcome.after)
    pages = max(-(-len(items) // PAGE), 1)
    page = min(max(page, 1), pages)
    has = {"labels": workshop.labelled, "rules": outcome.preview}
    has["given"] = any(item.given for item in workshop.items)
    tabs = [
        (show, view.title, Selection(show, selection.label, selection.find))
        for show, view in VIEWS.items()
        if show == selection.show or all(has[need] for need in view.needs)
    ]
    html = render(
        "gallery.html",
        **_shared(workshop, outcome, selection),
        items=items[(page - 1) * PAGE : page * PAGE],
        page=page,
        pages=pages,
        tabs=[(*tab, chosen.count(workshop.items, outcome.after)) for *tab, chosen in tabs],
        predicted=sorted(Counter(item.prediction for item in workshop.items).items()),
        orders=ORDERS,
    )
    return HTMLResponse(html)


@router.get("/images/{index}")
def image_page(
    workshop: Shop, index: int, selection: Chosen, rules: str | None = None
) -> HTMLResponse:
    item, outcome = _item(workshop, index), workshop.outcome()
    shown = review(workshop, item, rules if rules is None else _class(workshop, rules))
    items = selection.items(workshop.items, outcome.after)
    first = bisect_left(items, selection.key(item), key=selection.key)
    last = bisect_right(items, selection.key(item), key=selection.key)
    html = render(
        "image.html",
        **_shared(workshop, outcome, selection),
        review=shown,
        examples=_examples(workshop, outcome),
        previous=items[first - 1] if first else None,
        following=items[last] if last < len(items) else None,
        page=first // PAGE + 1,
        max_text=MAX_TEXT,
    )
    return HTMLResponse(html)


@router.get("/correction")
def correction_page(workshop: Shop) -> HTMLResponse:
    outcome = workshop.outcome()
    homes = {
        name: next((item.index for item in workshop.items if item.prediction == name), 0)
        for name in outcome.draft.sheets
    }
    examples = _examples(workshop, outcome)
    return HTMLResponse(
        render("correction.html", **_shared(workshop, outcome), homes=homes, examples=examples)
    )


@router.get("/images/{index}/{size}")
def pixels(workshop: Shop, index: int, size: str) -> Response:
    if size not in SIDES:
        raise HTTPException(404, "There is no such size.")
    # Always drawn anew, so that a file is never sent as it is, whatever it holds.
    content, kind = encoded(open_image(_item(workshop, index).path), SIDES[size])
    return Response(content, media_type=kind, headers={"Cache-Control": "private, max-age=3600"})


@router.post("/api/write")
def write(workshop: Shop, edit: Edit) -> dict[str, Any]:
    version = Version(edit.text, edit.revision, edit.writer, edit.turn)
    return {"revision": workshop.drafts.write(_class(workshop, edit.name), version, edit.origin)}


@router.post("/api/dismiss")
def dismiss(workshop: Shop, rival: Rival) -> dict[str, Any]:
    workshop.drafts.dismiss(rival.name, rival.revision)
    return {}


@router.post("/api/review")
def look_again(workshop: Shop, place: Place) -> dict[str, Any]:
    shown = review(workshop, _item(workshop, place.image), _class(workshop, place.name))
    outcome, reading = workshop.outcome(), shown.reading
    parts = ["marks", "outlines", "verdict", "rivals", "tally"]
    # While a sentence is half typed, the last counts stay on the page.
    parts += [] if reading.error else ["effect"]
    values = _shared(workshop, outcome) | {"examples": _examples(workshop, outcome)}
    return {
        "revision": reading.sheet.current.revision,
        "text": reading.sheet.text,
        "shown": shown.shown,
        "faulty": bool(reading.error),
        "parts": {part: render(f"live/{part}.html", review=shown, **values) for part in parts},
    }


@router.post("/api/test")
def intervene(workshop: Shop, subject: Subject) -> dict[str, Any]:
    index = _item(workshop, subject.image).index
    explanation, tests = workshop.explain(index), workshop.test(index)
    return {"html": render("live/tests.html", explanation=explanation, tests=tests)}


@router.post("/api/complete")
def words(workshop: Shop, typed: Prefix) -> dict[str, Any]:
    completion = complete(typed.prefix, workshop.vocabulary)
    return {
        "typed": typed.prefix[completion.start :],
        "words": completion.words[:MOST_WORDS],
        "more": len(completion.words[MOST_WORDS:]),
    }


@router.post("/api/save")
def save(workshop: Shop, order: Order) -> dict[str, Any]:
    result = workshop.save(order.revision, order.fine_tune)
    return {"html": render("live/saved.html", result=result, word=shlex.quote(str(result.out)))}


def _item(workshop: Workshop, index: int) -> Item:
    if not 0 <= index < len(workshop.items):
        raise HTTPException(404, "There is no such image.")
    return workshop.items[index]


def _class(workshop: Workshop, name: str) -> str:
    # A draft can outlive a class, and its text must still be within reach.
    if name not in workshop.vocabulary.classes and name not in workshop.drafts.read().sheets:
        raise HTTPException(404, "There is no such class.")
    return name


def _shared(
    workshop: Workshop, outcome: Outcome | None, selection: Selection | None = None
) -> dict[str, Any]:
    folder = hashlib.sha256(bytes(workshop.out.resolve())).hexdigest()[:16]
    values = {"workshop": workshop, "outcome": outcome, "selection": selection or Selection()}
    return values | {"workspace": folder, "run": _RUN}


def _examples(workshop: Workshop, outcome: Outcome) -> list[tuple[str, str, int, list[Item]]]:
    """For each kind of change, its view, its title, its count and the first images."""
    if outcome.preview is None:
        return []
    reference, rows = workshop.items[: len(outcome.preview.after)], []
    for show in ("broken", "wrong", "fixed") if workshop.labelled else ("changed",):
        if items := Selection(show).items(reference, outcome.after):
            rows.append((show, VIEWS[show].title, len(items), items[:EXAMPLES]))
    return rows


def _refuse(request: Request, error: Exception) -> Response:
    status, message = 400, str(error)
    if isinstance(error, Failure):
        status, message = error.status_code, error.detail
    elif isinstance(error, RequestValidationError):
        problem = error.errors()[0]
        message = f"{problem['loc'][-1]}: {problem['msg']}."
    if request.method != "GET":
        return PlainTextResponse(message.encode(errors="replace"), status)
    values = _shared(_workshop(request), None)
    return HTMLResponse(render("problem.html", **values, message=message), status)
