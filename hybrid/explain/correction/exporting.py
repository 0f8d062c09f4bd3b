"""The altered images of a repair as an image folder, for those who train elsewhere."""

import re
from pathlib import Path

from hybrid.explain.correction.repairing import Lessons
from hybrid.explain.experiment.sample import Sample
from hybrid.files import StrPath
from hybrid.formats.table import write_table
from hybrid.perception.classifiers.base import distinct
from hybrid.perception.folders import replacing, write_description
from hybrid.scene import Scene

DESCRIPTION = "export.json"
KIND = "a folder of altered images"


def export_images(lessons: Lessons, out: StrPath) -> int:
    """Write each image and its copies into a folder for their class, and return their number."""
    pool, ignored = lessons.pool, list(lessons.ignored)
    rows: list[tuple[str, ...]] = []
    names = (re.sub(r"[^\w ,()+-]", "_", name)[:100].strip() or "_" for name in lessons.classes)
    folders = dict(zip(lessons.classes, distinct(names), strict=True))
    with replacing(out, DESCRIPTION, KIND) as draft:
        for trials, planned in (
            (lessons.training, lessons.planned),
            (lessons.testing, lessons.tests),
        ):
            for chunk in trials.made(planned, "Exporting"):
                for trial, sample in chunk.items():
                    label, change = pool.classes[trial.index], ""
                    if trial.nuisance is not None:
                        one = ignored[trial.nuisance]
                        change = f"{one.name or one.kind}{' (control)' * trial.control}"
                        if one.classes and label not in one.classes:
                            continue  # Its class may depend on what was changed.
                    file = Path(folders[label], f"{trial.index:06}-{len(rows):06}.png")
                    (draft / file).parent.mkdir(exist_ok=True)
                    # All at one size, or the size would tell the real ones from the altered.
                    image = Sample.read(sample.image, Scene(""), pool.side).image
                    image.save(draft / file, compress_level=1)
                    rows.append((file.as_posix(), label, str(pool.paths[trial.index]), change))
        write_table(draft / "labels.csv", ("image", "label", "original", "change"), rows)
        write_description(draft / DESCRIPTION, {})
    return len(rows)
