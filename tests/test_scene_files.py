"""Scene files."""

import json
import pickle
from contextlib import suppress
from dataclasses import asdict, replace

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hybrid.errors import HybridError
from hybrid.formats.labels import read_labels
from hybrid.formats.scenes import read_scenes, write_scenes
from hybrid.formats.sources import load_scenes
from hybrid.logic.facts import scene_term
from hybrid.scene import Chain, Part, Scene


def save(folder, *scenes):
    path = folder / "scenes.jsonl"
    path.write_text("".join(f"{s if isinstance(s, str) else json.dumps(s)}\n" for s in scenes))
    return path


def test_scenes_survive_writing(tmp_path):
    parts = (Part("a", "猫\u2028x", "red", (0, 1.5, 2, 3), 0.5, {"size": "big"}), Part("b", "dog"))
    chains = (Chain("a", "b", ("dc", "po"), 3),)
    scenes = [
        Scene("1", parts, "yes", (4, 5), {"on": (("a", "b"),)}, chains),
        Scene("2", relations={"on": ()}),
    ]
    write_scenes(tmp_path / "s.jsonl", scenes)
    assert read_scenes(tmp_path / "s.jsonl") == scenes


def test_saving_changes_no_number_and_keeps_properties(tmp_path):
    part = Part("a", "t", box=(0.101, 0.2, 1 / 3, 0.404), properties={"n": 3, "mass": 2.5})
    scene = Scene("s", (part,), properties={"focus": "blurred", "brightness": 0.125})
    write_scenes(tmp_path / "s.jsonl", [scene])
    assert read_scenes(tmp_path / "s.jsonl") == [scene]


def test_every_ignored_key_is_named(tmp_path, capsys):
    later = {"id": 2, "objects": [{"type": "t", "bbox": [0, 0, 1, 1]}]}
    read_scenes(save(tmp_path, {"id": 1, "objects": [], "url": "x"}, later))
    assert "url, bbox" in capsys.readouterr().err


def test_numbers_serve_as_names_and_relation_names_are_shared(tmp_path):
    objects = [
        {"id": 1, "type": 7, "properties": {"n": 2.0, "wet": True}},
        {"id": "2", "type": "x"},
    ]
    line = {"id": 0, "label": 0, "objects": objects, "relations": [["1", 2, "on"], [1, "2", 5]]}
    first, second = read_scenes(save(tmp_path, line, "", {"id": "e", "objects": []}))
    assert (first.id, first.label) == ("0", "0")
    assert first.objects[0] == Part("1", "7", properties={"n": 2, "wet": "true"})
    assert first.relations == {"on": (("1", "2"),), "5": (("1", "2"),)}
    assert second.relations == {"on": (), "5": ()}


def test_a_json_list_of_scenes_is_read_too(tmp_path):
    (tmp_path / "s.json").write_text(json.dumps([{"id": "a", "objects": []}], indent=2))
    assert load_scenes(tmp_path / "s.json") == [Scene("a")]


def test_an_unknown_key_is_reported_once(tmp_path, capsys):
    objects = [{"id": "a", "type": "t", "bbox": [0, 0, 1, 1]}]
    assert len(read_scenes(save(tmp_path, *({"id": n, "objects": objects} for n in (1, 2))))) == 2
    assert capsys.readouterr().err.count("bbox") == 1


A = {"id": "a", "type": "t"}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"id": "b", "objects": [', "truncated"),
        ({"id": "b"}, "missing required field `objects`"),
        ({"id": "first", "objects": []}, 'also has the id "first"'),
        ({"id": "b", "objects": [A, A]}, 'two objects have the id "a"'),
        ({"id": "b", "objects": [A | {"box": [5, 5, 2, 2]}]}, "x1 <= x2"),
        ({"id": "b", "objects": [A | {"box": [1, 2, 3]}]}, r"objects\[0\].box"),
        ({"id": "b", "objects": [A | {"score": 90}]}, r"objects\[0\].score"),
        ({"id": "b", "objects": [A], "relations": [["a", "on", "a"]]}, 'names "on"'),
        ('{"id": "b", "objects": [], "x": ' + "[" * 200_000, "nested too deeply"),
    ],
    ids=range(9),
)
def test_errors_give_file_line_and_cause(tmp_path, line, cause):
    with pytest.raises(HybridError, match=f"scenes.jsonl:3: .*{cause}"):
        read_scenes(save(tmp_path, {"id": "first", "objects": []}, "", line))


