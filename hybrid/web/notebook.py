"""Results as HTML for Jupyter, from the reports' own templates."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hybrid.logic.rules import Rules
from hybrid.scene import Scene
from hybrid.web.pages import render

if TYPE_CHECKING:
    from hybrid.explain.correction import Correction


def html(value: Any) -> str:
    """`Rules`, an `Audit` or a `Correction`."""
    if isinstance(value, Rules):  # These need none of the libraries that images do.
        return render("notebook/rules.html", rules=value)
    from hybrid.explain.audit.result import Audit
    from hybrid.web.reports import audit_values, standalone, style_sheet

    # Nested in one element, the style reaches nothing else in the notebook.
    style = re.sub(r"^(:root|body) \{", "& {", style_sheet(), flags=re.MULTILINE)
    if isinstance(value, Audit):
        return render("notebook/audit.html", style=style, model=value.model, **audit_values(value))
    return render("notebook/correction.html", style=style, **standalone(), **_values(value))


def _values(result: "Correction") -> dict[str, Any]:
    from hybrid.web.gallery import Item
    from hybrid.web.saving import record_of

    cases, record = result.cases, record_of(result)
    rows = enumerate(zip(cases.names, cases.before, cases.truths, strict=True))
    items = [
        Item.of(n, Path(path), Scene(""), {said: cases.chances[n].get(said, 0.0)}, truth=truth)
        for n, (path, said, truth) in rows
    ]
    return {"record": record, "tally": record.tally(items), "folder": result.out}
