"""The cache, and work in several processes."""

import os
import sqlite3
import time
from contextlib import closing

import diskcache
import pytest
from PIL import Image

from hybrid.errors import HybridError
from hybrid.parallel import spread
from hybrid.perception.classifiers import Classifier, load_model
from hybrid.perception.observe import predict_images


class Counting(Classifier):
    fingerprint = "one"

    def __init__(self, stop_after=None):
        self.seen, self.stop_after = 0, stop_after

    def predict(self, images, paths=None):
        if self.seen == self.stop_after:
            raise KeyboardInterrupt
        self.seen += len(images)
        return [{"red": image.getpixel((0, 0))[0] / 255} for image in images]


@pytest.fixture
def paths(tmp_path, monkeypatch):
    monkeypatch.setenv("HYBRID_CACHE", str(tmp_path / "cache"))
    (tmp_path / "images").mkdir()
    paths = [tmp_path / f"images/{number:03}.bmp" for number in range(200)]
    for number, path in enumerate(paths):
        Image.new("RGB", (4, 4), (number, 0, 0)).save(path)
    return paths


def reds(answers):
    return [round(answer["red"] * 255) for answer in answers.values()]


def test_the_cache_follows_content_not_names_or_dates(paths):
    model = Counting()
    assert predict_images(model, paths) == predict_images(model, paths)
    assert reds(predict_images(model, [paths[7].rename(paths[7].with_name("moved.bmp"))])) == [7]
    assert model.seen == 200
    stamp = paths[0].stat()
    Image.new("RGB", (4, 4), (255, 0, 0)).save(paths[0])
    os.utime(paths[0], ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    assert reds(predict_images(model, paths[:2])) == [255, 1]
    model.fingerprint = "two"
    predict_images(model, paths[:2])
    assert model.seen == 203


def test_copies_of_an_image_are_predicted_once(paths):
    paths[9].write_bytes(paths[1].read_bytes())
    model = Counting()
    assert reds(predict_images(model, paths[:10])) == [*range(9), 1]
    assert model.seen == 9


def test_a_callable_is_never_cached(paths):
    state = {"red": 0.0}
    model = load_model(lambda images: [state] * len(images))
    assert reds(predict_images(model, paths[:1])) == [0]
    state["red"] = 1.0
    assert reds(predict_images(model, paths[:1])) == [255]


def test_an_interrupted_job_resumes(paths):
    with pytest.raises(KeyboardInterrupt):
        predict_images(Counting(stop_after=128), paths)
    model = Counting()
    assert reds(predict_images(model, paths)) == list(range(200))
    assert model.seen == 72


def test_a_spoilt_cache_costs_only_time(paths, tmp_path, capsys):
    predict_images(Counting(), paths[:2])
    database = tmp_path / "cache/results/cache.db"
    trap = f"cos\nmkdir\n(V{tmp_path}/ran\ntR.".encode()
    with closing(sqlite3.connect(database)) as connection, connection:
        connection.execute("update Cache set mode=?, value=?", (diskcache.core.MODE_PICKLE, trap))
    assert reds(predict_images(Counting(), paths[:2])) == [0, 1]
    assert not (tmp_path / "ran").exists()
    database.write_bytes(b"not a database" * 99)
    assert reds(predict_images(Counting(), paths[:2])) == [0, 1]
    assert "without the cache" in capsys.readouterr().err


@pytest.fixture
def model(tmp_path):
    """Once the file `armed` exists, the first worker to meet image 130 dies on the spot."""
    (tmp_path / "m.py").write_text(f"""
import os
def f(images):
    reds = [image.getpixel((0, 0))[0] for image in images]
    if 130 in reds and os.path.exists("{tmp_path}/armed"):
        os.remove("{tmp_path}/armed")
        os._exit(9)
    return [{{"red": red / 255}} for red in reds]
""")
    return f"{tmp_path}/m.py:f"


def test_an_unreadable_image_ends_the_run_only_if_it_was_named(cli, paths, model):
    paths[5].write_bytes(paths[5].read_bytes()[:60])
    result = cli("predict", paths[0].parent, "--model", model, "--json")
    assert len(result.json) == 199
    assert "left out 1 of 200 images" in result.err
    assert "005.bmp" in result.err
    result = cli("predict", paths[4], paths[5], "--model", model, "--json")
    assert (result.status, result.out) == (2, "")
    assert result.err.startswith(f"{paths[5]}: ")


def test_several_processes_give_the_same_even_if_one_dies(cli, paths, model, tmp_path):
    command = ("predict", paths[0].parent, "--model", model, "--json")
    alone = cli(*command).json
    (tmp_path / "armed").touch()
    assert cli(*command, "--jobs", 2).json == alone
    assert not (tmp_path / "armed").exists()


def test_dask_gives_the_same_even_if_a_worker_dies(cli, paths, model, tmp_path):
    from distributed import LocalCluster

    command = ("predict", paths[0].parent, "--model", model, "--json")
    alone = cli(*command).json
    (tmp_path / "armed").touch()
    size = {"n_workers": 2, "threads_per_worker": 1}
    with LocalCluster(host="127.0.0.1", dashboard_address=None, **size) as cluster:
        assert cli(*command, "--scheduler", cluster.scheduler_address).json == alone
    assert not (tmp_path / "armed").exists()


def test_a_scheduler_that_is_shut_down_ends_the_run(monkeypatch):
    from distributed import LocalCluster

    monkeypatch.setattr("hybrid.cluster.CONNECT_SECONDS", 1)
    monkeypatch.setattr("hybrid.cluster.WATCH_SECONDS", 0.1)
    options = {"n_workers": 1, "threads_per_worker": 1, "processes": False, "protocol": "tcp"}
    with LocalCluster(host="127.0.0.1", dashboard_address=None, **options) as cluster:
        answers = spread(time.sleep, [0.05] * 1000, scheduler=cluster.scheduler_address)
        next(answers)
    with pytest.raises(HybridError, match="scheduler has gone"):
        list(answers)


def test_a_workers_error_is_the_users_message():
    def invert(number):
        if not number:
            raise HybridError("no zero")
        return 1 / number

    assert list(spread(invert, [1, 2, 4], jobs=2)) == [1, 0.5, 0.25]
    with pytest.raises(HybridError, match=r"^no zero$"):
        list(spread(invert, [1, 0, 4], jobs=2))
