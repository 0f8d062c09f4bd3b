import random

import pytest

from hybrid import Facts, Part, Rules, Scene
from hybrid.logic.layer import Layer
from hybrid.logic.preview import Cases, Preview

HOUSE = "If an object contains a triangle then the object is of type house"
BALL = "If an object contains a circle then the object is of type ball"
VETO = "If an object contains a square then the object is not of type house"
ONLY = "Nothing else is a house"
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
        ([HOUSE], ["circle"], {"house": 0.5, "cat": 0.3, "ball": 0.2}),
        ([HOUSE, ONLY], ["circle"], {"cat": 0.6, "ball": 0.4}),
        ([ONLY], ["triangle"], {"cat": 0.6, "ball": 0.4}),
        (
            [HOUSE + " with a probability of 0.8"],
            ["triangle"],
            {"house": 0.9, "cat": 0.06, "ball": 0.04},
        ),
        (
            [HOUSE + " with a probability of 0.45"],
            ["triangle"],
            {"house": 0.5, "cat": 0.3, "ball": 0.2},
        ),
        ([HOUSE, ONLY, "Otherwise the object is of type ball"], [], {"cat": 0.6, "ball": 0.4}),
        (
            [HOUSE + " with a probability of 0.8", ONLY],
            ["triangle"],
            {"house": 0.8, "cat": 0.12, "ball": 0.08},
        ),
        ([HOUSE + " with a probability of 0.45", ONLY], ["triangle"], {"cat": 0.6, "ball": 0.4}),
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
    result = verdict(layer(HOUSE, BALL, ONLY, "Nothing else is a ball")).apply(
        {"house": 0.9, "ball": 0.1}
    )
    assert result == {"other": 1, "house": 0, "ball": 0}


def test_a_model_that_names_only_its_best_class_falls_back_on_its_others():
    closed = layer(HOUSE, ONLY)
    assert verdict(closed, classes=["house", "ball"]).apply({"house": 0.9})["ball"] == 0.9
    assert verdict(closed, classes=["ball", "other"]).label({"house": 1.0}, "house") == "other"
    assert verdict(closed).apply({"ball": 0.7}) == {"ball": 0.7}


def test_a_class_named_other_is_closed_like_any():
    closed = layer(
        "If an object contains a circle then the object is of type other", "Nothing else is other"
    )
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


def label(layer, *types, said="house"):
    return verdict(layer, *types).label(
        {**dict.fromkeys(NETWORK, 0.1), "cat": 0.2, said: 0.7}, said
    )


def test_an_edit_takes_the_class_only_where_the_old_rule_held_and_no_new_one_does():
    narrowed = layer(
        HOUSE.replace("a triangle", "a triangle and a square"), since=Rules.parse(HOUSE)
    )
    assert label(narrowed, "triangle") == "cat"
    assert label(narrowed, "triangle", "square", said="ball") == "house"
    assert label(narrowed, "circle") == "house"
    deleted = layer(BALL, since=Rules.parse(f"{HOUSE}. {BALL}."))
    assert (label(deleted, "triangle"), label(deleted, "square")) == ("cat", "house")


def test_correcting_again_adds_to_the_rules_and_the_newer_win():
    first, squares = layer(HOUSE, BALL), HOUSE.replace("triangle", "square")
    added = layer(squares, over=first)
    assert [verdict(added, t).given for t in ("triangle", "square", "circle")] == [
        "house",
        "house",
        "ball",
    ]
    assert verdict(added, "square", "circle").given == "house"
    vetoed = layer(VETO, over=first)
    assert (label(vetoed, "triangle"), label(vetoed, "triangle", "square")) == ("house", "cat")
    assert label(layer(squares, over=vetoed), "square") == "house"


def test_closing_a_class_counts_its_earlier_rules_unless_it_gets_new_ones():
    first = layer(HOUSE)
    closed = layer(ONLY, over=first)
    assert (label(closed, "triangle"), label(closed, "square")) == ("house", "cat")
    replaced = layer(HOUSE.replace("triangle", "square"), ONLY, over=first)
    assert (label(replaced, "triangle"), label(replaced, "square")) == ("cat", "house")


def test_editing_a_corrected_model_s_own_rules():
    first = layer(HOUSE, BALL, ONLY)
    assert layer(BALL, since=first.rules, over=first).classes == ("ball",)
    opened = layer(HOUSE, BALL, since=first.rules, over=first)
    assert (label(opened, "square"), label(opened, "triangle", said="cat")) == ("house", "house")
    moved = layer(HOUSE.replace("triangle", "square"), since=Rules.parse(HOUSE), over=first)
    assert [label(moved, t) for t in ("triangle", "square", "star")] == ["cat", "house", "cat"]
    assert "triangle" not in moved.rules.text


def test_a_layer_is_stored_with_its_edits(tmp_path):
    stacked = layer(VETO, over=layer(BALL, ONLY, since=Rules.parse(BALL.replace("circle", "star"))))
    again = Layer.load(tmp_path, stacked.save(tmp_path))
    for types in (["square"], ["star"], ["circle"], []):
        assert verdict(again, *types).apply(NETWORK) == verdict(stacked, *types).apply(NETWORK)
    assert label(again, "star", said="ball") == "cat"


def test_each_label_of_a_multi_label_model_stands_alone():
    result = verdict(layer(BALL, VETO), "circle", "square").apply(NETWORK, multilabel=True)
    assert result == pytest.approx({"ball": 1, "cat": 0.3, "house": 0})


def previewed(*sentences):
    scenes = [Scene(n, tuple(Part(t, t) for t in n.split())) for n in ("triangle circle", "circle")]
    cases = Cases("image", ["both", "one"], ["cat"] * 2, [None] * 2, [NETWORK] * 2, list(NETWORK))
    return Preview.of(cases, Facts(scenes), Rules.parse(". ".join(sentences)))


def test_a_preview_says_which_of_two_classes_wins_and_why():
    tied = previewed(BALL, HOUSE)
    assert tied.after[0] == "ball" and "only because its rule comes first" in str(tied)
    assert tied.to_json()["conflicts"] == [
        {"winner": "ball", "losers": ["house"], "by_order": True, "cases": ["both"]}
    ]
    ranked = previewed(BALL + " with a probability of 0.9", HOUSE)
    assert ranked.after[0] == "house" and "house wins, as its rule is more probable" in str(ranked)


@pytest.mark.parametrize(
    ("sentence", "said"),
    [
        ("Otherwise the object is of type cat", '"Otherwise" has no effect'),
        (HOUSE + " with a probability of 0.3", "never gives its class"),
        (VETO, "holds in no reference image"),
        ("If a circle is on a square then the circle is a head", "no rule for a class uses"),
    ],
)
def test_a_sentence_that_does_nothing_is_reported(sentence, said):
    assert previewed(BALL).notes == ()
    assert said in " ".join(previewed(BALL, sentence).notes)


def test_the_quick_label_is_the_first_of_the_probabilities():
    chance = random.Random(0)
    soft = VETO.replace("house", "cat") + " with a probability of 0.4"
    for rules in (
        layer(HOUSE, soft),
        layer(HOUSE, ONLY, BALL + " with a probability of 0.6"),
        layer(BALL + " with a probability of 0.5", VETO),
    ):
        for types in (["square"], ["circle"], ["triangle", "square"], []):
            said = verdict(rules, *types)
            for _ in range(50):
                chances = {name: chance.choice((0, chance.random())) for name in (*NETWORK, "dog")}
                result = said.apply(chances)
                best = max(chances, key=chances.get)
                if chances[best]:
                    assert said.label(chances, best) == max(result, key=result.get)
