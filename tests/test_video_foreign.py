"""Explaining and auditing recognisers that are not ours."""

import random
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest

from hybrid.demos.parking import parking_videos
from hybrid.errors import HybridError
from hybrid.formats.table import write_table
from hybrid.formats.videos import write_video_folder
from hybrid.logic.rules import Rules
from hybrid.tracks import Track, Video
from hybrid.video import RecogniserExplainer, VideoExplainer, learn_rules, load_videos
from hybrid.video.chains.matches import find_matches
from hybrid.video.foreign.alterations import Erasure, Freezing, Reordering, Reversal
from hybrid.video.foreign.models import load_recogniser

FRAMES = np.arange(1, 25)
PLANTED = "If a hand is apart from a cup and then overlaps the cup then the action is reach."


def track(kind, start, end, y):
    x = np.interp(FRAMES, [6, 18], [start, end])
    return Track(kind, kind, FRAMES, np.stack([x, 0 * x + y, x + 10, 0 * x + y + 10], 1))


def table_top(number):
    """A hand reaches for a cup, draws back from it or stops short, perhaps beside a book."""
    chance = random.Random(number)
    side, far = chance.choice([-1, 1]), chance.uniform(24, 42)
    near = chance.uniform(3, 9)
    start, end = [(far, near), (near, far), (far, near + 9), (near, near)][number % 4]
    tracks = [track("hand", 43 + side * start, 43 + side * end, 12), track("cup", 43, 43, 10)]
    tracks += [track("book", 70, 70, 44)] * (chance.random() < 0.5)
    return Video(f"clip{number}", tuple(tracks))


def reaches(tracks):
    boxes = {t.type: t.boxes[:, 0] for t in tracks}
    gap = abs(boxes.get("hand", np.nan) - boxes.get("cup", np.full(2, np.nan))[0] + FRAMES * 0)
    return "reach" if gap[0] > 10 >= gap[-1] else "other"


def sees_a_book(tracks):
    return {"reading": 0.9, "other": 0.1} if "book" in {t.type for t in tracks} else "other"


@pytest.fixture(scope="module")
def clips():
    return [table_top(number) for number in range(72)]


@pytest.fixture(scope="module")
def folder(clips, tmp_path_factory):
    path = tmp_path_factory.mktemp("clips")
    write_video_folder(path, [replace(v, label=reaches(v.tracks)) for v in clips])
    return path


def answers(path, clips, decide):
    write_table(path, ["video", "label"], [(f"{v.id}.mp4", decide(v)) for v in clips])
    return path


def test_a_planted_rule_is_found_from_answers_alone(cli, clips, folder, tmp_path):
    csv = answers(tmp_path / "p.csv", clips, lambda video: reaches(video.tracks))
    command = "video", "explain", folder, "--predictions", csv
    found = cli(*command, "--report", tmp_path / "r.html", "--json").json
    for item in found[::4]:
        assert (item["text"], item["precision"], item["coverage"]) == (PLANTED, 1, 1)
    assert all(item["lpad"] for item in found)
    checked = cli("check", found[1]["text"], folder, "--json").json["predictions"]
    assert checked["clip1"]["label"] == "other"
    page = (tmp_path / "r.html").read_text()
    assert "is apart from a cup" in page
    assert "On unseen clips: precision 100%" in page
    assert "(100%)" not in page


def test_random_answers_get_no_rule_even_beside_our_own_model(cli, tmp_path):
    videos, chance = parking_videos(45, frames=24), random.Random(0)
    write_video_folder(tmp_path / "v", videos)
    VideoExplainer().fit(videos).save(tmp_path / "m")
    csv = answers(tmp_path / "p.csv", videos, lambda _: chance.choice(["parking", "leaving"]))
    command = "video", "explain", tmp_path / "v", "--predictions", csv, "--model", tmp_path / "m"
    for item, video in zip(cli(*command, "--json").json, videos, strict=True):
        assert (item["text"], item["lpad"], item["precision"]) == ("No rule fits.", None, None)
        assert item["agrees"] == (item["prediction"] == video.label)
    text = cli(*command).out
    assert "We disagree: this model sees passing." in text
    assert "100%" not in text


def test_what_happens_is_told_before_what_never_does():
    videos = parking_videos(30, frames=30)
    explainer = RecogniserExplainer(predictions={v.id: v.label for v in videos}).fit(videos)
    for rules in *(found.rules for found in explainer.explain()[:3]), learn_rules(videos).rules:
        assert "\\+" not in rules.lpad, rules.text


