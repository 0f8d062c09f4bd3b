"""English as people type it: what is read, and what is refused."""

import io
import re
import sys

import pytest
from conftest import ROOT
from hypothesis import example, given, settings
from hypothesis import strategies as st

from hybrid.errors import HybridError
from hybrid.logic.rules import STYLES, Rules
from hybrid.logic.syntax import RuleError
from hybrid.logic.vocabulary import Vocabulary

THEN = " then the object is of type house."
SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=120)


def house(conditions):
    return f"If an object contains {conditions}{THEN}"


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        (house("a red circle").upper(), house("a red circle")),
        (
            "if  a object\n contains an red\tcircle, then the object is a House",
            house("a red circle"),
        ),
        (house("a “traffic light”"), house('a "traffic light"')),
        (house("a ‘driver's seat’"), house('a "driver\'s seat"')),
        (house("a circle of color red"), house("a red circle")),
        (house("at least 2 wheels"), house("at least two wheels")),
        (house("more than twenty-one wheels"), house("at least 22 wheels")),
        (house("fewer than 3 people"), house("at most two people")),
        (
            house("a door, a roof and no wheels"),
            house("a door and contains a roof and does not contain a wheel"),
        ),
        (
            "If the image doesn’t contain any boxes then the image is a house",
            "If an object does not contain a box" + THEN,
        ),
        ("If the object contains a door" + THEN, house("a door")),
        (
            house("a cup B and a cup C and B is left of C"),
            house("a cup B and contains a cup C and the cup B is located to the left of the cup C"),
        ),
        (
            house("a cup and a mug and the cup and the mug have different colors"),
            house("a cup and contains a mug and the cup has a different colour from the mug"),
        ),
        (
            house("a cup which is on a plate"),
            house("a cup and contains a plate and the cup is located on the plate"),
        ),
        (
            house("a door")[:-1] + " with probability 7 %",
            house("a door")[:-1] + " with a probability of 0.07.",
        ),
        (
            "# mine\n" + house("a door")[:-1] + " otherwise, the object is a shed",
            house("a door") + "\nOtherwise the object is of type shed.",
        ),
        (
            "If an object contains a hand and a cup and the hand is apart from the cup "
            "and then overlaps it then the action is pick",
            "If a hand is apart from a cup and then overlaps the cup then the action is pick.",
        ),
        (
            "If the scene contains a cup that is on a plate then the cup is a drink",
            "If a cup is located on a plate then the cup is of type drink.",
        ),
        (
            house("a cup on the left of a plate"),
            house("a cup and contains a plate and the cup is located to the left of the plate"),
        ),
        (house("a cup but no mug"), house("a cup and does not contain a mug")),
        (house("a cup, and also contains a mug"), house("a cup and contains a mug")),
        (house("2 or more cups"), house("at least two cups")),
        (
            house("a cup and a mug and the cup is the same color as the mug"),
            house("a cup and contains a mug and the cup has the same colour as the mug"),
        ),
        (
            house("a door")[:-1] + " with 90% probability, otherwise the object is a shed",
            house("a door")[:-1]
            + " with a probability of 0.9.\nOtherwise the object is of type shed.",
        ),
        (
            f"1. {house('a door')} # mine\n- {house('a roof')[:-1]}\n- {house('a wall')}",
            "\n".join(map(house, ["a door", "a roof", "a wall"])),
        ),
    ],
)
def test_edits_as_people_type_them(typed, meant):
    assert Rules.parse(typed).say("brief") == meant


@pytest.mark.parametrize(
    ("conditions", "typo"),
    [
        ("a trangle and the triangle is red", "trangle"),
        ("a triangle and the trangle is red", "trangle"),
        ("a bleu triangle and the blue object is in the centre", "bleu"),
    ],
)
def test_the_scenes_tell_which_of_two_spellings_is_the_typo(conditions, typo):
    words = Vocabulary(frozenset({"triangle"}), {"colour": frozenset({"red", "blue"})})
    text = house("a red triangle") + house(conditions)
    with pytest.raises(RuleError, match="Did you mean") as caught:
        Rules.parse(text, vocabulary=words)
    assert text[caught.value.start : caught.value.end] == typo


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ("is near", "near"),
        ("is located in front of", "in_front_of"),
        ("is next to", "'Next To'"),
        ("is located above", "top_of"),
    ],
)
def test_a_files_relations_are_typed_as_plain_words(typed, name):
    relations = frozenset({"contain", "near", "in_front_of", "Next To", "above", "top_of"})
    words = Vocabulary(frozenset({"cup", "mug"}), relations=relations)
    rules = Rules.parse(house(f"a cup and a mug and the cup {typed} the mug"), vocabulary=words)
    lpad = f"type(A, house) :- type(B, cup), type(C, mug), relation(B, C, {name})."
    assert rules.equivalent(Rules.from_lpad(lpad))


