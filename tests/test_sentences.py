"""Qualities, numbers, alternatives and statements: what they mean, and how they are shown."""

from dataclasses import replace

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from PIL import Image
from test_export import largest_gap, run_problog, scores_of

from hybrid.errors import HybridError
from hybrid.logic.facts import Facts
from hybrid.logic.problog import export
from hybrid.logic.rules import STYLES, Ignored, Rules
from hybrid.logic.vocabulary import Vocabulary
from hybrid.perception.qualities import QUALITIES, measure
from hybrid.scene import Part, Scene

SCENE = Scene(
    "s",
    (
        Part("1", "forest", "green", (0, 0, 100, 40)),
        Part("2", "forest", "green", (0, 30, 100, 60)),
        Part("3", "cat", "grey", (10, 70, 50, 90), properties={"tame": "true"}),
        *(Part(str(x), "dot", "red", (x, 92, x + 4, 96)) for x in (60, 70, 80)),
    ),
    size=(100, 100),
    properties={"focus": "blurred", "background": "blue", "shade": "pale", "brightness": 0.5},
)


@pytest.mark.parametrize(
    ("conditions", "holds"),
    [
        ("the image is blurred", True),
        ("the image is dark", False),
        ("the image is not dark", True),
        ("the image has a blue background and has a pale background", True),
        ("the image has a brightness of more than 0.5", False),
        ("the image has a brightness of at least 0.5", True),
        ("more than half of the image is forest", True),
        ("more than 60% of the image is forest", False),
        ("less than 1% of the image is covered by dogs", True),
        ("the image contains forest that covers more than half of the image", False),
        ("the image contains a cat that spans at least 40% of the image width", True),
        ("the image contains a cat that has an aspect ratio of more than 2", False),
        ("the image contains a dot that is less than 15% of the image width from a dot", True),
        ("the image contains a cat that is less than 15% of the image width from a dot", False),
        ("the image contains a cat marked tame", True),
        ("the image contains a dog or a cat", True),
        ("the image is dark or contains a dog", False),
        ("the image contains a cat, and the cat is either red or grey", True),
        ("the image contains at least three dots in a line", True),
        ("the image contains at least four objects in a line", False),
        ("the image contains more dots than cats", True),
        ("the image contains more red objects than dots", False),
        ("every dot is red", True),
        ("every object is red", False),
    ],
)
def test_a_condition_is_said_decided_and_exported(conditions, holds):
    text = f"If {conditions}{',' * (',' in conditions)} then it is a hit with a probability of 0.8."
    rules = Rules.parse(text)
    assert rules.text == text
    assert Rules.from_lpad(rules.lpad) == rules
    decisions = Facts([SCENE]).decide(rules)
    assert decisions[0].scores.get("hit", 0) == (0.8 if holds else 0)
    if "in a line" in text:
        with pytest.raises(HybridError, match="in a line"):
            export(rules)
    else:
        theirs = run_problog(export(rules, "problog", [SCENE]))
        assert largest_gap(scores_of([SCENE], decisions), theirs) < 1e-9


def test_the_probability_of_alternatives_applies_once():
    rules = Rules.parse("If there is a cat or a dot then it is a hit with a probability of 0.6")
    assert Facts([SCENE]).decide(rules)[0].scores["hit"] == 0.6


def test_an_object_that_alternatives_bind_is_the_same_beside_them():
    rules = Rules.from_lpad(
        "type(A, hit) :- (type(B, cat) ; type(B, dog)), \\+ property(B, red, colour)."
    )
    assert Facts([SCENE]).decide(rules)[0].label == "hit"


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("there is a cat or a dog", "there is a dog or a cat", True),
        ("there is a cat or a dog", "there is a cat and a dog", False),
        ("there is no cat or dog", "there is no cat and no dog", True),
        ("there is a cat and (a cat or a dog)", "there is a cat", True),
        ("brightness > 0.5 and brightness > 0.2", "brightness > 0.5", True),
        ("brightness > 0.5", "brightness >= 0.5", False),
        ("the image is dark", "the image has a dark background", False),
    ],
)
def test_equivalence_knows_alternatives_and_thresholds(one, other, same):
    first, second = (Rules.parse(f"If {text} then it is a hit") for text in (one, other))
    assert first.equivalent(second) is second.equivalent(first) is same
    assert bool(first.diff(second)) is not same