def test_a_function_of_tracks_is_tested_by_experiment(clips):
    explainer = RecogniserExplainer(reaches).fit(clips)
    (found,) = explainer.explain(table_top(100))
    assert found.text == PLANTED
    assert {e.change for e in found.experiments if e.matters} == {
        "the clip reversed",
        "the clip frozen",
        "hand erased",
        "hand frozen",
        "cup erased",
    }
    assert explainer.audit().classes[1].reads == "action"


def test_an_order_that_the_clips_never_break_is_found_by_experiment():
    def clip(number, starts=(3, 15)):
        """A cup may be pushed, and after that a book may be."""
        tracks = []
        for place, (kind, start) in enumerate(zip(["cup", "book"], starts, strict=True)):
            x = np.interp(
                FRAMES, [start, start + 6], [0, (number >> place & 1) * (30 + number / 9)]
            )
            y = 0 * x + 200 * place
            tracks.append(Track(kind, kind, FRAMES, np.stack([x, y, x + 10, y + 10], 1)))
        return Video(f"clip{number}", tuple(tracks))

    planted = Rules.parse("If a cup goes right and later a book goes right then the action is x.")

    def recognise(tracks):
        return "x" if find_matches(planted, Video("clip", tuple(tracks))) else "other"

    (found,) = RecogniserExplainer(recognise).fit(map(clip, range(48))).explain(clip(51))
    assert "and later" in found.text
    assert find_matches(found.rules, clip(55, (4, 14)))
    assert not find_matches(found.rules, clip(55, (14, 4)))


def test_reading_only_the_objects_is_found_out_though_they_go_with_the_action(cli, tmp_path):
    # Only the clips with a reach have a book, so the answers alone cannot tell the two apart.
    book = track("book", 70, 70, 44)
    videos = [table_top(number) for number in range(72)]
    videos = [
        replace(v, tracks=v.tracks[:2] + (book,) * (n % 4 == 0)) for n, v in enumerate(videos)
    ]
    write_video_folder(tmp_path, videos)
    audit = cli("video", "audit", tmp_path, "--model", f"{__file__}:sees_a_book", "--json").json
    assert audit["classes"][1]["reads"] == "objects"
    assert audit["text"].startswith("The recogniser reads only which objects are present.")
    assert (
        audit["classes"][1]["rules"][0]["text"]
        == "If a book is in sight then the action is reading."
    )
    assert RecogniserExplainer(reaches).fit(videos).explain()[0].text == PLANTED


def test_answers_that_follow_the_objects_are_reported_as_such(clips):
    said = {v.id: "reading" if len(v.tracks) > 2 else "other" for v in clips}
    explainer = RecogniserExplainer(predictions=said).fit(clips)
    assert explainer.audit().reads == "objects"
    assert all("only about which objects" in str(found) for found in explainer.explain())


def test_the_learner_finds_a_duration_and_says_the_action():
    def waiting(number):
        wait, frames = [2, 9, 4, 14][number % 4] + number / 24, np.arange(1, 121)
        x = np.interp(frames, [1, 15, 15 + 5 * wait, 120], [0, 140, 140, 1190 - 50 * wait])
        person = Track("p", "person", frames, np.stack([x, 0 * x, x + 20, 0 * x + 50], 1))
        return Video(f"v{number}", (person,), "loitering" if wait > 7 else "other").with_fps(5)

    learned = learn_rules([waiting(number) for number in range(24)])
    assert learned.training_accuracy == 1
    assert "_over_" in learned.rules.lpad
    assert learned.rules.text.count("the action is") == len(learned.rules.text.splitlines())


COLOURS = {"hand": (230, 30, 30), "cup": (30, 30, 230), "book": (30, 200, 30)}


