"""hybrid scenes"""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from hybrid.cli import outputs
from hybrid.cli.app import DetectorSpec, Json, Labels, LookFor, MinScore, app, show
from hybrid.cli.model_options import Jobs, Scheduler
from hybrid.notes import some
from hybrid.scene import MIN_SCORE


@app.command()
def scenes(
    source: Annotated[
        Path, typer.Argument(help="Images (with --detector), or annotations in any format.")
    ],
    out: Annotated[
        Path, typer.Option(help="The scene file to write (JSON Lines)."), outputs.SCENES
    ],
    detector: DetectorSpec = None,
    look_for: LookFor = None,
    labels: Labels = None,
    min_score: MinScore = MIN_SCORE,
    masks: Annotated[bool, typer.Option("--masks", help="Write the objects' masks too.")] = False,
    jobs: Jobs = 1,
    scheduler: Scheduler = None,
    as_json: Json = False,
) -> None:
    """Turn images or annotations into a scene file."""
    from hybrid.formats.scenes import write_scenes

    if detector or look_for:
        from hybrid.perception.sources import detect_source

        found = detect_source(
            source,
            detector,
            look_for=look_for,
            labels=labels,
            min_score=min_score,
            jobs=jobs,
            scheduler=scheduler,
        )
    else:
        from hybrid.formats.annotations import read_sheets
        from hybrid.perception.sources import load_coloured_scenes

        # A folder without annotations stands for the scene file in it.
        if out.is_file() and out.parent.resolve() == source.resolve() and not read_sheets(source):
            outputs.SCENES.check(out, [out])
        found = load_coloured_scenes(
            source, labels=labels, min_score=min_score, jobs=jobs, scheduler=scheduler
        )
    write_scenes(out, found, masks=masks)
    types = Counter(part.type for scene in found for part in scene.objects)
    tally = some([f"{count:,} {name}" for name, count in types.most_common()], 6)
    show(
        {"scenes": len(found), "objects": types.total(), "types": dict(types.most_common())},
        f"Wrote {out}: {len(found):,} scenes with {types.total():,} objects"
        + (f" ({tally})." if types else "."),
        as_json,
    )
