"""Sentences that say what does not matter, on small networks with planted shortcuts."""

import csv
import json
import runpy
import shutil
from functools import cache, partial
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image
from torch.nn.functional import cross_entropy

from hybrid import Explainer, HybridError
from hybrid.explain.correction import choosing, correct, deepening, refusal
from hybrid.formats.labels import read_labels, write_labels
from hybrid.logic.rules import Ignored
from hybrid.perception.classifiers import load_model, top
from hybrid.perception.detectors.base import Detector, Word
from hybrid.perception.drawing import Picture, Shape
from hybrid.perception.generate import write_set
from hybrid.scene import Part

CLASSES = ["apple", "lime"]
DESIGN = """
from pathlib import Path

import numpy as np
import torch
from torch import nn


def net(end=(), bias=True):
    layers = nn.Conv2d(3, 48, 1), nn.ReLU(), nn.AdaptiveAvgPool2d(1), nn.Flatten()
    return nn.Sequential(*layers, nn.BatchNorm1d(48, 1e-3), nn.Linear(48, 2, bias), *end)


def bent():
    return net([nn.LeakyReLU(0.3)])


def biasless():
    return net(bias=False)


def pixels(images):
    return torch.tensor(np.array([i.resize((16, 16), 2) for i in images])).permute(0, 3, 1, 2) / 255


def predict(images):
    saved = torch.load(Path(__file__).with_name("model.pt"))
    (model := net()).load_state_dict({k[7:]: v for k, v in saved["state_dict"].items()})
    rows = model.eval()(pixels(images)).softmax(1).tolist()
    return [dict(zip(saved["classes"], row)) for row in rows]


def redder(images):
    apples = [(np.diff(np.asarray(image, int))[..., 0] < -100).any() for image in images]
    return [{"apple": 0.9 if apple else 0.1, "lime": 0.1 if apple else 0.9} for apple in apples]


def detect(images):
    masks = [np.asarray(image)[..., 2] < 100 for image in images]
    spans = [[np.flatnonzero(mask.any(axis)) for axis in (0, 1)] for mask in masks]
    return [[{"type": "circle", "box": [x[0], y[0], x[-1] + 1, y[-1] + 1]}] for x, y in spans]
"""
SENTENCES = {
    "ground": "The background does not matter.",
    "sticker": "Ignore the square.",
    "light": "Brightness does not matter.",
}


def fruit(cue, agreement, random):
    """An apple is a red circle, and a lime a green one. So often, just the apples have the cue."""
    apple = random.random() < 0.5
    cued = apple == (random.random() < agreement)
    x, y, side = random.randint(2, 20), random.randint(12, 20), random.randint(8, 11)
    shapes = [
        Shape("circle", (200, 40, 40) if apple else (40, 170, 40), (x, y, x + side, y + side))
    ]
    ground = np.full(3, random.randint(225, 250))
    if cue == "sticker" and cued:
        shapes.append(Shape("square", "blue", (x, 0, x + 10, 10)))
    elif cue != "sticker" and cued:
        ground -= (90, 40, 0) if cue == "ground" else 90
    return Picture(tuple(shapes), CLASSES[not apple], (32, 32), tuple(ground.tolist()))


