"""Every form of --model."""

import argparse
import collections
import copy
import json
import os
import pathlib
import warnings

import numpy as np
import pytest
import torch
from PIL import Image
from safetensors.torch import save_file
from torch import nn
from torchvision import models

from hybrid.errors import HybridError
from hybrid.perception.classifiers import load_model, save_model, top
from hybrid.perception.classifiers.fitting import Schedule, fine_tune
from hybrid.perception.classifiers.rewriting import write_checkpoint

RED, BLUE = Image.new("RGB", (8, 8), "red"), Image.new("RGB", (8, 8), "blue")
NOISE = Image.fromarray(np.random.default_rng(0).integers(0, 255, (30, 41, 3), np.uint8))
CLASSES = ["red", "blue"]
SURE = 1 / (1 + np.exp(-0.6))
"""The probability of red for RED, from logits that could pass for probabilities: 0.8 and 0.2."""


def colour_network(*ending, single=False):
    head = nn.Linear(3, 1 if single else 2, bias=False)
    head.weight.data = torch.tensor([[-0.6, 0, 0.6]] if single else [[0.8, 0, 0.2], [0.2, 0, 0.8]])
    return nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Dropout(), head, *ending)


NETWORKS = {
    "logits": colour_network(),
    "log-probabilities": colour_network(nn.LogSoftmax(1)),
    "probabilities": colour_network(nn.Softmax(1)),
    "one logit": colour_network(single=True),
    "one sigmoid": colour_network(nn.Sigmoid(), nn.Flatten(0), single=True),
}


@pytest.mark.parametrize("network", NETWORKS.values(), ids=NETWORKS)
def test_every_kind_of_output_gives_the_same_probabilities(network):
    red, blue, other = load_model(network, classes=CLASSES).predict([RED, BLUE, NOISE])
    assert red == pytest.approx({"red": SURE, "blue": 1 - SURE})
    assert blue["blue"] == pytest.approx(SURE)
    assert sum(other.values()) == pytest.approx(1)


def test_the_users_module_is_left_as_it_was():
    network = nn.Sequential(nn.BatchNorm2d(3), colour_network()).double()
    network[1][2].eval()
    before = copy.deepcopy(network)
    model = load_model(network, classes=CLASSES)
    _, embeddings = model.embed([RED, BLUE])
    fine_tune(model, [RED, BLUE], ["blue", "red"], Schedule(epochs=1))
    assert embeddings == pytest.approx(np.array([[1, 0, 0], [0, 0, 1]]), abs=1e-4)
    assert [m.training for m in network.modules()] == [m.training for m in before.modules()]
    assert all(map(torch.equal, network.state_dict().values(), before.state_dict().values()))
    assert model.fingerprint is None


@pytest.mark.parametrize(
    "full", [torch.OutOfMemoryError, RuntimeError("MPS backend out of memory")]
)
def test_batches_shrink_to_fit_memory(full):
    class Cramped(nn.Module):
        def forward(self, batch):
            if len(batch) > 2:
                raise full
            return {"logits": batch.mean((2, 3))}

    answers = load_model(Cramped(), classes="r,g,b").predict([RED, BLUE] * 4)
    assert [top(answer)[0] for answer in answers] == ["r", "b"] * 4


def expected(network, weights=models.SqueezeNet1_1_Weights.DEFAULT):
    with torch.no_grad():
        return network(weights.transforms()(NOISE)[None]).softmax(1)[0].tolist()


@pytest.mark.parametrize("form", ["bare", "lightning", "safetensors", "module"])
def test_a_checkpoint_gets_torchvisions_preprocessing(tmp_path, squeezenet, form):
    state, path = squeezenet.state_dict(), tmp_path / f"weights.{form}"
    if form == "safetensors":
        save_file(state, path)
    else:
        wrapped = {"epoch": 3, "state_dict": {f"model.module.{k}": v for k, v in state.items()}}
        torch.save(state if form == "bare" else wrapped, path)
    model = load_model(squeezenet) if form == "module" else load_model(path, arch="squeezenet1_1")
    [answer] = model.predict([NOISE])
    assert list(answer)[:2] == ["tench", "goldfish"]
    assert list(answer.values()) == pytest.approx(expected(squeezenet), rel=1e-4)


def prefixed(prefix, state):
    return {prefix + key: tensor for key, tensor in state.items()}


SAVED = {
    "with metrics and arguments": lambda state: {
        "model": prefixed("module._orig_mod.", state),
        "best": np.float64(0.9),
        "history": collections.defaultdict(list, loss=[np.ones(2)]),
        "args": argparse.Namespace(data=pathlib.Path("photos")),
    },
    "under a key of its own": lambda state: {"loss": torch.tensor(0.3), "backbone": state},
    "with a loss's weights": lambda state: {
        "state_dict": prefixed("net.", state) | {"criterion.weight": torch.ones(3)}
    },
    "with dropout in its head": lambda state: {
        key.replace("fc.", "fc.1."): tensor for key, tensor in state.items()
    },
    "in half precision": lambda state: {key: tensor.half() for key, tensor in state.items()},
}


