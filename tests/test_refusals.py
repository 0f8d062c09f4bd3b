"""What someone who types a rule is told and offered. HYBRID_WALKS=300 makes the long run."""

import os
import pickle
import random
from dataclasses import replace

import pytest
from typed_edits import NUMBERS, WORDS, samples, taken

from hybrid.formats.annotations import read_sheets
from hybrid.logic.effects import idle_rules, refuse_idle
from hybrid.logic.rules import Rules
from hybrid.logic.syntax import RuleError
from hybrid.logic.vocabulary import Vocabulary, complete, next_words
from hybrid.scene import Scene

WALKS = int(os.environ.get("HYBRID_WALKS", "3"))
THEN = " then it is a house."
TWO_BLUE = "a blue triangle and a blue square and "


def house(conditions):
    return f"If the image contains {conditions}{THEN}"


def refusal(typed, words=None):
    with pytest.raises(RuleError) as caught:
        Rules.parse(typed, vocabulary=words)
    error = pickle.loads(pickle.dumps(caught.value))
    for suggestion in error.suggestions:
        assert suggestion in str(error)
        assert Rules.parse(error.corrected(suggestion), vocabulary=words)
    return error


def test_edits_as_people_type_them_are_understood_or_helped():
    for typed, meant in samples("edits.txt"):
        assert taken(typed, meant) == ("right" if meant else "helped"), typed


@pytest.mark.parametrize(
    ("typed", "at", "offered"),
    [
        (
            house(TWO_BLUE + "the blue object is on the square"),
            "the blue object",
            house("a blue triangle on a blue square"),
        ),
        (
            house(TWO_BLUE + "the circle is on the square"),
            "the circle",
            house("a blue triangle and a circle on a blue square"),
        ),
        (house("a cup and it is red"), "it", house("a red cup")),
        (house("no cup and the cup is red"), "the cup", house("no red cup")),
        ("If the image contians a cup" + THEN, "contians", house("a cup")),
        (house("a large red cup"), "a large red cup", house("a red cup of size large")),
        (house("a cup B and a mug B"), "a mug B", house("a cup and a mug")),
        (house("a trangle and the triangle is red"), "the triangle", house("a red triangle")),
        ("If there is a cup then the object is of type house", "the object", house("a cup")),
        (
            house("a cup")[:-1] + " with a probability of 90.",
            "90",
            house("a cup")[:-1] + " with a probability of 0.9.",
        ),
        (
            house("a cup")[:-1] + " with a probability of 0,9.",
            "9",
            house("a cup")[:-1] + " with a probability of 0.9.",
        ),
        (
            "If a cup is red then the cup is not a house",
            "If a cup is red then the cup is not a house",
            "If the image contains a red cup then it is not a house.",
        ),
        (
            "If there is a dog then it is a golden retriever",
            "retriever",
            'If the image contains a dog then it is a "golden retriever".',
        ),
        ("If the image is red" + THEN, "the image", "If the image has a red background" + THEN),
    ],
)
def test_a_refusal_points_at_its_cause_and_offers_what_was_meant(typed, at, offered):
    error = refusal(typed)
    assert typed[error.start : error.end] == at
    assert offered in error.suggestions


@pytest.mark.parametrize(
    ("conditions", "one", "other"),
    [
        ("two cups", "at least two cups", "exactly two cups"),
        ("a bed and a cat or a dog", "a bed and (a cat or a dog)", "(a bed and a cat) or a dog"),
        ("a cat or a dog and a bed", "(a cat or a dog) and a bed", "a cat or (a dog and a bed)"),
        ("a door with a bell", "a door that contains a bell", "a door and a bell"),
        ("a cup that touches a mug", "a cup close to a mug", "a cup on a mug"),
        ("a red cup or mug", "a red cup or a mug", "a red cup or a red mug"),
        (
            "a box that is on a mat and contains a pen",
            "a box that is on a mat and that contains a pen",
            "a pen and a box on a mat",
        ),
    ],
)
def test_both_readings_are_offered(conditions, one, other):
    offers = [Rules.parse(text) for text in refusal(house(conditions)).suggestions]
    assert len(offers) == 2
    for meant in (one, other):
        assert any(offer.equivalent(Rules.parse(house(meant))) for offer in offers), meant


def test_a_long_everyday_sentence_has_one_reading():
    names = ["cup", "mug", "pot", "pan", "jar", "tin", "box", "bag", "lid", "jug"]
    typed = "If " + " and ".join(f"there's a {name}" for name in names) + ", it's a house"
    assert Rules.parse(typed).equivalent(Rules.parse(house(", ".join(f"a {n}" for n in names))))


