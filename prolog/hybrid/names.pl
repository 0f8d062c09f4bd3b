:- module(hybrid_names, [program_names/2, renamed_program/3]).
:- encoding(utf8).

/** <module> The names that a program uses

A name is class(C), type(T), value(Attribute, V), attribute(A), relation(R) or state(S).
*/

:- use_module(library(apply)).
:- use_module(library(lists)).
:- use_module(ontology, [class_rule/1]).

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
    call(Visit, class(Old), class(New)).
statement(Visit, rule(Heads0, Body0), rule(Heads, Body)) -->
    foldl(literal(Visit), Body0, Body),
    (   { class_rule(rule(Heads0, Body0)) }
    ->  foldl(class_head(Visit), Heads0, Heads)
    ;   foldl(concept_head(Visit), Heads0, Heads)
    ).

class_head(Visit, Head0:P, Head:P) -->
    { Head0 =.. [Functor, X, Old] },
    call(Visit, class(Old), class(New)),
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
named(\+ Body0, Visit, \+ Body) -->
    foldl(literal(Visit), Body0, Body).
named(count(V, Body0, Op, N), Visit, count(V, Body, Op, N)) -->
    foldl(literal(Visit), Body0, Body).

state(Visit, Old, New) -->
    call(Visit, state(Old), state(New)).
