"""Annotation formats, and fitting annotations to images."""

import json

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageOps

from hybrid.errors import HybridError
from hybrid.formats.scenes import read_scenes
from hybrid.formats.sources import load_scenes
from hybrid.perception.masks import decode_mask, mask_box
from hybrid.perception.observe import Annotated, detect_scenes

BOX = (10, 5, 30, 15)
OUTLINE = [[10, 5], [30, 5], [30, 15], [10, 15]]


def coco(size=(100, 50), **annotation):
    return json.dumps(
        {
            "images": [{"id": 2**33, "file_name": "a.png", "width": size[0], "height": size[1]}],
            "categories": [{"id": 0, "name": "no"}],
            "annotations": [{"image_id": 2**33, "category_id": 0, **annotation}],
        }
    )


def labelme(kind, points):
    shape = {"label": "no", "shape_type": kind, "points": points}
    size = {"imageWidth": 100, "imageHeight": 50}
    return json.dumps({"imagePath": "..\\images\\a.png", "shapes": [shape], **size})


def cvat(shape):
    return f'<annotations><image name="a.png" width="100" height="50">{shape}</image></annotations>'


def label_studio(**value):
    result = {"original_width": 100, "original_height": 50, "value": value | {"labels": ["no"]}}
    result["score"] = 0.1  # That of the prediction which a person corrected.
    done = [{"was_cancelled": True, "result": []}, {"result": [result]}]
    return json.dumps([{"data": {"image": "/data/upload/3/0a1b2c3d-a.png"}, "annotations": done}])


VOC = """<annotation><filename>old.png</filename><size><width>100</width><height>50</height></size>
<object><name>no</name><bndbox><xmin>11</xmin><ymin>6.0</ymin><xmax>30</xmax><ymax>15</ymax>
</bndbox></object></annotation>"""
YAML = {"data.yaml": "path: ../elsewhere\nnames:\n  0: car\n  1: no\n"}
# CVAT writes an upright pole, and says beside it that it lies down.
TURNED = {"rotation": 90.0, "occluded": False, "make": "__undefined__"}
CVAT_VOC = """<annotation><source><annotation>Unknown</annotation></source><object><name>no</name>
<bndbox><xmin>15.0</xmin><ymin>0.0</ymin><xmax>25.0</xmax><ymax>20.0</ymax></bndbox><attributes>
<attribute><name>rotation</name><value>90.0</value></attribute>
<attribute><name>make</name><value>__undefined__</value></attribute></attributes></object></annotation>"""
CVAT_LABELME = """<annotation><imagesize><nrows>50</nrows><ncols>100</ncols></imagesize>
<object><name>no</name><deleted>1</deleted></object><object><name>no</name><type>bounding_box</type>
<polygon><pt><x>15</x><y>0</y></pt><pt><x>25</x><y>20</y></pt><username/></polygon>
<attributes>make=__undefined__, rotation=90.0</attributes></object></annotation>"""
RUNS = [505, *[10, 40] * 19, 10, 3535]

