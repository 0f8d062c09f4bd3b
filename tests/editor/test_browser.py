"""The editor in real browsers, against a real server."""

import os
import shutil
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from editor.browsers import BROWSERS
from editor.street import COUNT, DISC, FILE, MARKUP, SUN
from hybrid.formats.labels import read_labels
from hybrid.formats.table import write_table
from hybrid.web.reports import write_audit, write_explanations

ANY = "If the image contains a triangle on a square then it is a house."
GREEN = ANY.replace("a triangle", "a green triangle")
DELAY = 0.15


@pytest.fixture(scope="module", params=BROWSERS)
def browser(request, tmp_path_factory):
    if not shutil.which(request.param) and not os.environ.get("CI"):
        pytest.skip(f"needs {request.param}")
    trouble = []
    with BROWSERS[request.param](tmp_path_factory.mktemp("profile"), trouble) as new_tab:
        yield new_tab, trouble


@pytest.fixture
def tabs(browser, sites):
    """Opens tabs, in which no script may fail or raise a dialogue."""
    (new_tab, trouble), opened = browser, []

    def open_tab(address):
        opened.append(new_tab())
        return opened[-1].open(address)

    trouble.clear()
    yield open_tab
    for tab in opened:
        tab.close()
    assert not trouble


@pytest.fixture
def site(site):
    return site.serve()


@pytest.fixture
def editing(tabs, site, street):
    def open_image(prediction="other", truth="house"):
        return tabs(f"{site.url}images/{street.where(prediction, truth)[0]}?rules={truth}")

    return open_image


def enter(tab, text):
    tab.fill("#rules", text)
    tab.shows("#kept", "Draft kept")


def lit(tab, name):
    shade = """(name) => {
        const outlines = [...document.querySelectorAll(".outline")];
        const tag = outlines.find(g => g.textContent.includes(name));
        return getComputedStyle(tag).getPropertyValue("--lit") == "1";
    }"""
    return tab.js(shade, name)


def test_from_the_confusion_matrix_to_a_saved_model_by_keyboard(tabs, site, street, cli):
    green_roofs = street.where("other", "house")
    tab = tabs(site.url)
    tab.click(".matrix .wrong a")
    assert len(tab.ready("said=other").texts(".card")) == len(green_roofs)
    tab.press("ArrowRight", "ArrowRight", "Enter")
    (rule,) = tab.ready(f"images/{green_roofs[1]}?").texts("#rules")
    assert rule.startswith("If the image contains a blue triangle")

    # The cursor in "a blue triangle" lights the triangle, and only the triangle.
    tab.press("e", "Control+Home", *["ArrowRight"] * len("If the image contains a "))
    tab.until(lambda: lit(tab, "green triangle"))
    assert not lit(tab, "red square")

    tab.press(*["Delete"] * len("blue"))  # This leaves two spaces.
    edited = rule.replace("blue", "")
    tab.shows("#fixed", [str(len(green_roofs))])
    assert tab.texts("#marks .phrase")[:2] == ["a  triangle", "a square"]
    assert tab.texts("#broken, .changes") == ["removed the triangle is blue", "0"]
    tab.shows("#here", "from other to house")

    tab.reload()
    tab.fill("#rules", edited.replace("triangle", "trangle"))
    tab.shows(".fault", ["trangle"])
    tab.shows("#old", "These counts are old")
    tab.click("[data-action=accept]")
    tab.shows(".fault", [])
    tab.shows("#rules", "a triangle on a square")
    tab.press("Control+z", "Control+z")
    tab.shows("#rules", [edited])
    tab.press("Control+z")  # The history has outlasted the reload.
    assert tab.texts("#rules") != [edited]
    tab.press("Control+Shift+z")
    tab.until(lambda: site.kept("house"), edited)
    tab.shows("#old", [])

    tab.press("Control+s")
    tab.ready("correction").shows(".sheet .sentence", "a triangle")
    site.delay = DELAY
    tab.press("Control+s", "Control+s")
    tab.ready("saved/1").shows("#accuracy", "→ 100.0%")
    answers = cli("predict", street.images, "--model", site.out / "corrected-1", "--json").json
    assert tuple(answer["prediction"] for answer in answers) == street.reference.truths
    assert len(tab.texts("#fixed-examples .card")) == 12
    tab.press("c")
    tab.ready("correction").shows("#saved", "corrected-1")
    tab.press("Control+s")
    tab.ready("saved/1")
    assert site.saved() == ["corrected-1"]


