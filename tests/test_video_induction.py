"""Learning rules whose chains share tracks, come in order and have deadlines."""

from itertools import islice
from random import Random

import numpy as np
import pytest

from hybrid.logic.facts import Facts
from hybrid.logic.rules import Rules
from hybrid.tracks import Track, Video
from hybrid.video import RecogniserExplainer, learn_rules, load_video_scenes
from hybrid.video.chains.stories import Story, rule_of
from hybrid.video.induction.links import Target, extensions
from hybrid.video.induction.table import ChainTable

FRAMES = np.arange(1, 81)


def lifted(name, kind, x, second, hidden=0):
    """At rest but for the second in which it goes up, and perhaps hidden for two."""
    y = np.interp(FRAMES / 5, [second, second + 1], [100, 60])
    seen = (abs(FRAMES - hidden) > 5) | (hidden == 0)
    boxes = np.stack([x + 0 * y, y, x + 20 + 0 * y, y + 20], 1)
    return Track(name, kind, FRAMES[seen], boxes[seen])


def clip(number):
    """A flag, a gate and a lamp go up, each in its own time."""
    chance = Random(number)
    flag = chance.uniform(5, 8)
    wait = chance.choice([-1, 1, 1]) * chance.choice(
        [chance.uniform(1, 1.8), chance.uniform(2.4, 4)]
    )
    tracks = lifted("f", "flag", 0, flag), lifted("g", "gate", 400, flag + wait)
    lamp = lifted("l", "lamp", 800, chance.uniform(1, 13))
    return Video(f"v{number}", (*tracks, lamp), "prompt" if 0 < wait < 2 else "other").with_fps(5)


def test_a_deadline_is_learned_from_labels_and_from_a_recogniser():
    videos = [clip(number) for number in range(60)]
    answers = {video.id: video.label for video in videos}
    told = RecogniserExplainer(predictions=answers).fit(videos).explain()
    unseen = [clip(number) for number in range(60, 90)]
    for rules in learn_rules(videos).rules, next(e.rules for e in told if e.prediction == "prompt"):
        assert "within 2 seconds a gate" in rules.text
        assert Rules.parse(rules.text).equivalent(rules)
        decisions = Facts(load_video_scenes(unseen, rules)).decide(rules)
        assert [bool(d.fired) for d in decisions] == [v.label == "prompt" for v in unseen]


@pytest.mark.parametrize("fps", [None, 5])
def test_the_table_finds_a_story_where_prolog_does(fps):
    def crowded(number):
        chance, kinds = Random(number), ["flag", "flag", "gate"]
        tracks = (
            lifted(
                str(n), kind, chance.uniform(0, 50), chance.uniform(1, 13), chance.choice([0, 40])
            )
            for n, kind in enumerate(kinds[number % 2 :])
        )
        video = Video(f"v{number}", tuple(tracks))
        return video.with_fps(fps) if fps else video

    videos, chance, lengths = [crowded(number) for number in range(10)], Random(0), set()
    table = ChainTable(videos)
    for _ in range(12):
        given = np.array([chance.random() < 0.5 for _ in videos])
        story, target = Story(), Target(table, given, given | True)
        for _ in range(3):
            story = chance.choice([*islice(extensions(story, target), 300)] or [story])
            rules = rule_of("x", [story.movers_first(table.travel)])
            decisions = Facts(load_video_scenes(videos, rules)).decide(rules)
            assert [bool(d.fired) for d in decisions] == table.holds(story).tolist(), rules.text
            assert Rules.parse(rules.text).equivalent(rules), rules.text
            lengths.add(len(story.links))
    assert lengths == {1, 2, 3}
