"""The folder of a corrected model: the model, its rules and its detector, side by side."""

import hashlib
import json
import shutil
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Literal

import msgspec

from hybrid.errors import HybridError
from hybrid.explain.correction.consent import allow, allowed, lasting_spec
from hybrid.explain.correction.labelling import (
    QUESTIONS,
    Question,
    check_unanswered,
    write_questions,
)
from hybrid.explain.correction.layer import LayeredClassifier
from hybrid.explain.correction.neutralising import NeutralisedClassifier, Wrapper
from hybrid.explain.editing import unlayered
from hybrid.explain.reference import Reference
from hybrid.explain.scene_source import SceneSource
from hybrid.files import StrPath, atomic, read_bytes, write_text
from hybrid.formats.scenes import write_scenes
from hybrid.formats.table import write_table
from hybrid.logic.layer import RULES, Layer, StoredStep
from hybrid.logic.rules import Ignored, Rules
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
from hybrid.perception.classifiers.options import SETTINGS, ModelOptions
from hybrid.perception.classifiers.stored import StoredClassifier
from hybrid.perception.folders import write_description
from hybrid.perception.observe import Annotated
from hybrid.scene import MIN_SCORE, Scene

KIND = "corrected"
FORMAT = 2
"""In format 1, every class that had rules was closed."""
ENGLISH = "rules.txt"
SCENES = "scenes.jsonl"
HERE = "."
"""In place of a detector's name: its files are in the folder."""
_COPIES = {"onnx": "model.onnx", "predictions": "predictions.csv"}
WORDS = "words"
BENEATH = "beneath"
"""Holds the network under a layer as the user had it, for when the layer is taught to it."""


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
    steps: tuple[StoredStep, ...] = ()
    """The layer of rules over it."""
    ignored: tuple[Ignored, ...] = ()
    """What its weights were taught to ignore."""
    wrapper: Wrapper | None = None
    checkpoint: str | None = None
    """Its weights in the user's own form."""
    taken_over: tuple[str, ...] = ()
    """Format 1's classes with rules, as `fine_tuned` says that those were taught."""
    fine_tuned: bool = False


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
    base, target = _innermost(model), Path(out).resolve()
    sources = getattr(model, "folder", None), _source(model), _source(base)
    for original in (source.resolve() for source in sources if isinstance(source, Path)):
        if original == target or original in target.parents or target in original.parents:
            relation = "is" if original == target else "overlaps"
            raise HybridError(f"{out}: this {relation} the model to correct. Choose a new folder.")
    check_out(out)
    check_unanswered(target / QUESTIONS)
    _about(base)


def save_corrected(
    model: Classifier,
    original: Classifier,
    said: Rules,
    scene_source: SceneSource,
    reference: Reference,
    asked: Sequence[Question],
    out: StrPath,
) -> Path | None:
    """Write `model`, a correction of `original`. Return its checkpoint, if no layer is left."""
    (base, layer), inner, original = unlayered(model), _innermost(model), _innermost(original)
    form, code = _about(original)
    with atomic(out) as folder:
        described = _write_base(inner, form, folder)
        checkpoint = _write_checkpoint(original, inner, folder, bool(layer))
        write_text(folder / RULES, said.lpad + "\n")
        write_text(folder / ENGLISH, said.text + "\n")
        if asked:
            known = zip(reference.paths, reference.truths, strict=True)
            again = {one.image for one in asked}
            labels = {p: label for p, label in reference.foreign.items() if p not in again}
            labels |= {p: label for p, label in known if label}
            write_questions(folder / QUESTIONS, asked, list(labels.items()))
        stored = Stored(
            form,
            code,
            {} if form == "network" else _settings(inner),
            _write_scene_source(scene_source, reference, folder),
            scene_source.min_score,
            model.classes or (),
            layer.save(folder),
            getattr(inner, "ignored", ()),
            getattr(base, "wrapper", None),
            checkpoint,
        )
        fields = {"classes": model.classes, **described, "format": FORMAT, "kind": KIND}
        write_description(
            folder / DESCRIPTION, msgspec.to_builtins(fields | {"correction": stored})
        )
        for spec in _code(stored):
            allow(spec)
        # The user may have put something there, or filled in labels, while we worked.
        check_storable(original, out)
    if form == "network" and not code and not described["architecture"]:
        note(f"{out} holds the weights of your own module. Load it with --arch file.py:name.")
    return Path(out, checkpoint).absolute() if checkpoint and not layer else None


def load_corrected(folder: Path, description: dict[str, Any], options: ModelOptions) -> Classifier:
    """The model in a folder that `save_corrected` wrote."""
    stored, whole = _stored(folder, description), folder.absolute()
    scene_source = partial(_scene_source, whole, stored, options)
    base = partial(_base, whole, description, stored, options, scene_source)
    if description["format"] == 1 and not stored.fine_tuned:
        layer = Layer.closing(Rules.load(folder / RULES), stored.taken_over)
    else:
        layer = Layer.load(folder, stored.steps)
    if not layer and (stored.base == "network" or stored.wrapper):
        return base()
    return LayeredClassifier(layer, base, scene_source, stored.classes, str(folder), whole)


