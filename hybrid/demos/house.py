"""The paper's example: why does a network call this picture a house?"""

import shutil
from pathlib import Path

from hybrid.errors import HybridError
from hybrid.explain.explainer import Explainer
from hybrid.explain.explanation import Explanation
from hybrid.files import shipped
from hybrid.notes import note
from hybrid.perception.folders import replacing, write_description
from hybrid.perception.generate import generate

DESCRIPTION = "demo.json"
REFERENCE = 240
SEED = 1
"""The network was trained on the images of seed 0."""


def has_detectron2() -> bool:
    """Whether `shapes` can run; if not, the user is told what a demo does instead."""
    from importlib.util import find_spec

    if find_spec("detectron2") is None:
        note("Detectron2 is not installed, so the objects come from the generator's own scenes.")
        return False
    return True


def run(out: Path) -> list[Explanation]:
    """Explain a house and a near miss. `out` gets the model, the images and two pictures."""
    with replacing(out, DESCRIPTION, "the folder of a demo") as draft:
        scenes = generate("house", draft / "data", REFERENCE, SEED)
        shutil.copytree(shipped("datasets") / "house-classifier", draft / "model")
        for name in ("house.png", "other.png", "house.txt"):
            (draft / name).touch()
        (draft / ".gitignore").write_text("*\n")
        write_description(draft / DESCRIPTION, {})

    if has_detectron2():
        explainer = Explainer(out / "model", "shapes")
    else:
        explainer = Explainer(out / "model", annotations=out / "data" / "scenes.jsonl")
    explainer.fit(out / "data" / "images")

    explanations = []
    for label in ("house", "other"):
        scene = next(
            scene
            for scene in scenes
            if scene.label == label
            and sorted(part.type for part in scene.objects) == ["square", "triangle"]
            and len({part.colour for part in scene.objects}) == 2
        )
        explanation = explainer.explain(out / "data" / "images" / f"{scene.id}.png")
        explanation.save(out / f"{label}.png")
        explanations.append(explanation)
    if explanations[0].rules is None:
        raise HybridError(explanations[0].text)
    explanations[0].rules.save(out / "house.txt")
    return explanations
