"""The folder of a corrected model: the model, its rules and its detector, side by side."""

import hashlib
import json
import shutil
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Literal

import msgspec

from hybrid.errors import HybridError
from hybrid.explain.correction.consent import allow, allowed, lasting_spec
from hybrid.explain.correction.layer import LayeredClassifier
from hybrid.explain.editing import unlayered
from hybrid.explain.reference import Reference
from hybrid.explain.scene_source import SceneSource
from hybrid.files import StrPath, atomic, read_bytes, read_text, write_text
from hybrid.formats.scenes import write_scenes
from hybrid.formats.table import write_table
from hybrid.logic.layer import Layer
from hybrid.logic.rules import Rules
from hybrid.notes import note
from hybrid.perception import detectors
from hybrid.perception.classifiers import Classifier, load_model, save_model
from hybrid.perception.classifiers.folder import (
    DESCRIPTION,
    check_out,
    load_network,
    read_description,
)
from hybrid.perception.classifiers.function import FunctionClassifier
from hybrid.perception.classifiers.onnx import OnnxClassifier, weight_files
from hybrid.perception.classifiers.options import PIXEL_OPTIONS, ModelOptions
from hybrid.perception.classifiers.stored import StoredClassifier
from hybrid.perception.folders import write_description
from hybrid.perception.observe import Annotated
from hybrid.scene import MIN_SCORE, Scene

KIND = "corrected"
RULES = "rules.pl"
ENGLISH = "rules.txt"
SCENES = "scenes.jsonl"
HERE = "."
"""In place of a detector's name: its files are in the folder."""
_COPIES = {"onnx": "model.onnx", "predictions": "predictions.csv"}
_SETTINGS = ("classes", "outputs", *PIXEL_OPTIONS)


class Stored(msgspec.Struct, frozen=True):
    """The description's `correction`."""

    base: Literal["network", "function", "onnx", "predictions"]
    code: str | None
    """The function that is the model, or that makes its network."""
    options: dict[str, Any]
    detector: str | None
    """None where the objects come from annotations."""
    min_score: float
    classes: tuple[str, ...]
    taken_over: tuple[str, ...]
    fine_tuned: bool


class Remembered(Annotated):
    """The reference images' annotations, matched by content: a new image may have an old name."""

    def lookup(self, paths: Sequence[Path]) -> list[Scene | HybridError]:
        return [self._scene(path) for path in paths]

    @cached_property
    def _scenes(self) -> dict[str, Scene]:
        return {annotation.name: annotation.scene for annotation in self.annotations}

    def _scene(self, path: Path) -> Scene | HybridError:
        try:
            return self._scenes[_content(path)]
        except HybridError as error:
            return error
        except KeyError:
            return HybridError(
                f"{path}: {self.source.parent} has no detector, and this is not one of its "
                "reference images. Give its objects with --annotations."
            )


def check_storable(model: Classifier, out: StrPath) -> None:
    """Refuse, before any long work, a model that cannot be stored or an `out` that is in use."""
    base, _ = unlayered(model)
    target = Path(out).resolve()
    sources = getattr(model, "folder", None), _source(base)
    for original in (source.resolve() for source in sources if isinstance(source, Path)):
        if original == target or original in target.parents or target in original.parents:
            relation = "is" if original == target else "overlaps"
            raise HybridError(f"{out}: this {relation} the model to correct. Choose a new folder.")
    check_out(out)
    _about(base)


def save_corrected(
    model: Classifier,
    original: Classifier,
    layer: Layer,
    scene_source: SceneSource,
    reference: Reference,
    out: StrPath,
) -> None:
    """Write `model`: `layer` over `original`, or else a copy of it that was taught `layer`."""
    base, _ = unlayered(model)
    form, code = _about(original)
    with atomic(out) as folder:
        described = _write_base(base, form, folder)
        detector = _write_scene_source(scene_source, reference, folder)
        write_text(folder / RULES, layer.rules.lpad + "\n")
        write_text(folder / ENGLISH, layer.rules.text + "\n")
        stored = Stored(
            form,
            code,
            {} if form == "network" else _settings(base),
            detector,
            scene_source.min_score,
            model.classes or (),
            layer.classes,
            base is model,
        )
        fields = {"classes": model.classes, **described, "kind": KIND, "correction": stored}
        write_description(folder / DESCRIPTION, msgspec.to_builtins(fields))
        for spec in _code(stored):
            allow(spec)
    if form == "network" and not code and not described["architecture"]:
        note(f"{out} holds the weights of your own module. Load it with --arch file.py:name.")


def load_corrected(folder: Path, description: dict[str, Any], options: ModelOptions) -> Classifier:
    """The model in a folder that `save_corrected` wrote."""
    stored = _stored(folder, description)
    base = partial(_base, folder.absolute(), description, stored, options)
    scene_source = partial(_scene_source, folder.absolute(), stored, options)
    if stored.fine_tuned:
        from hybrid.explain.correction.finetuning import TunedClassifier

        return TunedClassifier.of(base(), scene_source)
    rules = Rules.from_lpad(read_text(folder / RULES), source=str(folder / RULES))
    layer = Layer(rules, stored.taken_over)
    return LayeredClassifier(
        layer, base, scene_source, stored.classes, str(folder), folder.absolute()
    )


