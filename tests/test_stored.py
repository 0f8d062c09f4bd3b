"""What a release saved keeps opening. tests/stored/N is format N, and is never written again."""

import json
import shutil
from pathlib import Path

import pytest

from hybrid import Rules, VideoExplainer
from hybrid.files import shipped
from hybrid.perception.generate import generate
from hybrid.video.demo import parking_videos

pytestmark = pytest.mark.parametrize(
    "stored", sorted((Path(__file__).parent / "stored").iterdir()), ids=lambda path: path.name
)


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
