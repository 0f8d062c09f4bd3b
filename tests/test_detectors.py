"""Every form of detector, held to one contract. Outside networks are tiny and made here."""

import json
import pickle
import shutil
import string
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from PIL import Image

from hybrid.errors import HybridError
from hybrid.files import shipped
from hybrid.perception.colour import COLOURS
from hybrid.perception.detectors import FORMS, base, library, load_detector
from hybrid.perception.detectors.huggingface import OWL_THRESHOLD, owl_score
from hybrid.perception.discovery import discover
from hybrid.perception.drawing import TYPES, Picture, Shape, draw
from hybrid.perception.masks import decode_mask
from hybrid.perception.observe import detect_scenes

pytestmark = pytest.mark.filterwarnings("ignore")

ZOO = "mask_rcnn_R_50_FPN_3x"
LAYERS = {
    "hidden_size": 16,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
    "intermediate_size": 16,
}
IMAGES = [
    draw(Picture((Shape("circle", "red", (8, 8, 30, 30)),), size=(64, 48)))[0],
    draw(Picture((Shape("square", "blue", (4, 20, 20, 36)),), size=(40, 56)))[0].convert("P"),
    Image.new("L", (1, 1)),
]
PLUGIN = """
import numpy as np

def find(images):
    masks = [np.asarray(image).min(2) < 200 for image in images]
    return [[{"type": "blob", "mask": mask, "score": np.float32(0.75)}] for mask in masks]
"""


@pytest.fixture(scope="module")
def yolos(tmp_path_factory):
    transformers = pytest.importorskip("transformers")
    folder = tmp_path_factory.mktemp("yolos")
    config = transformers.YolosConfig(
        **LAYERS, image_size=[32, 32], num_detection_tokens=4, id2label={0: "cat", 1: "dog"}
    )
    torch.manual_seed(0)
    transformers.YolosForObjectDetection(config).save_pretrained(folder)
    size = {"shortest_edge": 32, "longest_edge": 64}
    transformers.YolosImageProcessor(size=size).save_pretrained(folder)
    return folder


@pytest.fixture(scope="module")
def owl(tmp_path_factory):
    transformers = pytest.importorskip("transformers")
    folder = tmp_path_factory.mktemp("owl")
    letters = [letter + end for letter in string.ascii_lowercase for end in ("", "</w>")]
    tokens = ["!", *letters, "<|startoftext|>", "<|endoftext|>"]
    tokenizer = transformers.CLIPTokenizer(
        vocab={token: i for i, token in enumerate(tokens)}, merges=[], pad_token="!"
    )
    tokenizer.model_max_length = 16
    images = transformers.OwlViTImageProcessor(size={"height": 32, "width": 32})
    transformers.OwlViTProcessor(images, tokenizer).save_pretrained(folder)
    config = transformers.OwlViTConfig(
        text_config={**LAYERS, "vocab_size": len(tokens)},
        vision_config={**LAYERS, "image_size": 32, "patch_size": 16},
        projection_dim=16,
    )
    torch.manual_seed(0)
    model = transformers.OwlViTForObjectDetection(config)
    for head in (model.box_head, model.class_head):
        for weight in head.parameters():
            torch.nn.init.normal_(weight, std=0.05)
    model.save_pretrained(folder)
    return folder


@pytest.fixture
def zoo(tmp_path, monkeypatch):
    """The file from which a shrunken copy of a zoo model is downloaded."""
    from detectron2 import model_zoo
    from detectron2.modeling import build_model

    real_config, real_url = model_zoo.get_config, model_zoo.get_checkpoint_url
    smaller = {
        "MODEL.RESNETS.WIDTH_PER_GROUP": 2,
        "MODEL.RESNETS.RES2_OUT_CHANNELS": 4,
        "MODEL.FPN.OUT_CHANNELS": 4,
        "MODEL.ROI_BOX_HEAD.FC_DIM": 8,
        "MODEL.ROI_MASK_HEAD.CONV_DIM": 4,
        "MODEL.RPN.POST_NMS_TOPK_TEST": 5,
        "MODEL.PIXEL_STD": [255.0] * 3,
        "MODEL.DEVICE": "cpu",
        "INPUT.MIN_SIZE_TEST": 64,
    }

    def config(name):
        settings = real_config(name)
        settings.merge_from_list([item for pair in smaller.items() for item in pair])
        return settings

    served = tmp_path / "model.pkl"
    monkeypatch.setattr(model_zoo, "get_config", config)
    monkeypatch.setattr(model_zoo, "get_checkpoint_url", lambda n: real_url(n) and served.as_uri())
    monkeypatch.setenv("TORCH_HOME", str(tmp_path / "torch"))
    torch.manual_seed(0)
    weights = build_model(config(f"COCO-InstanceSegmentation/{ZOO}.yaml")).state_dict()
    weights["roi_heads.box_predictor.cls_score.bias"][2] = 6
    served.write_bytes(pickle.dumps({"model": {k: v.numpy() for k, v in weights.items()}}, 2))
    return served


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(shipped("datasets") / "shapes", tmp_path / "copy")


