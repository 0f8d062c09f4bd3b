"""The editor in a real browser, against a real server."""

import os
import shutil
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from street import DISC, FILE, MARKUP, SUN, Street

from hybrid.web import server
from hybrid.web.drafts import Drafts
from hybrid.web.reports import write_audit, write_explanations
from hybrid.web.workshop import Workshop

if not shutil.which("chromium") and not os.environ.get("CI"):
    pytest.skip("needs chromium", allow_module_level=True)

from playwright.sync_api import expect, sync_playwright

QUIET = [
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
BLUE = (
    "If an object contains a blue triangle and contains a square and the triangle is located on "
    "the square then the object is of type house."
)
ANY = BLUE.replace("blue ", "")
GREEN = BLUE.replace("blue", "green")
expect.set_options(timeout=30_000)


class Site:
    """The editor, which can be stopped and started again on the same port."""

    def __init__(self, street, out):
        self.street, self.out, self.port = street, out, 0
        self.start()

    def start(self):
        listener = server.listen(self.port)
        self.port, self.url = listener.getsockname()[1], server.address(listener)
        self.server = server.server(Workshop(self.street.explainer, self.out))
        self.thread = threading.Thread(target=self.server.run, args=([listener],), daemon=True)
        self.thread.start()

    def stop(self):
        self.server.should_exit = True
        self.thread.join()

    def kept(self, name):
        return Drafts(self.out).read().sheet(name).text


@pytest.fixture(scope="module")
def street(tmp_path_factory):
    return Street(tmp_path_factory.mktemp("street"))


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)


@pytest.fixture
def site(street, tmp_path):
    site = Site(street, tmp_path / "edits")
    yield site
    site.stop()


@pytest.fixture
def context(browser):
    """A profile in which no script may fail, raise a dialogue or leave this machine."""
    context, trouble, asked = browser.new_context(), [], []
    context.on("weberror", lambda error: trouble.append(error.error))
    context.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
    context.on("request", lambda request: asked.append(request.url))
    yield context
    context.close()
    assert not trouble
    assert all(url.startswith(("http://127.0.0.1:", "file:", "data:")) for url in asked)


def editing(context, site, prediction="other", truth="house"):
    page = context.new_page()
    page.goto(f"{site.url}images/{site.street.where(prediction, truth)[0]}")
    expect(page.locator("#rules")).to_be_editable()
    return page, page.locator("#rules")


def enter(page, text):
    page.fill("#rules", text)
    expect(page.locator("#kept")).to_have_text("Draft kept")


def expect_lit(page, name, lit=True):
    outline = page.locator(".outline", has_text=name).locator("path")
    expect(outline).to_have_css("fill-opacity", "0.35" if lit else "0")


