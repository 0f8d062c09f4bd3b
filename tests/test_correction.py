import io
import json
import pickle
import shutil
import sys

import pytest
from PIL import Image

from hybrid import Explainer, Explanation, HybridError, Rules
from hybrid.explain.correction import correct
from hybrid.explain.editing import preview
from hybrid.files import shipped
from hybrid.formats.labels import read_labels
from hybrid.perception.classifiers import load_model, top
from hybrid.perception.generate import generate

NETWORK = shipped("datasets") / "house-classifier"
HOUSE = (
    "If an object contains a triangle and contains a square and the triangle is located on the "
    "square then the object is of type house."
)
BLUE = HOUSE.replace("a triangle", "a blue triangle")
ONLY = " Nothing else is a house."
VETO = "If an object contains a green square then the object is not of type house."
BIASED = '''
import numpy as np
from pathlib import Path

Path(__file__).with_name("ran").touch()


def predict(images):
    """A house is anything whose topmost shape is blue."""
    tops = [next(p for p in np.asarray(i).reshape(-1, 3) if p[0] < 200) for i in images]
    return [{"house": p[2] / 255, "other": 1 - p[2] / 255} for p in tops]


def detect(images):
    return [[{"type": t, "box": [0, 0, 9, 9]} for t in ("triangle", "square")] for _ in images]
'''


@pytest.fixture(autouse=True)
def own_consent(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """Two sets with the same file names, and a model that misses the houses with green roofs."""
    folder = tmp_path_factory.mktemp("correction")
    scenes = generate("house", folder / "reference", 120, seed=3)
    generate("house", folder / "new", 12, seed=4)
    rows = ["image,label,probability"]
    for scene in scenes:
        label = scene.label if scene.objects[0].colour == "blue" else "other"
        rows.append(f"reference/images/{scene.id}.png,{label},0.9")
    (folder / "biased.csv").write_text("\n".join(rows))
    (folder / "house.txt").write_text(HOUSE)
    (folder / "blue.txt").write_text(BLUE)
    return folder


@pytest.fixture(scope="module")
def missed(data):
    scenes = map(json.loads, (data / "reference" / "scenes.jsonl").read_text().splitlines())
    green = (s for s in scenes if s["label"] == "house" and s["objects"][0]["colour"] == "green")
    return [scene["id"] for scene in green]


@pytest.fixture(scope="module")
def explainer(data):
    reference = data / "reference"
    fitted = Explainer(data / "biased.csv", annotations=reference / "scenes.jsonl", style="brief")
    return fitted.fit(reference / "images", reference / "labels.csv")


@pytest.fixture
def run(cli, data):
    """A command on the reference images, with their annotations unless a detector is named."""

    def run(command, *args, model=data / "biased.csv"):
        reference = data / "reference"
        sight = () if "--detector" in args else ("--annotations", reference / "scenes.jsonl")
        return cli(command, *args, "--model", model, "--reference", reference / "images", *sight)

    return run


@pytest.fixture
def wrong(cli):
    """How many images of a set a model gets wrong."""

    def count(model, folder, *args):
        truths = read_labels(folder / "labels.csv")
        rows = cli("predict", *truths, "--model", model, *args, "--json").json
        return sum(
            row["prediction"] != label for row, label in zip(rows, truths.values(), strict=True)
        )

    return count


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_an_edit_shows_its_conditions_and_the_images_that_change(explainer, missed):
    reference = explainer.reference
    explanation = explainer.explain(reference.paths[reference.predictions.index("house")])
    assert "blue" in explanation.text
    edited = explanation.edit(HOUSE)
    assert isinstance(edited, Explanation)
    assert edited.rules.equivalent(Rules.parse(HOUSE)) and "blue" not in edited.text + edited.lpad
    assert edited.precision < 0.8 and edited.coverage == 1
    assert any("blue" in condition for condition in edited.removed)
    assert [change.image.stem for change in edited.changes] == missed
    assert {(change.before, change.after) for change in edited.changes} == {("other", "house")}
    assert (edited.preview.fixed, edited.preview.broken) == (len(missed), 0)
    assert json.loads(json.dumps(edited.to_json()))["changed"] == len(missed)
    assert f"{len(missed)} fixed and 0 broken" in str(edited)
    assert edited.correct().changed == len(missed)

    same = edited.edit(explanation.text)
    assert (same.added, same.removed, same.changed) == ((), (), 0)
    assert same.evidence == explanation.evidence


def test_if_means_if(explainer):
    reference = explainer.reference
    few = "If the image contains a green triangle on a green square then it is a house."
    changes = preview(explainer, few).changes
    assert changes and {(change.before, change.after) for change in changes} == {("other", "house")}
    assert preview(explainer, few + ONLY).broken == reference.predictions.count("house")
    edited = preview(explainer, few, since=BLUE.replace("a square", "a green square"))
    assert edited.broken == preview(explainer, VETO).broken


def test_a_veto_loses_just_the_vetoed_images(explainer):
    reference = explainer.reference
    vetoed = [
        index
        for index, scene in enumerate(reference.scenes)
        if scene.label == "house" and scene.objects[1].colour == "green"
    ]
    result = preview(explainer, VETO)
    assert vetoed and list(result.indexes) == vetoed
    assert (result.fixed, result.broken) == (0, len(vetoed))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("a triangle", "a blu triangle", 'Did you mean "blue"'),
        ("square", "sqare", 'Did you mean "square"'),
        ("house", "huose", 'Did you mean "house"'),
        ("a triangle", "a purple triangle", "--new-word"),
        ("house", "castle", "--new-word"),
        ("contains a square", "contains", "^"),
        ("then the object", "then the triangle", "Did you mean"),
    ],
)
def test_a_word_that_no_image_has_is_refused(run, tmp_path, old, new, message):
    result = run("correct", HOUSE.replace(old, new), "--out", tmp_path / "out")
    assert result.status == 2 and message in result.err
    assert not (tmp_path / "out").exists()


