"""A model for a stranger: what it is, what it looks at for each class, and the evidence."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from hybrid.explain.audit.findings import EXPECTED, SHORTCUT, Finding
from hybrid.explain.audit.result import Audit
from hybrid.explain.editing import unlayered
from hybrid.explain.experiment.cues import BACKGROUND
from hybrid.explain.experiment.dependence import Case
from hybrid.explain.experiment.sample import share
from hybrid.explain.reference import Reference
from hybrid.formats.images import upright_size
from hybrid.logic.facts import ground
from hybrid.logic.rules import Rules
from hybrid.perception.classifiers import Classifier
from hybrid.perception.classifiers.function import FunctionClassifier
from hybrid.perception.classifiers.onnx import OnnxClassifier
from hybrid.perception.classifiers.stored import StoredClassifier
from hybrid.scene import Scene
from hybrid.statistics import spaced
from hybrid.web.figures import Figure, Span
from hybrid.web.gallery import Item

MOST_CLASSES = 12
PICTURES = 5
MOST_WORDS = 3
MOST_CASES = 3
_FORMS = {
    StoredClassifier: "a table of stored predictions",
    OnnxClassifier: "an ONNX network",
    FunctionClassifier: "a Python function",
}


def describe(model: Classifier) -> str:
    """What kind of thing a model is, as in "a PyTorch network (resnet18)"."""
    base, layer = unlayered(model)
    if layer:
        return f"a layer of rules over {describe(base)}"
    if inner := getattr(base, "inner", None):
        return f"a wrapper around {describe(inner)}"
    if hasattr(base, "architecture"):
        name = base.architecture and base.architecture.name
        return f"a PyTorch network ({name})" if name else "a PyTorch network"
    return next((text for form, text in _FORMS.items() if isinstance(base, form)), "a classifier")


def earlier_rules(model: Classifier) -> Rules:
    """What a corrected model has been told."""
    base, layer = unlayered(model)
    ignored = getattr(base, "ignored", ())
    return layer.rules + Rules.ignoring(*ignored) if ignored else layer.rules


@dataclass(frozen=True)
class Portrait:
    """One class, as the model sees it."""

    name: str
    count: int
    """The images that the model gives it."""
    sentences: list[list[Span]]
    """Its rules. The first is linked to the figures."""
    words: list[Span]
    """For a class whose rule points at nothing, what goes with it, linked in the same way."""
    figures: list[tuple[Item, Figure]]


def portraits(items: Sequence[Item], audit: Audit | None) -> list[Portrait]:
    """The commonest classes; with no audit yet, only their images."""
    counts = Counter(item.prediction for item in items).most_common(MOST_CLASSES)
    return [
        _portrait(name, [item for item in items if item.prediction == name], audit)
        for name, _ in sorted(counts, key=lambda entry: entry[0].casefold())
    ]


def _portrait(name: str, items: Sequence[Item], audit: Audit | None) -> Portrait:
    present = (items[at] for at in spaced(range(len(items)), 6 * PICTURES))
    figures = [
        (item, Figure(item.scene, item.scene.size or upright_size(item.path)))
        for item in present
        if item.path.is_file()
    ]
    if audit is None or not figures:
        return Portrait(name, len(items), [], [], figures[:PICTURES])
    reference, style = audit.reference, audit.style
    rules = [r.knowing(reference.vocabulary) for r in audit.rules or () if name in r.classes]
    sentences = [[Span(rule.say(style))] for rule in rules]
    if rules:
        program = reference.runnable(rules[0])
        grounded = [(pair, ground(program, 0, pair[0].scene)) for pair in figures]
        shown = [(pair, found) for pair, found in grounded if not found.unmet][:PICTURES]
        spans = [pair[1].sentence(rules[0], 0, style, found.parts) for pair, found in shown]
        if any(len(one) > 1 for one in spans):
            sentences[0] = max(spans, key=len)
            return Portrait(name, len(items), sentences, [], [pair for pair, _ in shown])
    seen = reference.seen
    types = seen.types_with(seen.said == name)[:MOST_WORDS] if name in reference.classes else []
    words = [Span(word.replace("_", " "), link) for link, word in enumerate(types)]
    figures.sort(key=lambda pair: -len({part.type for part in pair[0].scene.objects} & {*types}))
    for item, figure in figures[:PICTURES]:
        for link, word in enumerate(types):
            figure.link([part for part in item.scene.objects if part.type == word], link)
    return Portrait(name, len(items), sentences, words, figures[:PICTURES])


@dataclass(frozen=True)
class Exhibit:
    """A finding, with its pictures."""

    number: int
    """Its place among the audit's findings."""
    finding: Finding
    cases: list[tuple[Item, Case]]
    """Images, and altered copies whose answers differ."""
    examples: list[Item]
    """For a finding that has no such pairs."""


def exhibits(items: Sequence[Item], audit: Audit) -> Iterator[Exhibit]:
    """Shortcuts first, and last what is only to be expected."""
    places = {item.path: item for item in items}
    ranked = sorted(
        enumerate(audit.findings), key=lambda f: (f[1].kind != SHORTCUT, f[1].kind == EXPECTED)
    )
    for number, finding in ranked:
        present = [case for case in finding.cases if items[case.index].path.is_file()]
        if finding.trait == BACKGROUND:  # A reader must see that the subject is still there.
            present.sort(key=lambda case: -_subject(items[case.index].scene, audit.reference))
        cases = [(items[case.index], case) for case in _each_way(present)[:MOST_CASES]]
        examples = [] if cases else [places[p] for p in finding.examples if p.is_file()]
        yield Exhibit(number, finding, cases, examples)


def _each_way(cases: Sequence[Case]) -> list[Case]:
    """The cases, with each answer that they turn to taking its turn."""
    answers = dict.fromkeys(case.prediction for case in cases)
    ways = [[case for case in cases if case.prediction == answer] for answer in answers]
    return [case for row in zip_longest(*ways) for case in row if case]


def _subject(scene: Scene, reference: Reference) -> float:
    """The share of the image that its subject covers."""
    return sum(share(p, scene) for p in scene.objects if p.type not in reference.background)
