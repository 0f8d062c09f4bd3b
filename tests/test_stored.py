"""What a release saved keeps opening. tests/stored/N is format N, and is never written again."""

import json
import shutil
from pathlib import Path

import pytest
from PIL import Image

from hybrid import Explainer, Rules, VideoExplainer, load_model, load_words
from hybrid.demos.parking import parking_videos
from hybrid.files import shipped
from hybrid.perception.classifiers import top
from hybrid.perception.drawing import Picture, Shape, draw
from hybrid.perception.generate import generate

STORED = Path(__file__).parent / "stored"


@pytest.fixture
def stored():
    return STORED / "1"


def test_rules_and_scenes(stored, cli):
    assert Rules.load(stored / "rules.txt").equivalent(Rules.load(stored / "rules.pl"))
    decided = cli("check", stored / "rules.txt", stored / "scenes.jsonl", "--json").json
    houses = [p["probability"] for p in decided["predictions"].values() if p["label"] == "house"]
    assert (len(decided["predictions"]), houses) == (12, [0.9, 0.9])


def test_a_corrected_model_and_an_audit(stored, cli, tmp_path):
    scenes = generate("house", tmp_path / "set", 60, seed=9)
    images = tmp_path / "set" / "images"
    answers = cli("predict", images, "--model", stored / "corrected", "--json").json
    assert [answer["prediction"] == "house" for answer in answers] == [
        scene.label == "house" and scene.objects[0].colour == "green" for scene in scenes
    ]
    audit = ["audit", "--reference", images, "--detector", "shapes"]
    audit += ["--labels", tmp_path / "set" / "labels.csv", "--against", stored / "audit.json"]
    assert cli(*audit, "--model", shipped("datasets") / "house-classifier").status == 0
    assert cli(*audit, "--model", stored / "corrected").status == 1


def test_a_video_model(stored):
    videos = parking_videos(6, seed=4)
    explanations = VideoExplainer.load(stored / "actions").explain(videos)
    assert [e.prediction for e in explanations] == [video.label for video in videos]


def test_a_corrected_video_model_s_classes_stay_closed(stored, tmp_path):
    folder = shutil.copytree(stored / "actions", tmp_path / "corrected")
    about = json.loads((folder / "video.json").read_text())
    (folder / "video.json").write_text(json.dumps(about | {"corrected": ["parking"]}))
    leaves = "If a car is inside a space and then overlaps it then the action is parking."
    Rules.parse(leaves).save(folder / "rules.pl")
    videos = parking_videos(6, seed=4)
    VideoExplainer.load(folder).save(tmp_path / "again")
    for model in (folder, tmp_path / "again"):
        said = [next(iter(answer)) for answer in VideoExplainer.load(model).predict(videos)]
        assert [one == "parking" for one in said] == [video.label == "leaving" for video in videos]


def fruit(colour, ground, kind="circle", x=10):
    return draw(Picture((Shape(kind, colour, (x, 14, x + 10, 24)),), "", (32, 32), ground))[0]


def said(model, images):
    return [top(answer)[0] for answer in model.predict(images)]


RED, GREEN, PALE, BLUE = (200, 40, 40), (40, 170, 40), (240, 240, 240), (150, 200, 240)


def test_a_repaired_network_keeps_its_answers_and_can_be_repaired_again(tmp_path):
    pytest.importorskip("transformers")
    images = [fruit(c, g, x=x) for x in (3, 9, 17) for g in (PALE, BLUE) for c in (RED, GREEN)]
    folder = STORED / "2" / "repaired"
    for model in (folder, folder / "checkpoint"):
        assert said(load_model(model), images) == ["apple", "lime"] * 6
    again = Explainer(folder).fit(images, lazy=True).correct("Ignore position.", tmp_path / "out")
    assert "background" in again.rules.text and again.checkpoint.name == "model.safetensors"


def test_a_wrapper_under_a_rule():
    pytest.importorskip("onnxruntime")
    images = [fruit(RED, PALE), fruit(GREEN, (150, 150, 150)), fruit(RED, PALE, "square")]
    model = load_model(STORED / "2" / "wrapped")
    assert said(model, images) == ["apple", "lime", "plum"]
    assert [one.name for one in model.base.ignored] == ["brightness"]


def test_a_rule_in_discovered_words(request):
    pytest.importorskip("onnxruntime")
    folder = STORED / "2" / "worded"
    assert "rocket" in [word.name for word in load_words(folder / "words").words]
    request.getfixturevalue("shared")  # Elsewhere, the network that finds words is not fetched.
    launch = Image.open(STORED.parents[1] / "docs" / "rocket.jpg")
    answers = said(load_model(folder), [launch, launch.crop((100, 0, 260, 120))])
    assert [answer == "launch" for answer in answers] == [True, False]
