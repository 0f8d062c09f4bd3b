"""What lies in and beside a checkpoint, and writing one back."""

import argparse
import copy
import json
import pickle
import sys
import types

import numpy as np
import pytest
import torch
from PIL import Image
from safetensors.torch import load_file, save_file
from torchvision import models
from torchvision.transforms.functional import normalize, to_tensor

from hybrid.errors import HybridError
from hybrid.perception.classifiers import load_model
from hybrid.perception.classifiers.architectures import Architecture
from hybrid.perception.classifiers.preprocessing import IMAGENET_MEAN, IMAGENET_STD
from hybrid.perception.classifiers.rewriting import write_checkpoint

NOISE = Image.fromarray(np.random.default_rng(0).integers(0, 255, (80, 96, 3), np.uint8))
SMALL = {"arch": "small"}


def state(odds):
    """Weights whose answer is always these odds for the second class."""
    torch.manual_seed(0)
    network = Architecture("hybrid", "small").build(2)
    network[-1].weight.data[:], network[-1].bias.data = 0, torch.tensor([1.0, odds]).log()
    return network.state_dict()


def under(prefix, weights):
    return {prefix + key: tensor for key, tensor in weights.items()}


def odds(path, **options):
    first, second = load_model(path, **SMALL, **options).predict([NOISE])[0].values()
    return round(second / first)


LOSSES = {"ce.weight": torch.ones(2), "class_weights": torch.ones(2), "ema.step": torch.tensor(9)}
COPIES = {
    "timm": ({"state_dict": state(2), "state_dict_ema": under("module.", state(3))}, 3),
    "torchvision": ({"model": state(2), "model_ema": under("module.", state(3))}, 3),
    "lightning": (
        {"state_dict": under("ema.module.", state(3)) | under("classifier.", state(2)) | LOSSES},
        2,
    ),
    "a short name for the average": (under("network.", state(2)) | under("ema.", state(3)), 2),
    "nested": (
        {"state": {"model": state(2)}, "optimizer": {"state": {0: {"m": torch.ones(1)}}}},
        2,
    ),
}


@pytest.mark.parametrize(("saved", "expected"), COPIES.values(), ids=COPIES)
def test_the_copy_that_its_own_library_runs_is_taken(tmp_path, saved, expected):
    torch.save(saved, tmp_path / "w.pt")
    assert odds(tmp_path / "w.pt") == expected


def test_equal_claims_and_unknown_weights_are_refused(tmp_path):
    torch.save({"student": state(2), "teacher": state(3)}, path := tmp_path / "w.pt")
    with pytest.raises(HybridError, match="--state student"):
        odds(path)
    assert odds(path, state="teacher") == 3
    for extra in ({"mean": torch.ones(3)}, {"8.bias": torch.ones(2)}):
        torch.save(under("model.", state(2)) | extra, path)
        with pytest.raises(HybridError, match="also has"):
            odds(path)


@pytest.mark.parametrize(
    ("stored", "classes"),
    [
        ({"idx_to_class": {0: 7, 1: 3}}, ("7", "3")),
        ({"class_to_idx": {3: 1, 7: 0}}, ("7", "3")),
        ({"classes": {"1": 3, "0": 7}}, ("7", "3")),
        ({"idx_to_class": {0: 1, 1: 0}}, ("1", "0")),
        ({"classes": ["a", "b"], "class_to_idx": {"b": 0, "a": 1}}, ("b", "a")),
        ({"labels": [0, 1, 1, 0], "config": {"id2label": {"0": "x", "1": "y"}}}, ("x", "y")),
        ({"class_to_idx": {"a": 5, "b": 2}}, None),
    ],
)
def test_class_names(tmp_path, stored, classes):
    torch.save({"model": state(2), **stored}, tmp_path / "w.pt")
    assert load_model(tmp_path / "w.pt", **SMALL).classes == classes


def test_a_mapping_that_reads_both_ways_is_refused():
    with pytest.raises(HybridError, match="as a list"):
        load_model(print, classes={0: 1, 1: 2, 2: 0})


def test_a_std_that_only_scales_takes_the_mean_away(squeezenet):
    prepare = load_model(squeezenet, size="96x80", std=0.00392157).preprocessing
    assert prepare(NOISE).transpose(1, 2, 0) == pytest.approx(np.asarray(NOISE), abs=1e-3)
    with pytest.raises(HybridError, match="by 255"):
        load_model(squeezenet, std=255)


def test_transform_input_goes_with_imagenets_normalisation(tmp_path):
    torch.manual_seed(0)
    network = models.googlenet(num_classes=2, aux_logits=False, init_weights=False)
    for layer in network.modules():
        layer.momentum = 1.0
    network(torch.stack([to_tensor(NOISE), 1 - to_tensor(NOISE), torch.randn(3, 80, 96)]))
    torch.save(network.eval().state_dict(), tmp_path / "w.pt")
    imagenet, halves = {"mean": IMAGENET_MEAN, "std": IMAGENET_STD}, {"mean": [0.5], "std": [0.5]}
    for options, given, converts in [
        (imagenet, None, True),
        (imagenet, False, False),
        (halves, None, False),
    ]:
        network.transform_input = converts
        truth = network(normalize(to_tensor(NOISE), **options)[None]).softmax(1)[0].tolist()
        model = load_model(
            tmp_path / "w.pt", arch="googlenet", size="96x80", transform_input=given, **options
        )
        assert list(model.predict([NOISE])[0].values()) == pytest.approx(truth, abs=1e-4)


