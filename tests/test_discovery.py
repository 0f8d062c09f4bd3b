"""Discovery on real photographs, with the real models."""

import json
import random
import shutil

import numpy as np
import pytest
import torch
from PIL import Image, ImageDraw

from hybrid import Explainer, HybridError, Words, discover, load_words, save_words
from hybrid.formats.images import find_images
from hybrid.perception.detectors import load_detector
from hybrid.perception.discovery import (
    checking,
    features,
    glossary,
    name_regions,
    networks,
    segment,
    weights,
)
from hybrid.perception.discovery.categories import CATEGORIES
from hybrid.perception.discovery.codebook import Families, Kinds
from hybrid.perception.discovery.describing import named_again
from hybrid.perception.discovery.glossary import UNNAMED
from hybrid.perception.discovery.naming import Lexicon
from hybrid.perception.discovery.outlines import is_border, outline
from hybrid.perception.discovery.roles import subjects
from hybrid.perception.discovery.telling import dividing
from hybrid.perception.discovery.twins import leaders
from hybrid.perception.discovery.viewing import Viewer
from hybrid.perception.masks import part_mask
from hybrid.perception.observe import detect_scenes

LEARNED, UNSEEN = 32, 10
CORNER = (8, 6)


def marked(number):
    return number % 2 == 0


def ink(image):
    ImageDraw.Draw(image).text(
        CORNER, "© autopix", "white", font_size=18, stroke_width=1, stroke_fill="black"
    )
    return image


@pytest.fixture(scope="module")
def cars(shared, tmp_path_factory):
    """Photographs of cars, every other one with a watermark."""
    folder = tmp_path_factory.mktemp("cars")
    sources = sorted((shared / "data" / "car-parts" / "JPEGImages").iterdir())
    paths = []
    for number, source in enumerate(random.Random(0).sample(sources, LEARNED + UNSEEN)):
        image = Image.open(source).convert("RGB").resize((256, 192))
        paths.append(folder / ("learned" if number < LEARNED else "unseen") / f"{number:02}.png")
        paths[-1].parent.mkdir(exist_ok=True)
        (ink(image) if marked(number) else image).save(paths[-1])
    rows = (f"{path.name},c{int(marked(n))}\n" for n, path in enumerate(paths[:LEARNED]))
    (folder / "model.csv").write_text("image,prediction\n" + "".join(rows))
    return paths


@pytest.fixture(scope="module")
def scores(cars):
    return {path: {f"c{int(marked(n))}": 1.0} for n, path in enumerate(cars[:LEARNED])}


@pytest.fixture(scope="module")
def detector(scores):
    detect_scenes(found := discover(list(scores), scores=scores), list(scores))
    return found


@pytest.fixture
def folder(detector, tmp_path):
    save_words(Words.of(detector), tmp_path / "words")
    return tmp_path / "words"


@pytest.fixture
def no_networks(monkeypatch):
    for network in (networks.PatchNetwork, networks.ImageNetwork):
        monkeypatch.delattr(network, "__call__")


def types(detector, path):
    return {part.type for part in detect_scenes(detector, [path])[path].objects}


def test_the_subject_and_the_mark_are_found_in_unseen_photographs(detector, cars):
    roles = {word.name: word.background for word in detector.words}
    assert roles["car"] is False and roles["watermark"] is True
    letters = np.asarray(ink(Image.new("RGB", (256, 192), "grey"))).max(2) > 200
    for number, scene in enumerate(detect_scenes(detector, cars[LEARNED:]).values(), LEARNED):
        masks = {part.type: part_mask(part, scene.size) for part in scene.objects}
        assert ("watermark" in masks) == marked(number) and "brightness" in scene.properties
        assert any(mask[96, 128] for name, mask in masks.items() if not roles[name])
        if marked(number):
            assert masks["watermark"][letters].mean() > 0.95 and masks["watermark"].mean() < 0.12


def test_workers_compute_the_features(cars, monkeypatch):
    from distributed import LocalCluster

    monkeypatch.setenv("HYBRID_CACHE", "off")
    [expected] = features.Features().of([Image.open(cars[0]).convert("RGB")])
    monkeypatch.delattr(networks.PatchNetwork, "__call__")
    size = {"n_workers": 1, "threads_per_worker": 1}
    with LocalCluster(host="127.0.0.1", dashboard_address=None, **size) as cluster:
        found = features.Features().hold(cars[:20], 1, cluster.scheduler_address)
    assert len(found) == 20 and np.allclose(found[cars[0]], expected, atol=1e-3)


