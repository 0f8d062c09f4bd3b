"""Finding images, and opening them as a viewer shows them."""

import io
import os
import re
import sys
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError, features

from hybrid.errors import HybridError
from hybrid.files import StrPath, as_path, walk
from hybrid.formats.names import is_image_name, scene_ids
from hybrid.formats.scans import SCAN, Scan, scan_of
from hybrid.notes import note, some

__all__ = [
    "altered_from",
    "as_files",
    "as_shown",
    "deep_picture",
    "find_images",
    "given_images",
    "open_image",
    "orientation",
    "scene_ids",
    "upright_size",
]

BACKGROUND = "white"
"""What shows through where an image is transparent."""
FORMATS = ("JPEG", "PNG", "BMP", "GIF", "TIFF", "WEBP", "PPM", "JPEG2000", "TGA")
"""Not all of Pillow's: it would hand PostScript, whatever the file is called, to Ghostscript."""
_UNREADABLE = re.compile(r"\.(dcm|dicom|nii(\.gz)?|nrrd|svs|jxl|exr|dng|cr[23]|nef|arw)$", re.I)
"""Images of kinds that we cannot open."""


def find_images(paths: StrPath | Iterable[StrPath]) -> list[Path]:
    """The files among `paths`, and the images at any depth in the folders, each once."""
    found: list[Path] = []
    for given in [paths] if isinstance(paths, str | os.PathLike) else paths:
        path = as_path(given, "images")
        if path.is_dir():
            files = walk(path)
            images = [file for file in files if is_image_name(file.name)]
            if others := [file.name for file in files if _UNREADABLE.search(file.name)]:
                note(f"{path}: left out {some(others)}. Save such images as PNG or TIFF.")
            if not images:
                raise HybridError(f"{path}: there are no images in this folder.")
            found += images
        elif path.exists():
            found.append(path)
        else:
            raise HybridError(f"{path}: no such file or folder.")
    return list(dict.fromkeys(found))


def given_images(images: Any) -> list[Path | Image.Image]:
    """Whatever a user may pass as images, in order: files, and pictures as `as_shown` gives them.

    That is a file, a folder, a Pillow image, an array, a stack of arrays, or any mix of those.
    """
    if isinstance(images, str | os.PathLike):
        return list(find_images(images))
    if isinstance(images, Image.Image):
        return [as_shown(images)]
    if hasattr(images, "__array__") and (array := _array(images)).dtype.kind in "buif":
        return [as_shown(one) for one in (array if array.ndim == 4 else [array])]
    if isinstance(images, bytes | Mapping) or not isinstance(images, Iterable):
        raise HybridError(
            f"An image is a path, a Pillow image or a NumPy array, not {images!r:.80}."
        )
    found = (image for entry in images for image in given_images(entry))
    return list({one if isinstance(one, Path) else id(one): one for one in found}.values())


def as_files(images: Iterable[Path | Image.Image], folder: Path) -> list[Path]:
    """The files among `images`, and its pictures written into `folder` as PNG or TIFF."""
    paths = []
    for number, image in enumerate(images):
        if isinstance(image, Path):
            paths.append(image)
            continue
        if (scan := scan_of(image)) and scan.values.ndim == 2:
            image = deep_picture(scan.values_of(image))
        paths.append(folder / f"{number}.{'png' if image.mode == 'RGB' else 'tif'}")
        image.save(paths[-1])
    return paths


def open_image(path: StrPath, content: bytes | None = None) -> Image.Image:
    """The image as 8-bit sRGB: upright, and on white where it is transparent.

    `content` is the file's, where the caller has read it already.
    """
    with _opened(path, content) as image:
        if image.format == "TIFF" and getattr(image, "is_animated", False):
            _only_first_pages()
        tags = getattr(image, "tag_v2", {})
        planes = tags.get(ExifTags.Base.PlanarConfiguration) == 2 and len(image.getbands()) > 1
        if planes and 16 in tags.get(ExifTags.Base.BitsPerSample, ()):  # Pillow misreads these.
            raise HybridError(f"{path}: its 16-bit colours lie in separate planes. Save it as PNG.")
        if not (low := _low_byte_tiles(image)):
            image.load()
            return as_shown(image)
        with _opened(path, content) as again:
            again.tile = low  # type: ignore[attr-defined]
            return _deep_colours(ImageOps.exif_transpose(image), ImageOps.exif_transpose(again))


def as_shown(image: Image.Image | NDArray[Any]) -> Image.Image:
    """An RGB copy of a Pillow image of any mode and orientation, or of an array of pixels."""
    if not isinstance(image, Image.Image):
        image = _from_array(_array(image))
    if not image.width or not image.height:
        raise HybridError(f"An image of {image.width} x {image.height} has no pixels.")
    bits = getattr(image, "tag_v2", {}).get(ExifTags.Base.BitsPerSample) == (12,) and 12
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith(("I", "F")):
        image = _deep_greys(image, bits or None)
    alpha = image.convert("RGBA").getchannel("A") if image.has_transparency_data else None
    shown = _srgb(image)
    if alpha:
        shown = Image.composite(shown, Image.new("RGB", image.size, BACKGROUND), alpha)
    shown.info = {}
    return altered_from(image, shown)


