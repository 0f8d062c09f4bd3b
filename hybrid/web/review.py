"""One box of rules, perhaps beside an image and the model's reason for it."""

from dataclasses import dataclass, replace

from hybrid.errors import HybridError
from hybrid.explain.experiment.verdicts import Interventions
from hybrid.explain.explanation import Explanation
from hybrid.formats.images import upright_size
from hybrid.logic.facts import ground
from hybrid.logic.rules import STYLES, Rules
from hybrid.logic.syntax import RuleError
from hybrid.scene import Scene
from hybrid.web.figures import Figure, Link, Span, located, marked
from hybrid.web.gallery import Item
from hybrid.web.jobs import model_turn
from hybrid.web.workshop import Reading, Workshop

MOST_LINKED = 20
"""Rules after so many are counted, but not drawn at each keystroke."""


@dataclass(frozen=True)
class Review:
    """All that a page shows of one box, and of the image beside it."""

    item: Item | None
    explanation: Explanation | None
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


def review(workshop: Workshop, item: Item | None, name: str | None) -> Review:
    """For the class `name`, or else for the one that the explanation is about."""
    explanation, figure = None, Figure(Scene("none"), (1, 1))
    if item:
        explanation = workshop.explain(item.index)
        figure = Figure(item.scene, item.scene.size or upright_size(item.path))
    reason = list(explanation.rules or ()) if explanation else []
    if name is None:
        about = reason[explanation.focus].classes if explanation and reason else ()
        name = next(iter(about), item.prediction if item else "")
    suggestion = _suggestion(workshop, reason, name)
    offered = workshop.rules_in(suggestion)

    sentences = figure.reason(explanation) if explanation else []
    reading = workshop.read(name, workshop.drafts.read().sheet(name))
    shown = reading.sheet.text or suggestion
    rules = reading.rules if reading.sheet.text else offered
    marks, paraphrases, lacks = _linked(workshop, figure, shown, rules)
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
        lacks if item else [],
        can_adopt,
    )


def tested(workshop: Workshop, item: Item, name: str | None) -> tuple[Explanation, Interventions]:
    """The person's rules for the class `name`, or else the model's, tested on the model."""
    if not (explanation := workshop.explain(item.index)):
        raise HybridError("Tests need the audit, which has not finished.")
    with model_turn:
        if name is not None:
            reading = workshop.read(name, workshop.drafts.read().sheet(name))
            if not reading.rules.classes:
                raise HybridError("There is no finished rule here to test.")
            bare = replace(explanation, scene=item.scene, rules=None)
            explanation = bare.edit(reading.rules, new_words=workshop.new_words)
        return explanation, explanation.interventions


def _suggestion(workshop: Workshop, reason: list[Rules], name: str) -> str:
    """A corrected model's own rules for the class, or else those that were learned from it."""
    rules = [rule for rule in workshop.earlier if name in rule.classes]
    rules = rules or [rule for rule in reason if name in rule.classes]
    offered = sum(rules, Rules()).given(workshop.explainer.background)
    texts = workshop.say(offered), offered.knowing(None).say(workshop.explainer.style)
    # A rule about one image alone may name regions that no other image has.
    return next((text for text in texts if workshop.rules_in(text)), "")


def _linked(
    workshop: Workshop, figure: Figure, text: str, rules: Rules
) -> tuple[list[Span], list[list[Span]], list[str]]:
    """`text` with the phrases linked of the rules that hold, or else of the closest one."""
    singles = list(rules.knowing(workshop.vocabulary))[:MOST_LINKED]
    program = workshop.explainer.reference.runnable(rules)
    groundings = [ground(program, position, figure.scene) for position in range(len(singles))]
    deciding = [position for position, rule in enumerate(singles) if rule.classes]
    linked = [position for position in deciding if not groundings[position].unmet]
    lacks = []
    if deciding and not linked and len(singles) == len(rules):
        linked = [min(deciding, key=lambda position: len(groundings[position].unmet))]
        unmet = set(groundings[linked[0]].unmet)
        (conditions,) = singles[linked[0]].conditions()
        lacks = [c.text for c in conditions if unmet.intersection(c.positions)]

    links: list[Link] = []
    paraphrases, done = [], 0
    styles = list(dict.fromkeys([workshop.explainer.style, *STYLES]))
    for position, rule in enumerate(singles):
        groups = groundings[position].parts if position in linked else ()
        # The grammar knows where the phrases are only in sentences that it would say itself.
        style = next((s for s in styles if located([Span(rule.say(s))], text, done)), styles[0])
        spans = figure.sentence(rule, 0, style, groups)
        if found := located(spans, text, done):
            done, more = found
            links += more
        else:
            paraphrases.append(spans)
    return marked(text, links), paraphrases, lacks
