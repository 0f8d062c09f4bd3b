"""Which of the rules that hold in an image are told, and in what order."""

from random import Random

import numpy as np
import pytest
from fields import DETECTOR, picture, shows, write
from PIL import Image

from hybrid import Explainer, Part, Rules, Scene
from hybrid.formats.predictions import write_predictions
from hybrid.formats.scenes import write_scenes
from hybrid.perception.qualities import measure

THINGS = "dog", "cat", "ball", "hat", "cup"


def fitted(folder, answer, count=300):
    """An explainer of a model that gives `answer(things)`, which may add things."""
    random, scenes, rows = Random(0), [], []
    for number in range(count):
        things = {name for name in THINGS if random.random() < 0.4}
        said = answer(things, random)
        parts = (Part(name, name) for name in sorted(things))
        scenes.append(Scene(f"{number}.png", tuple(parts), size=(8, 8)))
        pixels = np.random.default_rng(number).integers(0, 256, (8, 8, 3), np.uint8)
        Image.fromarray(pixels).save(path := folder / f"{number}.png")
        rows.append((path, said, 1.0))
    write_scenes(folder / "scenes.jsonl", scenes)
    write_predictions(folder / "p.csv", rows)
    return Explainer(folder / "p.csv", annotations=folder / "scenes.jsonl").fit(folder)


def explained(folder, answer, count=300, most=10):
    """Why some images are a yes."""
    explainer = fitted(folder, answer, count)
    rows = zip(explainer.reference.paths, explainer.reference.predictions, strict=True)
    return explainer.explain_all([path for path, said in rows if said == "yes"][:most])


def test_an_audit_of_many_classes_has_no_rule_for_one_that_seldom_wins(tmp_path):
    wolves = iter(["wolf"] * 8)

    def answer(things, random):
        things.clear()
        if random.random() < 0.1:
            return f"stray {random.randrange(300)}"
        things.add(name := random.choice(THINGS))
        return next(wolves, name) if name == "dog" else name

    rules = fitted(tmp_path, answer).audit().rules
    assert sorted(rule.classes[0] for rule in rules) == sorted(THINGS)
    assert rules.otherwise == "other"


def test_an_audit_says_when_each_class_has_too_few_images(tmp_path):
    audit = fitted(tmp_path, lambda _, random: f"c{random.randrange(60)}", 90).audit()
    assert not audit.rules and "too few" in audit.text and ": 90, in " in audit.text


def test_a_short_rule_is_not_led_by_itself_less_its_denial(tmp_path):
    def answer(things, random):
        return "yes" if "dog" in things and "cup" not in things else random.choice("ab")

    rule = Rules.parse("If there is a dog and no cup then it is a yes.")
    assert all(one.rules.equivalent(rule) for one in explained(tmp_path, answer))


def test_what_is_there_is_told_before_what_is_not(tmp_path):
    def answer(things, random):
        bare = things.isdisjoint({"dog", "cat"})
        things |= {"pond"} if bare or random.random() < 0.2 else set()
        return "yes" if bare else random.choice("ab")

    for explanation in explained(tmp_path, answer):
        lead, rule = explanation.text.splitlines()
        assert lead.startswith("If the image contains a pond then") and "probability of 0.7" in lead
        assert rule.count(" no ") == 2 and "probability" not in rule


def test_a_long_rule_loses_the_conditions_that_put_little_right(tmp_path):
    def answer(things, random):
        usual = {f"very {word} thing" for word in ("old", "odd", "big", "wet")}
        things |= {name for name in sorted(usual) if random.random() < 0.99}
        return "yes" if {"dog", *usual} <= things else random.choice("ab")

    for explanation in explained(tmp_path, answer, 600):
        assert "a dog" in explanation.text and len(explanation.text.split()) <= 25


@pytest.mark.parametrize(("following", "told"), [(1, True), (0.75, False)])
def test_a_list_of_absences_is_told_only_where_it_fits_well(tmp_path, following, told):
    def answer(things, random):
        bare = things.isdisjoint({"dog", "cat", "ball"})
        return "yes" if bare and random.random() < following else random.choice("ab")

    rule = Rules.parse("If there is no dog, no cat and no ball then it is a yes.")
    for explanation in explained(tmp_path, answer, 600):
        assert explanation.rules.equivalent(rule) if told else explanation.text.count(" no ") < 3


@pytest.mark.parametrize("seed", [0, 1])
def test_views_of_cars_get_a_short_lead_and_no_rule_that_unseen_ones_refute(shared, seed):
    folder = shared / "data" / "car-parts"
    explainer = Explainer(folder / "labels.csv", annotations=folder / "annotations.json", seed=seed)
    explanations = explainer.fit(folder / "JPEGImages").explain_all(folder / "JPEGImages")
    leads = [one.text.splitlines()[0].split() for one in explanations]
    plain = [len(lead) <= 25 and {"no", "No", "less"}.isdisjoint(lead) for lead in leads]
    assert np.mean(plain) >= 0.9 and np.mean([bool(one.rules) for one in explanations]) > 0.95
    for one in {one.text: one for one in explanations if one.rules}.values():
        lead = next(iter(one.rules))
        counts = explainer.reasoner().measure(lead, one.prediction)
        assert one.evidence.convincing or counts.allows(lead.heads[0].probability)


@pytest.mark.parametrize(("leaning", "found"), [(0, ()), (4, ("sharpness",))])
def test_blur_that_only_makes_a_model_unsure_is_no_shortcut(tmp_path, leaning, found):
    def model(images):
        for image in images:
            blurred = measure(image)["focus"] == "blurred"
            wavering = np.random.default_rng(int(np.sum(image))).normal()
            odds = (1 if shows(image, "dog") else -1) * (1.5 if blurred else 9)
            chance = 1 / (1 + np.exp(-odds - wavering - leaning * blurred))
            yield {"dog": chance, "cat": 1 - chance}

    def sampler(random, dog):
        return picture(random, "dog" if dog else "cat", "sea", blur=dog)

    explainer = Explainer(lambda images: list(model(images)), DETECTOR)
    findings = explainer.fit(write(tmp_path, sampler, 150)).audit().findings
    assert tuple(finding.words[0] for finding in findings) == found


def test_an_image_that_shows_neither_of_two_classes_is_told_what_it_lacks(tmp_path):
    def answer(things, random):
        things -= {"dog", "cat", "ball", "hat", "cup"}
        things |= {random.choices(["wasp", "ant", "twig"], [25, 24, 1])[0]}
        return "no" if "wasp" in things and random.random() < 0.97 else "yes"

    told = {one.scene.objects[0].type: one for one in explained(tmp_path, answer, most=200)}
    assert told["twig"].missing == ("there is a wasp",) and told["twig"].precision == 1
