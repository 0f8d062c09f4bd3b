"""`hybrid learn`."""

from dataclasses import replace

import pytest
from concepts import scenes_of

from hybrid.formats.scenes import write_scenes


@pytest.fixture(scope="module")
def houses(tmp_path_factory):
    path = tmp_path_factory.mktemp("learn") / "houses.jsonl"
    write_scenes(path, scenes_of("house", 120))
    return path


@pytest.mark.parametrize("name", ["rules.txt", "rules.pl"])
def test_saved_rules_pass_their_check(cli, houses, tmp_path, name):
    document = cli("learn", houses, "--out", tmp_path / name, "--json").json
    assert set(document) == {"text", "lpad", "training_accuracy", "cut_short", "seconds"}
    assert (document["training_accuracy"], document["cut_short"]) == (1, False)
    assert cli("check", tmp_path / name, houses, "--json").json["accuracy"] == 1


def test_a_person_reads_the_rules_and_their_accuracy(cli, houses):
    out = cli("learn", houses, "--style", "brief", "--relations", "on, left_of").out
    assert "the triangle is located on the square" in out
    assert "Training accuracy: 100.0%" in out


def test_a_spent_budget_is_reported(cli, houses):
    result = cli("learn", houses, "--time-budget", 0, "--json")
    assert result.json["cut_short"]
    assert "ran out" in result.err


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--target", "barn"], "No scene is labelled barn"),
        (["--relations", "atop"], 'no relation "atop"'),
        (["--style", "florid"], "florid"),
    ],
)
def test_bad_options(cli, houses, options, cause):
    result = cli("learn", houses, *options)
    assert result.status == 2
    assert cause in result.err


@pytest.mark.parametrize(("label", "cause"), [(None, "No scene has a label"), ("a", "two classes")])
def test_too_few_classes(cli, tmp_path, label, cause):
    path = tmp_path / "scenes.jsonl"
    write_scenes(path, [replace(scene, label=label) for scene in scenes_of("house", 4)])
    result = cli("learn", path)
    assert result.status == 2
    assert str(path) in result.err
    assert cause in result.err


def test_the_scenes_are_never_overwritten(cli, houses):
    before = houses.read_bytes()
    assert cli("learn", houses, "--out", houses).status == 2
    assert houses.read_bytes() == before
