"""Recognising and explaining actions in video, by the chains of relations between tracks."""

import importlib
from typing import Any

RATE = 5.0
"""The frames of a video file that are looked at in each second."""

_HOMES = {
    "Event": "events",
    "VideoExplainer": "model",
    "VideoExplanation": "explanation",
    "correct": "correction",
    "evaluate": "evaluation",
    "find_chains": "listing",
    "find_events": "events",
    "load_video_scenes": "scenes",
    "load_videos": "sources",
    "parse_chain": "notation",
    "score_events": "segments",
    "write_chain": "notation",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    """Import on first use, so that reading a video folder does not load the recognisers."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