def test_nothing_is_computed_twice(detector, scores, no_networks):
    again = discover(list(scores)[::-1], scores=scores)
    assert (again.words, again.fingerprint) == (detector.words, detector.fingerprint)
    assert load_detector(detector.spec).fingerprint == detector.fingerprint
    assert len(detect_scenes(again, list(scores))) == LEARNED


def test_words_are_chosen_without_the_images_that_measure_their_rules(cars, detector, monkeypatch):
    photos, shown = cars[0].parent, []
    hold = features.Features.hold
    monkeypatch.setenv("HYBRID_CACHE", "off")
    monkeypatch.setattr(features.Features, "hold", lambda *a: shown.extend(a[1]) or hold(*a))
    model, few = photos.parent / "model.csv", cars[:12]
    for explainer in (Explainer(model).fit(few), Explainer(model, detector).fit(few[::-1])):
        reference = explainer.reference
        assert sorted(reference.seen.paths) == sorted(shown) and len(reference.unseen) == 4


def test_without_a_cache_words_are_the_same_and_features_are_computed_once(cars, monkeypatch):
    cached = discover(cars[:2])
    monkeypatch.setenv("HYBRID_CACHE", "off")
    computed, compute = [], features._computed
    monkeypatch.setattr(features, "_computed", lambda p: computed.append(1) or compute(p))
    fresh = discover([cars[1], cars[0].with_name("absent.png"), cars[0]])
    detect_scenes(fresh, cars[:2], jobs=2)
    assert len(computed) == 2
    assert load_detector(fresh.spec).fingerprint == cached.fingerprint


def test_the_command_saves_words_that_the_user_can_change(
    cli, detector, cars, tmp_path, no_networks
):
    photos, out = cars[0].parent, tmp_path / "words"
    command = "discover", photos, "--model", photos.parent / "model.csv", "--out", out, "--json"
    found = {word["name"]: word for word in cli(*command).json["words"]}
    assert found["watermark"] == {
        "name": "watermark",
        "background": True,
        "mass": False,
        "images": 16,
    }
    assert len(list((out / "examples").glob("*-watermark.jpg"))) == 1
    assert cli(*command).status == 0

    text = "# mine\r\n watermark= dealer's  stamp ,Subject\r\ncar = motor, subject, mass # ok\r\n"
    (out / "words.txt").write_text(text, encoding="utf-8-sig")
    edited = load_detector(out)
    assert [(w.name, w.background, w.mass) for w in edited.words] == [
        ("dealer's stamp", False, False),
        ("motor", False, True),
    ]
    assert types(edited, cars[0]) == {"dealer's stamp", "motor"}
    assert "would lose your changes" in cli(*command).err


def test_words_can_be_changed_and_saved(detector, cars, tmp_path, no_networks):
    words = Words.of(detector)
    assert words.examples("car").width == 768 and Words.of(load_detector("shapes")) is None
    changed = words.rename("watermark", "ice").set_background("ice", False)
    saved = save_words(changed.without_examples(), tmp_path / "one")
    assert (
        load_words(saved.spec).words == changed.words and not (tmp_path / "one/examples").exists()
    )
    assert (changed.words[0].mass, changed.images("ice"), changed.photographs) == (True, 11, 22)
    assert types(saved, cars[0]) == types(detector, cars[0]) - {"watermark"} | {"ice"}
    for other in (words.merge(["watermark"], into="car"), words.drop("watermark")):
        assert load_words(save_words(other, tmp_path / "one").spec).words == other.words
        assert types(other.detector(), cars[0]) == types(detector, cars[0]) - {"watermark"}
    for change, cause in [
        (lambda: words.rename("watermark", "car"), "already a word"),
        (lambda: words.rename("watermark", "a=b"), "cannot be a word"),
        (lambda: words.drop("unicorn"), 'no word "unicorn"'),
    ]:
        with pytest.raises(HybridError, match=cause):
            change()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("car = car", "words.txt:1: write a line as"),
        ("\nmotor = motor, subject", 'words.txt:2: nothing was found as "motor"'),
        ("car = a, subject\ncar = b, subject", "already has a line"),
        ("car = a, subject\nwatermark = a, background", 'has "a" as subject'),
        ("car = , subject", "cannot be a word"),
    ],
)
def test_a_wrong_line_is_named(folder, text, cause):
    (folder / "words.txt").write_text(text)
    with pytest.raises(HybridError, match=cause):
        load_words(folder)


