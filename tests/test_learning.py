"""The learner, on concepts that plain Python decides."""

import random
from dataclasses import replace

import pytest
from concepts import CONCEPTS, Thing, as_scene, draw, house, scenes_of, those

from hybrid import HybridError, Part, Rules, Scene, learn
from hybrid.logic.facts import Facts
from hybrid.logic.learning import learn_rules_for
from hybrid.scene import Chain

HOUSE = (
    "If an object contains a triangle and contains a square and the triangle is located on the "
    "square then the object is of type house."
)


def accuracy(rules, scenes):
    decisions = Facts(scenes).decide(rules)
    return sum(d.label == s.label for d, s in zip(decisions, scenes, strict=True)) / len(scenes)


def labelled(label_of, count, seed):
    rng = random.Random(seed)
    drawn = [draw(rng) for _ in range(count)]
    return [as_scene(f"s{n}", things, label_of(things)) for n, things in enumerate(drawn)]


def sides(scenes, label):
    positives = [at for at, scene in enumerate(scenes) if scene.label == label]
    return positives, sorted(set(range(len(scenes))) - set(positives))


@pytest.fixture(scope="module")
def houses():
    return scenes_of("house", 200)


@pytest.mark.parametrize("name", sorted(CONCEPTS))
def test_learns_a_concept(name):
    train = scenes_of(name, 200)
    learned = learn(train)
    assert learned.training_accuracy == accuracy(learned.rules, train) == 1
    assert accuracy(learned.rules, scenes_of(name, 60, seed=1)) >= 0.98
    assert Rules.parse(learned.rules.text).equivalent(learned.rules)


def test_the_rule_is_the_shortest_and_always_the_same(houses):
    rules = learn(houses).rules
    assert rules.equivalent(Rules.parse(f"{HOUSE} Otherwise the object is of type other."))
    assert learn(houses[::-1]).rules.text == rules.text


def test_noise_lowers_the_probability_and_adds_no_rule():
    train = scenes_of("house", 400, noise=0.15)
    learned = learn(train)
    (head,) = learned.rules.heads
    assert head.probability == pytest.approx(0.85, abs=0.05)
    assert accuracy(learned.rules, scenes_of("house", 200, seed=1)) == 1
    assert learned.training_accuracy == pytest.approx(accuracy(learned.rules, train))


@pytest.mark.parametrize("seed", range(3))
def test_random_labels_give_no_rule(houses, seed):
    rng = random.Random(seed)
    scenes = [replace(scene, label=rng.choice(["lucky", "other"])) for scene in houses]
    assert len(learn(scenes).rules) == 0
    found = learn_rules_for(Facts(scenes), *sides(scenes, "lucky"), "lucky", holds_in=scenes[0])
    assert len(found.rules) == 0


def three_classes(things):
    return "house" if house(things) else "round" if len(those(things, "circle")) > 2 else "plain"


def test_the_class_that_is_hardest_to_describe_is_otherwise():
    rules = learn(labelled(three_classes, 400, 0)).rules
    assert rules.otherwise == "plain"
    assert accuracy(rules, labelled(three_classes, 200, 1)) == 1


def test_a_target_is_learned_against_all_the_rest():
    scenes = labelled(three_classes, 400, 0)
    learned = learn(scenes, target="house")
    assert (learned.rules.classes, learned.rules.otherwise) == (("house",), "other")
    assert learned.training_accuracy == 1
    with pytest.raises(HybridError, match=r"No scene is labelled barn\. The labels are: house,"):
        learn(scenes, target="barn")


def test_only_the_named_relations_are_used(houses):
    lpad = learn(houses, relations=["under"]).rules.lpad
    assert "under)" in lpad
    assert " on)" not in lpad
    with pytest.raises(HybridError, match='no relation "atop"'):
        learn(houses, relations=["atop"])


def test_rules_can_do_without_negation():
    rules = learn(scenes_of("but_not", 200), negation=False).rules
    assert len(rules)
    assert "\\+" not in rules.lpad


def test_a_concept_rule_is_used_and_comes_along(houses):
    background = Rules.from_lpad(
        "type(B, roof) : 1.0 :- type(B, triangle), relation(B, C, on), type(C, square).\n"
        "type(B, ball) : 1.0 :- type(B, circle), property(B, red, colour)."
    )
    rules = learn(houses, background=background).rules
    assert [head.name for head in rules.heads] == ["roof", "house"]
    assert accuracy(rules, houses) == 1


def test_learns_the_chains_of_videos():
    rng = random.Random(0)
    tracks = Part("h", "hand"), Part("c", "cup"), Part("b", "box")
    videos = []
    for number in range(120):
        chains = [
            Chain("h", other, rng.choice([("dc", "po"), ("po", "dc")]), 3) for other in ("c", "b")
        ]
        chains.append(Chain("c", "c", rng.choice([("still",), ("still", "moving")]), 5))
        picks = chains[0].states == ("dc", "po") and len(chains[2].states) == 2
        videos.append(Scene(f"v{number}", tracks, "pick" if picks else "other", chains=(*chains,)))
    rules = learn(videos).rules
    assert "chain([dc, po]" in rules.lpad
    assert accuracy(rules, videos) == 1


def test_crowded_scenes_of_many_types():
    def scene(rng, number):
        corners = [(rng.randrange(900), rng.randrange(900)) for _ in range(rng.randint(0, 70))]
        parts = [
            Part(f"o{i}", f"t{rng.randrange(40)}", box=(x, y, x + 30, y + 30))
            for i, (x, y) in enumerate(corners)
        ]
        x = 100 if number % 3 == 0 else 200
        parts += Part("a", "t1", box=(x, 0, x + 40, 40)), Part("b", "t2", box=(100, 40, 140, 80))
        return Scene(f"s{number}", tuple(parts), "stack" if number % 3 == 0 else "other")

    rng = random.Random(0)
    rules = learn([scene(rng, number) for number in range(90)]).rules
    assert accuracy(rules, [scene(rng, number) for number in range(60)]) == 1


