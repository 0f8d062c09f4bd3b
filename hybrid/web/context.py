"""What every request needs: the session, the things that it names, and a page's common values."""

import hashlib
from typing import Annotated, Any

from fastapi import Depends, HTTPException, Request

from hybrid.web.gallery import Item, Selection
from hybrid.web.jobs import Job
from hybrid.web.portrait import describe
from hybrid.web.saving import Record, Shelf
from hybrid.web.session import OPEN, Session
from hybrid.web.workshop import GENERAL, Outcome, Workshop


class Unopened(Exception):
    """A page was asked for before the images had been read."""


def _session(request: Request) -> Session:
    return request.app.state.session


def _opened(request: Request) -> Session:
    session = _session(request)
    if not session.shelf and request.method == "GET":
        raise Unopened
    for job in session.jobs.active(OPEN):
        job.over.wait()
    if not session.shelf:
        raise HTTPException(503, "The model is not open.")
    return session


Opening = Annotated[Session, Depends(_session)]
Opened = Annotated[Session, Depends(_opened)]
Chosen = Annotated[Selection, Depends()]


def item_at(workshop: Workshop, index: int) -> Item:
    """The image that a request names."""
    if not 0 <= index < len(workshop.items):
        raise HTTPException(404, "There is no such image.")
    return workshop.items[index]


def class_called(workshop: Workshop, name: str) -> str:
    """The sheet that a request names. A draft can outlive a class, and must stay within reach."""
    if name not in (GENERAL, *workshop.classes) and name not in workshop.drafts.read().sheets:
        raise HTTPException(404, "There is no such class.")
    return name


def job_at(session: Session, number: int) -> Job:
    """The job that a request names."""
    if not 1 <= number <= len(session.jobs.all):
        raise HTTPException(404, "There is no such job. The server may have been started again.")
    return session.jobs.all[number - 1]


def shelf_of(session: Session) -> Shelf:
    """That of a session that is open."""
    assert session.shelf
    return session.shelf


def record_at(session: Session, number: int) -> Record:
    """The saved model that a request names."""
    if not (record := shelf_of(session).record(number)):
        raise HTTPException(404, "There is no such correction of this model.")
    return record


def common(
    session: Session, outcome: Outcome | None = None, selection: Selection | None = None
) -> dict[str, Any]:
    """The values that every template may use."""
    return {
        "session": session,
        "shelf": session.shelf,
        "workshop": session.shelf and session.workshop,
        "outcome": outcome,
        "selection": selection or Selection(),
        "workspace": hashlib.sha256(bytes(session.out.resolve())).hexdigest()[:16],
        "running": session.jobs.active(),
        "live": True,
        "describe": describe,
        "source": lambda item, size="small": f"/images/{item.index}/{size}?{session.run}",
    }
