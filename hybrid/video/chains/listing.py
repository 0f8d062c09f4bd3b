"""The chains of a video, clip by clip, in the paper's notation."""

from collections.abc import Iterable
from functools import cache, partial

from hybrid.errors import HybridError
from hybrid.video.chains.calculi import find_calculi
from hybrid.video.chains.notation import write_chain
from hybrid.video.chains.poses import Timeline
from hybrid.video.chains.runs import LENGTH, all_runs, check_clips, clips_of, pattern_of
from hybrid.video.inputs.sources import Source, load_videos


def find_chains(
    source: Source,
    calculi: str | Iterable[str] = "rcc4",
    *,
    clips: int = 1,
    shortest: int = 2,
    longest: int | None = None,
) -> list[list[str]]:
    """For each clip of one video, its chains of `shortest` to `longest` states, as they begin."""
    check_clips(clips)
    longest = max(LENGTH, shortest) if longest is None else longest
    if longest < shortest:
        raise HybridError(f"No chain has at least {shortest} states and at most {longest}.")
    videos = load_videos(source)
    if len(videos) != 1:
        raise HybridError(f"These are {len(videos):,} videos. Give each of load_videos in turn.")
    (video,) = videos
    timeline = Timeline.of(video)
    found = (c for runs in all_runs(timeline, find_calculi(calculi)) for c in runs.chains(longest))
    written = cache(partial(write_chain, known_types=video.types))
    listed: list[dict[str, None]] = [{} for _ in range(clips)]
    for chain in sorted(found, key=lambda chain: chain.start):
        if len(chain.states) >= shortest:
            for clip in clips_of(chain, clips, len(timeline.frames)):
                listed[clip][written(pattern_of(video, chain))] = None
    return [list(chains) for chains in listed]
