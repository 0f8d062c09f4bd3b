import gzip
import io

import av
import numpy as np
import pytest
from PIL import Image, ImageDraw

from hybrid.video import VideoExplainer, find_chains, load_videos
from hybrid.video.demo import parking_videos

HEADER = "video,frame,track,type,x1,y1,x2,y2"
ROWS = [f"v,{n + 1},c,car,{x},20,{x + 30.5},50" for n, x in enumerate(range(0, 130, 5))]
ZONE = "space=100,0,200,100"
PARKED = "If a car overlaps a space and then is inside the space then the action is parking."


@pytest.mark.parametrize(
    "text",
    [
        "\n".join([HEADER, *ROWS]),
        "\n".join([HEADER, *ROWS[::-1], ROWS[0], "v,40,c,car,0,0,0,0"]),
        "\r\n".join(["Tracks", "", HEADER.upper(), *ROWS, "v,40,c,car,,,,", ",,,"]),
        "\n".join([HEADER, *ROWS]).replace(",", ";").replace(".", ","),
        "\n".join([HEADER, *ROWS]).replace("car", '"car"').replace("v,", " v ,"),
        "\n".join([HEADER, *ROWS[:-1], ROWS[-1].replace("car", "ｃａｒ")]),
        "\n".join(row.partition(",")[2] for row in [HEADER, *ROWS]),
    ],
)
def test_tracks_as_people_save_them(cli, tmp_path, text):
    (tmp_path / "v.csv.gz").write_bytes(gzip.compress(text.encode()))
    found = cli("video", "chains", tmp_path / "v.csv.gz", "--zone", ZONE, "--json").json
    assert "car-space-dc-po-pp" in found["v"][0]
    assert len(found["v"][0]) == 6


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("v,50,c,car,1,2,x,4", 'the x2 "x" is not a number'),
        ("v,50,c,car,1,2,inf,4", "not a number"),
        ("v,50,c,car,9,9,3,3", "ends before it begins"),
        ("v,50.5,c,car,1,2,3,4", "not a whole number"),
        ("v,1e30,c,car,1,2,3,4", "too large"),
        ("v,1,c,car,1,2,3,4", "second box in frame 1"),
        ("v,50,c,van,1,2,3,4", "changes its type to van"),
        ("v,50,,car,1,2,3,4", "track is empty"),
    ],
)
def test_a_bad_row_is_named_by_its_line(cli, tmp_path, row, cause):
    (tmp_path / "t.csv").write_text("\n".join([HEADER, *ROWS[:3], "", row, *ROWS[3:]]))
    result = cli("video", "chains", tmp_path / "t.csv")
    assert result.status == 2
    assert "t.csv:6: " in result.err
    assert cause in result.err


def test_mot_with_a_map_of_types_and_a_file_of_zones(cli, tmp_path):
    rows = [f"{n + 1},7,{x},20,30,30,1,-1,-1,-1" for n, x in enumerate(range(0, 130, 5))]
    ignored = [row.replace(",7,", ",8,").replace(",1,-1", ",0,-1") for row in rows]
    (tmp_path / "gt.txt").write_text("\n".join(rows + ignored))
    (tmp_path / "types.csv").write_text("track,type\n7,car\n8,car\n")
    (tmp_path / "zones.csv").write_text("zone,type,x1,y1,x2,y2\nbay,space,100,0,200,100\n")
    options = "--types", tmp_path / "types.csv", "--zones", tmp_path / "zones.csv", "--json"
    (event,) = cli("video", "events", tmp_path / "gt.txt", "--rules", PARKED, *options).json
    assert (event["tracks"], event["start"], event["end"]) == (["7", "bay"], 20, 21)
    (tmp_path / "gt.txt").write_text("\n".join([*rows[:2], "3,-1,0,0,5,5,0.9"]))
    assert "gt.txt:3: -1 is no track's id" in cli("video", "chains", tmp_path / "gt.txt").err


def test_saved_tracks_keep_fractions_of_the_image(cli, tmp_path):
    (tmp_path / "gt.txt").write_text("1,1,0.5012,0.25,0.0031,0.004\n")
    assert cli("video", "track", tmp_path / "gt.txt", "--out", tmp_path / "t.csv").status == 0
    for video in load_videos([tmp_path / "gt.txt", tmp_path / "t.csv"]):
        assert video.tracks[0].boxes[0] == pytest.approx([0.5012, 0.25, 0.5043, 0.254])
    assert find_chains(tmp_path / "t.csv", "motion", shortest=1) == [["track-still"]]


@pytest.mark.parametrize(
    ("text", "status", "said"),
    [
        (PARKED, 0, "frames 20-21  parking"),
        (
            "type(A, in) :- object(A), relation(A, B, contain), relation(A, C, contain), "
            "relation(B, C, chain([po, pp], T)).",
            0,
            "frames 20-21  in",
        ),
        ("", 2, "no rules"),
        ("a car overlaps a space", 2, 'Expected "if"'),
    ],
)
def test_rules_on_standard_input(cli, tmp_path, monkeypatch, text, status, said):
    (tmp_path / "t.csv").write_text("\n".join([HEADER, *ROWS]))
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
    result = cli("video", "events", tmp_path / "t.csv", "--zone", ZONE, "--rules", "-")
    assert (result.status, said in result.out + result.err) == (status, True), result.err


def test_real_mot_files(shared):
    (video,) = load_videos(shared / "data/video-samples/mot/TUD-Campus/gt.txt", types="person")
    assert (len(video.tracks), video.types, video.last) == (8, {"person"}, 71)
    assert video.tracks[0].boxes[0].tolist() == [399, 182, 520, 411]


DETECTOR = """
def find(images):
    boxes = [image.getchannel("R").point(lambda v: 255 * (v > 128)).getbbox() for image in images]
    return [[{"type": "car", "box": box}] if box else [] for box in boxes]
"""


@pytest.fixture
def footage(tmp_path):
    with av.open(tmp_path / "drive.mp4", "w") as container:
        stream = container.add_stream("mpeg4", rate=10, width=224, height=112)
        for x in [*range(0, 130, 3), *[130] * 16]:
            image = Image.new("RGB", (224, 112), (0, 90, 0))
            ImageDraw.Draw(image).rectangle((x, 20, x + 30, 50), fill="red")
            container.mux(stream.encode(av.VideoFrame.from_image(image)))
        container.mux(stream.encode())
    return tmp_path / "drive.mp4"


def test_a_video_file_becomes_events_and_a_picture(cli, footage, tmp_path):
    (tmp_path / "eye.py").write_text(DETECTOR)
    given = footage, "--detector", f"{tmp_path}/eye.py:find", "--zone", ZONE, "--json"
    (event,) = cli("video", "events", *given, "--rules", PARKED).json
    assert event["tracks"] == ["car_1", "space"]
    assert event["start"] <= 35 <= event["end"] <= 39

    VideoExplainer(calculi="rcc4").fit(parking_videos(12)).save(tmp_path / "model")
    options = "--model", tmp_path / "model", "--pictures", tmp_path
    assert cli("video", "explain", *given, *options).json[0]["prediction"] == "parking"
    pixels = np.asarray(Image.open(tmp_path / "drive.png"), int)
    for colour in (0, 90, 0), (255, 149, 0):  # The footage, and an outline on it.
        assert (np.abs(pixels - colour).max(2) < 8).sum() > 500

    (tmp_path / "drive.mp4").write_text("not a video")
    assert "cannot read this video" in cli("video", "chains", *given).err
