:- module(hybrid_names, [program_names/2, renamed_program/3]).
:- encoding(utf8).

/** <module> The names that a program uses

A name is class(C), type(T), value(Attribute, V), attribute(A), relation(R), state(S),
measure(M) or, of the whole scene, quality(Attribute, V).
*/

:- use_module(library(apply)).
:- use_module(library(lists)).
:- use_module('../facts/ontology', [class_rule/1]).
:- use_module(scopes, [nesting/3]).

%!  program_names(+Program, -Names) is det.
%
%   Names are in order of first use.

program_names(Program, Names) :-
    foldl(statement(noted), Program, _, All, []),
    list_to_set(All, Names).

noted(Name, Name) --> [Name].

%!  renamed_program(+Program0, +Changes, -Program) is det.
%
%   Program has New for each Old-New of Changes. The two are names of one kind.

renamed_program(Program0, Changes, Program) :-
    foldl(statement(changed(Changes)), Program0, Program, _, _).

changed(Changes, Old, New) -->
    { memberchk(Old-Other, Changes) -> New = Other ; New = Old }.

statement(Visit, otherwise(Old), otherwise(New)) -->
    class(Visit, Old, New).
statement(Visit, only(Old), only(New)) -->
    class(Visit, Old, New).
statement(Visit, ignore(What0, Classes0), ignore(What, Classes)) -->
    ( { What0 = type(_) } -> call(Visit, What0, What) ; { What = What0 } ),
    ( { Classes0 == all } -> { Classes = all } ; foldl(class(Visit), Classes0, Classes) ).
statement(Visit, rule(Heads0, Body0), rule(Heads, Body)) -->
    foldl(literal(Visit), Body0, Body),
    (   { class_rule(rule(Heads0, Body0)) }
    ->  foldl(class_head(Visit), Heads0, Heads)
    ;   foldl(concept_head(Visit), Heads0, Heads)
    ).

class(Visit, Old, New) -->
    call(Visit, class(Old), class(New)).

class_head(Visit, Head0:P, Head:P) -->
    { Head0 =.. [Functor, X, Old] },
    class(Visit, Old, New),
    { Head =.. [Functor, X, New] }.

concept_head(Visit, Head0:P, Head:P) -->
    literal(Visit, Head0, Head).

literal(Visit, Literal0, Literal) -->
    ( named(Literal0, Visit, Literal) -> [] ; { Literal = Literal0 } ).

named(type(X, Old), Visit, type(X, New)) -->
    call(Visit, type(Old), type(New)).
named(property(X, Value0, Attribute0), Visit, property(X, Value, Attribute)) -->
    call(Visit, attribute(Attribute0), attribute(Attribute)),
    call(Visit, value(Attribute0, Value0), value(_, Value)).
named(relation(X, Y, Old), Visit, relation(X, Y, New)) -->
    (   { Old = chain(States0, Time) }
    ->  foldl(state(Visit), States0, States),
        { New = chain(States, Time) }
    ;   { Old =.. [Comparison, Attribute0] }
    ->  call(Visit, attribute(Attribute0), attribute(Attribute)),
        { New =.. [Comparison, Attribute] }
    ;   call(Visit, relation(Old), relation(New))
    ).
named(quality(X, Value0, Attribute0), Visit, quality(X, Value, Attribute)) -->
    call(Visit, quality(Attribute0, Value0), quality(Attribute, Value)).
named(measure(X, Old, Op, N), Visit, measure(X, New, Op, N)) -->
    (   { Old = share(Type0) }
    ->  call(Visit, type(Type0), type(Type)),
        { New = share(Type) }
    ;   call(Visit, measure(Old), measure(New))
    ).
named(Literal0, Visit, Literal) -->
    { nesting(Literal0, Form, Inners0) },
    foldl(inner(Visit), Inners0, Inners),
    { nesting(Literal, Form, Inners) }.

inner(Visit, Counted-Body0, Counted-Body) -->
    foldl(literal(Visit), Body0, Body).

state(Visit, Old, New) -->
    call(Visit, state(Old), state(New)).
