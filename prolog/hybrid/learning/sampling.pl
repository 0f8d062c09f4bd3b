:- module(hybrid_learning_sampling, [sample/2, on_all/5]).
:- encoding(utf8).

/** <module> Searching on a sample, where there are too many pairs of objects

Time and memory grow with the pairs of objects within scenes. Past a limit, rules
are sought on a sample, and then weighed and scored on all the scenes.
*/

:- use_module(library(apply)).
:- use_module(library(lists)).
:- use_module(library(pairs)).
:- use_module('../concepts').
:- use_module('../inference', [fired_rules/3]).
:- use_module('../matching', [indexed_scene/2]).
:- use_module(grid).
:- use_module(literals).

most_pairs(20_000_000).
fewest_of_a_class(30).

%!  sample(+Examples:list(pair), -Sample:list(pair)) is det.
%
%   Sample is Examples, or else evenly spaced ones from each class.

sample(Examples, Sample) :-
    foldl(add_pairs, Examples, 0, Pairs),
    most_pairs(Most),
    (   Pairs =< Most
    ->  Sample = Examples
    ;   Share is Most / Pairs,
        transpose_pairs(Examples, ByLabel),
        group_pairs_by_key(ByLabel, Classes),
        maplist(class_sample(Share), Classes, Samples),
        append(Samples, Sample)
    ).

add_pairs(scene(_, _, Parts, _)-_, Pairs0, Pairs) :-
    length(Parts, Count),
    Pairs is Pairs0 + Count * Count.

class_sample(Share, Label-Scenes, Sample) :-
    length(Scenes, Count),
    fewest_of_a_class(Fewest),
    Wanted is min(Count, max(Fewest, ceiling(Share * Count))),
    findall(Scene-Label,
            ( nth0(Index, Scenes, Scene),
              Index * Wanted mod Count < Wanted
            ),
            Sample).

%!  on_all(+Examples, +Background, +Classes0, -Classes, -Sets:list(pair)) is det.
%
%   Classes has the rules of Classes0, and Sets each Label-Scenes, where a set of
%   scenes now has a bit for each of Examples.

on_all(Examples, Background, Classes0, Classes, Sets) :-
    pairs_keys_values(Examples, Plain, Labels),
    concept_plan(Background, Plan),
    maplist(apply_concepts(Plan), Plain, Scenes),
    maplist(indexed_scene, Scenes, Indexed),
    item_sets(Labels, Sets),
    pairs_values(Sets, Each),
    sum_list(Each, All),
    maplist(class_on_all(Indexed, Sets, All), Classes0, Classes).

item_sets(Items, Sets) :-
    findall(Item-Index, nth0(Index, Items, Item), Pairs),
    keyed_sets(Pairs, Sets).

class_on_all(Indexed, Sets, All, class(Name, _, Rules0), class(Name, Goal, Rules)) :-
    memberchk(Name-Positives, Sets),
    Negatives is All xor Positives,
    Goal = goal(Positives, Negatives, 0),
    maplist(rule_on_all(Indexed, Name), Rules0, Rules).

rule_on_all(Indexed, Name, Body-_, Body-Scenes) :-
    body_rule(Body, Name, 1.0, Rule),
    fired_rules([Rule], Indexed, Fired),
    item_sets(Fired, Sets),
    (   memberchk([0]-Scenes, Sets)
    ->  true
    ;   Scenes = 0
    ).
