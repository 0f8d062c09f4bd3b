import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hybrid import Facts, Part, Rules, Scene
from hybrid.logic.bridge import Raw, Term, atom


def rule_for(name):
    body = f"[object(A),relation(A,B,contain),type(B,{atom(name)})]"
    return Rules(Raw(f"[rule([type(A,{atom(name)}):0.9],{body})]"))


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.text(min_size=1) | st.sampled_from(["table", "null", "true", "[]", "'), halt, ('", "\\"]))
def test_any_text_comes_back_as_it_went(name):
    scene = Scene(name, (Part(name, name, name, properties={name + "x": name}),))
    (decision,) = Facts([scene]).decide(rule_for(name))
    assert decision.label == name


def test_threads_share_the_loaded_scenes():
    facts = Facts([Scene(str(n), (Part("o", f"t{n}"),)) for n in range(16)])

    def found(n):
        return [d.label for d in facts.decide(rule_for(f"t{n}"))].index(f"t{n}")

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(found, range(16))) == list(range(16))


def test_ctrl_c_stops_a_query_and_the_next_one_works():
    # Eight parts among sixty, in a cycle that cannot close, is a search with no end in sight.
    row = Scene("row", tuple(Part(str(n), "a", box=(n, 0, n + 1, 1)) for n in range(60)))
    links = ", ".join(f"relation(V{n}, V{(n + 1) % 8}, left_of)" for n in range(8))
    endless = Rules.from_lpad(f"type(A, x) :- object(A), relation(A, V0, contain), {links}.")
    facts = Facts([row])
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
    threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        facts.decide(endless)
    assert facts.decide(rule_for("a"))[0].label == "a"


def test_a_value_with_no_term_is_refused():
    from hybrid.logic.bridge import call

    with pytest.raises(TypeError):
        call("api/store", "store", Term("f", object()))


def test_exit_and_text_survive_a_bare_environment():
    program = (
        "import sys, hybrid\n"
        "rules = hybrid.Rules.from_lpad(\"type(A, '\\u5bb6') :- object(A).\")\n"
        "assert hybrid.Facts([hybrid.Scene('s')]).decide(rules)[0].label == '\\u5bb6'\n"
        "sys.exit('goodbye')"
    )
    done = subprocess.run(
        [sys.executable, "-c", program],
        env={"LC_ALL": "C", "PATH": os.environ["PATH"]},
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr) == (1, "goodbye\n")