@pytest.mark.parametrize("crop", ["center", "border"])
@pytest.mark.parametrize("size", [(32, 32), (48, 32), (32, 64)])
def test_timms_crops(size, crop):
    import timm

    from hybrid.perception.classifiers.preprocessing import timm_preprocessing

    config = {
        "input_size": (3, *size),
        "crop_mode": crop,
        "crop_pct": 0.8,
        "interpolation": "bicubic",
    }
    config |= {"mean": IMAGENET_MEAN, "std": IMAGENET_STD}
    truth = timm.data.create_transform(**config)(NOISE).numpy()
    assert timm_preprocessing(config)(NOISE) == pytest.approx(truth, abs=1e-5)


def test_a_config_counts_only_for_its_own_network(tmp_path, capsys):
    import timm

    network = timm.create_model("mnasnet_050", num_classes=2).eval()
    own = network.pretrained_cfg | {"input_size": (3, 32, 32)}
    config = {"architecture": "mnasnet_050", "num_classes": 2, "pretrained_cfg": own}
    save_file(network.state_dict(), path := tmp_path / "model.safetensors")
    with pytest.raises(HybridError, match="--arch timm:mnasnet_050"):
        load_model(path, arch="mnasnet0_5")
    (tmp_path / "config.json").write_text(json.dumps(config | {"label_names": ["x", "y"]}))
    model = load_model(path, arch="mnasnet_050")
    assert (model.classes, model.preprocessing.size) == (("x", "y"), (32, 32))
    written = write_checkpoint(model, model, tmp_path / "out")
    assert load_model(written.parent).fingerprint == model.fingerprint
    torch.save(state(2), tmp_path / "w.pt")
    other = load_model(tmp_path / "w.pt", **SMALL)
    assert (other.classes, other.preprocessing.size) == (None, None)
    assert "for another network" in capsys.readouterr().err


class Estimator:
    """What the code to paste uses of a scikit-learn classifier."""

    classes_ = ("dark", "light")

    def predict_proba(self, rows):
        return [(1 - np.mean(row), np.mean(row)) for row in rows]


def test_other_libraries_files_get_code_to_paste(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "ultralytics", types.ModuleType("ultralytics"))
    monkeypatch.setitem(sys.modules, "ultralytics.nn", tasks := types.ModuleType("nn"))
    tasks.Model = type("Model", (), {"__module__": "ultralytics.nn"})
    torch.save({"model": tasks.Model()}, tmp_path / "best.pt")
    (tmp_path / "m.h5").write_bytes(b"\x89HDF\r\n\x1a\n")
    (tmp_path / "m.pkl").write_bytes(pickle.dumps(Estimator()))
    for name, library in [("best.pt", "Ultralytics"), ("m.h5", "Keras"), ("m.pkl", "scikit")]:
        with pytest.raises(HybridError, match=library) as refusal:
            load_model(tmp_path / name)
        assert "--arch" not in str(refusal.value)
    (tmp_path / "mine.py").write_text("if True:" + str(refusal.value).partition("\n")[2])
    [answer] = load_model(f"{tmp_path}/mine.py:predict").predict([Image.new("RGB", (9, 9))])
    assert answer["dark"] > 0.9


@pytest.mark.parametrize("name", ["w.ckpt", "w.safetensors"])
def test_changed_weights_are_written_as_the_originals_were(tmp_path, name):
    weights = under("model._orig_mod.", state(2)) | under("ema.", state(3)) | LOSSES
    extras = {"classes": ["a", "b"], "args": argparse.Namespace(lr=0.1, data=tmp_path)}
    if name == "w.ckpt":
        torch.save({"state_dict": weights, "best": np.float64(1), **extras}, tmp_path / name)
    else:
        save_file(weights, tmp_path / name)
    original = load_model(tmp_path / name, **SMALL)
    network = copy.deepcopy(original.network)
    network[-1].bias.data = torch.tensor([1.0, 5]).log()
    path = write_checkpoint(original, original.with_network(network), tmp_path / "out")
    assert (path.name, odds(path), odds(path, state="ema"), odds(tmp_path / name)) == (
        name,
        5,
        5,
        2,
    )
    if name == "w.ckpt":
        written = torch.load(path, weights_only=False)
        assert (written["classes"], written["args"].lr, written["best"]) == (["a", "b"], 0.1, None)
    tensors = written["state_dict"] if name == "w.ckpt" else load_file(path)
    assert tensors.keys() == weights.keys()
    assert all(tensor.is_contiguous() for tensor in tensors.values())
