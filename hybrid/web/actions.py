"""What the editor's scripts ask for."""

from functools import lru_cache
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException
from pydantic import BaseModel, Field

from hybrid.errors import HybridError
from hybrid.explain.experiment.sample import Sample
from hybrid.logic.syntax import RuleError
from hybrid.logic.vocabulary import complete
from hybrid.perception.classifiers import top
from hybrid.web import whatif
from hybrid.web.context import (
    Opened,
    Opening,
    class_called,
    common,
    item_at,
    job_at,
    record_at,
    shelf_of,
)
from hybrid.web.drafts import MAX_TEXT, Version
from hybrid.web.figures import data_address
from hybrid.web.jobs import Job, model_turn
from hybrid.web.lexicon import entries
from hybrid.web.pages import render
from hybrid.web.review import review, tested
from hybrid.web.rewording import Choice
from hybrid.web.workshop import Workshop

MOST_WORDS = 60
MOST_STEPS = 100
PICTURE = 900

router = APIRouter(prefix="/api")

Text = Annotated[str, Field(max_length=MAX_TEXT)]
Count = Annotated[int, Field(ge=0, lt=2**53)]
Reply = dict[str, Any]


class Edit(BaseModel):
    """A page's text for the class `name`; see `Drafts.write`."""

    name: Text
    text: Text
    origin: Text
    revision: Count
    writer: Annotated[str, Field(min_length=1, max_length=64)]
    turn: Count


class Place(BaseModel):
    """A class whose rules are in view, and the image beside them, if any."""

    image: int | None = None
    name: Text


class Subject(BaseModel):
    """An image, and the class whose rules to test on it; by default, the model's own rule."""

    image: int
    name: Text | None = None


class Question(BaseModel):
    """Changes to an image, and a saved model to ask as well."""

    image: int
    steps: Annotated[list[whatif.Step], Field(max_length=MOST_STEPS)]
    saved: int = 0


class Rival(BaseModel):
    """A version that lost to another tab's."""

    name: Text
    revision: int


class Prefix(BaseModel):
    """The text before the cursor."""

    prefix: Text


class Order(BaseModel):
    """The draft that was reviewed, and how to make it a model."""

    revision: int | None
    fine_tune: bool = False


class Sentence(BaseModel):
    """One that says what does not matter."""

    sentence: Text


class Label(BaseModel):
    """The true class of the image with this key; none takes an earlier one back."""

    key: Text
    label: Text | None


class Choices(BaseModel):
    """By what discovery called a kind of region: its name and role, or none to drop it."""

    groups: dict[str, Choice | None]


class Photograph(BaseModel):
    """A file's content in base 64, and the name to show."""

    name: Text
    content: str


@router.post("/write")
def write(session: Opened, edit: Edit) -> Reply:
    version = Version(edit.text, edit.revision, edit.writer, edit.turn)
    name = class_called(session.workshop, edit.name)
    return {"revision": session.drafts.write(name, version, edit.origin)}


@router.post("/dismiss")
def dismiss(session: Opened, rival: Rival) -> Reply:
    session.drafts.dismiss(rival.name, rival.revision)
    return {}


@router.post("/review")
def look_again(session: Opened, place: Place) -> Reply:
    workshop = session.workshop
    item = None if place.image is None else item_at(workshop, place.image)
    shown = review(workshop, item, class_called(workshop, place.name))
    outcome, reading = workshop.outcome(), shown.reading
    parts = ["marks", "verdict", "rivals", "tally", "outlines" if item else "sheets"]
    # While a sentence is half typed, the last counts stay on the page.
    parts += [] if reading.error else ["effect"]
    values = common(session, outcome)
    return {
        "revision": reading.sheet.current.revision,
        "text": reading.sheet.text,
        "shown": shown.shown,
        "faulty": bool(reading.error),
        "testable": bool(reading.rules.classes),
        "draft": outcome.draft.revision if outcome.ready else None,
        "parts": {part: render(f"live/{part}.html", review=shown, **values) for part in parts},
    }


@router.post("/suggest")
def suggest(session: Opened, place: Place) -> Reply:
    """Apart from the review, as the search can take a second."""
    error = session.workshop.read(place.name, session.drafts.read().sheet(place.name)).error
    found = isinstance(error, RuleError)
    return {"html": render("live/suggestions.html", error=error) if found else ""}


