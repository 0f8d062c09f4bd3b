:- module(hybrid_learning_pattern,
          [ price/2,
            body_cost/2,
            body_size/2,
            condition_size/2,
            body_variables/2,
            without_variable/3,
            in_language/2
          ]).
:- encoding(utf8).
:- set_prolog_flag(optimise, true).

/** <module> A rule's body while it is being learned

A body is a list of conditions. Variables are numbers, and each condition carries
its cost in nats and the set that it holds for, so nothing is ever proved:

  - has(V, test(Cost, Objects, Form)): V is one of Objects.
  - edge(V, W, link(Cost, Names, From, To)): V stands in each of Names to W. From
    holds the relation's columns, and To its converse's.
  - whole(Cost, Scenes, Form): the scene is one of Scenes. In the form count(V, Body,
    Op, N), Body has variables of its own. "There is none" is a count of at most zero.
*/

:- use_module(library(apply)).
:- use_module(library(lists)).

%!  price(?Item, ?Nats) is nondet.
%
%   What a rule's parts cost, beyond naming a value or relation. A part must save
%   as much in describing the labels, so these also rank rules that fit alike. A
%   relation outside the paper's is `unusual`. An `exception` is a denial or count
%   of more than one described object, which is hard to read and quick to overfit.
%   To count `anything` costs about two names, so that a thing is named where it can be.
%   A `quality` costs more than a thing, and a `number` more than either.

price(rule, 2.0).
price(variable, 0.3).
price(negation, 0.4).
price(count, 1.0).
price(unusual, 1.5).
price(relation, 2.0).
price(exception, 3.0).
price(anything, 4.5).
price(quality, 0.8).
price(number, 4.0).
price(majority, 2.5).
price(line, 4.5).

%!  body_cost(+Body, -Cost) is det.

body_cost(Body, Cost) :-
    body_variables(Body, Variables),
    length(Variables, Count),
    price(variable, Each),
    Start is Count * Each,
    foldl(add_cost, Body, Start, Cost).

add_cost(has(_, test(Own, _, _)), Cost0, Cost) :- Cost is Cost0 + Own.
add_cost(edge(_, _, link(Own, _, _, _)), Cost0, Cost) :- Cost is Cost0 + Own.
add_cost(whole(Own, _, _), Cost0, Cost) :- Cost is Cost0 + Own.

%!  body_size(+Body, -Size:integer) is det.
%!  condition_size(+Condition, -Size:integer) is det.
%
%   Size is the number of conditions that a reader meets in Body.

body_size(Body, Size) :-
    maplist(condition_size, Body, Sizes),
    sum_list(Sizes, Size).

condition_size(whole(_, _, count(_, [First, Second|Inner], _, _)), Size) :-
    !,
    body_size([First, Second|Inner], Size).
condition_size(has(_, test(_, _, related(_, _, _, Tests))), Size) :-
    !,
    length([_|Tests], Size).
condition_size(whole(_, _, more(_, _)), 2) :- !.
condition_size(_, 1).

%!  body_variables(+Body, -Variables:ordset) is det.

body_variables(Body, Variables) :-
    mentioned(Body, All),
    sort(All, Variables).

mentioned([], []).
mentioned([Condition|Body], Variables) :-
    mentions(Condition, Variables, Rest),
    mentioned(Body, Rest).

mentions(has(V, _), [V|Rest], Rest).
mentions(edge(V, W, _), [V, W|Rest], Rest).
mentions(whole(_, _, _), Rest, Rest).

%!  without_variable(+Body, +V, -Rest) is det.
%
%   Rest has the conditions of Body that do not mention V.

without_variable(Body, V, Rest) :-
    exclude(about(V), Body, Rest).

about(V, Condition) :-
    mentions(Condition, Variables, []),
    memberchk(V, Variables).

%!  in_language(+Language, +Body) is semidet.
%
%   Body gives each of its objects a type, or Language, as in moves.pl, does not ask it to.

in_language(language(_, _, Untyped), Body) :-
    (   Untyped == true
    ->  true
    ;   all_typed(Body)
    ).

all_typed(Body) :-
    body_variables(Body, Variables),
    forall(member(V, Variables), memberchk(has(V, test(_, _, value(type, _))), Body)),
    forall(member(whole(_, _, count(_, Inner, _, _)), Body), (Inner \== [], all_typed(Inner))).
