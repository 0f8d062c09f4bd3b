"""Qualities, thresholds, lines and majorities: what is learned is also what is matched."""

import random
from dataclasses import replace

import numpy as np
import pytest
from test_learning import accuracy, sides

from hybrid import Facts, HybridError, Part, Rules, Scene, learn
from hybrid.logic.learning import learn_rules_for
from hybrid.perception.masks import encode_mask


def part(rng, name, centre=None):
    x, y = centre or (rng.uniform(20, 180), rng.uniform(20, 180))
    across, down = (8, 8) if centre else (rng.uniform(3, 20), rng.uniform(3, 20))
    return Part(
        name,
        rng.choice(["dog", "cat", "ball"]),
        box=(x - across, y - down, x + across, y + down),
        properties={"weight": rng.uniform(100, 900)},
    )


def photo(rng, number):
    return Scene(
        f"s{number}",
        tuple(part(rng, f"o{n}") for n in range(rng.randint(2, 5))),
        size=(200, 200),
        properties={
            "brightness": rng.uniform(0.9, 0.99),
            "focus": rng.choice(["blurred", "sharp"]),
        },
    )


def those(scene, kind):
    return [one for one in scene.objects if one.type == kind]


def centre(one):
    return np.add(one.box[:2], one.box[2:]) / 2


def width(one):
    return one.box[2] - one.box[0]


CONCEPTS = {
    "quality(A, blurred, focus)": lambda s: s.properties["focus"] == "blurred" and those(s, "dog"),
    "brightness, >, 0.94)": lambda s: s.properties["brightness"] > 0.94,
    "weight, >, 650)": lambda s: any(one.properties["weight"] > 650 for one in those(s, "cat")),
    "width, >, 0.15)": lambda s: any(width(one) > 30 for one in those(s, "dog")),
    "aspect, >, 2)": lambda s: any(width(o) > 2 * (o.box[3] - o.box[1]) for o in s.objects),
    "distance, <, 0.4)": lambda s: any(
        np.hypot(*(centre(a) - centre(b))) < 80 for a in those(s, "dog") for b in those(s, "ball")
    ),
    "more(": lambda s: len(those(s, "dog")) > len(those(s, "cat")),
}


def photos(concept, count, seed=0):
    rng = random.Random(seed)
    scenes = [photo(rng, number) for number in range(count)]
    return [replace(scene, label="yes" if concept(scene) else "other") for scene in scenes]


@pytest.mark.parametrize("literal", CONCEPTS)
def test_learns_the_round_number_that_was_meant(literal):
    scenes = photos(CONCEPTS[literal], 300)
    learned = learn(scenes)
    assert literal in learned.rules.lpad.replace("(>)", ">").replace("(<)", "<")
    assert len(learned.rules) == 1
    assert learned.training_accuracy == accuracy(learned.rules, scenes) == 1
    assert Rules.parse(learned.rules.text).equivalent(learned.rules)


def test_objects_in_a_line():
    rng = random.Random(0)
    scenes = []
    for number in range(80):
        (x, y), (dx, dy) = (rng.uniform(80, 120), 100), (rng.uniform(-15, 15), rng.uniform(17, 22))
        centres = [(x + n * dx, y + n * dy) for n in (-3, -1, 1, 3)]
        if number % 2:
            centres[rng.randrange(4)] = rng.choice([20, 180]), rng.uniform(80, 120)
        parts = tuple(part(rng, f"o{n}", at) for n, at in enumerate(centres))
        scenes.append(Scene(f"s{number}", parts, "other" if number % 2 else "row", (200, 200)))
    rules = learn(scenes, conditions=["type", "untyped", "relation"]).rules
    assert "four objects in a line" in rules.text
    assert accuracy(rules, scenes) == 1


def test_a_share_comes_from_the_masks_and_counts_their_overlap_once():
    rng = random.Random(0)
    scenes = []
    for number in range(120):
        masks = np.zeros((2, 20, 50), bool)
        masks[0, :, : rng.randint(1, 30)] = True
        start = rng.randint(0, 30)
        masks[1, :, start : start + rng.randint(1, 20)] = True
        parts = [Part(f"o{n}", "forest", None, (0, 0, 50, 20)) for n in range(2)]
        parts = [replace(p, mask=encode_mask(mask)) for p, mask in zip(parts, masks, strict=True)]
        label = "wood" if masks.any(0).mean() > 0.5 else "other"
        scenes.append(Scene(f"s{number}", tuple(parts), label, (50, 20)))
    rules = learn(scenes).rules
    assert rules.text.startswith("If more than half of the image is forest then")
    assert accuracy(rules, scenes) == 1


def test_a_thing_is_preferred_to_a_quality_and_that_to_a_number():
    scenes = [
        Scene(
            f"s{n}",
            (Part("a", "dog" if n % 2 else "cat"),),
            "yes" if n % 2 else "other",
            properties={"lighting": "dark" if n % 2 else "bright", "brightness": 0.8 - n % 2 / 2},
        )
        for n in range(60)
    ]
    assert "dog" in learn(scenes).rules.lpad
    assert "dark" in learn(scenes, conditions=["quality", "measure"]).rules.lpad
    assert "0.5" in learn(scenes, conditions=["measure"]).rules.lpad
    with pytest.raises(HybridError, match='no kind of condition "hue"'):
        learn(scenes, conditions=["hue"])


def test_a_rule_for_one_scene_has_a_threshold():
    scenes = photos(CONCEPTS["brightness, >, 0.94)"], 200)
    positives, negatives = sides(scenes, "yes")
    found = learn_rules_for(
        Facts(scenes), positives, negatives, "yes", holds_in=scenes[positives[0]], negation=False
    )
    assert "a brightness of more than 0.94" in found.rules.text


def test_a_number_still_serves_as_a_name():
    rules = Rules.from_lpad(
        "type(A, x) :- object(A), relation(A, B, contain),"
        " property(B, '2.5', size), property(B, '3', wheels)."
    )
    scene = Scene("s", (Part("a", "car", properties={"size": 2.5, "wheels": 3}),))
    assert Facts([scene]).decide(rules)[0].label == "x"
