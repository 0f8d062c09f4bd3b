"""Labels and predictions, as people save them."""

import csv
import gzip

import pytest
from PIL import Image

from hybrid.errors import HybridError
from hybrid.files import read_text
from hybrid.formats.labels import labels_for, read_labels, write_labels
from hybrid.formats.lists import read_names
from hybrid.formats.names import match_names, scene_ids
from hybrid.formats.predictions import read_predictions, write_predictions
from hybrid.formats.sources import load_scenes
from hybrid.formats.table import read_table

PLAIN = "image,label\na.png,café\nsub/b.png,dog\n"


@pytest.mark.parametrize(
    "data",
    [
        PLAIN.encode(),
        PLAIN.encode("utf-8-sig"),
        PLAIN.encode("utf-16"),
        PLAIN.encode("cp1252"),
        PLAIN.replace("\n", "\r\n").encode(),
        PLAIN.replace("\n", "\r").encode(),
        PLAIN.replace(",", ";").encode(),
        PLAIN.replace(",", "\t").encode(),
        PLAIN.replace(",", " , ").encode(),
        PLAIN.replace("/", "\\").encode(),
        f"My labels, 2024\n\n{PLAIN},\n\n# checked\nimage,label\n".encode(),
        ',Class,File Name,note\n0,café,a.png,"x, y"\n1,"dog",./sub/b.png\n'.encode(),
    ],
)
def test_labels_read_the_same_however_saved(tmp_path, data):
    (tmp_path / "l.csv").write_bytes(data)
    expected = {tmp_path / "a.png": "café", tmp_path / "sub/b.png": "dog"}
    assert read_labels(tmp_path / "l.csv") == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "it is empty"),
        ("a.png\nb.png\n", "found no column for the label"),
        ("image,label\n", "no rows"),
        ("image,label\na.png,\nb.png,\n", ":2: the label is empty"),
        ("image,label\na.png,tabby, cat\n", ":2: 3 cells"),
        ('image,label\na.png,"cat\nb.png,dog\n', ":2: a quotation mark is never closed"),
        ("image,label\na.png,cat\na.png,dog\n", ':3: a.png is labelled both "cat" and "dog"'),
        ("image,label,Label\na.png,cat,dog\n", ":1: two columns are named label"),
    ],
)
def test_bad_labels_name_the_line_and_cause(tmp_path, text, message):
    (tmp_path / "l.csv").write_text(text)
    with pytest.raises(HybridError, match=message):
        read_labels(tmp_path / "l.csv")


@pytest.mark.parametrize("text", ["½x€", "İ™©", "猫🚗", ""])
def test_valid_utf8_is_never_read_as_anything_else(tmp_path, text):
    (tmp_path / "t").write_bytes(text.encode())
    assert read_text(tmp_path / "t") == text


def test_an_archive_that_unpacks_beyond_the_limit_is_refused(tmp_path):
    (tmp_path / "t.gz").write_bytes(gzip.compress(b"a" * 2**22))
    with pytest.raises(HybridError, match="limit of 1 MB"):
        read_text(tmp_path / "t.gz", 2**20)


def test_users_text_stays_text_in_a_spreadsheet_and_reads_back(tmp_path):
    names = ["=1+1", "+a", "-a", "@SUM(A1)", "'=x", "'quoted'", 'a "b", c', "a\nb", "-1", "007"]
    labels = {tmp_path / f"={index}.png": name for index, name in enumerate(names)}
    write_labels(tmp_path / "l.csv", labels.items())
    with (tmp_path / "l.csv").open(newline="") as file:
        cells = {cell for row in csv.reader(file) for cell in row}
    assert {cell for cell in cells if cell[0] in "=+-@"} == {"-1"}
    assert read_labels(tmp_path / "l.csv") == labels


def test_predictions_keep_their_paths_and_numbers(tmp_path):
    write_predictions(tmp_path / "out/p.csv", [(tmp_path / "a.png", "cat", 1 / 3)])
    assert read_predictions(tmp_path / "out/p.csv") == {tmp_path / "a.png": ("cat", 1 / 3)}


@pytest.mark.parametrize(
    "text",
    [
        "image;label;probability\na.png;cat;0,75\n",
        "image,label,confidence\na.png,cat,75%\n",
        "image,label,prediction,probability\na.png,dog,cat,0.75\n",
        "image,label,probability\na.png,dog,0.25\na.png,cat,0.75\n",
    ],
)
def test_predictions_as_other_tools_write_them(tmp_path, text):
    (tmp_path / "p.csv").write_text(text)
    assert read_predictions(tmp_path / "p.csv") == {tmp_path / "a.png": ("cat", 0.75)}


@pytest.mark.parametrize("cell", ["75", "nan", "high"])
def test_a_probability_that_is_none_is_refused(tmp_path, cell):
    (tmp_path / "p.csv").write_text(f"image,label,probability\na.png,cat,{cell}\n")
    with pytest.raises(HybridError, match=f":2: the probability .?{cell}"):
        read_predictions(tmp_path / "p.csv")


def test_an_ambiguous_comma_is_not_guessed(tmp_path):
    (tmp_path / "t.csv").write_text('x,y\n"1,234",2\n')
    with pytest.raises(HybridError, match=r"Write 1234 or 1\.234"):
        read_table(tmp_path / "t.csv", ["x", "y"]).numbers("x")