def named_code(folder: Path) -> list[str]:
    """The Python code that the model in `folder` would run."""
    description = read_description(folder)
    return _code(_stored(folder, description)) if description["kind"] == KIND else []


def _stored(folder: Path, description: dict[str, Any]) -> Stored:
    try:
        stored = msgspec.convert(description.get("correction"), Stored)
    except msgspec.ValidationError as error:
        raise HybridError(f"{folder / DESCRIPTION}: it is damaged: {error}.") from error
    inside = (folder / (stored.checkpoint or "")).resolve().is_relative_to(folder.resolve())
    if set(stored.options) - set(SETTINGS) or not inside:
        raise HybridError(f"{folder / DESCRIPTION}: this is not a description that Hybrid wrote.")
    return stored


def _code(stored: Stored) -> list[str]:
    detector = stored.detector if _loader(stored.detector) is detectors.function.load else None
    return [spec for spec in (stored.code, detector) if spec]


def _loader(detector: str | None) -> Any:
    forms = detectors.FORMS.values() if detector else ()
    return next((form.load for form in forms if form.fits(detector or "")), None)


def _innermost(model: Classifier) -> Classifier:
    """The model beneath any rules, and inside any wrapper."""
    base, _ = unlayered(model)
    return base.inner if isinstance(base, NeutralisedClassifier) else base


def _source(model: Classifier) -> Path | str | None:
    """The file, folder or name that a model was loaded from."""
    return model.recipe[1][0] if model.recipe else None


def _settings(base: Classifier) -> dict[str, Any]:
    options = asdict(base.recipe[1][-1]) if base.recipe else vars(base)
    return {name: options[name] for name in SETTINGS if options.get(name) is not None}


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
        from hybrid.formats.predictions import read_scores

        scores = read_scores(source).items()
        rows = ((str(image), *row) for image, answer in scores for row in answer.items())
        write_table(folder / _COPIES[form], ("image", "label", "probability"), rows)
    elif form == "onnx":
        shutil.copyfile(source, folder / _COPIES[form])
        for name in weight_files(read_bytes(source, 2**31)):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source.parent / name, folder / name)
    return {}


def _write_checkpoint(original: Any, model: Any, folder: Path, layered: bool) -> str | None:
    if not hasattr(model, "network") or (layered and original.source is None):
        return None
    from hybrid.perception.classifiers.rewriting import write_checkpoint

    file = write_checkpoint(original, model, folder / BENEATH if layered else folder)
    return file.relative_to(folder).as_posix()


def _write_scene_source(
    scene_source: SceneSource, reference: Reference, folder: Path
) -> str | None:
    source = scene_source.source
    if words := scene_source.discovered:
        from hybrid.perception.discovery import save_words

        # The examples are pieces of the user's photographs, and a model gets passed around.
        save_words(words.without_examples(), folder / WORDS)
        return WORDS
    if isinstance(source, Annotated) or source.spec is None:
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
    folder: Path,
    description: dict[str, Any],
    stored: Stored,
    options: ModelOptions,
    scene_source: Callable[[], SceneSource],
) -> Classifier:
    if stored.base != "network":
        inner = _other(folder, stored, options)
        return (
            NeutralisedClassifier(inner, stored.wrapper, scene_source) if stored.wrapper else inner
        )
    from hybrid.explain.correction.networks import CorrectedNetwork

    if stored.code and not options.arch:
        options = replace(options, arch=allowed(stored.code, folder))
    network = load_network(folder, description, options)
    model = CorrectedNetwork.of(network, scene_source, stored.ignored)
    if stored.checkpoint:
        model.source = folder / stored.checkpoint
        model.config = file if (file := model.source.with_name("config.json")).exists() else None
    return model


def _other(folder: Path, stored: Stored, options: ModelOptions) -> Classifier:
    given = {key: value for key in SETTINGS if (value := getattr(options, key)) is not None}
    if stored.base != "function":
        return load_model(folder / _COPIES[stored.base], **stored.options | given)
    spec = allowed(stored.code or "", folder)
    try:
        return load_model(spec, **stored.options | given)
    except HybridError as error:
        raise HybridError(f"{folder} is a correction of {spec}. {error}") from error


def _scene_source(folder: Path, stored: Stored, options: ModelOptions) -> SceneSource:
    min_score = stored.min_score if options.min_score == MIN_SCORE else options.min_score
    if options.annotations:
        return SceneSource(Annotated(options.annotations), min_score)
    if stored.detector is None:
        return SceneSource(Remembered(folder / SCENES), min_score)
    spec = str(folder / stored.detector) if stored.detector in (HERE, WORDS) else stored.detector
    if _loader(spec) is detectors.function.load:
        allowed(spec, folder)
    return SceneSource(detectors.load_detector(spec), min_score)


def _content(path: Path) -> str:
    return hashlib.sha256(read_bytes(path)).hexdigest()
