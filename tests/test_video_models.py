import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

from hybrid.demos.parking import car_park, parking_videos
from hybrid.errors import HybridError
from hybrid.formats.tracks import write_tracks
from hybrid.formats.videos import write_video_folder
from hybrid.logic.facts import Facts
from hybrid.logic.rules import Rules
from hybrid.tracks import Track, Video
from hybrid.video import (
    VideoExplainer,
    evaluate,
    find_chains,
    find_events,
    load_video_scenes,
    score_events,
)
from hybrid.video.model import METHODS

PARKING = (
    "If a car is apart from a space and then overlaps the space and then is inside the space "
    "then the action is parking."
)
ENTERS = "a car is apart from a space and then overlaps the space"


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    from hybrid.demos.parking import run

    out = tmp_path_factory.mktemp("video") / "demo"
    return out, run(out)


@pytest.fixture(scope="module")
def few(tmp_path_factory):
    folder = tmp_path_factory.mktemp("few")
    write_video_folder(folder, parking_videos(12, seed=5, frames=40))
    (folder / "explanations.csv").write_text(
        "label,type_a,type_b,before,after\n"
        "parking,space,car,separate,containing\nleaving,car,space,pp,po\n"
    )
    return folder


def test_the_demo_explains_parking_as_the_paper_does(demo):
    _, result = demo
    assert result.accuracy == 1
    assert result.explanations[0].chains[0] == "car-space-dc-po-pp"
    assert result.explanations[0].text.startswith(PARKING.partition(" then the action")[0])
    assert all(picture.is_file() for picture in result.pictures)


@pytest.mark.parametrize("method", METHODS)
def test_each_method_learns_is_saved_and_says_what_check_confirms(cli, few, tmp_path, method):
    cli("video", "train", few, "--method", method, "--clips", 2, "--out", tmp_path / "m", "--json")
    found = cli("video", "explain", few, "--model", tmp_path / "m", "--top", 2, "--json").json
    predictions = np.array([item["prediction"] for item in found])
    right = (predictions == ["parking", "leaving", "passing"] * 4).sum()
    assert right >= (11 if method == "maximum" else 12)  # One chain cannot span both clips.
    for item in found[:3]:
        assert 1 <= len(item["chains"]) <= 4
        (tmp_path / "rule.txt").write_text(item["text"])
        checked = cli("check", tmp_path / "rule.txt", few, "--json").json
        assert checked["predictions"][item["video"]]["label"] == item["prediction"]
        assert checked["unknown_words"] == []


@pytest.mark.parametrize(("frames", "size"), [(20, 0.1), (400, 900)])
def test_a_model_serves_other_frame_rates_and_image_sizes(demo, frames, size):
    videos = parking_videos(9, seed=3, frames=frames, size=size)
    predictions = VideoExplainer.load(demo[0] / "model").predict(videos)
    assert [next(iter(chances)) for chances in predictions] == [video.label for video in videos]


def test_saliency_is_the_effect_of_taking_a_chain_out(demo):
    model = VideoExplainer.load(demo[0] / "model")
    seen = model.observe(parking_videos(1, seed=7)[0])
    label = model.classes.index("parking")

    def log_odds(observation):
        chances = model.recogniser.probabilities(observation)
        return np.log(chances[label] / np.delete(chances, label).sum())

    for chain in model.recogniser.saliency(seen, label)[::5]:
        fall = log_odds(seen) - log_odds(seen.without(chain.occurrences))
        assert chain.score == pytest.approx(fall, abs=1e-4)


def test_the_paper_method_follows_the_equations(few):
    model = VideoExplainer("paper").fit(few)
    network, seen = model.recogniser, model.observe(parking_videos(1, seed=7)[0])
    (x,) = seen.k_hot(network.vocabulary)
    scores = np.exp(network.cooccurrence @ x)
    assert 0 < x.sum() < len(x)
    for chain in network.saliency(seen, 0):
        expected = scores[network.vocabulary[chain.pattern]] / scores.sum()
        assert chain.score == pytest.approx(expected, rel=1e-4)


