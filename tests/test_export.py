"""ProbLog as an independent oracle. HYBRID_PROGRAMS=1000 makes the long run."""

import itertools
import math
import os
import random
import subprocess
from dataclasses import replace

import pytest
from conftest import ROOT
from problog import get_evaluatable
from problog.program import PrologString

from hybrid.errors import HybridError
from hybrid.formats.scenes import write_scenes
from hybrid.logic.facts import Facts
from hybrid.logic.problog import decide_uncertain, export
from hybrid.logic.rules import Rules
from hybrid.scene import Chain, Part, Scene

PROGRAMS = int(os.environ.get("HYBRID_PROGRAMS", "25"))
CPLINT = os.environ.get("HYBRID_CPLINT")
"""A folder with the prolog/ and lib/ files of the packs cplint, bddem and matrix."""


def random_programs(count):
    goal = f"random_programs(1,{count},Ts),forall(member(T,Ts),format('~w~n---~n',[T]))"
    command = ["swipl", "-q", "-g", goal, "-t", "halt", ROOT / "tests" / "random_rules.pl"]
    printed = subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout
    return [Rules.from_lpad(text) for text in printed.split("---\n")[:-1]]


def random_scene(seed, most=5):
    draw = random.Random(seed)
    parts = []
    for index in range(draw.randint(0, most)):
        x, y, side = 8 * draw.randrange(4), 8 * draw.randrange(4), draw.choice([4, 8, 16])
        parts.append(
            Part(
                str(index),
                draw.choice(["square", "circle", "box", "ice"]),
                draw.choice(["red", "blue"]),
                (x, y, x + side, y + side),
                draw.choice([None, 0.55, 0.7, 0.95]),
                {"size": draw.choice(["large", "small"]), "weight": draw.random()},
            )
        )
    pairs = [(a.id, b.id) for a in parts for b in parts]
    relations = {
        name: tuple(p for p in pairs if draw.random() < 0.4) for name in ("holds", "behind")
    }
    chains = [
        Chain(a, b, states, draw.randrange(9))
        for a, b in pairs
        for states in ([("still",), ("up", "down")] if a == b else [("dc",), ("dc", "po")])
        if draw.random() < 0.5
    ]
    words = {"focus": "blurred", "lighting": "dark", "background": "blue", "season": "winter"}
    whole = {**dict(draw.sample(sorted(words.items()), 2)), "brightness": draw.random()}
    return Scene(f"s{seed}", tuple(parts), None, (40, 40), relations, tuple(chains), whole)


def run_problog(text):
    answers = get_evaluatable().create_from(PrologString(text)).evaluate()
    return {tuple(map(str, term.args)): p for term, p in answers.items() if p > 0}


def scores_of(scenes, decisions):
    return {
        (scene.id, name): score
        for scene, decision in zip(scenes, decisions, strict=True)
        for name, score in decision.scores.items()
        if score > 0
    }


def largest_gap(ours, theirs):
    return max(abs(ours.get(key, 0) - theirs.get(key, 0)) for key in ours | theirs)


@pytest.fixture(scope="module")
def programs():
    return random_programs(PROGRAMS)


def test_our_scores_are_problogs(programs):
    gaps, informative = [], 0
    for seed, rules in enumerate(programs):
        scenes = [random_scene(2 * seed), random_scene(2 * seed + 1)]
        decisions = Facts(scenes).decide(rules)
        theirs = run_problog(export(rules, "problog", scenes))
        gaps.append(largest_gap(scores_of(scenes, decisions), theirs))
        assert gaps[-1] < 1e-9, rules.lpad
        informative += any(decision.fired for decision in decisions)
    print(f"{len(gaps)} programs, {informative} with a rule that fires; largest gap {max(gaps)}")
    assert informative > len(programs) / 2


