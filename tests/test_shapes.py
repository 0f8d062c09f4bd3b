"""The shipped detector, and the command that trains it."""

import json
import shutil
from collections import Counter
from random import Random

import pytest
from PIL import Image, ImageDraw

from hybrid.formats.images import find_images, open_image
from hybrid.formats.labels import read_labels
from hybrid.perception.detectors import load_detector
from hybrid.perception.detectors.scoring import ap50
from hybrid.perception.drawing import Picture, Shape, draw
from hybrid.perception.generate import SETS, generate
from hybrid.scene import MIN_SCORE, Part


@pytest.fixture(scope="module")
def seen():
    detector = load_detector("shapes")

    def detect(images):
        return [[p for p in parts if p.score >= MIN_SCORE] for parts in detector.detect(images)]

    return detect


def facts(parts):
    return sorted((part.type, part.colour, part.box) for part in parts)


def assert_same(parts, truth):
    """Boxes are exact, but for a pixel where shapes of one colour may meet without an edge."""
    colours = Counter(part.colour for part in truth)
    for got, (kind, colour, box) in zip(facts(parts), facts(truth), strict=True):
        assert got == (kind, colour, pytest.approx(box, abs=1 if colours[colour] > 1 else 0))


@pytest.mark.parametrize("name", ["house", "tower", "left-of"])
def test_the_papers_sets_are_read_to_the_pixel(seen, name):
    images, truth = zip(*(draw(SETS[name].sampler(Random(i))) for i in range(40)), strict=True)
    for parts, wanted in zip(seen(images), truth, strict=True):
        assert_same(parts, wanted)


def test_the_smallest_and_the_largest_shapes_in_one_image(seen):
    shapes = (
        Shape("circle", "yellow", (10, 20, 410, 420)),
        Shape("triangle", "black", (430, 300, 630, 470)),
        Shape("square", "cyan", (500, 50, 504, 54)),
        Shape("triangle", "red", (560, 100, 568, 108)),
    )
    image, truth = draw(Picture(shapes, size=(640, 480), ground="grey"))
    assert facts(seen([image])[0]) == facts(truth)


@pytest.mark.parametrize("side", [4, 7, 20])
def test_a_bar_of_one_colour_is_three_squares(seen, side):
    image = Image.new("RGB", (8 * side, 8 * side), "black")
    ImageDraw.Draw(image).rectangle((9, 5, 8 + side, 4 + 3 * side), "orange")
    boxes = [(9, 5 + i * side, 9 + side, 5 + (i + 1) * side) for i in range(3)]
    assert_same(seen([image])[0], [Part("", "square", "orange", box) for box in boxes])


def test_a_blank_image_holds_nothing(seen):
    assert seen([Image.new("RGB", size, "teal") for size in [(64, 64), (3, 2000)]]) == [[], []]


def test_lime_aleph_labels_follow_from_the_boxes(seen, shared):
    labels = read_labels(shared / "data/lime-aleph/single_relation/labels.csv")
    for parts, label in zip(seen([*map(open_image, labels)]), labels.values(), strict=True):
        blue, green = (part.box for part in sorted(parts, key=lambda part: part.colour))
        assert (blue[0] - green[0] > abs(blue[1] - green[1])) == (label != "other")


def test_kandinsky_circles(seen, shared):
    paths = find_images(shared / "data/kandinsky-nsfr/nine-circles")[::5]
    for parts in seen([*map(open_image, paths)]):
        assert Counter(part.type for part in parts) == {"circle": 9}
        assert {part.colour for part in parts} <= {"red", "yellow", "blue"}


def test_ap50():
    def part(x, score=None):
        return Part("", "cat", box=(x, 0, x + 10, 10), score=score)

    assert ap50([[part(0)]], [[part(1, 0.9), part(50, 0.1)]]) == 1
    assert ap50([[part(0)]], [[part(1, 0.1), part(50, 0.9)]]) == 0.5
    assert ap50([[part(0)]], [[]]) == 0
    assert ap50([[]], [[part(0, 1)]]) is None


def test_training_learns(cli, tmp_path):
    generate("left-of", tmp_path / "set", 60)
    args = ("--out", tmp_path / "made", "--steps", 70, "--size", 32, "--flip", "--json")
    made = cli("train", "detector", tmp_path / "set", *args).json
    assert (made["architecture"], made["trained_on"], made["held_out"]) == ("flat", 54, 6)
    assert made["ap50"] > 0.8
    image, truth = draw(SETS["left-of"].sampler(Random("unseen")))
    assert ap50([truth], load_detector(tmp_path / "made").detect([image])) > 0.8


def test_training_a_resnet_on_boxes_with_images_elsewhere(cli, tmp_path):
    from safetensors.torch import save_file
    from torchvision.models import resnet18

    generate("house", tmp_path / "set", 8)
    (tmp_path / "set/images/000003.png").unlink()
    shutil.move(tmp_path / "set/images", tmp_path / "photos")
    save_file(resnet18().state_dict(), tmp_path / "resnet.safetensors")
    args = ["train", "detector", tmp_path / "set/scenes.jsonl", "--out", tmp_path / "made"]
    assert "--images" in cli(*args).err
    args += ["--images", tmp_path / "photos", "--steps", 1, "--size", 64, "--json"]
    assert "not a ResNet-18" in cli(*args, "--backbone", tmp_path / "set/set.json").err
    assert not (tmp_path / "made").exists()

    made = cli(*args, "--backbone", tmp_path / "resnet.safetensors").json
    assert (made["architecture"], made["missing_images"]) == ("resnet18", 1)
    assert json.loads((tmp_path / "made/detector.json").read_text())["masks"] is False
    (parts,) = load_detector(tmp_path / "made").detect([Image.new("RGB", (90, 40))])
    assert parts and all(part.mask is None and part.type in made["classes"] for part in parts)


def test_training_refuses_bad_input_before_it_starts(cli, tmp_path):
    def refusal(*args):
        result = cli("train", "detector", tmp_path / "set", *args)
        assert result.status == 2
        return result.err

    generate("house", tmp_path / "set", 2)
    first, second = find_images(tmp_path / "set")
    assert "would replace an input" in refusal("--out", tmp_path / "set")
    assert "flat or resnet18" in refusal("--out", tmp_path / "made", "--arch", "vgg")
    shutil.copy(first, second)
    assert "two different images" in refusal("--out", tmp_path / "made")
    second.write_bytes(first.read_bytes()[:60])
    assert second.name in refusal("--out", tmp_path / "made")
