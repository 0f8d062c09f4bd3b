"""Sentences whose phrases are linked to outlines over a picture."""

import base64
import io
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import contourpy
import numpy as np
from PIL import Image, ImageFont

from hybrid.explain.explanation import Explanation
from hybrid.explain.picture import part_name
from hybrid.logic.facts import ground
from hybrid.logic.rules import Rules
from hybrid.logic.vocabulary import Vocabulary
from hybrid.perception.masks import decode_mask
from hybrid.perception.tags import place_tag
from hybrid.scene import Box, Part, Scene

SIDE = 560
"""The longer side of a figure, in the units of its SVG."""
LINKS = 12
"""How many links base.css tells apart."""
TAG_HEIGHT = 24
MOST_LETTERS = 30
MOST_POINTS = 160
_FONT = ImageFont.load_default(16)
"""Only to guess the width of a tag, to which the browser then fits the name."""
_WORD = re.compile(r"""(?:\ban?\s+)?["“]?(?P<word>[^\W_]+)["”]?""", re.IGNORECASE)

Link = tuple[int, int, int]
"""The start and end of a phrase, and its colour."""
Groups = Sequence[Sequence[Part]]
"""For each variable of a rule, the objects that it stands for."""


@dataclass(frozen=True, slots=True)
class Span:
    """A run of text, which may name the objects of a link or be at fault."""

    text: str
    link: int | None = None
    faulty: bool = False


@dataclass(frozen=True, slots=True)
class Outline:
    """One object, as an SVG path with a name tag. It has no link if no phrase names it."""

    path: str
    name: str
    tag: Box
    link: int | None
    part: int | None = None
    """Its place among the scene's objects."""


class Figure:
    """The outlines over one image, which gain links as sentences name their objects."""

    def __init__(self, scene: Scene, size: tuple[int, int]) -> None:
        self.scene, self.size = scene, size
        self.scale = SIDE / max(size)
        self.width, self.height = (round(side * self.scale, 1) for side in size)
        self._groups: dict[int, list[Part]] = {}
        self._said = ""

    def reason(self, explanation: Explanation) -> list[list[Span]]:
        """The sentences of an explanation; none where no rule fits."""
        rules, style, focus = explanation.rules, explanation.explainer.style, explanation.focus
        if not rules:
            return []
        known = rules.knowing(Vocabulary.of([explanation.scene], rules.classes))
        sentences = [[Span(line)] for line in explanation.text.split("\n")]
        for position in dict.fromkeys([focus, *range(len(rules))]):
            groups = explanation.objects
            if position != focus or explanation.alone:
                if (grounding := ground(rules, position, explanation.scene)).unmet:
                    continue
                groups = grounding.parts
            said, line = self.sentence(known, position, style, groups), sentences[position][0].text
            found = located(said, line)
            sentences[position] = marked(line, found[1]) if found else said
        return sentences

    def sentence(self, rules: Rules, position: int, style: str, groups: Groups = ()) -> list[Span]:
        """The English of the rule at `position`, with the phrases for `groups` linked."""
        lines = rules.say(style).split("\n")
        self._said += lines[position]
        offset = sum(len(line) + 1 for line in lines[:position])
        links = [
            (phrase.start - offset, phrase.end - offset, self.link(groups[phrase.variable]))
            for phrase in (rules.phrases(style) if any(groups) else ())
            if phrase.rule == position and groups[phrase.variable]
        ]
        return marked(lines[position], links)

    def link(self, parts: Iterable[Part], number: int | None = None) -> int:
        """Outline some parts in the colour `number`, or else in one of their own."""
        group = list(parts)
        if number is None:
            same = (n for n, other in self._groups.items() if other == group)
            number = next(same, len(self._groups))
        self._groups[number] = group
        return number % LINKS

    def outlines(self, unlinked: bool = False) -> list[Outline]:
        """Those of the linked objects, and of all the others if `unlinked`; the largest first."""
        shown: list[tuple[Part, int | None]] = [
            (part, number % LINKS) for number, group in self._groups.items() for part in group
        ]
        named = [part for part, _ in shown]
        shown += [(part, None) for part in self.scene.objects if unlinked and part not in named]
        avoided = [self._scaled(part.box) for part in named or self.scene.objects if part.box]
        tags: dict[tuple[str, Box], Box] = {}
        outlines = []
        for part, link in shown:
            if not part.box:
                continue
            x1, y1, x2, y2 = box = self._scaled(part.box)
            name = part_name(part, None if unlinked else self._said)
            name = name if len(name) <= MOST_LETTERS else name[: MOST_LETTERS - 1] + "…"
            if (name, box) not in tags:
                size, frame = (_tag_width(name), TAG_HEIGHT), (self.width, self.height)
                tags[name, box] = place_tag(size, box, frame, list(tags.values()), avoided)
            path = _traced(part.mask, self.size) if part.mask else f"M{x1} {y1}H{x2}V{y2}H{x1}Z"
            place = self.scene.objects.index(part) if part in self.scene.objects else None
            outlines.append(
                ((x2 - x1) * (y2 - y1), Outline(path, name, tags[name, box], link, place))
            )
        return [outline for _, outline in sorted(outlines, key=lambda entry: entry[0])][::-1]

    def _scaled(self, box: Box) -> Box:
        x1, y1, x2, y2 = (round(edge * self.scale, 1) for edge in box)
        return x1, y1, x2, y2


