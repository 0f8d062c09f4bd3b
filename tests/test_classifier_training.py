"""`hybrid train classifier`."""

import json

import numpy as np
import pytest
import torch
from PIL import Image

from hybrid.perception.classifiers import load_model

RED = Image.new("RGB", (8, 8), "red")
CLASSES = ["red", "blue"]


@pytest.fixture(scope="module")
def class_folders(tmp_path_factory):
    """A red and a blue square, and the class says which is on the left."""
    folder, random = tmp_path_factory.mktemp("classes"), np.random.default_rng(0)
    for number in range(120):
        image, colours = Image.new("RGB", (24, 24), "white"), CLASSES[:: 1 if number % 2 else -1]
        for colour, start in zip(colours, (1, 13), strict=True):
            x, y = start + random.integers(5), random.integers(1, 18)
            image.paste(colour, (x, y, x + 5, y + 5))
        (folder / colours[0]).mkdir(exist_ok=True)
        image.save(folder / colours[0] / f"{number}.png")
    return folder


def test_training_learns_a_relation_and_is_repeatable(cli, class_folders, tmp_path):
    command = ("train", "classifier", class_folders, "--epochs", 12, "--json", "--out", tmp_path)
    result = cli(*command).json
    assert (result["tested_on"], result["arch"]) == (24, "small")
    assert result["accuracy"] >= 0.95
    fingerprint = load_model(tmp_path).fingerprint
    assert cli(*command).json == result
    assert load_model(tmp_path).fingerprint == fingerprint
    answers = cli("predict", class_folders / "red", "--model", tmp_path, "--json").json
    assert np.mean([answer["prediction"] == "red" for answer in answers]) >= 0.95
    description = json.loads((tmp_path / "model.json").read_text())
    (tmp_path / "model.json").write_text(json.dumps(description | {"format": 99}))
    assert "its format is 99" in cli("predict", class_folders, "--model", tmp_path).err


def test_training_starts_from_given_weights(cli, class_folders, tmp_path, squeezenet):
    torch.save(squeezenet.state_dict(), tmp_path / "w.pt")
    start = ("--arch", "squeezenet1_1", "--weights", tmp_path / "w.pt", "--size", 24)
    short = ("--epochs", 1, "--batch-size", 96, "--learning-rate", 1e-9)
    assert (
        cli("train", "classifier", class_folders, *start, *short, "--out", tmp_path / "m").status
        == 0
    )
    model = load_model(tmp_path / "m")
    assert model.classes == ("blue", "red")
    assert torch.allclose(
        model.network.features[0].weight, squeezenet.features[0].weight, atol=1e-6
    )


def test_training_fits_the_users_design_to_the_classes(cli, class_folders, tmp_path):
    code = "from torch.nn import *\nnet = Sequential(AdaptiveAvgPool2d(1), Flatten(), Linear(3, 9))"
    (tmp_path / "net.py").write_text(code)
    arch, out = f"{tmp_path}/net.py:net", tmp_path / "m"
    command = ("train", "classifier", class_folders, "--arch", arch, "--epochs", 1, "--out", out)
    assert cli(*command).status == 0
    assert list(load_model(out, arch=arch).predict([RED])[0]) == ["blue", "red"]
    assert load_model(out, arch=arch, classes=class_folders).classes == ("blue", "red")
    assert "would replace an input" in cli(*command, "--weights", out).err


def test_training_refuses_before_it_works(cli, class_folders, tmp_path):
    (tmp_path / "mine.txt").touch()
    assert "Choose a new folder" in cli("train", "classifier", class_folders, "--out", tmp_path).err
    (tmp_path / "l.csv").write_text(f"image,label\n{class_folders}/red/1.png,red\n")
    result = cli("train", "classifier", tmp_path / "l.csv", "--out", tmp_path / "m")
    assert (result.status, "needs two classes" in result.err) == (2, True)
    (tmp_path / "l.csv").write_text(f"image,label\n{class_folders}/red/1.png,red\ngone.png,blue\n")
    result = cli("train", "classifier", tmp_path / "l.csv", "--out", tmp_path / "m")
    assert (result.status, "gone.png" in result.err) == (2, True)


def test_a_set_of_scans_is_trained_on_one_scale(cli, tmp_path):
    for number in range(8):
        folder = tmp_path / "scans" / ("dim" if number % 2 else "bright")
        folder.mkdir(parents=True, exist_ok=True)
        level = (4000 if number % 2 else 64000) + number
        Image.new("I;16", (8, 8), level).save(folder / f"{number}.png")
    command = ("train", "classifier", tmp_path / "scans", "--holdout", 0, "--epochs", 1)
    assert cli(*command, "--out", tmp_path / "m").status == 0
    assert load_model(tmp_path / "m").preprocessing.bits == 16
