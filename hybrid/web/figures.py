"""Sentences whose phrases are linked to outlines over a picture."""

import base64
import io
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import contourpy
import numpy as np
from PIL import Image, ImageFont

from hybrid.explain.explanation import Explanation
from hybrid.explain.picture import part_name
from hybrid.logic.rules import Rules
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


class Figure:
    """The outlines over one image, which gain links as sentences name their objects."""

    def __init__(self, scene: Scene, size: tuple[int, int]) -> None:
        self.scene, self.size = scene, size
        self.scale = SIDE / max(size)
        self.width, self.height = (round(side * self.scale, 1) for side in size)
        self._groups: list[frozenset[str]] = []

    def reason(self, explanation: Explanation) -> list[list[Span]]:
        """The sentences of an explanation; none where no rule fits."""
        rules, style, focus = explanation.rules, explanation.explainer.style, explanation.focus
        if not rules:
            return []
        sentences = [[Span(line)] for line in rules.say(style).split("\n")]
        sentences[focus] = self.sentence(rules, focus, style, explanation.objects)
        return sentences

    def sentence(self, rules: Rules, position: int, style: str, groups: Groups = ()) -> list[Span]:
        """The English of the rule at `position`, with the phrases for `groups` linked."""
        lines = rules.say(style).split("\n")
        offset = sum(len(line) + 1 for line in lines[:position])
        line, spans, done = lines[position], [], 0
        for phrase in rules.phrases(style) if groups else ():
            start, end = phrase.start - offset, phrase.end - offset
            if phrase.rule == position and start >= done and groups[phrase.variable]:
                link = self._link(groups[phrase.variable])
                spans += [Span(line[done:start]), Span(line[start:end], link)]
                done = end
        return [*spans, Span(line[done:])]

    def _link(self, parts: Iterable[Part]) -> int:
        group = frozenset(part.id for part in parts)
        if group not in self._groups:
            self._groups.append(group)
        return self._groups.index(group) % LINKS

    def outlines(self, unlinked: bool = False) -> list[Outline]:
        """Those of the linked objects, over those of all the others if `unlinked`."""
        parts = [part for part in self.scene.objects if part.box]
        linked: list[tuple[Part, int | None]] = [
            (part, number % LINKS)
            for number, group in enumerate(self._groups)
            for part in parts
            if part.id in group
        ]
        named = {part.id for part, _ in linked}
        linked += [(part, None) for part in parts if unlinked and part.id not in named]
        tags: dict[str, Box] = {}
        outlines = []
        for part, link in linked:
            assert part.box
            x1, y1, x2, y2 = (round(edge * self.scale, 1) for edge in part.box)
            name = part_name(part)
            name = name if len(name) <= MOST_LETTERS else name[: MOST_LETTERS - 1] + "…"
            if part.id not in tags:
                tags[part.id] = self._tag(name, (x1, y1, x2, y2), list(tags.values()))
            path = self._trace(part.mask) if part.mask else f"M{x1} {y1}H{x2}V{y2}H{x1}Z"
            outlines.append(Outline(path, name, tags[part.id], link))
        return outlines[::-1]

    def _trace(self, mask: str) -> str:
        pixels = np.pad(decode_mask(mask, self.size), 1)
        rings = []
        for line in contourpy.contour_generator(z=pixels).lines(0.5):
            points = (np.asarray(line)[:: len(line) // MOST_POINTS + 1] - 0.5) * self.scale
            rings.append("M" + "L".join(f"{x:.0f} {y:.0f}" for x, y in points) + "Z")
        return "".join(rings)

    def _tag(self, name: str, box: Box, taken: Sequence[Box]) -> Box:
        """The place around `box` where the tag hides least of other tags and objects."""
        size = round(_FONT.getlength(name) + 14), TAG_HEIGHT
        named = frozenset().union(*self._groups)
        objects = [
            [edge * self.scale for edge in part.box]
            for part in self.scene.objects
            if part.box and (part.id in named or not named)
        ]
        return place_tag(size, box, (self.width, self.height), taken, objects)


def encoded(image: Image.Image, side: int) -> tuple[bytes, str]:
    """`image` for a browser, at most `side` pixels long, and its media type."""
    shown, buffer = image.convert("RGB"), io.BytesIO()
    shown.thumbnail((side, side))
    # Flat colours are both smaller and sharper as PNG.
    kind = "png" if shown.getcolors(256) else "jpeg"
    shown.save(buffer, kind, quality=85)
    return buffer.getvalue(), f"image/{kind}"


def data_address(image: Image.Image, side: int) -> str:
    """`image` as the `src` of a page that holds its own pictures."""
    content, kind = encoded(image, side)
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"
