"""One image, with the model's reason and the person's rules for one class beside it."""

from dataclasses import dataclass

from hybrid.explain.explanation import Explanation
from hybrid.formats.images import upright_size
from hybrid.logic.facts import ground
from hybrid.logic.rules import STYLES, Rules
from hybrid.logic.syntax import RuleError
from hybrid.web.figures import Figure, Span
from hybrid.web.gallery import Item
from hybrid.web.workshop import Reading, Workshop

MOST_LINKED = 20
"""Rules after so many are counted, but not drawn at each keystroke."""


@dataclass(frozen=True)
class Review:
    """All that an image's page shows of one image and one class."""

    item: Item
    explanation: Explanation
    figure: Figure
    sentences: list[list[Span]]
    """The model's."""
    suggestion: str
    """The model's rules for the class, from which an edit starts."""
    reading: Reading
    shown: str
    """The text in the box: the person's, or else the suggestion."""
    marks: list[Span]
    """The same, with its phrases linked or its fault marked."""
    paraphrases: list[list[Span]]
    """Our English for the rules that were typed in other words."""
    lacks: list[str]
    """If none of the rules holds in this image, what the closest asks for in vain."""
    can_adopt: bool
    """Whether the suggestion says something that the person's rules neither say nor began as."""


def review(workshop: Workshop, item: Item, name: str | None) -> Review:
    """For the class `name`, or else for the one that the explanation is about."""
    explanation, explainer = workshop.explain(item.index), workshop.explainer
    reason = list(explanation.rules or Rules())
    if name is None:
        about = reason[explanation.focus].classes if reason else ()
        name = next(iter(about), explanation.prediction)
    offered = [rule for rule in reason if name in rule.classes]
    suggestion = "\n".join(
        rule.given(explainer.background).say(explainer.style) for rule in offered
    )

    figure = Figure(explanation.scene, explanation.scene.size or upright_size(item.path))
    sentences = figure.reason(explanation)
    reading = workshop.read(name, workshop.drafts.read().sheet(name))
    shown = reading.sheet.text or suggestion
    rules = reading.rules if reading.sheet.text else sum(offered, Rules())
    marks, paraphrases, lacks = _linked(workshop, figure, shown, rules.given(explainer.background))
    if isinstance(error := reading.error, RuleError):
        fault = Span(shown[error.start : error.end], faulty=True)
        marks = [Span(shown[: error.start]), fault, Span(shown[error.end :])]
    can_adopt = (
        bool(reading.sheet.text)
        and suggestion != reading.sheet.origin
        and any(not any(map(rule.equivalent, reading.rules)) for rule in offered)
    )
    return Review(
        item,
        explanation,
        figure,
        sentences,
        suggestion,
        reading,
        shown,
        marks,
        paraphrases,
        lacks,
        can_adopt,
    )


def _linked(
    workshop: Workshop, figure: Figure, text: str, rules: Rules
) -> tuple[list[Span], list[list[Span]], list[str]]:
    """`text` with the phrases linked of the rules that hold, or else of the closest one."""
    singles = list(rules)[:MOST_LINKED]
    program = workshop.explainer.reference.runnable(rules)
    groundings = [ground(program, position, figure.scene) for position in range(len(singles))]
    deciding = [position for position, rule in enumerate(singles) if rule.classes]
    linked = [position for position in deciding if not groundings[position].unmet]
    lacks = []
    if deciding and not linked and len(singles) == len(rules):
        linked = [min(deciding, key=lambda position: len(groundings[position].unmet))]
        unmet = set(groundings[linked[0]].unmet)
        (conditions,) = singles[linked[0]].conditions("brief")
        lacks = [c.text for c in conditions if unmet.intersection(c.positions)]

    marks, paraphrases, done = [], [], 0
    styles = list(dict.fromkeys([workshop.explainer.style, *STYLES]))
    for position, rule in enumerate(singles):
        groups = groundings[position].parts if position in linked else ()
        # The grammar knows where the phrases are only in sentences that it would say itself.
        style = next((style for style in styles if rule.say(style) in text[done:]), None)
        spans = figure.sentence(rule, 0, style or styles[0], groups)
        if style is None:
            paraphrases.append(spans)
            continue
        sentence = "".join(span.text for span in spans)
        start = text.index(sentence, done)
        marks += [Span(text[done:start]), *spans]
        done = start + len(sentence)
    return [*marks, Span(text[done:])], paraphrases, lacks