def test_explain_edit_err_undo_and_save_by_keyboard(context, site, street, cli):
    green_roofs = street.where("other", "house")
    page = context.new_page()
    page.goto(f"{site.url}?show=errors")
    expect(page.locator(".card")).to_have_count(len(green_roofs))
    for key in ("ArrowRight", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    page.wait_for_url(f"**/images/{green_roofs[1]}?show=errors")
    box = page.locator("#rules")
    expect(page.locator("#reason .sentence")).to_have_text(BLUE)
    expect(box).to_be_editable()

    # The cursor in "a blue triangle" lights the triangle, and only the triangle.
    page.keyboard.press("e")
    page.keyboard.press("Control+Home")
    for _ in range(5):
        page.keyboard.press("Control+ArrowRight")
    expect_lit(page, "green triangle")
    expect_lit(page, "red square", False)

    for _ in " blue":
        page.keyboard.press("Delete")
    expect(box).to_have_value(ANY)
    expect(page.locator("#fixed")).to_have_text(str(len(green_roofs)))
    expect(page.locator("#broken")).to_have_text("0")
    expect(page.locator(".changes")).to_have_text("removed the triangle is blue")
    expect(page.locator("#here")).to_contain_text("from other to house")

    page.reload()
    expect(box).to_be_editable()
    box.fill(ANY.replace("triangle", "trangle"))
    expect(page.locator(".fault")).to_have_text("trangle")
    expect(page.locator("#verdict")).to_contain_text('Did you mean "triangle"?')
    page.keyboard.press("Control+z")
    expect(box).to_have_value(ANY)
    page.keyboard.press("Control+z")  # The history has outlasted the reload.
    expect(box).not_to_have_value(ANY)
    page.keyboard.press("Control+Shift+z")
    expect(box).to_have_value(ANY)
    expect(page.locator("#kept")).to_have_text("Draft kept")
    expect(box).to_have_attribute("aria-invalid", "false")

    page.keyboard.press("Control+s")
    expect(page.locator(".sheet .sentence")).to_have_text(ANY)
    expect(page.locator("#save")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator("#outcome")).to_contain_text("corrected-1")
    answers = cli("predict", street.images, "--model", site.out / "corrected-1", "--json").json
    assert tuple(answer["prediction"] for answer in answers) == street.reference.truths


def test_a_bad_edit_shows_its_counterexamples_and_can_be_discarded(context, site, street):
    page, box = editing(context, site)
    page.keyboard.press("t")
    expect(page.locator("#tests .counterfactual")).to_contain_text("the model says house")
    enter(page, GREEN)
    blue_roofs = street.where("house", "house")
    expect(page.locator("#broken")).to_have_text(str(len(blue_roofs)))
    page.locator("#broken-examples .card").first.click()
    page.wait_for_url(f"**/images/{blue_roofs[0]}?show=broken")
    expect(box).to_have_value(GREEN)
    expect(page.locator("#here")).to_contain_text("Not true here: the triangle is green")
    page.get_by_role("button", name="Discard").click()
    expect(box).to_have_value(BLUE)
    expect(page.locator("#effect")).to_contain_text("Nothing yet")
    page.get_by_role("button", name="Undo").click()
    expect(box).to_have_value(GREEN)


def test_a_rule_from_nothing_with_completion_adds_to_another_class(context, site):
    page, box = editing(context, site)
    enter(page, ANY)
    page.goto(f"{site.url}images/{site.street.where('night', 'night')[0]}#rules")
    expect(page.locator("#reason")).to_contain_text("No rule fits")
    expect(box).to_be_editable()
    page.keyboard.insert_text("If an object contains a tr")
    expect(page.locator("#words button")).to_have_text(["triangle"])
    page.keyboard.press("Tab")
    expect(page.locator("#words button").first).to_have_text("then")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(box).to_have_value("If an object contains a triangle then ")
    page.keyboard.insert_text("the object is not of type night.")
    expect(page.locator("#effect")).to_contain_text("Rules can veto night")
    expect(page.locator("#effect")).to_contain_text("Rules now decide house")


def test_two_tabs_keep_both_versions(context, site):
    (first, first_box), (second, second_box) = editing(context, site), editing(context, site)
    enter(first, ANY)
    enter(second, GREEN)
    expect(second.locator("#rivals .written")).to_have_text(ANY)
    second.get_by_role("button", name="Keep both").click()
    expect(second.locator("#rivals .written")).to_have_count(0)
    expect(second_box).to_have_value(f"{GREEN}\n{ANY}")
    assert site.kept("house") == f"{GREEN}\n{ANY}"

    # Under automation every tab always has the focus, so its return must be announced.
    first.evaluate("window.dispatchEvent(new Event('focus'))")
    expect(first_box).to_have_value(f"{GREEN}\n{ANY}")


def test_no_edit_is_lost_while_the_server_is_down(context, site):
    (closed, _), (waiting, _) = editing(context, site), editing(context, site, "night", "night")
    site.stop()
    for page, text in ((closed, ANY), (waiting, "If an object contains a half")):
        page.fill("#rules", text)
        expect(page.locator("#kept")).to_contain_text("kept in this browser")
    closed.close()
    site.start()
    expect(waiting.locator("#kept")).to_have_text("Draft kept")
    assert (site.kept("house"), site.kept("night")) == ("", "If an object contains a half")

    _, box = editing(context, site)
    expect(box).to_have_value(ANY)
    assert site.kept("house") == ANY


def test_markup_stays_text_in_the_editor(context, site):
    page, _ = editing(context, site, SUN, SUN)
    expect(page.locator("h1")).to_contain_text(SUN)
    expect(page.locator("figcaption")).to_contain_text(FILE)
    expect(page.locator("#reason .phrase")).to_contain_text(DISC)
    page.fill("#rules", "If an object contains a ")
    expect(page.locator("#words")).to_contain_text(DISC)
    hostile = f"</textarea>{MARKUP}"
    enter(page, hostile)
    page.reload()
    expect(page.locator("#rules")).to_have_value(hostile)
    expect(page.locator("#marks")).to_have_text(hostile)
    assert not page.locator("[onerror]").count()
    for address, text in (("correction", hostile), ("?find=onerror", FILE)):
        page.goto(site.url + address)
        expect(page.locator("main")).to_contain_text(text)
        assert not page.locator("[onerror]").count()


def test_reports_stand_alone_and_markup_stays_text(context, street, tmp_path):
    paths = [street.reference.paths[street.where(name, name)[0]] for name in ("house", SUN)]
    write_explanations(
        tmp_path / "why.html", street.explainer.explain_all(paths, interventions=True)
    )
    write_audit(tmp_path / "audit.html", street.explainer.audit())
    page, asked = context.new_page(), []
    page.on("request", lambda request: asked.append(request.url))
    for name in ("audit.html", "why.html"):
        page.goto((tmp_path / name).as_uri())
        expect(page.locator("main")).to_contain_text(SUN)
        assert not page.locator("[onerror], script").count()
        assert page.evaluate("document.images.length")
        assert page.evaluate("[...document.images].every(image => image.naturalWidth)")
    assert len([url for url in asked if not url.startswith("data:")]) == 2
    expect(page.locator("main")).to_contain_text(FILE)
    expect(page.locator("tr", has_text="the triangle is blue")).to_contain_text("a cause")
    page.locator(".phrase", has_text="a square").hover()
    expect_lit(page, "red square")


@contextmanager
def another_site(folder):
    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as other:
        threading.Thread(target=other.serve_forever, args=(0.05,), daemon=True).start()
        yield f"http://127.0.0.1:{other.server_port}/"
        other.shutdown()


def test_another_site_can_neither_write_nor_read(context, site, tmp_path):
    (tmp_path / "index.html").write_text("<title>Elsewhere</title>")
    edit = {"name": "house", "text": ANY, "origin": "", "revision": 0, "writer": "w", "turn": 1}
    page = context.new_page()
    with another_site(tmp_path) as address:
        page.goto(address)
        outcomes = page.evaluate(
            """async ([url, edit]) => {
                const post = { method: "POST", body: JSON.stringify(edit) };
                const headers = { "Content-Type": "application/json" };
                const image = Object.assign(new Image(), { src: url + "images/0/small" });
                await fetch(url + "api/write", { ...post, mode: "no-cors" }).catch(() => {});
                const tries = await Promise.allSettled([
                    fetch(url + "api/write", { ...post, headers }),
                    fetch(url),
                    image.decode(),
                ]);
                return tries.map((attempt) => attempt.status);
            }""",
            [site.url, edit],
        )
    assert outcomes == ["rejected"] * 3
    assert site.kept("house") == ""
