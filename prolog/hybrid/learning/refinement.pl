:- module(hybrid_learning_refinement, [refine/5]).
:- encoding(utf8).
:- set_prolog_flag(optimise, true).

/** <module> Trying every way to make one rule more specific */

:- use_module(library(apply)).
:- use_module(library(lists)).
:- use_module(beam).
:- use_module(clock).
:- use_module(grid).
:- use_module(joins).
:- use_module(matches).
:- use_module(moves).
:- use_module(pattern).

most_variables(6).

%!  refine(+Search, +Leaders, +Thorough:boolean, +Rule:pair, -Left) is det.
%
%   Offer the refinements of Rule, Body-Left0, to Leaders. Left0 and Left are
%   left(Fresh, OnVariables, OnScene): the moves still worth trying on a new
%   variable, on each old one, and on the scene. Being Thorough also tries a new
%   pair of related objects, and all relations between the variables.

refine(Search, Leaders, Thorough, Body-left(Fresh0, OnVariables0, OnScene0), Left) :-
    Search = search(Grid, moves(Descriptions, _, _, Links), effort(Reach, Language, _), Clock),
    Left = left(Fresh, OnVariables, OnScene),
    body_matches(Grid, Body, Scenes, Matches),
    body_cost(Body, Cost),
    (   last(Matches, Last-_)
    ->  New is Last + 1
    ;   New = 1
    ),
    length(Matches, Count),
    most_variables(Most),
    Room is Most - Count,
    Parent = parent(Body, New, Cost, Left),
    grid_objects(Grid, All),
    maplist(on_variable(Leaders, Scenes, Parent, Room, All, Fresh0, OnVariables0),
            Matches, OnVariables),
    sieve(Leaders, Scenes, Parent, none, Sieve),
    with_room(Room, OnScene0, Fitting),
    scan(Fitting, Sieve, -1, 0, OnScene),
    phrase(joins(Grid, Links, Reach, Thorough, Body, Matches), Others, Tallies),
    (   Reach == rich
    ->  phrase(tallies(Grid, Language, Body, Matches), Tallies)
    ;   Tallies = []
    ),
    scan(Others, Sieve, -1, 0, _),
    (   Thorough == true,
        Room >= 2
    ->  include(possible(Sieve, All), Fresh0, Fresh),
        exclude(mirrored, Fresh, Onward),
        maplist(new_pair(Leaders, Scenes, Parent, All, Onward, Clock), Descriptions)
    ;   Fresh = Fresh0
    ).

on_variable(Leaders, Scenes, Parent, Room, All, Fresh, Inherited, V-Objects, V-Kept) :-
    (   memberchk(V-Moves, Inherited)
    ->  true
    ;   Moves = Fresh
    ),
    with_room(Room, Moves, Fitting),
    sieve(Leaders, Scenes, Parent, V, Sieve),
    scan(Fitting, Sieve, Objects, All, Kept).

with_room(Room, Moves, Fitting) :-
    (   Room > 0
    ->  Fitting = Moves
    ;   exclude(adds_variable, Moves, Fitting)
    ).

adds_variable(move(_, _, object(_))).
adds_variable(move(_, _, neighbour(_, _))).

possible(Sieve, All, move(_, Objects, _)) :-
    worth_trying(Sieve, Objects, All).

%   The same pair is met from its other end, or is a description already.
mirrored(move(_, _, neighbour(in(_), _))).
mirrored(move(_, _, test(test(_, _, value(_, _))))).

%   Two related objects often say nothing until both are described.
new_pair(Leaders, Scenes, parent(Body0, V, Cost0, Left), All, Moves, Clock, Description) :-
    Description = description(Described, Objects, Tests),
    move_conditions(object(Tests), none, V, Conditions),
    append(Body0, Conditions, Body),
    price(variable, Variable),
    Cost is Cost0 + Variable + Described,
    New is V + 1,
    sieve(Leaders, Scenes, parent(Body, New, Cost, Left), V, Sieve),
    (   worth_trying(Sieve, Objects, All),
        \+ overdue(Clock)
    ->  scan(Moves, Sieve, Objects, All, _)
    ;   true
    ).
