"""hybrid video chains, track, train, explain, audit, evaluate, events and correct"""

import re
import sys
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import typer

from hybrid import video as api
from hybrid.cli import outputs
from hybrid.cli.app import DetectorSpec, Json, LookFor, Seed, app, group, show
from hybrid.cli.model_options import option_group
from hybrid.errors import HybridError
from hybrid.scene import MIN_SCORE
from hybrid.video import RATE

if TYPE_CHECKING:
    from hybrid.logic.rules import Rules
    from hybrid.video.evaluation import Evaluation
    from hybrid.video.events.event import Event
    from hybrid.video.model import VideoExplainer
    from hybrid.video.recognisers.explanation import VideoExplanation

commands = group("Recognise, explain and find actions in video.")
app.add_typer(commands, name="video")

Keywords = dict[str, Any]
Input = Annotated[
    Path,
    typer.Argument(metavar="INPUT", help="A tracks file, MOT file, video file or video folder."),
]
Folder = Annotated[Path, typer.Argument(metavar="DIR", help="tracks.csv and videos.csv.")]
Calculi = Annotated[
    str | None,
    typer.Option(
        help="With commas between: rcc2, rcc3, rcc4, rcc5, rcc8, compass, starN, cdr, qdcN, gap, "
        "qtc, contact, size, entry, motion, heading, growth, sight, presence, speed."
    ),
]
Clips = Annotated[int, typer.Option(help="Divide each video into this many equal clips.")]
Recogniser = Annotated[
    str | None,
    typer.Option(
        "--model",
        help="A folder from `video train`; or your own recogniser: file.py:name, a function of "
        "`tracks` or of `frames`, torchvision:NAME, hf:NAME, or a checkpoint with --arch.",
    ),
]
Predictions = Annotated[
    Path | None, typer.Option(help="Another recogniser's answers: a CSV of video,label.")
]
Report = Annotated[
    Path | None, typer.Option(help="Write a page with a timeline and key frames."), outputs.REPORT
]
MODEL = typer.Option(help="A folder from `video train` or `video correct`.")
METHODS = "default, paper, threshold or maximum"

_ZONES = typer.Option("--zones", "--zone", help="A CSV of zones, or TYPE=X1,Y1,X2,Y2. May repeat.")
_SCORE = typer.Option(min=0, max=1, help=f"Leave out detections that score less ({MIN_SCORE}).")
with_reading = option_group(
    "reading",
    {
        "types": (str, "A CSV of track,type; one type for all; or classes, as 0=person,2=car."),
        "zones": (Annotated[list[str] | None, _ZONES], ""),
        "fps": (float, "The frame rate of tracks that state no times."),
        "detector": (DetectorSpec, ""),
        "look_for": (LookFor, ""),
        "rate": (float, f"For a video file: the frames looked at each second ({RATE:g})."),
        "min_score": (Annotated[float | None, _SCORE], ""),
    },
)
"""The keywords of `load_videos`."""
with_loading = option_group(
    "loading",
    {
        "arch": (str, "A checkpoint's architecture, such as r3d_18."),
        "classes": (str, 'The classes in the order of the outputs: "sit,run", or a file of them.'),
        "frames": (int, "The frames that your recogniser gets, spread evenly over each clip."),
    },
)
"""The keywords of `load_recogniser`."""


@commands.command()
@with_reading
def chains(
    source: Input,
    calculi: Calculi = "rcc4",
    clips: Clips = 1,
    shortest: Annotated[int, typer.Option(min=1, help="The fewest states in a chain.")] = 2,
    longest: Annotated[
        int | None, typer.Option(min=1, max=50, help="The most states: 3, or --shortest if more.")
    ] = None,
    as_json: Json = False,
    *,
    reading: Keywords,
) -> None:
    """List the relation chains in each clip of each video."""
    from hybrid.progress import track

    found = {
        video.id: api.find_chains(video, calculi, clips=clips, shortest=shortest, longest=longest)
        for video in track(api.load_videos(source, **reading), "Finding chains")
    }
    lines = [
        f"{name}{f', clip {number}' if clips > 1 else ''}: {', '.join(clip) or 'no chains'}"
        for name, listed in found.items()
        for number, clip in enumerate(listed, 1)
    ]
    show(found, "\n".join(lines), as_json)