def test_labels_and_scores_apply_through_the_command(cli, tmp_path):
    objects = [A | {"score": 0.3}, {"id": "b", "type": "t", "score": 0.5}]
    first = {"id": "x", "label": "old", "objects": objects, "relations": [["a", "b", "on"]]}
    source = save(tmp_path, first, {"id": "y", "label": "old", "objects": []})
    (tmp_path / "l.csv").write_text("image,label\nimages/x.png,new\nimages/z.png,new\n")
    out = tmp_path / "out.jsonl"
    result = cli("scenes", source, "--labels", tmp_path / "l.csv", "--out", out, "--json")
    assert (result.json["scenes"], result.json["objects"]) == (2, 1)
    assert "z.png" in result.err
    assert [scene.label for scene in read_scenes(out)] == ["new", None]
    assert cli("scenes", source, "--min-score", 0.2, "--out", out, "--json").json["objects"] == 2
    assert cli("scenes", source, "--out", source).status == 2


KEYS = st.sampled_from(["id", "type", "box", "size", "bbox", "counts", "points", "x", "result"])
VALUES = st.recursive(
    st.none() | st.integers(-1, 3) | st.floats() | st.sampled_from(["", "a.png", "1"]),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(KEYS, inner, max_size=5),
    max_leaves=8,
)
SAMPLES = [
    {"id": 1, "size": [9, 9], "objects": [A | {"box": [0, 0, 1, 1]}], "relations": [["a"] * 3]},
    {
        "images": [{"id": 1, "file_name": "a.png", "width": 9, "height": 9}],
        "categories": [{"id": 1, "name": "t"}],
        "annotations": [{"image_id": 1, "category_id": 1, "segmentation": [[0, 0, 5, 0, 5, 5]]}],
    },
    {"imagePath": "a.png", "shapes": [{"label": "t", "points": [[0, 0], [1, 1], [0, 1]]}]},
    {"data": {"image": "a.png"}, "annotations": [{"result": [{"original_width": 9, "value": {}}]}]},
]


def spoil(value, draw):
    if isinstance(value, dict | list) and value and draw(st.integers(0, 5)):
        key = draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
        value = value.copy()
        value[key] = spoil(value[key], draw)
        return value
    return draw(VALUES)


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(st.sampled_from(SAMPLES), st.text(',;"\n\r\t a\0', max_size=20), st.data())
def test_damaged_files_are_read_or_refused_but_never_crash(tmp_path_factory, sample, rows, data):
    folder = tmp_path_factory.getbasetemp()
    (folder / "fuzz.json").write_text(json.dumps(spoil(sample, data.draw)))
    (folder / "fuzz.csv").write_text(f"image,label\n{rows}")
    with suppress(HybridError):
        assert all(isinstance(scene.id, str) for scene in load_scenes(folder / "fuzz.json"))
    with suppress(HybridError):
        assert all(read_labels(folder / "fuzz.csv").values())


@pytest.mark.parametrize("name", ["on", "a]b", 'x"], ["y', "näher"])
@pytest.mark.parametrize("indent", [None, 1])
def test_scenes_that_repeat_their_relations_read_alike(tmp_path, name, indent):
    objects = [{"id": part, "type": "cup"} for part in "ab"]
    stated = [["b", "a", name], ["a", "b", "near"], ["a", "b", name]]
    lines = [{"id": str(n), "objects": objects, "relations": stated} for n in range(3)]
    lines += [
        {"id": "3", "objects": objects, "relations": [["3", "a", "contain"], *stated]},
        {"id": "4", "objects": objects[::-1], "relations": stated},
        {"id": "5", "objects": objects, "relations": []},
    ]
    path = tmp_path / "scenes.jsonl"
    path.write_text(json.dumps(lines, indent=indent))
    *full, empty = read_scenes(path)
    for scene in full:
        assert scene.relations == {name: (("b", "a"), ("a", "b")), "near": (("a", "b"),)}
    assert empty.relations == {name: (), "near": ()}
    for wrong, cause in (
        ([["a", "c", "on"]], 'names "c"'),
        ([["a", "b"]], r"relations\[0\]"),
        (5, "array"),
    ):
        path.write_text(json.dumps([*lines, lines[0] | {"id": "6", "relations": wrong}]))
        with pytest.raises(HybridError, match=f"scene 7: .*{cause}"):
            read_scenes(path)


@pytest.mark.parametrize("view", [pickle.dumps, msgspec.json.encode, asdict, replace, scene_term])
def test_a_scene_from_a_file_is_like_any_other(tmp_path, view):
    parts = Part("a", "cup", "red", (0.5, 0.5, 2.5, 2.5), 0.9, {"size": "big"}), Part("b", "mat")
    scene = Scene("s", parts, "laid", (9, 9), {"on": (("a", "b"),)})
    write_scenes(tmp_path / "scenes.jsonl", [scene])
    (read,) = read_scenes(tmp_path / "scenes.jsonl")
    assert pickle.loads(view(read)) == scene if view is pickle.dumps else view(read) == view(scene)
