:- module(hybrid_learning_counts, [counted/6, count_cost/3, count_cover/5]).
:- encoding(utf8).
:- set_prolog_flag(optimise, true).

/** <module> Conditions that count the objects for which a body holds

These are the count/4 forms of pattern.pl.
*/

:- use_module(library(apply)).
:- use_module(library(lists)).
:- use_module(grid).
:- use_module(matches).
:- use_module(pattern).

%!  counted(+Grid, +V, +Body, +Op, +N, -Condition) is det.
%
%   Condition compares N with the number of objects that V takes in Body.

counted(Grid, V, Body, Op, N, whole(Cost, Scenes, count(V, Body, Op, N))) :-
    body_matches(Grid, Body, _, Matches),
    (   memberchk(V-Objects, Matches)
    ->  true
    ;   grid_objects(Grid, Objects)
    ),
    at_least(Grid, Objects, Levels),
    count_cover(Op, N, Levels, Grid, Scenes),
    body_cost(Body, Inner),
    count_cost(Op, N, Own),
    (   Body == []
    ->  price(anything, Unnamed),
        Cost is Unnamed + Own
    ;   maplist(described(V), Body)
    ->  Cost is Inner + Own
    ;   price(exception, Nested),
        Cost is Inner + Own + Nested
    ).

described(V, has(V, test(_, _, Form))) :-
    ( Form = value(_, _) ; Form = threshold(_, _, _, _) ),
    !.

%!  count_cost(+Op, +N, -Cost) is det.

count_cost(=<, 0, Cost) :-
    !,
    price(negation, Cost).
count_cost(Op, N, Cost) :-
    price(count, Count),
    memberchk(Op-Extra, [(>=)-0, (=:=)-0.8, (=<)-1.2]),
    Cost is Count + Extra + log(N) / 2.

%!  count_cover(+Op, +N, +Levels, +Grid, -Scenes) is det.
%
%   Scenes are those whose count, given as by at_least/3, compares with N.

count_cover(>=, N, Levels, _, Scenes) :-
    (   nth1(N, Levels, Scenes)
    ->  true
    ;   Scenes = 0
    ).
count_cover(=<, N, Levels, Grid, Scenes) :-
    Next is N + 1,
    count_cover(>=, Next, Levels, Grid, More),
    grid_scenes(Grid, All),
    Scenes is All xor More.
count_cover(=:=, N, Levels, Grid, Scenes) :-
    count_cover(>=, N, Levels, Grid, Enough),
    count_cover(=<, N, Levels, Grid, Few),
    Scenes is Enough /\ Few.
