"""HTML from the templates. Every value is escaped, so users' text stays text."""

import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path, PurePath
from typing import Any

import msgspec
from jinja2 import Environment, FileSystemLoader, StrictUndefined

STATIC = Path(__file__).parent / "static"


def render(template: str, **values: Any) -> str:
    """A page, or a part of one."""
    html = _environment().get_template(template).render(values)
    # A file name that is not UTF-8 has lone surrogates.
    return html.encode(errors="replace").decode()


def _plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _percent(share: float, places: int = 0) -> str:
    return f"{share:.{places}%}"


def _sentence(text: str) -> str:
    """With a full stop, and a capital unless it starts with a file's name."""
    named = re.match(r"\S*[./_]\w", text)
    first = text[:1] if named else text[:1].upper()
    return first + text[1:] + "." * (not text.endswith((".", "?")))


def _listed(names: Iterable[str], most: int = 8) -> str:
    *rest, last = list(names) or [""]
    if len(rest) >= most:
        rest, last = rest[:most], f"{len(rest) + 1 - most:,} more"
    return f"{', '.join(rest)} and {last}" if rest else last


def _embedded(image: Any, side: int = 320) -> str:
    from hybrid.web.figures import data_address  # A notebook's rules should not wait for it.

    return data_address(image, side)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        extensions=["jinja2.ext.do"],
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(plural=_plural, percent=_percent, number="{:,}".format)
    environment.filters.update(sentence=_sentence, listed=_listed, embedded=_embedded)
    environment.filters["basename"] = lambda name: PurePath(name).name or name
    environment.filters.update(tuple=tuple, astuple=msgspec.structs.astuple)
    environment.globals["zip"] = zip
    return environment