@router.post("/complete")
def words(session: Opened, typed: Prefix) -> Reply:
    completion = complete(typed.prefix, session.workshop.vocabulary)
    return {
        "typed": typed.prefix[completion.start :],
        "words": completion.words[:MOST_WORDS],
        "more": len(completion.words[MOST_WORDS:]),
    }


@router.post("/test")
def intervene(session: Opened, subject: Subject) -> Reply:
    workshop = session.workshop
    explanation, tests = tested(workshop, item_at(workshop, subject.image), subject.name)
    own = subject.name is not None
    return {"html": render("live/tests.html", explanation=explanation, tests=tests, own=own)}


@lru_cache(4)
def _sample(workshop: Workshop, index: int) -> Sample:
    item = workshop.items[index]
    return Sample.read(item.path, item.scene, workshop.stock.side)


@router.post("/what-if")
def what_if(session: Opened, question: Question) -> Reply:
    workshop = session.workshop
    item, model = item_at(workshop, question.image), workshop.explainer.model
    if obstacle := whatif.obstacle(model, item):
        raise HybridError(f"This image cannot be altered: {obstacle}.")
    with model_turn:
        sample = _sample(workshop, item.index)
        sample, changes = whatif.carried_out(workshop.stock, item, sample, question.steps)
        (scores,), saved, ruled = model.predict([sample.image]), None, None
        if question.saved and record_at(session, question.saved):
            other = shelf_of(session).model(question.saved)
            saved = top(other.predict([sample.image])[0]) if other.sees_pixels else None
        elif counted := workshop.outcome().preview:
            own = scores if workshop.base is model else workshop.base.predict([sample.image])[0]
            ruled = workshop.ruled(counted, sample.scene, own)
    answer = {"scores": scores, "said": top(scores)[0], "ruled": ruled, "saved": saved}
    html = render("live/answer.html", item=item, changes=changes, number=question.saved, **answer)
    return {"html": html, "picture": data_address(sample.image, PICTURE) if changes else None}


@router.post("/photograph")
def drop(session: Opened, photograph: Photograph) -> Reply:
    return {"address": f"/images/{session.drop(photograph.name, photograph.content).index}"}


@router.post("/label")
def label(session: Opened, given: Label) -> Reply:
    workshop = session.workshop
    item = next((item for item in workshop.items if item.key == given.key), None)
    if not item or session.is_dropped(item):
        raise HTTPException(404, "There is no such image.")
    if given.label is not None and given.label not in workshop.classes:
        raise HTTPException(404, "There is no such class.")
    workshop.label(item, given.label)
    return {}


def _started(job: Job) -> Reply:
    return {"job": job.number, "address": f"/jobs/{job.number}"}


@router.post("/open")
def open_again(session: Opening) -> Reply:
    return {"address": "/"} if session.shelf else _started(session.open())


@router.post("/audit")
def audit(session: Opened) -> Reply:
    return _started(session.audit()) | {"address": "/"}


@router.post("/weigh")
def weigh(session: Opened) -> Reply:
    return _started(session.weigh()) | {"address": "/words"}


@router.get("/weights")
def weights(session: Opened) -> Reply:
    workshop = session.workshop
    words = workshop.explainer.scene_source.discovered
    found = entries(workshop, workshop.outcome(), words, session.weights or {})
    return {one.name: render("live/weights.html", entry=one, session=session) for one in found}


@router.post("/words")
def reword(session: Opened, choices: Choices) -> Reply:
    return _started(session.reword(choices.groups))


@router.post("/save")
def save(session: Opened, order: Order) -> Reply:
    return _started(session.save(order.revision, order.fine_tune))


@router.post("/repair")
def repair(session: Opened, given: Sentence) -> Reply:
    if not session.workshop.rules_in(given.sentence).ignored:
        raise HybridError("This sentence does not fit the words any more. Reload the page.")
    return _started(session.repair(given.sentence))


@router.get("/jobs/{number}")
def progress(session: Opening, number: int) -> Reply:
    job = job_at(session, number)
    following = next(iter(session.jobs.active()), None)
    return {
        "kind": job.kind,
        "state": job.state,
        "over": job.over.is_set(),
        "result": job.result,
        "next": following and following.number,
        "html": render("live/job.html", job=job, ahead=following),
    }


@router.post("/jobs/{number}/cancel")
def cancel(session: Opening, number: int) -> Reply:
    session.jobs.cancel(job_at(session, number))
    return {}
