"""What an editor needs of the language: known words, next words, phrases, conditions, changes."""

import pickle

import pytest

from hybrid.logic.rules import STYLES, Rules
from hybrid.logic.syntax import RuleError
from hybrid.logic.vocabulary import Vocabulary
from hybrid.scene import Part, Scene

BOX = (0, 0, 1, 1)
PARTS = (
    Part("1", "triangle", "red", BOX, properties={"size": "large"}),
    Part("2", "Leg", "grey", BOX),
    Part("3", "traffic light", "dark blue", BOX),
    Part("4", "front_bumper", None, BOX),
    Part("5", "movie", None, BOX),
    Part("6", "skis", None, BOX),
)


@pytest.fixture(scope="module")
def known():
    return Vocabulary.of([Scene("s", PARTS, label="House")])


def house(conditions, name="house"):
    return f"If an object contains {conditions} then the object is of type {name}."


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("a TRIANGLE", "a triangle"),
        ('a "Triangle"', "a triangle"),
        ("a gray leg", 'a grey "Leg"'),
        ("at least two LEGS", 'at least two objects of type "Leg"'),
        ("at least two movies", "at least two objects of type movie"),
        ("no skis", None),
        ("a dark blue traffic light", 'a "dark blue" "traffic light"'),
        ("exactly two front bumpers", "exactly two front_bumpers"),
    ],
)
def test_typed_names_reach_the_scenes_names(known, typed, meant):
    rules = Rules.parse(house(typed), vocabulary=known)
    assert rules.equivalent(Rules.parse(house(meant or 'no "skis"', '"House"')))
    assert rules.unknown_words(known) == []


@pytest.mark.parametrize(
    ("text", "word", "said"),
    [
        (house("a triangel"), "triangel", 'Did you mean "triangle"?'),
        (house("no triangels"), "triangels", 'Did you mean "triangle"?'),
        (house("a redd triangle"), "redd", 'Did you mean "red"?'),
        (house("a triangle of sise large"), "sise", 'Did you mean "size"?'),
        (house("a triangle that is undr a leg"), "undr", 'Did you mean "under"?'),
        (house("a triangle", "hose"), "hose", 'Did you mean "House"?'),
    ],
)
def test_an_unknown_word_is_refused_with_the_nearest(known, text, word, said):
    with pytest.raises(RuleError) as caught:
        Rules.parse(text, vocabulary=known)
    assert text[caught.value.start : caught.value.end] == word
    assert said in str(caught.value)


def test_loading_keeps_an_unknown_word_to_be_named(known, tmp_path):
    (tmp_path / "rules.pl").write_text("type(A, house) :- type(B, triangel), type(C, leg).")
    rules = Rules.load(tmp_path / "rules.pl", vocabulary=known)
    assert "'Leg'" in rules.lpad
    assert [(u.word, u.nearest) for u in rules.unknown_words(known)] == [("triangel", "triangle")]


def test_defined_names_are_known(known):
    roof = "If a triangle is on a leg then the triangle is a roof."
    assert len(Rules.parse(roof + house("a roof"), vocabulary=known)) == 2
    wider = Vocabulary.of([Scene("s", PARTS)], background=Rules.parse(roof))
    assert Rules.parse(house("a roof", "anything"), vocabulary=wider).classes == ("anything",)


def test_a_spatial_relation_is_unknown_without_boxes():
    boxless = Vocabulary.of([Scene("s", (Part("1", "cup"),))])
    (unknown,) = Rules.parse(house("a cup that is on a cup")).unknown_words(boxless)
    assert (unknown.kind, unknown.word) == ("relation", "on")


@pytest.mark.parametrize("style", STYLES)
def test_phrases_link_words_to_variables(style):
    rules = Rules.parse(house("a door") + house("a cup and a plate and the cup is on the plate"))
    text = rules.say(style)
    words = {}
    for phrase in rules.phrases(style):
        words.setdefault((phrase.rule, phrase.variable), []).append(text[phrase.start : phrase.end])
    assert words[0, 0] == (["the image", "it"] if style == "plain" else ["an object", "the object"])
    assert [(p.split()[0] == "the", p.split()[-1]) for p in words[1, 2]] == [
        (False, "plate"),
        *[(True, "plate")] * (style != "plain"),
    ]


def test_conditions_stand_alone():
    rules = Rules.parse(house("a red cup and a plate and no fork and the cup is on the plate"))
    assert [(c.kind, c.text, c.positions, c.variables) for c in rules.conditions("brief")[0]] == [
        ("object", "there is an object", (1,), (1,)),
        ("type", "there is a cup", (2,), (1,)),
        ("property", "the cup is red", (3,), (1,)),
        ("object", "there is an object", (4,), (2,)),
        ("type", "there is a plate", (5,), (2,)),
        ("negation", "there is no fork", (6,), ()),
        ("relation", "the cup is located on the plate", (7,), (1, 2)),
    ]


def test_a_difference_names_conditions_and_classes():
    shed = house("a door", "shed")
    before = Rules.parse(shed + house("a red cup and a plate and the cup is on the plate"))
    after = Rules.parse(shed + house("a plate and a cup and no fork and the cup is on the plate"))
    changed = before.diff(after)
    assert (changed.added, changed.removed) == (("there is no fork",), ("the cup is red",))
    assert changed.classes == ("house",)
    assert not before.diff(Rules.parse(before.say("explicit")))


def test_a_changed_concept_changes_the_classes_that_use_it():
    rules = house("a roof") + house("a door", "shed")
    roof = "If a triangle is {} a square then the triangle is a roof."
    before, after = (Rules.parse(roof.format(word) + rules) for word in ("on", "above"))
    assert before.diff(after).classes == ("house",)


def test_rules_are_values(tmp_path):
    rules = Rules.parse("Otherwise the object is a field." + house("a door"))
    rules += Rules.parse(house("a gate", "yard"))
    assert (len(rules), rules.classes, rules.otherwise) == (2, ("house", "yard"), "field")
    assert [rule.classes for rule in rules] == [("house",), ("yard",)]
    assert pickle.loads(pickle.dumps(rules)) == rules
    for name in ("rules.txt", "rules.pl"):
        rules.save(tmp_path / name)
        assert Rules.load(tmp_path / name) == rules