def test_a_suggestion_replaces_only_its_sentence_and_uses_known_names():
    roof = "If a triangle is on a square then the triangle is a gable.\n"
    error = refusal(roof + "if theres a gable and a tre trunk its a huose. # mine", WORDS)
    assert error.corrected() == roof + house("a gable and a tree trunk") + " # mine"


@pytest.mark.parametrize("verb", ["overlaps", "is apart from", "converges with"])
def test_a_verb_of_videos_is_refused_for_images_by_its_words(verb):
    text = f"If a cat {verb} a dog then it is a pet."
    error = refusal(text, WORDS)
    assert error.reason == f'No scene shows "{verb}".'
    assert text[error.start :].startswith(verb)
    assert error.suggestions == ("If the image contains a cat close to a dog then it is a pet.",)


def test_a_duration_is_named_by_its_words():
    error = refusal("If a cat is still for more than 30 seconds then the action is pet.", WORDS)
    assert error.reason == 'No scene shows "is still for more than 30 seconds".'


def test_an_error_shows_the_line_and_a_caret():
    with pytest.raises(RuleError) as caught:
        Rules.parse(house("a door") + "\nIf the image contains\n\tthen", source="my.txt")
    place, line, caret = str(caught.value).splitlines()[:3]
    assert place.startswith("my.txt:3:2: ")
    assert line[caret.index("^") :] == "then"
    assert "another" in caught.value.expected


@pytest.mark.parametrize(
    ("typed", "said"),
    [(house('a "cup'), "not closed"), ("If " + "it is not the case that (" * 50, "more than 8")],
)
def test_what_is_no_sentence_gets_no_suggestion(typed, said):
    error = refusal(typed)
    assert said in error.reason and not error.suggestions


@pytest.mark.parametrize(("part", "said"), [("house", "not the image"), ("hose", "no rule")])
def test_a_conclusion_about_a_part_is_offered_as_a_class_rule(part, said):
    text = f"Ignore colour.\nIf a triangle is on a square then the triangle is of type {part}"
    with pytest.raises(RuleError, match=said) as caught:
        refuse_idle(Rules.parse(text, vocabulary=WORDS), WORDS, text)
    assert caught.value.corrected() == "Ignore colour.\n" + house("a triangle on a square")


def test_a_concept_is_idle_until_a_class_rule_uses_it():
    gable = Rules.parse("If a triangle is on a square then the triangle is a gable.")
    front = Rules.parse("If a gable is above a door then the gable is a facade.")
    uses = Rules.parse(house("a facade"))
    assert len(idle_rules(gable + front, ["house"])) == 2
    assert not idle_rules(gable + front + uses, ["house"])
    assert not idle_rules(gable, ["house"], beside=front + uses)


def walk(seed, words):
    draw, typed = random.Random(seed), ["If"] if seed % 8 else []
    while typed[-1:] != ["."]:
        offers = next_words(" ".join(typed), words)
        assert offers and len(typed) < 100, typed
        typed.append(draw.choice(offers))
    return " ".join(typed)


def check_walks(words):
    for seed in range(WALKS):
        text = walk(seed, words)
        rules = Rules.parse(text, vocabulary=words).knowing(words)
        assert not idle_rules(rules, words.classes), text
        for style in ("plain", "paper", "explicit", "brief"):
            assert Rules.parse(rules.say(style), vocabulary=words).equivalent(rules), text


def test_offered_words_lead_to_a_rule_that_is_accepted():
    check_walks(WORDS)


def test_offered_words_do_so_with_the_names_of_a_real_set(shared):
    sheets = read_sheets(shared / "data" / "car-parts" / "annotations.json")
    scenes = [Scene(sheet.name, sheet.parts, properties=NUMBERS) for sheet in sheets]
    check_walks(Vocabulary.of(scenes, ["front", "front_quarter", "side", "rear", "rear_quarter"]))


def test_the_words_of_a_plain_sentence_are_all_offered():
    said = "if the image is dark and contains a red triangle on a square then it is a house ."
    for count, word in enumerate(said.split()):
        assert word in next_words(" ".join(said.split()[:count]), WORDS)
    assert next_words("If a triangle is on a square then the", WORDS) == ["image"]
    assert "house" in next_words("If there's a roof, it's a", WORDS)
    assert next_words("If then", WORDS) == []
    no_vowel = replace(WORDS, classes=frozenset({"house"}))
    assert "an" not in next_words("If the image is dark then it is", no_vowel)


