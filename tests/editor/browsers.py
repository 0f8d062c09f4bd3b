"""One way to drive Chromium and Firefox, with real keys and a real pointer.

Playwright drives Chromium. It needs a newer Firefox than Debian's, so that gets WebDriver BiDi.
"""

import asyncio
import itertools
import json
import re
import shutil
import subprocess
import time
from contextlib import ExitStack, contextmanager, suppress

PATIENCE = 60
REPLY = 20
"""Seconds for a browser to answer. It may never do so for a page that has left."""
QUIET = [
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
PREFERENCES = {
    "network.dns.disabled": True,
    "fission.autostart": False,
    "dom.ipc.processPrelaunch.enabled": False,
    "dom.ipc.keepProcessesAlive.web": 1,
    "browser.tabs.remote.useCrossOriginOpenerPolicy": False,
    "layout.frame_rate": 10,
    "ui.prefersReducedMotion": 1,
}
CODES = {
    **{"Backspace": 0xE003, "Tab": 0xE004, "Enter": 0xE006, "Shift": 0xE008, "Control": 0xE009},
    **{"Escape": 0xE00C, "Home": 0xE011, "ArrowLeft": 0xE012, "ArrowRight": 0xE014},
    "Delete": 0xE017,
}
"""WebDriver's characters for the keys that have none."""


class Gone(Exception):
    """The page went away, or has not got what was asked for."""


class Tab:
    """What the tests do with a page. A selector may end in `|text`, which its element must have."""

    def js(self, function, *arguments):
        return self.evaluate(f"(async () => ({function})(...{json.dumps(arguments)}))()")

    def on(self, selector, function):
        """`function` of all the elements that are shown."""
        css, _, text = selector.partition("|")
        shown = "e => e.checkVisibility() && e.textContent.includes(text)"
        found = f"[...document.querySelectorAll(css)].filter({shown})"
        return self.js(f"(css, text) => ({function})({found})", css, text)

    def until(self, ask, wanted=bool):
        """Wait until `ask()` gives `wanted`, or satisfies it."""
        deadline, found = time.monotonic() + PATIENCE, None
        while time.monotonic() < deadline:
            try:
                found = ask()
                if wanted(found) if callable(wanted) else found == wanted:
                    return found
            except Gone as error:
                found = error
            time.sleep(0.08)
        raise AssertionError(f"Wanted {wanted!r}, and found {found!r}")

    def texts(self, selector):
        return self.on(selector, "all => all.map(e => e.value ?? e.innerText.trim())")

    def shows(self, selector, wanted):
        """Wait until the elements have these texts or values, or the first contains a string."""
        within = isinstance(wanted, str) and (lambda found: found and wanted in found[0])
        self.until(lambda: self.texts(selector), within or wanted)

    def ready(self, address=""):
        """Wait for a page whose address has this in it, and for its scripts."""
        loaded = "document.readyState == 'complete' && !document.querySelector('#rules[readonly]')"
        self.until(lambda: self.js(f"a => location.href.includes(a) && {loaded}", address))
        return self

    def middle(self, selector):
        place = """([e]) => {
            e?.scrollIntoView({ block: "center" });
            const r = e?.getClientRects()[0];
            return r && [Math.round(r.x + r.width / 2), Math.round(r.y + r.height / 2)];
        }"""
        return self.until(lambda: self.on(selector, place))

    def click(self, selector, times=1):
        self.point(*self.middle(selector), times)

    def hover(self, selector):
        self.point(*self.middle(selector), 0)

    def fill(self, selector, text):
        """As by selecting all and pasting."""
        self.until(lambda: self.on(selector, "([e]) => { e?.focus(); e?.select(); return !!e }"))
        self.js("t => document.execCommand(t ? 'insertText' : 'delete', false, t)", text)

    def choose(self, selector, value):
        change = """(css, value) => {
            const menu = Object.assign(document.querySelector(css), { value });
            for (const kind of ["input", "change"])
                menu.dispatchEvent(new Event(kind, { bubbles: true }));
        }"""
        self.until(lambda: self.js("css => !!document.querySelector(css)", selector))
        self.js(change, selector, value)

    def open(self, address):
        """The old page may reload itself meanwhile, which a browser can take for the arrival."""

        def arrived():
            self.js("() => { window.stale = true }")
            self.go(address)
            # Firefox may answer before the page comes. Asking again would then load it twice.
            self.until(lambda: self.js("() => !window.stale"))
            return self.js("a => location.href == new URL(a).href", address)

        self.until(arrived)
        return self.ready()

    def reload(self):
        self.js("() => { window.stale = true; setTimeout(() => location.reload()) }")
        self.until(lambda: self.js("() => !window.stale"))
        self.ready()


class ChromiumTab(Tab):
    def __init__(self, context, wait):
        self.page, self.wait = wait(context.new_page()), wait

    def close(self):
        self.act(self.page.close())

    def go(self, address):
        self.wait(self.page.goto(address, wait_until="domcontentloaded"))

    def evaluate(self, expression):
        return self.wait(self.page.evaluate(expression))

    def act(self, action):
        with suppress(Gone):  # The action opened another page before it was acknowledged.
            self.wait(action)

    def press(self, *keys):
        for key in keys:
            self.act(self.page.keyboard.press(key))

    def point(self, x, y, clicks):
        self.act(self.page.mouse.move(x, y))
        if clicks:
            self.act(self.page.mouse.click(x, y, click_count=clicks))


class FirefoxTab(Tab):
    def __init__(self, send):
        self.send = send
        self.context = send("browsingContext.create", type="tab")["context"]

    def close(self):
        if self.context:
            self.send("browsingContext.close", context=self.context)
        self.context = None

    def go(self, address):
        self.send("browsingContext.navigate", context=self.context, url=address, wait="interactive")

    def evaluate(self, expression):
        reply = self.send(
            "script.evaluate",
            expression=f"{expression}.then(value => JSON.stringify(value ?? null))",
            target={"context": self.context},
            awaitPromise=True,
        )
        if "result" not in reply:
            raise Gone(reply["exceptionDetails"]["text"])
        return json.loads(reply["result"]["value"])

    def act(self, kind, actions):
        source = {"type": kind, "id": kind, "actions": actions}
        self.send("browsingContext.activate", context=self.context)
        try:
            self.send("input.performActions", context=self.context, actions=[source])
        except Gone as error:  # The action opened another page before it was acknowledged.
            signs = "destroyed|discarded|no such frame|no answer|NS_ERROR_FAILURE.*synthesizeMouse"
            assert re.search(signs, str(error)), error

    def press(self, *keys):
        actions = []
        for key in keys:
            chord = [chr(CODES[name]) if name in CODES else name for name in key.split("+")]
            actions += [{"type": "keyDown", "value": value} for value in chord]
            actions += [{"type": "keyUp", "value": value} for value in reversed(chord)]
        self.act("key", actions)

    def point(self, x, y, clicks):
        click = [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        self.act("pointer", [{"type": "pointerMove", "x": x, "y": y}, *click * clicks])


@contextmanager
def chromium(folder, trouble):
    """Yields a maker of tabs. `trouble` gains scripts' errors, dialogues and outside requests."""
    from playwright.async_api import Error, async_playwright

    # Playwright's blocking interface sets no time limit on scripts, keys or the pointer.
    def wait(call, seconds=REPLY):
        try:
            return runner.run(asyncio.wait_for(call, seconds))
        except (Error, TimeoutError) as error:
            raise Gone(str(error) or "no answer") from error

    async def dismiss(dialog):
        trouble.append(dialog.message)
        await dialog.dismiss()

    own = ("http://127.0.0.1:", "file:", "data:")
    with asyncio.Runner() as runner, ExitStack() as stack:
        playwright = wait(async_playwright().start(), PATIENCE)
        stack.callback(lambda: wait(playwright.stop(), PATIENCE))
        launch = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        context = wait(wait(launch, PATIENCE).new_context(reduced_motion="reduce"))
        context.on("weberror", lambda error: trouble.append(error.error))
        context.on("dialog", dismiss)
        context.on("request", lambda r: r.url.startswith(own) or trouble.append(r.url))
        yield lambda: ChromiumTab(context, wait)


@contextmanager
def firefox(folder, trouble):
    """The same; `trouble` gains scripts' errors and dialogues."""
    from websockets.sync.client import connect

    lines = (f"user_pref({json.dumps(name)}, {json.dumps(v)});" for name, v in PREFERENCES.items())
    (folder / "user.js").write_text("\n".join(lines))
    command = ["firefox-esr", "--headless", "--remote-debugging-port=0", "--profile", folder]
    numbers = itertools.count()

    def receive(seconds):
        try:
            return json.loads(socket.recv(seconds))
        except TimeoutError as error:
            raise Gone("no answer") from error

    def send(method, **params):
        socket.send(
            json.dumps({"id": (number := next(numbers)), "method": method, "params": params})
        )
        while (message := receive(PATIENCE if "session" in method else REPLY)).get("id") != number:
            event = message.get("params", {})
            if event.get("type") == "alert" or re.match(r"\w*Error", event.get("text") or ""):
                trouble.append(event.get("text") or event.get("message"))
        if "error" in message:
            raise Gone(f"{message['error']}: {message['message']}")
        return message["result"]

    with ExitStack() as stack:
        log = stack.enter_context((folder / "log").open("w"))
        process = stack.enter_context(subprocess.Popen(command, stdout=log, stderr=log))
        stack.callback(process.terminate)
        address = Tab().until(lambda: re.search(r"ws://127\S+", (folder / "log").read_text()))[0]
        socket = stack.enter_context(connect(f"{address}/session", max_size=None, proxy=None))
        send("session.new", capabilities={})
        send("session.subscribe", events=["log.entryAdded", "browsingContext.userPromptOpened"])
        yield lambda: FirefoxTab(send)


BROWSERS = {"chromium": chromium, "firefox-esr": firefox}
