import csv
import gzip
import json
import re

import numpy as np
import pytest

from hybrid.errors import HybridError
from hybrid.logic.rules import Rules
from hybrid.tracks import Track, Video
from hybrid.video import find_chains, parse_chain, write_chain
from hybrid.video.chains.calculi import CALCULI, calculus_of, find_calculus, qdc
from hybrid.video.chains.notation import Pattern
from hybrid.video.chains.poses import Poses
from hybrid.video.chains.scenes import rule_patterns
from hybrid.video.events.ruled import chain_rules

SPACE = np.array([100.0, 100, 200, 200])


def car(lefts):
    return np.array([[x, 120, x + 50, 170] for x in lefts], float)


def video(moving, *, frames=None, fixed=SPACE):
    every = np.arange(1, len(moving) + 1) if frames is None else frames
    seen = ~np.isnan(moving[:, 0])
    space = Track("s", "space", every, np.tile(fixed, (len(every), 1)))
    return Video("v", (Track("c", "car", every[seen], moving[seen]), space))


def chains(clip, calculi="rcc4", **options):
    return [c for c in find_chains(clip.with_fps(25), calculi, **options)[0] if c.startswith("car")]


SIGNS = [f"{a},{b}" for a in "-0+" for b in "-0+"]
ORACLE = {
    **{name: (CALCULI[name], None) for name in ("rcc2", "rcc3", "rcc4", "rcc5", "rcc8")},
    "cardir": (CALCULI["compass"], ["n", "ne", "e", "se", "s", "sw", "w", "nw", "eq"]),
    "argd": (qdc(4, (1, 2, 3)), None),
    "mos": (CALCULI["motion"], ["s", "m"]),
    "qtcbs": (CALCULI["qtc"], SIGNS),
}


@pytest.mark.parametrize("theirs", ORACLE)
def test_calculi_agree_with_qsrlib_on_every_row(shared, theirs):
    calculus, spelling = ORACLE[theirs]
    files = list((shared / "data/qsrlib-oracle").glob(f"*_{theirs}_*"))
    assert files
    for file in files:
        with (file.parent / f"{file.name.split('_')[0]}.csv").open() as table:
            rows = np.array(list(csv.reader(table))[1:])
        tracks, later = {}, int(theirs in ("mos", "qtcbs"))
        for column in range(0, rows.shape[1], 5):
            centre, size = np.split(rows[:, column + 1 : column + 5].astype(float), 2, axis=1)
            centre *= (1, -1)  # QSRlib's y grows upwards.
            poses = Poses.of(np.hstack([centre - size / 2, centre + size / 2]))
            poses.x[:], poses.y[:] = centre.T
            poses.dx[:-1], poses.dy[:-1] = np.diff(centre, axis=0).T
            poses.size[:] = 10  # Its rings are at 10, 20 and 30, whatever the sizes.
            tracks[rows[0, column]] = poses
        states = {
            (a, b): calculus.relate(tracks[a], tracks[b], 0).tolist()
            for a in tracks
            for b in tracks
        }
        names = spelling or calculus.states
        for row in json.loads(gzip.decompress(file.read_bytes())):
            place, _, answer = row.partition(",{")
            time, *pair = place.split(",")
            ours = names[states[pair[0], pair[-1]][int(float(time)) - 1 - later]]
            assert ours == answer.split("'")[3], row


@pytest.mark.parametrize("name", [*CALCULI, "star7", "qdc9"])
def test_each_calculus_gives_its_own_states_and_their_converses(name):
    calculus, random = find_calculus(name), np.random.default_rng(0)
    a, b = (Poses.of(np.sort(random.uniform(0, 9, (500, 2, 2)), 1).reshape(-1, 4)) for _ in "ab")
    for poses in a, b:
        poses.rows[7:10], poses.least[:] = random.normal(size=(3, 500)), 0.5
        poses.speed[:], poses.sight[:] = random.uniform(0, 2, 500), random.choice([-1, 1], 500)
    there, back = ([calculus.states[i] for i in calculus.relate(*p, 0)] for p in ((a, b), (b, a)))
    assert len(set(there)) > 1
    assert calculus.converse(there) in (None, tuple(back))


def test_every_state_has_english_that_reads_back():
    states = {s: c.arity for c in (*CALCULI.values(), find_calculus("qdc12")) for s in c.states}
    patterns = [
        Pattern(("hand", "cup")[:arity], (state,), calculus_of((state,)).name)
        for state, arity in states.items()
    ]
    rules = sum((chain_rules(pattern, "act") for pattern in patterns), Rules())
    assert set(re.findall(r"in state (\w+)", rules.text)) <= set(find_calculus("qdc12").states)
    assert rule_patterns(Rules.parse(rules.text)) == patterns


@pytest.mark.parametrize(
    ("box", "tiles", "sector"),
    [
        ((0, 0, 50, 50), "cdr_nw", "star2_7"),
        ((120, 0, 180, 150), "cdr_n_b", "star2_0"),
        ((150, 150, 300, 300), "cdr_b_se", "star2_3"),
        ((200, 100, 260, 200), "cdr_e", "star2_2"),
    ],
)
def test_directions(box, tiles, sector):
    still = video(np.array([box], float))
    assert chains(still, "cdr,star2", shortest=1) == [f"car-space-{tiles}", f"car-space-{sector}"]