def marked(text: str, links: Iterable[Link]) -> list[Span]:
    """`text` in runs. Of two links that overlap, the first stands."""
    spans, done = [], 0
    for start, end, link in links:
        if start >= done:
            spans += [Span(text[done:start]), Span(text[start:end], link)]
            done = end
    return [*spans, Span(text[done:])]


def located(sentence: Sequence[Span], text: str, after: int = 0) -> tuple[int, list[Link]] | None:
    """Where in `text` a sentence ends, and where its links are, if it has the same words.

    Case, spacing, punctuation and articles carry no meaning, so they may differ.
    """
    wanted = [(w["word"].casefold(), span) for span in sentence for w in _WORD.finditer(span.text)]
    typed = list(_WORD.finditer(text, after))
    words, keys = [w["word"].casefold() for w in typed], [word for word, _ in wanted]
    first = next((at for at in range(len(words)) if words[at : at + len(keys)] == keys), None)
    if first is None or not keys:
        return None
    places: dict[int, Link] = {}
    for (_, span), word in zip(wanted, typed[first:], strict=False):
        if span.link is not None:
            places[id(span)] = places.get(id(span), (word.start(),))[0], word.end(), span.link
    return typed[first + len(keys) - 1].end(), list(places.values())


@lru_cache(1024)
def _tag_width(name: str) -> int:
    return round(_FONT.getlength(name) + 14)


@lru_cache(256)
def _traced(mask: str, size: tuple[int, int]) -> str:
    """A mask's edges. It is kept, as the same are drawn at each keystroke."""
    step = max(max(size) // SIDE, 1)
    pixels = np.pad(decode_mask(mask, size)[::step, ::step], 1)
    rings = []
    for line in contourpy.contour_generator(z=pixels).lines(0.5):
        points = (np.asarray(line)[:: len(line) // MOST_POINTS + 1] - 0.5) * step * SIDE / max(size)
        rings.append("M" + "L".join(f"{x:.0f} {y:.0f}" for x, y in points) + "Z")
    return "".join(rings)


def encoded(image: Image.Image, side: int) -> tuple[bytes, str]:
    """`image` for a browser, at most `side` pixels long, and its media type."""
    shown, buffer = image.convert("RGB"), io.BytesIO()
    shown.thumbnail((side, side))
    # Flat colours are both smaller and sharper as PNG.
    kind = "png" if shown.getcolors(256) else "jpeg"
    shown.save(buffer, kind, quality=85)
    return buffer.getvalue(), f"image/{kind}"


def data_address(image: Image.Image | bytes, side: int = SIDE) -> str:
    """An image, or a JPEG's bytes, as the `src` of a page that holds its own pictures."""
    content, kind = (image, "image/jpeg") if isinstance(image, bytes) else encoded(image, side)
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"
