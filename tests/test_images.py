"""Images reach the model as a viewer shows them."""

import importlib
import json
import struct
import zlib

import numpy as np
import pillow_heif
import pytest
import torch
from PIL import ExifTags, Image

from hybrid.errors import HybridError
from hybrid.formats.images import (
    altered_from,
    as_files,
    find_images,
    given_images,
    open_image,
    upright_size,
)
from hybrid.perception.classifiers import load_model
from hybrid.perception.detectors.training import read_examples
from hybrid.perception.masks import part_mask
from hybrid.perception.observe import predict_images


@pytest.mark.parametrize(
    ("image", "options", "shown"),
    [
        (Image.new("RGBA", (2, 2), (0, 0, 0, 0)), {}, (255, 255, 255)),
        (Image.new("LA", (2, 2), (0, 128)), {}, (127, 127, 127)),
        (Image.new("P", (2, 2), 0), {"transparency": 0}, (255, 255, 255)),
        (Image.new("L", (2, 2), 7), {"transparency": 7}, (255, 255, 255)),
        (Image.new("I;16", (2, 2), 100 * 257), {}, (100, 100, 100)),
        (Image.new("1", (2, 2), 1), {}, (255, 255, 255)),
    ],
)
def test_transparency_and_depth(tmp_path, image, options, shown):
    image.save(tmp_path / "a.png", **options)
    assert open_image(tmp_path / "a.png").getpixel((0, 0)) == shown


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp", "avif", "heic"])
def test_orientation_is_applied_once(tmp_path, suffix):
    pillow_heif.register_heif_opener()
    importlib.import_module("pillow_avif")
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    path = tmp_path / f"a.{suffix}"
    Image.new("RGB", (8, 4)).save(path, exif=exif.tobytes())
    assert open_image(path).size == upright_size(path) == (4, 8)


def test_a_detector_is_trained_on_boxes_that_turn_with_their_image(tmp_path):
    stored, exif = Image.new("RGB", (80, 40), "white"), Image.Exif()
    stored.paste("red", (10, 5, 30, 15))
    exif[ExifTags.Base.Orientation] = 6
    stored.save(tmp_path / "a.png", exif=exif)
    square = {"bbox": [10, 5, 20, 10], "segmentation": [[10, 5, 30, 5, 30, 15, 10, 15]]}
    coco = {
        "images": [{"id": 1, "file_name": "a.png", "width": 80, "height": 40}],
        "categories": [{"id": 1, "name": "mark"}],
        "annotations": [{"id": 1, "image_id": 1, "category_id": 1, **square}],
    }
    (tmp_path / "a.json").write_text(json.dumps(coco))
    [example], _ = read_examples(tmp_path / "a.json")
    [part] = example.scene.objects
    red = np.asarray(open_image(example.image))[..., 1] == 0
    assert (example.scene.size, part.box) == ((40, 80), (25, 10, 35, 30))
    assert np.array_equal(part_mask(part, (40, 80)), red)


def test_bad_images_and_folders(tmp_path, capsys):
    (tmp_path / "chest.dcm").touch()
    with pytest.raises(HybridError, match="no images in this folder"):
        find_images(tmp_path)
    assert "left out chest.dcm" in capsys.readouterr().err
    with pytest.raises(HybridError, match="no such file"):
        find_images(tmp_path / "a.png")
    Image.effect_noise((64, 64), 50).save(tmp_path / "a.png")
    (tmp_path / "cut.png").write_bytes((tmp_path / "a.png").read_bytes()[:999])
    (tmp_path / "text.png").write_text("%!PS-Adobe-3.0\n")
    (tmp_path / "huge.ppm").write_text("P5 90000 90000 255\n")
    Image.new("RGB", (8, 8)).save(planes := tmp_path / "planes.tif", tiffinfo={284: 1})
    together, apart = (struct.pack("<HHII", 284, 3, 1, value) for value in (1, 2))
    deep = planes.read_bytes().replace(b"\x08\0" * 3, b"\x10\0" * 3)
    planes.write_bytes(deep.replace(together, apart))
    for name, cause in [
        ("planes.tif", "separate planes"),
        ("cut.png", "truncated"),
        ("text.png", "not a JPEG"),
        ("huge.ppm", "limit"),
    ]:
        with pytest.raises(HybridError, match=f"{name}: .*{cause}"):
            open_image(tmp_path / name)


