"""Explain a vision model in English that is also a logic program, and fix it by editing that."""

import pkgutil
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hybrid.errors import HybridError
    from hybrid.explain.explainer import Explainer
    from hybrid.explain.explanation import Explanation
    from hybrid.logic.facts import Facts
    from hybrid.logic.learning import learn
    from hybrid.logic.rules import Rules
    from hybrid.perception.sources import load_coloured_scenes as load_scenes
    from hybrid.scene import Part, Scene
    from hybrid.video.model import VideoExplainer

__all__ = [
    "Explainer",
    "Explanation",
    "Facts",
    "HybridError",
    "Part",
    "Rules",
    "Scene",
    "VideoExplainer",
    "learn",
    "load_scenes",
]

# Each is imported on first use, so that no command waits for what another needs.
_HOMES = {
    "Explainer": "explain.explainer:Explainer",
    "Explanation": "explain.explanation:Explanation",
    "Facts": "logic.facts:Facts",
    "HybridError": "errors:HybridError",
    "Part": "scene:Part",
    "Rules": "logic.rules:Rules",
    "Scene": "scene:Scene",
    "VideoExplainer": "video.model:VideoExplainer",
    "learn": "logic.learning:learn",
    "load_scenes": "perception.sources:load_coloured_scenes",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'hybrid' has no attribute {name!r}")
    return pkgutil.resolve_name(f"hybrid.{_HOMES[name]}")
