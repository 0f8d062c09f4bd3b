"""Interventions, and refusing a story that is not true."""

import zlib
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from planted_models import NETWORK, blue_houses, drawn, has_colour, make_set, scattered, write_model

from hybrid import Explainer, Part, Rules, Scene
from hybrid.explain.local.neighbours import Neighbours, near_and_far
from hybrid.formats.images import find_images, open_image
from hybrid.formats.predictions import write_predictions
from hybrid.perception.drawing import Picture, Shape

RED = "If an object A contains a red object then the object A is of type yes."


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return make_set(tmp_path_factory, scattered, 150)


@pytest.fixture(scope="module")
def red(plain):
    return fitted(lambda image: has_colour(image, "red"), plain)


def fitted(answer, folder, names=("other", "yes")):
    def model(images):
        return [{names[bool(answer(image))]: 1.0} for image in images]

    return Explainer(model, annotations=folder / "annotations.json").fit(folder / "images")


def first(explainer, test):
    reference = explainer.reference
    found = zip(reference.paths, reference.scenes, strict=True)
    return explainer.explain(next(path for path, scene in found if test(scene)))


def reds(scene):
    return sum(part.colour == "red" for part in scene.objects)


def above_median(measure, folder):
    middle = np.median([measure(open_image(path)) for path in find_images(folder)])
    return lambda image: measure(image) > middle


def test_a_cause_is_tested_against_a_like_change_and_has_a_counterfactual(red):
    explanation = first(red, lambda scene: reds(scene) == 1 and len(scene.objects) > 2)
    assert explanation.rules.equivalent(Rules.parse(RED))
    assert explanation.tested is None and explanation.to_json()["interventions"] is None
    (effect,) = explanation.interventions.effects
    assert (effect.verdict, effect.effect, effect.control.prediction) == ("cause", 1, "yes")
    assert "painted" in effect.trial.change and "painted" in effect.control.change
    counterfactual = explanation.interventions.counterfactual
    assert counterfactual.prediction == "other" and not has_colour(counterfactual.picture, "red")
    assert counterfactual.text in str(explanation)


def test_every_object_that_meets_the_rule_is_altered(red):
    (effect,) = first(red, lambda scene: reds(scene) == 2).interventions.effects
    assert effect.verdict == "cause" and not has_colour(effect.trial.picture, "red")


def test_what_an_image_lacks_is_supplied(red):
    counterfactual = first(red, lambda scene: not reds(scene)).interventions.counterfactual
    assert counterfactual.prediction == "yes" and has_colour(counterfactual.picture, "red")


def test_a_condition_that_the_model_ignores_is_only_correlated(red):
    explanation = first(red, lambda s: {"red", "blue"} <= {p.colour for p in s.objects})
    edited = explanation.edit(
        "If an object A contains a red object and contains a blue object "
        "then the object A is of type yes."
    )
    verdicts = {e.condition: e.verdict for e in edited.interventions.effects}
    assert sorted(verdicts.values()) == ["cause", "correlated"]
    assert "red" in next(text for text, verdict in verdicts.items() if verdict == "cause")


def test_a_second_reason_does_not_hide_the_first(plain):
    explainer = fitted(lambda i: has_colour(i, "red") or has_colour(i, "black"), plain)
    both = first(explainer, lambda s: {"red", "black"} <= {p.colour for p in s.objects})
    assert "cause" in {effect.verdict for effect in both.interventions.effects}


@pytest.mark.parametrize(("measure", "named"), [(np.mean, "brightness"), (np.std, "contrast")])
def test_a_model_that_reads_a_quality_gets_that_rule(plain, measure, named):
    above = above_median(lambda image: measure(np.asarray(image).mean(2)), plain)
    explainer = fitted(above, plain, ("low", "high"))
    for explanation in explainer.explain_all(find_images(plain)[:6]):
        assert named in explanation.text and "contains" not in explanation.text
        assert [effect.verdict for effect in explanation.interventions.effects] == ["cause"]
    assert explainer.audit().fidelity > 0.95


def test_a_model_that_answers_at_random_gets_no_rule(plain):
    explainer = fitted(above_median(lambda image: zlib.crc32(image.tobytes()), plain), plain)
    explanations = explainer.explain_all(find_images(plain)[:10])
    assert all(e.lpad is None and e.text.startswith("No rule fits") for e in explanations)
    assert explainer.audit().lpad is None


def test_a_rule_that_few_unseen_images_bear_out_is_not_told(tmp_path_factory):
    folder = make_set(tmp_path_factory, scattered, 27)
    rows = [
        (p, "yes" if has_colour(open_image(p), "red") else "no", 1.0) for p in find_images(folder)
    ]
    write_predictions(folder / "p.csv", rows)
    explainer = Explainer(folder / "p.csv", annotations=folder / "annotations.json").fit(folder)
    held_out = explainer.reference.held_out
    path = next(rows[index][0] for index in held_out if rows[index][1] == "yes")
    assert "too few to confirm" in explainer.explain(path).text


def test_a_rule_may_join_the_ground_with_an_object(tmp_path_factory):
    def grounds(random):
        level = random.choice((random.randint(60, 100), random.randint(190, 240)))
        return replace(scattered(random), ground=Image.new("RGB", (64, 64), (level,) * 3))

    def pale_and_red(image):
        return np.median(image) > 150 and has_colour(image, "red")

    explainer = fitted(pale_and_red, make_set(tmp_path_factory, grounds, 180))
    explanation = first(explainer, lambda scene: scene.label == "yes")
    assert "a red object" in explanation.text and explanation.precision == 1
    assert [effect.verdict for effect in explanation.interventions.effects] == ["cause"] * 2


