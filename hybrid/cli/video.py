"""hybrid video chains, track, train, explain, evaluate, events and correct"""

import re
import sys
from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hybrid import video as api
from hybrid.cli.app import DetectorSpec, Json, LookFor, MinScore, Seed, app, group, show
from hybrid.errors import HybridError
from hybrid.files import atomic, decode
from hybrid.scene import MIN_SCORE
from hybrid.video import RATE

if TYPE_CHECKING:
    from hybrid.logic.rules import Rules
    from hybrid.video.evaluation import Evaluation
    from hybrid.video.recognisers.explanation import VideoExplanation

commands = group("Recognise, explain and find actions in video.")
app.add_typer(commands, name="video")

Input = Annotated[
    Path,
    typer.Argument(metavar="INPUT", help="A tracks file, MOT file, video file or video folder."),
]
Folder = Annotated[Path, typer.Argument(metavar="DIR", help="tracks.csv and videos.csv.")]
Calculi = Annotated[
    str | None,
    typer.Option(
        help="With commas between: rcc2, rcc3, rcc4, rcc5, rcc8, compass, starN, cdr, qdcN, gap, "
        "qtc, contact, size, motion, heading, growth, sight."
    ),
]
Clips = Annotated[int, typer.Option(help="Divide each video into this many equal clips.")]
Types = Annotated[
    str | None, typer.Option(help="For a MOT file: a CSV of track,type, or one type for all.")
]
Zones = Annotated[
    list[str] | None,
    typer.Option("--zones", "--zone", help="Fixed zones: a CSV, or TYPE=X1,Y1,X2,Y2. May repeat."),
]
Rate = Annotated[float, typer.Option(help="For a video file: the frames looked at each second.")]
MODEL = typer.Option(help="A folder from `video train` or `video correct`.")
METHODS = "default, paper, threshold or maximum"


@commands.command()
def chains(
    source: Input,
    calculi: Calculi = "rcc4",
    clips: Clips = 1,
    shortest: Annotated[int, typer.Option(min=1, help="The fewest states in a chain.")] = 2,
    longest: Annotated[
        int | None, typer.Option(min=1, max=50, help="The most states: 3, or --shortest if more.")
    ] = None,
    types: Types = None,
    zones: Zones = None,
    detector: DetectorSpec = None,
    look_for: LookFor = None,
    rate: Rate = RATE,
    min_score: MinScore = MIN_SCORE,
    as_json: Json = False,
) -> None:
    """List the relation chains in each clip of each video."""
    from hybrid.progress import track

    videos = _videos(source, types, zones, detector, look_for, rate, min_score)
    found = {
        video.id: api.find_chains(video, calculi, clips=clips, shortest=shortest, longest=longest)
        for video in track(videos, "Finding chains")
    }
    lines = [
        f"{name}{f', clip {number}' if clips > 1 else ''}: {', '.join(clip) or 'no chains'}"
        for name, listed in found.items()
        for number, clip in enumerate(listed, 1)
    ]
    show(found, "\n".join(lines), as_json)


@commands.command("track")
def save_tracks(
    source: Input,
    out: Annotated[Path, typer.Option(help="The tracks file to write.")],
    types: Types = None,
    zones: Zones = None,
    detector: DetectorSpec = None,
    look_for: LookFor = None,
    rate: Rate = RATE,
    min_score: MinScore = MIN_SCORE,
    as_json: Json = False,
) -> None:
    """Save the tracks of a video file or MOT file as a tracks file."""
    from hybrid.formats.tracks import write_tracks

    if out.suffix.lower() != ".csv" or out.resolve() == source.resolve():
        raise HybridError(f"{out}: name a new file that ends in .csv.")
    videos = _videos(source, types, zones, detector, look_for, rate, min_score)
    write_tracks(out, videos)
    tally = Counter(track.type for video in videos for track in video.tracks)
    listed = ", ".join(f"{count:,} {name}" for name, count in tally.most_common()) or "no tracks"
    show(
        {"out": str(out), "tracks": tally.total(), "types": tally},
        f"Wrote {out}: {listed}.",
        as_json,
    )