FILES = {
    "coco box": {"x.json": coco(bbox=[10, 5, 20, 10])},
    "coco polygon": {"x.json": coco(segmentation=[np.ravel(OUTLINE).tolist()])},
    "coco runs": {"x.json": coco(segmentation={"size": [50, 100], "counts": RUNS})},
    "coco at another size": {"x.json": coco((200, 100), bbox=[20, 10, 40, 20])},
    "voc": {"Annotations/a.xml": VOC},
    "ultralytics": YAML | {"labels/a.txt": "1 0.2 0.2 0.2 0.2 0.9\n1 .5 .5 .1 .1 0.1\n"},
    "ultralytics polygon": YAML | {"labels/a.txt": "1 .1 .1 .3 .1 .3 .3 .1 .3"},
    "ultralytics pose": YAML | {"labels/a.txt": "1 .2 .2 .2 .2 .1 .1 2 .3 .3 2"},
    "ultralytics pose without visibility": {
        "data.yaml": YAML["data.yaml"] + "kpt_shape: [2, 2]",
        "labels/a.txt": "1 .2 .2 .2 .2 .1 .1 .3 .3",
    },
    "darknet": {"images/classes.txt": "car\nno\n", "images/a.txt": "1 0.2 0.2 0.2 0.2\r\n"},
    "coco in fractions": {"x.json": coco(bbox=[0.1, 0.1, 0.2, 0.2])},
    "cvat's coco": {"x.json": coco(bbox=[15, 0, 10, 20], segmentation=[], attributes=TURNED)},
    "cvat's voc": {"Annotations/a.xml": CVAT_VOC},
    "cvat's labelme": {"default/a.xml": CVAT_LABELME},
    "voc under another name": {"Annotations/7.xml": VOC.replace("old.png", "a.png")},
    "yolo with decimal commas": YAML | {"labels/a.txt": "# boxes\n1 0,2 0,2 0,2 0,2"},
    "label studio's json-min": {
        "x.json": json.dumps(
            [
                {"image": "/data/upload/3/0a1b2c3d-a.png", "annotator": 1, "annotation_id": 1}
                | {"label": [{"x": 10, "y": 10, "width": 20, "height": 20, "labels": ["no"]}]}
            ]
        )
    },
    "labelme": {"labelme/a.json": labelme("rectangle", [[30, 15], [10, 5]])},
    "labelme polygon": {"labelme/a.json": labelme("polygon", OUTLINE)},
    "cvat": {"x.xml": cvat('<tag label="t"/><box label="no" xtl="10" ytl="5" xbr="30" ybr="15"/>')},
    "cvat turned": {
        "x.xml": cvat('<box label="no" xtl="15" ytl="0" xbr="25" ybr="20" rotation="90"/>')
    },
    "cvat ellipse": {"x.xml": cvat('<ellipse label="no" cx="20" cy="10" rx="10" ry="5"/>')},
    "cvat polygon": {"x.xml": cvat('<polygon label="no" points="10,5;30,5;30,15;10,15"/>')},
    "cvat mask": {
        "x.xml": cvat('<mask label="no" rle="0, 200" left="10" top="5" width="20" height="10"/>')
    },
    "cvat skeleton": {
        "x.xml": cvat(
            '<skeleton label="no"><points points="10,5"/><points points="30,15"/>'
            '<points points="90,40" outside="1"/></skeleton>'
        )
    },
    "label studio without a size": {
        "x.json": label_studio(x=10, y=10, width=20, height=20).replace("original_", "other_")
    },
    "label studio": {"x.json": label_studio(x=10, y=10, width=20, height=20)},
    "label studio turned": {"x.json": label_studio(x=30, y=10, width=10, height=40, rotation=90)},
    "label studio polygon": {"x.json": label_studio(points=[[x, 2 * y] for x, y in OUTLINE])},
}


def picture():
    image = Image.new("RGB", (100, 50), "white")
    image.paste("red", BOX)
    return image


def lay_out(folder, files):
    (folder / "images").mkdir()
    picture().save(folder / "images/a.png")
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)


@pytest.mark.parametrize("files", FILES.values(), ids=FILES)
def test_every_format_gives_the_same_coloured_scene(cli, tmp_path, files):
    lay_out(tmp_path, files)
    result = cli("scenes", tmp_path, "--out", tmp_path / "out/s.jsonl", "--masks")
    assert (result.status, result.err) == (0, "")
    [scene] = read_scenes(tmp_path / "out/s.jsonl")
    [part] = scene.objects
    assert (scene.id, scene.size) == ("a", (100, 50))
    assert (part.type, part.colour, part.box) == ("no", "red", BOX)
    assert not part.properties
    assert part.mask is None or mask_box(decode_mask(part.mask, scene.size)) == BOX


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"x.json": coco(bbox=[1, 2, 3])}, r"x.json: annotations\[0\]: a bbox is"),
        ({"x.json": coco(bbox=[1, 2, 3, 4], category_id=9)}, "category_id 9 is not listed"),
        ({"x.json": coco(bbox=[1, 2, -3, 4])}, "negative width"),
        ({"x.json": coco()[:-5]}, r"x.json:1:\d+: bad JSON"),
        ({"x.json": "[" * 200_000}, "nested too deeply"),
        ({"a.xml": VOC.replace("xmax", "x")}, "a.xml: object 1: 'xmax' is missing"),
        ({"a.xml": VOC[:-3]}, "a.xml: bad XML: .* line 3"),
        (YAML | {"labels/a.txt": "\n1 20 10 20 10"}, "a.txt:2: YOLO's coordinates are fractions"),
        (YAML | {"labels/a.txt": "2 .5 .5 .1 .1"}, "a.txt:1: there is no class 2"),
        (FILES["voc"] | FILES["coco box"], "several formats"),
        ({}, "use a detector"),
    ],
    ids=range(11),
)
def test_bad_annotations_name_the_place_and_cause(tmp_path, files, message):
    lay_out(tmp_path, files)
    with pytest.raises(HybridError, match=message):
        load_scenes(tmp_path)