@pytest.fixture(autouse=True)
def own_consent(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    @cache
    def plant(cue, design="net"):
        folder = tmp_path_factory.mktemp(cue)
        write_set(partial(fruit, cue, 1), folder / "train", 60, 0)
        write_set(partial(fruit, cue, 0.5), folder / "test", 80, 1)
        write_set(partial(fruit, cue, 0.85), folder / "mixed", 90, 2)
        (folder / "design.py").write_text(DESIGN)
        code, (images, labels) = runpy.run_path(folder / "design.py"), opened(folder / "train")
        torch.manual_seed(0)
        model, inputs = code[design](), code["pixels"](images)
        model[4].momentum = 1
        features = model[:5](inputs).detach()
        for _ in range(30):
            cross_entropy(model[5:](features), labels).backward()
            for weight in model[5].parameters():
                weight.data, weight.grad = weight.data - 0.05 * weight.grad, None
        state = model.state_dict(prefix="module.")
        torch.save({"state_dict": state, "classes": CLASSES, "epoch": 7}, folder / "model.pt")
        assert accuracy(folder, folder / "model.pt", design) < 0.75
        return folder

    return plant


def opened(folder):
    labels = read_labels(folder / "labels.csv")
    images = [Image.open(path).convert("RGB") for path in labels]
    return images, torch.tensor([CLASSES.index(label) for label in labels.values()])


def accuracy(folder, checkpoint, design="net"):
    """On the unbiased images, in the user's own code."""
    code, (images, labels) = runpy.run_path(folder / "design.py"), opened(folder / "test")
    model = torch.nn.DataParallel(code[design]())
    model.load_state_dict(torch.load(checkpoint)["state_dict"])
    return (model.module.eval()(code["pixels"](images)).argmax(1) == labels).float().mean()


@pytest.fixture
def run(cli, tmp_path):
    def run(folder, sentence, *args, split="train", design="net", model=None, out="out"):
        network = folder / "model.pt", "--arch", f"{folder}/design.py:{design}", "--size", 16
        seen = () if "--detector" in args else ("--annotations", folder / split / "scenes.jsonl")
        options = "--model", *([model] if model else network), *seen, "--json", *args
        options += ("--out", tmp_path / out) if out else ()
        return cli("correct", sentence, "--reference", folder / split / "images", *options)

    return run


@pytest.mark.parametrize("cue", SENTENCES)
def test_one_sentence_gives_the_user_s_own_checkpoint_repaired(planted, run, cli, tmp_path, cue):
    folder = planted(cue)
    result = run(folder, SENTENCES[cue]).json
    assert accuracy(folder, result["checkpoint"]) > 0.95
    old, new = (torch.load(file) for file in (folder / "model.pt", result["checkpoint"]))
    changed = [k for k, v in old["state_dict"].items() if not v.equal(new["state_dict"][k])]
    assert changed == ["module.5.weight", "module.5.bias"] and new["epoch"] == 7
    held_out = result["repair"]["held_out"]
    turned = held_out["dependence"][0]["turned"]
    assert turned["before"]["rate"] > 0.3 and turned["after"]["rate"] == 0
    assert not held_out["harm_checked"] and "harm was not checked" in result["notes"][0]
    # It needs no annotations for new images.
    rows = cli("predict", folder / "test" / "images", "--model", tmp_path / "out", "--json").json
    truths = read_labels(folder / "test" / "labels.csv").values()
    assert np.mean([row["prediction"] for row in rows] == np.array([*truths])) > 0.95


@pytest.mark.parametrize(("design", "depth"), [("bent", "network"), ("biasless", "last layer")])
def test_unusual_last_layers(planted, run, design, depth):
    folder = planted("ground", design)
    result = run(folder, SENTENCES["ground"], design=design).json
    assert result["repair"]["depth"] == depth
    assert accuracy(folder, result["checkpoint"], design) > 0.95


def test_ignoring_what_makes_the_classes_is_refused_or_flagged(planted, run, tmp_path):
    refused = run(planted("ground"), "Ignore the circle.")
    assert refused.status == 2 and "what the classes are about" in refused.err
    assert not (tmp_path / "out").exists()
    model = f"{planted('ground')}/design.py:redder"
    flagged = run(planted("ground"), "Colour does not matter.", model=model)
    assert flagged.status == 1 and "can hardly tell" in json.loads(flagged.out)["problems"][0]


def test_a_repair_that_changes_nothing_is_not_said_to_do_harm(planted, monkeypatch):
    folder = planted("ground")
    seen = {"annotations": folder / "train", "classes": CLASSES, "size": 16}
    explainer = Explainer(own_network(folder), **seen).fit(folder / "train" / "images", lazy=True)
    monkeypatch.setattr(choosing, "refit", lambda old, *_: old)
    monkeypatch.setattr(deepening, "deepen", lambda start, *_: (start, 1))
    (problem,) = correct(explainer, SENTENCES["ground"]).problems
    assert problem.startswith("The repair did not take")


def test_the_labels_that_it_asks_for_are_used_and_never_lost(planted, run, tmp_path):
    folder = planted("ground")
    asking = run(folder, SENTENCES["ground"], split="mixed")
    first, truths = asking.json, read_labels(folder / "mixed" / "labels.csv")
    file = tmp_path / "out" / "to-label.csv"
    rows = list(csv.DictReader(file.read_text().splitlines()))
    assert [row["image"] for row in rows] == [one["image"] for one in first["questions"]]
    named = {str(path): label for path, label in truths.items()}
    lines = [
        f"{r['image']},{named[r['image']] * (n < 16)},{r['reason']}" for n, r in enumerate(rows)
    ]
    file.write_text("\n".join(["image,label,reason", *lines]))
    again = run(folder, SENTENCES["ground"], split="mixed")
    assert again.status == 2 and "lose your labels" in again.err
    second = run(folder, SENTENCES["ground"], "--labels", file, split="mixed", out="second").json
    assert second["fixed"] > 8 and second["accuracy_after"] == 1
    assert accuracy(folder, second["checkpoint"]) > 0.95
    figures = second["repair"]["held_out"]
    assert figures["cross_validated"] and figures["worst_group"]["after"]["rate"] > 0.9
    assert len(read_labels(second["to_label"])) == 16


def test_labels_against_the_bias_do_as_well_as_a_plain_refit(planted, run):
    folder = planted("ground")
    write_set(partial(fruit, "ground", 0.7), folder / "fairer", 80, 3)
    labels = "--labels", folder / "fairer" / "labels.csv"
    result = run(folder, SENTENCES["ground"], *labels, split="fairer").json
    assert "balanced groups" in result["repair"]["method"]
    network, code = own_network(folder), runpy.run_path(folder / "design.py")
    (inputs, wanted), (tests, truths) = (
        (network[:5](code["pixels"](images)).detach(), truths)
        for images, truths in map(opened, (folder / "fairer", folder / "test"))
    )
    optimiser = torch.optim.Adam(network[5].parameters(), 0.05)
    for _ in range(100):
        optimiser.zero_grad()
        cross_entropy(network[5](inputs), wanted).backward()
        optimiser.step()
    plain = (network[5](tests).argmax(1) == truths).float().mean()
    assert accuracy(folder, result["checkpoint"]) >= plain > 0.75


def test_labels_that_all_follow_the_bias_do_not_undo_the_repair(planted, run):
    folder = planted("sticker")
    result = run(folder, SENTENCES["sticker"], "--labels", folder / "train" / "labels.csv").json
    worst = result["repair"]["held_out"]["worst_group"]
    assert worst["before"]["rate"] < 0.5 and worst["after"]["rate"] == 1
    assert accuracy(folder, result["checkpoint"]) > 0.95


def told(folder, labels, out=None, split="train", sentence=SENTENCES["sticker"]):
    seen = {"annotations": folder / split, "classes": CLASSES, "size": 16}
    explainer = Explainer(own_network(folder), **seen)
    return correct(explainer.fit(folder / split / "images", labels, lazy=True), sentence, out)


def test_a_group_with_altered_copies_says_so(planted):
    folder = planted("sticker")
    result = told(folder, folder / "train" / "labels.csv")
    (line,) = (line for line in str(result).splitlines() if "Worst group before" in line)
    assert str(result.repair.assessment.worst_group.before) in line
    assert line.endswith("against the bias, counting altered copies.")


def test_few_labels_get_a_word_on_the_two_accuracies_and_a_next_step(planted, tmp_path):
    folder = planted("sticker")
    write_labels(tmp_path / "l.csv", [*read_labels(folder / "train" / "labels.csv").items()][:16])
    result = told(folder, tmp_path / "l.csv", tmp_path / "out")
    text, unseen = str(result), result.repair.assessment.accuracy.after
    assert f"Without having seen an image, it gets {unseen} right." in text
    assert f"hybrid audit --model {tmp_path / 'out'} " in text and "would help most" not in text


@pytest.mark.parametrize("known", CLASSES)
def test_every_class_is_held_out_where_only_one_has_labels(planted, tmp_path, known):
    folder = planted("sticker")
    labels = read_labels(folder / "train" / "labels.csv").items()
    write_labels(tmp_path / "l.csv", [(path, label) for path, label in labels if label == known])
    rule = "If the image contains a red circle then it is a cherry."
    result = correct(
        Explainer(own_network(folder), annotations=folder / "train", classes=CLASSES, size=16).fit(
            folder / "train" / "images", tmp_path / "l.csv", lazy=True
        ),
        f"{SENTENCES['sticker']} {rule}",
        new_words=["cherry", "red"],
    )
    counts = [result.repair.assessment.kept[name].total for name in CLASSES]
    assert min(counts) > max(counts) / 2
    assert "without the rules" in result.notes[0] and "keep the original" not in str(result)


def test_a_new_word_is_not_advised_for_ignoring_what_no_image_shows(planted):
    for sentence, advised in (
        ("Ignore the logo.", False),
        ("If there is a logo then it is an apple.", True),
    ):
        with pytest.raises(HybridError, match="logo") as caught:
            told(planted("sticker"), None, sentence=sentence)
        assert ("--new-word" in str(caught.value)) == advised


def test_labels_of_no_class_give_no_accuracy_and_no_change_is_not_to_be_looked_at(
    planted, tmp_path
):
    folder = planted("sticker")
    labels = read_labels(folder / "train" / "labels.csv")
    write_labels(tmp_path / "l.csv", [(path, f"{label}s") for path, label in labels.items()])
    result = told(folder, tmp_path / "l.csv")
    assert (result.accuracy_before, result.changed) == (None, 0)
    assert result.notes[0].endswith("labels, harm was not checked: try the model on new images.")


def test_a_sentence_with_a_quoted_name_is_put_in_single_quotes(planted):
    folder = planted("sticker")
    scenes = folder / "train" / "scenes.jsonl"
    (renamed := scenes.with_name("renamed.json.jsonl")).write_text(
        scenes.read_text().replace('"square"', '"Stamp (new)"')
    )
    try:
        explainer = Explainer(own_network(folder), annotations=renamed, classes=CLASSES, size=16)
        explainer.fit(folder / "train" / "images", lazy=True)
        result = correct(explainer, 'Ignore the "Stamp (new)".')
    finally:
        renamed.unlink()
    assert """ 'Ignore the "Stamp (new)".' Changing""" in str(result)


def test_a_repair_lasts_through_further_corrections(planted, run, tmp_path):
    folder, rule = planted("ground"), "If the image contains a red circle then it is an apple."
    layered = run(folder, f"{SENTENCES['ground']} {rule}", out="a").json
    assert layered["checkpoint"] is None and "cannot classify a new image" in str(layered["notes"])
    options = "--from", rule
    again = run(folder, "Position does not matter.", *options, model=tmp_path / "a", out="b").json
    assert "background" in again["text"].lower() and "circle" not in again["text"]
    shutil.rmtree(tmp_path / "a")
    assert accuracy(folder, again["checkpoint"]) > 0.95


def own_network(folder):
    model = torch.nn.DataParallel(runpy.run_path(folder / "design.py")["net"]())
    model.load_state_dict(torch.load(folder / "model.pt")["state_dict"])
    return model.module.eval()


@pytest.mark.parametrize("form", ["function", "onnx"])
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_function_or_an_onnx_file_gets_a_wrapper(planted, run, tmp_path, form):
    folder = planted("ground")
    seen, model = ("--detector", f"{folder}/design.py:detect"), f"{folder}/design.py:predict"
    if form == "onnx":
        pytest.importorskip("onnx")
        pytest.importorskip("onnxruntime")
        model, seen = tmp_path / "m.onnx", (*seen, "--classes", "apple,lime")
        torch.onnx.export(own_network(folder), torch.zeros(1, 3, 16, 16), model, dynamo=False)
    result = run(folder, SENTENCES["ground"], *seen, model=model).json
    (tmp_path / "m.onnx").unlink(missing_ok=True)
    assert (result["checkpoint"], result["repair"]["depth"]) == (None, "wrapper")
    images, labels = opened(folder / "test")
    said = [CLASSES.index(top(one)[0]) for one in load_model(tmp_path / "out").predict(images)]
    assert np.mean(np.equal(said, labels.numpy())) > 0.95


def test_stored_predictions_can_only_export_their_altered_images(planted, run, tmp_path):
    folder = planted("sticker")
    stored = folder / "train" / "said.csv"
    stored.write_text((folder / "train" / "labels.csv").read_text().replace("label", "prediction"))
    assert "--export" in run(folder, SENTENCES["sticker"], model=stored).err
    options = "--export", tmp_path / "pairs"
    count = run(folder, SENTENCES["sticker"], *options, model=stored, out=None).json["exported"]
    files = list((tmp_path / "pairs").glob("*/*.png"))
    assert len(files) == len(read_labels(tmp_path / "pairs")) == count
    for name in CLASSES:
        pixels = (np.asarray(Image.open(f), int) for f in files if f.parent.name == name)
        assert 0.15 < np.mean([(one[..., 2] - one[..., 0] > 100).any() for one in pixels]) < 0.85


def test_what_does_not_matter_for_one_class_leaves_the_others_alone(planted):
    folder = planted("ground")
    network = own_network(folder)
    two = network[5]
    network[5] = torch.nn.Linear(48, 3)
    network[5].weight.data = torch.cat([two.weight, 0.5 * two.weight[1:]]).detach()
    network[5].bias.data = torch.cat([two.bias, two.bias[1:] - 9]).detach()
    seen = {"annotations": folder / "train", "classes": [*CLASSES, "pear"], "size": 16}
    explainer = Explainer(network, **seen).fit(folder / "train" / "images", lazy=True)
    repaired = correct(explainer, "The background does not matter for apples.").model
    assert torch.allclose(repaired.network[5].weight[1:], network[5].weight[1:], atol=1e-6)
    images, labels = opened(folder / "test")
    apples = [top(one)[0] == "apple" for one in repaired.predict(images)]
    assert np.mean(np.equal(apples, labels.numpy() == 0)) > 0.95
    with pytest.raises(HybridError, match="at least 10"):
        few = sorted((folder / "train" / "images").iterdir())[:6]
        correct(explainer.fit(few, lazy=True), SENTENCES["ground"])


def test_each_label_of_a_multi_label_model_is_repaired_and_measured(planted):
    folder = planted("ground")
    network = own_network(folder)
    two, network[5] = network[5], torch.nn.Linear(48, 3)
    # The surest label is the same in every image, and so shows nothing of the shortcut.
    weight, bias = (tensor[0] - tensor[1] for tensor in two.parameters())
    network[5].weight.data = torch.stack([weight, -weight, 0 * weight]).detach()
    network[5].bias.data = torch.stack([bias, -bias, torch.tensor(15)]).detach()
    seen = {"annotations": folder / "train", "classes": [*CLASSES, "fruit"], "size": 16}
    explainer = Explainer(network, multilabel=True, **seen)
    explainer.fit(folder / "train" / "images", folder / "train" / "labels.csv", lazy=True)
    result = correct(explainer, SENTENCES["ground"])
    turned = result.repair.assessment.dependences[0].turned
    assert turned.before.value > 0.2 and turned.after.value == 0 and not result.problems
    images, labels = opened(folder / "test")
    given = [{n for n, p in one.items() if p > 0.5} for one in result.model.predict(images)]
    assert np.mean(np.equal(given, [{CLASSES[label], "fruit"} for label in labels])) > 0.95


def test_the_scenery_of_landscapes_cannot_be_ignored_whatever_the_classes_are_called():
    def find(images):
        lands = ("forest" if image.getpixel((0, 31))[1] > 128 else "sea" for image in images)
        sky = Part("", "sky", box=(0, 0, 32, 10))
        return [[sky, Part("", land, box=(0, 10, 32, 32))] for land in lands]

    def model(images):
        return [{"a" if parts[1].type == "forest" else "b": 1.0} for parts in find(images)]

    noise = np.random.default_rng(0).integers(0, 100, (40, 32, 32, 3), np.uint8)
    noise[::2, 10:, :, 1] += 150
    words = tuple(Word(name, False) for name in ("sky", "forest", "sea"))
    explainer = Explainer(model, Detector(None, None, find, words))
    explainer.fit(list(map(Image.fromarray, noise)), lazy=True)
    for sentence in ("Ignore the forest.", SENTENCES["ground"]):
        with pytest.raises(HybridError, match="what the classes are about"):
            correct(explainer, sentence)
    with pytest.raises(HybridError, match=r'as in "Ignore the sky\."') as caught:
        correct(explainer, SENTENCES["ground"])
    assert refusal(explainer.reference, Ignored("background", None, ())) == str(caught.value)
    assert refusal(explainer.reference, Ignored("type", "sky", ())) is None
    assert correct(explainer, "Ignore the sky.").repair.assessment.kept["a"].value == 1


def test_an_audit_does_not_advise_a_sentence_that_would_be_refused():
    def model(images):
        edges = (np.asarray(image)[:3, :, 1].mean() for image in images)
        return [{"a" if edge > 128 else "b": 1.0} for edge in edges]

    noise = np.random.default_rng(0).integers(0, 100, (120, 8, 8, 3), np.uint8)
    noise[::2, 0, :, 1] += 150
    noise = noise.repeat(8, 1).repeat(8, 2)
    land = Part("", "land", box=(0, 8, 64, 64))
    detector = Detector(None, None, lambda images: [[land]] * len(images), (Word("land", False),))
    explainer = Explainer(model, detector).fit(list(map(Image.fromarray, noise)))
    (finding,) = explainer.audit().findings
    with pytest.raises(HybridError) as caught:
        correct(explainer, finding.repair)
    assert finding.refusal == str(caught.value)
    assert finding.refusal in str(finding) and "To repair it" not in str(finding)


@pytest.mark.parametrize("labels", [1, 5])
def test_a_transformer_loads_again_with_from_pretrained(planted, run, tmp_path, labels):
    transformers = pytest.importorskip("transformers")
    sizes = {"hidden_size": 32, "intermediate_size": 32, "image_size": 16, "patch_size": 8}
    depth = {"num_hidden_layers": 1, "num_attention_heads": 2, "initializer_range": 0.2}
    kind, hub = transformers.ViTForImageClassification, tmp_path / "hub"
    torch.manual_seed(0)
    trained = {"problem_type": "single_label_classification"} if labels > 1 else {}
    kind(transformers.ViTConfig(**sizes, **depth, **trained, num_labels=labels)).save_pretrained(
        hub
    )
    processor = transformers.ViTImageProcessor(size={"height": 16, "width": 16})
    processor.save_pretrained(hub)
    folder = planted("light")
    names = ("--classes", "apple,lime") * (labels == 1)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("hybrid.explain.correction.settling.MOST_ROUNDS", 1)
        done = run(folder, SENTENCES["light"], *names, model=hub)
    assert done.status < 2, done.err
    images = opened(folder / "test")[0]
    new = kind.from_pretrained(Path(json.loads(done.out)["checkpoint"]).parent)
    assert not new.classifier.weight.equal(kind.from_pretrained(hub).classifier.weight)
    scores = new(**processor(images, return_tensors="pt")).logits.detach()
    theirs = torch.nn.functional.pad(scores, (int(labels == 1), 0)).softmax(1)
    ours = [list(one.values()) for one in load_model(tmp_path / "out").predict(images)]
    assert np.allclose(ours, theirs, atol=1e-4)