def test_a_name_of_several_words_is_completed_from_any_of_them():
    for typed in ("tre", "tree ", "tree tr"):
        found = complete(f"If the image contains a {typed}", WORDS)
        assert (found.start, found.words) == (24, ("tree trunk",))


def test_a_suggestion_that_leaves_much_out_is_not_passed_off_as_what_was_meant():
    for typed, question in (
        ("If there is is a roof then it is a house.", "Did you mean"),
        ("If there are as many circles as squares then it is a hit.", "may not be what you mean"),
    ):
        with pytest.raises(RuleError, match=question):
            Rules.parse(typed)


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("Mask out the watermark", "Ignore the watermark."),
        ("The sky is not evidence for scenery", "Ignore the sky."),
        ("It's a house only in that case", "Nothing else is a house."),
        (
            "If the image has lots of noise it is a reject",
            "If the image is noisy then it is a reject.",
        ),
    ],
)
def test_a_sentence_that_no_small_edit_mends_is_offered_its_own_names(typed, offered):
    assert list(refusal(typed, WORDS).suggestions) == [offered]


@pytest.mark.parametrize("words", [WORDS, None])
@pytest.mark.parametrize(
    "typed",
    [
        "If there is a watermark it is not necessarily a glacier.",
        "If there is a watermark it is not just a glacier.",
        "Images with a watermark aren't always glaciers.",
        "A watermark doesn't mean glacier.",
        "Ignore images with a watermark.",
        "Please purge photos with a watermark.",
        "If there is a watermark, trash it.",
        "Skip if there is a watermark.",
    ],
)
def test_doubt_about_a_cue_is_offered_only_as_ignoring_it(typed, words):
    offers = refusal(typed, words).suggestions
    assert "Ignore the watermark." in offers
    assert set(offers) <= {"Ignore the watermark.", "The watermark does not matter for glaciers."}


def test_an_order_is_a_class_only_where_the_scenes_have_that_class():
    typed = "If there is a watermark then discard it."
    assert refusal(typed, WORDS).reason == '"discard" is an order here, and not a class.'
    words = replace(WORDS, classes=frozenset({"keep", "discard"}))
    assert Rules.parse(typed, vocabulary=words).classes == ("discard",)


@pytest.mark.parametrize(
    "typed", ["Ignore the logo.", "Rotation does not matter.", house("a logo")]
)
def test_an_unknown_word_with_no_near_spelling_gets_the_known_ones(typed):
    error = refusal(typed, WORDS)
    assert not error.suggestions and error.advice.startswith("Known: ant, back_bumper, bee, ")


def test_an_unknown_class_is_not_swapped_for_an_unlike_one():
    error = refusal("If there is a roof then it is a barn.", WORDS)
    assert [Rules.parse(text).classes for text in error.suggestions] == [("other",)]
    assert not refusal("If there is a roof then it is not a barn.", WORDS).suggestions


@pytest.mark.parametrize(
    ("typed", "lost"),
    [
        ("If there is a roof it is sometimes a house.", "sometimes"),
        ("If a roof is on a door it isn't necessarily a house.", "necessarily"),
        (house("a purple roof"), "purple"),
    ],
)
def test_a_suggestion_that_says_more_names_what_it_leaves_out(typed, lost):
    assert f'leaving out "{lost}" can strengthen' in refusal(typed, WORDS).question


def test_words_that_differ_only_in_case_are_listed_once():
    words = Vocabulary(types=frozenset({"sky", "Agency Stamp", "agency stamp"}))
    listed = "Known: Agency Stamp (in 2 spellings, which are separate words), sky."
    assert refusal("Ignore the logo.", words).advice == listed


@pytest.mark.parametrize("words", [WORDS, None])
@pytest.mark.parametrize(
    ("typed", "spared"),
    [
        ("Only the roof matters.", "roof"),
        ("Ignore everything except the roof.", "roof"),
        ("Ignore the background but not the roof.", "roof"),
        ("Never ignore the roof.", "roof"),
        ("Do not ignore the background.", "background"),
        ("The background matters.", "background"),
        ("Blur is important.", "blur"),
    ],
)
def test_what_is_said_to_matter_is_never_offered_to_be_ignored(typed, spared, words):
    offers = refusal(typed, words).suggestions
    ignoring = [text.lower() for text in offers if Rules.parse(text, vocabulary=words).ignored]
    assert offers and not any(spared in text or "except" in text for text in ignoring)


def test_one_thing_alone_mattering_is_offered_as_ignoring_the_background():
    error = refusal("Only the roof matters.", WORDS)
    assert list(error.suggestions) == ["The background does not matter."]