@pytest.mark.parametrize("orientation", [5, 6, 7, 8])
def test_annotations_made_on_the_stored_pixels_turn_with_the_image(tmp_path, orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    path = tmp_path / "a.png"
    picture().save(path, exif=exif)
    (tmp_path / "x.json").write_text(FILES["coco polygon"]["x.json"])
    scene = detect_scenes(Annotated(tmp_path / "x.json"), [path])[path]
    red = np.asarray(ImageOps.exif_transpose(Image.open(path)))[..., 1] == 0
    assert (scene.size, scene.objects[0].box) == ((50, 100), mask_box(red))
    assert (decode_mask(scene.objects[0].mask, scene.size) == red).all()


def test_an_image_without_annotations_is_not_an_empty_scene(tmp_path, capsys):
    line = {"id": "a", "objects": [{"id": "x", "type": "t", "box": BOX}]}
    lay_out(tmp_path, {"s.jsonl": json.dumps(line)})
    paths = [tmp_path / "images/a.png", tmp_path / "images/b.png"]
    picture().save(paths[1])
    source = Annotated(tmp_path / "s.jsonl")
    scenes = detect_scenes(source, paths)
    assert [scene.objects[0].colour for scene in scenes.values()] == ["red"]
    assert "b.png" in capsys.readouterr().err
    with pytest.raises(HybridError, match=r"b\.png: .* has no annotations"):
        detect_scenes(source, paths, required=paths[1:])


def test_a_splits_images_are_found_in_the_folder_of_its_name(tmp_path):
    lay_out(tmp_path, {"train.json": coco(bbox=[10, 5, 20, 10])})
    (tmp_path / "images").rename(tmp_path / "train")
    assert Annotated(tmp_path / "train.json").annotations[0].image == tmp_path / "train/a.png"


JOINTS = [(0.2, 0.12), (0.12, 0.2), (0.28, 0.2), (0.14, 0.28), (0.26, 0.28), (0.22, 0.14)]
BODIES = {
    "box": [0.2] * 4,
    "polygon": [0.1, 0.1, 0.2, 0.1, 0.3, 0.1, 0.3, 0.3, 0.1, 0.3],
    "turned box": [0.2, 0.1, 0.3, 0.2, 0.2, 0.3, 0.1, 0.2],
    "pose": [0.2] * 4 + [n for joint in JOINTS for n in joint],
    "pose with confidences": [0.2] * 4 + [n for joint in JOINTS for n in (*joint, 0.83)],
    "pose with flags": [0.2] * 4 + [n for joint in JOINTS for n in (*joint, 2)],
}


@pytest.mark.parametrize("body", BODIES.values(), ids=BODIES)
@pytest.mark.parametrize("score", [[], [0.75]])
@pytest.mark.parametrize("tracks", [[], [1, 1], [1, 7]])
def test_every_row_that_ultralytics_writes(tmp_path, body, score, tracks):
    (tmp_path / "classes.txt").write_text("person")
    for frame in (1, 2):
        row = [0, *body, *score, *tracks[frame - 1 : frame]]
        (tmp_path / f"walk_{frame}.txt").write_text(" ".join(map(str, row)))
    for scene in load_scenes(tmp_path):
        [part] = scene.objects
        assert part.box == (100, 100, 300, 300)
        assert [part.score or 1] == (score or [1])


def test_each_yolo_set_and_folder_has_its_own_names(tmp_path):
    files = {"day1/classes.txt": "cat\ndog", "day2/classes.txt": "dog\ncat"}
    for name in ("cars", "pets"):
        files[f"{name}.yaml"] = f"path: /gone/{name}\ntrain: images/train\nnames: [{name}]"
    for file in ("day1/test", "day2/b", "cars/labels/train/c", "pets/labels/train/d"):
        files[f"{file}.txt"] = "0 .5 .5 .2 .2"
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)

    def types(source):
        return {scene.id: scene.objects[0].type for scene in load_scenes(source)}

    assert types(tmp_path) == {"test": "cat", "b": "dog", "c": "cars", "d": "pets"}
    assert types(tmp_path / "pets.yaml") == {"d": "pets"}
    (tmp_path / "pets/labels/train/classes.txt").write_text("wolf")
    with pytest.raises(HybridError, match='calls it "wolf"'):
        types(tmp_path / "pets.yaml")