@pytest.fixture(scope="module")
def shufflenet():
    torch.manual_seed(0)
    network = models.shufflenet_v2_x0_5(num_classes=3).eval()
    network.fc.weight.data *= 1000
    return network


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
def test_checkpoints_as_training_scripts_save_them(tmp_path, shufflenet, save):
    torch.save(save(shufflenet.state_dict()), tmp_path / "w.pt")
    [answer] = load_model(tmp_path / "w.pt", arch="shufflenet_v2_x0_5").predict([NOISE])
    assert list(answer.values()) == pytest.approx(expected(shufflenet), abs=1e-3)


def test_a_head_whose_layers_cannot_be_known_is_refused(tmp_path, shufflenet):
    network = copy.deepcopy(shufflenet)
    network.fc = nn.Sequential(nn.Linear(1024, 1024), nn.GELU(), nn.Linear(1024, 3))
    torch.save(network.state_dict(), tmp_path / "w.pt")
    with pytest.raises(HybridError, match=r"also has fc\.0\.weight.*head of your own"):
        load_model(tmp_path / "w.pt", arch="shufflenet_v2_x0_5")


def test_a_checkpoint_for_grey_images_with_lightnings_classes(tmp_path, shufflenet):
    network = copy.deepcopy(shufflenet)
    network.conv1[0] = nn.Conv2d(1, 24, 3, 2, 1, bias=False)
    saved = {"state_dict": network.state_dict(), "hyper_parameters": {"classes": [*"abc"]}}
    torch.save(saved, tmp_path / "w.pt")
    model = load_model(tmp_path / "w.pt", arch="shufflenet_v2_x0_5", size="41x30", mean=0, std=1)
    truth = network(torch.tensor(np.array(NOISE.convert("L")))[None, None] / 255).softmax(1)
    assert model.predict([NOISE]) == [
        pytest.approx(dict(zip("abc", truth[0].tolist(), strict=True)))
    ]


def test_what_torchvision_does_while_it_loads_weights():
    from hybrid.perception.classifiers.architectures import Architecture
    from hybrid.perception.classifiers.checkpoints import restore

    mnasnet = models.mnasnet0_5(num_classes=2)
    loaded, _ = restore(Architecture("torchvision", "mnasnet0_5"), dict(mnasnet.state_dict()), "")
    assert torch.equal(loaded.classifier[1].weight, mnasnet.classifier[1].weight)

    class Tiny(Architecture):
        def build(self, outputs, blank=False):
            dense = models.DenseNet(4, (1,), 4, num_classes=outputs)
            vit = models.VisionTransformer(4, 4, 1, 1, 4, 4, num_classes=outputs)
            return dense if self.name == "dense" else vit

    old = {"mlp.0.": "mlp.linear_1.", "mlp.3.": "mlp.linear_2.", "1.conv1": "1.conv.1"}
    for architecture in (Tiny("", "dense"), Tiny("", "vit")):
        state = published = architecture.build(2).state_dict()
        for new, then in old.items():
            published = {key.replace(new, then): tensor for key, tensor in published.items()}
        assert published.keys() != state.keys()
        loaded, _ = restore(architecture, published, "")
        assert all(map(torch.equal, loaded.state_dict().values(), state.values()))


def test_a_wrapped_module_is_prepared_as_the_one_inside(squeezenet, capsys):
    [answer] = load_model(nn.DataParallel(squeezenet)).predict([NOISE])
    assert answer["tench"] == pytest.approx(expected(squeezenet)[0], rel=1e-4)
    capsys.readouterr()
    load_model(squeezenet, size=64)
    assert "with mean 0.485" in capsys.readouterr().err
    with pytest.raises(HybridError, match="by 255"):
        load_model(squeezenet, mean="123.7,116.3,103.5", std=58)


def test_a_timm_folder_gets_its_own_size_and_crop(tmp_path):
    import timm

    network = timm.create_model("test_vit", num_classes=3, img_size=32).eval()
    network.head.weight.data *= 50
    own = {"input_size": (3, 32, 32), "crop_mode": "squash", "crop_pct": 0.8}
    network.pretrained_cfg = network.pretrained_cfg | own
    config = {
        "architecture": "test_vit",
        "num_classes": 3,
        "pretrained_cfg": network.pretrained_cfg,
    }
    (tmp_path / "config.json").write_text(json.dumps(config))
    torch.save(network.state_dict(), tmp_path / "pytorch_model.bin")
    prepare = timm.data.create_transform(**timm.data.resolve_model_data_config(network))
    [answer] = load_model(tmp_path).predict([NOISE])
    truth = network(prepare(NOISE)[None]).softmax(1)[0].tolist()
    assert list(answer.values()) == pytest.approx(truth, abs=1e-5)


