import struct

import av
import numpy as np
import pytest
from clips import find, picture, write_clip
from PIL import Image

from hybrid.formats.footage import Footage
from hybrid.formats.tracks import write_tracks
from hybrid.video import load_videos

WALL = 110, 210


def tracked(path, detector=find, **options):
    (video,) = load_videos(path, detector=detector, **options)
    return video


def journeys(video):
    """Where each track's centre begins and ends, in fifths of the picture."""
    ends = ((t.boxes[[0, -1], 0] + t.boxes[[0, -1], 2]) // 128 for t in video.tracks)
    return sorted(tuple(end.tolist()) for end in ends)


@pytest.mark.parametrize(
    ("blocks", "expected"),
    [
        # They turn back behind the wall, where only their looks tell.
        (
            lambda t: [(10 + 27 * min(t, 10 - t), "red"), (286 - 27 * min(t, 10 - t), "blue")],
            [(0, 0), (4, 4)],
        ),
        # They look alike, and only their speeds tell.
        (lambda t: [(10 + 27 * t, "red"), (286 - 27 * t, "red")], [(0, 4), (4, 0)]),
        (lambda t: [(70 + 16 * t, "red"), (55 * t - 60, "red")], [(0, 4), (1, 3)]),
        # One stays behind the wall, and another comes out.
        (
            lambda t: [(10 + 30 * min(t, 4.5), "red"), (150 + 28 * max(t - 4.7, 0), "blue")],
            [(0, 1), (3, 4)],
        ),
        # One leaves the picture, and its like comes in.
        (lambda t: [(230 + 50 * t, "red"), (320 - 8 * (t - 3.5), "red")], [(3, 4), (4, 4)]),
    ],
)
def test_objects_keep_their_tracks_behind_a_wall(tmp_path, blocks, expected):
    pictures = [picture(*blocks(n / 10), wall=WALL) for n in range(100)]
    assert journeys(tracked(write_clip(tmp_path / "v.mp4", pictures))) == expected


def test_a_fast_object_is_one_track_from_its_first_frame(tmp_path):
    clip = write_clip(tmp_path / "v.mp4", [picture((30 * n, "red")) for n in range(10)])
    assert [track.frames.tolist() for track in tracked(clip).tracks] == [[1, 3, 5, 7, 9]]


@pytest.mark.parametrize(
    ("misnamed", "expected"),
    [({7}, [("car", 20)]), ({0, 1, 12}, [("car", 20)]), (range(9, 20), [("car", 9), ("van", 11)])],
)
def test_only_a_lasting_change_of_type_is_kept(tmp_path, misnamed, expected):
    def detector(images):
        found = find(images)
        for (block,) in found:
            block["type"] = "van" if round(block["box"][0] / 6) in misnamed else "car"
        return found

    clip = write_clip(tmp_path / "v.mp4", [picture((3 * n, "red")) for n in range(40)])
    assert [(t.type, len(t.frames)) for t in tracked(clip, detector).tracks] == expected


def test_a_still_object_is_one_track_at_any_rate(tmp_path):
    clip = write_clip(tmp_path / "v.mp4", [picture((2, "red"))] * 3, [0, 30, 60])
    assert [track.frames.tolist() for track in tracked(clip).tracks] == [[1, 2, 3]]


def test_a_faint_object_is_seen_to_move(tmp_path):
    def faint(images):
        masks = (Image.fromarray(np.asarray(image)[..., 1] > 134) for image in images)
        return [[{"type": "moth", "box": mask.getbbox()}] for mask in masks]

    pictures = [picture() for _ in range(20)]
    for n, pixels in enumerate(pictures):
        pixels[40:48, 2 * n : 2 * n + 8] = 142
    (track,) = tracked(write_clip(tmp_path / "v.mp4", pictures), faint).tracks
    assert track.boxes[:, 0] == pytest.approx(range(0, 40, 4), abs=1)


@pytest.mark.parametrize(("suffix", "codec"), [("mp4", "mpeg4"), ("webm", "libvpx")])
def test_time_is_that_of_the_timestamps_and_is_saved(tmp_path, suffix, codec):
    times = [*range(10), *np.arange(300, 391) / 30]
    pictures = [picture((10 + 9 * t if 2 <= t < 10.9 else None, "red")) for t in times]
    video = tracked(write_clip(tmp_path / f"v.{suffix}", pictures, times, codec))
    write_tracks(tmp_path / "t.csv", [video])
    for read in video, *load_videos(tmp_path / "t.csv"):
        assert read.seconds(read.tracks[0].frames) == pytest.approx(
            [*range(2, 11), 10.2, 10.4, 10.6, 10.8], abs=0.002
        )
        assert read.seconds([read.first, read.last]) == pytest.approx([0, 13], abs=0.002)
        assert read.footage == video.footage


def test_a_frame_that_is_held_is_looked_at(tmp_path):
    times, places = [0, 0.033, 5, 5.033, 5.2], [None, 50, None, None, 50]
    clip = write_clip(tmp_path / "v.mp4", [picture((x, "red")) for x in places], times)
    seen = []
    tracked(clip, lambda images: seen.append(find(images)[0]) or find(images))
    assert [len(blocks) for blocks in seen] == [0, 1, 0, 1]


@pytest.mark.parametrize("suffix", ["avi", "ts"])
def test_containers_with_odd_timestamps(tmp_path, suffix):
    pictures = [picture((n, "red")) for n in range(20)]
    clip = write_clip(tmp_path / f"v.{suffix}", pictures, codec="libx264")
    if suffix == "ts":  # Joined, as recorders' segments are.
        clip.write_bytes(clip.read_bytes() * 2)
    starts = [frame.start for frame in Footage(clip).frames()]
    assert starts == pytest.approx(np.arange(len(starts)) / 10)


@pytest.mark.parametrize(
    ("matrix", "shown"),
    [
        ((-1, 0, 0, 1), np.fliplr),
        ((1, 0, 0, -1), np.flipud),
        ((0, 1, -1, 0), lambda pixels: np.rot90(pixels, -1)),
        ((0, 1, 1, 0), lambda pixels: pixels.swapaxes(0, 1)),
        ((-1, 0, 0, -1), lambda pixels: np.rot90(pixels, 2)),
    ],
)
def test_frames_are_turned_and_mirrored_as_a_player_shows_them(tmp_path, matrix, shown):
    def packed(a, b, c, d):
        return struct.pack(">9i", a << 16, b << 16, 0, c << 16, d << 16, 0, 0, 0, 1 << 30)

    clip = write_clip(tmp_path / "v.mp4", [picture((30, "red"))] * 2)
    head, _, tail = clip.read_bytes().rpartition(packed(1, 0, 0, 1))
    clip.write_bytes(head + packed(*matrix) + tail)
    ((_, image),) = Footage(clip).pick([2])
    assert np.abs(np.asarray(image, int) - shown(picture((30, "red")))).mean() < 3


def test_a_title_that_is_not_unicode(tmp_path):
    clip = write_clip(tmp_path / "v.mp4", [picture()] * 2)
    clip.write_bytes(clip.read_bytes().replace(b"VideoHandler", b"Vid\xe9oHandler"))
    assert Footage(clip).size == (320, 96)


def test_a_damaged_frame_is_skipped_and_the_rest_keep_their_times(tmp_path, capsys):
    pictures = [picture((9 * n, "red")) for n in range(20)]
    clip = write_clip(tmp_path / "v.mp4", pictures, codec="libx264")
    with av.open(clip) as file:
        place = [packet.pos for packet in file.demux()][10]
    data = clip.read_bytes()
    clip.write_bytes(data[:place] + b"\xff" * 8 + data[place + 8 :])
    starts = [frame.start for frame in Footage(clip).frames()]
    assert (len(starts), starts[-1]) == (19, pytest.approx(1.9))
    assert "1 damaged" in capsys.readouterr().err


def test_a_folder_of_clips_by_class(tmp_path):
    for label, speed in ("go", 9), ("stop", 0):
        write_clip(tmp_path / label / "1.mp4", [picture((speed * n, "red")) for n in range(6)])
    videos = load_videos(tmp_path, detector=find)
    assert [(v.id, v.label, len(v.tracks)) for v in videos] == [
        ("go/1.mp4", "go", 1),
        ("stop/1.mp4", "stop", 1),
    ]
