:- module(hybrid_learning_classes, [classes_rules/5]).
:- encoding(utf8).

/** <module> Rules for all the classes: exact ones where there are any, and else votes

Covering looks for each class's own definition, stage by stage. Unless that explains
every label, short rules are chosen to vote, and a class keeps its definition only if
it beats them. Where relations are costly, the votes come first, and a probe decides
for which classes each stage runs.

A class is class(Label, Goal, Rules), with the goal and rules of covering.pl.
*/

:- use_module(library(apply)).
:- use_module(library(lists)).
:- use_module(library(option)).
:- use_module(library(pairs)).
:- use_module(clock).
:- use_module(covering).
:- use_module(examples).
:- use_module(grid).
:- use_module(model).
:- use_module(naming).
:- use_module(probe).
:- use_module(stages).
:- use_module(voting).

%   Every vote is weighed against all classes, so the work grows with their square.
most_voting_classes(64).

%!  classes_rules(+Workspace, +Terms, +Options, -Weighing, -Classes:list(pair)) is det.
%
%   Classes has Label-Rules. Terms is as in voting.pl, and Weighing is the Loss-Default
%   of model.pl by which to weigh them.

classes_rules(Workspace, Terms, Options, Loss-Default, Named) :-
    Terms = terms(Sets, _, _, _),
    pairs_values(Sets, All),
    sum_list(All, Labelled),
    bonus(Labelled, Bonus),
    convlist(open_class(Terms, Labelled, Bonus), Sets, Classes0),
    workspace_clock(Workspace, Clock),
    length(Sets, Count),
    (   most_voting_classes(Most),
        Count > Most
    ->  staged([bare, plain, rich], Workspace, Terms, Classes0, Classes),
        Model = none
    ;   costly(Workspace),
        Bonus =:= 0
    ->  phase(Clock, 0, 0.2),
        votes(Workspace, Terms, Votes),
        maplist(with_exact_votes(Votes), Classes0, Classes1),
        probed([plain, rich], Workspace, Terms, Options, _, Classes1-Votes, Classes-Voted),
        ( all_but_otherwise(exact, Terms, Classes) -> Model = none ; Model = Voted )
    ;   staged([plain, rich], Workspace, Terms, Classes0, Classes),
        rival(Workspace, Terms, Classes, Model)
    ),
    (   Model == none
    ->  Loss = noisy_or,
        definitions(Terms, Classes, Default, Rules)
    ;   model_default(Model, Default),
        (   seconded(Workspace, Terms, Model, Final)
        ->  Loss = softmax(deciding)
        ;   Loss-Final = noisy_or-Model
        ),
        maplist(voted(Final), Sets, Rules)
    ),
    option(aim(Aim), Options, accuracy),
    maplist(named_rules(Aim, Workspace, Sets), Rules, Named).

named_rules(Aim, Workspace, Sets, Name-Rules, Name-Named) :-
    memberchk(Name-Positives, Sets),
    maplist(named_rule(Aim, Workspace, Positives, 0), Rules, Named).

%   Model is `none` where the rules of Classes stand as they are.
rival(_, Terms, Classes, none) :-
    Terms = terms([_, _], _, _, _),
    all_but_otherwise(exact, Terms, Classes),
    !.
rival(Workspace, Terms, Classes, Model) :-
    votes(Workspace, Terms, Votes),
    (   all_but_otherwise(exact, Terms, Classes),
        (   maplist(with_exact_votes(Votes), Classes, Alike),
            all_but_otherwise(exact, Terms, Alike)
        ;   beats_votes(Classes, Votes)
        )
    ->  Model = none
    ;   foldl(with_rules(Terms), Classes, Votes, Model)
    ).

open_class(terms(_, Otherwise, Every, _), Labelled, Bonus, Name-Positives, Class) :-
    Otherwise-Every \== named(Name)-false,
    Negatives is Labelled xor Positives,
    Class = class(Name, goal(Positives, Negatives, Bonus), []).

with_exact_votes(Model, class(Name, Goal, _), class(Name, Goal, Rules)) :-
    model_rules(Model, Name, Votes),
    (   exact(Goal, Votes)
    ->  Rules = Votes
    ;   Rules = []
    ).