def test_a_change_that_its_control_matches_is_no_cause(plain, red):
    explanation = first(red, lambda scene: reds(scene) == 1 and len(scene.objects) > 2)
    original = explanation.pixels().tobytes()

    def fragile(images):
        sure = (0.9 if image.tobytes() == original else 0.2 for image in images)
        return [{"yes": chance, "other": 1 - chance} for chance in sure]

    other = Explainer(fragile, annotations=plain / "annotations.json").over(red.reference)
    (effect,) = other.intervene(explanation).effects
    assert (effect.trial.prediction, effect.verdict, effect.effect) == ("other", "unclear", 0)


def test_a_turn_that_the_control_all_but_matches_is_no_cause(plain, red):
    explanation = first(red, lambda scene: reds(scene) == 1 and len(scene.objects) > 2)

    def fragile(images):
        sure = (0.57 if has_colour(image, "red") else 0.44 for image in images)
        return [{"yes": chance, "other": 1 - chance} for chance in sure]

    other = Explainer(fragile, annotations=plain / "annotations.json").over(red.reference)
    (effect,) = other.intervene(explanation).effects
    assert (effect.control.prediction, effect.verdict) == ("yes", "unclear")


def test_a_fall_that_does_not_turn_the_answer_is_no_cause(plain, red):
    def model(images):
        sure = (0.99 if has_colour(image, "red") else 0.7 for image in images)
        return [{"yes": chance, "other": 1 - chance} for chance in sure]

    other = Explainer(model, annotations=plain / "annotations.json").over(red.reference)
    tested = other.intervene(first(red, lambda scene: reds(scene) == 1))
    assert [effect.verdict for effect in tested.effects] == ["contributes"]
    assert tested.counterfactual is None and "still says yes (70%)" in tested.note


def test_a_rule_for_one_image_is_learned_from_the_scenes_most_like_it():
    kinds = ["cup", "hat", "cup", "key"]
    scenes = [Scene(str(n), (Part("1", kind),)) for n, kind in enumerate(kinds)]
    assert Neighbours(scenes).nearest(scenes[3])[0] == 3
    assert near_and_far(Neighbours(scenes).nearest(scenes[2]), 3)[:2] == [0, 2]


def test_brightness_is_seen_through_in_stored_predictions_too(plain, tmp_path, cli):
    bright = above_median(lambda image: np.asarray(image).mean(), plain)
    paths = find_images(plain)
    rows = [(path, "light" if bright(open_image(path)) else "dark", 1.0) for path in paths]
    write_predictions(tmp_path / "p.csv", rows)
    sources = "--reference", plain, "--annotations", plain / "annotations.json"
    (answer,) = cli("explain", paths[0], "--model", tmp_path / "p.csv", *sources, "--json").json
    assert "brightness" in answer["lpad"] and "contain" not in answer["lpad"]
    assert answer["interventions"]["possible"] is False
    assert "No interventions are possible" in answer["interventions"]["note"]


def test_an_undetected_mark_that_goes_with_an_object_is_not_told_as_that_object(tmp_path_factory):
    def marked(random):
        picture = scattered(random)
        ground = Image.new("RGB", (64, 64), (random.randint(200, 255),) * 3)
        ground.putpixel((0, 0), (255, 0, 255) if drawn(picture, "red") else (0, 255, 0))
        return replace(picture, ground=ground)

    folder = make_set(tmp_path_factory, marked, 90)
    explainer = fitted(lambda image: image.getpixel((0, 0))[0] > 128, folder)
    explanation = first(explainer, reds)
    assert explanation.rules is None and "outside the detected objects" in explanation.text


@pytest.mark.parametrize("count", [150, 1500])
def test_a_ground_that_only_sways_the_model_makes_no_rule(tmp_path_factory, count):
    def biased(random):
        x, y = random.randint(8, 39), random.randint(8, 39)
        ground = Image.new("RGB", (64, 64), (230, 90, 90) if x % 2 else (90, 90, 230))
        return Picture((Shape("square", "black", (x, y, x + 14, y + 14)),), ground=ground)

    def answer(image):
        """The square's column, which no word describes, or in one row of four the ground."""
        pixels = np.asarray(image, int)
        y, x = next(iter(np.argwhere(pixels.max(2) < 60)), (0, 0))
        return x % 2 if y % 4 else pixels[0, 0, 0] > pixels[0, 0, 2]

    explainer = fitted(answer, make_set(tmp_path_factory, biased, count))
    audit = explainer.audit()
    assert audit.fidelity == 1 and audit.rules is None and "altered to test them" in audit.text
    for explanation in explainer.explain_all(explainer.reference.paths[:8]):
        assert explanation.rules is None or explanation.alone


def test_of_two_rules_that_fit_biased_images_the_one_that_the_model_needs_is_told(tmp_path_factory):
    folder = make_set(tmp_path_factory, blue_houses(1), 120)
    explainer = Explainer(NETWORK, annotations=folder / "annotations.json").fit(folder)
    explanation = first(explainer, lambda scene: scene.label == "house")
    assert " on)" in explanation.lpad and "colour" not in explanation.lpad
    assert {effect.verdict for effect in explanation.interventions.effects} == {"cause"}


def test_the_command_intervenes_unless_told_not_to(plain, tmp_path, cli, red):
    image = first(red, reds).image
    command = "explain", image, "--model", write_model(tmp_path, "red"), "--reference", plain
    command += "--annotations", plain / "annotations.json", "--json"
    (answer,) = cli(*command, "--report", tmp_path / "r.html").json
    assert answer["interventions"]["counterfactual"]["text"] in (tmp_path / "r.html").read_text()
    assert cli(*command, "--no-interventions").json[0]["interventions"] is None
