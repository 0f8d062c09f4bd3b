"""Finding the images that labels speak of."""

import pytest
from PIL import Image, ImageDraw

from hybrid.errors import HybridError
from hybrid.formats.columns import columns
from hybrid.formats.labels import find_labelled, labels_for, read_labels
from hybrid.formats.namesakes import ImageMatcher, match_images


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


@pytest.mark.parametrize(
    "folders",
    [
        "training_set/training_set/cat training_set/training_set/dog test_set/test_set/cat",
        "train/cat train/dog holdout/cat holdout/dog",
        "train/cat train/dog external/cat",
        "PetImages/cat PetImages/dog",
        "archive/seg_train/cat archive/seg_pred/cat archive/seg_train/dog",
        "train/cat/images train/dog/images val/images",
        "cat/train cat/test dog/train dog/test",
        "cat/siamese cat/tabby dog/pug dog",
    ],
)
def test_class_folders_are_found_inside_and_around_splits(tmp_path, folders):
    lay_out(tmp_path, *(f"{folder}/1.png" for folder in folders.split()))
    assert set(read_labels(tmp_path).values()) == {"cat", "dog"}


@pytest.mark.parametrize(
    ("folders", "depth", "classes"),
    [("day/cat day/dog night/cat", "2", {"cat", "dog"}), ("train test", "1", {"train", "test"})],
)
def test_folders_with_two_readings_need_their_depth(tmp_path, folders, depth, classes):
    lay_out(tmp_path, *(f"{folder}/1.png" for folder in folders.split()))
    with pytest.raises(HybridError, match="--column label=1"):
        read_labels(tmp_path)
    with columns(label=depth):
        assert set(read_labels(tmp_path).values()) == classes


@pytest.fixture
def camera(tmp_path):
    """One view in train/1.png, and the same with a faint scratch in test/1.png."""
    view = Image.radial_gradient("L").convert("RGB")
    scratched = view.copy()
    ImageDraw.Draw(scratched).line([(100, 100), (106, 100)], fill=(130, 130, 130))
    for path, image in zip(
        lay_out(tmp_path, "train/1.png", "test/1.png"), (view, scratched), strict=True
    ):
        image.save(path)
    return view, scratched


def test_a_row_serves_copies_of_its_picture_and_no_other(tmp_path, camera):
    view, scratched = camera
    files = lay_out(tmp_path, "a/1.jpg", "b/1.png", "c/1.jpg", "d/1.png")
    for path, image in zip(files, (view, view.resize((99, 99)), scratched, scratched), strict=True):
        image.save(path)
    found = [match_images([file], [tmp_path / "train/1.png"], "l.csv") for file in files]
    assert found == [[0], [0], [None], [None]]


def test_a_bare_name_stands_for_one_picture(tmp_path, camera):
    train, test = tmp_path / "train/1.png", tmp_path / "test/1.png"
    matcher = ImageMatcher(["1"], "scenes.jsonl")
    assert (matcher.find([train]), matcher.find([test])) == ([0], [None])
    assert match_images([test], ["1.png"], "train_labels.csv") == [None]
    assert match_images([test], ["/gone/train/1.png"], "labels.csv") == [None]
    assert match_images([test], ["/gone/photos/1.png"], "labels.csv") == [0]
