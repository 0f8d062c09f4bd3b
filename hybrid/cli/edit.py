"""`hybrid edit`."""

from pathlib import Path
from typing import Annotated

import typer

from hybrid.cli.app import Json, Labels, RulesArgument, app, show
from hybrid.cli.explainer_options import Fit, with_explainer
from hybrid.errors import HybridError
from hybrid.logic.written import RulesText

Since = Annotated[
    str | None,
    typer.Option(
        "--from",
        metavar="RULES",
        help="The rules before the edit: what they covered may lose its class.",
    ),
]
NewWords = Annotated[
    list[str] | None,
    typer.Option(help="Allow a class, type or colour that no reference image has."),
]


@app.command()
@with_explainer
def edit(
    rules: RulesArgument,
    since: Since = None,
    image: Annotated[
        Path | None, typer.Option(help="In place of --from: edit this image's explanation.")
    ] = None,
    labels: Labels = None,
    new_word: NewWords = None,
    as_json: Json = False,
    *,
    fit: Fit,
) -> None:
    """Show what an edit changes: its conditions, and the reference images' classes."""
    from hybrid.explain import editing
    from hybrid.explain.wording import read_correction, read_original
    from hybrid.logic.rules import Rules

    if since and image:
        raise HybridError("Give --from or --image, not both.")
    edited, original = written(rules, since)
    explainer = fit(labels, lazy=True)
    words, new = editing.vocabulary(explainer), new_word or ()
    if image:
        result = explainer.explain(image).edit(edited, new_words=new)
        show(result.to_json(), str(result), as_json)
        return
    beside = editing.baseline(explainer).earlier.rules + (explainer.background or Rules())
    after = read_correction(edited, words, new, beside).given(explainer.background)
    before = None if original is None else read_original(original, words).knowing(words)
    difference = (before or Rules()).diff(after)
    changes = editing.preview(explainer, after, since=before, new_words=new)
    text = explainer.reference.say(after, explainer.style)
    wording = editing.edit_json(before, difference, explainer.style)
    lines = [text, *editing.describe(difference), str(changes)]
    document = {"text": text, "lpad": after.lpad, **wording, **changes.to_json()}
    show(document, "\n".join(lines), as_json)


def written(rules: str, since: str | None) -> "tuple[RulesText, RulesText | None]":
    """The RULES and --from arguments. A file that is missing should not wait for the images."""
    if rules == since == "-":
        raise HybridError("Only one of RULES and --from can be read from standard input.")
    return RulesText.of(rules), None if since is None else RulesText.of(since)
