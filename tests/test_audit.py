"""`hybrid audit`: findings, near-duplicates, and saved audits."""

import json
import re
import shutil
from dataclasses import replace
from random import Random

import numpy as np
import pytest
from PIL import Image, ImageEnhance
from planted_models import NETWORK, blue_houses, drawn, has_colour, make_set, scattered, write_model

from hybrid import Explainer, Rules, load_model
from hybrid.formats.images import find_images, open_image
from hybrid.formats.labels import read_labels, write_labels
from hybrid.perception.drawing import Shape, draw
from hybrid.perception.generate import free_box, house
from hybrid.statistics import Rate, fisher_pvalue, sign_pvalue


@pytest.fixture(scope="module")
def fair(tmp_path_factory):
    return make_set(tmp_path_factory, blue_houses(0.5), 150)


@pytest.fixture(scope="module")
def biased(tmp_path_factory):
    return make_set(tmp_path_factory, blue_houses(1), 120)


def calls(label, answer):
    return lambda images: [{label if answer(image) else "other": 1.0} for image in images]


BLUE = calls("house", lambda image: has_colour(image, "blue"))


def audited(model, folder, labels=True):
    explainer = Explainer(model, annotations=folder / "annotations.json")
    return explainer.fit(folder / "images", folder / "labels.csv" if labels else None).audit()


def command(model, folder):
    sources = "--reference", folder, "--annotations", folder / "annotations.json"
    return "audit", "--model", model, *sources, "--labels", folder / "labels.csv"


def test_a_shortcut_comes_with_counts_an_interval_and_examples(fair, tmp_path, cli):
    model = write_model(tmp_path, "blue", "house")
    audit = cli(*command(model, fair), "--json", "--report", tmp_path / "audit.html").json
    assert audit["fidelity"] == 1 and audit["agreement"]["total"] == audit["distinct"] // 3
    assert Rules.parse(audit["text"]).equivalent(Rules.from_lpad(audit["lpad"]))
    shortcut, disagreement = audit["findings"]
    assert (shortcut["kind"], shortcut["confirmed"]) == ("shortcut", True)
    assert "contains a blue object then" in shortcut["text"]
    assert shortcut["count"] == shortcut["total"] > 20 and shortcut["baseline"]["count"] == 0
    assert 0.8 < shortcut["interval"][0] < shortcut["interval"][1] == 1
    assert all(has_colour(open_image(path), "blue") for path in shortcut["examples"])
    assert (
        disagreement["kind"] == "disagreement" and "a triangle on a square" in disagreement["text"]
    )
    assert "the blue object" in (tmp_path / "audit.html").read_text()


@pytest.mark.parametrize("labels", [True, False])
def test_a_shortcut_is_found_on_images_that_share_its_bias(biased, labels):
    (finding,) = audited(BLUE, biased, labels).findings
    assert finding.kind == "shortcut" and "blue" in finding.rules.lpad
    assert finding.words == ("blue",) and Rules.parse(finding.repair).ignored[0].kind == "colour"


def test_a_class_name_marks_a_finding_as_expected_and_does_not_hide_it(biased):
    model = calls("blue_jay", lambda image: has_colour(image, "blue"))
    (finding,) = audited(model, biased, labels=False).findings
    assert (finding.kind, finding.words) == ("expected", ("blue",))


def test_a_cue_is_no_shortcut_where_nothing_deeper_fits_in_its_place(tmp_path_factory):
    folder = make_set(tmp_path_factory, scattered, 120)
    assert not audited(calls("yes", lambda image: has_colour(image, "red")), folder, False).findings


def test_a_clean_network_gets_no_finding_and_its_true_rule(fair, biased):
    for folder in (fair, biased):
        audit = audited(NETWORK, folder)
        assert (
            not audit.findings and "a triangle on a square" in audit.text and audit.fidelity > 0.95
        )


def with_circles(random, count):
    picture = house(random)
    shapes = list(picture.shapes)
    for _ in range(count):
        taken = [shape.box for shape in shapes]
        shapes.append(Shape("circle", "red", free_box(random, 7, taken, gap=2)))
    return replace(picture, shapes=tuple(shapes))


def red_pixels(image):
    return np.argwhere(np.asarray(image, int) @ (1, -1, 0) > 100)


@pytest.mark.parametrize(
    ("counts", "answer", "named"),
    [
        ((0, 1), lambda image: len(red_pixels(image)), "circle"),
        ((1, 2, 3, 3), lambda image: len(red_pixels(image)) > 90, "circle))) >= 3"),
        ((1,), lambda image: (red_pixels(image)[:, 1] < 32).sum() > 18, "position"),
    ],
)
def test_objects_counts_and_positions_are_named(tmp_path_factory, counts, answer, named):
    folder = make_set(tmp_path_factory, lambda r: with_circles(r, r.choice(counts)), 120)
    finding = audited(calls("house", answer), folder).findings[0]
    assert finding.kind == "shortcut" and named in finding.rules.lpad