def test_torchvision_weights_are_fetched_or_it_is_an_error(monkeypatch, tmp_path, squeezenet):
    def offline(*arguments, **options):
        raise OSError("offline")

    monkeypatch.setenv("TORCH_HOME", str(tmp_path))
    monkeypatch.setattr(torch.hub, "download_url_to_file", offline)
    with pytest.raises(HybridError, match=r"offline\. Others are at hf:timm/resnet18"):
        load_model("torchvision:resnet18")
    name = models.SqueezeNet1_1_Weights.DEFAULT.url.rpartition("/")[2]
    torch.save(squeezenet.state_dict(), tmp_path / "hub/checkpoints" / name)
    [answer] = load_model("torchvision:squeezenet1_1").predict([NOISE])
    assert list(answer.values()) == pytest.approx(expected(squeezenet), rel=1e-4)


def test_bad_checkpoints_are_refused_and_run_nothing(tmp_path, squeezenet):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    torch.save({"state_dict": Trap()}, tmp_path / "trap.pt")
    torch.save(squeezenet.state_dict(), tmp_path / "good.pt")
    (tmp_path / "cut.pt").write_bytes((tmp_path / "good.pt").read_bytes()[:5000])
    for name, arch, message in [
        ("trap.pt", "squeezenet1_1", "could run code"),
        ("cut.pt", "squeezenet1_1", "damaged"),
        ("good.pt", None, "--arch resnet18"),
        ("good.pt", "squeezenet1_0", "do not fit squeezenet1_0"),
        ("good.pt", "torchvision:squeeznet", "Did you mean squeezenet"),
    ]:
        with pytest.raises(HybridError, match=message):
            load_model(tmp_path / name, arch=arch)
    assert not (tmp_path / "ran").exists()


def test_a_network_of_the_users_design_needs_the_user_to_name_its_code(tmp_path):
    code = "from torch.nn import *\ndef make():\n    return Sequential(Flatten(), Linear(192, 2))"
    (tmp_path / "net.py").write_text(code)
    arch = f"{tmp_path}/net.py:make"
    network = nn.Sequential(nn.Flatten(), nn.Linear(192, 2))
    torch.save({"model": network.state_dict(), "class_to_idx": {"b": 1, "a": 0}}, tmp_path / "w.pt")
    model = load_model(tmp_path / "w.pt", arch=arch, size=8)
    assert model.predict([RED]) == load_model(network, classes="a,b").predict([RED])
    save_model(model, tmp_path / "folder")
    with pytest.raises(HybridError, match=r"--arch file\.py:name"):
        load_model(tmp_path / "folder")
    assert load_model(tmp_path / "folder", arch=arch).predict([NOISE]) == model.predict([NOISE])


def test_a_transformers_model_keeps_its_processor_through_fine_tuning(tmp_path):
    import transformers

    sizes = {"hidden_size": 8, "intermediate_size": 8, "image_size": 8, "patch_size": 4}
    depths = {"num_hidden_layers": 1, "num_attention_heads": 1}
    config = transformers.ViTConfig(id2label=dict(enumerate(CLASSES)), **sizes, **depths)
    network = transformers.ViTForImageClassification(config).eval()
    processor = transformers.ViTImageProcessor(size={"height": 8, "width": 8})
    for saved in (network, processor):
        saved.save_pretrained(tmp_path / "vit")
    truth = network(**processor(NOISE, return_tensors="pt")).logits.softmax(1)[0].tolist()
    model = load_model(f"hf:{tmp_path}/vit")
    assert model.predict([NOISE])[0] == pytest.approx(dict(zip(CLASSES, truth, strict=True)))
    tuned = fine_tune(model, [RED, BLUE], ["warm", "blue"], Schedule(15, 0.02))
    save_model(tuned, tmp_path / "tuned")
    answers = load_model(tmp_path / "tuned").predict([RED, BLUE])
    assert [top(answer)[0] for answer in answers] == ["warm", "blue"]
    answers = load_model(write_checkpoint(model, tuned, tmp_path).parent).predict([RED, BLUE])
    assert [top(answer)[0] for answer in answers] == ["warm", "blue"]
    network.vit.save_pretrained(tmp_path / "vit")
    with pytest.raises(HybridError, match="would be left random"):
        load_model(tmp_path / "vit")


