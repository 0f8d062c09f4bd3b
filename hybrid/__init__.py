"""Explain a vision model in English that is also a logic program, and fix it by editing that."""

import pkgutil
from typing import TYPE_CHECKING, Any

from hybrid import display

if TYPE_CHECKING:
    from hybrid.errors import HybridError
    from hybrid.explain.audit.findings import Finding
    from hybrid.explain.audit.result import Audit
    from hybrid.explain.correction import Correction, correct, export_pairs
    from hybrid.explain.editing import preview
    from hybrid.explain.explainer import Explainer
    from hybrid.explain.explanation import Edit, Explanation
    from hybrid.formats.columns import columns
    from hybrid.logic.effects import idle_rules
    from hybrid.logic.facts import Facts
    from hybrid.logic.learning import learn
    from hybrid.logic.problems import Problem, read_problem
    from hybrid.logic.rules import Ignored, Rules
    from hybrid.logic.syntax import RuleError
    from hybrid.logic.vocabulary import Vocabulary, complete, next_words
    from hybrid.perception.classifiers import Classifier, load_model, save_model
    from hybrid.perception.detectors.base import Word
    from hybrid.perception.discovery import Words, discover, load_words, save_words
    from hybrid.perception.sources import load_coloured_scenes as load_scenes
    from hybrid.scene import Part, Scene
    from hybrid.tracks import Clock, Track, Video
    from hybrid.video.foreign.audit import VideoAudit
    from hybrid.video.foreign.explainer import RecogniserExplainer
    from hybrid.video.model import VideoExplainer
    from hybrid.web.timeline import write_timeline

__all__ = [
    "Audit",
    "Classifier",
    "Clock",
    "Correction",
    "Edit",
    "Explainer",
    "Explanation",
    "Facts",
    "Finding",
    "HybridError",
    "Ignored",
    "Part",
    "Problem",
    "RecogniserExplainer",
    "RuleError",
    "Rules",
    "Scene",
    "Track",
    "Video",
    "VideoAudit",
    "VideoExplainer",
    "Vocabulary",
    "Word",
    "Words",
    "columns",
    "complete",
    "correct",
    "discover",
    "export_pairs",
    "idle_rules",
    "learn",
    "load_model",
    "load_scenes",
    "load_words",
    "next_words",
    "preview",
    "read_problem",
    "save_model",
    "save_words",
    "write_timeline",
]

# Each is imported on first use, so that no command waits for what another needs.
_HOMES = {
    "Audit": "explain.audit.result:Audit",
    "Classifier": "perception.classifiers:Classifier",
    "Clock": "tracks:Clock",
    "Correction": "explain.correction:Correction",
    "Edit": "explain.explanation:Edit",
    "Explainer": "explain.explainer:Explainer",
    "Explanation": "explain.explanation:Explanation",
    "Facts": "logic.facts:Facts",
    "Finding": "explain.audit.findings:Finding",
    "HybridError": "errors:HybridError",
    "Ignored": "logic.rules:Ignored",
    "Part": "scene:Part",
    "Problem": "logic.problems:Problem",
    "RecogniserExplainer": "video.foreign.explainer:RecogniserExplainer",
    "RuleError": "logic.syntax:RuleError",
    "Rules": "logic.rules:Rules",
    "Scene": "scene:Scene",
    "Track": "tracks:Track",
    "Video": "tracks:Video",
    "VideoAudit": "video.foreign.audit:VideoAudit",
    "VideoExplainer": "video.model:VideoExplainer",
    "Vocabulary": "logic.vocabulary:Vocabulary",
    "Word": "perception.detectors.base:Word",
    "Words": "perception.discovery:Words",
    "columns": "formats.columns:columns",
    "complete": "logic.vocabulary:complete",
    "correct": "explain.correction:correct",
    "discover": "perception.discovery:discover",
    "export_pairs": "explain.correction:export_pairs",
    "idle_rules": "logic.effects:idle_rules",
    "learn": "logic.learning:learn",
    "load_model": "perception.classifiers:load_model",
    "load_scenes": "perception.sources:load_coloured_scenes",
    "load_words": "perception.discovery:load_words",
    "next_words": "logic.vocabulary:next_words",
    "preview": "explain.editing:preview",
    "read_problem": "logic.problems:read_problem",
    "save_model": "perception.classifiers:save_model",
    "save_words": "perception.discovery:save_words",
    "write_timeline": "web.timeline:write_timeline",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'hybrid' has no attribute {name!r}")
    return pkgutil.resolve_name(f"hybrid.{_HOMES[name]}")


def _html(value: object) -> str:
    return str(pkgutil.resolve_name("hybrid.web.notebook:html")(value))


display.RENDERERS["text/html"] = _html