def test_wrong_labels_are_not_blamed_on_the_model(tmp_path_factory):
    def noisy(random):
        picture = scattered(random)
        wanted = drawn(picture, "red") != (random.random() < 0.1)
        return replace(picture, label="yes" if wanted else "other")

    folder = make_set(tmp_path_factory, noisy, 240)
    audit = audited(calls("yes", lambda image: has_colour(image, "red")), folder)
    assert audit.accuracy.value < 0.95 and not audit.findings


def test_a_group_of_errors_is_described(tmp_path_factory):
    def green_roofs(random):
        picture = house(random)
        return picture if picture.shapes[0].colour == "green" else replace(picture, label="other")

    findings = audited(NETWORK, make_set(tmp_path_factory, green_roofs, 200)).findings
    errors = next(finding for finding in findings if finding.kind == "errors")
    assert "a blue triangle on a square" in errors.claim
    assert errors.rate.value > 0.9 and errors.baseline.value < 0.05


def test_a_saved_audit_fails_a_worse_model_and_passes_a_better(fair, tmp_path, cli):
    good, bad, blue = (
        tmp_path / "good.json",
        tmp_path / "bad.json",
        write_model(tmp_path, "blue", "house"),
    )
    assert cli(*command(NETWORK, fair), "--save", good).status == 0
    before = good.read_text()
    worse = cli(*command(blue, fair), "--against", good, "--save", good, "--json")
    assert worse.status == 1 and good.read_text() == before
    assert any("blue" in text for text in json.loads(worse.out)["regressions"])
    audit = audited(BLUE, fair)
    audit.save(bad)
    assert audit.against(bad).passed
    better = audited(NETWORK, fair).against(bad)
    assert better.passed and better.improvements


def test_without_labels_leaving_the_old_rules_is_a_regression(fair, tmp_path):
    audited(NETWORK, fair, labels=False).save(tmp_path / "old.json")
    (text,) = audited(BLUE, fair, labels=False).against(tmp_path / "old.json").regressions
    assert "left its old rules" in text


def test_a_finding_that_an_earlier_release_could_not_make_is_only_a_note(fair, tmp_path):
    middle = np.median([np.mean(open_image(path)) for path in find_images(fair)])
    audit = audited(calls("house", lambda image: np.mean(image) > middle), fair, labels=False)
    saved = audit.to_json() | {"findings": []}
    (tmp_path / "new.json").write_text(json.dumps(saved))
    del saved["method"]
    (tmp_path / "old.json").write_text(json.dumps(saved))
    assert not audit.against(tmp_path / "new.json").passed
    comparison = audit.against(tmp_path / "old.json")
    assert comparison.passed and "brightness" in comparison.remarks[0]


@pytest.mark.parametrize(
    ("option", "content", "message"),
    [
        ("--against", '{"format": 99}', "format 99"),
        ("--against", "[1]", "not an audit"),
        ("--against", '{"format": 1}', "not an audit"),
        ("--save", "image,label\n", "not an audit"),
    ],
)
def test_other_files_are_refused_and_kept(fair, tmp_path, cli, option, content, message):
    (tmp_path / "file").write_text(content)
    result = cli(*command(NETWORK, fair), option, tmp_path / "file")
    assert result.status == 2 and message in result.err
    assert (tmp_path / "file").read_text() == content


def distinct(folder):
    explainer = Explainer(calls("any", bool), lambda images: [[] for _ in images])
    return explainer.fit(folder).audit().distinct


