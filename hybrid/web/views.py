"""The editor's pages."""

import shlex
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from fastapi import APIRouter, HTTPException, Request
from fastapi.responses import HTMLResponse, RedirectResponse, Response

from hybrid.errors import HybridError
from hybrid.formats.images import open_image
from hybrid.web import whatif
from hybrid.web.context import (
    Chosen,
    Opened,
    Opening,
    class_called,
    common,
    item_at,
    job_at,
    record_at,
    shelf_of,
)
from hybrid.web.drafts import MAX_TEXT
from hybrid.web.figures import encoded
from hybrid.web.gallery import ORDERS, PAGE, VIEWS, Selection
from hybrid.web.jobs import DONE
from hybrid.web.lexicon import entries
from hybrid.web.pages import render
from hybrid.web.portrait import exhibits, portraits
from hybrid.web.review import review
from hybrid.web.saving import answers
from hybrid.web.scores import Tally
from hybrid.web.session import Session
from hybrid.web.workshop import GENERAL, Outcome

SIDES = {"small": 320, "large": 1200}
QUESTIONS = 40
MOST_KEYS = 9

router = APIRouter()


def _page(
    template: str, session: Session, selection: Selection | None = None, **values: Any
) -> HTMLResponse:
    outcome = values.pop("outcome", None) or session.workshop.outcome()
    return HTMLResponse(render(template, **common(session, outcome, selection) | values))


def _after(session: Session, outcome: Outcome, selection: Selection) -> Sequence[str]:
    """Each image's class under the saved model that is being looked at, or else under the draft."""
    if not selection.saved:
        return outcome.tally.after
    said = record_at(session, selection.saved).answers
    return [said.get(item.key, item.prediction) for item in outcome.tally.items]


@router.get("/")
def model_page(request: Request, session: Opened, selection: Chosen, page: int = 1) -> HTMLResponse:
    if request.query_params:
        return gallery_page(session, selection, page)
    # Jobs are read first, or a page could have neither a job's result nor the job to wait for.
    running, workshop = session.jobs.active(), session.workshop
    items, audit, outcome = workshop.items, workshop.audit, workshop.outcome()
    shown = list(exhibits(items, audit)) if audit else []
    return _page(
        "model.html",
        session,
        outcome=outcome,
        running=running,
        model=workshop.explainer.model,
        items=items,
        audit=audit,
        exhibits=shown,
        adopted={one.number for one in shown if answers(workshop, outcome, one.finding.repair)},
        portraits=portraits(items, audit),
        tally=Tally(items, [item.prediction for item in items]),
        earlier=workshop.say(workshop.earlier),
        newest=next((n for n, record in shelf_of(session).records() if record), None),
    )


