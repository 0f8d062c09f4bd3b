"""The manual's examples run as they are written, in the folders that the demos make."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from PIL import Image

from hybrid import Explainer, load_scenes
from hybrid.demos import story
from hybrid.explain.correction import correct
from hybrid.formats.labels import read_labels
from hybrid.perception.classifiers import load_model, top
from hybrid.perception.observe import predict_images

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")), ROOT / "datasets" / "README.md"]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.S)


def commands(block):
    """Each `hybrid` or `./run` line as its arguments, with "$@" filled in."""
    shared = []
    for line in block.replace("\\\n", " ").splitlines():
        words = shlex.split(line, comments=True)
        if words[:2] == ["set", "--"]:
            shared = words[2:]
        elif words[:1] in (["hybrid"], ["./run"]):
            yield [item for word in words[1:] for item in (shared if word == "$@" else [word])]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    text = page.read_text()
    links = re.findall(r"\]\((?!https?:)([^)]+)\)", text) + re.findall(r'src="([^"]+)"', text)
    for link in links:
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        assert target.exists(), link
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_have_the_options_shown(page, cli):
    for words in (c for block in blocks(page, "sh") for c in commands(block) if c != ["test"]):
        result = cli(*words[: 2 if words[0] in ("train", "video") else 1], "--help")
        assert result.status == 0, words
        assert {w for w in words if w.startswith("--")} <= set(re.findall(r"--[\w-]+", result.out))


@pytest.fixture(scope="module")
def told(tmp_path_factory):
    return story.run(tmp_path_factory.mktemp("story"))


def test_deleting_one_word_fixes_a_biased_network(told):
    assert "blue triangle" in told.explanation.text and "blue" not in told.edit.text
    document = told.to_json()
    assert document["accuracy_before"] < 0.7 and document["accuracy_after"] >= 0.98
    assert told.edit.text in str(told)
    with Image.open(document["picture"]) as picture:
        assert picture.width > picture.height


def test_the_biased_network_has_one_shortcut(told):
    assert [
        finding.words
        for finding in told.explanation.explainer.audit().findings
        if finding.kind == "shortcut"
    ] == [("triangle", "blue")]


def test_what_another_picture_lacks_is_shown_to_be_the_cause(told):
    explainer = told.explanation.explainer
    reference = explainer.reference
    others = [
        p for p, said in zip(reference.paths, reference.predictions, strict=True) if said == "other"
    ]
    tested = [one.interventions for one in explainer.explain_all(others[:21])]
    assert sum([e.verdict for e in one.effects] == ["cause"] for one in tested) >= 20
    assert any(
        "square in place of the circle" in e.trial.change for one in tested for e in one.effects
    )


def test_fine_tuning_on_the_biased_images_alone_removes_the_shortcut(told):
    folder = told.picture.parent
    images = sorted((folder / "training" / "images").iterdir())[:300]
    explainer = Explainer(folder / "biased", annotations=folder / "training").fit(images)
    correct(explainer, told.edit.rules, folder / "tuned", fine_tune=True, steps=160)
    truths = read_labels(folder / "test" / "labels.csv")
    answers = predict_images(load_model(folder / "tuned"), list(truths))
    assert sum(top(answers[path])[0] == label for path, label in truths.items()) > 0.9 * len(truths)


def test_the_readme_fixes_the_biased_network(told):
    shutil.copytree(told.picture.parent, "hybrid-demo/edit")
    names = {}
    exec(blocks("README.md", "python")[0], names)
    assert "blue" in names["explanation"].text and names["edited"].removed
    assert Path("fixed/rules.txt").exists()


def test_the_editing_page(told, cli):
    shutil.copytree(told.picture.parent, "demo")
    for words in commands(blocks("docs/editing.md", "sh")[0]):
        if words[0] != "demo":
            steps = ["--steps", 5] if "--fine-tune" in words else []
            assert cli(*words, *steps).status == 0, words
    names = {}
    exec(blocks("docs/editing.md", "python")[0], names)
    assert names["edited"].changes


def test_the_api_learner_and_trust_pages(cli):
    assert cli("demo", "--out", "demo").status == 0
    names = {"scenes": load_scenes("demo/data/scenes.jsonl")}
    for page in ("api", "learner", "trust"):
        for block in blocks(f"docs/{page}.md", "python"):
            exec(block, names)
    assert names["explanation"].prediction == "house" and Path("why.png").exists()
    assert names["learned"].training_accuracy == 1
    assert names["tested"].effects[0].verdict == "cause"


def test_the_video_page(cli):
    for words in commands(blocks("docs/video.md", "sh")[0]):
        assert cli(*words).status == 0, words
    names = {}
    exec(blocks("docs/video.md", "python")[0], names)
    assert names["events"]
