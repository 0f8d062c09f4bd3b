"""Learning when events start and end."""

import json
from dataclasses import replace

import pytest

from hybrid.demos.parking import car_park, parking_videos
from hybrid.errors import HybridError
from hybrid.formats.table import write_table
from hybrid.formats.tracks import write_tracks
from hybrid.formats.videos import Segment, read_segments
from hybrid.logic.facts import Facts
from hybrid.logic.problog import decide_uncertain
from hybrid.logic.rules import Rules
from hybrid.video import (
    VideoExplainer,
    correct,
    find_events,
    load_video_scenes,
    load_videos,
    score_events,
)


def perfect(found, truth):
    score = score_events(found, truth)
    return score.found == score.true == score.matched > 0


@pytest.fixture(scope="module")
def lot():
    return car_park(6000, bays=3, seed=2, pace=40)


def test_events_are_learnt_saved_and_found_with_their_bounds(cli, lot, tmp_path):
    write_tracks(tmp_path / "tracks.csv", [lot[0]])
    rows = [(s.video, s.start, s.end, s.action, " ".join(s.tracks)) for s in lot[1]]
    write_table(tmp_path / "segments.csv", ["video", "start", "end", "label", "tracks"], rows)
    model = tmp_path / "m"
    trained = cli("video", "train", tmp_path, "--segments", "--fps", 10, "--out", model, "--json")
    assert all(
        f"the action parking {bound}." in trained.json["text"] for bound in ("starts", "ends")
    )

    other, truth = car_park(4000, bays=3, seed=3, pace=40)
    found = find_events(other, model=model)
    assert perfect(found, truth)
    for event, true in zip(found, sorted(truth, key=lambda s: s.start), strict=True):
        edges = sorted([event.start, event.end, true.start, true.end])
        assert edges[2] - edges[1] > (edges[3] - edges[0]) / 2  # Intersection over union.
    assert perfect(find_events(other.with_fps(10), rules=model / "events.txt"), truth)
    again = find_events(other, rules=found[0].text)
    assert any(e.start <= found[0].end and found[0].start <= e.end for e in again)
    # The same events at three times the frame rate.
    fast, truth = car_park(9000, bays=2, seed=4, pace=120)
    assert perfect(find_events(fast.with_fps(30), model=model), truth)

    about = json.loads((model / "video.json").read_text())
    about["events"][0]["actions"].pop()
    (model / "video.json").write_text(json.dumps(about))
    assert "damaged" in cli("video", "events", tmp_path, "--model", model).err


@pytest.mark.parametrize(
    "marked",
    [
        lambda s: replace(s, tracks=()),
        lambda s: replace(s, tracks=s.tracks[:1]),
        lambda s: replace(s, start=(s.start + s.end) // 2, end=(s.start + s.end) // 2),
    ],
    ids=["no tracks", "one track", "one frame"],
)
def test_events_may_be_marked_in_less_detail(marked):
    video, truth = car_park(14000, bays=1, seed=2, pace=40)
    model = VideoExplainer().fit(video, [marked(s) for s in truth])
    other, truth = car_park(6000, bays=1, seed=3, pace=40)
    assert perfect(find_events(other, model=model), truth)


def test_actions_that_coincide_are_both_found(lot):
    def twice(segments):
        return [*segments, *(replace(s, action="driving") for s in segments)]

    other, truth = car_park(4000, bays=2, seed=3, pace=40)
    model = VideoExplainer().fit(lot[0], twice(lot[1]))
    assert perfect(find_events(other, model=model), twice(truth))


@pytest.mark.parametrize(
    ("segment", "message"),
    [
        (Segment("car_park", "parking", 1, 9, ("car9",)), "names the track car9"),
        (Segment("car_park", "parking", 7000, 7009), "outside its frames"),
        (Segment("car_park", "none", 1, 9), "no event to learn"),
    ],
)
def test_a_segment_of_nothing_is_refused(lot, segment, message):
    with pytest.raises(HybridError, match=message):
        VideoExplainer().fit(lot[0], [segment])


def test_learned_events_reach_their_figure_on_caviar(shared):
    videos = load_videos(shared / "data/caviar")
    truth, found = read_segments(shared / "data/caviar/segments.csv"), []
    for fold in range(4):
        unseen = sorted(videos, key=lambda video: video.id)[fold::4]
        known = {video.id: video for video in videos if video not in unseen}
        model = VideoExplainer().fit(known.values(), [s for s in truth if s.video in known])
        found += find_events(unseen, model=model)
    assert score_events(found, truth).f1 >= 0.65


def test_a_model_is_corrected_by_starts_and_ends_which_problog_reads_alike():
    rules = Rules.parse(
        "If a car enters a space then the action stay starts. "
        "If a car leaves a space then the action stay ends."
    )
    clips = parking_videos(12, frames=30)
    facts = Facts(load_video_scenes(clips[:3], rules))
    for decisions in facts.decide(rules), decide_uncertain(rules, facts.scenes):
        assert [decision.label for decision in decisions] == ["stay", "other", "other"]
    video, (parks, leaves) = car_park(3000, bays=1, seed=3, pace=40)
    model = correct(rules, VideoExplainer().fit(clips), clips).model
    (stay,) = (event for event in find_events(video, model=model) if event.action == "stay")
    assert parks.start < stay.start < parks.end and leaves.start < stay.end < leaves.end
