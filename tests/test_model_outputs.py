"""A model's numbers are read as it means them."""

import collections
import warnings

import numpy as np
import pytest
import torch
from PIL import Image
from torch import nn

from hybrid.errors import HybridError
from hybrid.perception.classifiers import load_model, save_model

COLOURS = [(255, 0, 0), (0, 0, 255), (255, 0, 255), (0, 0, 0)]
IMAGES = [Image.new("RGB", (8, 8), colour) for colour in COLOURS]
BATCH = (torch.tensor(COLOURS) / 255)[:, :, None, None].expand(-1, -1, 8, 8)


class Net(nn.Module):
    """Its logits stay within 0..1 whatever the input, as a transformer's may."""

    def __init__(self, ending, width=2):
        super().__init__()
        torch.manual_seed(0)
        self.head, self.body = nn.Linear(4, width), nn.Linear(3, 4)
        self.other, self.ending = nn.Linear(4, width), ending
        self.head.weight.data *= 0.2
        self.head.bias.data[:] = 0.4

    def forward(self, batch):
        features = nn.functional.layer_norm(self.body(batch.mean((2, 3))), (4,))
        return self.ending(self.head(features), features, self.other(features))


def table(model):
    return np.array([list(answer.values()) for answer in model.predict(IMAGES)])


def logits(width=2):
    return Net(lambda z, *_: z, width)(BATCH).detach()


def as_form(network, form, folder):
    network.eval()
    with warnings.catch_warnings(action="ignore"):
        if form == "script":
            return torch.jit.trace(network, BATCH, strict=False)
        if form == "onnx":
            torch.onnx.export(network, BATCH[:1], folder / "m.onnx", dynamo=False)
            return folder / "m.onnx"
    return network


FORMS = pytest.mark.parametrize("form", ["module", "script", "onnx"])


@FORMS
@pytest.mark.parametrize("width", [1, 2])
def test_logits_that_never_leave_zero_to_one_are_logits(tmp_path, form, width):
    model = load_model(as_form(Net(lambda z, *_: z / 1.25, width), form, tmp_path), classes="a,b")
    truth = nn.functional.pad(logits(width) / 1.25, (2 - width, 0)).softmax(1)
    assert table(model) == pytest.approx(truth.numpy(), abs=1e-6)
    assert not model.multilabel


@FORMS
@pytest.mark.parametrize("sigmoid", [torch.sigmoid, lambda z: 1 / (1 + (-z).exp())])
def test_sigmoid_scores_are_left_as_they_are(tmp_path, form, sigmoid):
    model = load_model(as_form(Net(lambda z, *_: sigmoid(z)), form, tmp_path), classes="a,b")
    assert model.multilabel
    assert table(model) == pytest.approx(logits().sigmoid().numpy(), abs=1e-6)


SEVERAL = {
    "features first": lambda z, features, other: (features, z),
    "features last": lambda z, features, other: [z, features.flatten(1)],
    "an index and a softmax": lambda z, features, other: (z.argmax(1), z, z.softmax(1)),
    "a confidence": lambda z, features, other: (z.softmax(1).max(1).values, z),
}


@pytest.mark.parametrize("form", ["module", "onnx"])
@pytest.mark.parametrize("ending", SEVERAL.values(), ids=SEVERAL)
def test_of_several_outputs_the_scores_are_found(tmp_path, form, ending):
    model = load_model(as_form(Net(ending), form, tmp_path))
    assert table(model) == pytest.approx(logits().softmax(1).numpy(), abs=1e-6)


def test_two_heads_are_told_apart_by_name_or_by_the_user():
    truth = pytest.approx(logits().softmax(1).numpy(), abs=1e-6)
    pair = collections.namedtuple("Pair", "aux_logits logits")
    assert table(load_model(Net(lambda z, _, other: pair(other, z)))) == truth
    assert table(load_model(Net(lambda z, _, other: {"embedding": other, "y": z}))) == truth
    both = Net(lambda z, _, other: (other, z))
    with pytest.raises(HybridError, match=r'"0" \(2 for an image\), "1".*--scores 0'):
        table(load_model(both))
    model = load_model(both, scores=1)
    assert table(model) == truth
    assert model.head()[0] == "head"
    assert model.embed(IMAGES)[1].shape == (4, 4)


def test_multilabel_logits_survive_saving(tmp_path):
    (tmp_path / "net.py").write_text(
        "from torch.nn import *\nnet = Sequential(AdaptiveAvgPool2d(1), Flatten(), Linear(3, 2))"
    )
    arch, weight = f"{tmp_path}/net.py:net", torch.tensor([[4.0, 0, 0], [0, 0, 4]])
    state = {"2.weight": weight, "2.bias": torch.tensor([-2.0, -2])}
    torch.save(state, tmp_path / "w.pt")
    torch.save(state | {"bce.pos_weight": torch.ones(2)}, tmp_path / "bce.pt")
    truth = pytest.approx((BATCH.mean((2, 3)) @ weight.T - 2).sigmoid().numpy())
    assert table(load_model(tmp_path / "bce.pt", arch=arch)) == truth
    save_model(load_model(tmp_path / "w.pt", arch=arch, multilabel=True), tmp_path / "m")
    assert table(model := load_model(tmp_path / "m", arch=arch)) == truth
    assert model.multilabel


