import json
import os

import pytest

from hybrid import Facts, Part, Rules, Scene
from hybrid.logic.facts import ground


def scene(*parts, **fields):
    return Scene("s", tuple(Part(f"o{n}", *part) for n, part in enumerate(parts)), **fields)


def rule(body, head="type(A, yes) : 1.0"):
    return Rules.from_lpad(f"{head} :- object(A), {body}.")


def has(variable, kind):
    return f"relation(A, {variable}, contain), type({variable}, {kind})"


def decide(rules, one):
    return Facts([one]).decide(rules)[0]


PAIRS = [
    ((0, 0, 10, 10), (0, 10, 10, 20), {"on", "top_of", "directly_top_of", "close_to"}),
    ((0, 10, 10, 20), (0, 0, 10, 10), {"under", "bottom_of", "directly_bottom_of", "close_to"}),
    ((0, 0, 10, 10), (0, 60, 10, 70), {"top_of", "directly_top_of"}),
    ((0, 0, 10, 10), (70, 30, 80, 40), {"left_of", "directly_left_of", "top_of"}),
    ((70, 0, 80, 10), (0, 0, 10, 10), {"right_of", "directly_right_of"}),
    ((0, 0, 10, 10), (60, 60, 70, 70), {"left_of", "top_of"}),
    ((0, 0, 30, 30), (10, 10, 20, 20), {"contain", "larger_than", "close_to"}),
    ((10, 10, 20, 20), (0, 0, 30, 30), {"smaller_than", "close_to"}),
]
NAMES = sorted(set().union(*(names for _, _, names in PAIRS)))


@pytest.mark.parametrize("scale", [1, 0.001, 37])
def test_relations_follow_from_boxes_at_any_scale(scale):
    scenes = [
        scene(("a", None, tuple(scale * x for x in a)), ("b", None, tuple(scale * x for x in b)))
        for a, b, _ in PAIRS
    ]
    found = [set() for _ in PAIRS]
    for name in NAMES:
        rules = rule(f"{has('B', 'a')}, {has('C', 'b')}, relation(B, C, {name})")
        for names, decision in zip(found, Facts(scenes).decide(rules), strict=True):
            names.update([name] if decision.fired else [])
    assert found == [names for _, _, names in PAIRS]


def test_a_stated_relation_is_not_derived():
    parts = ("a", None, (0, 0, 10, 10)), ("b", None, (0, 10, 10, 20))
    on = rule(f"{has('B', 'a')}, {has('C', 'b')}, relation(B, C, on)")
    assert decide(on, scene(*parts)).label == "yes"
    assert decide(on, scene(*parts, relations={"on": ()})).label == "other"


def test_position_uses_the_size_or_else_the_extent():
    parts = ("a", None, (30, 0, 40, 10)), ("b", None, (0, 0, 10, 10))
    left = rule(f"{has('B', 'a')}, property(B, left, position)")
    assert decide(left, scene(*parts, size=(100, 100))).label == "yes"
    assert decide(left, scene(*parts)).label == "other"


def test_a_probability_applies_once_and_rules_combine_by_noisy_or():
    three = scene(("a",), ("a",), ("a",), ("b",))
    one = rule(has("B", "a"), "type(A, yes) : 0.6")
    both = one + rule(has("B", "b"), "type(A, yes) : 0.5")
    vetoed = both + rule(has("B", "b"), "veto(A, yes) : 0.5")
    assert decide(one, three).scores == {"yes": 0.6, "other": 0.4}
    assert decide(both, three).scores == {"yes": 0.8, "other": 0.2}
    assert decide(vetoed, three).scores == {"other": 0.6, "yes": 0.4}


def test_the_earlier_rule_breaks_a_tie():
    cat, dog = (rule(has("B", "a"), f"type(A, {name}) : 0.7") for name in ("cat", "dog"))
    assert decide(cat + dog, scene(("a",))).label == "cat"
    assert decide(dog + cat, scene(("a",))).label == "dog"


def test_a_class_is_never_a_fact():
    rules = rule(has("B", "tail"), "type(A, dog)") + rule(has("B", "dog"), "type(A, park)")
    assert decide(rules, scene(("tail",))).fired == (0,)


def test_two_variables_may_be_one_object():
    body = f"{has('B', 'a')}, {has('C', 'a')}"
    assert decide(rule(body), scene(("a",))).label == "yes"
    assert decide(rule(f"B \\= C, {body}"), scene(("a",))).label == "other"


def test_concepts_may_be_recursive_and_negated():
    rules = Rules.from_lpad("""
        type(X, loose) :- type(X, block), \\+ (relation(X, Y, rests), type(Y, floor)).
        relation(X, Y, rests) :- relation(X, Y, on).
        relation(X, Z, rests) :- relation(X, Y, on), relation(Y, Z, rests).
        type(A, yes) :- object(A), relation(A, B, contain), type(B, loose).
    """)

    def stack(*kinds):
        return scene(*((kind, None, (0, 9 * n, 9, 9 * n + 9)) for n, kind in enumerate(kinds)))

    assert decide(rules, stack("block", "block", "block", "floor")).label == "other"
    assert decide(rules, stack("block", "floor", "block")).label == "yes"


