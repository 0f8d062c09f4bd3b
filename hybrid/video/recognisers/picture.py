"""An explanation as a picture: key frames, over a timeline of the chains that counted."""

import textwrap
from collections.abc import Mapping, Sequence
from itertools import cycle

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from hybrid.perception.tags import place_tag
from hybrid.scene import Box
from hybrid.tracks import Video
from hybrid.video.chains.poses import Timeline
from hybrid.video.chains.runs import find_runs
from hybrid.video.inputs.stills import Stills
from hybrid.video.recognisers.explanation import MINOR, Reason, VideoExplanation

WIDTH, MARGIN, LABELS = 1100, 20, 330
KEY_FRAMES, MOST_ROWS, ROW = 3, 12, 44
INKS = ("#ff9500", "#00b8d9", "#e83eaf", "#36d399", "#a463f2", "#ffd400")
TEXT, FAINT, BAR, CHAIN = "#1c1c1e", "#6b6b73", ("#ececf0", "#dedee4"), ("#2f5fd0", "#5b83e0")


def draw_explanation(explanation: VideoExplanation) -> Image.Image:
    """The picture of an explanation. Without a video file, key frames show the boxes alone."""
    video, timeline = explanation.video, Timeline.of(explanation.video)
    strongest = sorted(explanation.reasons, key=lambda reason: -reason.saliency)[:MOST_ROWS]
    reasons = [reason for reason in explanation.reasons if reason in strongest]
    major = [reason for reason in strongest if reason.saliency >= MINOR * strongest[0].saliency]
    inks = dict(zip(dict.fromkeys(t for r in strongest for t in r.tracks), cycle(INKS)))
    moments = _moments(video, major)
    frames = _key_frames(video, moments, inks)
    lines = textwrap.wrap(explanation.text, 118)
    top = MARGIN + 40 + 24 * len(lines) + 12
    rows = top + frames[0].height + 56
    sheet = Image.new("RGB", (WIDTH, rows + ROW * len(reasons) + 2 * MARGIN), "white")
    draw = ImageDraw.Draw(sheet)
    _write(draw, MARGIN, MARGIN, explanation.title, 24)
    for number, line in enumerate(lines):
        _write(draw, MARGIN, MARGIN + 40 + 24 * number, line, 18)
    for number, (frame, moment) in enumerate(zip(frames, moments, strict=True)):
        left = MARGIN + number * (WIDTH - MARGIN) // KEY_FRAMES
        sheet.paste(frame, (left, top))
        _write(draw, left, top + frame.height + 6, f"frame {moment}", 14, FAINT)

    def x(step: float) -> float:
        return LABELS + step / len(timeline.frames) * (WIDTH - MARGIN - LABELS)

    for number, reason in enumerate(reasons):
        y, chain = rows + ROW * number, reason.occurrence
        _write(draw, MARGIN, y, _fitted(reason.chain, 16, LABELS - MARGIN - 6), 16)
        about = f"{', '.join(reason.tracks)[:30]}; saliency {reason.saliency:.2g}"
        _write(draw, MARGIN, y + 19, about, 12, FAINT)
        (runs,) = find_runs(timeline, [chain.calculus], [(chain.subject, chain.object)])
        for turn, (_, state, first, last) in enumerate(runs.table.tolist()):
            counted = first <= chain.end and chain.start <= last
            draw.rectangle(
                (x(first), y, x(last + 1), y + 32), (CHAIN if counted else BAR)[turn % 2]
            )
            name = chain.calculus.states[state]
            if draw.textlength(name, ImageFont.load_default(14)) + 4 < x(last + 1) - x(first):
                middle = (x(first) + x(last + 1)) / 2
                _write(draw, middle, y + 16, name, 14, "white" if counted else FAINT, "mm")
    bottom = rows + ROW * len(reasons)
    for moment in moments if reasons else ():
        at = x(np.searchsorted(timeline.frames, moment) + 0.5)
        draw.line((at, bottom - 8, at, bottom), FAINT)
        _write(draw, at, bottom + 2, str(moment), 13, FAINT, "ma")
    return sheet


def _write(
    draw: ImageDraw.ImageDraw,
    x: float,
    y: float,
    text: str,
    size: int,
    ink: str = TEXT,
    anchor: str = "la",
) -> None:
    draw.text((x, y), " ".join(text.split()), ink, ImageFont.load_default(size), anchor)


def _fitted(chain: str, size: int, width: float) -> str:
    """A chain too long for its place loses its beginning, as its states tell it from the rest."""
    font, text = ImageFont.load_default(size), " ".join(chain.split())[-100:]
    while font.getlength(text) > width:
        text = "..." + text[4:]
    return text


def _moments(video: Video, reasons: Sequence[Reason]) -> list[int]:
    """A frame before the changes, one among them and one after, where no box has just been lost."""
    changes = [reason for reason in reasons if len(reason.occurrence.states) > 1]
    first = min((reason.start for reason in changes), default=video.first)
    last = max((reason.end for reason in changes), default=video.last)
    wanted = (video.first + first) / 2, (first + last) / 2, (last + video.last) / 2
    frames, named = video.frames, {name for reason in reasons for name in reason.tracks}
    shown = sum(np.isin(frames, track.frames) for track in video.tracks if track.id in named)
    # A missing box is worth a short detour; a long absence is part of the story.
    detour = max((video.last - video.first) / 20, 2.5)
    return [int(frames[(np.abs(frames - moment) - detour * shown).argmin()]) for moment in wanted]


def _key_frames(video: Video, moments: Sequence[int], inks: Mapping[str, str]) -> list[Image.Image]:
    stills = Stills(video, (WIDTH - MARGIN) // KEY_FRAMES - MARGIN)
    shots, shape = dict(stills.pictures(moments)), stills.size
    captions = {track.id: track.name for track in video.tracks}
    frames = []
    for moment in moments:
        frame = shots[moment].copy() if moment in shots else Image.new("RGB", shape, "#f4f4f7")
        draw = ImageDraw.Draw(frame)
        boxes = {
            track.id: stills.boxes(track)[0].tolist() for track in video.cut(moment, moment).tracks
        }
        for box in () if shots else boxes.values():
            draw.rectangle(box, outline="#b8b8c0")
        shown = sorted((name for name in inks if name in boxes), key=lambda name: boxes[name][1])
        for name in shown:
            draw.rectangle(boxes[name], outline=inks[name], width=3)
        tags: list[Box] = []
        for name in shown:
            length = draw.textlength(" ".join(captions[name].split()), ImageFont.load_default(12))
            tag = place_tag((length + 6, 16), boxes[name], shape, tags, [boxes[n] for n in shown])
            draw.rectangle(tag, inks[name])
            _write(draw, tag[0] + 3, tag[1] + 8, captions[name], 12, anchor="lm")
            tags.append(tag)
        frames.append(frame)
    return frames