@pytest.mark.parametrize(
    "form", ["any batch", "fixed batch", "channels last", "features too", "flat"]
)
def test_onnx(tmp_path, form):
    class ChannelsLast(nn.Module):
        def forward(self, batch):
            return batch.permute(0, 3, 1, 2)

    class WithFeatures(nn.Sequential):
        def forward(self, batch):
            return batch.mean((2, 3)), super().forward(batch)

    network, shape, names = colour_network().eval(), (2, 3, 8, 8), None
    if form == "features too":
        network, names = WithFeatures(network).eval(), ["features", "logits"]
    if form == "flat":
        network, shape = colour_network(nn.Flatten(0)).eval(), (1, 3, 8, 8)
    if form == "channels last":
        network, shape = nn.Sequential(ChannelsLast(), network).eval(), (1, 8, 8, 3)
    axes = {"x": {0: "n"}} if form == "any batch" else None
    with warnings.catch_warnings(action="ignore"):
        options = {
            "input_names": ["x"],
            "output_names": names,
            "dynamic_axes": axes,
            "dynamo": False,
        }
        torch.onnx.export(network, torch.zeros(shape), tmp_path / "m.onnx", **options)
    answers = load_model(tmp_path / "m.onnx", classes=CLASSES).predict(
        [RED, BLUE, RED.resize((9, 5))]
    )
    assert [answer["red"] for answer in answers] == pytest.approx([SURE, 1 - SURE, SURE])


@pytest.mark.parametrize(
    "answer",
    [
        {"a": 0.25, "b": 0.75},
        {"a": 25, "b": 75},
        {"a": -1, "b": np.log(3) - 1},
        [0, np.log(3)],
        0.75,
    ],
)
def test_what_a_callable_may_return(answer):
    model = load_model(lambda images: [answer] * len(images), classes="a,b")
    assert model.predict([RED, BLUE]) == [pytest.approx({"a": 0.25, "b": 0.75})] * 2


@pytest.fixture
def photos(tmp_path):
    (tmp_path / "photos").mkdir()
    RED.save(tmp_path / "photos/red.png")
    BLUE.save(tmp_path / "photos/blue.png")
    return tmp_path / "photos"


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("return [{'a': 1.0}]", "returned 1 results for 2 images"),
        ("return None", "returned None for 2 images"),
        ("return ['a', 'b']", "no table of numbers"),
        ("return [[[1, 2], [3, 4]]] * 2", "the shape (2, 2, 2)"),
        ("return [[0.5, 0.5]] * 2", "--classes"),
        ("return [{'a': float('nan')}] * 2", "not a finite number"),
        ("return [{}] * 2", "not {class: probability}"),
        ("return 1 / 0", "m.py:2: ZeroDivisionError"),
        ("return (", "SyntaxError"),
    ],
)
def test_a_model_that_misbehaves_gets_one_message(cli, photos, body, message):
    (photos / "m.py").write_text(f"def f(images):\n    {body}\n")
    result = cli("predict", photos, "--model", f"{photos}/m.py:f", "--out", photos / "p.csv")
    assert (result.status, result.out, result.err.count("\n")) == (2, "", 1)
    assert message in result.err
    assert not (photos / "p.csv").exists()


def test_a_callables_predictions_serve_as_a_model(cli, photos, tmp_path):
    (tmp_path / "m.py").write_text(
        "print('loading')\n"
        "def f(images):\n"
        "    return [{'=red': (p := i.getpixel((0, 0))[0] / 300), 'blue': 1 - p} for i in images]"
    )
    table = tmp_path / "out/p.csv"
    live = cli("predict", photos, "--model", f"{tmp_path}/m.py:f", "--out", table, "--json").json
    assert live[1] == {"image": f"{photos}/red.png", "prediction": "=red", "probability": 0.85}
    assert cli("predict", photos, "--model", table, "--json").json == live
    assert "no model was run" in cli("predict", photos, "--model", table).out
    assert cli("predict", photos / "red.png", "--model", table, "--out", table).status == 2
    RED.save(tmp_path / "new.png")
    assert "no row for it" in cli("predict", tmp_path / "new.png", "--model", table).err


def test_options_reach_a_module_and_are_never_ignored(cli, photos, tmp_path):
    (tmp_path / "m.py").write_text(
        "from torch.nn import *\nnet = Sequential(AdaptiveAvgPool2d(1), Flatten())\nf = lambda x: x"
    )
    command = ("predict", photos / "red.png", "--json", "--model")
    options = ("--classes", "r,g,b", "--mean", "2,0,1", "--std", "0.5")
    [answer] = cli(*command, f"{tmp_path}/m.py:net", *options).json
    assert answer["prediction"] == "g"
    assert answer["probability"] == pytest.approx(1 / (1 + 2 * np.exp(-2)))
    assert "scores 3 classes" in cli(*command, f"{tmp_path}/m.py:net", "--classes", "a,b").err
    assert "--size does not apply" in cli(*command, f"{tmp_path}/m.py:f", "--size", "8").err