def test_damaged_and_later_folders_are_refused(folder):
    description = json.loads((folder / "words.json").read_text())
    for change, cause in [
        ({"format": 2}, "format 2"),
        ({"features": "other"}, "other features"),
        ({"groups": description["groups"][1:]}, "does not go with"),
    ]:
        (folder / "words.json").write_text(json.dumps(description | change))
        with pytest.raises(HybridError, match=cause):
            load_words(folder)


def test_one_photograph_is_split_and_named(cars):
    image = Image.open(cars[1])
    masks = segment(image)
    assert 3 <= len(masks) <= 8 and (np.sum(masks, 0) == 1).all()
    [word] = name_regions(image, [mask for mask in masks if mask[96, 128]], ["c1"])
    assert Lexicon.of()[word.name].category in ("vehicle", "component") and not word.background


def test_a_medley_is_not_named_after_one_of_its_members(shared):
    """These have a few cows, cats, elephants and giraffes, too few of any for a word."""
    names = {word.name for word in discover(find_images(shared / "data" / "coco-tiny")).words}
    assert {"toilet", "sky"} <= names
    assert not names & {term.name for term in glossary.listed() if term.category == "animal"}


def test_touching_things_of_unlike_kinds_are_two_regions():
    rng = np.random.default_rng(0)
    shared, cat, dog, breed = features.unit(rng.normal(size=(4, features.WIDTH)))
    centres = features.unit(shared + np.array([cat, dog, dog + breed / 3]))
    kinds = Kinds(centres.T, np.zeros(3), np.zeros(3, int), centres)
    left = np.arange(256) % 16 < 6

    def pieces(one, other):
        looks = np.where(left[:, None], centres[one], centres[other])
        noisy = features.unit(looks + rng.normal(0, 0.03, looks.shape))
        return {k: share > 0 for k, share in kinds.pieces(other, np.ones(256), noisy)}

    found = pieces(0, 1)
    assert found.keys() == {0, 1} and (found[0] == left).all() and (found[1] == ~left).all()
    assert [*pieces(1, 1)] == [1] and [*pieces(2, 1)] == [1]


@pytest.mark.parametrize(("doubt", "expected"), [(0.05, [{40}]), (1, [])])
def test_a_faint_thing_is_kept_only_where_one_is_expected(doubt, expected):
    thing, ground = np.eye(features.WIDTH, dtype=np.float32)[:2]
    patches = np.tile(ground, (256, 1))
    patches[40], patches[200] = 0.7 * thing + 0.3 * ground, 0.6 * thing + 0.4 * ground
    weights, things = 20 * np.array([thing, ground]).T, np.array([True, False])
    costs, doubts = np.full(2, 20), np.array([doubt, 1])
    found = Families(weights, np.zeros(2), np.arange(2), costs, things, doubts)
    owners, shares, _ = found.regions(patches)
    assert [{*np.flatnonzero(own > 0.5)} for own in shares.T[owners == 0]] == expected


def test_both_bars_are_the_border_though_one_looks_like_the_sky():
    pixels = np.random.default_rng(0).integers(60, 256, (224, 224, 3), np.uint8)
    pixels[:28] = pixels[-28:] = 0
    below = np.arange(256) >= 224
    shares = np.array([below, ~below], np.float32).T
    border = outline(Image.fromarray(pixels), shares, ["border", "expanse"]) == 0
    assert border[:14].all() and border[-14:].all() and not border[16:-16].any()


def test_one_mark_is_one_word():
    names = "net", "watermark", "logo", "hot-air balloon", "sky", "bird"
    masks = np.zeros((len(names), 20, 16, 16), bool)
    masks[0, :10, 1, :4] = masks[1, 10:, 14, :4] = masks[2, ::2, 6:8, 8:10] = True
    masks[3, :12:2, 8, 8:10] = masks[4, ::2, 3:6] = masks[5, :, 5, 8] = True
    close_ups = dict(enumerate(np.eye(2)[[0, 0, 1]]))
    assert leaders([*map(Lexicon.of().__getitem__, names)], masks, close_ups) == [1, 1, 2, 2, 4, 5]


