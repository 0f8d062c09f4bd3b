import json
import re
import subprocess
from pathlib import Path

import pytest

from hybrid.logic.bridge import swipl as program
from hybrid.perception.generate import generate

DOCS = Path(__file__).parent.parent / "docs"
HOUSE = (
    "If an object contains a triangle and contains a square and the triangle is located on the "
    "square then the object is of type house."
)


def test_the_manuals_session_runs_in_a_bare_swipl(swipl):
    session = re.search(r"```prolog\n(\?- .*?)```", (DOCS / "prolog.md").read_text(), re.S)[1]
    steps = re.findall(r"\?- (.*?)\.\n(?! )(.*?)(?=\n\?- |\Z)", session, re.S)
    assert len(steps) >= 3
    for goal, shown in steps:
        assert swipl(goal, DOCS / "trains.pl").split() == shown.split()


@pytest.fixture(scope="module")
def ask(process, tmp_path_factory):
    folder = tmp_path_factory.mktemp("it's a repl")
    generate("house", folder / "data", 60, seed=3)
    (folder / "house.txt").write_text(HOUSE)

    def run(*goals):
        typed = "".join(f"forall(({goal}), true).\n" for goal in goals)
        done = process("repl", folder / "data" / "scenes.jsonl", folder / "house.txt", input=typed)
        assert done.status == 0 and "ERROR" not in done.err and "Warning" not in done.err, done.err
        return [line for line in done.out.splitlines() if line not in ("", "true.")]

    return run


def test_the_repl_learns_classifies_and_says_why(ask):
    agree, same, *why = ask(
        "rules(R), aggregate_all(count, (classify(R, S, C, _), label(S, C)), N), print(N), nl",
        "rules(R), learn(L), exclude(=(otherwise(_)), L, [(H:_ :- B)]), "
        "equivalent(R, (H :- B)), writeln(same)",
        "rules(R), once(label(S, house)), why(R, S)",
    )
    assert (agree, same) == ("60", "same")
    assert "of type house" in why[0] and why[1].startswith("Holds:") and "/o1" in why[2]


def test_users_own_clauses_become_facts(ask):
    lines = ask(
        "assertz((type(X, roof) :- type(X, triangle), relation(X, Y, on), type(Y, square)))",
        "learn(R), say(R, brief, T), writeln(T)",
    )
    assert lines[0].startswith("If an object contains a roof then the object is of type house")


def test_a_scene_files_text_is_never_run(process, tmp_path):
    name = "a'). :- halt(7). %\n"
    (tmp_path / "s.jsonl").write_text(
        json.dumps({"id": name, "objects": [{"id": 1, "type": name}]})
    )
    done = process("repl", tmp_path / "s.jsonl", input="forall(type(_, T), write(T)).\n")
    assert done.status == 0 and name.strip() in done.out


def test_a_video_has_the_chains_of_the_given_rules_and_the_usual_ones(process, tmp_path):
    rows = [
        f"v,{frame},{name},{name},{x},0,{x + 20},20"
        for frame in range(40)
        for name, x in (("hand", 5 * frame), ("cup", 100))
    ]
    (tmp_path / "tracks.csv").write_text("\n".join(["video,frame,track,type,x1,y1,x2,y2", *rows]))
    (tmp_path / "videos.csv").write_text("video,label,group\nv,pass,1\n")
    rules = tmp_path / "rules.txt"
    rules.write_text("If a hand is west of a cup then the action is pass.")
    typed = (
        "forall((rules(R), classify(R, v, C, _)), writeln(C)).\n"
        "forall(once(relation(_, _, chain([dc, po], _))), writeln(usual)).\n"
    )
    done = process("repl", tmp_path, rules, input=typed)
    assert {"pass", "usual"} <= set(done.out.split()), done.err


def test_a_left_recursive_clause_is_learned_from(ask):
    lines = ask(
        "assertz((relation(X, Z, rests) :- relation(X, Y, rests), relation(Y, Z, on)))",
        "assertz((relation(X, Y, rests) :- type(X, triangle), relation(X, Y, on),"
        " type(Y, square)))",
        "learn(R), lpad(R), aggregate_all(count, (classify(R, S, C, _), label(S, C)), N), print(N)",
    )
    assert "rests)" in "".join(lines)
    assert lines[-1].startswith("60")


def test_recursion_with_no_end_of_answers_is_named(swipl):
    goal = """
        assertz((type(X, f(T)) :- type(X, T))),
        catch(learn(_), hybrid_error(Text), write(Text))"""
    assert "[type/2] have no end" in swipl(goal, DOCS / "trains.pl")


def test_a_scenes_qualities_and_numbers_are_facts(swipl):
    goal = """
        forall(between(1, 40, N),
               ( assertz(object(N)), assertz(measure(N, age, N)),
                 ( N mod 2 =:= 0 -> assertz(quality(N, blurred, focus)) ; true ),
                 ( N mod 2 =:= 0, N > 10 -> assertz(label(N, old)) ; assertz(label(N, other)) )
               )),
        learn(R), lpad(R)"""
    learned = swipl(goal)
    assert "quality(A, blurred, focus)" in learned
    assert "measure(A, age, >, 10)" in learned.replace("(>)", ">")


def test_every_doc_comment_is_valid():
    files = [path for name in ("prolog", "grammar") for path in (DOCS.parent / name).rglob("*.pl")]
    goal = """doc_collect(true), current_prolog_flag(argv, Files),
              load_files(Files, [if(not_loaded), imports([])])"""
    command = [program(), "-q", "-g", goal, "-t", "halt", "--", *files]
    assert subprocess.run(command, capture_output=True, text=True).stderr == ""
