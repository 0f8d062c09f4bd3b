"""What audits and explanations learn by altering images, where words say what the subject is."""

import zlib
from dataclasses import replace
from pathlib import Path
from random import Random

import numpy as np
import pytest
from fields import DETECTOR, PLACES, WORDS, picture, says_dog, shows, write
from PIL import Image

from hybrid import Explainer, Facts, HybridError, Rules
from hybrid.explain.experiment.changes import Erase, altered
from hybrid.explain.experiment.sample import Sample
from hybrid.formats.predictions import write_predictions
from hybrid.perception.detectors import Detector
from hybrid.perception.observe import scene_of
from hybrid.perception.qualities import QUALITIES, measure
from hybrid.perception.retouching import cut, lay
from hybrid.scene import Part, Scene

BY_ANIMAL = says_dog(lambda image: shows(image, "dog"))
BY_PLACE = says_dog(lambda image: shows(image, "sea"))


def animal(dog):
    return "dog" if dog else "cat"


@pytest.fixture(scope="module")
def biased(tmp_path_factory):
    """Every dog is at sea, and every cat in a forest."""
    folder = tmp_path_factory.mktemp("biased")
    return write(folder, lambda r, dog: picture(r, animal(dog), "sea" if dog else "forest"))


def anywhere(folder, **cues):
    def sampler(random, dog):
        place = random.choice(["sea", "forest"])
        return picture(random, animal(dog), place, **dict.fromkeys(cues, dog))

    return write(folder, sampler)


def fitted(model, folder, labels=None):
    return Explainer(model, DETECTOR).fit(folder, labels)


def decided(rules, *described):
    images = [picture(Random(1), *one) for one in described]
    scenes = map(scene_of, images, DETECTOR.detect(images))
    return [decision.label for decision in Facts(scenes).decide(rules)]


def test_a_model_that_reads_the_place_is_told_so_though_the_animal_fits_as_well(biased):
    explainer = fitted(BY_PLACE, biased)
    audit = explainer.audit()
    assert decided(audit.rules, ("cat", "sea"), ("dog", "forest")) == ["dog", "cat"]
    (finding,) = audit.findings
    assert (finding.kind, set(finding.words)) == ("shortcut", {"sea", "forest"})
    assert (finding.rate.value, finding.baseline.value) == (1, 0)
    assert finding.repair == "The background does not matter."
    assert "Backgrounds (sea) from images that it calls dog turned" in str(finding)
    explanation = explainer.explain(biased / "000.png")
    assert [part.type for group in explanation.objects for part in group] == ["sea"]
    assert [effect.verdict for effect in explanation.interventions.effects] == ["cause"]
    assert "still says dog (98%) with the dog erased" in explanation.interventions.note


def test_a_model_that_needs_both_has_a_rule_for_each_image(biased):
    explainer = fitted(says_dog(lambda image: shows(image, "sea") or shows(image, "dog")), biased)
    cat = explainer.explain(picture(Random(1), "cat", "forest"))
    assert not cat.alone and {part.type for (part,) in filter(None, cat.objects)} == {
        "cat",
        "forest",
    }
    assert [effect.verdict for effect in cat.interventions.effects] == ["cause", "cause"]


def test_a_model_that_reads_the_animal_has_no_shortcut_and_is_said_to_be_checked(biased):
    explainer = fitted(BY_ANIMAL, biased)
    audit = explainer.audit()
    assert decided(audit.rules, ("cat", "sea"), ("dog", "forest")) == ["cat", "dog"]
    assert audit.findings == () and audit.unchecked == ()
    assert any(line.startswith("the background") for line in audit.checked)
    # An empty place is a cat to this model, so only a dog in its stead shows that the cat counts.
    cat = explainer.explain(biased / "001.png")
    assert cat.text == "If the image contains a cat then it is a cat."
    (effect,) = cat.interventions.effects
    assert effect.verdict == "cause" and "dog in place of the cat" in effect.trial.change


def test_stored_answers_give_a_correlation_and_say_what_was_not_checked(biased, tmp_path):
    paths = sorted(biased.iterdir())
    write_predictions(
        tmp_path / "p.csv", [(p, animal(n % 2 == 0), 1.0) for n, p in enumerate(paths)]
    )
    explainer = fitted(tmp_path / "p.csv", biased)
    audit = explainer.audit()
    assert audit.rules and not audit.checked and "stored answers" in audit.unchecked[0]
    assert "only a correlation" in str(audit) and "No findings" not in str(audit)
    assert "only a correlation" in explainer.explain(paths[0]).interventions.note


