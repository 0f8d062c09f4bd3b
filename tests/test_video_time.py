"""Durations, deadlines, speeds, and comings and goings."""

from dataclasses import replace

import numpy as np
import pytest

from hybrid.errors import HybridError
from hybrid.formats.videos import write_video_folder
from hybrid.logic.rules import Rules
from hybrid.tracks import Clock, Track, Video, Zone
from hybrid.video import find_events

LOITERING = "If a person is still for more than 30 seconds then the action is loitering."


def visit(fps=10, hidden=(0, 0)):
    """In from 2 s, walking; waits from 7 s to 47 s at a door; runs, and is gone at 52 s."""
    frames = np.arange(1, 60 * fps + 1)
    now = (frames - 1) / fps
    x = np.interp(now, [2, 7, 47, 52], [0, 400, 400, 1500])
    boxes = np.stack([x, 0 * x, x + 40, 0 * x + 100], 1)
    boxes += np.random.default_rng(0).normal(0, 0.7, boxes.shape)
    seen = (now >= 2) & (now < 52) & ~((now >= hidden[0]) & (now < hidden[1]))
    person = Track("p", "person", frames[seen], boxes[seen])
    video = Video("v", (person,), span=(1, 60 * fps)).with_fps(fps)
    return video.with_zones([Zone(None, "door", (340, -20, 500, 120))])


def times(video, condition):
    events = find_events(video, rules=f"If {condition} then the action is x.")
    return [time for e in events for time in (e.start_seconds, e.end_seconds)]


@pytest.mark.parametrize("fps", [5, 30])
@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("a person is still for more than 30 seconds", [7, 47]),
        ("a person is still for more than 41 seconds", []),
        ("a person stands for less than a minute", [7, 47]),
        ("a person walks for at least 3 seconds", [2, 7]),
        ("a person is running", [47, 52]),
        ("a person stays still for 30 s", [7, 47]),
        ("a person is not moving for 30 seconds", [7, 47]),
        ("a person stops for a minute", []),
        ("a person is in the door for 30 seconds", [6.3, 47]),
        ("a person moves fast", [47, 52]),
        ("a person walks towards the door", [2, 7]),
        ("a person moves right", [2, 7, 47, 52]),
        ("a person walks for 9 seconds or runs", [47, 52]),
        ("a person appears", [2, 2]),
        ("a person leaves the scene", [52, 52]),
        ("a person is out of sight for more than 7 seconds", [52, 60]),
        ("a person is out of sight for less than 9 seconds", []),
        ("a person enters a door", [6, 6]),
        ("a person enters a door and then leaves it within 45 seconds", [6, 47.4]),
        ("a person enters a door and then leaves it within 35 seconds", []),
        ("a person leaves a door and within 5 seconds disappears", [47.4, 52]),
        ("a person leaves a door and the person disappears within 4 seconds", []),
    ],
)
def test_a_sentence_finds_its_seconds_at_any_frame_rate(fps, condition, expected):
    assert times(visit(fps), condition) == pytest.approx(expected, abs=0.7)


@pytest.mark.parametrize(
    ("start", "end", "expected"),
    [
        ("a person enters a door", "a person leaves a door", [6, 47.4]),
        ("a person enters a door", "a person runs", [6, 47]),
        ("a person enters a door", "a door disappears", [6, 52]),
        ("a person is moving", "a person is still", [2, 7, 47, 52]),
        ("a person walks for 3 seconds", "a person is in sight", [2, 7]),
        ("a person runs", "a person walks", [47, 52]),
    ],
)
def test_an_event_lasts_from_what_starts_it_to_what_ends_it(start, end, expected):
    rules = Rules.parse(f"If {start} then the action visit starts. If {end}, visit stops.")
    events = find_events(visit(), rules=Rules.from_lpad(rules.lpad))
    found = [time for e in events for time in (e.start_seconds, e.end_seconds)]
    assert found == pytest.approx(expected, abs=0.7)


@pytest.mark.parametrize(
    ("sentence", "message"),
    [
        ("If there is a cup then the action tea starts.", "starts or ends at a moment"),
        ("If a person runs then the action visit ends.", "nothing starts visit"),
    ],
)
def test_a_start_needs_a_moment_and_an_end_needs_a_start(sentence, message):
    with pytest.raises(HybridError, match=message):
        find_events(visit(), rules=sentence)


@pytest.mark.parametrize(
    "condition",
    [
        "a person is not near a door for 2 minutes",
        "nobody is in sight for 10 minutes",
        "a person enters a door and leaves within 5 seconds",
    ],
)
def test_a_time_with_two_readings_is_refused(condition):
    with pytest.raises(HybridError):
        Rules.parse(f"If {condition} then the action is x.")


def test_time_out_of_sight_is_no_part_of_a_duration():
    video = visit(hidden=(15, 25))
    assert not find_events(video, rules=LOITERING)
    assert times(video, "a person is still for more than 20 seconds") == pytest.approx(
        [25, 47], abs=0.7
    )


def test_seconds_follow_a_clock_that_is_not_steady():
    slowed = Clock(np.array([1, 480, 601]), np.array([0, 47.9, 47.9 + 24.2]))
    video, rule = (
        replace(visit(), clock=slowed),
        "a person leaves a door and within {} seconds disappears",
    )
    assert not times(video, rule.format(8))
    assert times(video, rule.format(9.5)) == pytest.approx([47.4, 56.1], abs=0.7)


@pytest.mark.parametrize(
    "condition",
    [
        "a person runs",
        "a person is still for 2 seconds",
        "a person appears and within 9 seconds is still",
    ],
)
def test_seconds_need_a_clock(condition):
    with pytest.raises(HybridError, match="--fps"):
        times(replace(visit(), clock=None), condition)


def test_commands_take_the_rate_from_an_option_or_from_the_folder(cli, tmp_path):
    write_video_folder(tmp_path, [replace(visit(), clock=None, label="loitering")])
    command = "video", "events", tmp_path, "--rules", LOITERING, "--json", "--fps"
    (event,) = cli(*command, 10, "--report", tmp_path / "r.html").json
    assert (event["text"], round(event["end_seconds"])) == (LOITERING, 47)
    assert cli(*command, 20).json == []
    (tmp_path / "videos.csv").write_text("video,label,fps\nv,loitering,10\n")
    assert cli("check", LOITERING, tmp_path, "--json").json["accuracy"] == 1


@pytest.mark.parametrize("holder", ["an object", "the image"])
def test_leaves_are_still_foliage(holder):
    sentence = "If {} contains a branch and no green {} then it is a tree."
    plural, singular = (Rules.parse(sentence.format(holder, noun)) for noun in ("leaves", "leaf"))
    assert plural.equivalent(singular)


def test_a_step_away_is_seen_at_one_frame_a_second():
    x = np.array([0.0] * 12 + [60, 60] + [0] * 12)
    person = Track("p", "person", np.arange(1, 27), np.stack([x, 0 * x, x + 40, 0 * x + 100], 1))
    assert not times(Video("v", (person,)).with_fps(1), "a person is still for 13 seconds")
