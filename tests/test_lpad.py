"""LPAD as people write it, and equivalence."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hybrid.logic.rules import Rules
from hybrid.logic.syntax import RuleError

CUPS = "type(B, cup), type(C, cup), "


def rule(body):
    return Rules.from_lpad(f"type(A, x) :- {body}.")


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("type(B, cup)", "object(A), object(Cup), type(Cup, 'cup'), relation(A, Cup, contain)"),
        ("type(B, cup)", CUPS + "object(D)"),
        (CUPS + "B \\= C", CUPS + "dif(C, B)"),
        (CUPS + "B \\== C", CUPS + "\\+ B = C"),
        (CUPS + "relation(B, C, on)", CUPS + "relation(C, B, on), B \\= C"),
        ("type(B, cup), type(C, mug)", "type(B, cup), type(C, mug), B \\= C"),
        ("\\+ type(B, cup)", "not(type(_, cup))"),
        ("not type(B, cup)", "count(B, type(B, cup)) =:= 0"),
        ("\\+ type(B, cup)", "\\+ type(B, cup), \\+ (type(C, cup), property(C, red, colour))"),
        ("\\+ type(B, cup), \\+ type(B, mug)", "\\+ type(B, mug), \\+ type(C, cup)"),
        ("count(B, type(B, cup)) > 1", "2 =< count(B, type(B, cup)), type(C, cup)"),
        ("count(B, type(B, cup)) < 3", "\\+ count(B, type(B, cup)) >= 3"),
        ("count(B, type(B, cup)) >= 1", "type(B, cup)"),
        ("type(B, T), type(C, T), B \\= C", "relation(C, B, same(type)), B \\= C"),
        (
            "property(B, V, colour), property(C, W, colour), V \\= W",
            "relation(B, C, different(colour))",
        ),
        (
            "type(B, T), \\+ (type(C, T), C \\= B)",
            "object(B), \\+ (relation(B, C, same(type)), B \\= C)",
        ),
        ("type(B, T), T \\= cup", "object(B), \\+ type(B, cup)"),
        ('type(B, 3), type(C, "a b")', "type(B, '3'), type(C, 'a\\x20\\b')"),
        (
            "type(B, table), type(C, not), type(D, été)",
            "type(B, 'table'), type(C, 'not'), type(D, 'été')",
        ),
    ],
)
def test_equivalent_bodies(one, other):
    assert rule(one).equivalent(rule(other))
    assert rule(other).equivalent(rule(one))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (CUPS + "B \\= C", CUPS + "true"),
        ("true", "object(B)"),
        (
            "type(B, cup), type(C, mug), relation(B, C, on)",
            "type(B, cup), type(C, mug), relation(C, B, on)",
        ),
        ("\\+ type(B, cup)", "object(B), \\+ type(B, cup)"),
        ("\\+ (type(B, cup), type(C, mug))", "\\+ type(B, cup), \\+ type(C, mug)"),
        ("count(B, relation(B, C, on)) >= 2", "object(C), count(B, relation(B, C, on)) >= 2"),
        ("count(B, type(B, cup)) >= 2", "count(B, type(B, cup)) =:= 2"),
        (
            "property(B, large, size), property(C, small, size)",
            "property(B, large, size), property(B, small, size)",
        ),
    ],
)
def test_different_bodies(one, other):
    assert not rule(one).equivalent(rule(other))
    assert not rule(other).equivalent(rule(one))


def test_the_order_of_rules_counts_only_where_it_breaks_ties():
    cup, mug, other = "type(A, x) :- type(B, cup).", "type(A, x) :- type(B, mug).", "type(A, y)."
    read = Rules.from_lpad
    assert read(cup + mug + other).equivalent(read(mug + cup + other + "otherwise(other)."))
    assert not read(cup + other).equivalent(read(other + cup))
    assert not read(cup).equivalent(read(cup + "otherwise(y)."))
    assert not read(cup).equivalent(read(cup + cup))


def test_a_cplint_file_is_read():
    text = """% Learned.
    :- use_module(library(pita)).
    :- pita.
    :- begin_lpad.
    type(A, x):1/4 ; type(A, y):0.5 :- /* any */ type(B, cup).
    :- end_lpad."""
    heads = Rules.from_lpad(text).heads
    assert [(head.name, head.probability) for head in heads] == [("x", 0.25), ("y", 0.5)]


def test_what_cplints_examples_have_around_their_rules_is_skipped():
    rules = Rules.from_lpad(
        ":- if(current_predicate(use_rendering/1)).\n:- use_rendering(c3).\n:- endif.\n"
        ":- set_pita(depth_bound, true).\n:- dynamic type/2, relation/3.\n"
        "type(A, x) : 0.25 ; '' : 0.75 :- type(B, table)."
    )
    assert rules == Rules.from_lpad("type(A, x) : 0.25 :- type(B, table).")


@pytest.mark.parametrize(
    ("text", "line", "column", "said"),
    [
        ("type(A, x) :-\n  type(B cup).", 2, 10, 'Expected ")" or ","'),
        ("type(A, x) :- type(B, cup)\n", 1, 27, "stops too early"),
        ("type(A, x) :- type(B, 'cup).", 1, 23, "not closed"),
        ("type(A, x).\ntype(A, y) :- object(B), colour(B, red).", 2, 26, "colour(_, red) is not"),
        ("type(A, x) :- type(B, cup) ; true.", 1, 1, "always so"),
        ("ignore(weather, all).", 1, 1, "does not say what to ignore"),
        ("type(A, x) :- type(B, cup), quality(B, dark, lighting).", 1, 1, "whole image"),
        ("type(A, x) :- measure(A, share(sea), >, 50).", 1, 1, "between 0 and 1"),
        ("type(A, x) : 1.5.", 1, 1, "between 0 and 1"),
        ("type(A, x) : 0.7 ; type(A, y) : 0.7.", 1, 1, "add up to 1.4"),
        ("type(A, x) :- type(B, Cup).", 1, 23, "write 'Cup' or cup"),
        ("type(A, x) \0", 1, 12, '"\\x00" cannot come here'),
        ("null : 0.5.", 1, 1, "cannot be the head"),
        (":- if(halt).", 1, 4, "is a directive"),
        ("type(car1, x).", 1, 1, "cannot be the head"),
        ("type(A, x) :- type(B, cup), count(B, type(B, mug)) > 1.", 1, 1, "outside its count"),
        ("type(A, x) :- T1 < T2.", 1, 1, "not the time of any chain"),
        ("type(A, x) :- type(B, V), property(C, V, size).", 1, 1, "type is compared with a size"),
        ("otherwise(a).\notherwise(b).", 2, 1, "already a"),
        ("type(A, x) :- " + "(" * 999, 1, 55, "nest more than"),
        ("If an object contains a cup", 1, 4, "looks like English"),
    ],
)
def test_bad_lpad_is_refused_with_a_caret(text, line, column, said):
    with pytest.raises(RuleError) as caught:
        Rules.from_lpad(text, source="rules.pl")
    assert str(caught.value).startswith(f"rules.pl:{line}:{column}: ")
    assert said in str(caught.value) and "^" in str(caught.value)


@pytest.mark.parametrize("template", [":- {}.", "type(A, x) :- {}.", "type(A, x) : {}."])
def test_a_file_is_never_run(template, tmp_path):
    made = tmp_path / "made"
    with pytest.raises(RuleError):
        Rules.from_lpad(template.format(f"make_directory('{made}')"))
    assert not made.exists()


SPACED = (
    "type ( A , x ) : 0.5 :- type ( B , T ) , type ( C , U ) , T \\= U , \\+ object ( D ) , "
    "count ( E , relation ( E , B , chain ( [ dc ] , V ) ) ) >= 2 ."
)
CLAUSE = SPACED.split()


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(st.integers(0, len(CLAUSE) - 1), st.sampled_from([*CLAUSE, "", "_", "[]", "=", "1e999"]))
def test_a_wrong_token_is_read_or_refused(position, token):
    try:
        rules = Rules.from_lpad(" ".join([*CLAUSE[:position], token, *CLAUSE[position + 1 :]]))
    except RuleError as error:
        assert "^" in str(error)
    else:
        assert Rules.parse(rules.text).equivalent(rules)


def test_many_objects_that_are_alike_are_compared():
    types = [f"type(X{n}, circle)" for n in range(12)]
    apart = [f"X{n} \\= X{m}" for n in range(12) for m in range(n)]
    twelve = rule(", ".join(types + apart))
    assert twelve.equivalent(rule(", ".join(apart[::-1] + types)))
    assert not twelve.equivalent(rule(", ".join(types + apart[1:])))
