from PIL import Image

from hybrid import Explainer
from hybrid.explain.correction import correct
from hybrid.formats.labels import read_labels
from hybrid.perception.classifiers import load_model, top
from hybrid.perception.observe import predict_images


def test_deleting_one_word_fixes_a_biased_network(told):
    assert "blue triangle" in told.explanation.text and "blue" not in told.edit.text
    document = told.to_json()
    assert document["accuracy_before"] < 0.7 and document["accuracy_after"] >= 0.98
    assert told.edit.text in str(told)
    with Image.open(document["picture"]) as picture:
        assert picture.width > picture.height


def test_fine_tuning_on_the_biased_images_alone_removes_the_shortcut(told):
    folder = told.picture.parent
    images = sorted((folder / "training" / "images").iterdir())[:300]
    explainer = Explainer(folder / "biased", annotations=folder / "training").fit(images)
    correct(explainer, told.edit.rules, folder / "tuned", fine_tune=True, steps=160)
    truths = read_labels(folder / "test" / "labels.csv")
    answers = predict_images(load_model(folder / "tuned"), list(truths))
    assert sum(top(answers[path])[0] == label for path, label in truths.items()) > 0.9 * len(truths)