def test_a_mark_is_named_and_the_background_is_not_blamed_for_it(tmp_path):
    model = says_dog(lambda image: shows(image, "sticker"))
    (finding,) = fitted(model, anywhere(tmp_path, sticker=True)).audit().findings
    assert (finding.words, finding.repair) == (("sticker",), "Ignore the sticker.")


def test_a_test_of_the_place_leaves_the_mark_that_the_model_also_needs(tmp_path):
    def sampler(random, dog):
        return picture(random, "cat", random.choice(PLACES), dog)

    model = says_dog(lambda image: shows(image, "sticker") and shows(image, "sea"))
    explanation = fitted(model, write(tmp_path, sampler, 150)).explain(
        picture(Random(1), "cat", "sea", sticker=True)
    )
    (place,) = (one for one in explanation.interventions.effects if "sea" in one.condition)
    assert place.verdict == "cause"
    assert shows(place.trial.picture, "sticker") and shows(place.control.picture, "sticker")


def test_a_stray_word_that_passes_for_the_subject_gets_no_say_though_it_fits_best(tmp_path):
    def find(images):
        """Every cat is missed, and one dog in three. The sticker beside each dog never is."""
        found = zip(images, DETECTOR.detect(images), strict=True)
        return [[p for p in parts if p.type not in missed(image)] for image, parts in found]

    def missed(image):
        return ("cat",) if zlib.crc32(image.tobytes()) % 3 else ("cat", "dog")

    words = tuple(replace(w, background=False) if w.name == "sticker" else w for w in WORDS)
    explainer = Explainer(BY_ANIMAL, Detector(None, None, find, words))
    write(tmp_path, lambda r, dog: picture(r, animal(dog), r.choice(PLACES), dog), 300)
    rules = explainer.fit(tmp_path).audit().rules
    assert decided(rules, ("cat", "sea", True), ("dog", "sea", False)) == ["cat", "dog"]


def test_a_model_that_any_pasted_patch_turns_does_not_depend_on_the_mark(tmp_path):
    folder = anywhere(tmp_path, sticker=True)
    known = {Image.open(path).tobytes() for path in folder.iterdir()}
    model = says_dog(lambda image: shows(image, "dog") == (image.tobytes() in known))
    assert fitted(model, folder).audit().findings == ()


@pytest.mark.parametrize("seed", range(3))
def test_a_lean_that_turns_answers_no_more_than_any_seam_does_is_no_shortcut(biased, seed):
    known = {Image.open(path).tobytes() for path in biased.iterdir()}

    def chance(image):
        upset = image.tobytes() not in known and zlib.crc32(image.tobytes(), seed) % 10 == 0
        odds = (4 if shows(image, "dog") != upset else -4) + (1.5 if shows(image, "sea") else -1.5)
        return 1 / (1 + np.exp(-odds))

    def model(images):
        return [{"dog": dog, "cat": 1 - dog} for dog in map(chance, images)]

    assert fitted(model, biased).audit().findings == ()


@pytest.mark.parametrize(("name", "kind"), [("dog", "shortcut"), ("blurry_dog", "expected")])
def test_a_quality_gets_its_rule_and_a_class_name_only_marks_the_finding(tmp_path, name, kind):
    model = says_dog(lambda image: measure(image)["focus"] == "blurred", ("cat", name))
    audit = fitted(model, anywhere(tmp_path, blur=True)).audit()
    assert decided(audit.rules, ("cat", "sea", False, True), ("dog", "sea")) == [name, "cat"]
    (finding,) = audit.findings
    assert finding.kind == kind and {"sharpness", "blurred"} <= set(finding.words)


def test_nothing_that_chooses_a_rule_sees_the_held_out_images(biased):
    explainer = fitted(BY_PLACE, biased)
    reference = explainer.reference
    scenes = list(reference.scenes)
    for index in reference.held_out:
        scenes[index] = replace(scenes[index], objects=())
    blind = explainer.over(replace(reference, scenes=tuple(scenes)))
    assert blind.reasoner().behaviour.dependences == explainer.reasoner().behaviour.dependences
    assert blind.reasoner().class_rules("dog") == explainer.reasoner().class_rules("dog")
    assert blind.audit().rules is None


