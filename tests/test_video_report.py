import base64
import io
import re
from dataclasses import replace

import numpy as np
from clips import find, picture, write_clip
from PIL import Image

from hybrid.demos.parking import car_park
from hybrid.video import find_events, load_videos
from hybrid.web import timeline
from hybrid.web.timeline import write_timeline

PARKED = "If a car overlaps a space and then is inside the space then the action is parking."


def test_key_frames_show_the_footage_under_its_boxes(tmp_path):
    clip = write_clip(tmp_path / "v.mp4", [picture((min(5 * n, 200), "red")) for n in range(60)])
    videos = load_videos(clip, detector=find, zones="space=150,5,260,90")
    write_timeline(tmp_path / "r.html", videos, find_events(videos, rules=PARKED))
    page = (tmp_path / "r.html").read_text("utf-8")
    assert PARKED in page
    assert 'href="#event-1"' in page
    figures = re.findall(r"<figure>.*?</figure>", page, re.DOTALL)
    assert len(figures) == 4
    for figure in figures:
        data = base64.b64decode(re.search(r'base64,([^"]+)', figure)[1])
        red = np.asarray(Image.open(io.BytesIO(data)).convert("RGB"))[..., 0] > 200
        left = float(re.search(r'<title>car_1</title><path d="M([\d.]+)', figure)[1])
        seconds = float(re.search(r", 0:([\d.]+)</figcaption>", figure)[1])
        assert abs(red.any(0).argmax() - left) < 3
        assert abs(min(50 * seconds, 200) * red.shape[1] / 320 - left) < 3


def test_tracks_alone_many_events_and_names_that_look_like_markup(tmp_path, monkeypatch):
    monkeypatch.setattr(timeline, "PICTURED", 2)
    video = replace(car_park(3000, bays=5, seed=1)[0], id="<script>")
    events = find_events(video, rules=PARKED)
    write_timeline(tmp_path / "r.html", [video, replace(video, id="calm")], events)
    page = (tmp_path / "r.html").read_text("utf-8")
    assert "<script" not in page
    assert "<img" not in page
    assert page.count("<article") == 2 < len(events) == page.count('id="event-')
    assert "1 video with no event" in page
    write_timeline(tmp_path / "r.html", [video], [])
    assert "No events were found." in (tmp_path / "r.html").read_text("utf-8")
