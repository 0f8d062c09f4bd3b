"""Images reach the model as a viewer shows them."""

import numpy as np
import pytest
from PIL import ExifTags, Image

from hybrid.errors import HybridError
from hybrid.formats.images import find_images, open_image, upright_size
from hybrid.perception.classifiers import load_model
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


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp"])
def test_orientation_is_applied_once(tmp_path, suffix):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    path = tmp_path / f"a.{suffix}"
    Image.new("RGB", (8, 4)).save(path, exif=exif)
    assert open_image(path).size == upright_size(path) == (4, 8)


def test_bad_images_and_folders(tmp_path):
    with pytest.raises(HybridError, match="no images in this folder"):
        find_images(tmp_path)
    with pytest.raises(HybridError, match="no such file"):
        find_images(tmp_path / "a.png")
    Image.effect_noise((64, 64), 50).save(tmp_path / "a.png")
    (tmp_path / "cut.png").write_bytes((tmp_path / "a.png").read_bytes()[:999])
    (tmp_path / "text.png").write_text("%!PS-Adobe-3.0\n")
    (tmp_path / "huge.ppm").write_text("P5 90000 90000 255\n")
    for name, cause in [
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