@commands.command("track")
@with_reading
def save_tracks(
    source: Input,
    out: Annotated[Path, typer.Option(help="The tracks file to write."), outputs.TRACKS],
    as_json: Json = False,
    *,
    reading: Keywords,
) -> None:
    """Save the tracks of a video file or MOT file as a tracks file."""
    from hybrid.formats.tracks import write_tracks

    videos = api.load_videos(source, **reading)
    write_tracks(out, videos)
    tally = Counter(track.type for video in videos for track in video.tracks)
    listed = ", ".join(f"{count:,} {name}" for name, count in tally.most_common()) or "no tracks"
    show(
        {"out": str(out), "tracks": tally.total(), "types": tally},
        f"Wrote {out}: {listed}.",
        as_json,
    )


@commands.command()
@with_reading
def train(
    folder: Folder,
    out: Annotated[Path, typer.Option(help="The model folder to write."), outputs.FOLDER],
    method: Annotated[str, typer.Option(help=f"{METHODS}.")] = "default",
    calculi: Calculi = None,
    clips: Clips = 1,
    segments: Annotated[
        bool, typer.Option("--segments", help="Learn the events of segments.csv, not whole videos.")
    ] = False,
    seed: Seed = 0,
    as_json: Json = False,
    *,
    reading: Keywords,
) -> None:
    """Learn to recognise the actions of labelled videos, or when events start and end."""
    from hybrid.formats.names import file_in
    from hybrid.video.storage import EVENT_RULES, check_destination

    check_destination(out)
    model = api.VideoExplainer(method, calculi=calculi, clips=clips, seed=seed)
    videos = api.load_videos(folder, **reading)
    model.fit(videos, file_in(folder, "segments.csv") if segments else None).save(out)
    count = sum(segments or video.label is not None for video in videos)
    lines = [f"Wrote {out}, which learnt {', '.join(model.classes)} from {count:,} videos."]
    document = {"out": str(out), "videos": count, "classes": model.classes}
    if rules := model.event_rules:
        lines.append(
            f"The model weighs hundreds of chains. These few rules, in {out / EVENT_RULES}, also "
            f"find its events, if less well. Edit them, and give them to `video events --rules`."
            f"\n\n{rules}"
        )
        if not all(video.clock for video in videos):
            lines.append("\nWith --fps they can use durations, and give fewer false alarms.")
        document |= {"text": rules.text, "lpad": rules.lpad}
    show(document, "\n".join(lines), as_json)


@commands.command()
@with_reading
@with_loading
def explain(
    source: Input,
    model: Recogniser = None,
    predictions: Predictions = None,
    reference: Annotated[
        Path | None, typer.Option(help="Learn your recogniser's rules on these clips, not INPUT.")
    ] = None,
    top: Annotated[int, typer.Option(min=1, help="The chains to show for each clip.")] = 3,
    pictures: Annotated[
        Path | None,
        typer.Option(help="A folder for a timeline picture of each video."),
        outputs.PICTURES,
    ] = None,
    report: Report = None,
    seed: Seed = 0,
    as_json: Json = False,
    *,
    reading: Keywords,
    loading: Keywords,
) -> None:
    """Name each video's action, and say why: for a model of ours, or a recogniser of yours."""
    ours = _our_model(model, loading)
    if reference and (ours or predictions):
        raise HybridError("--reference goes with a recogniser of your own, given as --model.")
    if ours:
        found = ours.explain(api.load_videos(source, **reading), top=top, predictions=predictions)
    else:
        theirs = api.RecogniserExplainer(model, predictions=predictions, seed=seed, **loading)
        videos = api.load_videos(source, **reading)
        theirs.fit(api.load_videos(reference, **reading) if reference else videos)
        found = theirs.explain(videos if reference else None)
    if pictures:
        _save_pictures(found, pictures)
    if report:
        foreign = not ours or predictions is not None
        _write_report(report, [e.video for e in found], [_whole(e, foreign) for e in found])
    show([explanation.to_json() for explanation in found], "\n\n".join(map(str, found)), as_json)