def test_otherwise_speaks_of_an_action_only_where_every_rule_does():
    wave = "If a hand is moving then the action is wave.\n"
    for text in (
        wave + "Otherwise the action is other.",
        wave + house("a door") + "\nOtherwise the object is of type other.",
    ):
        assert Rules.parse(text).say("brief") == text


@pytest.mark.parametrize("rest", ["and a dog", "or a dog", "and ice"])
def test_in_a_video_a_dog_runs_is_a_clause(rest):
    rules = Rules.parse(f"If a box contains a cup {rest} runs then the action is play.")
    assert "chain([running]" in rules.lpad


def test_an_object_of_one_alternative_is_not_taken_for_a_colour_in_another():
    with pytest.raises(RuleError, match="only under"):
        Rules.parse("If a box contains a cup or the box runs then the action is play.")


def test_an_open_relative_clause_is_said_last():
    rules = Rules.from_lpad(
        "type(A, house) :- \\+ (type(B, cup), \\+ (type(C, mug), relation(B, C, on), "
        "relation(C, D, on), type(D, tray)), \\+ property(B, red, colour))."
    )
    assert rules.say("brief") == (
        "If an object does not contain a cup that is not red and that is not located on a mug "
        "that is located on a tray" + THEN
    )


def test_a_files_relations_leave_our_own_wording_alone():
    positions = {"position": frozenset({"left"})}
    words = Vocabulary(frozenset({"cup", "mug"}), positions, frozenset({"contain", "in"}))
    text = house("a cup and does not contain a mug and the cup is not in the left half")
    assert Rules.parse(text, vocabulary=words) == Rules.parse(text)


@pytest.mark.parametrize(
    ("body", "conditions"),
    [
        (
            "property(B, blue, colour), property(C, red, colour), relation(B, D, left_of)",
            [
                "there is a blue object",
                "there is a red object",
                "the blue object is located to the left of the object D",
            ],
        ),
        (
            "type(B, cup), property(B, red, colour), type(C, mug), type(D, mug), C \\= D",
            [
                "there is a cup",
                "the cup is red",
                "there is a mug",
                "there is a mug",
                "there is a mug and there is another mug",
            ],
        ),
    ],
)
def test_conditions_name_objects_as_their_sentence_does(body, conditions):
    (found,) = Rules.from_lpad(f"type(A, x) :- {body}.").conditions("brief")
    assert [c.text for c in found if c.kind != "object"] == conditions


def test_a_cycle_through_negation_is_named():
    leaf = "If a box is not of type twig then the box is of type leaf."
    twig = "If there is a leaf then the leaf is of type twig."
    with pytest.raises(RuleError, match="leaf -> twig -> leaf"):
        Rules.parse(leaf + twig)
    with pytest.raises(HybridError, match="leaf -> twig -> leaf"):
        Rules.parse(leaf) + Rules.parse(twig)
    assert len(Rules.parse(leaf.replace(" not", "") + twig)) == 2


def test_another_stays_where_a_defined_type_could_be_the_same_object():
    roof = Rules.parse("If a triangle is on a square then the triangle is of type roof.")
    rules = Rules.parse(house("a roof and contains another triangle"))
    assert "another" not in rules.text
    assert "another" in rules.given(roof).text
    assert "another" in list(roof + rules)[1].text
    assert not (roof + rules).equivalent(roof + Rules.parse(house("a roof and a triangle")))


@SEEDED
@given(
    st.text(st.characters(exclude_categories=["Cs"]), max_size=8)
    | st.from_regex(r"[a-z]{1,5}", fullmatch=True)
)
@example("\U000d8000")
def test_any_name_survives_english_and_lpad(name):
    atom = "'" + "".join(f"\\x{ord(letter):x}\\" for letter in name) + "'"
    rules = Rules.from_lpad(
        f"type(A, {atom}) :- type(B, {atom}), property(B, {atom}, colour), "
        f"count(C, (type(C, {atom}), property(C, {atom}, {atom}), relation(C, B, {atom}))) > 1."
    )
    assert rules.classes == (name,)
    assert Rules.from_lpad(rules.lpad) == rules
    for style in STYLES:
        assert Rules.parse(rules.say(style)).equivalent(rules)