@commands.command()
def train(
    folder: Folder,
    out: Annotated[Path, typer.Option(help="The model folder to write.")],
    method: Annotated[str, typer.Option(help=f"{METHODS}.")] = "default",
    calculi: Calculi = None,
    clips: Clips = 1,
    segments: Annotated[
        bool, typer.Option("--segments", help="Learn the events of segments.csv, not whole videos.")
    ] = False,
    zones: Zones = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Learn to recognise the actions of labelled videos."""
    from hybrid.formats.videos import read_segments
    from hybrid.video.events.segments import cut_segments
    from hybrid.video.storage import check_destination

    check_destination(out)
    model = api.VideoExplainer(method, calculi=calculi, clips=clips, seed=seed)
    videos = api.load_videos(folder, zones=zones or ())
    if segments:
        videos = cut_segments(videos, read_segments(folder / "segments.csv"), seed)
    model.fit(videos).save(out)
    count = sum(video.label is not None for video in videos)
    show(
        {"out": str(out), "videos": count, "classes": model.classes},
        f"Wrote {out}, which learnt {', '.join(model.classes)} from {count:,} videos.",
        as_json,
    )


@commands.command()
def explain(
    source: Input,
    model: Annotated[Path, MODEL],
    top: Annotated[int, typer.Option(min=1, help="The chains to show for each clip.")] = 3,
    predictions: Annotated[
        Path | None, typer.Option(help="Explain another recogniser: a CSV of video,label.")
    ] = None,
    pictures: Annotated[
        Path | None, typer.Option(help="A folder for a timeline picture of each video.")
    ] = None,
    types: Types = None,
    zones: Zones = None,
    detector: DetectorSpec = None,
    look_for: LookFor = None,
    rate: Rate = RATE,
    min_score: MinScore = MIN_SCORE,
    as_json: Json = False,
) -> None:
    """Name each video's action, and say which chains decided it."""
    explainer = api.VideoExplainer.load(model)
    videos = _videos(source, types, zones, detector, look_for, rate, min_score)
    explanations = explainer.explain(videos, top=top, predictions=predictions)
    if pictures:
        _save_pictures(explanations, pictures)
    text = "\n\n".join(map(str, explanations))
    show([explanation.to_json() for explanation in explanations], text, as_json)


@commands.command()
def evaluate(
    folder: Folder,
    method: Annotated[str, typer.Option(help=f"{METHODS}; or all.")] = "default",
    calculi: Calculi = None,
    clips: Clips = 1,
    seeds: Annotated[int, typer.Option(min=1, max=100, help="Average this many seeds.")] = 3,
    model: Annotated[Path | None, typer.Option(help="Score this trained model instead.")] = None,
    as_json: Json = False,
) -> None:
    """Measure accuracy and explanations, leaving one group of videos out at a time."""
    from hybrid.video.model import METHODS

    if model and (method, calculi, clips) != ("default", None, 1):
        raise HybridError("A model brings its own method, calculi and clips. Leave those out.")
    results = [
        api.evaluate(folder, name, calculi=calculi, clips=clips, seeds=seeds, model=model)
        for name in (METHODS if method == "all" else [method])
    ]
    documents = [result.to_json() for result in results]
    show(documents if method == "all" else documents[0], _table(results), as_json)


@commands.command()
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
    types: Types = None,
    zones: Zones = None,
    detector: DetectorSpec = None,
    look_for: LookFor = None,
    rate: Rate = RATE,
    min_score: MinScore = MIN_SCORE,
    as_json: Json = False,
) -> None:
    """Find what happens in a long video, when, and between which tracks."""
    from hybrid.formats.videos import read_segments
    from hybrid.video.events.event import BACKGROUND
    from hybrid.video.events.ruled import chain_rules

    if [model, rules, chain].count(None) != 2:
        raise HybridError("Say what to look for with one of --rules, --model and --chain.")
    trained = None if model is None else api.VideoExplainer.load(model)
    typed: Rules | str | None = None if rules is None else _rules(rules)
    true = None if truth is None else read_segments(truth)
    videos = _videos(source, types, zones, detector, look_for, rate, min_score)
    if chain is not None:
        known = {name for video in videos for name in video.types}
        typed = chain_rules(api.parse_chain(chain, known), chain)
    skipped = [*BACKGROUND, *(ignore or ())]
    found = api.find_events(videos, rules=typed, model=trained, within=within, ignore=skipped)
    rates = {video.id: video.fps for video in videos}
    lines = [
        f"{f'{event.video}: ' if len(videos) > 1 else ''}frames {event.start}-{event.end}"
        f"{f' ({(event.start - 1) / fps:.1f} s)' if (fps := rates[event.video]) else ''}  "
        f"{event.action}  {', '.join(event.tracks)}  {event.probability:.0%}"
        for event in found
    ]
    show([asdict(event) for event in found], "\n".join(lines) or "No events.", as_json)
    if true is not None:
        score = api.score_events(found, [segment for segment in true if segment.video in rates])
        print(
            f"Precision {score.precision:.1%}, recall {score.recall:.1%}: {score.matched:,} of "
            f"{score.found:,} events found are among the {score.true:,} true ones.",
            file=sys.stderr,
        )


@commands.command()
def correct(
    rules: Annotated[str, typer.Argument(metavar="RULES", help="The edited rules.")],
    model: Annotated[Path, MODEL],
    reference: Annotated[Path, typer.Option(help="Videos on which to count the changes.")],
    out: Annotated[Path, typer.Option(help="The corrected model's folder.")],
    original: Annotated[
        str | None, typer.Option("--from", help="The rules before the edit: take only the changes.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Make a new model in which rules decide the actions that they name."""
    earlier = None if original is None else _rules(original)
    done = api.correct(_rules(rules), model, reference, original=earlier, out=out)
    judged = "" if done.fixed is None else f": {done.fixed:,} fixed and {done.broken:,} broken"
    show(
        {
            "out": str(out),
            "changed": done.changed,
            "fixed": done.fixed,
            "broken": done.broken,
            "changes": [asdict(change) for change in done.changes],
        },
        f"Wrote {out}. The action of {done.changed:,} reference videos changes{judged}.",
        as_json,
    )


def _videos(
    source: Path,
    types: str | None,
    zones: list[str] | None,
    detector: str | None,
    look_for: str | None,
    rate: float,
    min_score: float,
) -> list:
    options = {"detector": detector, "look_for": look_for, "rate": rate, "min_score": min_score}
    return api.load_videos(source, types=types, zones=zones or (), **options)


def _rules(spec: str) -> str:
    """The line break marks what was read as text, whatever it says."""
    return decode(sys.stdin.buffer.read(), "standard input") + "\n" if spec == "-" else spec


def _save_pictures(explanations: "list[VideoExplanation]", folder: Path) -> None:
    from hybrid.progress import track

    taken: Counter[str] = Counter()
    for explanation in track(explanations, "Drawing"):
        name = re.sub(r"[^\w-]", "_", explanation.video.id)[:80]
        taken[name.lower()] += 1
        again = f".{taken[name.lower()]}" if taken[name.lower()] > 1 else ""
        with atomic(folder / f"{name}{again}.png") as draft:
            explanation.picture().save(draft)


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
