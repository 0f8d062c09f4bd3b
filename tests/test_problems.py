"""The files of Popper, Aleph and cplint. Plain Prolog runs the clauses that come back."""

import random
import subprocess

import pytest

from hybrid.logic.bridge import swipl as program

SHAPES = ("disc", "cube", "cone")


def boats(count, seed=0):
    """Each boat has decks, each with a length, perhaps a roof, and crates."""
    rng = random.Random(seed)
    return [
        [
            (rng.randint(1, 9), rng.random() < 0.5, rng.sample(SHAPES, rng.randint(0, 2)))
            for _ in range(rng.randint(1, 3))
        ]
        for _ in range(count)
    ]


CONCEPTS = {
    "roofed cone": lambda boat: any(roof and "cone" in crates for _, roof, crates in boat),
    "no cube": lambda boat: not any("cube" in crates for _, _, crates in boat),
    "category": lambda boat: any(length <= 3 and roof for length, roof, _ in boat),
    "threshold": lambda boat: any(length > 5 for length, _, _ in boat),
    "count": lambda boat: sum(len(crates) for _, _, crates in boat) >= 3,
    "same": lambda boat: len({length for length, _, _ in boat}) < len(boat),
}
SMALL = ["small(1)", "small(2)", "small(3)"]


def facts(boat, key, prefix):
    """`key` is the example's argument, with its comma, and `prefix` starts its parts' names."""
    for number, (length, roof, crates) in enumerate(boat):
        deck = f"{prefix}d{number}"
        yield from (f"has_deck({key}{deck})", f"extent({deck},{length})")
        yield from [f"roofed({deck})"] * roof
        for place, shape in enumerate(crates):
            yield from (f"has_crate({deck},{deck}c{place})", f"{shape}({deck}c{place})")


def write(path, clauses):
    path.write_text("".join(f"{clause}.\n" for clause in clauses))
    return path


def background(fleet):
    return [f for n, boat in enumerate(fleet) for f in facts(boat, f"{n},", f"b{n}")] + SMALL


def popper(folder, fleet, concept, extra=()):
    folder.mkdir(exist_ok=True)
    write(folder / "bk.pl", [":- style_check(-discontiguous)", *background(fleet), *extra])
    signs = [f"{'pos' if concept(boat) else 'neg'}(sails({n}))" for n, boat in enumerate(fleet)]
    write(folder / "exs.pl", signs)
    return folder


