"""Finding the images that labels speak of."""

import pytest

from hybrid.errors import HybridError
from hybrid.formats.labels import find_labelled, labels_for, read_labels


def lay_out(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    return [folder / name for name in names]


def test_ids_from_a_spreadsheet_find_their_images(tmp_path):
    images = lay_out(tmp_path, "train/007.png", "train/b.jpg", "test/007.png")[:2]
    (tmp_path / "train.csv").write_text("sep=;\nID;Label;\n7;cat;\nb;dog;\n;;\n", "utf-8-sig")
    assert find_labelled(tmp_path / "train.csv") == dict(zip(images, ["cat", "dog"], strict=True))
    assert labels_for(images, tmp_path / "train.csv") == ["cat", "dog"]


def test_a_missing_image_is_not_its_namesake_in_another_class(tmp_path):
    lay_out(tmp_path, "cat/2.png", "dog/1.png")
    (tmp_path / "l.csv").write_text("image,label\ncat/1.png,cat\ncat/2.png,cat\n")
    with pytest.raises(HybridError, match=r"1 of 2 images are missing: 1\.png"):
        find_labelled(tmp_path / "l.csv")


@pytest.mark.parametrize(
    ("names", "classes"),
    [
        (("train/cat/1.png", "val/dog/2.png", "test/3.png"), {"cat", "dog"}),
        (("Training/cat/1.png", "test_set/dog/2.png"), {"cat", "dog"}),
        (("train/1.png", "car/red/2.png"), {"train", "car"}),
    ],
)
def test_splits_are_not_taken_for_classes(tmp_path, names, classes):
    lay_out(tmp_path, *names)
    assert set(read_labels(tmp_path).values()) == classes


def test_splits_among_other_folders_are_refused(tmp_path):
    lay_out(tmp_path, "train/cat/1.png", "val/dog/2.png", "extra/3.png")
    with pytest.raises(HybridError, match="look like splits"):
        read_labels(tmp_path)