@pytest.mark.parametrize(("frames", "scale", "step"), [(6, 1, 1), (60, 0.001, 5), (900, 30, 33)])
def test_the_papers_example_at_any_rate_and_size(frames, scale, step):
    path = car(np.linspace(0, 125, frames)) * scale
    clip = video(path, frames=np.arange(frames) * step, fixed=SPACE * scale)
    assert chains(clip) == ["car-space-dc-po", "car-space-dc-po-pp", "car-space-po-pp"]


def test_a_state_that_is_passed_through_in_one_frame_counts():
    assert "car-space-dc-ec-po" in chains(video(car(range(0, 90))), "rcc8")


def test_a_chain_belongs_to_the_clip_that_shows_its_changes():
    listed = find_chains(video(car(np.linspace(0, 125, 60))), clips=2)
    assert listed == [
        ["car-space-dc-po", "space-car-dc-po"],
        ["car-space-po-pp", "space-car-po-ppi"],
    ]


@pytest.mark.parametrize("where", [[0], [30], [30, 31], [10, 12, 40], [59]])
@pytest.mark.parametrize("fault", [car([120]), np.nan])
def test_a_flicker_or_a_lost_box_is_no_chain(where, fault):
    boxes = car([0] * 60)
    boxes[where] = fault
    assert chains(video(boxes), ",".join(CALCULI)) == []


@pytest.mark.parametrize("seed", range(5))
def test_jitter_on_a_boundary_is_no_chain(seed):
    boxes = car([50] * 400) + np.random.default_rng(seed).uniform(-2, 2, (400, 4))
    assert chains(video(boxes), "rcc4,motion,qtc,growth") == []


def test_a_long_absence_is_seen_and_does_not_break_a_chain():
    boxes = car([*np.linspace(-200, 0, 20), *[np.nan] * 60, *[120] * 20])
    assert chains(video(boxes)) == ["car-space-dc-pp"]
    assert "car-seen-unseen-seen" in chains(video(boxes), "sight")


@pytest.mark.parametrize(
    ("types", "text"),
    [
        (("hand", "cup"), "hand-cup-dc-po"),
        (("hand", "medicine-box"), "hand-medicine-box-dc-po"),
        (("hand", "dining table"), "hand-dining table-dc-po"),
        (("po", "pp"), "po-pp-dc-po"),
        (("a", "b-c"), '"a"-"b-c"-dc-po'),
        (("a-b", "c"), '"a-b"-"c"-dc-po'),
        (('5" nail', "-é"), '"5\\" nail"-"-é"-dc-po'),
    ],
)
def test_notation_reads_back(types, text):
    known, pattern = {*types, "a", "c", "a-b", "b-c"}, Pattern(types, ("dc", "po"), "rcc4")
    assert write_chain(pattern, known) == text
    assert parse_chain(text, known) == pattern


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("hand--dc", r"hand--dc\n {7}\^"),
        ("hand-cup-", r"hand-cup-\n {11}\^"),
        ("hand-cup-held", "states of one calculus"),
        ("hand-medicine-box-dc-po", 'Write "hand"-"medicine-box"-dc-po or'),
    ],
)
def test_bad_notation_says_why(text, message):
    with pytest.raises(HybridError, match=message):
        parse_chain(text)


STOPS = {"dc": 0, "po": 80, "pp": 130}


@pytest.mark.parametrize("noise", [0, 1])
@pytest.mark.parametrize("story", ["dc po", "dc po pp", "dc po dc", "dc po pp po dc"])
def test_jumps_from_state_to_state_are_not_taken_for_jitter(story, noise):
    states, random = story.split(), np.random.default_rng(0)
    for frames in range(3 if noise else 1, 9):
        boxes = car(np.repeat([STOPS[state] for state in states], frames))
        boxes += random.integers(-noise, noise + 1, boxes.shape)
        assert f"car-space-{'-'.join(states)}" in chains(video(boxes), shortest=len(states))


@pytest.mark.parametrize("noise", [0, 0.5])
def test_a_swift_crossing_and_a_swift_turn_count_though_they_last_two_frames(noise):
    jitter = np.random.default_rng(0).normal(0, noise, (40, 4))
    gate = np.array([305.0, 0, 312, 200])
    assert "car-space-dc-po-dc" in chains(video(car(range(0, 1200, 30)) + jitter, fixed=gate))
    there_and_back = [*range(-510, 61, 30), *range(60, -511, -30)]
    assert "car-space-dc-po-dc" in chains(video(car(there_and_back) + jitter))


def test_an_arrival_and_a_departure_near_the_ends_of_a_clip_are_seen():
    boxes = car([np.nan] * 4 + [*np.linspace(0, 20, 52)] + [np.nan] * 4)
    assert "car-unseen-seen-unseen" in chains(video(boxes), "sight")
    assert "car-appear-disappear" in chains(video(boxes), "presence")
