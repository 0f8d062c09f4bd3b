import random

import pytest

from hybrid import Facts, Part, Rules, Scene
from hybrid.logic.layer import Layer

HOUSE = "If an object contains a triangle then the object is of type house"
BALL = "If an object contains a circle then the object is of type ball"
VETO = "If an object contains a square then the object is not of type house"
NETWORK = {"house": 0.5, "ball": 0.2, "cat": 0.3}


def layer(*sentences, **options):
    return Layer.of(Rules.parse(". ".join(sentences)), **options)


def verdict(layer, *types, classes=()):
    scene = Scene("s", tuple(Part(str(n), name) for n, name in enumerate(types)))
    return layer.verdicts(Facts([scene]), classes)[0]


@pytest.mark.parametrize(
    ("sentences", "types", "expected"),
    [
        ([HOUSE], ["triangle"], {"house": 1}),
        ([HOUSE], ["circle"], {"cat": 0.6, "ball": 0.4}),
        ([HOUSE, "Otherwise the object is of type ball"], [], {"cat": 0.6, "ball": 0.4}),
        (
            [HOUSE + " with a probability of 0.8"],
            ["triangle"],
            {"house": 0.8, "cat": 0.12, "ball": 0.08},
        ),
        ([HOUSE + " with a probability of 0.45"], ["triangle"], {"cat": 0.6, "ball": 0.4}),
        ([BALL, HOUSE], ["triangle", "circle"], {"ball": 0.5, "house": 0.5}),
        ([HOUSE, VETO], ["triangle", "square"], {"cat": 0.6, "ball": 0.4}),
        ([VETO], ["square"], {"cat": 0.6, "ball": 0.4}),
        ([VETO], ["circle"], {"house": 0.5, "cat": 0.3, "ball": 0.2}),
        (
            [VETO + " with a probability of 0.8"],
            ["square"],
            {"cat": 0.54, "ball": 0.36, "house": 0.1},
        ),
    ],
)
def test_what_a_layer_makes_of_the_network(sentences, types, expected):
    result = verdict(layer(*sentences), *types).apply(NETWORK)
    assert {name: p for name, p in result.items() if p} == pytest.approx(expected)
    assert list(result)[: len(expected)] == list(expected)


def test_where_every_class_is_closed_and_no_rule_fires_the_answer_is_other():
    result = verdict(layer(HOUSE, BALL)).apply({"house": 0.9, "ball": 0.1})
    assert result == {"other": 1, "house": 0, "ball": 0}


def test_a_model_that_names_only_its_best_class_falls_back_on_its_others():
    closed = layer(HOUSE)
    assert verdict(closed, classes=["house", "ball"]).apply({"house": 0.9})["ball"] == 0.9
    assert verdict(closed, classes=["ball", "other"]).label({"house": 1.0}, "house") == "other"
    assert verdict(closed).apply({"ball": 0.7}) == {"ball": 0.7}


def test_a_class_named_other_is_closed_like_any():
    closed = layer("If an object contains a circle then the object is of type other")
    assert verdict(closed).label({"other": 0.9, "cat": 0.1}, "other") == "cat"
    assert verdict(closed, "circle").label({"other": 0.1, "cat": 0.9}, "cat") == "other"


def test_only_the_classes_that_changed_are_taken_over():
    before = Rules.parse(f"{HOUSE}. {BALL}. Otherwise the object is of type cat.")
    edited = HOUSE.replace("a triangle", "a red triangle")
    assert layer(BALL, edited, since=before).classes == ("house",)
    assert not layer(BALL, HOUSE, since=before)


def test_a_changed_concept_takes_over_the_classes_that_use_it():
    roofed = "If an object contains a roof then the object is of type house"
    roof = "type(A, roof) : 1.0 :- object(A), type(A, {})."
    rules = Rules.parse(f"{roofed}. {BALL}.")
    before, after = (rules + Rules.from_lpad(roof.format(t)) for t in ("triangle", "square"))
    changed = Layer.of(after, since=before)
    assert changed.classes == ("house",)
    assert verdict(changed, "square").given == "house"


def test_correcting_again_replaces_rules_but_adds_vetoes():
    first = layer(HOUSE, BALL)
    replaced = layer(HOUSE.replace("triangle", "square"), over=first)
    assert [verdict(replaced, t).given for t in ("triangle", "square", "circle")] == [
        None,
        "house",
        "ball",
    ]
    vetoed = layer(VETO, over=first)
    assert verdict(vetoed, "triangle").given == "house"
    assert verdict(vetoed, "triangle", "square").given is None
    assert layer(BALL, since=first.rules, over=first).classes == ("ball",)


def test_the_quick_label_is_the_first_of_the_probabilities():
    chance = random.Random(0)
    soft = VETO.replace("house", "cat") + " with a probability of 0.4"
    for rules in (layer(HOUSE, soft), layer(BALL + " with a probability of 0.5", VETO)):
        for types in (["square"], ["circle"], ["triangle", "square"], []):
            said = verdict(rules, *types)
            for _ in range(50):
                chances = {name: chance.choice((0, chance.random())) for name in (*NETWORK, "dog")}
                result = said.apply(chances)
                best = max(chances, key=chances.get)
                if chances[best]:
                    assert said.label(chances, best) == max(result, key=result.get)
