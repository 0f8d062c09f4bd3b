"""Reading the SCENES and RULES arguments."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from hybrid.logic.written import RulesText, load_rules

if TYPE_CHECKING:
    from hybrid.logic.rules import Rules
    from hybrid.logic.vocabulary import UnknownWord
    from hybrid.scene import Scene


def is_video_folder(source: Path) -> bool:
    """Whether SCENES are videos."""
    return any(file.name.lower().startswith("tracks.csv") for file in source.glob("*"))


def read_scenes(
    source: Path, labels: Path | None, min_score: float, rules: "Rules | None" = None
) -> "list[Scene]":
    """The scenes of a scene file, annotations, a video folder or another learner's problem.

    Given `rules`, videos have just the chains that those mention, of any calculus and length.
    """
    from hybrid.formats.sources import with_labels
    from hybrid.logic.problems import is_problem, read_problem
    from hybrid.perception.sources import load_coloured_scenes

    if is_problem(source):
        scenes = read_problem(source).scenes
        return with_labels(scenes, [scene.id for scene in scenes], labels, of="example")
    if is_video_folder(source):
        from hybrid.video import load_video_scenes

        scenes = load_video_scenes(source, rules)
        return with_labels(scenes, [scene.id for scene in scenes], labels, of="video")
    return load_coloured_scenes(source, labels=labels, min_score=min_score)


def read_rules_and_scenes(
    rules: str,
    background: str | None,
    scenes: Path | None,
    labels: Path | None,
    min_score: float,
    *,
    usual_chains: bool = False,
) -> "tuple[Rules, list[Scene], list[UnknownWord]]":
    """Rules and then their background, spelt as in the scenes; the scenes; the words none has.

    Videos have the chains that the rules mention, and if asked those that `learn` would see.
    """
    from hybrid.logic.rules import Rules

    written = RulesText.of(rules)
    videos = scenes is not None and is_video_folder(scenes)
    wanted = None if usual_chains else Rules()
    loaded = read_scenes(scenes, labels, min_score, wanted) if scenes else []
    program, unknown = _resolved(written, background, loaded, videos)
    if scenes and videos:
        loaded = [
            replace(scene, chains=tuple(dict.fromkeys(scene.chains + own.chains)))
            for scene, own in zip(
                loaded, read_scenes(scenes, None, min_score, program), strict=True
            )
        ]
    return program, loaded, unknown


def _resolved(
    written: RulesText, background: str | None, scenes: "list[Scene]", videos: bool
) -> "tuple[Rules, list[UnknownWord]]":
    """An unknown word is also noted, as a rule that uses one can never fire."""
    from hybrid.logic.rules import Rules
    from hybrid.logic.vocabulary import Vocabulary
    from hybrid.notes import note

    concepts = load_rules(background) or Rules()
    vocabulary = Vocabulary.of(scenes, background=concepts) if scenes else None
    rules = written.rules(vocabulary)
    rules += concepts
    if vocabulary is None:
        return rules, []
    unknown = [w for w in rules.unknown_words(vocabulary) if not (videos and w.kind == "state")]
    for word in unknown:
        note(f"{written.source}: {word}")
    return rules.resolve(vocabulary), unknown