def test_a_bad_edit_shows_its_counterexamples_and_can_be_discarded(editing, street):
    tab, blue_roofs = editing(), street.where("house", "house")
    enter(tab, GREEN)
    tab.shows("#broken", [str(len(blue_roofs))])
    tab.click("#broken-examples .card")
    tab.ready(f"images/{blue_roofs[0]}?show=broken").shows("#rules", [GREEN])
    tab.shows("#here", "Not true here: the triangle is green")
    tab.click("#discard")
    tab.shows("#effect", "Nothing yet")
    tab.shows("#rules", "a blue triangle")
    tab.click("#undo")
    tab.shows("#rules", [GREEN])


def test_what_if_and_tests_of_the_users_rule_have_pictures(editing):
    tab = editing("house", "house")
    tab.click("#outlines .outline[data-part='1'] path")
    tab.shows("#answer", "Without the square, the model says other")
    tab.until(lambda: tab.on("#subject img", "([e]) => e.src.startsWith('data:')"))
    tab.click("#restore")
    tab.shows("#answer", "Take something out")
    tab.click("[name=how][value=exchange]")
    tab.click(".chips button|square")
    tab.shows("#answer", "in place of the square")

    enter(tab, ANY)
    tab.click("#own-tests summary")
    tab.shows("#own-tests .effect|There is a square", "a cause")
    widths = "all => all.map(image => image.width)"
    assert len(tab.on("#own-tests .trial img", widths)) >= 2
    assert tab.on("#own-tests .counterfactual img", widths)[0] >= 240


def test_completion_keeps_up_with_a_slow_network(editing, site):
    tab = editing()
    site.delay = DELAY
    tab.fill("#rules", "")
    tab.press("Tab")
    (first,) = tab.until(lambda: tab.texts("#rules"), lambda found: found[0].endswith(" "))
    assert (
        first.split() == site.client.post("/api/complete", json={"prefix": ""}).json()["words"][:1]
    )
    tab.fill("#rules", "")
    tab.press(*"If an obj", "Tab", *"cont", "Tab", *"a tri", "Tab", *"the")
    tab.shows("#rules", ["If an object contains a triangle the"])
    tab.press(*"n ", "Tab", "c")  # Whether or not the list has come, this opens no other page.
    tab.until(lambda: site.kept("house"), "If an object contains a triangle then c")


def test_a_double_click_acts_once(editing, site):
    tab = editing("house", "house")
    (rule,) = tab.texts("#rules")
    site.delay = DELAY
    tab.click("[data-action=adopt]", 2)
    tab.shows("#here", "stays house")
    assert site.kept("house") == rule


def test_menus_match_the_page_after_back(editing, site):
    tab = editing("house", "house")
    for address, menu, value, own in (
        (None, "[name=rules]", "other", "house"),
        ("images", "[name=label]", "night", ""),
    ):
        if address:
            tab.open(site.url + address)
        tab.choose(menu, value)
        tab.ready(f"={value}").js("() => history.back()")
        tab.until(lambda value=value: tab.js("v => !location.search.includes(v)", value))
        tab.ready().shows(menu, [own])


