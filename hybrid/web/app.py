"""The editor as an application: its pages, its actions, and how it refuses."""

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, PlainTextResponse, Response
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException as Failure

from hybrid.errors import HybridError
from hybrid.web import actions, views
from hybrid.web.context import Unopened, common
from hybrid.web.guards import Guard
from hybrid.web.pages import STATIC, render
from hybrid.web.session import OPEN, Session


def create_app(session: Session) -> FastAPI:
    """The editor, as an ASGI application."""
    app = FastAPI(openapi_url=None)
    app.state.session = session
    app.include_router(views.router)
    app.include_router(actions.router)
    app.mount("/static", StaticFiles(directory=STATIC))
    for kind in (HybridError, Failure, RequestValidationError):
        app.add_exception_handler(kind, _refuse)
    app.add_exception_handler(Unopened, _opening)
    app.add_middleware(Guard)
    return app


def _opening(request: Request, _: Exception) -> Response:
    """Any page shows the progress, and becomes itself when that is done."""
    session = request.app.state.session
    return HTMLResponse(render("job.html", **common(session), job=session.jobs.last(OPEN)))


def _refuse(request: Request, error: Exception) -> Response:
    status, message = 400, str(error)
    if isinstance(error, Failure):
        status, message = error.status_code, error.detail
    elif isinstance(error, RequestValidationError):
        problem = error.errors()[0]
        message = f"{problem['loc'][-1]}: {problem['msg']}."
    if request.url.path.startswith("/api/"):
        return PlainTextResponse(message.encode(errors="replace"), status)
    values = common(request.app.state.session)
    return HTMLResponse(render("problem.html", **values, message=message), status)
