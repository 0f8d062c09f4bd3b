:- module(hybrid_api_problems, [examples/3, own_text/3]).
:- encoding(utf8).

/** <module> Other learners' problems, for Python */

:- use_module(library(apply)).
:- use_module('../facts/ontology').
:- use_module('../facts/problems').
:- use_module('../facts/problems/translation', [clauses_text/2]).

%!  examples(+Source, +Options, -Reply:dict) is det.
%
%   Reply has the examples as lists, the notes, and the dictionary as text.

examples(Source, Options, _{examples:Lists, notes:Notes, dictionary:Text}) :-
    problem_examples(Source, Options, Examples, Dictionary, Notes),
    maplist(example, Examples, Lists),
    program_term(Dictionary, Text).

example(example(Id, Label, Qualities, Parts, Relations), [Key, Class, Own, Objects, Related]) :-
    maplist(atom_string, [Id, Label], [Key, Class]),
    maplist(value, Qualities, Own),
    maplist(grouped(value), Parts, Objects),
    maplist(grouped(pair), Relations, Related).

grouped(Convert, Name-Items, [Text, Lists]) :-
    atom_string(Name, Text),
    maplist(Convert, Items, Lists).

value(Attribute-Value, [Key, Plain]) :-
    atom_string(Attribute, Key),
    ( number(Value) -> Plain = Value ; atom_string(Value, Plain) ).

pair(From-To, Texts) :-
    maplist(atom_string, [From, To], Texts).

%!  own_text(+Dictionary, +Program, -Reply:dict) is det.
%
%   Reply has the program and the text of the clauses of problem_clauses/4.

own_text(Dictionary, Program0, _{program:Term, clauses:Text}) :-
    problem_clauses(Dictionary, Program0, Program, Clauses),
    program_term(Program, Term),
    clauses_text(Clauses, Text).
