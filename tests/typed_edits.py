"""The sample edits, the names that they use, and how each is taken."""

from dataclasses import replace
from pathlib import Path

from hybrid.logic.rules import Rules
from hybrid.logic.syntax import RuleError
from hybrid.logic.vocabulary import Vocabulary
from hybrid.scene import Part, Scene
from hybrid.video.chains.scenes import vocabulary_of

TYPES = (
    "triangle,square,circle,roof,door,window,wheel,person,bee,ant,flower,leaf,cat,dog,bird,sofa,"
    "grass,snow,ice,road,water,sand,mountain,sky,boat,forest,watermark,text,tree trunk,"
    "front_glass,back_bumper,left_mirror"
)
CLASSES = "house,car,truck,bike,crowd,bee,ant,pet,cat,dog,glacier,scenery,beach,reject"
COLOURS = ("red", "blue", "green", "yellow", "white", "black")
NUMBERS = {"brightness": 0.5, "contrast": 0.5, "sharpness": 0.5}
WORDS = Vocabulary.of(
    [
        Scene(
            colour,
            tuple(
                Part(name, name, colour, (0, 0, 1, 1), properties={"size": size})
                for name in TYPES.split(",")
                for size in ("large", "small")
            ),
            properties={"background": colour, **NUMBERS},
        )
        for colour in COLOURS
    ],
    [*CLASSES.split(","), "golden retriever"],
)
ACTIONS = "loitering,pick,place,parking,visit,leaving,abandoned,taken,meeting,fleeing,chasing,idle"
VIDEO_WORDS = replace(
    vocabulary_of([], ACTIONS.split(",")),
    types=frozenset(["person", "hand", "cup", "bottle", "bag", "car", "space", "shop", "zone"]),
    timed=True,
)
_OF_VIDEO = ("the action", "loitering", "pick")


def samples(name):
    """Each edit as typed, with what it means, or None where it should be refused."""
    blocks = (Path(__file__).parent / name).read_text(encoding="utf-8").split("\n\n")[1:]
    pairs = [block.splitlines() for block in blocks]
    return [(typed, None if meant == "?" else meant) for typed, meant in pairs]


def taken(typed, meant):
    """right, wrong, offered (what was meant is among the suggestions), helped or stuck."""
    wanted = Rules.parse(meant) if meant else None
    words = VIDEO_WORDS if any(name in (meant or typed) for name in _OF_VIDEO) else WORDS
    try:
        return (
            "right"
            if (read := Rules.parse(typed, vocabulary=words)) and wanted and read.equivalent(wanted)
            else "wrong"
        )
    except RuleError as error:
        offers = [
            Rules.parse(error.corrected(text), vocabulary=words) for text in error.suggestions
        ]
    if wanted and any(offer.equivalent(wanted) for offer in offers):
        return "offered"
    return "helped" if offers else "stuck"
