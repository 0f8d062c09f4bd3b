"""What --out may replace, and what it leaves behind."""

import inspect
import os
import re
from pathlib import Path

import pytest
from PIL import Image

from hybrid.cli.app import app, outputs_of
from hybrid.errors import HybridError
from hybrid.files import atomic, write_text
from hybrid.formats.outputs import check_replaceable, save_picture
from hybrid.formats.scenes import read_scenes
from hybrid.perception.folders import replacing, write_description
from hybrid.perception.generate import generate, house, write_set


@pytest.fixture
def data(tmp_path, monkeypatch):
    generate("house", tmp_path / "data", 3)
    (tmp_path / "data/m.py").write_text("f = lambda images: [{'a': 1.0}] * len(images)")
    monkeypatch.chdir(tmp_path / "data")
    return Path()


RULE = "If an object contains a square then the object is of type house."
COMMANDS = {
    "predict": ("predict", "images", "--model", "m.py:f"),
    "scenes": ("scenes", "."),
    "learn": ("learn", "scenes.jsonl"),
    "say": ("say", RULE),
    "parse": ("parse", RULE),
    "export": ("export", RULE),
    "export to cplint": ("export", RULE, "--to", "cplint"),
}


def command_table(group=app, words=()):
    for command in group.registered_commands:
        yield (*words, command.name or command.callback.__name__), command.callback
    for inner in group.registered_groups:
        yield from command_table(inner.typer_instance, (*words, inner.name))


def test_every_output_of_every_command_is_guarded(cli, tmp_path, monkeypatch):
    cli("--help")  # Fills the table.
    monkeypatch.chdir(tmp_path)
    Path("mine").mkdir()
    Image.new("RGB", (4, 4)).save("photo.png")
    for name in ("notes.txt", "mine/notes.txt", "facts.pl", "a.csv", "a.html", "a.json"):
        Path(name).write_text("mine(1).\n")
    before = {path: path.read_bytes() for path in Path().rglob("*.*")}
    tried = 0
    for words, command in command_table():
        kinds, required = outputs_of(command), []
        for name, parameter in inspect.signature(command).parameters.items():
            info = getattr(parameter.annotation, "__metadata__", [None])[0]
            described = re.search(
                r"^(Also )?(write|save)|to write", getattr(info, "help", "") or "", re.I
            )
            writes = re.search("out$|picture|report|save", name) or described
            if writes and "Path" in str(parameter.annotation.__origin__):
                assert name in kinds, f"{words}: name the kind of --{name} in its annotation."
            if parameter.default is parameter.empty and name not in kinds:
                is_option = type(info).__name__ == "OptionInfo"
                required += [f"--{name}"] * is_option + ["input"]
        for name, kind in kinds.items():
            for out in (*(p for p in before if len(p.parts) == 1), *["mine"] * kind.whole):
                result = cli(*words, *required, f"--{name}", out)
                assert (result.status, result.err.split(":")[0]) == (2, str(out)), (words, name)
            tried += 1
    assert tried >= 18
    assert {path: path.read_bytes() for path in Path().rglob("*.*")} == before


def test_an_output_of_the_right_kind_is_still_no_input(cli, data):
    Path("rules.txt").write_text(RULE)
    Path("tracks.csv").write_text("video,frame,track,type,x1,y1,x2,y2\nv,1,a,car,0,0,1,1\n")
    for command in (
        ("say", "rules.txt", "--out", "./images/../rules.txt"),
        ("learn", "scenes.jsonl", "--background", "rules.txt", "--out", "rules.txt"),
        ("video", "track", ".", "--out", "tracks.csv"),
        ("train", "classifier", "labels.csv", "--out", "."),
    ):
        assert "would replace an input" in cli(*command).err


@pytest.mark.parametrize("name", ["a.png", "a.jpg", "a.webp"])
def test_a_picture_replaces_a_picture_and_no_photograph(tmp_path, name):
    image = Image.new("RGB", (4, 4))
    for _ in range(2):
        save_picture(image, tmp_path / name)
    image.save(tmp_path / name)
    with pytest.raises(HybridError, match="not a picture that Hybrid wrote"):
        save_picture(image, tmp_path / name)


def test_a_set_can_be_made_again_under_its_own_name(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for _ in range(2):
        assert cli("generate", "house", "--out", "house", "--count", 1).status == 0
        Path("house/.DS_Store").touch()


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
