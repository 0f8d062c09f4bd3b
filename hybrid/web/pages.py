"""HTML from the templates. Every value is escaped, so users' text stays text."""

from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from hybrid.web.figures import data_address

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


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(plural=_plural, percent=_percent, number="{:,}".format)
    environment.filters["embedded"] = data_address
    return environment