def test_uncertain_scores_are_the_mean_over_all_worlds(programs):
    unshared = [rules for rules in programs if "share(" not in rules.lpad]
    for seed, rules in enumerate(unshared[: max(15, PROGRAMS // 10)]):
        scene = random_scene(seed, most=4)
        worlds, weights = [], []
        for there in itertools.product([True, False], repeat=len(scene.objects)):
            choices = list(zip(scene.objects, there, strict=True))
            worlds.append(scene.without({part.id for part, kept in choices if not kept}))
            weights.append(math.prod(abs((not kept) - (p.score or 1)) for p, kept in choices))
        expected = {}
        for weight, decision in zip(weights, Facts(worlds).decide(rules), strict=True):
            for name, score in decision.scores.items():
                expected[name] = expected.get(name, 0) + weight * score
        (decision,) = decide_uncertain(rules, [scene])
        assert largest_gap(expected, dict(decision.scores)) < 1e-9, rules.lpad


def test_with_certain_facts_problog_decides_as_prolog_does(programs):
    scenes = [random_scene(seed) for seed in range(2)]
    for rules in programs[:8]:
        ours, theirs = Facts(scenes).decide(rules), decide_uncertain(rules, scenes, scores=False)
        assert [(d.label, d.fired) for d in ours] == [(d.label, d.fired) for d in theirs]


WHEELS = Scene("car", tuple(Part(str(n), "wheel", score=0.5) for n in range(3)))


def test_a_probability_applies_once_however_many_parts_match():
    rules = Rules.parse(
        "If an object contains a wheel then the object is a car with probability 0.6"
    )
    assert run_problog(export(rules, "problog", [WHEELS]))["car", "car"] == pytest.approx(0.6)
    (decision,) = decide_uncertain(rules, [WHEELS])
    assert decision.scores == pytest.approx({"car": 0.6 * 0.875, "other": 1 - 0.6 * 0.875})


def test_an_uncertain_concept_is_drawn_for_each_part():
    background = Rules.parse("If there is a wheel then the wheel is a spare with probability 0.4.")
    rules = Rules.parse("If an object contains at least two spares then the object is a truck.")
    assert (background + rules).has_uncertain_concepts
    (decision,) = decide_uncertain(rules, [WHEELS], background, scores=False)
    assert decision.scores["truck"] == pytest.approx(3 * 0.4**2 * 0.6 + 0.4**3)


@pytest.mark.parametrize("name", ["table", "it's", "a\\", "Big Cat", "猫", "3", "a.b % c", "is"])
def test_real_names_survive_the_export(name):
    quoted = name.replace("\\", "\\\\")
    rules = Rules.parse(f'If an object contains a "{quoted}" then the object is a "{quoted}".')
    scene = Scene("it's a scene", (Part("1", name, score=0.8),))
    assert decide_uncertain(rules, [scene])[0].scores == pytest.approx({name: 0.8, "other": 0.2})
    assert sorted(run_problog(export(rules, "problog", [scene])).values()) == [1]


def test_many_doubtful_parts_are_counted_without_listing_the_worlds():
    rules = Rules.parse("If an object contains at least 20 arches then the object is a mosque.")
    scene = replace(WHEELS, objects=tuple(Part(str(n), "arch", score=0.5) for n in range(40)))
    expected = sum(math.comb(40, n) for n in range(20, 41)) / 2**40
    assert decide_uncertain(rules, [scene])[0].scores["mosque"] == pytest.approx(expected)


def test_a_scene_that_takes_too_long_is_refused():
    rules = Rules.parse("If an object contains at least 20 arches then the object is a mosque.")
    scene = replace(WHEELS, objects=tuple(Part(str(n), "arch", score=0.5) for n in range(40)))
    with pytest.raises(HybridError, match="car: exact inference over its 40 objects"):
        decide_uncertain(rules, [scene], seconds=0)


def test_the_export_command_writes_a_program_that_runs(cli, tmp_path):
    (tmp_path / "rules.txt").write_text("If an object contains a wheel then the object is a car.")
    parts = tuple(replace(part, type="Wheel") for part in WHEELS.objects)
    write_scenes(tmp_path / "scenes.jsonl", [replace(WHEELS, objects=parts)])
    arguments = ("export", tmp_path / "rules.txt", tmp_path / "scenes.jsonl")
    program = cli(*arguments, "--uncertain", "--json").json["program"]
    assert run_problog(program)["car", "car"] == pytest.approx(0.875)
    assert ":- begin_lpad." in cli(*arguments, "--to", "cplint").out
    refused = cli(*arguments, "--to", "clingo")
    assert refused.status == 2 and "problog or cplint" in refused.err


@pytest.mark.skipif(not CPLINT, reason="needs cplint: set HYBRID_CPLINT")
def test_our_scores_are_cplints(programs, tmp_path):
    for seed, rules in enumerate(programs):
        scenes = [random_scene(2 * seed), random_scene(2 * seed + 1)]
        (tmp_path / "rules.pl").write_text(export(rules, "cplint", scenes), encoding="utf-8")
        ours = scores_of(scenes, Facts(scenes).decide(rules))
        keys = [
            (scene.id, name) for scene in scenes for name in ("house", "tower", "other", "scenery")
        ]
        goal = ",".join(
            f"prob(class({s},{c}),P{n}),print(P{n}),nl" for n, (s, c) in enumerate(keys)
        )
        command = [
            "swipl",
            "-q",
            "-p",
            f"library={CPLINT}/prolog",
            "-p",
            f"foreign={CPLINT}/lib",
            "-g",
            goal,
            "-t",
            "halt",
        ]
        done = subprocess.run([*command, tmp_path / "rules.pl"], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        theirs = dict(zip(keys, map(float, done.stdout.split()), strict=True))
        assert largest_gap(ours, theirs) < 1e-9, rules.lpad