def test_statements_are_kept_compared_and_exported():
    text = "Nothing else is a house.\nIgnore the watermark.\nColour does not matter for houses."
    rules = Rules.parse(text)
    assert {rules.say(style) for style in STYLES} == {text}
    assert (len(rules), rules.classes, rules.closed) == (0, (), ("house",))
    assert rules.ignored == (Ignored("type", "watermark"), Ignored("colour", None, ("house",)))
    assert Rules.closing(rules.closed) + Rules.ignoring(*rules.ignored) == rules
    assert rules.equivalent(Rules.parse("\n".join(reversed(text.splitlines()))))
    other = Rules.parse("Nothing else is a house. Ignore the watermark. Ignore blur.")
    assert not rules.equivalent(other)
    changes = rules.diff(other)
    assert changes.added == ("Ignore sharpness.",)
    assert changes.removed == ("Colour does not matter for houses.",)
    program = export(rules, "problog", [SCENE])
    assert "ignore(type(watermark), all)." in program
    assert run_problog(program) == {("s", "other"): 1}


def test_every_quality_of_an_image_has_its_english():
    for quality in QUALITIES.values():
        name = quality.attribute if quality.name == "aspect_ratio" else quality.name
        assert Rules.parse(f"Ignore {name}.").ignored == (Ignored("quality", name),)
        for word, _, _ in quality.words:
            rules = Rules.from_lpad(f"type(A, hit) :- quality(A, {word}, {quality.attribute}).")
            assert rules.text == f"If the image is {word} then it is a hit."
    words = Vocabulary.of([Scene("s", properties=measure(Image.new("RGB", (32, 32))))])
    assert Rules.parse("If it's colourful or noisy then it is a hit", vocabulary=words)


@pytest.mark.parametrize("name", ["contain", "holds", "on"])
def test_english_decides_as_its_clause_where_a_part_is_related_to_itself(name):
    scene = Scene("s", (Part("a", "box", "red"),), relations={name: (("a", "a"),)})
    rules = Rules.from_lpad(
        f"type(A, hit) :- relation(B, C, {name}), B \\= C, property(B, red, colour)."
    )
    for style in STYLES:
        assert Facts([scene]).decide(Rules.parse(rules.say(style)))[0].label == "other"


def test_known_names_are_shown_bare_and_saved_exactly(tmp_path):
    names = frozenset({"front_glass", "tree trunk", "waves", "Leg", "gloop"})
    words = Vocabulary(names, {}, frozenset({"contain", "top_of"}), classes=frozenset({"sea view"}))
    rules = Rules.from_lpad(
        "type(A, 'sea view') :- type(B, front_glass), type(C, waves), relation(B, C, top_of), "
        "type(D, gloop), count(E, type(E, 'tree trunk')) > 1, \\+ type(F, 'Leg')."
    ).knowing(replace(words, mass=frozenset({"gloop"})))
    assert rules.text == (
        "If the image contains gloop, a front glass above waves, at least two tree trunks and no "
        "Leg then it is a sea view."
    )
    assert Rules.parse(rules.text, vocabulary=words).equivalent(rules)
    assert [rules.text[p.start : p.end] for p in rules.phrases()][2:4] == ["a front glass", "waves"]
    assert "the front glass is above the waves" in [c.text for c in rules.conditions()[0]]
    rules.save(tmp_path / "rules.txt")
    assert Rules.load(tmp_path / "rules.txt").equivalent(rules)


def test_a_discovered_name_reads_as_it_is_spoken():
    words = Vocabulary(frozenset({"pattern 3", "blur", "photo"}))
    text = "If the image contains pattern 3, blur and a photo then it is a hit."
    assert Rules.parse(text, vocabulary=words).knowing(words).text == text


PIECES = ["left", "half", "red", "of", "glass", "cups", "if", "the", "Top", "photo", "3", "(x)"]
NAMES = st.builds(
    str.join, st.sampled_from(" _-"), st.lists(st.sampled_from(PIECES), min_size=1, max_size=3)
)


@settings(derandomize=True, database=None, deadline=None, max_examples=80)
@given(NAMES, NAMES)
@example("R&D sign", "3/4 view")
@example("left half", "left side")
def test_what_is_shown_bare_is_read_back(kind, label):
    part = Part("1", kind, "red", (0, 0, 1, 1))
    words = Vocabulary.of([Scene("s", (part,), label)])
    rules = Rules.from_lpad(
        f"type(A, '{label}') :- type(B, '{kind}'), property(B, left, position), "
        f"count(C, (type(C, '{kind}'), property(C, red, colour), relation(C, B, left_of))) > 1. "
        f"ignore(type('{kind}'), ['{label}'])."
    )
    assert Rules.parse(rules.knowing(words).text, vocabulary=words).equivalent(rules)