def test_ten_errors_are_enough_to_name_their_slice(tmp_path):
    marked = range(0, 20, 2)
    for number in range(150):
        random = Random(number)
        image = picture(
            random, animal(number % 2), random.choice(["sea", "forest"]), number in marked
        )
        image.save(tmp_path / f"{number}.png")
    rows = (f"{number}.png,{animal(number % 2 or number in marked)}\n" for number in range(150))
    (tmp_path / "labels.csv").write_text("image,label\n" + "".join(rows))
    audit = fitted(BY_ANIMAL, tmp_path, tmp_path / "labels.csv").audit()
    finding = next(finding for finding in audit.findings if finding.kind == "errors")
    assert (finding.words, finding.label, finding.rate.count) == (("sticker",), "cat", 10)


def test_class_asks_why_not_another(biased):
    explanation = fitted(BY_ANIMAL, biased).explain(biased / "001.png", "Dog")
    assert (explanation.prediction, explanation.missing) == ("cat", ("there is a dog",))
    assert explanation.interventions.counterfactual.prediction == "dog"
    with pytest.raises(HybridError, match='no class called "bird"'):
        Explainer(BY_ANIMAL, DETECTOR).explain(biased / "001.png", "bird")


def test_each_label_of_a_multi_label_model_has_its_own_rule(tmp_path):
    def model(images):
        return [{f"{n}s": 0.05 + 0.9 * shows(i, n) for n in ("dog", "sea")} for i in images]

    explainer = Explainer(model, DETECTOR, multilabel=True).fit(anywhere(tmp_path))
    image = picture(Random(5), "dog", "sea")
    for name in ("dog", "sea"):
        explanation = explainer.explain(image, f"{name}s")
        assert explanation.prediction == f"{name}s" and explanation.precision == 1
        assert [part.type for group in explanation.objects for part in group] == [name]
    assert "seas" in explainer.audit("dogs").unchecked[-1]


def test_one_image_gets_a_rule_about_itself_and_the_change_that_turns_it():
    image = picture(Random(3), "cat", "sea", sticker=True)
    explanation = Explainer(says_dog(lambda i: shows(i, "sticker")), DETECTOR).explain(image)
    assert explanation.rules.equivalent(Rules.parse("If there is a sticker then it is a dog."))
    assert explanation.alone and explanation.precision is None and "alone" in str(explanation)
    counterfactual = explanation.interventions.counterfactual
    assert counterfactual.text == "Without the sticker, the model says cat (98%)."
    assert not shows(counterfactual.picture, "sticker")


def test_one_image_of_a_model_that_reads_brightness_gets_that_rule():
    image = picture(Random(3), "cat", "sea", sticker=True)
    limit = measure(image)["brightness"] - 0.004  # Erasing the sticker crosses it too.
    model = says_dog(lambda one: np.asarray(one).mean() / 255 > limit)
    explanation = Explainer(model, DETECTOR).explain(image)
    assert "a brightness of more than" in explanation.text
    assert Facts([explanation.scene]).decide(explanation.rules)[0].label == "dog"


def test_one_image_s_rule_has_an_or_only_where_each_part_alone_keeps_the_answer():
    def model(sure):
        def chance(image):
            return max(0.98 * shows(image, "sticker"), sure * shows(image, "cat"), 0.01)

        return lambda images: [{"dog": chance(i), "cat": 1 - chance(i)} for i in images]

    image = picture(Random(3), "cat", "sea", sticker=True)
    weak, strong = (Explainer(model(sure), DETECTOR).explain(image) for sure in (0.2, 0.9))
    assert weak.text == "If the image contains a sticker then it is a dog."
    either = Rules.parse("If the image contains a sticker or a cat then it is a dog.")
    assert strong.rules.equivalent(either)


def test_a_quality_that_weakens_the_answer_both_ways_is_not_its_reason():
    image = picture(Random(3), "cat", "sea")

    def chance(one):
        change = np.asarray(one).mean() - np.asarray(image).mean()
        return 0.44 if change > 60 else 0.57 if change < -60 else 0.99

    def model(images):
        return [{"dog": chance(one), "cat": 1 - chance(one)} for one in images]

    assert Explainer(model, DETECTOR).explain(image).text.startswith("No rule fits")


