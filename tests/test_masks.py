"""Masks that are handled within their box agree with whole ones."""

import numpy as np
import pytest
from PIL import Image

from hybrid.perception.masks import decode_patch, encode_mask, encode_patch, mask_box, moved_mask

TURNS = [
    None,
    *(Image.Transpose[n] for n in ("ROTATE_90", "ROTATE_270", "TRANSPOSE", "TRANSVERSE")),
]


def test_patches_agree_with_whole_masks():
    random = np.random.default_rng(0)
    for number in range(400):
        width, height = size = tuple(random.integers(1, 60, 2).tolist())
        whole = np.zeros((height, width), bool)
        rows, columns = (slice(*sorted(random.integers(-9, n + 9, 2).clip(0))) for n in whole.shape)
        whole[rows, columns] = random.random(whole[rows, columns].shape) < random.choice([0.2, 1])
        counts = encode_mask(whole)
        area, patch = decode_patch(counts, size)
        x1, y1, x2, y2 = mask_box(whole) or (0, 0, 0, 0)
        assert area == (slice(y1, y2), slice(x1, x2))
        assert np.array_equal(patch, whole[area])
        assert encode_patch(patch, area, size) == counts
        picture, turn = Image.fromarray(whole), TURNS[number % 5]
        picture = picture if turn is None else picture.transpose(turn)
        picture = picture.resize((picture.width * 3, picture.height * 2))
        assert moved_mask(counts, size, picture.size, turn) == encode_mask(np.asarray(picture))


def test_a_patch_never_costs_the_whole_image():
    size, area = (60_000, 60_000), (slice(500, 503), slice(59_000, 59_002))
    found, patch = decode_patch(encode_patch(np.ones((3, 2), bool), area, size), size)
    assert (found, patch.tolist()) == (area, [[True, True]] * 3)


@pytest.mark.parametrize("counts", ["", "0", "abc", "52204", "é"])
def test_a_mask_of_another_size_is_refused(counts):
    with pytest.raises(ValueError):
        decode_patch(counts, (4, 4))