@SEEDED
@given(st.integers(0, 130), st.integers(0, 6), st.text(' .,()%"\\aeB1-é\n', max_size=5))
def test_a_slip_of_the_hand_is_read_or_refused(start, length, typed):
    text = house("at least 2 red wheels and no other cup")[:-1] + " with a probability of 0.5."
    try:
        rules = Rules.parse(text[:start] + typed + text[start + length :])
    except RuleError as error:
        assert 0 <= error.start <= error.end <= len(text) + len(typed)
        # Suggestions take time, so only some are tried.
        if start % 16 == 1 and error.suggestions:
            assert Rules.parse(error.suggestions[0])
    else:
        assert Rules.parse(rules.text).equivalent(rules)


def test_say_and_parse_commands(cli, tmp_path, monkeypatch):
    english, lpad = tmp_path / "rules.txt", tmp_path / "rules.pl"
    english.write_text(house("a “Tür”"), encoding="utf-16")
    parsed = cli("parse", english, "--out", lpad, "--json").json
    assert parsed["text"] == 'If the image contains a "Tür" then it is a house.'
    assert cli("say", lpad, "--style", "brief").out == house('a "Tür"') + "\n"
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(parsed["lpad"].encode())))
    assert cli("say", "-", "--json").json == parsed
    english.write_text("")
    for arguments, said in [
        (("say", lpad, "--style", "terse"), "plain, paper, explicit or brief"),
        (("say", tmp_path / "missing.pl"), "missing.pl"),
        (("parse", english), "no rules"),
        (("say", lpad, "--out", lpad), "would replace an input"),
    ]:
        result = cli(*arguments)
        assert (result.status, result.out) == (2, "") and said in result.err


@pytest.mark.parametrize(
    ("piped", "label"),
    [
        ("% no body\ntype(A, shed) : 0.9.", "shed"),
        ("# a :- b\n" + house("a traffic light"), "house"),
    ],
)
def test_check_reads_either_notation_from_a_pipe(cli, tmp_path, monkeypatch, piped, label):
    scenes = tmp_path / "scenes.jsonl"
    scenes.write_text('{"id": "s", "objects": [{"id": 1, "type": "traffic light"}]}')
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(piped.encode())))
    assert cli("check", "-", scenes, "--json").json["predictions"]["s"]["label"] == label


def test_parse_as_a_process_in_the_c_locale(process, monkeypatch):
    monkeypatch.setenv("LC_ALL", "C")
    assert "'лошадь'" in process("parse", "-", "--json", input=house("a “лошадь”")).json["lpad"]


def test_the_reference_page_tells_the_truth():
    page = (ROOT / "docs" / "language.md").read_text(encoding="utf-8")
    for text in re.findall(r"```text\n(.*?)```", page, re.DOTALL):
        rules = Rules.parse(text)
        assert text.strip() in [rules.say(style) for style in STYLES]
    rows = re.findall(r"^\| `([^`]+)` \| `([^`]+)` \|", page, re.MULTILINE)
    assert len(rows) > 15
    for english, lpad in rows:
        said = Rules.parse(
            f"If the image contains a cup and a plate and {english} then it is a house"
        )
        written = Rules.from_lpad(f"type(A, house) :- type(B, cup), type(C, plate), {lpad}.")
        assert said.equivalent(written), english
    statements = re.findall(r"^\| ([A-Z][^|]+\.) \| (\w+\(.+\.) \|$", page, re.MULTILINE)
    assert len(statements) > 5
    for english, lpad in statements:
        assert (Rules.parse(english).lpad, Rules.from_lpad(lpad).text) == (lpad, english)
    for typed in re.findall(r"(?<!\*)\*([A-Z][^*\n]+\.)\*(?!\*)", page):
        assert Rules.parse(typed)
    (refused,) = re.findall(
        r"```console\n\$ echo '(.*?)' \| hybrid parse -\n(.*?)```", page, re.DOTALL
    )
    with pytest.raises(RuleError) as caught:
        Rules.parse(refused[0], source="<stdin>")
    assert str(caught.value) == refused[1].strip()
    for code in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        exec(code, {})
