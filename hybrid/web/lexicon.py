"""What the page of words says about each word."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from hybrid.explain.audit.findings import SHORTCUT
from hybrid.logic.rules import Rules
from hybrid.logic.vocabulary import names_used
from hybrid.perception.discovery import Words
from hybrid.statistics import Rate, spaced
from hybrid.web.figures import Figure
from hybrid.web.gallery import Item
from hybrid.web.weighing import Weight
from hybrid.web.workshop import Outcome, Workshop

PICTURES = 4
MOST_CLASSES = 4


@dataclass(frozen=True)
class Entry:
    """One word."""

    name: str
    background: bool | None
    """None where nothing tells the subject from the background."""
    groups: list[str]
    """What discovery called the kinds of region that have this name."""
    images: int
    figures: list[tuple[Item, Figure]]
    classes: list[tuple[str, Rate, Weight | None]]
    """For those that it counts for most: how many of their images have it, and what it does."""
    used: bool
    """Whether the draft names it."""
    suspect: bool
    """Whether a shortcut is about it."""

    @property
    def weight(self) -> float:
        """Roughly, how much any class depends on it."""
        return round(max([0.0, *(weight.fall for *_, weight in self.classes if weight)]), 1)


def entries(
    workshop: Workshop,
    outcome: Outcome,
    words: Words | None,
    weights: Mapping[tuple[str, str], Weight],
) -> list[Entry]:
    """The words that the model depends on first, and then the commonest."""
    having: defaultdict[str, list[Item]] = defaultdict(list)
    for item in workshop.items:
        for name in {part.type for part in item.scene.objects}:
            having[name].append(item)
    roles = {word.name: word.background for word in workshop.explainer.reference.words}
    sizes = Counter(item.prediction for item in workshop.items)
    used = {word for kind, word in names_used(outcome.rules) if kind == "type"}
    findings = workshop.audit.findings if workshop.audit else ()
    suspect = {
        word
        for finding in findings
        if finding.kind == SHORTCUT
        for _, word in names_used(finding.rules or Rules())
        if word in finding.words
    }

    def entry(name: str) -> Entry:
        items = having[name]
        counts = Counter(item.prediction for item in items)
        rows = [(c, Rate(n, sizes[c]), weights.get((name, c))) for c, n in counts.items()]
        rows.sort(key=lambda row: (-round(row[2].fall, 1) if row[2] else 0, -row[1].value))
        groups = (
            [g.found_as for g in words.groups if g.word and g.word.name == name] if words else []
        )
        figures = [_figure(items[at], name) for at in spaced(range(len(items)), PICTURES)]
        facts = rows[:MOST_CLASSES], name in used, name in suspect
        return Entry(name, roles.get(name), groups, len(items), figures, *facts)

    found = map(entry, {*having, *(word.name for word in (words.words if words else ()))})
    return sorted(found, key=lambda one: (not one.suspect, -one.weight, -one.images, one.name))


def _figure(item: Item, name: str) -> tuple[Item, Figure]:
    figure = Figure(item.scene, item.scene.size or (1, 1))
    figure.link([part for part in item.scene.objects if part.type == name and item.scene.size])
    return item, figure