@pytest.fixture(scope="module")
def filmed(clips, tmp_path_factory):
    """The clips as video files beside their tracks, every other one on a dark table."""
    av, path = pytest.importorskip("av"), tmp_path_factory.mktemp("filmed")
    write_video_folder(path, clips[:48])
    for number, video in enumerate(clips[:48]):
        with av.open(path / f"{video.id}.mkv", "w") as file:
            stream = file.add_stream("ffv1", Fraction(12), width=96, height=64, pix_fmt="bgr0")
            for row in range(len(FRAMES)):
                image = np.full((64, 96, 3), 90 + 100 * (number // 4 % 2), np.uint8)
                for part in video.tracks[::-1]:
                    x1, y1, x2, y2 = part.boxes[row].round().astype(int)
                    image[y1:y2, x1:x2] = COLOURS[part.type]
                file.mux(stream.encode(av.VideoFrame.from_ndarray(image)))
            file.mux(stream.encode())
    return load_videos(path)


def where(frame, kind):
    columns = (frame == COLOURS[kind]).all(2).any(0)
    return np.flatnonzero(columns).mean() if columns.any() else np.nan


def test_frames_are_altered_as_their_tracks_are(filmed):
    def hand(alteration):
        clip = load_recogniser(lambda frames: "x", frames=4).shown(filmed[0], alteration)
        return [where(frame, "hand") for frame in clip]

    path = hand(None)
    assert abs(path[0] - path[-1]) > 10
    assert hand(Reversal()) == path[::-1]
    assert hand(Reordering(((13, 25), (1, 13)))) == path[2:] + path[:2]
    assert hand(Freezing("hand")) == path[:1] * 4
    assert np.isnan(hand(Erasure(("hand",)))).all()
    assert hand(Erasure(("cup",))) == path


def test_an_audit_tells_a_model_of_the_background_from_one_of_the_action(filmed):
    def by_the_table(frames):
        return "night" if frames[:, 0, 0].mean() < 128 else "day"

    def by_the_hand(frames):
        first, last = (abs(where(frame, "hand") - where(frame, "cup")) for frame in frames[[0, -1]])
        return "reach" if first > 10 >= last else "other"

    assert RecogniserExplainer(by_the_table, frames=2).fit(filmed).audit().reads == "background"
    explainer = RecogniserExplainer(by_the_hand, frames=2).fit(filmed)
    assert explainer.audit().reads == "action"
    (found,) = explainer.explain(filmed[0])
    erased = next(e for e in found.experiments if e.change == "hand erased")
    assert (found.text, erased.matters, erased.control) == (PLANTED, True, 1)


def test_networks_answer_as_their_libraries_do(filmed, tmp_path):
    import torch
    from torchvision.models.video import MC3_18_Weights, mc3_18

    transformers = pytest.importorskip("transformers")
    seen = [load_recogniser(lambda frames: "x", frames=2).shown(video) for video in filmed[:2]]

    def agrees(model, logits):
        for answer, row in zip(model.answers(seen), logits.softmax(1).tolist(), strict=True):
            assert answer == pytest.approx({"sit": row[0], "run": row[1]}, abs=1e-5)

    network = mc3_18(num_classes=2).eval()
    torch.save(network.state_dict(), tmp_path / "m.pt")
    clips = torch.tensor(np.stack(seen)).permute(0, 1, 4, 2, 3).contiguous()
    agrees(
        load_recogniser(tmp_path / "m.pt", arch="mc3_18", classes="sit,run", frames=2),
        network(MC3_18_Weights.DEFAULT.transforms()(clips)),
    )

    small = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = transformers.VideoMAEConfig(
        image_size=32, num_frames=2, intermediate_size=16, id2label={0: "sit", 1: "run"}, **small
    )
    network = transformers.VideoMAEForVideoClassification(config).eval()
    prepare = transformers.VideoMAEImageProcessor(size=32, crop_size=32)
    for part in network, prepare:
        part.save_pretrained(tmp_path / "hf")
    logits = network(**prepare([list(clip) for clip in seen], return_tensors="pt")).logits
    agrees(load_recogniser(f"hf:{tmp_path / 'hf'}"), logits)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda clip: "a", "name its first parameter `tracks`"),
        (lambda frames: "a", "have no video file"),
        (lambda tracks: [0.2, 0.8], "Name them, in order, with --classes"),
        (lambda tracks: None, "returned None for a clip"),
        (lambda tracks: 1 / 0, "ZeroDivisionError"),
    ],
)
def test_a_recogniser_that_cannot_be_read_is_refused(clips, function, message):
    with pytest.raises(HybridError, match=message):
        RecogniserExplainer(function).fit(clips[0])


def test_a_rule_with_a_denial_reads_back(clips):
    found = RecogniserExplainer(predictions={v.id: reaches(v.tracks) for v in clips}).fit(clips)
    rules = found.explain()[1].rules
    assert "\\+" in rules.lpad
    assert Rules.parse(rules.text).equivalent(rules)