def test_a_handful_of_scenes_and_empty_ones():
    red, blue = (Part("a", "square", colour) for colour in ("red", "blue"))
    scenes = [Scene(f"r{n}", (red,), "warm") for n in range(2)]
    scenes += [Scene("b", (blue,), "other"), Scene("empty", (), "other")]
    assert accuracy(learn(scenes).rules, scenes) == 1
    nothing = learn([Scene("a", (), "x"), Scene("b", (), "y"), Scene("c", (), "y")])
    assert (len(nothing.rules), nothing.rules.otherwise) == (0, "y")


def test_a_spent_budget_returns_rules_and_says_so():
    scenes = scenes_of("count_and_relation", 200)
    hurried = learn(scenes, time_budget=0)
    assert hurried.cut_short
    assert hurried.training_accuracy == pytest.approx(accuracy(hurried.rules, scenes))
    assert 0.5 < hurried.training_accuracy < 1
    assert not learn(scenes).cut_short


def test_the_rule_for_a_scene_holds_in_it():
    scenes = scenes_of("three_ways", 200)
    facts, (positives, negatives) = Facts(scenes), sides(scenes, "three_ways")
    texts = set()
    for scene in scenes[:16:2]:
        rules = learn_rules_for(facts, positives, negatives, "three_ways", holds_in=scene).rules
        assert len(rules) == 1
        assert Facts([scene]).decide(rules)[0].label == "three_ways"
        texts.add(rules.text)
    assert len(texts) > 1


def test_presence_is_preferred_to_an_absence_that_fits_as_well():
    scenes = [
        Scene(f"s{n}", (Part("a", "door"), Part("b", "wheel" if n % 2 else "wing")), f"c{n % 2}")
        for n in range(40)
    ]
    rules = learn_rules_for(Facts(scenes), *sides(scenes, "c1"), "c1", holds_in=scenes[1]).rules
    assert "wheel" in rules.text
    assert "not" not in rules.text


def test_learns_in_a_bare_prolog(swipl):
    goal = """
        findall(scene(N, none, [part(0, none, [type-T])], [])-L,
                (between(1, 20, N), (N mod 2 =:= 0 -> T-L = wheel-car ; T-L = wing-other)), Es),
        hybrid_learning:learn_program(Es, [rule([type(_, car):P], Body), otherwise(other)], []),
        memberchk(type(_, Type), Body), print(Type-P)"""
    assert swipl(goal) == "wheel-1.0"


def row(name, colours, label):
    things = [Thing("square", colour, "small", 2 * x, 0) for x, colour in enumerate(colours)]
    return as_scene(name, things, label)


@pytest.mark.parametrize(
    ("toss_ups", "hits", "words"), [(0, 0, "blue"), (30, 18, "blue"), (30, 30, "")]
)
def test_an_object_is_named_unless_others_will_do(toss_ups, hits, words):
    pairs = [(("green", "blue"), "left"), (("blue", "green"), "other")] * 200
    pairs += [(("green", "green"), "left" if n < hits else "other") for n in range(toss_ups)]
    pairs += [(("blue", "blue"), "left" if n % 3 == 0 else "other") for n in range(toss_ups - hits)]
    scenes = [row(f"s{n}", *pair) for n, pair in enumerate(pairs)]
    (rule,) = learn(scenes, conditions=["untyped", "colour", "relation"], negation=False).rules
    assert "green" in rule.text and ("blue" in rule.text) == bool(words)


def test_a_few_scenes_do_not_name_an_object():
    pairs = [(("green", "blue"), "left"), (("blue", "green"), "other")] * 6
    scenes = [row(f"s{n}", *pair) for n, pair in enumerate(pairs)]
    (rule,) = learn(scenes, conditions=["untyped", "colour", "relation"], negation=False).rules
    assert "an object" in rule.text


def test_a_rule_that_explains_gives_up_what_it_is_unsure_of():
    pairs = [(("green", "blue"), "left"), (("blue", "green"), "other")] * 260
    pairs += [(("green", "green"), "left" if n < 44 else "other") for n in range(65)]
    pairs += [(("blue", "blue"), "left" if n < 19 else "other") for n in range(65)]
    scenes = [row(f"s{n}", *pair) for n, pair in enumerate(pairs)]
    options = {"conditions": ["untyped", "colour", "relation"], "negation": False}
    (rule,) = learn_rules_for(Facts(scenes), *sides(scenes, "left"), "left", **options).rules
    assert "a green object to the left of a blue object" in rule.text
    assert learn(scenes, **options).training_accuracy == pytest.approx(1 - (21 + 19) / 650)


def test_two_strays_do_not_buy_an_unusual_relation():
    rng = random.Random(0)

    def pair(number, across, down, label):
        x, y = rng.randrange(40), rng.randrange(40)
        places = (x, y), (x + across, y + down)
        kinds = zip("ab", ("triangle", "square"), places, strict=True)
        parts = [Part(name, kind, "red", (x, y, x + 16, y + 16)) for name, kind, (x, y) in kinds]
        return Scene(f"s{number}", tuple(parts), label, (96, 96))

    steps = [(0, 16, "house"), (16, 0, "other"), (0, 16, "house"), (0, 40, "other")] * 100
    steps += [(0, 20, "house")] * 2  # Above the square and close to it, but not on it.
    (rule,) = learn(pair(number, *step) for number, step in enumerate(steps)).rules
    assert rule.text.startswith("If the image contains a triangle on a square then")