def altered_from(original: Image.Image, altered: Image.Image | NDArray[Any]) -> Image.Image:
    """`altered`, an RGB image or its pixels, as a picture that a model reads as it does `original`.

    It matters for scans, whose stored values 8 bits cannot hold.
    """
    image = altered if isinstance(altered, Image.Image) else Image.fromarray(altered)
    if SCAN in original.info:
        image.info[SCAN] = original.info[SCAN]
    return image


def deep_picture(values: NDArray[Any]) -> Image.Image:
    """Grey values in the mode that Pillow reads them in: I;16, I or F."""
    kind = "float32" if values.dtype.kind == "f" else "uint16" if values.dtype == "uint16" else "i4"
    return Image.fromarray(values.astype(kind))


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


@contextmanager
def _opened(path: StrPath, content: bytes | None = None) -> Iterator[Image.Image]:
    file = path if content is None else io.BytesIO(content)
    try:
        with warnings.catch_warnings(action="ignore"), _identified(file) as image:
            yield image
    except HybridError:
        raise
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


def _identified(file: StrPath | io.BytesIO) -> Image.Image:
    with suppress(UnidentifiedImageError):
        return Image.open(file, formats=FORMATS)
    # Pillow has no decoder for HEIC, and conda-forge's build has none for AVIF.
    import pillow_heif

    pillow_heif.register_heif_opener()
    if not features.check("avif"):
        import pillow_avif  # noqa: F401
    return Image.open(file, formats=("AVIF", "HEIF"))


@cache
def _only_first_pages() -> None:
    note("of a TIFF file with several pages, only the first is read.")


def _array(pixels: Any) -> NDArray[Any]:
    return np.asarray(pixels.detach().cpu() if hasattr(pixels, "detach") else pixels)


def _from_array(array: NDArray[Any]) -> Image.Image:
    if array.ndim == 3 and array.shape[2] > 4 and array.shape[0] in (1, 3):
        raise HybridError(
            f"An array of the shape {array.shape} may be one image with its channels first, or "
            "several grey ones. Move the channels last, or give a list of images."
        )
    if array.ndim not in (2, 3) or np.atleast_3d(array).shape[2] > 4 or not array.size:
        raise HybridError(
            f"An array of the shape {array.shape} is no image: that has rows, columns and perhaps "
            "up to four channels. Give several grey images as a list."
        )
    array = array[..., 0] if array.shape[2:] == (1,) else array
    if array.dtype in (np.uint8, np.bool_):
        return Image.fromarray(array.astype(np.uint8) * np.uint8(255 if array.dtype == bool else 1))
    if array.ndim == 3 and array.min() < 0:
        raise HybridError(
            "This array has negative colours, so it has been normalised. Give the pixels as they "
            "were, from 0 to 255 or from 0 to 1, and the model's preprocessing as mean and std."
        )
    if array.ndim == 3 and array.shape[2] != 3:
        return Image.fromarray(Scan.of(array).levels)
    scan = Scan.of(array)
    # An 8-bit picture that was only cast, or divided by 255, has nothing more to keep.
    exact = np.allclose(scan.levels * (scan.white / 255), array, rtol=0, atol=scan.white * 1e-6)
    return Image.fromarray(scan.levels) if exact and scan.white in (1, 255) else scan.picture()


def _deep_greys(image: Image.Image, bits: int | None) -> Image.Image:
    """Scale 16-bit and floating-point greys, which `convert` would clip to white."""
    values = np.asarray(image)
    picture = Scan.of(values, bits).picture()
    if "transparency" in image.info:
        picture.putalpha(Image.fromarray(values != image.info["transparency"]))
    return picture


def _low_byte_tiles(image: Image.Image) -> list[Any]:
    """Pillow keeps 16-bit colours' high bytes. Told the other byte order, it gives the low."""
    other = {"B": "L", "L": "B", "N": "B" if sys.byteorder == "little" else "L"}
    tiles = []
    for tile in getattr(image, "tile", ()):
        mode, *rest = tile.args if isinstance(tile.args, tuple) and tile.args else [tile.args]
        if not (deep := re.fullmatch(r"(RGB[AX]?;16)([BLN])", str(mode))):
            return []
        mode = deep[1] + other[deep[2]]
        tiles.append(tile._replace(args=(mode, *rest) if rest else mode))
    return tiles


def _deep_colours(high: Image.Image, low: Image.Image) -> Image.Image:
    scan = Scan.of((np.asarray(high).astype(np.uint16) << 8 | np.asarray(low))[..., :3])
    picture = scan.picture()
    if high.mode == "RGBA":
        picture.putalpha(high.getchannel("A"))
    picture.info["icc_profile"] = high.info.get("icc_profile")
    return as_shown(picture)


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
