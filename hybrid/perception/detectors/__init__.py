"""Every form that `--detector` takes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from hybrid.errors import HybridError
from hybrid.files import StrPath, shipped
from hybrid.perception.detectors import function, huggingface, trained, zoo
from hybrid.perception.detectors.base import Detector
from hybrid.perception.plugins import is_callable_spec

__all__ = ["FORMS", "Detector", "load_detector"]


@dataclass(frozen=True, slots=True)
class Form:
    """One way to name a detector."""

    fits: Callable[[str], object]
    load: Callable[[str], Detector]


def _load_words(spec: str) -> Detector:
    from hybrid.perception.discovery import load_words

    return load_words(spec).detector(str(Path(spec).resolve()))


FORMS = {
    "shapes": Form(
        lambda spec: spec == "shapes",
        lambda spec: trained.load_folder(shipped("datasets") / spec, spec),
    ),
    "hf:NAME": Form(
        lambda spec: spec.startswith("hf:") or (spec and Path(spec, "config.json").is_file()),
        huggingface.load,
    ),
    "a folder from `discover`": Form(
        lambda spec: spec and Path(spec, "words.json").is_file(), _load_words
    ),
    "a folder from `train detector`": Form(
        lambda spec: spec and Path(spec).is_dir(),
        lambda spec: trained.load_folder(Path(spec), str(Path(spec).resolve())),
    ),
    "a Detectron2 model-zoo name": Form(zoo.NAME.fullmatch, zoo.load),
    "file.py:name": Form(is_callable_spec, function.load),
}


def load_detector(
    spec: StrPath | Detector | Callable | None = None,
    *,
    look_for: str | Sequence[str] | None = None,
) -> Detector:
    """The detector that one of FORMS names, or that a callable is.

    `look_for` names things for an open-vocabulary detector to find: OWL-ViT, unless `spec` is
    another.
    """
    if look_for is not None:
        spec = huggingface.looking_for(spec, look_for)
    if isinstance(spec, Detector):
        return spec
    if callable(spec):
        return function.wrap(spec)
    if spec is None:
        raise HybridError("Say where objects come from: --detector, --look-for or --annotations.")
    for form in FORMS.values():
        if form.fits(str(spec)):
            return form.load(str(spec))
    *others, last = FORMS
    raise HybridError(f"{spec}: no such detector. Give {', '.join(others)} or {last}.")