def named_code(folder: Path) -> list[str]:
    """The Python code that the model in `folder` would run."""
    description = read_description(folder)
    return _code(_stored(folder, description)) if description["kind"] == KIND else []


def _stored(folder: Path, description: dict[str, Any]) -> Stored:
    try:
        stored = msgspec.convert(description.get("correction"), Stored)
    except msgspec.ValidationError as error:
        raise HybridError(f"{folder / DESCRIPTION}: it is damaged: {error}.") from error
    if set(stored.options) - set(_SETTINGS) or (stored.fine_tuned and stored.base != "network"):
        raise HybridError(f"{folder / DESCRIPTION}: this is not a description that Hybrid wrote.")
    return stored


def _code(stored: Stored) -> list[str]:
    detector = stored.detector if _loader(stored.detector) is detectors.function.load else None
    return [spec for spec in (stored.code, detector) if spec]


def _loader(detector: str | None) -> Any:
    forms = detectors.FORMS.values() if detector else ()
    return next((form.load for form in forms if form.fits(detector or "")), None)


def _source(model: Classifier) -> Path | str | None:
    """The file, folder or name that a model was loaded from."""
    return model.recipe[1][0] if model.recipe else None


def _settings(base: Classifier) -> dict[str, Any]:
    options = asdict(base.recipe[1][-1]) if base.recipe else vars(base)
    return {name: options[name] for name in _SETTINGS if options.get(name) is not None}


def _about(base: Classifier) -> tuple[Any, str | None]:
    """The form in which a model is stored, and the code that it needs."""
    source = _source(base)
    if isinstance(base, OnnxClassifier | StoredClassifier):
        return "onnx" if isinstance(base, OnnxClassifier) else "predictions", None
    if isinstance(base, FunctionClassifier):
        if code := lasting_spec(source or base.function):
            return "function", code
    elif hasattr(base, "architecture"):
        if base.architecture is None:
            return "network", lasting_spec(source) if isinstance(source, str) else None
        own = base.architecture.library == "code"
        return "network", lasting_spec(base.architecture.name) if own else None
    raise HybridError(
        f"{base.name} exists only in this Python process, so no folder can hold it. Put it in a "
        'file and give it as "file.py:name", or leave out `out` and use the result\'s `.model`.'
    )


def _write_base(base: Any, form: str, folder: Path) -> dict[str, Any]:
    """Make `folder` with a copy of the model, and return what describes a network."""
    if form == "network":
        save_model(base, folder)
        described = json.loads((folder / DESCRIPTION).read_bytes())
        (folder / DESCRIPTION).unlink()
        return {key: value for key, value in described.items() if key != "contents"}
    folder.mkdir()
    source = Path(_source(base) or "")
    if form == "predictions":
        from hybrid.formats.predictions import read_predictions

        rows = ((str(image), *row) for image, row in read_predictions(source).items())
        write_table(folder / _COPIES[form], ("image", "label", "probability"), rows)
    elif form == "onnx":
        shutil.copyfile(source, folder / _COPIES[form])
        for name in weight_files(read_bytes(source, 2**31)):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source.parent / name, folder / name)
    return {}


def _write_scene_source(
    scene_source: SceneSource, reference: Reference, folder: Path
) -> str | None:
    source = scene_source.source
    if isinstance(source, Annotated) or source.spec is None:
        if not isinstance(source, Annotated):
            note("a folder cannot hold this detector, so give it again for new images.")
        scenes = dict(zip(map(_content, reference.paths), reference.scenes, strict=True))
        named = (replace(scene, id=key, label=None) for key, scene in scenes.items())
        write_scenes(folder / SCENES, named, masks=True)
        return None
    if _loader(source.spec) is detectors.function.load:
        return lasting_spec(source.spec)
    if not Path(source.spec).is_absolute():
        return source.spec
    for name in (detectors.trained.DESCRIPTION, detectors.trained.WEIGHTS):
        shutil.copyfile(Path(source.spec, name), folder / name)
    return HERE


def _base(
    folder: Path, description: dict[str, Any], stored: Stored, options: ModelOptions
) -> Classifier:
    if stored.base == "network":
        if stored.code and not options.arch:
            options = replace(options, arch=allowed(stored.code, folder))
        return load_network(folder, description, options)
    given = {key: value for key in _SETTINGS if (value := getattr(options, key)) is not None}
    if stored.base != "function":
        return load_model(folder / _COPIES[stored.base], **stored.options | given)
    spec = allowed(stored.code or "", folder)
    try:
        return load_model(spec, **stored.options | given)
    except HybridError as error:
        raise HybridError(f"{folder} is a layer of rules over {spec}. {error}") from error


def _scene_source(folder: Path, stored: Stored, options: ModelOptions) -> SceneSource:
    min_score = stored.min_score if options.min_score == MIN_SCORE else options.min_score
    if options.annotations:
        return SceneSource(Annotated(options.annotations), min_score)
    if stored.detector is None:
        return SceneSource(Remembered(folder / SCENES), min_score)
    spec = str(folder) if stored.detector == HERE else stored.detector
    if _loader(spec) is detectors.function.load:
        allowed(spec, folder)
    return SceneSource(detectors.load_detector(spec), min_score)


def _content(path: Path) -> str:
    return hashlib.sha256(read_bytes(path)).hexdigest()
