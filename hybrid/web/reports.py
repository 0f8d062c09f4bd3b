"""Self-contained pages: pictures and style are inside, and there is no script."""

import base64
import hashlib
from collections import Counter
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from hybrid.errors import HybridError
from hybrid.explain.audit.result import Audit
from hybrid.explain.explanation import Explanation
from hybrid.files import StrPath, write_text
from hybrid.formats import outputs
from hybrid.formats.images import open_image
from hybrid.progress import track
from hybrid.web.figures import Figure, data_address
from hybrid.web.gallery import Item, Selection
from hybrid.web.pages import STATIC, render
from hybrid.web.portrait import describe, earlier_rules, exhibits, portraits
from hybrid.web.scores import Tally

PICTURE = 720
THUMBNAIL = 280
MANY = 100
"""Beyond so many images, pictures are half the size, so that the page still opens quickly."""


def write_explanations(path: StrPath, explanations: Sequence[Explanation]) -> None:
    """Each image beside its sentence and any interventions that have been run."""
    side = PICTURE if len(explanations) <= MANY else PICTURE // 2
    cases = []
    for explanation in track(explanations, "Writing the report"):
        image = explanation.pixels()
        figure = Figure(explanation.scene, explanation.scene.size or image.size)
        name = str(explanation.image) if isinstance(explanation.image, Path) else "An image"
        sentences = figure.reason(explanation)
        cases.append((explanation, name, figure, sentences, data_address(image, side)))
    reasons = [(e.prediction, e.text if e.rules else "No rule fits.") for e in explanations]
    firsts = {reason: number for number, reason in reversed(list(enumerate(reasons, 1)))}
    summary = [(*reason, n, firsts[reason]) for reason, n in Counter(reasons).most_common()]
    model = explanations[0].explainer.model if explanations else None
    values: dict[str, Any] = {
        "cases": cases,
        "summary": summary,
        "side": side // 2,
        "describe": describe,
    }
    name = model.name if model else ""
    write_report(path, "explanations.html", model=name, classifier=model, **values)


def write_audit(path: StrPath, audit: Audit) -> None:
    """What the model is, what is suspect, and what it looks at for each class."""
    write_report(path, "audit.html", model=audit.model, **audit_values(audit))


def audit_values(audit: Audit) -> dict[str, Any]:
    """What the templates need to show an audit with no server behind it."""
    reference, model = audit.reference, audit.classifier
    rows = zip(reference.paths, reference.scenes, reference.scores, strict=True)
    items = [Item.of(n, *row, truth=reference.truths[n]) for n, row in enumerate(rows)]
    return standalone() | {
        "audit": audit,
        "classifier": model,
        "items": items,
        "exhibits": list(exhibits(items, audit)),
        "portraits": portraits(items, audit),
        "tally": Tally(items, reference.predictions),
        "earlier": reference.say(earlier_rules(model), audit.style) if model else "",
    }


def standalone() -> dict[str, Any]:
    """The values with which shared templates embed their pictures, and link to nothing."""

    @cache
    def thumbnail(path: Path) -> str:
        try:
            return data_address(open_image(path), THUMBNAIL)
        except HybridError:  # It has gone since it was read, which should not cost the report.
            return ""

    return {
        "live": False,
        "describe": describe,
        "selection": Selection(),
        "source": lambda item: thumbnail(item.path),
    }


def style_sheet(*further: str) -> str:
    """That of every report, followed by the `further` ones."""
    sheets = ("base.css", "findings.css", "report.css", *further)
    return "".join((STATIC / name).read_text("utf-8") for name in sheets)


def write_report(path: StrPath, template: str, styles: Sequence[str] = (), **values: Any) -> None:
    """One page, with the reports' style sheets and any further `styles` inside."""
    outputs.REPORT.check(path)
    style = style_sheet(*styles)
    digest = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    write_text(path, render(template, style=style, digest=digest, **values))
