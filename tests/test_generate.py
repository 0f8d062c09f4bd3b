import json
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from PIL import Image

from hybrid.errors import HybridError
from hybrid.formats.labels import read_labels
from hybrid.formats.sources import load_scenes
from hybrid.perception.drawing import PALETTE, Picture, Shape, draw
from hybrid.perception.generate import SETS, free_box, generate, write_set
from hybrid.perception.masks import decode_mask, mask_box


def stacked(parts):
    boxes = sorted((part.box for part in parts), key=lambda box: box[1])
    return all(a[3] == b[1] and a[0] < b[2] and b[0] < a[2] for a, b in pairwise(boxes))


def is_house(parts):
    downwards = [part.type for part in sorted(parts, key=lambda part: part.box[1])]
    return stacked(parts) and downwards == ["triangle", "square"]


def is_tower(parts):
    return stacked(parts) and len({part.colour for part in parts}) == 3


def is_left_of(parts):
    boxes = {part.colour: part.box for part in parts}
    return boxes["green"][2] <= boxes["blue"][0]


@pytest.mark.parametrize(
    ("name", "label", "concept"),
    [
        ("house", "house", is_house),
        ("tower", "tower", is_tower),
        ("left-of", "left_of", is_left_of),
    ],
)
def test_labels_follow_the_concept(cli, tmp_path, name, label, concept):
    made = cli("generate", name, "--out", tmp_path / "set", "--count", 120, "--json").json
    scenes = load_scenes(tmp_path / "set" / "scenes.jsonl")
    assert [s.label for s in scenes] == [label if concept(s.objects) else "other" for s in scenes]
    assert made["labels"] == Counter(scene.label for scene in scenes)
    assert 40 < made["labels"][label] < 80
    labels = read_labels(tmp_path / "set" / "labels.csv")
    assert {path.stem: text for path, text in labels.items()} == {s.id: s.label for s in scenes}


@pytest.mark.parametrize("name", SETS)
def test_a_seed_fixes_the_images_and_coco_matches_the_scenes(tmp_path, name):
    def images(folder):
        return [path.read_bytes() for path in sorted((tmp_path / folder / "images").iterdir())]

    scenes = generate(name, tmp_path / "a", 12, seed=1)
    generate(name, tmp_path / "b", 6, seed=1)
    generate(name, tmp_path / "c", 6, seed=2)
    assert images("a")[:6] == images("b") != images("c")
    for scene, read in zip(scenes, load_scenes(tmp_path / "a" / "annotations.json"), strict=True):
        assert [(p.type, p.box) for p in read.objects] == [(p.type, p.box) for p in scene.objects]
        assert all(mask_box(decode_mask(p.mask, scene.size)) == p.box for p in read.objects)


def test_masks_hold_exactly_the_pixels_that_show():
    hidden = Shape("circle", "green", (12, 12, 16, 16))
    shapes = (
        hidden,
        Shape("square", "red", (4, 6, 24, 26)),
        Shape("circle", "blue", (18, 8, 30, 20)),
    )
    image, parts = draw(Picture(shapes, size=(40, 30)))
    assert [part.box for part in parts] == [(4, 6, 24, 26), (18, 8, 30, 20)]
    for part in parts:
        painted = (np.asarray(image) == PALETTE[part.colour]).all(2)
        assert (decode_mask(part.mask, image.size) == painted).all()


def test_any_sampler_makes_a_set(tmp_path):
    def sampler(random):
        star = Shape("circle", (250, 250, 0), free_box(random, 8, []))
        return Picture((star,), "night", ground=Image.new("RGB", (5, 9), "navy"))

    scenes = write_set(sampler, tmp_path / "sky", 3)
    assert [(s.label, s.objects[0].colour) for s in scenes] == [("night", "yellow")] * 3
    assert Image.open(tmp_path / "sky" / "images" / "000002.png").getpixel((0, 0)) == (0, 0, 128)
    with pytest.raises(HybridError, match="The shapes are circle"):
        draw(Picture((Shape("star", "red", (0, 0, 9, 9)),)))


def test_only_a_generated_set_is_replaced(cli, tmp_path):
    out = tmp_path / "set"
    for count in (5, 3):
        assert cli("generate", "house", "--out", out, "--count", count).status == 0
    assert len(list((out / "images").iterdir())) == 3

    for mine in (out / "notes.txt", out / "images" / "mine.png"):
        mine.write_text("mine")
        refused = cli("generate", "house", "--out", out, "--count", 2)
        assert refused.status == 2 and mine.name in refused.err
        mine.unlink()
    assert cli("generate", "house", "--out", tmp_path).status == 2
    assert json.loads((out / "set.json").read_text())["count"] == 3


@pytest.mark.parametrize(
    ("args", "cause"), [(["castle"], "house, tower"), (["house", "--count", 0], "from 1 to")]
)
def test_bad_requests(cli, tmp_path, args, cause):
    result = cli("generate", *args, "--out", tmp_path / "set")
    assert result.status == 2 and cause in result.err
    assert not (tmp_path / "set").exists()