@commands.command()
@with_reading
@with_loading
def audit(
    source: Input,
    model: Recogniser = None,
    predictions: Predictions = None,
    seed: Seed = 0,
    as_json: Json = False,
    *,
    reading: Keywords,
    loading: Keywords,
) -> None:
    """Say whether a recogniser reads the action or only the scene, and which rules it follows."""
    ours = _our_model(model, loading)
    tested = ours.as_function() if ours else model
    explainer = api.RecogniserExplainer(tested, predictions=predictions, seed=seed, **loading)
    found = explainer.fit(api.load_videos(source, **reading)).audit()
    show(found.to_json(), str(found), as_json)


@commands.command()
@with_reading
def evaluate(
    folder: Folder,
    method: Annotated[str, typer.Option(help=f"{METHODS}; or all.")] = "default",
    calculi: Calculi = None,
    clips: Clips = 1,
    seeds: Annotated[int, typer.Option(min=1, max=100, help="Average this many seeds.")] = 3,
    model: Annotated[Path | None, typer.Option(help="Score this trained model instead.")] = None,
    as_json: Json = False,
    *,
    reading: Keywords,
) -> None:
    """Measure accuracy and explanations, leaving one group of videos out at a time."""
    from hybrid.video.model import METHODS

    if model and (method, calculi, clips) != ("default", None, 1):
        raise HybridError("A model brings its own method, calculi and clips. Leave those out.")
    settings = {"calculi": calculi, "clips": clips, "seeds": seeds, "model": model}
    results = [
        api.evaluate(folder, name, **settings, **reading)
        for name in (METHODS if method == "all" else [method])
    ]
    documents = [result.to_json() for result in results]
    show(documents if method == "all" else documents[0], _table(results), as_json)


@commands.command()
@with_reading
def events(
    source: Input,
    model: Annotated[Path | None, MODEL] = None,
    rules: Annotated[
        str | None, typer.Option(help="A file of rules, - for standard input, or a sentence.")
    ] = None,
    chain: Annotated[
        str | None, typer.Option(help="Find one chain, such as hand-cup-dc-po.")
    ] = None,
    within: Annotated[
        int | None, typer.Option(min=1, help="Leave out events that last more frames.")
    ] = None,
    ignore: Annotated[
        list[str] | None, typer.Option(help="A class of the model that is no event. May repeat.")
    ] = None,
    truth: Annotated[
        Path | None, typer.Option(help="True events, as segments.csv, to score against.")
    ] = None,
    report: Report = None,
    as_json: Json = False,
    *,
    reading: Keywords,
) -> None:
    """Find what happens in a long video, when, and between which tracks."""
    from hybrid.formats.videos import read_segments
    from hybrid.logic.written import RulesText
    from hybrid.video.events.event import BACKGROUND
    from hybrid.video.events.ruled import chain_rules

    if [model, rules, chain].count(None) != 2:
        raise HybridError("Say what to look for with one of --rules, --model and --chain.")
    if ignore and model is None:
        raise HybridError("--ignore names a class of a --model.")
    # Tracking a video file takes minutes, so whatever can fail without it comes first.
    trained = None if model is None else api.VideoExplainer.load(model)
    typed: Rules | RulesText | None = None if rules is None else RulesText.of(rules)
    if truth and not truth.is_file():
        raise HybridError(f"{truth}: no such file.")
    videos = api.load_videos(source, **reading)
    true = None if truth is None else read_segments(truth, [video.id for video in videos])
    if chain is not None:
        known = {name for video in videos for name in video.types}
        typed = chain_rules(api.parse_chain(chain, known), chain)
    skipped = [*BACKGROUND, *(ignore or ())]
    found = api.find_events(videos, rules=typed, model=trained, within=within, ignore=skipped)
    if report:
        _write_report(report, videos, found)
    names = {(video.id, part.id): part.name for video in videos for part in video.tracks}
    told = (replace(e, tracks=tuple(names[e.video, name] for name in e.tracks)) for e in found)
    lines = [f"{event.video}: " * (len(videos) > 1) + str(event) for event in told]
    show([asdict(event) for event in found], "\n".join(lines) or "No events.", as_json)
    if true is not None:
        score = api.score_events(found, true, ignore=skipped)
        print(
            f"Precision {score.precision:.1%}, recall {score.recall:.1%}, F1 {score.f1:.2f}: "
            f"{score.matched:,} of {score.found:,} events found are among the {score.true:,} "
            "true ones.",
            file=sys.stderr,
        )


