import gzip
import io

import av
import numpy as np
import pytest
from PIL import Image, ImageDraw

from hybrid.demos.parking import parking_videos
from hybrid.errors import HybridError
from hybrid.formats.columns import columns
from hybrid.formats.videos import Segment, read_segments
from hybrid.video import VideoExplainer, find_chains, load_videos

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


def test_mot_from_a_spreadsheet(tmp_path):
    (tmp_path / "m.txt").write_text("sep=;\nCamera 3;;;;;;\n\n1;7;10,5;20;30;40;0,9\n")
    assert load_videos(tmp_path / "m.txt")[0].tracks[0].boxes.tolist() == [[10.5, 20, 40.5, 60]]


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
        ("a car overlaps a space", 2, "stops too early"),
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


def table(tmp_path, header, rows, name="t.csv"):
    (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    lines = [header] * bool(header) + [",".join(map(str, row)) for row in rows]
    (tmp_path / name).write_text("\n".join(lines))
    return tmp_path / name


@pytest.mark.parametrize(
    ("column", "spell"),
    [
        ("time", lambda n: n / 4),
        ("Time (s)", lambda n: n / 4),
        ("timestamp_ms", lambda n: n * 250),
        ("timestamp", lambda n: 1_700_000_000_000 + n * 250),
        ("timestamp", lambda n: 1_700_000_000 + n // 4),
        ("time", lambda n: f"00:00:{n / 4:06.3f}"),
        ("time", lambda n: f"2025-01-31T23:59:{40 + n / 4:06.3f}Z"),
        ("fps", lambda n: 4),
    ],
)
def test_time_comes_from_a_column(tmp_path, column, spell):
    rows = [(n, spell(n), "c", "car", n, 0, n + 9, 9) for n in range(41)]
    (video,) = load_videos(table(tmp_path, f"frame,{column},track,type,x1,y1,x2,y2", rows), fps=30)
    assert video.seconds([0, 10, 41]) == pytest.approx([0, 2.5, 10.25])
    assert video.cut(8, 20).seconds(10) == pytest.approx(2.5)


def test_times_stand_in_for_frames(tmp_path):
    rows = [(t, 1, "car", 0, 0, 9, 9) for t in (5, 5.5, 6, 6.5, 9, 9.5)]
    (video,) = load_videos(table(tmp_path, "time,id,class,left,top,width,height", rows))
    assert video.tracks[0].frames.tolist() == [1, 2, 3, 4, 9, 10]
    assert video.seconds(9) == 9


@pytest.mark.parametrize(
    ("spell", "said"),
    [(lambda n: 40 * n, "unit is unknown"), (lambda n: n % 5, "backwards"), (str.upper, "is not")],
)
def test_doubtful_times_are_not_guessed(tmp_path, capsys, spell, said):
    cells = "abcdefghi" if spell is str.upper else range(9)
    rows = [(n, spell(cell), "c", "car", 0, 0, 9, 9) for n, cell in enumerate(cells, 1)]
    path = table(tmp_path, "frame,time,track,type,x1,y1,x2,y2", rows)
    with pytest.raises(HybridError, match="--fps"):
        load_videos(path)[0].seconds(3)
    assert said in capsys.readouterr().err
    assert load_videos(path, fps=25)[0].seconds(6) == pytest.approx(0.2)


@pytest.mark.parametrize(
    ("header", "box", "named"),
    [
        ("x_min,y_min,x_max,y_max", (10, 20, 40, 60), {}),
        ("bb_left,bb_top,bb_width,bb_height", (10, 20, 30, 40), {}),
        ("x_center,y_center,w,h", (25, 40, 30, 40), {}),
        ("x,y,w,h", (10, 20, 30, 40), {"x1": "x", "y1": "y"}),
        ("x,y,w,h", (25, 40, 30, 40), {"cx": "x", "cy": "y"}),
    ],
)
def test_each_form_of_box(tmp_path, header, box, named):
    rows = [(0, 2, "car", 1, 7.0, *box, 0), (1, 2, "car", 2, 7.0, *box, 1)]
    rows.append((2, 2, "car", 3, -1, *box, 0))
    path = table(tmp_path, f",class_id,class_name,frame_idx,tracker_id,{header},lost", rows)
    with columns(**named):
        (video,) = load_videos(path)
    assert [(t.id, t.type, t.boxes.tolist()) for t in video.tracks] == [
        ("7", "car", [[10, 20, 40, 60]])
    ]
    assert video.last == 3
    if named:
        with pytest.raises(HybridError, match="top left corner or its centre"):
            load_videos(path)


def test_a_column_of_an_unknown_name_that_tells_videos_apart(tmp_path):
    header = "take,frame,track,type,x1,y1,x2,y2"
    rows = [(take, n, 1, "car", x, 0, 99, 9) for x, take in enumerate("ab") for n in range(5)]
    assert [video.id for video in load_videos(table(tmp_path, header, rows))] == ["a", "b"]
    rows = [("ab"[t // 2], n, t, "car", 0, 0, 99, 9) for t in range(4) for n in range(5)]
    with pytest.raises(HybridError, match="--column video=take"):
        load_videos(table(tmp_path, header, rows))


def test_a_track_that_changes_type(tmp_path):
    def read(kinds, **options):
        rows = [("v", n, 1, kind, n, 0, n + 30, 9) for n, kind in enumerate(kinds)]
        (video,) = load_videos(table(tmp_path, HEADER, rows), **options)
        return [(track.type, len(track.frames)) for track in video.tracks]

    for slips in [0], [7], [19], [3, 4, 5, 9, 10, 11, 15]:
        assert read(["truck" if n in slips else "car" for n in range(20)]) == [("car", 20)]
    with pytest.raises(HybridError, match=r"t\.csv:12: .* for good.*--types"):
        read(["car"] * 10 + ["dog"] * 10)
    assert read(["car"] * 10 + ["dog"] * 10, types={1: "dog"}) == [("dog", 20)]
    rows = [("v", n, 1, k, x, 0, x + 9, 9) for n in range(5) for k, x in [("car", 0), ("dog", 50)]]
    assert [t.id for t in load_videos(table(tmp_path, HEADER, rows))[0].tracks] == [
        "car_1",
        "dog_1",
    ]


def test_mot_ground_truth_has_classes_visibility_and_a_sequence(tmp_path):
    rows = [(n, 1, n, 0, 9, 9, 1, 1, 0 if 4 <= n <= 6 else 0.8) for n in range(2, 10)]
    rows += [(n, 2, 50, 0, 9, 9, 1, 3, 1) for n in range(2, 10)]
    path = table(tmp_path, "", rows, "seq/gt/gt.txt")
    (tmp_path / "seq/seqinfo.ini").write_text("[Sequence]\nframeRate=14\nseqLength=40\n")
    (video,) = load_videos(tmp_path / "seq")
    assert (video.id, video.first, video.last, video.fps) == ("seq", 1, 40, 14)
    assert [track.type for track in video.tracks] == ["pedestrian", "car"]
    assert video.tracks[0].frames.tolist() == [2, 3, 7, 8, 9]
    with pytest.raises(HybridError, match="1=pedestrian,3=car"):
        load_videos(path, types="person")
    assert load_videos(path, types="1=person")[0].types == {"person", "car"}
    path.with_name("labels.txt").write_text("cat\ndog\ngoat\n")
    assert load_videos(path)[0].types == {"cat", "goat"}
    other = table(tmp_path, "", rows, "next/gt/gt.txt")
    assert len({video.id for video in load_videos([path, other])}) == 2


@pytest.mark.parametrize(
    ("ending", "types"),
    [
        (lambda n, track: (0.9, 2 * track, track), {"class_0", "class_2"}),  # BoxMOT
        (lambda n, track: (1, 4 + track, 0, 0), {"class_4", "class_5"}),  # VisDrone
        (lambda n, track: (1, n + track, 0, 0), {"track"}),  # A place on the ground.
        (lambda n, track: (1, 1, 0), {"track"}),
    ],
)
def test_other_endings_of_mot_rows_hide_nothing(tmp_path, ending, types):
    rows = [(n, t, 50 * t, 0, 9, 9, *ending(n, t)) for n in range(1, 9) for t in (0, 1)]
    (video,) = load_videos(table(tmp_path, "", rows, "out.txt"))
    assert (video.types, [len(track.frames) for track in video.tracks]) == (types, [8, 8])


def test_the_tables_of_a_folder_name_videos_with_or_without_a_suffix(tmp_path, capsys):
    table(tmp_path, HEADER, [(v, 1, "c", "car", 0, 0, 9, 9) for v in "abc"], "tracks.csv")
    rows = [("clips/a.mp4", "go", "stop", 10), ("B.MP4", 1.0, "go", ""), ("d.mp4", "go", "go", "")]
    table(tmp_path, "filename,label,pred_label,fps", rows, "videos.csv")
    table(tmp_path, "video,name,x1,y1,x2,y2", [("b.mp4", "door", 0, 0, 5, 5)], "zones.csv")
    assert [(v.id, v.label, v.fps, v.types) for v in load_videos(tmp_path)] == [
        ("a", "go", 10, {"car"}),
        ("b", "1", None, {"car", "door"}),
        ("c", None, None, {"car"}),
        ("d.mp4", "go", None, set()),
    ]
    rows = [("a.mp4", 1, 5, "go"), ("x.mp4", 1, 5, "go")]
    path = table(tmp_path, "clip,start_frame,end_frame,action", rows, "segments.csv")
    assert read_segments(path, ["a"]) == [Segment("a", "go", 1, 5)]
    notes = capsys.readouterr().err
    assert all(said in notes for said in ("not listed: c", "no tracks for d.mp4", "video: x.mp4"))


def dated(tmp_path, times, column="timestamp"):
    rows = [f"{n};{time};c;car;{n};0;{n + 9};9" for n, time in enumerate(times, 1)]
    (tmp_path / "v.csv").write_text("\n".join([f"frame;{column};track;type;x1;y1;x2;y2", *rows]))
    return load_videos(tmp_path / "v.csv")[0]


@pytest.mark.parametrize(
    "times",
    [
        ["04/03/2025 10:00:58", "04/03/2025 10:01:00", "04/03/2025 10:01:02"],
        ["3/4/2025 12:59:58 PM", "3/4/2025 1:00:00 PM", "3/4/2025 1:00:02 PM"],
        ["31.03.2025 23:59:58", "01.04.2025 00:00:00", "01.04.2025 00:00:02"],
        ["4 Mar 2025 10:00:00.5", "4 Mar 2025 10:00:02.5", "4 Mar 2025 10:00:04.5"],
    ],
)
def test_dates_as_a_spreadsheet_saves_them(tmp_path, times):
    assert dated(tmp_path, times).seconds([1, 2, 3]).tolist() == [0, 2, 4]


def test_dates_with_two_readings_are_not_guessed(tmp_path, capsys):
    assert dated(tmp_path, ["03/04/2025 23:59:58", "04/04/2025 00:00:00"]).clock is None
    assert "the day or the month first" in capsys.readouterr().err
    days = [45720.5 + n / 43200 for n in range(3)]
    assert dated(tmp_path, days).clock is None
    assert "its unit is unknown" in " ".join(capsys.readouterr().err.split())
    assert dated(tmp_path, days, "days").seconds([1, 3]) == pytest.approx([0, 4], abs=1e-3)


def test_the_files_of_a_folder_are_found_in_any_case(tmp_path):
    (tmp_path / "Tracks.CSV").write_text("\n".join([HEADER, *ROWS]))
    (tmp_path / "Videos.csv").write_text("video,label\nv,parking")
    (tmp_path / "ZONES.CSV").write_text("type,x1,y1,x2,y2\nspace,100,0,200,100")
    (video,) = load_videos(tmp_path)
    assert (video.label, sorted(video.types)) == ("parking", ["car", "space"])


def test_a_bad_first_row_of_a_mot_file_is_named(tmp_path):
    (tmp_path / "gt.txt").write_text("1,1,NaN,2,3,4,1\n2,1,1,2,3,4,1\n")
    with pytest.raises(HybridError, match=":1: a MOT row is six to ten numbers"):
        load_videos(tmp_path / "gt.txt")


def test_numbered_tracks_are_told_with_their_types(cli, tmp_path):
    rows = [f"{n + 1},7,{x},20,30,30,1" for n, x in enumerate(range(0, 130, 5))]
    (tmp_path / "gt.txt").write_text("\n".join(rows))
    command = "video", "events", tmp_path / "gt.txt", "--zone", ZONE, "--rules", PARKED
    assert "--types" in cli(*command).err
    command += "--types", "car"
    assert "parking  car 7, space" in cli(*command).out
    assert cli(*command, "--json").json[0]["tracks"] == ["7", "space"]


def test_segments_whose_actions_differ_by_a_slip(tmp_path, capsys):
    rows = "video,start,end,label\nv,1,2,fall\nv,3,4,ｆａｌｌ\nv,5,6,Fall"
    (tmp_path / "s.csv").write_text(rows, "utf-8")
    assert [s.action for s in read_segments(tmp_path / "s.csv")] == ["fall", "fall", "Fall"]
    assert "fall and Fall" in capsys.readouterr().err