def test_class_folders_also_under_splits(tmp_path):
    for name in ("train/cat/1.png", "val/dog/1.png", "val/dog/._1.png"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    assert list(read_labels(tmp_path).values()) == ["cat", "dog"]
    assert list(read_labels(tmp_path / "val").values()) == ["dog"]


def test_scene_ids_grow_only_where_they_clash():
    paths = ["d/a.b.png", "d/cat/1.png", "d/dog/1.png", "d/2.png", "d/2.jpg"]
    assert scene_ids(paths) == ["a.b", "cat/1.png", "dog/1.png", "2.png", "2.jpg"]


@pytest.mark.parametrize(
    ("wanted", "known", "expected"),
    [
        (["/new/A.JPG", "b"], ["old\\a.png", "c.png"], [0, None]),
        (["cat/1.png", "dog/1.png"], ["/x/dog/1.png"], [None, 0]),
        (["/x/bird/1.png"], ["cat/1.png", "dog/1.png"], [None]),
        (["/x/2.jpg", "/x/2.png"], ["2.png", "2.jpg"], [1, 0]),
        (["/x/2.jpg", "/x/2.png"], ["2.png"], [None, 0]),
        (["v1.2", "v1.3"], ["v1.3.png", "v1.2.png"], [1, 0]),
    ],
)
def test_names_match_on_no_more_than_they_must(wanted, known, expected):
    assert match_names(wanted, known, "source") == expected


def test_an_ambiguous_name_is_an_error():
    with pytest.raises(HybridError, match='"1" could be any of'):
        match_names(["1"], ["cat/1.png", "dog/1.png"], "source")


def test_labels_follow_a_resized_copy_but_not_a_namesake(tmp_path, capsys):
    for name, colour, side in [
        ("a/1.png", "red", 64),
        ("a/2.png", "red", 64),
        ("b/1.png", "red", 32),
        ("b/2.png", "blue", 64),
    ]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        Image.new("RGB", (side, side), colour).save(tmp_path / name)
    (tmp_path / "l.csv").write_text("image,label\na/1.png,x\na/2.png,y\n")
    images = [tmp_path / "b/1.png", tmp_path / "b/2.png"]
    assert labels_for(images, tmp_path / "l.csv") == ["x", None]
    notes = capsys.readouterr().err
    assert "1 of 2 labels match no image" in notes
    assert "1 of 2 images have no label" in notes
    with pytest.raises(HybridError, match="no label matches"):
        labels_for(images[1:], tmp_path / "l.csv")


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ('x,y\n"1,200.5","1,200"\n3,"1,200,000"', [1200.5, 3, 1200, 1200000]),
        ("x;y\n1.200,5;1.200\n3;1.200.000", [1200.5, 3, 1200, 1200000]),
        ("x;y\n1\xa0200,5;1 200\n3;1'200'000", [1200.5, 3, 1200, 1200000]),
        ("x;y\n1.25;1.200\n3;０．５", [1.25, 3, 1.2, 0.5]),
        ("x\ty\n1,25\t1,200\n3\t0,125", [1.25, 3, 1.2, 0.125]),
        ("x,y\n1.200,2.500\n3,4", [1.2, 3, 2.5, 4]),
        ("```csv\nx,y\n1,2\n3,4\n```", [1, 3, 2, 4]),
    ],
)
def test_other_numbers_show_which_mark_parts_thousands(tmp_path, text, numbers):
    (tmp_path / "t.csv").write_text(text, "utf-8")
    table = read_table(tmp_path / "t.csv", ["x", "y"])
    assert table.numbers("x") + table.numbers("y") == numbers


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [(["285", "2.000"], [285, 2000]), (["1,500", "2,000"], [1500, 2000]), (["2.000"] * 2, [2, 2])],
)
def test_whole_numbers_with_marks(tmp_path, cells, numbers):
    (tmp_path / "t.csv").write_text("\n".join(f"{cell};a" for cell in ["x", *cells]))
    assert read_table(tmp_path / "t.csv", ["x"]).integers("x") == numbers


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("l.txt", "cat\ncafe\u0301\xa0table\n\nlabel\n"),
        ("l.txt", "0: cat\n1: café table\n2: label"),
        ("l.csv", '"cat",\n"café table",\n"label",\n'),
        ("l.csv", "sep=,\ncat\ncafé table\nlabel"),
        ("l.csv", "Class\ncat\ncafé table\nlabel"),
        ("l.csv", "cat, café table, label"),
        ("l.csv", "1;cat\n2;café table\n3;label"),
        ("l.csv", "My classes\n\nname,id,remark\nlabel,2,x\ncat,0,y\ncafé table,1,z"),
        ("l.csv", ",index,class_name\n0,1,café table\n1,0,cat\n2,2,label"),
    ],
)
def test_lists_of_names_as_people_save_them(tmp_path, name, text):
    (tmp_path / name).write_text(text, "utf-8")
    assert read_names(tmp_path / name) == ["cat", "café table", "label"]


def test_a_list_with_two_columns_of_words_is_not_guessed(tmp_path):
    (tmp_path / "l.csv").write_text("cat,Katze\ndog,Hund")
    with pytest.raises(HybridError, match="which column has the names"):
        read_names(tmp_path / "l.csv")


def test_a_name_is_spelt_alike_in_scenes_and_tables(tmp_path):
    odd = "cafe\u0301\xa0table"
    scene = f'{{"id": "{odd}", "objects": [{{"type": "{odd}"}}]}}'
    (tmp_path / "s.jsonl").write_text(scene, "utf-8")
    (tmp_path / "Labels.CSV").write_text(f"image,label\ncafé table.png,{odd}", "utf-8")
    (scene,) = load_scenes(tmp_path / "s.jsonl", labels=tmp_path)
    assert scene.label == scene.objects[0].type == "café table"
