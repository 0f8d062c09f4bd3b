import json
import random
import shutil

import numpy as np
import pytest
from PIL import Image

from hybrid import Explainer, Facts, HybridError, Part, Rules, Scene, Vocabulary
from hybrid.files import shipped
from hybrid.formats.labels import write_labels
from hybrid.formats.scenes import write_scenes
from hybrid.perception.generate import generate

NETWORK = shipped("datasets") / "house-classifier"
HOUSE = (
    "If an object contains a triangle and contains a square and the triangle is located on the "
    "square then the object is of type house."
)


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("houses")
    generate("house", folder / "reference", 150, seed=5)
    return folder, generate("house", folder / "new", 30, seed=6)


@pytest.fixture(scope="module")
def explainer(data):
    return Explainer(NETWORK, detector="shapes").fit(data[0] / "reference")


def image(data, label, types=("square", "triangle")):
    folder, scenes = data
    scene = next(
        s for s in scenes if s.label == label and tuple(sorted(p.type for p in s.objects)) == types
    )
    return folder / "new" / "images" / f"{scene.id}.png"


def test_a_house_is_explained_from_its_pixels(explainer, data):
    explanation = explainer.explain(image(data, "house"))
    assert explanation.prediction == "house" and explanation.probability > 0.9
    assert Rules.parse(explanation.text).equivalent(Rules.parse(HOUSE))
    assert (explanation.precision, explanation.coverage) == (1, 1)
    assert sorted(p.type for parts in explanation.objects for p in parts) == ["square", "triangle"]


def test_every_rule_gives_its_image_the_predicted_class(explainer, data):
    explanations = explainer.explain_all(data[0] / "new")
    for explanation, drawn in zip(explanations, data[1], strict=True):
        assert Facts([drawn]).decide(explanation.rules)[0].label == explanation.prediction


def test_a_negative_prediction_says_what_is_lacking(explainer, data):
    apart = explainer.explain(image(data, "other"))
    assert apart.rules.classes == ("house",) and apart.rules.otherwise == "other"
    assert apart.missing == ("the triangle is on the square",)
    (lacking,) = explainer.explain(image(data, "other", ("square", "square"))).missing
    assert "triangle" in lacking and "square" not in lacking


def test_figures_come_from_images_that_the_learner_did_not_see(explainer):
    reference = explainer.reference
    assert not set(reference.learning) & set(reference.held_out)
    unseen = reference.paths[reference.held_out[0]]
    assert explainer.explain(unseen).evidence.total == len(reference.held_out) - 1


def test_a_pillow_image_gives_what_its_file_gives(explainer, data):
    path = image(data, "house")
    assert explainer.explain(Image.open(path)).text == explainer.explain(path).text


def test_an_image_with_nothing_in_it_is_no_error(explainer):
    explanation = explainer.explain(Image.new("RGB", (64, 64), "white"))
    assert explanation.scene.objects == ()
    assert explanation.precision is None and "contains" not in explanation.text


def test_the_papers_test_for_positive_samples_is_an_option(explainer, data):
    strict = Explainer(NETWORK, "shapes", positives="probability").fit(data[0] / "reference")
    houses = [e for e in explainer.explain_all(data[0] / "new") if e.prediction == "house"]
    least, *_, most = sorted(houses, key=lambda e: e.probability)
    assert "triangle" in strict.explain(least.image).text
    assert strict.explain(most.image).text != most.text


def test_either_of_two_classes_may_be_the_negative_one(data, tmp_path):
    folder = data[0] / "reference"
    scenes = generate("house", tmp_path / "again", 150, seed=5)
    rows = [
        (folder / "images" / f"{s.id}.png", "yes" if s.label == "house" else "no") for s in scenes
    ]
    write_labels(tmp_path / "said.csv", rows)
    explainer = Explainer(tmp_path / "said.csv", annotations=folder / "scenes.jsonl").fit(folder)
    explanation = explainer.explain(next(path for path, label in rows if label == "no"))
    assert explanation.rules.classes == ("yes",) and explanation.missing


def test_a_model_that_always_agrees_gets_no_rule(data):
    folder = data[0] / "reference"
    explainer = Explainer(
        lambda images: [{"cat": 0.9, "dog": 0.1} for _ in images],
        annotations=folder / "annotations.json",
    ).fit(folder)
    explanation = explainer.explain(folder / "images" / "000000.png")
    assert (explanation.rules, explanation.lpad, explanation.precision) == (None, None, None)
    assert explanation.text.startswith("No rule fits") and "other classes" in explanation.text


def test_auditing_before_fitting_says_so():
    with pytest.raises(HybridError, match="fit"):
        Explainer(NETWORK, "shapes").audit()


def options(data):
    return "--model", NETWORK, "--reference", data[0] / "reference", "--detector", "shapes"


def test_the_command_prints_json_and_saves_the_picture(cli, data, tmp_path):
    path = image(data, "house")
    (row,) = cli("explain", path, *options(data), "--picture", tmp_path / "p.png", "--json").json
    assert (row["image"], row["prediction"], row["precision"]) == (str(path), "house", 1)
    assert Rules.from_lpad(row["lpad"]).equivalent(Rules.parse(row["text"]))
    assert row["seconds"] > 0
    colours = {colour for _, colour in Image.open(tmp_path / "p.png").getcolors(10**6)}
    assert (255, 149, 0) in colours