@router.get("/images")
def gallery_page(session: Opened, selection: Chosen, page: int = 1) -> HTMLResponse:
    workshop, outcome = session.workshop, session.workshop.outcome()
    every, after = outcome.tally.items, _after(session, outcome, selection)
    items = selection.items(every, after)
    pages = max(-(-len(items) // PAGE), 1)
    page = min(max(page, 1), pages)
    has = {
        "labels": workshop.labelled,
        "gaps": not all(item.truth for item in every),
        "rules": outcome.preview or selection.saved,
        "given": any(item.given for item in every),
    }
    tabs = [
        (show, view.title, replace(selection, show=show).count(every, after))
        for show, view in VIEWS.items()
        if show == selection.show or all(has[need] for need in view.needs)
    ]
    # Each menu counts what choosing from it would show.
    by_label = replace(selection, label="").items(every, after)
    by_answer = replace(selection, said="").items(every, after)
    return _page(
        "gallery.html",
        session,
        selection,
        outcome=outcome,
        after=after,
        items=items[(page - 1) * PAGE : page * PAGE],
        page=page,
        pages=pages,
        tabs=tabs,
        classes=sorted({item.truth or item.prediction for item in every}, key=str.casefold),
        answers=sorted({item.prediction for item in every}, key=str.casefold),
        by_label=Counter(item.truth or item.prediction for item in by_label),
        by_answer=Counter(item.prediction for item in by_answer),
        orders=ORDERS,
    )


@router.get("/images/{index}")
def image_page(
    session: Opened, index: int, selection: Chosen, rules: str | None = None
) -> HTMLResponse:
    running, workshop = session.jobs.active(), session.workshop
    item, outcome = item_at(workshop, index), workshop.outcome()
    if not item.path.is_file():
        raise HybridError(f"{item.path}: no such file any more.")
    shown = review(workshop, item, rules if rules is None else class_called(workshop, rules))
    items = selection.items(outcome.tally.items, _after(session, outcome, selection))
    first = bisect_left(items, selection.key(item), key=selection.key)
    last = bisect_right(items, selection.key(item), key=selection.key)
    saved = record_at(session, selection.saved).answers.get(item.key) if selection.saved else None
    return _page(
        "image.html",
        session,
        selection,
        outcome=outcome,
        running=running,
        review=shown,
        saved_answer=saved,
        obstacle=whatif.obstacle(workshop.explainer.model, item),
        previous=items[first - 1] if first else None,
        following=items[last] if last < len(items) else None,
        page=first // PAGE + 1,
        max_text=MAX_TEXT,
    )


@router.get("/images/{index}/{size}")
def pixels(session: Opened, index: int, size: str) -> Response:
    if size not in SIDES:
        raise HTTPException(404, "There is no such size.")
    # Always drawn anew, so that a file is never sent as it is, whatever it holds.
    content, kind = encoded(open_image(item_at(session.workshop, index).path), SIDES[size])
    return Response(content, media_type=kind, headers={"Cache-Control": "private, max-age=3600"})


@router.get("/words")
def words_page(session: Opened) -> HTMLResponse:
    workshop, outcome = session.workshop, session.workshop.outcome()
    words = workshop.explainer.scene_source.discovered
    return _page(
        "words.html",
        session,
        outcome=outcome,
        entries=entries(workshop, outcome, words, session.weights or {}),
        dropped=[group for group in words.groups if not group.word] if words else [],
    )


@router.get("/correction")
def correction_page(session: Opened) -> HTMLResponse:
    shown = review(session.workshop, None, GENERAL)
    return _page("correction.html", session, review=shown, max_text=MAX_TEXT)


@router.get("/saved/{number}")
def saved_page(session: Opened, number: int) -> HTMLResponse:
    record, workshop = record_at(session, number), session.workshop
    labelled = {item.key for item in workshop.items if item.truth}
    return _page(
        "saved.html",
        session,
        Selection(saved=number),
        record=record,
        tally=record.tally(workshop.items),
        folder=shelf_of(session).folder(number),
        quote=shlex.quote,
        unanswered=len(set(record.questions) - labelled),
    )


@router.get("/label")
def label_page(session: Opened, saved: int = 0, image: int | None = None) -> HTMLResponse:
    """For one image; for those that a repair asks about; or else for the least sure."""
    workshop = session.workshop
    items = [item for item in workshop.items if not session.is_dropped(item)]
    if image is not None:
        asked = [item for item in items if item.index == image]
    elif saved:
        places = {item.key: item for item in items}
        asked = [places[key] for key in record_at(session, saved).questions if key in places]
    else:
        open_to = (item for item in items if not item.truth or item.key in workshop.typed)
        ranked = sorted(open_to, key=lambda item: (bool(item.truth), item.probability))
        asked = ranked[:QUESTIONS]
    said = Counter(item.truth or item.prediction for item in items)
    keyed = sorted(workshop.classes, key=lambda name: -said[name])[:MOST_KEYS]
    keyed.sort(key=str.casefold)
    return _page("label.html", session, asked=asked, keyed=keyed, saved=saved, image=image)


@router.get("/jobs/{number}")
def job_page(session: Opening, number: int) -> Response:
    if (job := job_at(session, number)).state == DONE:
        return RedirectResponse(job.result, 303)
    outcome = session.workshop.outcome() if session.shelf else None
    return HTMLResponse(render("job.html", **common(session, outcome), job=job))
