"""How a notebook shows our results, which may not import the templates that draw them."""

from collections.abc import Callable
from typing import Any

RENDERERS: dict[str, Callable[[Any], str]] = {}
"""By media type. The package's top fills it, as only that may know both sides."""


class Displayed:
    """A value that Jupyter shows as HTML."""

    __slots__ = ()

    def _repr_html_(self) -> str:
        return RENDERERS["text/html"](self)
