"""A video's explanation: the chains that decided it, and the rule that they make."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from hybrid.logic.rules import Rules
from hybrid.tracks import Video
from hybrid.video.chains.calculi import calculus_of
from hybrid.video.chains.notation import write_chain
from hybrid.video.chains.poses import Timeline
from hybrid.video.chains.runs import Occurrence, find_runs, pattern_of
from hybrid.video.chains.stories import LATER, Link, Story, rule_of
from hybrid.video.recognisers.observation import Observation, Salient

if TYPE_CHECKING:
    from PIL.Image import Image

TOP = 3
"""The chains shown for each clip, unless the user says otherwise."""
SPOKEN = 3
"""The most chains in a sentence."""
MINOR = 0.25
"""A chain that counted for less than this share of the first goes unsaid."""


@dataclass(frozen=True)
class Reason:
    """A chain that counted, between `tracks`, from frame `start` to frame `end`."""

    chain: str
    saliency: float
    clip: int
    tracks: tuple[str, ...]
    start: int
    end: int
    occurrence: Occurrence = field(repr=False, compare=False)

    @classmethod
    def of(cls, timeline: Timeline, chain: Occurrence, saliency: float, clip: int) -> "Reason":
        video = timeline.video
        tracks = tuple(video.tracks[i].id for i in dict.fromkeys((chain.subject, chain.object)))
        start, end = timeline.frames[[chain.start, chain.end]].tolist()
        text = write_chain(pattern_of(video, chain), video.types)
        return cls(text, saliency, clip, tracks, start, end, chain)

    @property
    def place(self) -> str:
        return f"{', '.join(self.tracks)}, frames {self.start}-{self.end}"

    def to_json(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "occurrence"}


@dataclass(frozen=True)
class VideoExplanation:
    """Why a video has its class. `rules` hold in the video; None where no chain speaks for it."""

    video: Video = field(repr=False)
    prediction: str
    probability: float
    reasons: tuple[Reason, ...]
    """The top chains of each clip, in order of clip and then of saliency."""
    rules: Rules | None
    own_prediction: str | None
    """Our own model's class, if there is one; it may differ from another recogniser's."""

    @property
    def chains(self) -> list[str]:
        return [reason.chain for reason in self.reasons]

    @property
    def agrees(self) -> bool | None:
        return None if self.own_prediction is None else self.prediction == self.own_prediction

    @property
    def text(self) -> str:
        if self.rules is None:
            return f"No chain in this video speaks for {self.prediction}."
        return self.rules.text

    def picture(self) -> "Image":
        """Key frames with the objects outlined, above a timeline of the top chains."""
        from hybrid.video.recognisers.picture import draw_explanation

        return draw_explanation(self)

    def _repr_png_(self) -> bytes | None:
        return self.picture()._repr_png_()

    @property
    def title(self) -> str:
        return f"{self.video.id}: {self.prediction} ({self.probability:.0%})"

    @property
    def details(self) -> list[str]:
        """The lines that follow the sentence."""
        clipped = any(reason.clip for reason in self.reasons)
        return [
            f"{r.saliency:6.2f}  {r.chain}  ({f'clip {r.clip + 1}, ' * clipped}{r.place})"
            for r in self.reasons
        ]

    def __str__(self) -> str:
        dissent = [f"We disagree: this model sees {self.own_prediction}."] * (self.agrees is False)
        return "\n  ".join([self.title, *dissent, self.text, *self.details])

    def to_json(self) -> dict[str, Any]:
        return {
            "video": self.video.id,
            "prediction": self.prediction,
            "probability": self.probability,
            "chains": self.chains,
            "text": self.text,
            "lpad": self.rules.lpad if self.rules else None,
            "reasons": [reason.to_json() for reason in self.reasons],
            "own_prediction": self.own_prediction,
            "agrees": self.agrees,
        }


def ranked(chains: Sequence[Salient]) -> list[Salient]:
    """The most salient first; of equals, the longer."""
    return sorted(chains, key=lambda c: (-round(c.score, 6), -len(c.pattern.states), c.pattern))


def top_reasons(seen: Observation, chains: Sequence[Salient], top: int) -> tuple[Reason, ...]:
    """The `top` chains of each clip that spoke for the class, each at one of its occurrences."""
    clips: list[list[Reason]] = [[] for _ in range(seen.clips)]
    involved: set[int] = set()

    def appeal(chain: Occurrence) -> tuple[bool, int, int, float]:
        pair = chain.subject, chain.object
        lasts = chain.end - chain.start if len(chain.states) == 1 else 0
        shared = len(involved.intersection(pair))
        return pair in seen.meeting, shared, lasts, seen.travel[[*pair]].sum()

    for clip, _, score, numbers in ranked(chains):
        if score > 0 and len(clips[clip]) < top:
            chain = seen.mover_first(max((seen.occurrences[i] for i in numbers), key=appeal))
            involved |= {chain.subject, chain.object}
            clips[clip].append(Reason.of(seen.timeline, chain, score, clip))
    return tuple(reason for clip in clips for reason in clip)


def rule_for(timeline: Timeline, label: str, reasons: Sequence[Reason]) -> Rules | None:
    """The strongest reasons as a rule, which both `check` and `video events` find in the video."""
    spoken = _spoken(timeline, sorted(reasons, key=lambda reason: -reason.saliency))
    if not spoken:
        return None
    # A bare "and" reads as "meanwhile", so any other state takes its place in the story.
    meanwhile = [c for c in spoken if all(_lasts_through(c, other) for other in spoken)]
    story = sorted((c for c in spoken if c not in meanwhile), key=lambda chain: chain.start)
    spoken = [*story, *meanwhile]
    parts = list(dict.fromkeys(i for chain in spoken for i in (chain.subject, chain.object)))
    links = []
    for before, chain in zip([None, *spoken], spoken, strict=False):
        later = before is not None and chain in story and _precedes(before, chain)
        roles = (parts.index(chain.subject), parts.index(chain.object))[: chain.calculus.arity]
        links.append(Link(pattern_of(timeline.video, chain), roles, LATER if later else None))
    return rule_of(label, [Story(tuple(links)).of_different_tracks])


def _spoken(timeline: Timeline, reasons: Sequence[Reason]) -> list[Occurrence]:
    strong = [r.occurrence for r in reasons if r.saliency >= MINOR * reasons[0].saliency]
    true = [said for chain in strong[: 3 * SPOKEN] if (said := _as_read(timeline, chain))]
    spoken: list[Occurrence] = []
    for chain in true:
        if len(spoken) < SPOKEN and not any(_implies(other, chain) for other in spoken):
            spoken = [*(other for other in spoken if not _implies(chain, other)), chain]
    return spoken


def _as_read(timeline: Timeline, chain: Occurrence) -> Occurrence | None:
    """A rule reads RCC-8's dc-po in RCC-4, so such a chain is sought again, as the rule will."""
    calculus = calculus_of(chain.states) or chain.calculus
    if calculus is chain.calculus:
        return chain
    (runs,) = find_runs(timeline, [calculus], [(chain.subject, chain.object)])
    return min(runs.find(chain.states), key=lambda c: abs(c.start - chain.start), default=None)


def _lasts_through(state: Occurrence, other: Occurrence) -> bool:
    """Whether one chain is a state that holds all through a change, or along with another state."""
    if not state.lasting:
        return False
    if not other.lasting:
        return state.start <= other.start and other.end <= state.end
    return state.start <= other.end and other.start <= state.end


def _precedes(before: Occurrence, after: Occurrence) -> bool:
    changes = not (before.lasting or after.lasting)
    return (before.end if changes else before.start) < after.start


def _implies(whole: Occurrence, part: Occurrence) -> bool:
    """Whether one chain is a stretch of another, or a state that says it again in other words."""
    if whole[:3] == part[:3]:
        return any(
            whole.states[i : i + len(part.states)] == part.states for i in range(len(whole.states))
        )
    if not part.lasting or {*whole[:2]} != {*part[:2]}:
        return False
    alike = bool(whole.calculus.aspect) and whole.calculus.aspect == part.calculus.aspect
    return alike and (not whole.lasting or _lasts_through(whole, part))