def test_why_not_a_class_that_no_change_gives_is_not_answered_about_another():
    def model(images):
        dogs = (0.01 + 0.97 * shows(image, "sticker") for image in images)
        return [{"dog": dog, "cat": 0.985 - dog, "fish": 0.015} for dog in dogs]

    explainer, image = Explainer(model, DETECTOR), picture(Random(3), "cat", "sea", sticker=True)
    assert 'makes the model say "fish"' in explainer.explain(image, "fish").text
    assert explainer.explain(image, "cat").interventions.counterfactual.prediction == "cat"


def test_a_random_model_gets_no_rule_even_for_one_image():
    explainer = Explainer(says_dog(lambda image: zlib.crc32(image.tobytes()) % 2), DETECTOR)
    images = [picture(Random(seed), "dog", "sea", sticker=True) for seed in range(25)]
    assert all(one.text.startswith("No rule fits") for one in explainer.explain_all(images))


def test_what_is_erased_takes_the_colour_and_the_texture_about_it():
    image = picture(Random(0), "dog", "forest")
    (parts,) = DETECTOR.detect([image])
    sample = Sample(image, scene_of(image, parts))
    after = altered(sample, [Erase(parts[:1])])
    hole = sample.mask(parts[:1])
    assert [part.type for part in after.scene.objects] == ["forest"]
    assert np.abs(after.pixels[hole].mean(0) - sample.pixels[~hole].mean(0)).max() < 15
    steps = np.abs(np.diff(after.pixels[..., 1].astype(int), axis=1, append=0))[:, :-1]
    assert 0.6 < steps[hole[:, :-1]].mean() / steps[~hole[:, :-1]].mean() < 1.4


@pytest.mark.parametrize("name", QUALITIES)
def test_each_quality_can_be_set_to_another_value(name):
    quality, image = QUALITIES[name], picture(Random(0), "dog", "forest")
    way = -1 if quality.changed[0] else 1
    target = quality.of(quality.shift(image, way * 0.3))
    gap = abs(target - quality.of(image))
    assert gap > 0.02 and abs(quality.of(quality.set(image, target)) - target) < gap / 3


def test_a_photograph_is_explained_with_nothing_but_a_stock_model(cli):
    photograph = Path(__file__).parent.parent / "docs" / "rocket.jpg"
    (found,) = cli("explain", photograph, "--model", "hf:timm/resnet18.a1_in1k", "--json").json
    assert found["alone"] and found["precision"] is None
    assert "tower" in found["text"] and "tower" in [part["type"] for part in found["objects"]]
    assert found["interventions"]["counterfactual"]["prediction"] != found["prediction"]


def test_a_rough_mask_is_laid_with_a_soft_edge_and_an_exact_one_as_it_is():
    scene = Scene("s", (Part("a", "thing", box=(80, 80, 140, 140)),), size=(224, 224))
    photograph = np.random.default_rng(0).integers(200, 256, (224, 224, 3), np.uint8)
    drawing = np.full((224, 224, 3), 90, np.uint8)
    drawing[80:140, 80:140] = 230
    for source, soft in ((photograph, True), (drawing, False)):
        pixels = np.zeros_like(source)
        cover = lay(pixels, cut(source, scene, scene.objects))
        assert cover.sum() == 60 * 60 and (pixels[86:134, 86:134] == source[86:134, 86:134]).all()
        assert (0 < pixels[110, 77, 0] < 150) == soft and not pixels[110, :70].any()


def test_an_image_with_no_rule_and_no_reference_set_does_not_stop_the_command(cli, tmp_path):
    photograph = Path(__file__).parent.parent / "docs" / "rocket.jpg"
    outputs = "--report", tmp_path / "why.html", "--picture", tmp_path / "why.png"
    model = "--model", "hf:timm/resnet18.a1_in1k"
    (found,) = cli("explain", photograph, *model, "--class", "goldfish", *outputs, "--json").json
    assert found["lpad"] is None and 'makes the model say "goldfish"' in found["text"]
    assert "No rule fits" in (tmp_path / "why.html").read_text()
    assert Image.open(tmp_path / "why.png").height > Image.open(photograph).height
