"""Explain a vision model in English that is also a logic program, and fix it by editing that."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hybrid.errors import HybridError
    from hybrid.explain.explainer import Explainer
    from hybrid.explain.explanation import Explanation
    from hybrid.formats.sources import load_scenes
    from hybrid.logic.facts import Facts
    from hybrid.logic.learning import learn
    from hybrid.logic.rules import Rules
    from hybrid.scene import Part, Scene

__all__ = [
    "Explainer",
    "Explanation",
    "Facts",
    "HybridError",
    "Part",
    "Rules",
    "Scene",
    "learn",
    "load_scenes",
]

# Each is imported on first use, so that no command waits for what another needs.
_HOMES = {
    "Explainer": "explain.explainer",
    "Explanation": "explain.explanation",
    "Facts": "logic.facts",
    "HybridError": "errors",
    "Part": "scene",
    "Rules": "logic.rules",
    "Scene": "scene",
    "learn": "logic.learning",
    "load_scenes": "formats.sources",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'hybrid' has no attribute {name!r}")
    return getattr(importlib.import_module(f"hybrid.{_HOMES[name]}"), name)
