"""What --out may replace, and what it leaves behind."""

import os
from pathlib import Path

import pytest

from hybrid.errors import HybridError
from hybrid.files import atomic, write_text
from hybrid.formats.scenes import read_scenes
from hybrid.perception.folders import check_replaceable, replacing, write_description
from hybrid.perception.generate import generate, house, write_set


@pytest.fixture
def data(tmp_path, monkeypatch):
    generate("house", tmp_path / "data", 3)
    (tmp_path / "data/m.py").write_text("f = lambda images: [{'a': 1.0}] * len(images)")
    monkeypatch.chdir(tmp_path / "data")
    return Path()


COMMANDS = {"predict": ("predict", "images", "--model", "m.py:f"), "scenes": ("scenes", ".")}


@pytest.mark.parametrize("command", COMMANDS.values(), ids=COMMANDS)
def test_a_command_replaces_only_its_own_kind_of_file(cli, data, command):
    before = {path: path.read_bytes() for path in data.rglob("*.*")}
    for out in ("labels.csv", "annotations.json", "m.py", "images/000000.png", "images"):
        assert cli(*command, "--out", out).status == 2
    assert {path: path.read_bytes() for path in data.rglob("*.*")} == before
    for out in ("../new", "../new", "../new.gz", "../new.gz"):
        assert cli(*command, "--out", out).status == 0


def test_the_scene_file_that_a_folder_stands_for_is_an_input(cli, data):
    assert cli("scenes", ".", "--out", "scenes.jsonl").status == 0
    Path("annotations.json").unlink()
    assert "would replace an input" in cli("scenes", ".", "--out", "scenes.jsonl").err


def test_a_folder_of_ours_may_hold_folders_but_nothing_of_the_users(tmp_path):
    for _ in range(2):
        with replacing(tmp_path, "demo.json", "a demo") as folder:
            generate("house", folder / "data", 1)
            write_description(folder / "demo.json", {})
    (tmp_path / "data/images/mine.png").touch()
    with pytest.raises(HybridError, match=r"would lose data/images/mine\.png"):
        check_replaceable(tmp_path, "demo.json", "a demo")


def test_a_packed_output_is_read_again(cli, data):
    cli("scenes", "annotations.json", "--labels", "labels.csv", "--out", "s.jsonl.gz")
    assert read_scenes("s.jsonl.gz") == read_scenes("scenes.jsonl")


def test_new_files_follow_the_umask_and_replaced_ones_keep_their_mode(tmp_path):
    before = os.umask(0o022)
    try:
        generate("house", tmp_path / "set", 1)
        assert {path.stat().st_mode & 0o777 for path in tmp_path.rglob("*")} == {0o644, 0o755}
        (tmp_path / "private").touch(0o600)
        write_text(tmp_path / "private", "new")
        assert (tmp_path / "private").stat().st_mode & 0o777 == 0o600
    finally:
        os.umask(before)


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with os.fdopen(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_text(tmp_path / "pipe", "text")
        assert reader.read() == b"text"
    assert (tmp_path / "pipe").is_fifo()


def test_the_current_folder_can_be_the_output(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    generate("house", ".", 2)
    generate("tower", ".", 1)
    assert [path.name for path in Path("images").iterdir()] == ["000000.png"]
    assert not list(Path().glob(".*"))


def test_a_file_that_arrives_during_the_work_is_not_lost(tmp_path):
    def slow(random):
        (tmp_path / "notes.txt").write_text("mine")
        return house(random)

    with pytest.raises(HybridError, match="Choose a new folder"):
        write_set(slow, tmp_path, 1)
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_an_interrupted_swap_puts_the_old_folder_back(tmp_path, monkeypatch):
    def interrupt(source, target, replace=Path.replace):
        if source.parent.name == "new":
            raise KeyboardInterrupt
        return replace(source, target)

    write_text(tmp_path / "out/old.txt", "old")
    monkeypatch.setattr(Path, "replace", interrupt)
    with pytest.raises(KeyboardInterrupt), atomic(tmp_path / "out") as draft:
        draft.mkdir()
    assert (tmp_path / "out/old.txt").read_text() == "old"