def test_a_csv_model_a_class_that_it_never_says_and_a_few_labels(tabs, sites, street, tmp_path):
    houses = [n for n, truth in enumerate(street.reference.truths[:40]) if truth == "house"]
    rows = zip(street.reference.paths[:40], street.reference.truths, strict=False)
    write_table(tmp_path / "few.csv", ("image", "label"), [(str(p), t) for p, t in rows])
    stored = street.stored(tmp_path / "model.csv", lambda said: said.replace("house", "other"))
    site = sites(stored, labels=tmp_path / "few.csv").serve()
    tab = tabs(site.url)
    tab.shows(".headline", "of 40 labelled")
    site.settle()
    tab.open(f"{site.url}?show=errors").choose("[name=label]", "house")
    assert len(tab.ready("label=house").texts(".card")) == len(houses)
    tab.open(f"{site.url}images/{houses[0]}?rules=house").shows("#what-if", "stored answers")
    enter(tab, ANY)
    tab.shows("#here", f"Of 40 labelled, {len(houses)} fixed")
    tab.shows("#effect .counts", f"of {COUNT} images changed")
    tab.shows("#effect .counts", "of 40 labelled")


def test_an_onnx_model_is_opened_repaired_and_labelled(tabs, sites, daylight, cli):
    loading = threading.Event()
    site = sites(lambda: loading.wait() and daylight).serve()
    tab = tabs(site.url)
    tab.reload()
    tab.shows("#job", "Loading the model")
    loading.set()
    tab.shows(".finding h2|brightness", ["The model depends on the image's brightness."])
    site.settle()
    tab.open(site.url).shows(".lede", "An ONNX network")
    before, after = (text.split()[0] for text in tab.texts(".pair .answer")[:2])
    assert {before, after} == {"day", "night"}

    site.delay = DELAY
    tab.click("[data-post=repair][data-body*=bright]", 2)
    tab.ready("saved/1")
    assert (site.kept(""), site.saved()) == ("Ignore brightness.", ["corrected-1"])
    images = daylight.reference.paths[0].parent
    rows = cli("predict", images, "--model", site.out / "corrected-1", "--json").json
    changed = sum(map(str.__ne__, (r["prediction"] for r in rows), daylight.reference.predictions))
    assert tab.texts("#changed") == [str(changed)]

    tab.click("a[href^='/label']")
    tab.ready("label").shows("#labelled", "0 of")
    tab.press("1", "2")
    tab.until(lambda: tab.texts("#labelled")[0], lambda text: text[0] == "2" and "…" not in text)
    site.stop()
    tab.press("2", "ArrowLeft", "1")
    tab.shows("#trouble", "kept in this browser")
    tab.close()
    site.start().serve()
    tab = tabs(f"{site.url}words")
    labels = site.out / "your-labels.csv"
    tab.until(lambda: list(read_labels(labels).values()), ["day", "night", "day"])


def test_words_are_changed_on_their_page_and_a_photograph_is_dropped(tabs, sites, discovered):
    site = sites(discovered).serve()
    site.settle()
    site.session.weights = {}
    tab = tabs(f"{site.url}words")
    first, second, *rest = tab.texts("input.name")
    tab.fill("input.name", "lamp")
    tab.click(".word [value=subject]")
    tab.click(".word:nth-child(2) .drop")
    tab.shows("#pending", f"rename {first} to lamp; drop {second}")
    tab.click("#pending .primary")
    tab.shows(".word .badge|dropped", ["dropped"])
    site.settle()
    roles = {word.name: word.background for word in site.session.workshop.explainer.reference.words}
    assert set(roles) == {"lamp", *rest} and not roles["lamp"]

    tab.open(site.url).js(
        """async () => {
            const canvas = Object.assign(document.createElement("canvas"), { width: 90 });
            canvas.getContext("2d").fillRect(0, 0, 90, 150);
            const dataTransfer = new DataTransfer();
            dataTransfer.items.add(new File([await new Promise(r => canvas.toBlob(r))], "new.png"));
            document.dispatchEvent(new DragEvent("drop", { dataTransfer, cancelable: true }));
        }"""
    )
    tab.ready("images/12").shows("h1", "The model says night")
    tab.shows("figcaption", "new.png")


