"""Reading the SCENES and RULES arguments."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

from hybrid.errors import HybridError

if TYPE_CHECKING:
    from hybrid.logic.rules import Rules
    from hybrid.logic.vocabulary import UnknownWord
    from hybrid.scene import Scene


def is_video_folder(source: Path) -> bool:
    """Whether SCENES are videos."""
    return source.is_dir() and any(source.glob("tracks.csv*"))


def read_scenes(
    source: Path, labels: Path | None, min_score: float, rules: "Rules | None" = None
) -> "list[Scene]":
    """The scenes of a scene file, an annotation file or folder, or a video folder.

    Given `rules`, videos have just the chains that those mention, of any calculus and length.
    """
    from hybrid.formats.sources import with_labels
    from hybrid.perception.sources import load_coloured_scenes

    if is_video_folder(source):
        from hybrid.video import load_video_scenes

        scenes = load_video_scenes(source, rules)
        return with_labels(scenes, [scene.id for scene in scenes], labels)
    return load_coloured_scenes(source, labels=labels, min_score=min_score)


def read_rules(
    source: str, background: Path | None, scenes: "list[Scene]", videos: bool = False
) -> "tuple[Rules, list[UnknownWord]]":
    """Rules and then their background, spelt as in `scenes`; and the words that no scene has.

    Those words are also noted, as a rule that uses one can never fire.
    """
    from hybrid.files import decode
    from hybrid.logic.rules import Rules
    from hybrid.logic.vocabulary import Vocabulary
    from hybrid.notes import note

    concepts = Rules.load(background) if background else Rules()
    vocabulary = Vocabulary.of(scenes, background=concepts) if scenes else None
    if source == "-":
        source = "<stdin>"
        text = decode(sys.stdin.buffer.read(), source)
        rules = (Rules.from_lpad if ":-" in text else Rules.parse)(text, source=source)
    else:
        rules = Rules.load(source, vocabulary=vocabulary)
    if not rules:
        raise HybridError(f"{source}: there are no rules here.")
    rules += concepts
    if vocabulary is None:
        return rules, []
    unknown = [w for w in rules.unknown_words(vocabulary) if not (videos and w.kind == "state")]
    for word in unknown:
        note(f"{source}: {word}")
    return rules.resolve(vocabulary), unknown
