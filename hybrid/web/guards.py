"""Keeping other sites' pages from driving or reading the editor."""

import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_BODY = 2**20
"""Bytes in a request."""
LARGER = {"/api/photograph": 64 * 2**20}
"""The addresses that take more."""
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}
# Any port will do: an SSH tunnel may have its own.
_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:[0-9]{1,5})?", re.IGNORECASE)


class Guard:
    """Middleware that answers only the editor's own pages, and programs on this machine."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self.app(scope, receive, send)
        if scope["type"] != "http":
            return

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(HEADERS)
                headers.setdefault("Cache-Control", "no-store")
            await send(message)

        refusal = _refusal(scope["method"], scope["path"], Headers(scope=scope))
        answer = PlainTextResponse(refusal[1], refusal[0]) if refusal else self.app
        await answer(scope, receive, send_guarded)


def _refusal(method: str, path: str, headers: Headers) -> tuple[int, str] | None:
    host = headers.get("host", "")
    # A site can point its own name at this machine, but its pages then send that name.
    if not _LOOPBACK.fullmatch(host):
        return 403, "The editor answers only as 127.0.0.1 or localhost."
    own = f"http://{host}"
    site = headers.get("sec-fetch-site", "none")
    if headers.get("origin", own) != own or site not in ("same-origin", "none"):
        return 403, "Other sites cannot open the editor. Paste its address into the address bar."
    if method in ("GET", "HEAD"):
        return None
    # A form cannot send JSON, and another site's script may not without a leave that we never give.
    if headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
        return 415, "Send JSON."
    length = headers.get("content-length", "")
    if "transfer-encoding" in headers or not length.isdecimal():
        return 411, "Send a Content-Length."
    if int(length) > (most := LARGER.get(path, MAX_BODY)):
        return 413, f"This request is limited to {most // 2**20} MB."
    return None
