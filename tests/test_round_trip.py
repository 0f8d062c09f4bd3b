"""Stored sentences and seeded random rules. HYBRID_RULES=100000 makes the long run."""

import os
import re
import subprocess

import pytest
from conftest import ROOT

from hybrid.logic.rules import STYLES, Rules

LONG_RUN = int(os.environ.get("HYBRID_RULES", "0"))
STORED = [
    pytest.param(*block.splitlines()[1:], id=block.splitlines()[0][2:])
    for block in (ROOT / "tests" / "sentences.txt").read_text(encoding="utf-8").split("\n\n")
]
PAPER = """type(A, {house}) : 1.0 :-
  {first}object(B), {second}object(C), relation(B, C, on),
  property(C, {green}, colour), property(B, {blue}, colour),
  relation(A, C, contain), relation(A, B, contain), object(A)."""


def run(goal):
    """The numbers of cases and of telling cases, none having failed."""
    command = ["swipl", "-q", "-g", goal, "-t", "halt", ROOT / "tests" / "random_rules.pl"]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=True)
    *failures, summary = done.stdout.splitlines()
    cases, failed, telling = map(int, summary.split())
    assert not failed and not done.stderr, "\n".join([*failures[:40], done.stderr])
    print(f"{goal}: {cases} cases, {telling} of them telling, no failure")
    return cases, telling


@pytest.mark.parametrize(("lpad", "plain", "paper", "explicit", "brief"), STORED)
def test_stored_sentences(lpad, plain, paper, explicit, brief):
    rules = Rules.from_lpad(lpad)
    assert Rules.from_lpad(rules.lpad) == rules
    for style, sentence in zip(STYLES, (plain, paper, explicit, brief), strict=True):
        assert rules.say(style) == sentence
        read = Rules.parse(sentence)
        assert read.equivalent(rules)
        assert read.say(style) == sentence
        for condition in (c for conditions in rules.conditions(style) for c in conditions):
            assert all(name in sentence for name in re.findall(r" [A-Z]\b", condition.text))


def test_no_two_stored_rules_are_equivalent():
    rules = [Rules.from_lpad(re.sub(r"^type\(A, [^)]+", "type(A, x", p.values[0])) for p in STORED]
    assert not [(a.lpad, b.lpad) for n, a in enumerate(rules) for b in rules[:n] if a.equivalent(b)]


@pytest.mark.parametrize(
    ("house", "triangle", "square", "blue", "green"),
    [("house", "triangle", "square", "blue", "green"), ("tree", "crown", "trunk", "red", "brown")],
)
def test_the_papers_three_sentences(house, triangle, square, blue, green):
    names = {"house": house, "blue": blue, "green": green}
    types = {"first": f"type(B, {triangle}), ", "second": f"type(C, {square}), "}
    typed = Rules.from_lpad(PAPER.format(**names, **types))
    untyped = Rules.from_lpad(PAPER.format(**names, first="", second=""))
    sentences = {
        f"If an object contains a {blue} object of type {triangle} and contains a {green} object "
        f"of type {square} and the {blue} object is located on the {green} object then the "
        f"object is of type {house}.": (typed, "paper"),
        f"If an object contains a {blue} object of type {triangle} and the object contains a "
        f"{green} object of type {square} and the {blue} object of type {triangle} is located on "
        f"the {green} object of type {square} then the object is of type {house}.": (
            typed,
            "explicit",
        ),
        f"If an object A contains a {blue} object and contains a {green} object and the {blue} "
        f"object is located on the {green} object then the object A is of type {house}.": (
            untyped,
            "paper",
        ),
    }
    for sentence, (rules, style) in sentences.items():
        assert rules.say(style) == sentence
        assert Rules.parse(sentence).equivalent(rules)


def test_random_rules_survive_and_decide_alike():
    cases, fired = run(f"round_trips(1,{LONG_RUN or 400})")
    assert fired > cases / 4


def test_random_sentences_have_one_reading():
    cases, accepted = run(f"random_sentences(1,{LONG_RUN // 50 or 60})")
    assert accepted > cases / 30
