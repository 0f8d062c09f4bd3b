"""Recognising and explaining actions in video, by the chains of relations between tracks."""

import importlib
from typing import Any

RATE = 5.0
"""The frames of a video file that are looked at in each second."""

_HOMES = {
    "Event": "events.event",
    "RecogniserExplainer": "foreign.explainer",
    "VideoAudit": "foreign.audit",
    "VideoExplainer": "model",
    "VideoExplanation": "recognisers.explanation",
    "correct": "correction",
    "evaluate": "evaluation",
    "find_chains": "chains.listing",
    "find_events": "finding",
    "learn_rules": "induction.program",
    "load_video_scenes": "chains.scenes",
    "load_videos": "inputs.sources",
    "parse_chain": "chains.notation",
    "score_events": "events.segments",
    "write_chain": "chains.notation",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    """Import on first use, so that reading a video folder does not load the recognisers."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