@pytest.fixture
def plugin(tmp_path):
    (tmp_path / "mine.py").write_text(PLUGIN)
    return f"{tmp_path / 'mine.py'}:find"


@pytest.fixture
def words(tmp_path):
    paths = [tmp_path / f"{number}.png" for number in range(2)]
    for image, path in zip(IMAGES, paths, strict=False):
        image.save(path)
    found = discover(paths)
    return found.spec, {word.name for word in found.words}


EXAMPLES = {
    "shapes": lambda get: ("shapes", set(TYPES)),
    "hf:NAME": lambda get: (f"hf:{get('yolos')}", {"cat", "dog"}),
    "a folder from `discover`": lambda get: get("words"),
    "a folder from `train detector`": lambda get: (get("folder"), set(TYPES)),
    "a Detectron2 model-zoo name": lambda get: get("zoo") and (ZOO, {"car"}),
    "file.py:name": lambda get: (get("plugin"), {"blob"}),
}


def check_contract(detector, types):
    found = detector.detect(IMAGES)
    assert found[0] and detector.detect([]) == []
    for image, parts in zip(IMAGES, found, strict=True):
        assert len({part.id for part in parts}) == len(parts)
        for part in parts:
            x1, y1, x2, y2 = part.box
            assert 0 <= x1 < x2 <= image.width and 0 <= y1 < y2 <= image.height
            assert part.type in types and part.colour in COLOURS
            assert part.score is None if detector.words else 0.05 <= part.score <= 1
            assert part.mask is None or decode_mask(part.mask, image.size).shape[1] == image.width
    again = load_detector(detector.spec)
    assert again.fingerprint == detector.fingerprint
    assert again.detect(IMAGES[1:2]) == found[1:2]


@pytest.mark.parametrize("form", FORMS)
def test_every_form_keeps_the_contract(request, capfd, form):
    spec, types = EXAMPLES[form](request.getfixturevalue)
    capfd.readouterr()
    check_contract(load_detector(spec), types)
    assert capfd.readouterr().out == ""


def test_look_for(owl):
    detector = load_detector(f"hf:{owl}", look_for=" wheel,front  door, ")
    check_contract(detector, {"wheel", "front door"})
    same = load_detector(f"hf:{owl}", look_for=["front door", "wheel"])
    other = load_detector(f"hf:{owl}", look_for="wheel")
    assert same.fingerprint == detector.fingerprint != other.fingerprint
    assert [owl_score(s) for s in (0, OWL_THRESHOLD, 1)] == pytest.approx([0, 0.5, 1])


@pytest.mark.parametrize("kind", ["OwlViT", "Owlv2"])
def test_look_for_gives_the_boxes_and_scores_of_transformers(owl, tmp_path, kind):
    import transformers

    config = json.loads((owl / "config.json").read_text())
    parts = {name: config[name] | {"model_type": ""} for name in ("text_config", "vision_config")}
    torch.manual_seed(0)
    model = getattr(transformers, f"{kind}ForObjectDetection")(
        getattr(transformers, f"{kind}Config")(**parts, projection_dim=16)
    ).eval()
    for weight in (*model.box_head.parameters(), *model.class_head.parameters()):
        torch.nn.init.normal_(weight, std=0.05)
    processor = getattr(transformers, f"{kind}Processor")(
        getattr(transformers, f"{kind}ImageProcessor")(size={"height": 32, "width": 32}),
        transformers.AutoTokenizer.from_pretrained(owl),
    )
    for part in (model, processor):
        part.save_pretrained(tmp_path)
    inputs = processor(text=[["a photo of a cup"]], images=IMAGES[0], return_tensors="pt")
    [theirs] = processor.image_processor.post_process_object_detection(
        model(**inputs), threshold=0, target_sizes=[(48, 64)]
    )
    found = load_detector(f"hf:{tmp_path}", look_for="cup").find(IMAGES[:1])[0]
    best = theirs["scores"].argmax()
    assert found[0].box == pytest.approx(theirs["boxes"][best].tolist(), abs=0.1)
    assert found[0].score == pytest.approx(owl_score(theirs["scores"][best].item()), abs=0.005)


