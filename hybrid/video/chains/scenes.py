"""Videos as scenes: tracks are the parts, and chains are facts that rules can test."""

import difflib
import shlex
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace

from hybrid.errors import HybridError
from hybrid.files import StrPath
from hybrid.formats.mot import UNNAMED
from hybrid.logic.bridge import call
from hybrid.logic.rules import Rules
from hybrid.logic.vocabulary import UnknownWord, Vocabulary, names_used
from hybrid.logic.written import RulesText
from hybrid.notes import note, some
from hybrid.progress import track
from hybrid.scene import Chain, Part, Scene
from hybrid.tracks import Video
from hybrid.video.chains.calculi import (
    CALCULI,
    EVERYDAY,
    Calculus,
    calculus_of,
    find_calculi,
    find_calculus,
)
from hybrid.video.chains.notation import ANY, Pattern
from hybrid.video.chains.poses import Timeline
from hybrid.video.chains.runs import Occurrence, all_runs, find_runs, pairs_of
from hybrid.video.inputs.sources import Source, load_videos


def load_video_scenes(
    folder: Source, rules: Rules | None = None, *, calculi: str | Iterable[str] = EVERYDAY
) -> list[Scene]:
    """A folder as scenes, with the chains that `rules` mention, or else all of `calculi`."""
    listed = load_videos(folder)
    videos = track(listed, "Finding chains")
    if rules is not None:
        patterns = rule_patterns(rules.resolve(vocabulary_of(listed)))
        return [scene_for(video, patterns) for video in videos]
    chosen = find_calculi(calculi)
    return [as_scene(t, _every_chain(t, chosen)) for t in map(Timeline.of, videos)]


def rules_about(
    rules: Rules | RulesText | StrPath,
    videos: Iterable[Video],
    classes: Iterable[str] = (),
    *,
    new_words: Collection[str] | None = None,
) -> Rules:
    """Rules, a file of them or their text, with names spelt as the videos and classes do.

    A search may name a type that these videos lack. A correction gives `new_words`, and any other
    unknown type is then refused, as is a new class that is nearly a known one.
    """
    vocabulary = vocabulary_of(videos, classes)
    if not isinstance(rules, Rules):
        rules = (rules if isinstance(rules, RulesText) else RulesText.of(rules)).rules(vocabulary)
    rules = rules.resolve(vocabulary)
    for unknown in rules.unknown_words(vocabulary):
        if unknown.kind != "state" and unknown.word not in (new_words or ()):
            _report(unknown, new_words is not None, UNNAMED in vocabulary.types)
    started = {head.name for head in rules.heads if head.kind == "starts"}
    if loose := [h.name for h in rules.heads if h.kind == "ends" and h.name not in started]:
        raise HybridError(
            f"A rule ends {loose[0]}, but nothing starts {loose[0]}. Add a rule with "
            f'"then the action {loose[0]} starts".'
        )
    placed = {word for kind, word in names_used(rules) if kind == "relation"} - {"contain"}
    if fixed := sorted(placed & vocabulary.relations):
        note(
            f"{some(fixed)} compares where two tracks are on average, over the whole video. For a "
            'moment, say "is near", "overlaps", "is north of" or the like.'
        )
    return rules


def _report(unknown: UnknownWord, strict: bool, unnamed: bool) -> None:
    allow = f" If it is meant, add --new-word {shlex.quote(unknown.word)}."
    if unknown.kind == "type":
        lack = f'track has the type "{unknown.word}". {unknown.advice}'.rstrip()
        lack += " Say what the tracks are with --types." * unnamed
        if strict:
            raise HybridError(f"No {lack}{allow}")
        note(f"no {lack}")
    elif unknown.kind == "class":
        if strict and difflib.get_close_matches(unknown.word, [unknown.nearest or ""], cutoff=0.75):
            raise HybridError(f"{unknown}{allow}")
    else:
        raise HybridError(
            f'Tracks have no {unknown.kind} "{unknown.word}", so this rule could never hold. They '
            'have types, and states such as "is still", "runs" and "is near". Put a type of '
            "several words in quotes."
        )


def vocabulary_of(videos: Iterable[Video], classes: Iterable[str] = ()) -> Vocabulary:
    """The words that rules about these videos can use."""
    types = {name for video in videos for name in video.types}
    parts = tuple(Part(name, name, box=(0, 0, 1, 1)) for name in types)
    states = frozenset(state for calculus in CALCULI.values() for state in calculus.states)
    return replace(Vocabulary.of([Scene("", parts)], classes), states=states, timed=True)


def rule_patterns(rules: Rules) -> list[Pattern]:
    """The chains that rules mention, with ANY for a type that they leave open."""
    patterns = []
    for chain in call("api/video", "rule_chains", rules.term):
        states = tuple(chain["states"])
        calculus = calculus_of(states)
        if calculus is None:
            raise HybridError(
                f"No calculus has all the states of the chain {'-'.join(states)}. "
                'A chain stays within one calculus; join two chains with "later".'
            )
        types = tuple(name or ANY for name in chain["types"][: calculus.arity])
        patterns.append(Pattern(types, states, calculus.name))
    return patterns


def scene_for(video: Video, patterns: Sequence[Pattern]) -> Scene:
    """A video as a scene that has every occurrence of some chains."""
    timeline = Timeline.of(video)
    return as_scene(timeline, find_patterns(timeline, patterns))


def find_patterns(timeline: Timeline, patterns: Iterable[Pattern]) -> list[Occurrence]:
    """Every occurrence of some chains. Only the pairs and calculi that they name are worked out."""
    types = [track.type for track in timeline.video.tracks]
    by_calculus = defaultdict(list)
    for pattern in patterns:
        by_calculus[find_calculus(pattern.calculus)].append(pattern)
    found = []
    for calculus, own in by_calculus.items():
        fitting = {
            (a, b): {p.states for p in own if p.types[0] in (ANY, a) and p.types[-1] in (ANY, b)}
            for a in set(types)
            for b in set(types)
        }
        pairs = [
            (a, b) for a, b in pairs_of(timeline, calculus.arity) if fitting[types[a], types[b]]
        ]
        (runs,) = find_runs(timeline, [calculus], pairs)
        found += [
            chain
            for states in dict.fromkeys(pattern.states for pattern in own)
            for chain in runs.find(states)
            if states in fitting[types[chain.subject], types[chain.object]]
        ]
    return found


def as_scene(timeline: Timeline, chains: Iterable[Occurrence]) -> Scene:
    """The scene of these chains. A track's box is its median one."""
    video, (times, rate) = timeline.video, timeline.ticks
    ids = [track.id for track in video.tracks]
    parts = (
        Part(t.id, t.type, box=box) for t, box in zip(video.tracks, timeline.places, strict=True)
    )
    facts = (Chain(ids[c.subject], ids[c.object], c.states, int(times[c.start])) for c in chains)
    clock = {"fps": rate} if rate else {}
    return Scene(video.id, tuple(parts), video.label, chains=tuple(facts), properties=clock)


def _every_chain(timeline: Timeline, calculi: Sequence[Calculus]) -> Iterator[Occurrence]:
    """The chains of some calculi, each as rules read it: RCC-8's dc-po is left to RCC-4."""
    runs = all_runs(timeline, calculi)
    for found in runs:
        for chain in found.chains(found.useful_length):
            if calculus_of(chain.states) is found.calculus:
                yield chain