def holds(tmp_path, clauses, known, goal):
    """What plain Prolog prints for `goal`, given `clauses` and the facts `known`."""
    declared = ":- dynamic roofed/1, has_crate/2, disc/1, cube/1, cone/1.\n"
    (tmp_path / "run.pl").write_text(declared + "".join(f"{f}.\n" for f in sorted(known)) + clauses)
    command = [program(), "-q", "-g", goal, "-t", "halt", tmp_path / "run.pl"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.stderr == ""
    return done.stdout.split()


@pytest.mark.parametrize("name", CONCEPTS)
def test_the_clauses_decide_new_examples_in_plain_prolog(cli, tmp_path, name):
    concept, fresh = CONCEPTS[name], boats(60, seed=1)
    document = cli("learn", popper(tmp_path / "p", boats(200), concept), "--json").json
    goal = "forall((between(0, 59, N), once(sails(N))), writeln(N))"
    assert holds(tmp_path, document["clauses"], background(fresh), goal) == [
        str(n) for n, boat in enumerate(fresh) if concept(boat)
    ]


def test_english_rules_are_checked_on_another_folder(cli, tmp_path):
    concept = CONCEPTS["roofed cone"]
    out = cli("learn", popper(tmp_path / "a", boats(80), concept), "--out", tmp_path / "r.txt").out
    assert "deck" in out and "crate" in out and "sails(A) :-" in out
    other = popper(tmp_path / "b", boats(40, seed=1), concept)
    assert cli("check", tmp_path / "r.txt", other, "--json").json["accuracy"] == 1


def test_poppers_bias_limits_the_predicates(cli, tmp_path):
    folder = popper(tmp_path / "p", boats(120), CONCEPTS["category"])
    (folder / "bias.pl").write_text(
        "head_pred(sails,1). type(sails,(boat,)). type(has_deck,(boat,deck)).\n"
        ":- clause(C), #count{V : var_type(C,V,boat)} != 1.\n"
        "body_pred(has_deck,2). body_pred(extent,2). body_pred(roofed,1).\n"
    )
    document = cli("learn", folder, "--json").json
    assert document["training_accuracy"] == 1
    assert "small" not in document["clauses"]


MODES = [
    "modeb(*,has_crate(+deck,-crate))",
    "modeb(1,extent(+deck,#int))",
    "modeb(1,roofed(+deck))",
    *(f"modeb(1,{shape}(+crate))" for shape in SHAPES),
]


@pytest.mark.parametrize("one_file", [False, True])
def test_aleph(cli, tmp_path, one_file):
    fleet, concept = boats(80), CONCEPTS["roofed cone"]
    modes = ["modeh(1,sails(+boat))", "modeb(*,has_deck(+boat,-deck))", *MODES]
    write(tmp_path / "known.pl", background(fleet))
    head = [*(f":- {mode}" for mode in modes), ":- [known]"]
    yes, no = (
        [f"sails({n})" for n, boat in enumerate(fleet) if concept(boat) == side]
        for side in (True, False)
    )
    if one_file:
        sections = [":- begin_in_pos", *yes, ":- end_in_pos", ":- begin_in_neg", *no]
        source = write(tmp_path / "boats.pl", [*head, *sections, ":- end_in_neg"])
    else:
        source = write(tmp_path / "boats.b", head)
        write(tmp_path / "boats.f", yes)
        write(tmp_path / "boats.n", no)
    document = cli("learn", source, "--json").json
    assert " ".join(document["clauses"].split()) == (
        "sails(A) :- has_deck(A, B), roofed(B), has_crate(B, C), cone(C)."
    )


def cplint(path, fleet, label_of, output, extra=()):
    clauses = [":- use_module(library(slipcover))", f"output({output})", *extra]
    clauses += ["modeb(*,has_deck(-deck))", *(mode.replace("#", "-#") for mode in MODES)]
    clauses += [f"fold(train,{list(range(len(fleet) // 2))})"]
    for n, boat in enumerate(fleet):
        clauses += [f"begin(model({n}))", label_of(n, boat), *facts(boat, "", "")]
        clauses += [f"end(model({n}))"]
    return write(path, clauses)


def test_cplints_models_and_folds(cli, tmp_path):
    def label(n, boat):
        return "sails" if CONCEPTS["roofed cone"](boat) == (n < 60) else "neg(sails)"

    source = cplint(tmp_path / "boats.pl", boats(120), label, "sails/0")
    document = cli("learn", source, "--fold", "train", "--json").json
    assert document["training_accuracy"] == 1
    for boat in boats(6, seed=2):
        goal = "(sails -> write(yes) ; true)"
        said = holds(tmp_path, document["clauses"], facts(boat, "", ""), goal)
        assert bool(said) == CONCEPTS["roofed cone"](boat)
    assert "fold(test" in cli("learn", source, "--fold", "test").err


def test_cplints_classes(cli, tmp_path):
    def label(_, boat):
        return f"size({('one', 'two', 'three')[len(boat) - 1]})"

    source = cplint(tmp_path / "boats.pl", boats(90), label, "size/1")
    clauses = cli("learn", source, "--json").json["clauses"]
    for boat in boats(4, seed=3):
        goal = "forall(size(S), writeln(size(S)))"
        assert set(holds(tmp_path, clauses, facts(boat, "", ""), goal)) == {label(0, boat)}


def test_nothing_is_run_until_the_repl_is_asked(cli, swipl, tmp_path):
    mark = tmp_path / "ran"
    extra = [
        f":- open('{mark}', write, _)",
        f":- initialization(open('{mark}', write, _))",
        "laden(X) :- laden(X), roofed(X)",
        "laden(X) :- roofed(X), has_crate(X, Y), cone(Y)",
    ]
    folder = popper(tmp_path / "p", boats(80), CONCEPTS["roofed cone"], extra)
    result = cli("learn", folder)
    assert "laden" not in result.out
    assert "laden/1" in result.err and "run_rules(true)" in result.err
    learned = swipl(f"load_problem('{folder}', [run_rules(true)]), learn(R), clauses(R)")
    assert learned.split() == ["sails(A)", ":-", "has_deck(A,", "B),", "laden(B)."]
    assert not mark.exists()


@pytest.mark.parametrize(
    ("known", "examples", "cause"),
    [
        ("parent(a,b).", "pos(kin(a,b)). neg(kin(b,a)).", "kin(a,b) does not name one thing"),
        ("next(X,Y) :- Y #= X+1.", "pos(kin(a,b)).", "kin(a,b) does not name one thing"),
        ("head([H|_],H).", "pos(f([1])). neg(f([2])).", "programs on lists"),
        ("red(a).", "pos(f(a)).", "both positive and negative"),
        ("red(a).\nred(b.", "pos(f(a)). neg(f(b)).", "bk.pl:2: this is not Prolog"),
        ("red(c).", "pos(f(a)). neg(f(b)).", "no fact says anything"),
        (":- [more].", "pos(f(a)). neg(f(b)).", "loads more, which is not there"),
    ],
)
def test_what_is_outside_is_named(cli, tmp_path, known, examples, cause):
    (tmp_path / "bk.pl").write_text(known)
    (tmp_path / "exs.pl").write_text(examples)
    result = cli("learn", tmp_path)
    assert result.status == 2
    assert cause in result.err


def test_files_as_windows_saves_them(cli, tmp_path):
    folder = popper(tmp_path / "p", boats(60), CONCEPTS["roofed cone"])
    clean = cli("learn", folder, "--json").json["clauses"]
    for path in folder.iterdir():
        path.write_bytes(
            ("% Céline\n" + path.read_text()).replace("\n", "\r\n").encode("utf-8-sig")
        )
    assert cli("learn", folder, "--json").json["clauses"] == clean


@pytest.mark.parametrize(
    ("mode", "more", "understood"),
    [
        (":- modeh(1,kind(+beast,#kind)).", "", True),
        (":- modeh(1,kind(+beast,-kind)). :- set(dependent,2).", "", True),
        (":- modeh(1,kind(+beast,-kind)).", "", False),
        (":- modeh(1,kind(+beast,#kind)).", "kind(b0,pet).", False),
    ],
)
def test_aleph_with_the_class_as_an_argument(cli, tmp_path, mode, more, understood):
    kinds = [("mammal", "hair"), ("fish", "scales"), ("bird", "feathers")] * 6
    facts = [f"cover(b{n},{cover})." for n, (_, cover) in enumerate(kinds)]
    (tmp_path / "z.b").write_text("\n".join([mode, ":- modeb(1,cover(+beast,#cover)).", *facts]))
    examples = [f"kind(b{n},{kind})." for n, (kind, _) in enumerate(kinds)]
    (tmp_path / "z.f").write_text("\n".join([*examples, more]))
    result = cli("learn", tmp_path / "z.b", "--every-class")
    if understood:
        assert "kind(A, fish) :-\n    cover(A, scales)." in result.out
    else:
        assert result.status == 2 and "kind(b0,mammal) does not name one thing" in result.err
