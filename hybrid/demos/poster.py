"""The picture of an edit: a sentence and a model's answers, before and after."""

from collections.abc import Sequence
from dataclasses import dataclass

from PIL import Image, ImageDraw, ImageFont

WIDTH, MARGIN, GAP, PAD = 1760, 28, 28, 36
COLUMNS = 4
LINE = 46
PAGE, CARD, EDGE, INK, FAINT = "#f3f4f6", "#ffffff", "#d9dce1", "#1c1c1e", "#667085"
RIGHT, WRONG, MARK, MARKED = "#15803d", "#d92d20", "#dbe6ff", "#1d4ed8"


@dataclass(frozen=True)
class Panel:
    """One model."""

    title: str
    sentence: str
    accuracy: float
    answers: Sequence[tuple[Image.Image, str, bool]]
    """Images, each with the model's class and whether that is right."""


def poster(before: Panel, after: Panel, *, word: str) -> Image.Image:
    """The two side by side, with `word` marked where a sentence has it."""
    width = (WIDTH - 2 * MARGIN - GAP) // 2
    inner = width - 2 * PAD
    lines = [_wrapped(panel.sentence, inner) for panel in (before, after)]
    tile = (inner - (COLUMNS - 1) * 16) // COLUMNS
    grid = MARGIN + PAD + 62 + max(map(len, lines)) * LINE + 22
    footer = grid + -(-len(before.answers) // COLUMNS) * (tile + 54)
    sheet = Image.new("RGB", (WIDTH, footer + 66 + PAD + MARGIN), PAGE)
    draw = ImageDraw.Draw(sheet)
    for number, (panel, colour) in enumerate(((before, WRONG), (after, RIGHT))):
        edge = MARGIN + number * (width + GAP)
        left = edge + PAD
        draw.rounded_rectangle((edge, MARGIN, edge + width, sheet.height - MARGIN), 20, CARD, EDGE)
        _bold(draw, (left, MARGIN + PAD + 30), panel.title, 36, INK)
        for row, line in enumerate(lines[number]):
            _line(draw, (left, MARGIN + PAD + 94 + row * LINE), line, word)
        for index, (image, label, right) in enumerate(panel.answers):
            x, y = left + index % COLUMNS * (tile + 16), grid + index // COLUMNS * (tile + 54)
            sheet.paste(image.resize((tile, tile), Image.Resampling.NEAREST), (x, y))
            box = x - 2, y - 2, x + tile + 1, y + tile + 1
            draw.rounded_rectangle(box, 8, None, EDGE if right else WRONG, 2 if right else 4)
            caption = label if right else f"{label} (wrong)"
            place = x + tile / 2, y + tile + 31
            draw.text(place, caption, RIGHT if right else WRONG, _font(25), anchor="ms")
        score = f"{panel.accuracy:.0%}"
        _bold(draw, (left, footer + 60), score, 68, colour)
        place = left + _font(68).getlength(score) + 18, footer + 60
        draw.text(place, "right on new pictures", FAINT, _font(30), anchor="ls")
    return sheet


def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)


def _bold(
    draw: ImageDraw.ImageDraw, place: tuple[float, float], text: str, size: int, colour: str
) -> None:
    draw.text(place, text, colour, _font(size), anchor="ls", stroke_width=size / 50)


def _wrapped(text: str, width: int) -> list[list[str]]:
    lines: list[list[str]] = [[]]
    for word in text.split():
        if lines[-1] and _font(31).getlength(" ".join([*lines[-1], word])) > width - 16:
            lines.append([])
        lines[-1].append(word)
    return lines


def _line(
    draw: ImageDraw.ImageDraw, place: tuple[float, float], words: Sequence[str], marked: str
) -> None:
    x, y = place
    font = _font(31)
    for word in words:
        if word == marked:
            draw.rounded_rectangle((x, y - 31, x + font.getlength(word) + 16, y + 10), 8, MARK)
            _bold(draw, (x + 8, y), word, 31, MARKED)
            x += 16
        else:
            draw.text((x, y), word, INK, font, anchor="ls")
        x += font.getlength(word + " ")