def test_a_nameless_mark_in_just_the_photographs_with_a_border_is_that_border():
    masks = np.zeros((3, 20, 16, 16), bool)
    masks[0, :10, 13] = masks[1, :4, 8, 8] = masks[2, :10, 0] = True
    terms = [UNNAMED, UNNAMED, Lexicon.of()["border"]]
    assert leaders(terms, masks, dict(enumerate(np.eye(2)))) == [2, 1, 2]


def test_a_text_at_the_top_or_the_bottom_is_no_border():
    masks = np.zeros((10, 16, 16), bool)
    masks[::2, 0, 2:14] = masks[1::2, 15, 2:14] = True
    assert not is_border(masks) and is_border(masks | masks[:, ::-1])


def test_what_a_mark_leaves_of_its_kind_does_not_keep_its_name(cars):
    lexicon = Lexicon.of()
    viewer = Viewer(lambda number: Image.fromarray(features.square(Image.open(cars[2 * number]))))
    masks = np.zeros((2, 4, 16, 16), bool)
    masks[0, :, :2, :6] = masks[1, :, 6:13, 5:11] = True
    mark, rest = named_again([lexicon["watermark"]] * 2, 1, masks, viewer, lexicon)
    assert mark.name == "watermark" and rest.category != "mark"


def test_a_part_is_not_named_as_another_whole():
    lexicon = Lexicon.of()
    belief = np.array([term.name == "tiger" for term in lexicon.terms], float)
    part = checking._part(lexicon["tiger"], belief, [lexicon["cat"]], lexicon)
    assert (part.name, part.category) == ("", "body")


def test_noise_is_given_no_name():
    noise = Image.fromarray(np.random.default_rng(0).integers(0, 256, (224, 224, 3), np.uint8))
    [word] = name_regions(noise, [np.ones((224, 224), bool)])
    assert word.name == "pattern 1"


@pytest.mark.parametrize(
    ("shown", "expected"),
    [
        ({"c0": "cat forest", "c1": "dog sea sky"}, "cat dog"),
        ({"c0": "ant ground", "c1": "bee flower wing"}, "ant bee wing"),
        ({"c0": "glacier sky watermark", "c1": "mountain sky"}, "glacier mountain sky"),
        ({"c0": "glacier ball", "c1": "mountain"}, "glacier mountain"),
        ({"glaciers": "glacier dog", "sea": "sea cat"}, "glacier sea"),
        ({"street": "street car", "forest": "forest"}, "street car forest"),
        ({"c0": "car grille road", "c1": "car ball road"}, "car grille"),
        ({"cat": "cat bird", "dog": "dog"}, "cat dog"),
        ({"dog": "dog grass", "c1": "grass sky"}, "dog"),
        ({"watermark": "sea watermark", "c1": "sea"}, "watermark"),
        ({"c0": "? text", "c1": "?"}, "?"),
    ],
)
def test_the_subject_is_what_the_classes_are_of(shown, expected):
    lexicon = Lexicon.of(shown)
    names = sorted(set(" ".join(shown.values()).split()))
    terms = [UNNAMED if name == "?" else lexicon[name] for name in names]
    labels = [*shown] * 6
    areas = np.array([[0.3 * (name in shown[c].split()) for name in names] for c in labels])
    marks = [term.category == "mark" for term in terms]
    chosen = subjects(terms, areas, labels, lexicon.classes, marks)
    assert {name for name, own in zip(names, chosen, strict=True) if own} == set(expected.split())


def test_kinds_of_one_name_have_one_role():
    """Each class has its own view of a car, and one class has two."""
    terms = [*map(Lexicon.of().__getitem__, ["car", "car", "car", "road"])]
    areas = np.tile(
        [[0, 0.5, 0, 0.5], [0, 0, 0.5, 0.5], [0.5, 0.5, 0, 0], [0, 0.5, 0, 0.5]], (3, 1)
    )
    labels = ["c0", "c1", "c0", "c0"] * 3
    assert subjects(terms, areas, labels, {}, [False] * 4) == [True, True, True, False]


def test_a_part_is_there_from_where_it_tells_the_classes():
    gains = np.array([0, 90, 12, 70, 30, 0, 200])
    assert dividing(gains, ["front", "side", "front", "side", "front", "front", "side"]) == 50
    assert dividing(np.zeros(3), ["front", "side", "side"]) == 0


