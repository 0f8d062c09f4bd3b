"""The manual's examples run as they are written, in the folders that the demos make."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from hybrid import load_scenes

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


def test_the_readme_fixes_the_biased_network(told, capsys):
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
