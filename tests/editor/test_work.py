"""The editor's long work: jobs, saved models' figures, words, labels, and notebooks."""

import base64
import io
import threading
import time
from functools import partial
from statistics import mean

import pytest
from PIL import Image

from editor.street import COUNT, MARKUP, SUN, text, write
from hybrid import Explainer, Rules
from hybrid.formats.labels import read_labels
from hybrid.logic.bridge import _LOCK
from hybrid.progress import progress, track
from hybrid.web import saving
from hybrid.web.jobs import model_turn

HOUSE = "If the image contains a triangle on a square then it is a house."


def predictions(cli, images, model):
    return [row["prediction"] for row in cli("predict", images, "--model", model, "--json").json]


def test_a_job_shows_its_stage_lets_the_model_answer_and_can_be_cancelled(site):
    begun = threading.Event()

    def work():
        for _ in track(iter(int, 1), "Counting for ever"):
            begun.set()

    job = site.session.jobs.start("save", "Working", work)
    begun.wait()
    assert "Counting for ever" in site.client.get("/correction").text
    steps = [{"how": "erase", "part": 0}]
    assert site.client.post("/api/what-if", json={"image": 0, "steps": steps}).json()["picture"]
    site.client.post(f"/api/jobs/{job.number}/cancel", json={})
    assert site.settle().state == "cancelled"


def test_a_job_inside_prolog_keeps_the_model_or_the_two_would_wait_for_each_other(site):
    def work():
        with _LOCK, progress("Learning rules") as update:
            asking.start()
            while not model_turn._next.locked():
                time.sleep(0.01)
            update(1)
        return "/"

    test = partial(site.client.post, "/api/test", json={"image": 0})
    asking = threading.Thread(target=test, daemon=True)
    assert site.session.jobs.start("audit", "Learning", work).over.wait(60)
    asking.join()


def test_a_save_that_is_cancelled_while_it_is_measured_leaves_nothing(site, monkeypatch):
    shelf = site.session.shelf
    load = shelf.model.__wrapped__

    def cancelling(number):
        site.session.jobs.cancel(*site.session.jobs.active())
        return load(number)

    cancelling.cache_clear = lambda: None
    monkeypatch.setattr(shelf, "model", cancelling)
    site.client.post("/api/save", json={"revision": write(site.client, HOUSE)})
    assert (site.settle().state, site.saved()) == ("cancelled", [])


def test_a_fine_tuned_networks_figures_are_its_own(street, sites, cli, tmp_path, monkeypatch):
    """This network cannot see where things are, so it cannot do as the layer would."""
    (tmp_path / "design.py").write_text(
        "from torch import manual_seed, nn\nmanual_seed(0)\n"
        "net = nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(3, 2))\n"
    )
    options = {"annotations": street.annotations, "classes": "house,other", "size": 16}
    paths = street.reference.paths[:40]
    explainer = Explainer(f"{tmp_path / 'design.py'}:net", **options)
    site = sites(explainer.fit(paths, street.labels, lazy=True), False)
    revision = write(site.client, f"{HOUSE} Nothing else is a house.")
    layered = site.session.workshop.outcome().tally.accuracy[1].value
    monkeypatch.setattr(saving, "correct", partial(saving.correct, steps=10))
    site.client.post("/api/save", json={"revision": revision, "fine_tune": True})
    page = text(site.client.get(site.settle().result).text)
    said = predictions(cli, street.images, site.out / "corrected-1")
    pairs = zip(said, street.reference.truths[:40], strict=False)
    right = mean(answer == true for answer, true in pairs if true in ("house", "other"))
    assert right < layered
    assert f"→ {right:.1%}" in page and f"→ {layered:.1%}" not in page


def test_a_corrected_model_shows_its_rules_and_offers_them_to_edit(street, sites, tmp_path):
    street.explainer.correct(HOUSE, tmp_path / "corrected")
    explainer = Explainer(tmp_path / "corrected", annotations=street.annotations)
    site = sites(explainer.fit(street.images, lazy=True), False)
    for address in ("/", "/correction"):
        assert f"was corrected, and told {HOUSE}" in text(site.client.get(address).text)
    assert f"{HOUSE}</textarea>" in site.client.get("/images/0?rules=house").text