def test_a_users_attributes_are_the_same_from_xml_and_json(tmp_path):
    given = {"doors": 4, "length": 2.5, "dented": True, "plate": "007", "occluded": False}
    written = "".join(f'<attribute name="{k}">{v}</attribute>' for k, v in given.items())
    box = f'<box label="no" xtl="1" ytl="1" xbr="5" ybr="5">{written}</box>'
    lay_out(tmp_path, {"x.json": coco(bbox=BOX, attributes=given), "x.xml": cvat(box)})
    for file in ("x.json", "x.xml"):
        [part] = load_scenes(tmp_path / file)[0].objects
        assert part.properties == {"doors": 4, "length": 2.5, "dented": "true", "plate": "007"}


def test_label_studio_keeps_a_predictions_score_and_says_whose_it_is(tmp_path, capsys):
    text = label_studio(x=10, y=10, width=20, height=20)
    lay_out(
        tmp_path,
        {
            "x.json": text.replace("annotations", "predictions").replace(
                '{"was_cancelled": true, "result": []}, ', ""
            )
        },
    )
    assert load_scenes(tmp_path, min_score=0)[0].objects[0].score == 0.1
    assert "took a model's prediction" in capsys.readouterr().err


def test_boxes_in_fractions_find_their_pixels(tmp_path):
    line = {"id": "a", "objects": [{"type": "t", "box": [0.1, 0.1, 0.3, 0.3]}]}
    lay_out(tmp_path, {"s.jsonl": json.dumps(line)})
    [scene] = detect_scenes(Annotated(tmp_path / "s.jsonl"), [tmp_path / "images/a.png"]).values()
    assert (scene.objects[0].box, scene.objects[0].colour) == (BOX, "red")


def test_a_folder_gives_its_annotations_not_an_older_scene_file(tmp_path):
    lay_out(tmp_path, FILES["coco box"] | {"scenes.jsonl": '{"id": "a", "objects": []}'})
    assert load_scenes(tmp_path)[0].objects[0].box == BOX


def test_seven_exports_of_the_same_photos_agree_within_a_pixel(shared):
    def boxes(form):
        scenes = load_scenes(shared / "data/annotation-formats/voc-many-formats" / form)
        return {s.id: (s.size, sorted((p.type, p.box) for p in s.objects)) for s in scenes}

    truth = boxes("voc")
    for form in ("imagenet_xml", "yolo", "coco_cvat", "coco_other", "cvat_xml", "labelme"):
        found = boxes(form)
        assert len(found) == (3 if form == "labelme" else 30)
        for name, (size, parts) in found.items():
            assert size == truth[name][0]
            for (kind, box), (true_kind, true_box) in zip(parts, truth[name][1], strict=True):
                assert kind == true_kind
                assert box == pytest.approx(true_box, abs=1), (form, name)


@pytest.mark.parametrize(
    ("source", "count", "kind"),
    [
        ("roboflow-coco", 58, "white-queen"),
        ("label-studio-json", 3, "Airplane"),
        ("label-studio-json/data.json", 2, "parasites"),
        ("label-studio-json/data_polygons.json", 1, "Airplane"),
        ("yolov5-pylabel", 100, "Nut"),
    ],
)
def test_other_tools_exports_load(shared, source, count, kind):
    scenes = load_scenes(shared / "data/annotation-formats" / source)
    assert len(scenes) == count
    assert kind in {part.type for scene in scenes for part in scene.objects}