def test_evaluate_scores_explanations_and_never_tests_on_a_training_group(cli, few):
    result = cli("video", "evaluate", few, "--json").json
    assert (result["accuracy"], result["top5"]) == (1, 1)
    assert result["drop_top"] > 3 * abs(result["drop_random"])
    apart = [replace(video, group=video.label) for video in parking_videos(9, frames=30)]
    assert evaluate(apart, seeds=1).accuracy == 0


def test_the_default_reaches_its_figures_on_cad120pp(shared):
    result = evaluate(shared / "data/cad120pp", seeds=1)
    assert result.accuracy >= 0.918
    assert all(result.top[rank] >= least for rank, least in {1: 0.8, 2: 0.85, 5: 0.88}.items())
    assert result.drop_top > 3 * abs(result.drop_random)


def test_videos_are_scenes_for_rules_and_the_learner(cli, few):
    decisions = Facts(load_video_scenes(few)).decide(Rules.parse(PARKING))
    assert [decision.label for decision in decisions] == ["parking", "other", "other"] * 4
    assert cli("learn", few, "--json").json["training_accuracy"] == 1


def test_events_by_rule_by_chain_and_by_model(cli, demo, tmp_path):
    video, truth = car_park(6000, bays=3, seed=2, pace=40)
    write_tracks(tmp_path / "tracks.csv", [video])
    parked = [segment for segment in truth if segment.action == "parking"]
    score = score_events(find_events(video, rules=PARKING), parked)
    assert score.found == score.true == score.matched > 5
    command = "video", "events", tmp_path / "tracks.csv", "--json"
    assert len(cli(*command, "--chain", "space-car-dc-po-ppi").json) == len(parked)

    other, truth = car_park(4000, bays=3, seed=3, pace=40)
    score = score_events(find_events(other, model=demo[0] / "model"), truth)
    assert score.found == score.true == score.matched


def drive(*stops):
    """A car that waits 20 frames at each stop: 0 is outside a space, 1 on its edge, 2 inside."""
    boxes = np.array([[x, 20, x + 40, 60] for x in np.repeat(stops, 20) * 70.0 + 10])
    frames, space = np.arange(1, len(boxes) + 1), np.tile([100.0, 0, 220, 80], (len(boxes), 1))
    return Video("v", (Track("c", "car", frames, boxes), Track("s", "space", frames, space)))


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        (
            f"If {ENTERS} and later overlaps the space and then is apart from the space "
            "then the action is visit.",
            [(20, 81, 1), (100, 121, 1)],
        ),
        ("If a car is inside a space then the action is stay.", [(41, 60, 1)]),
        (
            f"If {ENTERS} then the action is enter with a probability of 0.5. "
            f"If {ENTERS} and is moving then the action is enter with a probability of 0.5.",
            [(20, 21, 0.75), (100, 101, 0.75)],
        ),
        (
            f"If {ENTERS} then the action is graze. "
            + PARKING.replace("is parking", "is not graze"),
            [(100, 101, 1)],
        ),
    ],
)
def test_what_an_event_is(rules, expected):
    events = find_events(drive(0, 1, 2, 1, 0, 1, 0), rules=rules)
    assert [(event.start, event.end, event.probability) for event in events] == expected


@pytest.mark.parametrize("calculi", [None, "gap,qdc4", "heading,motion", "rcc4,compass,contact"])
def test_a_sentence_finds_an_event_in_the_video_that_it_explains(calculi):
    stories = {"leave": (1, 1, 0, 0), "enter": (0, 0, 1, 1), "visit": (0, 2, 2, 0)}
    videos = [replace(drive(*stops), label=label) for label, stops in stories.items()]
    for explanation in VideoExplainer(calculi=calculi).fit(videos * 2).explain(videos):
        events = find_events(explanation.video, rules=explanation.text)
        assert {event.action for event in events} == {explanation.video.label}, explanation.text
        assert "and partly overlaps" not in explanation.text.partition("then is apart")[2]


def test_the_api_takes_bare_predictions_and_refuses_impossible_numbers(demo):
    model, videos = VideoExplainer.load(demo[0] / "model"), parking_videos(4, frames=20)
    assert not model.explain(videos[0], predictions={"video1": "leaving"})[0].agrees
    for attempt, message in [
        (lambda: model.explain(videos, top=0), "at least one chain"),
        (lambda: evaluate(videos, seeds=0), "at least one seed"),
        (lambda: find_chains(videos), "4 videos"),
        (lambda: find_chains(videos[0], shortest=3, longest=2), "No chain has"),
    ]:
        with pytest.raises(HybridError, match=message):
            attempt()