voted(Model, Name-_, Name-Rules) :-
    model_rules(Model, Name, Rules).

:- meta_predicate all_but_otherwise(2, +, +), class_is(2, +).

all_but_otherwise(Test, terms(_, Otherwise, Every, _), Classes) :-
    exclude(class_is(Test), Classes, Open),
    (   Open == []
    ->  true
    ;   Open = [_],
        Otherwise-Every == free-false
    ).

class_is(Test, class(_, Goal, Rules)) :-
    call(Test, Goal, Rules).

staged([], _, _, Classes, Classes).
staged([Stage|Stages], Workspace0, Terms, Classes0, Classes) :-
    (   all_but_otherwise(settled, Terms, Classes0)
    ->  Classes = Classes0
    ;   findall(Name, member(class(Name, _, _), Classes0), Names),
        stage(Stage, Names, Terms, Workspace0, Workspace, Classes0, Classes1),
        (   Stages \== [],
            \+ all_but_otherwise(settled, Terms, Classes1),
            workspace_clock(Workspace, Clock),
            overdue(Clock)
        ->  Classes = Classes1
        ;   staged(Stages, Workspace, Terms, Classes1, Classes)
        )
    ).

probed([Stage|Stages], Workspace0, Terms, Options, Probe0, Classes0-Model0, Result) :-
    \+ all_but_otherwise(settled, Terms, Classes0),
    workspace_clock(Workspace0, Clock),
    \+ overdue(Clock),
    !,
    exclude(class_is(settled), Classes0, Open),
    (   var(Probe0)
    ->  probe(Workspace0, Model0, Open, Options, Probe0)
    ;   true
    ),
    promising(Stage, Model0, Open, Names, Probe0, Probe),
    (   Names == []
    ->  Workspace-Classes-Model = Workspace0-Classes0-Model0
    ;   stage(Stage, Names, Terms, Workspace0, Workspace, Classes0, Classes),
        include(named(Names), Classes, Tried),
        foldl(with_rules(Terms), Tried, Model0, Model)
    ),
    probed(Stages, Workspace, Terms, Options, Probe, Classes-Model, Result).
probed(_, _, _, _, _, Result, Result).

named(Names, class(Name, _, _)) :-
    memberchk(Name, Names).

stage(Stage, Names, terms(_, _, _, Most), Workspace0, Workspace, Classes0, Classes) :-
    workspace_clock(Workspace0, Clock),
    progress(Stage, From, Derived, To),
    phase(Clock, From, Derived),
    stage_search(Stage, Search, Workspace0, Workspace),
    length(Classes0, Count),
    Share is (To - Derived) / Count,
    foldl(improved(Search, Names, Most, Share), Classes0, Classes, Derived, _).

%   The shares of a long run done before a stage, after its relations, and after it.
progress(bare, 0, 0.05, 0.2).
progress(plain, 0.2, 0.3, 0.4).
progress(rich, 0.4, 0.55, 1).

improved(Search, Names, Most, Share, Class0, Class, Done, Next) :-
    Next is Done + Share,
    arg(4, Search, Clock),
    phase(Clock, Done, Next),
    Class0 = class(Name, Goal, Rules0),
    (   memberchk(Name, Names),
        \+ settled(Goal, Rules0)
    ->  class_rules(Search, Goal, Most, Rules0, Rules),
        Class = class(Name, Goal, Rules)
    ;   Class = Class0
    ).

definitions(terms(_, Otherwise, Every, _), Classes, Default, Rules) :-
    (   Otherwise = named(Name)
    ->  true
    ;   maplist(hardship, Classes, Hardships),
        max_member(_-Name, Hardships)
    ),
    default(Every, Name, Default),
    convlist(definition(Default), Classes, Rules).

hardship(class(Name, Goal, Rules), (Errors-Cost)-Name) :-
    pairs_values(Rules, Covers),
    foldl(unite, Covers, 0, Covered),
    arg(1, Goal, Positives),
    Errors is popcount(Positives xor Covered),
    rules_cost(Goal, Rules, Cost).

definition(Default, class(Name, _, Rules), Name-Rules) :-
    Default \== alone(Name).