def test_the_picture_never_replaces_an_input(cli, data, tmp_path):
    path = shutil.copy(image(data, "house"), tmp_path / "mine.png")
    before = path.read_bytes()
    assert cli("explain", path, *options(data), "--picture", path).status == 2
    assert path.read_bytes() == before


@pytest.mark.parametrize("fault", ["missing", "truncated", "empty reference", "wrong shape"])
def test_bad_input_gets_one_message(cli, data, tmp_path, fault):
    path, extra = image(data, "house"), []
    if fault == "missing":
        path = named = tmp_path / "absent.png"
    elif fault == "truncated":
        named = tmp_path / "cut.png"
        named.write_bytes(path.read_bytes()[:90])
        path = named
    elif fault == "empty reference":
        extra, named = ["--reference", tmp_path], tmp_path
    else:
        named = tmp_path / "short.py"
        named.write_text("def predict(images):\n    return [{'a': 1.0}]\n")
        extra = ["--model", f"{named}:predict"]
    result = cli("explain", path, *options(data), *extra, "--json")
    assert (result.status, result.out) == (2, "")
    assert str(named) in result.err and "Traceback" not in result.err


def test_the_demo_explains_a_house_without_a_warning(process, tmp_path):
    result = process("demo", "--json", cwd=tmp_path)
    house, other = json.loads(result.out)
    assert Rules.parse(house["text"]).equivalent(Rules.parse(HOUSE))
    assert other["prediction"] == "other" and other["missing"]
    assert all(line.endswith("%") for line in result.err.splitlines())
    assert Image.open(tmp_path / "hybrid-demo" / "house" / "house.png").width == 640


def test_the_demo_keeps_a_folder_that_is_not_its_own(cli, tmp_path):
    (tmp_path / "thesis.txt").write_text("mine")
    assert cli("demo", "--out", tmp_path).status == 2
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.txt"]


def test_colours_and_relations_that_add_little_are_left_out(tmp_path):
    chance = random.Random(0)
    scenes, rows = [], []
    for number in range(600):
        kinds = chance.sample(["wheel", "door", "hood", "lamp", "roof", "glass"], 4)
        corners = [(chance.randrange(50), chance.randrange(50)) for _ in kinds]
        parts = tuple(
            Part(
                kind,
                kind,
                chance.choice(["red", "grey", "white", "blue", "black", "green"]),
                (x, y, x + 9, y + 9),
            )
            for kind, (x, y) in zip(kinds, corners, strict=True)
        )
        # The model misses a few quarter views: those with both a red hood and a red wheel.
        missed = all(p.colour == "red" for p in parts if p.type in ("hood", "wheel"))
        label = "quarter" if {"wheel", "hood"} <= set(kinds) and not missed else "rest"
        noise = Image.frombytes("RGB", (8, 8), chance.randbytes(192)).resize((64, 64))
        noise.save(tmp_path / f"{number}.png")
        scenes.append(Scene(str(number), parts, size=(64, 64)))
        rows.append((tmp_path / f"{number}.png", label))
    write_scenes(tmp_path / "scenes.jsonl", scenes)
    write_labels(tmp_path / "said.csv", rows)
    explainer = Explainer(tmp_path / "said.csv", annotations=tmp_path / "scenes.jsonl")
    quarters = [path for path, label in rows if label == "quarter"][:6]
    for explanation in explainer.fit(tmp_path).explain_all(quarters):
        assert "wheel" in explanation.text and "hood" in explanation.text
        assert explanation.precision >= 0.9 and "red" not in explanation.text


def test_data_in_place_of_a_path_gets_a_message(explainer, data):
    with pytest.raises(HybridError, match="a path, a Pillow image or a NumPy array"):
        explainer.explain(Image.new("RGB", (64, 64)).tobytes())
    with pytest.raises(HybridError, match="as a path"):
        Explainer(NETWORK, "shapes").fit(data[0] / "new", ["house"] * 30)


def test_pictures_and_arrays_serve_as_reference_images(explainer, data):
    pictures = [Image.open(path) for path in explainer.reference.paths]
    path = image(data, "house")
    (explanation,) = (
        Explainer(NETWORK, "shapes").fit(pictures).explain_all([np.array(Image.open(path))])
    )
    assert (explanation.text, explanation.precision) == (explainer.explain(path).text, 1)


def test_a_correction_says_when_the_model_has_no_second_choice(data):
    folder = data[0] / "reference"
    explainer = Explainer(
        lambda images: [{"house": 0.8, "shed": 0.1, "tent": 0.1} for _ in images],
        annotations=folder / "scenes.jsonl",
    ).fit(folder)
    closed = f"{HOUSE} Nothing else is a house."
    assert any("between shed, tent" in note for note in explainer.correct(closed).notes)


def test_a_class_named_like_a_relation_is_read_back():
    vocabulary = Vocabulary.of([Scene("a", (Part("1", "square", box=(0, 0, 1, 1)),))], ["left_of"])
    rules = Rules.from_lpad("type(A, left_of) :- type(B, square), relation(B, C, left_of).")
    assert Rules.parse(rules.knowing(vocabulary).text, vocabulary=vocabulary).equivalent(rules)