def test_a_table_of_words_is_read_as_a_table(cars, tmp_path):
    table = tmp_path / "words.csv"
    table.write_text('index,name\n0,"cafe\u0301"\n1,wheel\n', "utf-8")
    assert discover(cars[:2], words=str(table)).spec == discover(cars[:2], words="wheel,café").spec


def test_class_names_and_users_words_join_the_list():
    lexicon = Lexicon.of(["Golden_Retriever", "gas pump", "n02102040", "class_1"], ["solder joint"])
    meant = {label: term.general for label, term in lexicon.classes.items()}
    assert meant == {"Golden_Retriever": "golden retriever", "gas pump": "fuel pump"}
    assert lexicon["solder joint"].general == "solder joint"


def test_the_shipped_embeddings_are_those_of_the_list():
    terms, shipped = glossary.listed(), glossary.listed_embeddings()
    assert len(terms) == len(shipped) == len({term.phrase for term in terms})
    assert {term.category for term in terms} == set(CATEGORIES)
    places = [0, len(terms) // 2, -1]
    fresh = glossary.embed([terms[place].phrase for place in places])
    assert (fresh * shipped[places]).sum(1) == pytest.approx(1, abs=0.003)


def cosines(one, other):
    return torch.cosine_similarity(torch.as_tensor(one), torch.as_tensor(other), dim=-1)


def unrounded(network):
    return type("Exact", (network,), {"ROUNDED": False})()


def test_eight_bits_change_little(cars):
    pixels = features.square(Image.open(cars[0]))
    exact = unrounded(networks.PatchNetwork)(pixels)
    assert cosines(networks.patch_network()(pixels), exact).quantile(0.02) > 0.98
    rounded, exact = networks.image_network(), unrounded(networks.ImageNetwork)
    assert cosines(*(exact.embed(each(pixels)[0].mean(0)) for each in (rounded, exact))) > 0.99


@torch.inference_mode()
def test_the_networks_agree_with_transformers():
    from transformers import AutoModel, AutoTokenizer

    from hybrid.perception.hub import model_folder

    pixels = np.array(ink(Image.radial_gradient("L").resize((224, 224)).convert("RGB")))
    batch = torch.tensor(pixels).permute(2, 0, 1)[None] / 255
    ours, dino = (
        unrounded(networks.PatchNetwork),
        AutoModel.from_pretrained(model_folder(weights.DINO.name)),
    )
    normal = (batch - torch.tensor(ours.MEAN)[:, None, None]) / torch.tensor(ours.DEVIATION)[
        :, None, None
    ]
    states = dino(normal, output_hidden_states=True).hidden_states
    layers = (torch.nn.functional.normalize(dino.layernorm(states[n][0, 5:])) for n in ours.LAYERS)
    assert cosines(ours(pixels), sum(layers)).mean() > 0.998

    folder = model_folder(weights.SIGLIP.name)
    siglip, ours = AutoModel.from_pretrained(folder), unrounded(networks.ImageNetwork)
    offers, attention = ours(pixels)
    whole = ours.embed((offers * attention.repeat(networks.HEAD, 1)).sum(0))
    assert cosines(whole, siglip.vision_model(batch * 2 - 1).pooler_output) > 0.998
    tokens = AutoTokenizer.from_pretrained(folder)(["a bee"], padding="max_length", max_length=64)
    theirs = siglip.text_model(torch.tensor(tokens.input_ids)).pooler_output
    assert cosines(networks.text_network()(["A bee"]), theirs) > 0.998


def test_the_first_download_is_announced_and_offline_says_what_to_fetch(
    monkeypatch, capsys, tmp_path
):
    import huggingface_hub

    def offline(*args, **options):
        raise ConnectionError("No route")

    here = weights.DINO.folder()
    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *_, **__: None)
    monkeypatch.setattr(huggingface_hub, "snapshot_download", offline)
    with pytest.raises(HybridError, match=r"(?s)No route.*hf download facebook/.*HYBRID_MODELS"):
        weights.DINO.folder()
    assert "dinov2-with-registers-small (88 MB)" in capsys.readouterr().err
    monkeypatch.setenv("HYBRID_MODELS", str(tmp_path))
    with pytest.raises(HybridError, match=r"there is no model\.safetensors"):
        weights.DINO.folder()
    copy = shutil.copytree(here, tmp_path / "dinov2-with-registers-small")
    assert weights.DINO.folder() == copy