def test_another_word_does_not_run_the_image_model_again(owl, tmp_path, monkeypatch, capsys):
    from hybrid.perception.detectors.owl import Owl

    monkeypatch.setenv("HYBRID_CACHE", str(tmp_path / "cache"))
    paths = [tmp_path / f"{shade}.png" for shade in range(0, 250, 50)]
    for path in paths:
        Image.new("L", (20, 20), int(path.stem)).save(path)
    detect_scenes(load_detector(f"hf:{owl}", look_for="cup"), paths, min_score=0)
    said = capsys.readouterr().err
    assert "of 5 photographs, found cup in 5." in said and "hardly" not in said
    monkeypatch.delattr(Owl, "_view")
    scenes = detect_scenes(load_detector(f"hf:{owl}", look_for="pen"), paths, min_score=0)
    assert {part.type for scene in scenes.values() for part in scene.objects} == {"pen"}
    detect_scenes(load_detector(f"hf:{owl}", look_for="pen"), paths, min_score=1)
    assert "hardly found: pen." in capsys.readouterr().err


def test_a_phrase_is_never_cut_short(owl):
    # The tiny model has a token for each letter.
    one, other = (load_detector(f"hf:{owl}", look_for=f"big old {end}") for end in ("cup", "pen"))
    assert one.detect(IMAGES[:1])[0][0].score != other.detect(IMAGES[:1])[0][0].score
    with pytest.raises(HybridError, match="is 21 tokens, and the model reads 16"):
        load_detector(f"hf:{owl}", look_for="a very long long phrase").detect(IMAGES)


def test_boxes_of_a_padded_detector_are_not_squashed(yolos, tmp_path):
    import transformers

    padded = shutil.copytree(yolos, tmp_path / "padded")
    sizes = {"size": {"max_height": 32, "max_width": 32}, "pad_size": {"height": 32, "width": 32}}
    transformers.YolosImageProcessor(**sizes).save_pretrained(padded)
    [[part, *_]] = load_detector(f"hf:{padded}").find([Image.new("RGB", (128, 32))])
    # An untrained model puts a box of half the size in the middle of the padded square.
    assert part.box == pytest.approx((32, 32, 96, 96), abs=1)


def test_results_lapse_with_a_library(monkeypatch):
    before = load_detector("shapes").fingerprint
    monkeypatch.setattr(base, "distributions", lambda name: [SimpleNamespace(version="99")])
    monkeypatch.setattr(base, "_libraries", base._libraries.__wrapped__)
    assert load_detector("shapes").fingerprint != before


def test_look_for_needs_the_right_model_and_some_words(owl, yolos):
    for spec, words, cause in [
        ("shapes", "wheel", "open-vocabulary"),
        (f"hf:{yolos}", "wheel", "not yolos"),
        (f"hf:{owl}", None, "say what to find"),
        (f"hf:{owl}", " , ", "takes 1 to"),
    ]:
        with pytest.raises(HybridError, match=cause):
            load_detector(spec, look_for=words)


def test_hugging_face_weights_are_whole_and_run_no_code(yolos, tmp_path):
    from safetensors.torch import load_file, save_file

    copy = shutil.copytree(yolos, tmp_path / "model")
    weights = load_file(yolos / "model.safetensors")
    save_file({k: v for k, v in weights.items() if "bbox" not in k}, copy / "model.safetensors")
    headless = load_detector(f"hf:{copy}")
    assert headless.fingerprint != load_detector(f"hf:{yolos}").fingerprint
    with pytest.raises(HybridError, match="left random"):
        headless.detect(IMAGES)
    (copy / "model.safetensors").unlink()
    with pytest.raises(HybridError, match="has no weights"):
        load_detector(f"hf:{copy}")
    torch.save(weights, copy / "pytorch_model.bin")
    assert load_detector(copy).detect(IMAGES) == load_detector(f"hf:{yolos}").detect(IMAGES)

    class Touch:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    torch.save(weights | {"extra": Touch()}, copy / "pytorch_model.bin")
    with pytest.raises(HybridError, match="cannot load"):
        load_detector(copy).detect(IMAGES)
    assert not (tmp_path / "ran").exists()


