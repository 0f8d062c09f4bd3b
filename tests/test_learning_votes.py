"""Noisy cues, the rule that a person means, and sets large enough to be probed."""

import random
from collections import Counter
from dataclasses import replace

import pytest
from concepts import scenes_of
from test_learning import accuracy

from hybrid import Facts, Part, Scene, learn


def bag(name, types, label=None):
    return Scene(str(name), tuple(Part(str(n), t, "red") for n, t in enumerate(types)), label)


def cued(count, seed):
    """Each class has three cues, which it shows 60% of the time and the others 4%."""
    rng = random.Random(seed)
    scenes = []
    for number in range(count):
        label = "abc"[number % 3]
        cues = [f"{c}{n}" for c in "abc" for n in range(3)]
        shown = [cue for cue in cues if rng.random() < (0.6 if cue[0] == label else 0.04)]
        clutter = [f"x{rng.randrange(12)}" for _ in range(rng.randint(1, 4))]
        scenes.append(bag(number, shown + clutter, label))
    return scenes


def test_weak_cues_vote_and_clutter_does_not():
    train, test = cued(450, 0), cued(600, 1)
    learned = learn(train, negation=False)
    rules = learned.rules

    def majority(scene):
        votes = Counter(part.type[0] for part in scene.objects if part.type[0] != "x")
        return max("abc", key=votes.__getitem__)

    best = sum(majority(scene) == scene.label for scene in test) / len(test)
    assert accuracy(rules, test) >= best - 0.015
    assert learned.training_accuracy == pytest.approx(accuracy(rules, train))
    assert " x" not in rules.lpad
    for label in "abc":
        strengths = [head.probability for head in rules.heads if head.name == label]
        assert 3 <= len(strengths) <= 5
        assert strengths == sorted(strengths, reverse=True)


def test_the_most_rules_holds_for_votes():
    heads = learn(cued(300, 0), max_rules=2).rules.heads
    assert set(Counter(head.name for head in heads).values()) == {2}


@pytest.mark.parametrize("noise", [0, 0.1])
def test_every_class_can_have_rules(noise):
    rng = random.Random(0)
    scenes = [
        bag(n, [("cat", "dog")[n % 2], "ball"], ("cat", "other")[(n + (rng.random() < noise)) % 2])
        for n in range(200)
    ]
    assert learn(scenes).rules.classes == ("cat",)
    rules = learn(scenes, every_class=True, negation=False).rules
    assert [head.name for head in rules.heads] == ["cat", "other"]


def test_a_named_thing_is_preferred_to_a_count_of_anything():
    rng = random.Random(0)
    bags = [["ball"] + [t for t in ("cat", "dog") if rng.random() < 0.5] for _ in range(300)]
    rules = learn(
        bag(n, types, "alone" if types == ["ball", "dog"] else "other")
        for n, types in enumerate(bags)
    ).rules
    decisions = Facts([bag("a", ["dog"]), bag("b", ["ball", "ball"])]).decide(rules)
    assert [decision.label for decision in decisions] == ["alone", "other"]


def test_objects_can_be_made_to_have_types():
    scenes = scenes_of("leftmost", 120)
    assert "object" in learn(scenes).rules.text
    typed = learn(scenes, conditions=["type", "colour", "relation", "count", "position"]).rules
    assert len(typed) and "object" not in typed.text


def test_a_rare_type_is_kept_among_hundreds():
    rng = random.Random(0)
    scenes = [
        bag(n, [f"t{rng.randrange(600)}" for _ in range(10)] + ["key"] * (n < 8), "other")
        for n in range(1000)
    ]
    scenes[:8] = [replace(scene, label="rare") for scene in scenes[:8]]
    assert learn(scenes).rules.text.startswith("If the image contains a key then")


@pytest.mark.parametrize(("name", "noise"), [("house", 0.2), ("cone", 0), ("three_ways", 0)])
def test_a_probe_finds_the_relations_that_many_scenes_need(name, noise):
    rules = learn(scenes_of(name, 900, noise=noise)).rules
    assert accuracy(rules, scenes_of(name, 100, seed=1)) == 1


def test_a_second_rule_backs_up_the_first_and_none_is_idle():
    """Either of a class's two cues would do on the few scenes, and new ones often lack one."""

    def scenes(count, missing, seed):
        rng = random.Random(seed)
        for number in range(count):
            label = "abc"[number % 3]
            cues = [f"{label}{n}" for n in range(2)]
            if rng.random() < missing:
                cues.pop(rng.randrange(2))
            stray = rng.random() < 0.05 and missing < 1
            yield bag(
                number, [*cues, f"x{rng.randrange(6)}"], rng.choice("abc") if stray else label
            )

    rules = learn(scenes(150, 0.2, 0)).rules
    assert accuracy(rules, list(scenes(90, 1, 1))) == 1
    assert " x" not in rules.lpad and len(rules) == 6
