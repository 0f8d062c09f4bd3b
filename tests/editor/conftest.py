import pytest

from editor.street import Site, Street, brightness_network, day_or_night
from hybrid import Explainer
from hybrid.perception.generate import write_set


@pytest.fixture(scope="session")
def street(tmp_path_factory):
    return Street(tmp_path_factory.mktemp("street"))


@pytest.fixture(scope="session")
def daylight(tmp_path_factory):
    """An explainer of an ONNX model that goes by brightness, where the shapes would do."""
    folder = tmp_path_factory.mktemp("daylight")
    write_set(day_or_night, folder / "set", 60)
    options = {"classes": ["night", "day"], "mean": [0, 0, 0], "std": [1, 1, 1]}
    explainer = Explainer(brightness_network(folder / "model.onnx"), "shapes", **options)
    return explainer.fit(folder / "set" / "images")


@pytest.fixture
def sites(tmp_path):
    """Makes sites, which are stopped afterwards. They share one folder."""
    made = []

    def make(explainer, audit=None, **options):
        made.append(Site(explainer, tmp_path / "edits", audit, **options))
        return made[-1]

    yield make
    for site in made:
        site.stop()


@pytest.fixture
def site(sites, street):
    return sites(street.explainer, street.audit)


@pytest.fixture(scope="session")
def discovered(daylight):
    """The same model, with words that were discovered."""
    return Explainer(daylight.model).fit(daylight.reference.paths[:12], lazy=True)