def test_a_failed_download_is_an_error(monkeypatch):
    def offline(*args, **options):
        raise ConnectionError("No route")

    monkeypatch.setattr(pytest.importorskip("huggingface_hub"), "snapshot_download", offline)
    with pytest.raises(HybridError, match=r"hf:some/model: cannot download.*No route"):
        load_detector("hf:some/model")


def test_zoo_weights_are_downloaded_whole_and_run_no_code(zoo, tmp_path):
    class Touch:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    for content, cause in [({"model": Touch()}, "would run"), ({"model": {}}, "weights lack")]:
        zoo.write_bytes(pickle.dumps(content))
        with pytest.raises(HybridError, match=cause):
            load_detector(ZOO)
        shutil.rmtree(tmp_path / "torch")
    assert not (tmp_path / "ran").exists()
    zoo.unlink()
    with pytest.raises(HybridError, match="cannot download"):
        load_detector(ZOO)
    with pytest.raises(HybridError, match="no such model"):
        load_detector("mask_rcnn_R_9_FPN")


def test_damaged_folders(folder):
    before = load_detector(folder).fingerprint
    (folder / "weights.safetensors").write_bytes(b"short")
    assert load_detector(folder).fingerprint != before
    with pytest.raises(HybridError, match=r"weights\.safetensors: this is damaged"):
        load_detector(folder).detect(IMAGES)
    about = json.loads((folder / "detector.json").read_text())
    (folder / "detector.json").write_text(json.dumps(about | {"format": 2}))
    with pytest.raises(HybridError, match=r"detector\.json.*format"):
        load_detector(folder)
    with pytest.raises(HybridError, match=r"has no detector\.json"):
        load_detector(folder.parent)
    with pytest.raises(HybridError, match="no such detector"):
        load_detector(folder / "absent")


def test_without_detectron2_the_message_says_how_to_get_it(monkeypatch):
    monkeypatch.setattr(library, "find_spec", lambda name: None)
    with pytest.raises(HybridError, match="conda install"):
        load_detector("shapes").detect(IMAGES)


def test_a_callable_may_answer_in_tensors():
    found = [{"type": torch.tensor(3), "box": torch.tensor([10.0, 10, 28, 28]), "color": "rust"}]
    detector = load_detector(lambda images: [found for _ in images])
    ((part,),) = detector.detect(IMAGES[:1])
    assert (part.type, part.box, part.colour) == ("3", (10, 10, 28, 28), "rust")
    assert detector.fingerprint is None


@pytest.mark.parametrize(
    "answer",
    [
        [{"label": 3, "score": 0.5, "box": {"xmin": 1, "ymin": 2, "xmax": 8, "ymax": 9}}],
        {
            "boxes": torch.tensor([[1.0, 2, 8, 9]]),
            "labels": torch.tensor([3]),
            "scores": torch.tensor([0.5]),
            "masks": torch.ones(1, 1, 48, 64, dtype=torch.bfloat16),
        },
    ],
    ids=["transformers", "torchvision"],
)
def test_a_callable_may_pass_on_a_librarys_answer(answer):
    ((part,),) = load_detector(lambda images: [answer]).detect(IMAGES[:1])
    assert (part.type, part.box, part.score) == ("3", (1, 2, 8, 9), 0.5)


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (None, "did not return 1 lists"),
        ([[], []], "did not return 1 lists"),
        ([[{"type": "cat", "box": [0.1, 0.2, 0.5, 1]}]], "fractions of the image"),
        ([["cat"]], "it is a str"),
        ([[{"type": "cat"}]], "box"),
        ([[{"type": "cat", "box": [0, 0, float("nan"), 4]}]], "box"),
        ([[{"type": "cat", "box": [9, 9, 4, 4]}]], "ends before it starts"),
        ([[{"type": "cat", "box": [0, 0, 4, 4], "score": 87}]], "score"),
        ([[{"type": "cat", "mask": np.ones((2, 2))}]], "mask has the shape"),
    ],
)
def test_a_wrong_answer_is_named(answer, cause):
    with pytest.raises(HybridError, match=cause):
        load_detector(lambda images: answer).detect(IMAGES[:1])