def test_awkward_images_reach_the_model_as_shown(shared):
    seen = []

    def model(images):
        seen.extend(images)
        return [{"x": 1.0}] * len(images)

    paths = find_images(shared / "data/awkward-images")
    assert len(predict_images(load_model(model), paths)) == 20
    assert {image.mode for image in seen} == {"RGB"}
    images = {path.name: image for path, image in zip(paths, seen, strict=True)}

    def gap(a, b):
        a, b = (np.asarray(images[name].resize((24, 16)), float) for name in (a, b))
        return np.abs(a - b).mean()

    assert all(gap("Landscape_1.jpg", f"Landscape_{n}.jpg") < 3 for n in (3, 6, 8))
    assert gap("pil123p.png", "pil123rgba.png") < 5
    assert images["pil123rgba.png"].getpixel((0, 0)) == (255, 255, 255)
    assert len(np.unique(images["basn0g16.png"])) > 200


RAMP = np.arange(4096, dtype=np.uint16).reshape(64, 64)


def seen_by_function(images, **options):
    seen = []
    load_model(lambda batch: [seen.append(i) or {"x": 1} for i in batch], **options).predict(images)
    return [np.asarray(image) for image in seen]


def colour_png(path, values):
    """Pillow writes no 16-bit colours."""

    def chunk(data):
        return struct.pack(">I", len(data) - 4) + data + struct.pack(">I", zlib.crc32(data))

    header = b"IHDR" + struct.pack(">2I5B", *values.shape[1::-1], 16, 2, 0, 0, 0)
    rows = zlib.compress(b"".join(b"\0" + row.astype(">u2").tobytes() for row in values))
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, (header, b"IDAT" + rows, b"IEND"))))


@pytest.mark.parametrize("name", ["grey.png", "grey.tif", "colour.png"])
def test_twelve_bit_scans_keep_their_levels(tmp_path, name):
    values = np.dstack([RAMP, RAMP.T, RAMP[::-1]]) if "colour" in name else RAMP
    colour_png(tmp_path / name, values) if "colour" in name else Image.fromarray(RAMP).save(
        tmp_path / name
    )
    scan = open_image(tmp_path / name)
    [shown] = seen_by_function([scan])
    assert np.array_equal(shown[..., 0], (RAMP / 4095 * 255).round())
    assert seen_by_function([scan], bits=16)[0].max() == 16
    pixels = np.array(scan)
    pixels[:8] = 51
    stored, altered = seen_by_function([scan, altered_from(scan, pixels)], bits="stored")
    assert np.array_equal(stored, values)
    assert np.array_equal(altered[8:], values[8:])
    assert (altered[:8] == 819).all()
    for bits, white in [(None, 4095), (16, 65535), ("stored", 1)]:
        prepare = load_model(torch.nn.Flatten(), bits=bits).preprocessing
        assert prepare(scan)[0] == pytest.approx(RAMP / white)


def test_a_series_is_never_put_on_two_scales():
    series = given_images([RAMP, RAMP // 5])
    assert [image.max() for image in seen_by_function(series)] == [255, 51]
    series = given_images([RAMP, RAMP * 16])
    with pytest.raises(HybridError, match="--bits 16"):
        seen_by_function(series)
    assert [image.max() for image in seen_by_function(series, bits=16)] == [16, 255]
    with pytest.raises(HybridError, match="too few"):
        seen_by_function(series, bits=12)


def test_negative_values_are_not_cut_off():
    [scan] = given_images(RAMP.astype(np.int16) - 1024)
    assert len(np.unique(scan)) == 256
    assert seen_by_function([scan], bits="stored")[0].min() == -1024


def test_images_in_memory(tmp_path):
    pixels = np.random.default_rng(0).integers(0, 256, (5, 6, 3), np.uint8)
    Image.fromarray(pixels).save(tmp_path / "a.png")
    forms = [pixels, pixels / 255, pixels.astype(int), torch.tensor(pixels).float()]
    images = given_images([tmp_path, Image.fromarray(pixels), np.stack([pixels] * 2), *forms, RAMP])
    assert images[0] == tmp_path / "a.png"
    assert [np.array_equal(image, pixels) for image in images[1:-1]] == [True] * 7
    last = open_image(as_files(images, tmp_path)[-1])
    assert np.array_equal(seen_by_function([last], bits="stored")[0], RAMP)
    for bad, cause in [
        (pixels.transpose(2, 0, 1), "channels first"),
        (pixels / 128 - 1, "normalised"),
        (np.ones(9), "no image"),
        ([3], "not 3"),
    ]:
        with pytest.raises(HybridError, match=cause):
            given_images(bad)