def test_a_new_colour_or_class_can_be_allowed(run):
    purple = VETO.replace("green", "purple")
    document = run("edit", purple, "--new-word", "purple", "--json").json
    assert document["changed"] == 0 and "purple" in document["notes"][0]
    document = run("edit", HOUSE.replace("house", "hut"), "--new-word", "hut", "--json").json
    assert {change["after"] for change in document["changes"]} == {"hut"}


def test_the_edit_command(run, data, missed, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(HOUSE.encode())))
    document = run("edit", "-", "--from", data / "blue.txt", "--json").json
    assert document["added"] == [] and document["removed"] == ["the triangle is blue"]
    assert (document["changed"], document["fixed"]) == (len(missed), None)
    assert (
        run("edit", data / "house.txt", "--from", data / "house.txt", "--json").json["changed"] == 0
    )
    house = next(row for row in (data / "biased.csv").read_text().split() if ",house," in row)
    document = run("edit", HOUSE, "--image", data / house.split(",")[0], "--json").json
    assert (document["changed"], document["coverage"]) == (len(missed), 1)
    assert "blue" in document["from"]
    assert "No such file" in run("edit", data / "absent.txt").err


def test_a_layer_over_annotations_takes_them_for_new_images(run, cli, data, wrong, tmp_path):
    original, out = shutil.copytree(NETWORK, tmp_path / "original"), tmp_path / "out"
    assert (
        "cannot classify a new image"
        in run("correct", BLUE + ONLY, "--out", out, model=original).err
    )
    assert run("correct", data / "house.txt", "--out", out, model=original).status == 0
    shutil.rmtree(original)
    moved = out.rename(tmp_path / "moved")
    assert wrong(moved, data / "reference") == 0
    assert wrong(moved, data / "new", "--annotations", data / "new" / "annotations.json") == 0
    namesake = cli("predict", data / "new" / "images" / "000001.png", "--model", moved)
    assert namesake.status == 2 and "--annotations" in namesake.err
    new = Explainer(moved, annotations=data / "new" / "scenes.jsonl").fit(data / "new" / "images")
    assert list(new.reference.predictions) == list(
        read_labels(data / "new" / "labels.csv").values()
    )


def test_a_layer_remembers_its_detector(run, cli, data, wrong, tmp_path):
    pytest.importorskip("detectron2")
    detector = shutil.copytree(shipped("datasets") / "shapes", tmp_path / "detector")
    out = tmp_path / "out"
    assert (
        run("correct", BLUE + ONLY, "--detector", detector, "--out", out, model=NETWORK).status == 0
    )
    shutil.rmtree(detector)
    images = data / "reference" / "images"
    again = cli(
        "correct", HOUSE, "--model", out, "--reference", images, "--out", tmp_path / "again"
    )
    assert again.status == 0, again.err
    assert wrong(out, data / "new") > 0
    house = next(
        p for p, label in read_labels(data / "new" / "labels.csv").items() if label == "house"
    )
    shutil.rmtree(out)
    assert wrong(tmp_path / "again", data / "new") == 0
    model = pickle.loads(pickle.dumps(load_model(tmp_path / "again")))
    with Image.open(house) as image:
        assert top(model.predict([image])[0]) == ("house", 1)
    (told,) = cli(
        "explain", house, "--model", tmp_path / "again", "--reference", images, "--json"
    ).json
    assert told["prediction"] == "house" and "blue" not in told["text"]


def test_stored_predictions_can_be_corrected_twice(run, data, wrong, missed, tmp_path):
    labels = ("--labels", data / "reference" / "labels.csv")
    first = run("correct", HOUSE, "--out", tmp_path / "a", *labels, "--json").json
    assert (first["changed"], first["fixed"], first["broken"]) == (len(missed), len(missed), 0)
    assert wrong(tmp_path / "a", data / "reference") == 0
    second = run("correct", VETO, "--out", tmp_path / "b", *labels, "--json", model=tmp_path / "a")
    assert second.json["broken"] == wrong(tmp_path / "b", data / "reference") > 0
    assert second.json["fixed"] == 0 and "triangle" in second.json["text"]


