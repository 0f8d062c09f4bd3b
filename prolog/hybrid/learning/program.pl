:- module(hybrid_learning_program, [classes_program/5, class_program/3]).
:- encoding(utf8).
:- set_prolog_flag(optimise, true).

/** <module> The classes' rules as one program

A class is class(Name, Goal, Rules), with the goal and rules of covering.pl.
*/

:- use_module(library(apply)).
:- use_module(library(lists)).
:- use_module(library(pairs)).
:- use_module(library(solution_sequences), [limit/2]).
:- use_module('../inference', [fired_scores/3]).
:- use_module(calibration).
:- use_module(covering).
:- use_module(literals).

%!  classes_program(+Classes, +Otherwise, +Sets:list(pair), -Program, -Accuracy) is det.
%
%   Program has the rules of Classes, and Accuracy on Sets, each Label-Scenes.

classes_program(Classes0, Otherwise, Sets, Program, Accuracy) :-
    (   Otherwise = named(Default)
    ->  Classes = Classes0
    ;   hardest(Classes0, Sets, Default),
        selectchk(class(Default, _, _), Classes0, Classes)
    ),
    maplist(weighted, Classes, Lists),
    append(Lists, Weighted),
    pairs_keys_values(Weighted, Rules, Covers),
    append(Rules, [otherwise(Default)], Program),
    accuracy(Program, Covers, Sets, Accuracy).

%   Of the classes that cost most to describe, the one that loses least by having no rules.
hardest(Classes, Sets, Default) :-
    maplist(class_cost, Classes, Costs),
    sort(1, @>=, Costs, Ranked),
    findall(Candidate, limit(6, member(Candidate, Ranked)), Candidates),
    maplist(as_default(Classes, Sets), Candidates, Results),
    max_member(_-(_-Default), Results).

class_cost(class(Name, Goal, Rules), Cost-Name) :-
    rules_cost(Goal, Rules, Cost).

as_default(Classes, Sets, Cost-Name, Accuracy-(Cost-Name)) :-
    selectchk(class(Name, _, _), Classes, Others),
    classes_program(Others, named(Name), Sets, _, Accuracy).

%!  class_program(+Class, -Program, -Accuracy) is det.
%
%   Program has only Class's rules. Accuracy is that of their firing.

class_program(Class, Program, Accuracy) :-
    weighted(Class, Weighted),
    pairs_keys_values(Weighted, Program, Covers),
    Class = class(_, goal(Positives, Negatives, _), _),
    foldl(unite, Covers, 0, Covered),
    Right is popcount(Covered /\ Positives) + popcount(\Covered /\ Negatives),
    Accuracy is Right / float(max(1, popcount(Positives \/ Negatives))).

unite(A, B, Both) :-
    Both is A \/ B.

weighted(class(Name, goal(Positives, Negatives, _), Rules), Weighted) :-
    pairs_values(Rules, Covers),
    probabilities(Covers, Positives, Negatives, Probabilities),
    maplist(weighted_rule(Name), Rules, Probabilities, Weighted).

weighted_rule(Name, Body-Scenes, Probability, Rule-Scenes) :-
    body_rule(Body, Name, Probability, Rule).

accuracy(Program, Covers, Sets, Accuracy) :-
    pairs_values(Sets, All),
    sum_list(All, Labelled),
    cells(Covers, Labelled, Cells),
    foldl(rightly_decided(Program, Sets), Cells, 0, Right),
    Accuracy is Right / float(popcount(Labelled)).

rightly_decided(Program, Sets, Flags-Scenes, Right0, Right) :-
    findall(Position, nth0(Position, Flags, 1), Fired),
    fired_scores(Program, Fired, [Class-_|_]),
    memberchk(Class-Own, Sets),
    Right is Right0 + popcount(Scenes /\ Own).
