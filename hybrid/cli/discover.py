"""hybrid discover"""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from hybrid.cli import outputs
from hybrid.cli.app import Json, Seed, app, show
from hybrid.cli.model_options import Jobs, ModelKeywords, Scheduler, with_model_options
from hybrid.errors import HybridError


@app.command()
@with_model_options
def discover(
    photos: Annotated[Path, typer.Argument(help="A folder of photographs.")],
    out: Annotated[Path, typer.Option(help="The folder to write: a --detector."), outputs.FOLDER],
    model: Annotated[
        str | None, typer.Option(help="Find also what tells this model's classes apart.")
    ] = None,
    words: Annotated[
        str, typer.Option(help='More names to choose from: "solder, via", or a file of them.')
    ] = "",
    seed: Seed = 0,
    jobs: Jobs = 1,
    scheduler: Scheduler = None,
    as_json: Json = False,
    *,
    model_options: ModelKeywords,
) -> None:
    """Find and name the things, surroundings and marks that recur in photographs."""
    from hybrid.formats.images import find_images
    from hybrid.perception import discovery
    from hybrid.perception.classifiers import load_model
    from hybrid.perception.discovery.folder import EXAMPLES, NAMES, ROLES, check_unedited
    from hybrid.perception.observe import detect_scenes, survey_images

    if model_options and model is None:
        raise HybridError(f"--{next(iter(model_options)).replace('_', '-')} needs --model.")
    check_unedited(out)
    paths = find_images(photos)
    classifier = load_model(model, **model_options) if model else None
    if classifier is None or not classifier.sees_pixels:
        paths = list(survey_images(paths))  # It says which cannot be read, as a model's run would.
    detector = discovery.discover(
        paths, model=classifier, words=words, seed=seed, jobs=jobs, scheduler=scheduler
    )
    found = discovery.Words.of(detector)
    assert found is not None
    discovery.save_words(found, out)
    scenes = detect_scenes(detector, paths, jobs=jobs, scheduler=scheduler).values()
    counts = Counter(name for scene in scenes for name in {part.type for part in scene.objects})
    listed = [
        {"name": w.name, "background": w.background, "mass": w.mass, "images": counts[w.name]}
        for w in found.words
    ]
    width = max((len(word.name) for word in found.words), default=0)
    lines = [
        f"The words, and in how many of {len(scenes):,} photographs each was found:",
        *(f"  {w.name:{width}}  {ROLES[w.background]:10}  {counts[w.name]:,}" for w in found.words),
        f"See each in {out / EXAMPLES}, and rename, merge or drop them in {out / NAMES}.",
        f"Use them with --detector {out}.",
    ]
    show({"words": listed, "photographs": len(scenes)}, "\n".join(lines), as_json)