def test_key_frames_show_a_track_whose_boxes_are_often_lost(demo):
    whole = drive(0, 1, 2)
    model, (car, space) = VideoExplainer.load(demo[0] / "model"), whole.tracks
    for phase in range(3):
        lossy = replace(car, frames=car.frames[phase::3], boxes=car.boxes[phase::3])
        picture = model.explain(replace(whole, tracks=(lossy, space)))[0].picture()
        outlined = (np.asarray(picture) == (255, 149, 0)).all(2)
        assert all(third.any() for third in np.array_split(outlined, 3, axis=1))


def test_a_correction_fixes_a_model_and_serves_every_command(cli, few, tmp_path):
    # This model was taught that merely passing a space is parking.
    videos = parking_videos(12, frames=40)
    taught = [replace(v, label="parking") if v.label == "passing" else v for v in videos]
    VideoExplainer().fit(taught).save(tmp_path / "m")
    before = (tmp_path / "m/video.json").read_bytes()
    passing = f"If {ENTERS} and then is apart from the space then the action is passing."
    leaving = "If a car is inside a space then the action is leaving."
    (tmp_path / "old.txt").write_text(leaving)
    options = "--model", tmp_path / "m", "--reference", few, "--from", tmp_path / "old.txt"
    command = "video", "correct", f"{passing} {leaving}", *options, "--json", "--out"
    done = cli(*command, tmp_path / "fixed").json
    assert (done["changed"], done["fixed"], done["broken"]) == (4, 4, 0)
    assert cli(*command, tmp_path / "m").status == 2
    assert (tmp_path / "m/video.json").read_bytes() == before

    fixed = few, "--model", tmp_path / "fixed", "--json"
    assert cli("video", "evaluate", *fixed).json["accuracy"] == 1
    assert cli("video", "explain", *fixed).json[2]["text"] == passing
    events = cli("video", "events", *fixed).json
    assert [event["action"] for event in events] == ["parking", "leaving", "passing"] * 4


def test_a_correction_refuses_a_misspelt_word_and_its_veto_stops_events(cli, demo, few, tmp_path):
    options = "--model", demo[0] / "model", "--reference", few, "--out", tmp_path / "m"
    for old, new in ("space", "spase"), ("parking", "parkng"), ("a car is", "a red car is"):
        refused = cli("video", "correct", PARKING.replace(old, new), *options)
        assert refused.status == 2
        assert ("Did you mean" if old[0] != "a" else "Tracks have no") in refused.err
    assert not (tmp_path / "m").exists()
    veto = PARKING.replace("is parking", "is not parking")
    both = f"{veto} {PARKING.replace('a car', 'a van').replace('parking', 'delivery')}"
    assert cli("video", "correct", both, *options, "--new-word", "van").status == 0
    assert {e.action for e in find_events(few, model=tmp_path / "m")} == {"leaving", "passing"}


def test_bad_models_and_options_get_a_message(cli, demo, few, tmp_path):
    model = shutil.copytree(demo[0] / "model", tmp_path / "m")
    about = json.loads((model / "video.json").read_text())
    for change, message in ({"classes": ["a"]}, "damaged"), ({"format": 9}, "format 9"):
        (model / "video.json").write_text(json.dumps(about | change))
        assert message in cli("video", "explain", few, "--model", model).err
    for arguments, message in [
        (("train", few, "--out", few), "would replace an input"),
        (("train", few / "tracks.csv", "--out", tmp_path / "x"), "No video has a label"),
        (("evaluate", few, "--method", "best"), "Choose from default"),
        (("chains", few, "--calculi", "rcc7"), 'no calculus "rcc7"'),
        (("chains", few, "--zone", "door=1,2,3"), "four numbers"),
        (("chains", few, "--types", "car"), "is for MOT files"),
        (("events", few), "one of --rules"),
        (("events", few, "--rules", PARKING.replace("overlaps", "follows")), "No calculus has"),
    ]:
        result = cli("video", *arguments)
        assert (result.status, message in result.err) == (2, True), result.err
