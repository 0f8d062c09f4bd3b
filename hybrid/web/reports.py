"""Self-contained pages: pictures and style are inside, and there is no script."""

import base64
import hashlib
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hybrid.explain.explanation import Explanation
from hybrid.files import StrPath, write_text
from hybrid.formats import outputs
from hybrid.formats.images import open_image
from hybrid.progress import track
from hybrid.web.figures import Figure, data_address
from hybrid.web.pages import STATIC, render

if TYPE_CHECKING:
    from hybrid.explain.audit.result import Audit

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
    model = explanations[0].explainer.model.name if explanations else ""
    write_report(path, "explanations.html", model=model, cases=cases, summary=summary)


def write_audit(path: StrPath, audit: "Audit") -> None:
    """The model as rules, and each finding with its counts and example images."""
    reference = audit.reference
    places = {image: index for index, image in enumerate(reference.paths)}
    examples = {
        image: (
            data_address(open_image(image), THUMBNAIL),
            reference.predictions[places[image]],
            reference.truths[places[image]],
        )
        for finding in audit.findings
        for image in finding.examples
    }
    write_report(path, "audit.html", model=audit.model, audit=audit, examples=examples)


def write_report(path: StrPath, template: str, styles: Sequence[str] = (), **values: Any) -> None:
    """One page, with the reports' style sheets and any further `styles` inside."""
    outputs.REPORT.check(path)
    sheets = ("base.css", "report.css", *styles)
    style = "".join((STATIC / name).read_text("utf-8") for name in sheets)
    digest = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    write_text(path, render(template, style=style, digest=digest, **values))