def test_two_tabs_keep_both_versions(editing, site):
    first, second = editing(), editing()
    # Under automation, a tab is not told when it gains the focus.
    second.js("() => addEventListener('focus', (e) => e.stopImmediatePropagation(), true)")
    enter(first, ANY)
    enter(second, GREEN)
    second.shows("#rivals .written", [ANY])
    second.click("[data-action=join]")
    second.shows("#rivals .written", [])
    assert [site.kept("house")] == [f"{GREEN}\n{ANY}"] == second.texts("#rules")
    first.js("() => dispatchEvent(new Event('focus'))")
    first.shows("#rules", [f"{GREEN}\n{ANY}"])


def test_no_edit_is_lost_while_the_server_is_down_and_counts_are_marked(editing, site):
    waiting, closed = editing("night", "night"), editing()
    enter(closed, GREEN)
    closed.shows("#here", "fixed")
    site.stop()
    for tab, text in ((closed, ANY), (waiting, "If an object contains a half")):
        tab.fill("#rules", text)
        tab.shows("#kept", "kept in this browser")
    closed.shows("#old", "These counts are old")
    assert len(closed.texts("#effect.stale, #verdict.stale")) == 2
    closed.close()
    site.start().serve()
    waiting.shows("#kept", ["Draft kept"])
    assert (site.kept("house"), site.kept("night")) == (GREEN, "If an object contains a half")
    editing().shows("#rules", [ANY])
    assert site.kept("house") == ANY


def test_markup_stays_text_and_long_names_are_whole(tabs, site, street):
    tab = tabs(f"{site.url}images/{street.where(SUN, SUN)[0]}")
    tab.shows("h1", SUN)
    tab.shows("figcaption", FILE)
    tab.shows(".chips", DISC)
    hostile = f"</textarea>{MARKUP}"
    enter(tab, hostile)
    tab.reload()
    assert tab.texts("#rules") == [hostile] == tab.texts("#marks")
    pages = ("correction", hostile), ("", SUN), ("words", DISC), ("?find=onerror", FILE)
    for address, text in pages:
        tab.open(site.url + address).shows("main", text)
        assert not tab.js("() => document.querySelector('[onerror]')?.outerHTML")
    clipped = "all => all.filter(e => e.scrollWidth > e.clientWidth).length"
    assert tab.texts(".card .answer")[0].split() == [*SUN.split(), "97%"]
    assert not tab.on(".card, .card .answer", clipped)


def test_reports_stand_alone_and_markup_stays_text(tabs, street, tmp_path):
    paths = [street.reference.paths[street.where(name, name)[0]] for name in ("house", SUN)]
    explanations = street.explainer.explain_all(paths, interventions=True)
    write_explanations(tmp_path / "why.html", explanations)
    write_audit(tmp_path / "audit.html", street.audit)
    for name in ("audit.html", "why.html"):
        tab = tabs((tmp_path / name).as_uri())
        tab.shows("main", SUN)
        assert not tab.js("() => document.querySelector('[onerror], script')?.outerHTML")
        sources = tab.js("() => [...document.images].map(image => image.src)")
        assert sources and all(source.startswith("data:image/") for source in sources)
    tab.shows("main", FILE)
    tab.shows(".effect|The triangle is blue", "a cause")
    tab.hover(".phrase|a square")
    tab.until(lambda: lit(tab, "square"))
    assert not lit(tab, "blue triangle")


@contextmanager
def another_site(folder):
    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as other:
        threading.Thread(target=other.serve_forever, args=(0.05,), daemon=True).start()
        yield f"http://127.0.0.1:{other.server_port}/"
        other.shutdown()


def test_another_site_can_neither_write_nor_read(tabs, site, tmp_path):
    (tmp_path / "index.html").write_text("<title>Elsewhere</title>")
    edit = {"name": "house", "text": ANY, "origin": "", "revision": 0, "writer": "w", "turn": 1}
    with another_site(tmp_path) as address:
        outcomes = tabs(address).js(
            """async (url, edit) => {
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
            site.url,
            edit,
        )
    assert outcomes == ["rejected"] * 3
    assert site.kept("house") == ""