def by_colour(rows):
    return lambda images: [rows[COLOURS.index(image.getpixel((0, 0)))] for image in images]


def test_a_functions_rows_are_all_read_in_one_way():
    scores = [[0.02, 0.98], [0.02, 0.01], [0.99, 0.98], [0.5, 0.1]]
    model = load_model(by_colour(scores), classes="a,b")
    assert (table(model).tolist(), model.multilabel) == (scores, True)
    rounded = load_model(by_colour([[0.33, 0.33, 0.33]] * 4), classes="a,b,c")
    assert (table(rounded)[0].tolist(), rounded.multilabel) == ([0.33] * 3, False)
    rows = [[0.2, 0.8], [3.0, -1.0], [0.1, 0.3], [0, 0]]
    truth = pytest.approx(torch.tensor(rows).softmax(1).numpy())
    assert table(load_model(by_colour(rows), classes="a,b")) == truth
    assert table(load_model(by_colour([dict(enumerate(row)) for row in rows]))) == truth
    late = load_model(by_colour(rows), classes="a,b")
    late.predict(IMAGES[:1])
    with pytest.raises(HybridError, match="--outputs logits"):
        late.predict(IMAGES)


def test_a_functions_one_logit_is_known_from_one_image():
    model = load_model(lambda images: [np.mean(i) / 50 - 1.2 for i in images], classes="dog")
    chance = 1 / (1 + np.exp(-0.5))
    assert model.predict(IMAGES[:1]) == [pytest.approx({"other": 1 - chance, "dog": chance})]


def test_classes_name_a_functions_indexes():
    model = load_model(lambda _: [{1: 0.75, 0: 0.25}], classes="a,b")
    assert model.predict(IMAGES[:1]) == [{"a": 0.25, "b": 0.75}]
    with pytest.raises(HybridError, match='"c", which --classes lacks'):
        load_model(lambda _: [{"c": 1}], classes="a,b").predict(IMAGES[:1])


def test_a_pipelines_answers():
    answer = [{"label": 7, "score": 0.75}, {"label": 3, "score": 0.25}]
    assert load_model(lambda _: [answer]).predict(IMAGES[:1]) == [{"7": 0.75, "3": 0.25}]
    assert load_model(lambda _: answer[:1]).predict(IMAGES[:1]) == [{"7": 0.75}]


def test_predict_lists_every_label_of_a_multilabel_model(cli, tmp_path):
    for number, image in enumerate(IMAGES):
        image.save(tmp_path / f"{number}.png")
    (tmp_path / "m.py").write_text(
        "def f(images):\n"
        "    return [{'red': r / 255, 'blue': b / 255} for r, _, b in "
        "(image.getpixel((0, 0)) for image in images)]"
    )
    command = ("predict", tmp_path, "--model", f"{tmp_path}/m.py:f")
    labels = [answer["labels"] for answer in cli(*command, "--json").json]
    assert labels == [["red"], ["blue"], ["red", "blue"], []]
    assert "3.png: no class" in cli(*command).out
    assert cli(*command, "--out", tmp_path / "p.csv").status == 0
    stored = cli("predict", tmp_path, "--model", tmp_path / "p.csv", "--json").json
    assert [answer["labels"] for answer in stored] == labels


def test_transformers_with_one_label_or_several(tmp_path):
    import transformers

    processor = transformers.ViTImageProcessor(size={"height": 8, "width": 8})
    processor.save_pretrained(tmp_path)
    sizes = {"hidden_size": 8, "intermediate_size": 8, "image_size": 8, "patch_size": 4}

    def saved(labels, problem):
        config = transformers.ViTConfig(
            id2label=dict(enumerate(labels)), num_hidden_layers=1, num_attention_heads=1, **sizes
        )
        config.problem_type = problem
        network = transformers.ViTForImageClassification(config).eval()
        network.classifier.weight.data *= 20
        network.save_pretrained(tmp_path)
        return network(**processor(IMAGES, return_tensors="pt")).logits.sigmoid().detach().numpy()

    truth, model = saved("ab", "multi_label_classification"), load_model(tmp_path)
    assert (table(model), model.multilabel) == (pytest.approx(truth, abs=1e-6), True)
    truth, model = saved(["nsfw"], None), load_model(tmp_path)
    assert (model.classes, model.multilabel) == (("other", "nsfw"), False)
    assert table(model)[:, 1:] == pytest.approx(truth, abs=1e-6)
    saved(["age"], "regression")
    with pytest.raises(HybridError, match="regression"):
        load_model(tmp_path)