@commands.command()
@with_reading
def correct(
    rules: Annotated[str, typer.Argument(metavar="RULES", help="The edited rules.")],
    model: Annotated[Path, MODEL],
    reference: Annotated[Path, typer.Option(help="Videos on which to count the changes.")],
    out: Annotated[Path, typer.Option(help="The corrected model's folder."), outputs.FOLDER],
    original: Annotated[
        str | None, typer.Option("--from", help="The rules before the edit: take only the changes.")
    ] = None,
    new_word: Annotated[
        list[str] | None, typer.Option(help="A type or action that the videos lack. May repeat.")
    ] = None,
    as_json: Json = False,
    *,
    reading: Keywords,
) -> None:
    """Make a new model in which rules give the actions that they name."""
    videos = api.load_videos(reference, **reading)
    done = api.correct(rules, model, videos, original=original, out=out, new_words=new_word or ())
    show({"out": str(out), **done.to_json()}, f"Wrote {out}. {done}", as_json)


def _our_model(model: str | None, loading: Keywords) -> "VideoExplainer | None":
    """The model, if it is a folder from `video train`, and not another recogniser."""
    from hybrid.video.storage import DESCRIPTION

    if model is None or not Path(model, DESCRIPTION).is_file():
        return None
    if loading:
        raise HybridError(f"--{next(iter(loading))} does not apply to a model from `video train`.")
    return api.VideoExplainer.load(model)


class _Clip(NamedTuple):
    """An explained clip, as one event of a report."""

    video: str
    action: str
    start: int
    end: int
    tracks: tuple[str, ...]
    probability: float | None
    text: str


def _whole(explanation: "VideoExplanation", foreign: bool) -> _Clip:
    """Another recogniser's rule comes with its record. Its bare label has no probability."""
    video, tracks = explanation.video, (t for reason in explanation.reasons for t in reason.tracks)
    chance = None if foreign and explanation.probability == 1 else explanation.probability
    text = "\n".join([explanation.text, *explanation.details * foreign])
    about = tuple(dict.fromkeys(tracks)), chance, text
    return _Clip(video.id, explanation.prediction, video.first, video.last, *about)


def _write_report(path: Path, videos: Sequence[Any], found: "Sequence[Event | _Clip]") -> None:
    from hybrid.notes import note
    from hybrid.web.timeline import write_timeline

    write_timeline(path, videos, found)
    note(f"wrote {path}.")


def _save_pictures(explanations: "list[VideoExplanation]", folder: Path) -> None:
    from hybrid.formats.outputs import save_picture
    from hybrid.progress import track

    taken: Counter[str] = Counter()
    for explanation in track(explanations, "Drawing"):
        name = re.sub(r"[^\w-]", "_", explanation.video.id)[:80]
        taken[name.lower()] += 1
        again = f".{taken[name.lower()]}" if taken[name.lower()] > 1 else ""
        save_picture(explanation.picture(), folder / f"{name}{again}.png")


def _table(results: "list[Evaluation]") -> str:
    lines = ["method     accuracy  top-1 / 2 / 5       drop: top / random chain  seconds"]
    for result in results:
        tops = " / ".join(f"{100 * rate:.1f}" for rate in result.top.values()) or "-"
        drops = f"{100 * result.drop_top:.2f} / {100 * result.drop_random:.2f}"
        lines.append(
            f"{result.method:<10} {100 * result.accuracy:>8.1f}  {tops:<19} {drops:<25} "
            f"{result.seconds:>7.1f}"
        )
    return "\n".join([*lines, f"In percent, on {results[0].videos:,} videos."])