def test_an_onnx_model_is_copied_with_its_settings(run, data, cli, tmp_path):
    onnx = pytest.importorskip("onnx")
    pytest.importorskip("onnxruntime")
    header = '<ir_version: 8, opset_import: ["": 17]> means (float[n,3,8,8] x) => (float[n,3] y)'
    graph = onnx.parser.parse_model(header + "{ y = ReduceMean<axes=[2,3], keepdims=0>(x) }")
    onnx.save(graph, source := tmp_path / "means.onnx")
    options = ("--classes", "house,green,blue", "--outputs", "logits", "--out", tmp_path / "out")
    assert run("correct", HOUSE, *options, model=source).status == 0
    source.unlink()
    rows = cli("predict", data / "reference" / "images", "--model", tmp_path / "out", "--json").json
    assert {row["prediction"] for row in rows} == {"house", "green", "blue"}


def test_the_original_and_other_folders_are_never_replaced(run, tmp_path):
    original = shutil.copytree(NETWORK, tmp_path / "original")
    (tmp_path / "link").symlink_to(original)
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes" / "mine.txt").write_text("mine")
    run("correct", HOUSE, "--out", tmp_path / "layer", model=original)
    before = contents(tmp_path)
    for model, out in [
        (original, original),
        (original, tmp_path / "link"),
        (original, original / "inner"),
        (original, tmp_path / "notes"),
        (tmp_path / "layer", tmp_path / "layer"),
    ]:
        result = run("correct", BLUE, "--out", out, model=model)
        assert result.status == 2 and "Choose a new folder" in result.err
    assert contents(tmp_path) == before


@pytest.mark.parametrize("role", ["model", "detector"])
def test_a_folder_runs_only_code_that_the_user_named(run, cli, data, tmp_path, monkeypatch, role):
    code, out, image = tmp_path / "mine.py", tmp_path / "out", data / "reference/images/000000.png"
    code.write_text(BIASED)
    if role == "model":
        made = run("correct", HOUSE, "--out", out, model=f"{code}:predict")
    else:
        made = run("correct", HOUSE, "--out", out, "--detector", f"{code}:detect")
    assert made.status == 0, made.err
    assert cli("predict", image, "--model", out).status == 0

    code.write_text(BIASED + "\n")
    (tmp_path / "ran").unlink()
    load_model(out)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "someone else"))
    refused = cli("predict", image, "--model", out)
    assert refused.status == 2 and "hybrid allow" in refused.err
    assert not (tmp_path / "ran").exists()
    assert str(code) in cli("allow", out).out
    assert cli("predict", image, "--model", out).status == 0


def test_a_closure_is_corrected_in_memory_only(data, tmp_path):
    reference = data / "reference"
    explainer = Explainer(
        lambda images: [{"house": 0.0, "other": 1.0}] * len(images), annotations=reference
    ).fit(reference / "images", reference / "labels.csv")
    with pytest.raises(HybridError, match="no folder can hold it"):
        correct(explainer, HOUSE, tmp_path / "out")
    with pytest.raises(HybridError, match="cannot be fine-tuned"):
        correct(explainer, HOUSE, fine_tune=True)
    result = correct(explainer, HOUSE)
    assert result.accuracy_after == 1
    assert Explainer(result.model).fit(reference / "images").reference.predictions == result.after


def test_a_module_learns_a_new_class_and_is_itself_left_alone(data, cli, tmp_path):
    import torch

    code = tmp_path / "design.py"
    code.write_text(
        "from torch import manual_seed, nn\nmanual_seed(0)\n"
        "net = nn.Sequential(nn.Conv2d(3, 8, 2, 2), nn.BatchNorm2d(8), nn.AdaptiveMaxPool2d(1), "
        "nn.Flatten(), nn.Linear(8, 2))\n"
    )
    reference = data / "reference"
    explainer = Explainer(f"{code}:net", annotations=reference, classes="house,other", size=32)
    weights = [tensor.clone() for tensor in explainer.model.network.parameters()]
    rule = "If an object A contains a blue object then the object A is of type sky."
    options = {"fine_tune": True, "steps": 60, "learning_rate": 0.05, "new_words": ["sky"]}
    result = correct(explainer.fit(reference / "images"), rule, tmp_path / "out", **options)
    assert all(map(torch.equal, weights, explainer.model.network.parameters()))
    assert result.steps == 60 and result.agreement > 0.9
    rows = cli("predict", reference / "images", "--model", tmp_path / "out", "--json").json
    assert tuple(row["prediction"] for row in rows) == result.after


@pytest.mark.parametrize(
    ("change", "message"),
    [({"format": 9}, "format is 9"), ({"correction": {"base": "pickle"}}, "damaged")],
)
def test_a_description_that_we_cannot_read(explainer, tmp_path, change, message):
    correct(explainer, HOUSE, tmp_path / "out")
    file = tmp_path / "out" / "model.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | change))
    with pytest.raises(HybridError, match=message):
        load_model(tmp_path / "out")