def copy_in_every_way(image, stem):
    width, height = image.size
    image.save(f"{stem}.png")
    image.save(f"{stem}-a.jpg", quality=75)
    image.resize((width * 3 // 4, height * 3 // 4)).save(f"{stem}-b.png")
    image.crop((width // 40, height // 40, width - width // 40, height - height // 40)).save(
        f"{stem}-c.png"
    )
    ImageEnhance.Brightness(image).enhance(1.1).save(f"{stem}-d.png")


def test_copies_of_drawings_count_once(tmp_path):
    for seed in range(12):
        copy_in_every_way(draw(house(Random(seed)))[0], tmp_path / str(seed))
    shutil.copy(tmp_path / "0.png", tmp_path / "again.png")
    assert distinct(tmp_path) == 12


def test_copies_of_photographs_count_once(shared, tmp_path):
    for path in find_images(shared / "data" / "coco-tiny")[:8]:
        copy_in_every_way(open_image(path).resize((160, 120)), tmp_path / path.stem)
    assert distinct(tmp_path) == 8


def test_different_scenes_on_one_ground_stay_apart(tmp_path):
    ground = Image.fromarray(np.random.default_rng(0).integers(90, 255, (6, 6, 3), np.uint8))
    for seed in range(40):
        draw(replace(scattered(Random(seed)), ground=ground))[0].save(tmp_path / f"{seed}.png")
    assert distinct(tmp_path) == 40


def test_the_interval_and_the_tests_are_scipys():
    from scipy.stats import binomtest, fisher_exact

    expected = fisher_exact([[9, 3], [4, 16]], alternative="greater").pvalue
    assert fisher_pvalue(Rate(9, 12), Rate(4, 20)) == pytest.approx(expected)
    expected = binomtest(3, 4, alternative="greater").pvalue
    assert sign_pvalue([0.2, 0, 1, -3, 5]) == pytest.approx(expected)
    for count, total in ((0, 7), (12, 40), (40, 40)):
        expected = binomtest(count, total).proportion_ci(method="wilson")
        assert Rate(count, total).interval == pytest.approx(expected, abs=1e-4)


def test_labels_under_other_names_are_pointed_out(fair):
    audit = audited(lambda images: [{"0": 1.0} for _ in images], fair)
    assert audit.accuracy.count == 0 and "share no name" in str(audit)


@pytest.mark.parametrize("seed", range(4))
def test_a_model_that_guesses_gets_a_warning_and_no_finding(fair, seed):
    chance = Random(seed)
    audit = audited(calls("house", lambda image: chance.random() < 0.6), fair)
    assert audit.findings == () and "no rule about objects says where" in audit.notes[0]


def relabelled(folder, tmp_path, change):
    rows = enumerate(read_labels(folder / "labels.csv").items())
    write_labels(tmp_path / "l.csv", [(path, change(n, label)) for n, (path, label) in rows])
    return tmp_path / "l.csv"


def test_labels_that_are_no_class_get_one_note_and_count_in_no_figure(fair, tmp_path, cli):
    def audit(*odd):
        labels = relabelled(fair, tmp_path, lambda n, label: odd[n % 2] if n < 30 else label)
        return cli(*command(NETWORK, fair)[:-1], labels, "--json")

    odd = audit("?", "huose")
    assert odd.err.count("no class of the model") == 1 and '"?" (15), "huose" (15)' in odd.err
    assert odd.json["accuracy"] == audit("", "").json["accuracy"]
    assert odd.json["accuracy"]["total"] <= 120


@pytest.mark.parametrize(
    ("answer", "classes", "counted"),
    [
        ({"other": 1.0}, None, True),
        ({"other": 1.0}, ["other", "house"], True),
        ({"other": 1.0}, ["other", "barn"], False),
        ({"other": 0.9, "barn": 0.1}, None, False),
    ],
)
def test_a_label_counts_unless_the_model_is_known_to_lack_it(fair, answer, classes, counted):
    seen = {"annotations": fair / "annotations.json", "classes": classes}
    explainer = Explainer(lambda images: [answer] * len(images), **seen)
    accuracy = explainer.fit(fair / "images", fair / "labels.csv").audit().accuracy
    assert (accuracy.value < 1) == counted


def test_a_label_counts_once_a_rule_gives_its_class(fair, tmp_path):
    labels = relabelled(
        fair, tmp_path, lambda n, label: ("barn", "BARN", "?", "?", label)[min(n // 5, 4)]
    )
    explainer = Explainer(NETWORK, annotations=fair / "annotations.json")
    explainer.fit(fair / "images", labels, lazy=True)
    for name, counted in (("house", 130), ("barn", 140)):
        result = explainer.correct(f"If there is a square then it is a {name}.")
        assert sum(map(bool, result.cases.truths)) == counted
        right = sum(a == b for a, b in zip(result.after, result.cases.truths, strict=True))
        assert result.accuracy_after == right / counted


def test_labels_in_another_case_are_the_model_s_class_without_a_note(fair, tmp_path, cli):
    labels = relabelled(fair, tmp_path, lambda n, label: label.upper() if n % 2 else label)
    mixed = cli(*command(NETWORK, fair)[:-1], labels, "--json")
    assert "two classes" not in mixed.err
    assert mixed.json["accuracy"] == cli(*command(NETWORK, fair), "--json").json["accuracy"]


def test_a_group_of_errors_accounts_for_every_image_with_another_label(tmp_path_factory):
    def two_slips(random):
        picture = house(random)
        if picture.label == "house" and picture.shapes[0].colour == "blue":
            return replace(picture, label="other")
        if picture.label == "other" and random.random() < 0.3:
            return replace(picture, shapes=tuple(replace(s, colour="red") for s in picture.shapes))
        return picture

    network = load_model(NETWORK)

    def model(images):
        answers = network.predict(images)
        return [
            {"house": 1.0} if has_colour(i, "red") else a
            for i, a in zip(images, answers, strict=True)
        ]

    audit = audited(model, make_set(tmp_path_factory, two_slips, 300))
    others = sum(audit.reference.truths[index] != "house" for index in audit.reference.distinct)
    groups = [one for one in audit.findings if one.kind == "errors"]
    assert any("leaving out" in str(finding) for finding in groups)
    for finding in groups:
        aside = sum(map(int, re.findall(r"leaving out (\d+)", str(finding))))
        assert finding.rate.total + finding.baseline.total + aside == others