def test_labels_are_on_disk_at_once_and_reach_the_repair(daylight, sites):
    site = sites(daylight, False)
    first, second = site.session.workshop.items[:2]
    for item, label in ((first, "day"), (second, "day"), (first, "night"), (second, None)):
        site.client.post("/api/label", json={"key": item.key, "label": label}).raise_for_status()
    assert read_labels(site.out / "your-labels.csv") == {first.path.resolve(): "night"}
    assert site.client.post("/api/label", json={"key": first.key, "label": "dusk"}).is_error
    again = sites(daylight, False).session.workshop
    assert again.labelled_explainer().reference.truths[:2] == ("night", None)


def test_a_new_photograph_gets_an_answer_and_a_bad_one_a_message(daylight, sites, site):
    def drop(where, name, content):
        photograph = {"name": name, "content": base64.b64encode(content).decode()}
        return where.client.post("/api/photograph", json=photograph)

    Image.new("RGB", (300, 200), "black").save(file := io.BytesIO(), "JPEG")
    assert "annotations" in drop(site, "dark.jpg", file.getvalue()).text
    site = sites(daylight, False)
    assert drop(site, "notes.txt", b"notes").text.startswith("notes.txt: ")
    address = drop(site, "../dark.jpg", file.getvalue()).json()["address"]
    assert "The model says night" in text(site.client.get(address).text)
    assert drop(site, "../dark.jpg", file.getvalue()).json()["address"] == address


def test_each_word_is_weighed_by_experiment(site):
    site.client.post("/api/weigh", json={})
    site.settle()
    weights = site.session.weights
    assert weights["triangle", "house"].fall > 0.9 and weights["square", SUN].fall < 0.1
    assert "96%" in site.client.get("/api/weights").json()["triangle"]


def test_words_are_renamed_and_merged_and_drafts_follow(discovered, sites):
    site = sites(discovered)
    site.settle()
    words = discovered.scene_source.discovered
    first, second, *_ = present = sorted(discovered.reference.vocabulary.types)

    def change(name, choice):
        groups = site.session.workshop.explainer.scene_source.discovered.groups
        chosen = {g.found_as: choice for g in groups if g.word and g.word.name == name}
        site.client.post("/api/words", json={"groups": chosen}).raise_for_status()
        assert site.settle().result == "/"
        return {word.name: word for word in site.session.workshop.explainer.reference.words}

    write(site.client, f'If the image contains a "{first}" then it is classed as day.', "day")
    write(site.client, f"If the image contains no {first} and", "night")
    write(site.client, "Ignore  brightness.", "")
    # The new name is also a class's, and must be told from it when it changes again.
    assert change(first, {"name": "day", "background": True})["day"].background
    assert not change("day", {"name": "garden gnome", "background": False})[
        "garden gnome"
    ].background
    assert site.kept("day") == "If the image contains a garden gnome then it is classed as day."
    assert site.kept("night") == "If the image contains no garden gnome and"
    assert site.kept("") == "Ignore  brightness."
    assert len(change(second, {"name": "Garden gnome", "background": True})) == len(words.words) - 1
    types = site.session.workshop.vocabulary.types
    assert types == {"garden gnome", *present[2:]}

    site.stop()
    site.start().settle()
    assert site.session.workshop.vocabulary.types == types
    assert 'value="garden gnome"' in site.client.get("/words").text


@pytest.mark.parametrize("kind", ["audit", "rules", "correction"])
def test_a_notebook_shows_results_and_markup_stays_text(street, kind):
    from_rules = f'If the image contains a yellow object then it is classed as "{SUN}".\n{HOUSE}'
    value = {
        "audit": lambda: street.audit,
        "rules": lambda: Rules.parse(from_rules),
        "correction": lambda: street.explainer.correct(from_rules),
    }[kind]()
    html = value._repr_html_()
    assert "then it is a house" in text(html) and MARKUP not in html and "onerror" in html
    assert ('src="data:image/' in html) == (kind != "rules")
    assert ":root" not in html and "\nbody" not in html
    if kind == "correction":
        assert f"of {COUNT} images changed {value.changed} fixed {value.fixed}" in text(html)
