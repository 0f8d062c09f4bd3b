"""Rules as a file, or as the sentences themselves."""

from pathlib import Path

import pytest

from hybrid.errors import HybridError
from hybrid.logic.written import RulesText

RULE = "If an object contains a roof then the object is of type house."
ROOF = "If an object is of type triangle then the object is of type roof."


@pytest.mark.parametrize(
    ("text", "lpad"),
    [
        ("Ignore the background.", False),
        ("Ignore brightness", False),
        (RULE * 20, False),
        (RULE.replace(".", " with a probability of 0.9"), False),
        (RULE.replace("house", '"indoor/outdoor"'), False),
        ("type(A, house):0.9 :- contain(A, B), type(B, roof).", True),
        ("otherwise(barn).", True),
    ],
)
def test_a_sentence_is_no_missing_file(text, lpad):
    assert RulesText.of(text) == RulesText("rules", text, lpad)


@pytest.mark.parametrize(
    "name", ["rules", "my rules.txt", "rules (1).pl", "./my rules", Path(RULE)]
)
def test_a_missing_file_is_no_sentence(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(HybridError, match="No such file"):
        RulesText.of(name)


def test_commands_take_sentences_as_rules_and_as_background(cli, tmp_path):
    scenes = tmp_path / "s.jsonl"
    scenes.write_text('{"id": 1, "label": "house", "objects": [{"type": "triangle"}]}')
    assert cli("check", RULE, scenes, "--background", ROOF, "--json").json["accuracy"] == 1
    for command in ("say", "parse", "export"):
        assert "roof" in cli(command, RULE, "--background", ROOF).out
    assert "changes no class" in cli("check", "Ignore the background.", scenes).err


def test_the_repl_takes_a_sentence(process):
    result = process("repl", RULE, input="halt.\n")
    assert result.status == 0, result.err
