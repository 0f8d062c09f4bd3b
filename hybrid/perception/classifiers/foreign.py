"""Models from libraries that we do not load, and the few lines with which a user can."""

import re
from dataclasses import dataclass
from pathlib import Path
from textwrap import dedent, indent


@dataclass(frozen=True)
class _Library:
    what: str
    files: str
    """A pattern for the names of its files."""
    modules: str
    """A pattern for the classes that its pickles name."""
    code: str
    named: bool = False
    """Whether `code` names the classes."""


_LIBRARIES = (
    _Library(
        "an Ultralytics model",
        "",
        r"(ultralytics|models\.(yolo|common))\..*",
        """
        from ultralytics import YOLO
        model = YOLO(PATH)
        def predict(images):
            results = model(images, verbose=False)
            return [dict(zip(r.names.values(), r.probs.data.tolist())) for r in results]
        """,
        named=True,
    ),
    _Library(
        "a fastai learner",
        "",
        r"fast(ai|core)\..*",
        """
        from fastai.vision.all import PILImage, load_learner
        model = load_learner(PATH)
        def predict(images):
            rows = (model.predict(PILImage.create(image))[2].tolist() for image in images)
            return [dict(zip(model.dls.vocab, row)) for row in rows]
        """,
        named=True,
    ),
    _Library(
        "a Keras model",
        r".*\.(keras|h5|hdf5)",
        r"(tf_)?keras\..*",
        """
        import keras, numpy as np
        model = keras.models.load_model(PATH)
        def predict(images):
            size = model.input_shape[2], model.input_shape[1]
            batch = np.stack([np.asarray(image.resize(size), "float32") for image in images])
            return model.predict(batch, verbose=0)  # Scale the batch as you did in training.
        """,
    ),
    _Library(
        "a TensorFlow SavedModel",
        r"saved_model\.pb",
        "",
        """
        import numpy as np, os, tensorflow as tf
        model = tf.saved_model.load(os.path.dirname(PATH))
        def predict(images):  # Resize and scale as you did in training.
            batch = np.stack([np.asarray(image.resize((224, 224)), "float32") for image in images])
            [scores] = model.signatures["serving_default"](tf.constant(batch)).values()
            return scores.numpy()
        """,
    ),
    _Library(
        "a pickled model, such as scikit-learn's",
        r".*\.(joblib|pkl|pickle|sav)(\.\w+)?",
        r"(sklearn|xgboost|lightgbm|joblib)\..*",
        """
        import joblib, numpy as np
        model = joblib.load(PATH)
        def predict(images):  # Make the features as you did in training.
            rows = [np.asarray(image.resize((64, 64))).ravel() / 255 for image in images]
            return [dict(zip(model.classes_, row)) for row in model.predict_proba(rows)]
        """,
        named=True,
    ),
)


def advice(path: Path, pickled: str = "") -> str | None:
    """What to do with a file that is no checkpoint, if its name or a class in it tells."""
    found = [one for one in _LIBRARIES if pickled and re.fullmatch(one.modules, pickled)]
    if not found and not pickled.startswith(("torch", "timm")):
        found = [one for one in _LIBRARIES if re.fullmatch(one.files, path.name.lower())]
    if not found:
        return None
    code = dedent(found[0].code).replace("PATH", repr(str(path.absolute())))
    classes = "" if found[0].named else ' --classes "cat,dog"'
    return (
        f"{path}: this is {found[0].what}, which Hybrid does not load. Export it to ONNX, or save "
        f"this function as mine.py and pass --model mine.py:predict{classes}\n"
        + indent(code, "    ").rstrip()
    )
