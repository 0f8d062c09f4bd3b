"""Finding images, and opening them as a viewer shows them."""

import filecmp
import io
import os
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from PIL import ExifTags, Image, ImageChops, ImageOps, UnidentifiedImageError

from hybrid.errors import HybridError
from hybrid.files import StrPath, as_path, walk
from hybrid.formats.names import is_image_name, match_names, scene_ids

__all__ = ["find_images", "match_images", "open_image", "orientation", "scene_ids", "upright_size"]

BACKGROUND = "white"
"""What shows through where an image is transparent."""
FORMATS = ("JPEG", "PNG", "BMP", "GIF", "TIFF", "WEBP", "PPM", "JPEG2000", "TGA", "AVIF")
"""Not all of Pillow's: it would hand PostScript, whatever the file is called, to Ghostscript."""


def find_images(paths: StrPath | Iterable[StrPath]) -> list[Path]:
    """The files among `paths`, and the images at any depth in the folders, each once."""
    found: list[Path] = []
    for given in [paths] if isinstance(paths, str | os.PathLike) else paths:
        path = as_path(given, "images")
        if path.is_dir():
            images = [file for file in walk(path) if is_image_name(file.name)]
            if not images:
                raise HybridError(f"{path}: there are no images in this folder.")
            found += images
        elif path.exists():
            found.append(path)
        else:
            raise HybridError(f"{path}: no such file or folder.")
    return list(dict.fromkeys(found))


def open_image(path: StrPath, content: bytes | None = None) -> Image.Image:
    """The image as 8-bit sRGB: upright, and on white where it is transparent.

    `content` is the file's, where the caller has read it already.
    """
    with _opened(path, content) as image:
        image.load()
        return as_shown(image)


def as_shown(image: Image.Image) -> Image.Image:
    """An RGB copy of a Pillow image of any mode and orientation."""
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith(("I", "F")):
        image = _eight_bits(image)
    alpha = image.convert("RGBA").getchannel("A") if image.has_transparency_data else None
    shown = _srgb(image)
    if alpha:
        shown = Image.composite(shown, Image.new("RGB", image.size, BACKGROUND), alpha)
    shown.info = {}
    return shown


def orientation(path: StrPath) -> int:
    """The EXIF orientation, from 1 to 8; from 5 on, width and height are stored swapped."""
    with _opened(path) as image:
        return _orientation(image)


def upright_size(path: StrPath) -> tuple[int, int]:
    """The size that `open_image` would give, from the file's header."""
    with _opened(path) as image:
        width, height = image.size
        # Pillow turns a TIFF, and so its size, by itself.
        turned = _orientation(image) >= 5 and image.format != "TIFF"
        return (height, width) if turned else (width, height)


def match_images(
    paths: Sequence[StrPath], known: Sequence[StrPath], source: StrPath
) -> list[int | None]:
    """As `match_names` for image files, except that a namesake with another picture is no match."""
    absolute = [Path(path).absolute() for path in paths]
    return [
        None if index is None or _differ(path, Path(known[index])) else index
        for path, index in zip(absolute, match_names(absolute, known, source), strict=True)
    ]


def _differ(path: Path, other: Path) -> bool:
    """Whether two files are known to show different things. A resized copy shows the same."""
    with suppress(OSError, HybridError):
        if other.is_absolute() and not path.samefile(other) and not filecmp.cmp(path, other, False):
            a, b = (
                open_image(p).resize((24, 24), Image.Resampling.BILINEAR) for p in (path, other)
            )
            return max(ImageChops.difference(a, b).tobytes()) > 32
    return False


@contextmanager
def _opened(path: StrPath, content: bytes | None = None) -> Iterator[Image.Image]:
    file = path if content is None else io.BytesIO(content)
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(file, formats=FORMATS) as image:
            yield image
    except UnidentifiedImageError as error:
        raise HybridError(f"{path}: this is not a JPEG, PNG or other known image.") from error
    except Image.DecompressionBombError as error:
        limit = 2 * (Image.MAX_IMAGE_PIXELS or 0) / 1e6
        raise HybridError(f"{path}: larger than the limit of {limit:.0f} megapixels.") from error
    except Exception as error:  # Pillow's decoders raise many kinds on a damaged file.
        cause = getattr(error, "strerror", None) or f"the image is damaged: {error}"
        raise HybridError(f"{path}: {cause}.") from error


def _orientation(image: Image.Image) -> int:
    value = image.getexif().get(ExifTags.Base.Orientation, 1)
    return value if value in range(1, 9) else 1


def _eight_bits(image: Image.Image) -> Image.Image:
    """Scale 16-bit and floating-point greys, which `convert` would clip to white."""
    import numpy as np

    values = np.nan_to_num(np.asarray(image))
    top = float(values.max())
    white = max(top, 65535 if image.mode != "F" else 1 if top <= 1 else 255)
    grey = Image.fromarray((values.clip(0) * (255 / white)).round().astype(np.uint8))
    if "transparency" in image.info:
        grey.putalpha(Image.fromarray(values != image.info["transparency"]))
    return grey


def _srgb(image: Image.Image) -> Image.Image:
    plain = image.convert("RGBA").convert("RGB") if image.mode == "P" else image.convert("RGB")
    if profile := image.info.get("icc_profile"):
        from PIL import ImageCms

        # Viewers, too, ignore a profile that is broken or does not fit the image.
        with suppress(ImageCms.PyCMSError, OSError):
            source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
            if "sRGB" not in (source.profile.profile_description or ""):
                colours = image if image.mode == "CMYK" else plain
                srgb = ImageCms.createProfile("sRGB")
                return ImageCms.profileToProfile(colours, source, srgb, outputMode="RGB") or plain
    return plain