def test_unrelated_conditions_do_not_multiply_the_search():
    crowd = scene(*(("a", None, (n, 0, n + 1, 1)) for n in range(200)))
    many = ", ".join(has(f"V{n}", "a") for n in range(12))
    assert decide(rule(f"{many}, relation(V10, V11, on)"), crowd).label == "other"


def test_a_long_path_among_many_objects_is_found_without_listing_every_path():
    row = scene(*[("dot", None, (10 * n, 0, 10 * n + 5, 5)) for n in range(60)])
    path = ", ".join(f"relation(V{n}, V{n + 1}, left_of)" for n in range(5))
    rules = Rules.from_lpad(f"type(V3, middle) :- {path}.")
    assert decide(rules + rule("count(B, type(B, middle)) =:= 55"), row).label == "yes"


def test_a_search_that_explodes_is_refused(swipl):
    cycle = ", ".join(f"relation(V{n}, V{(n + 1) % 6}, left_of)" for n in range(6))
    said = swipl(
        "set_prolog_flag(hybrid_search_limit, 100000), "
        "findall(part(I, box(I, 0, J, 1), []), (between(0, 199, I), J is I + 1), Parts), "
        f"hybrid_language:clauses_program([(type(_, loop) :- {cycle})], Program), "
        "catch(hybrid_inference:decide(Program, scene(crowd, none, Parts, []), _, _), "
        "hybrid_error(Text), write(Text))"
    )
    assert said.startswith('crowd: a rule for "loop" takes more than 100,000 steps')


def test_grounding_names_the_objects_and_what_is_lacking():
    rules = rule(f"{has('B', 'a')}, {has('C', 'b')}, relation(B, C, on)")
    (conditions,) = rules.conditions("brief")

    def lacking(one):
        unmet = set(ground(rules, 0, one).unmet)
        return [c.kind for c in conditions if unmet & set(c.positions)]

    top, base = ("a", None, (0, 0, 10, 10)), ("b", None, (0, 10, 10, 20))
    whole = scene(("a", None, (50, 0, 60, 10)), top, base)
    assert [[p.id for p in parts] for parts in ground(rules, 0, whole).parts] == [
        [],
        ["o1"],
        ["o2"],
    ]
    assert lacking(whole) == []
    assert lacking(scene(top, ("b", None, (50, 50, 60, 60)))) == ["relation"]
    assert lacking(scene(top)) == ["type"]


@pytest.fixture
def files(tmp_path):
    rows = [
        {"id": "a", "label": "car", "objects": [{"id": "1", "type": "Wheel", "score": 0.8}]},
        {"id": "b", "label": "car", "objects": [{"id": "1", "type": "Wheel", "score": 0.3}]},
        {"id": "c", "label": "other", "objects": []},
    ]
    (tmp_path / "scenes.jsonl").write_text("\n".join(map(json.dumps, rows)))
    (tmp_path / "r.txt").write_text("If an object contains a wheel then the object is of type car.")
    return tmp_path / "r.txt", tmp_path / "scenes.jsonl"


def test_check_scores_rules(cli, files):
    report = cli("check", *files, "--json").json
    assert report["accuracy"] == pytest.approx(2 / 3)
    assert [p["label"] for p in report["predictions"].values()] == ["car", "other", "other"]
    assert cli("check", *files, "--min-score", 0.2, "--json").json["accuracy"] == 1
    assert cli("check", *files, "--min-accuracy", 0.6).status == 0
    assert cli("check", *files, "--min-accuracy", 0.7).status == 1
    uncertain = cli("check", *files, "--uncertain", "--json").json
    assert uncertain["predictions"]["a"]["probability"] == pytest.approx(0.8)


def test_check_names_a_word_that_no_scene_has(cli, files):
    files[0].write_text("If an object contains a wheal then the object is of type car.")
    result = cli("check", *files, "--json")
    assert '"wheal"' in result.err and '"Wheel"' in result.err
    assert [word["word"] for word in result.json["unknown_words"]] == ["wheal"]


def test_check_uses_background_concepts(cli, files, tmp_path):
    (tmp_path / "b.pl").write_text("type(X, roller) :- type(X, 'Wheel').")
    files[0].write_text("If an object contains a roller then the object is of type car.")
    result = cli("check", *files, "--background", tmp_path / "b.pl", "--json")
    assert (result.json["predictions"]["a"]["label"], result.err) == ("car", "")


def test_check_refuses_a_broken_rule_with_its_place(cli, files):
    files[0].write_text("If an object contains then")
    result = cli("check", *files, "--json")
    assert (result.status, result.out) == (2, "")
    assert f"{files[0]}:1:" in result.err and "^" in result.err


def test_logic_commands_do_not_import_torch(process, files):
    for command in (["check", *files], ["learn", files[1]], ["say", files[0]], ["parse", files[0]]):
        done = process(*command, env={"PYTHONPROFILEIMPORTTIME": "1", **os.environ})
        assert "hybrid.logic.bridge" in done.err and " torch" not in done.err
