:- module(hybrid_learning_sampling, [sample/2, even_sample/2, on_all/5]).
:- encoding(utf8).
:- set_prolog_flag(optimise, true).

/** <module> Searching on a sample, where there are too many pairs of objects

Time and memory grow with the pairs of objects within scenes. Past a limit, rules
are sought on a sample, and then weighed and scored on all the scenes.
*/

:- use_module(library(apply)).
:- use_module(library(lists)).
:- use_module(library(pairs)).
:- use_module('../rules/inference', [fired_rules/3]).
:- use_module('../rules/matching', [indexed_scene/2]).
:- use_module(examples).
:- use_module(grid).
:- use_module(literals).

most_pairs(20_000_000).
fewest_of_a_class(30).

%!  sample(+Examples:list(pair), -Sample:list(pair)) is det.
%
%   Sample is Examples, or else evenly spaced ones from each class.

sample(Examples, Sample) :-
    pair_count(Examples, 0, Pairs),
    most_pairs(Most),
    (   Pairs =< Most
    ->  Sample = Examples
    ;   Share is Most / Pairs,
        transpose_pairs(Examples, ByLabel),
        group_pairs_by_key(ByLabel, Classes),
        maplist(class_sample(Share), Classes, Samples),
        append(Samples, Sample)
    ).

pair_count([], Pairs, Pairs).
pair_count([scene(_, _, Parts, _)-_|Examples], Pairs0, Pairs) :-
    length(Parts, Count),
    Pairs1 is Pairs0 + Count * Count,
    pair_count(Examples, Pairs1, Pairs).

class_sample(Share, Label-Scenes, Sample) :-
    length(Scenes, Count),
    fewest_of_a_class(Fewest),
    Wanted is max(Fewest, ceiling(Share * Count)),
    spaced(Wanted, Scenes, Chosen),
    maplist(labelled(Label), Chosen, Sample).

labelled(Label, Scene, Scene-Label).

spaced(Wanted, Items, Chosen) :-
    length(Items, Count),
    foldl(every_so_often(Wanted, Count), Items, 0-Chosen, _-[]).

every_so_often(Wanted, Count, Item, Index-Chosen, Next-Rest) :-
    Next is Index + 1,
    (   Index * Wanted mod Count < Wanted
    ->  Chosen = [Item|Rest]
    ;   Chosen = Rest
    ).

%!  even_sample(+Keyed:list(pair), -Sample:list) is det.
%
%   Sample has a few hundred of the items of Keyed, as many for each key.

even_sample(Keyed, Sample) :-
    keysort(Keyed, Sorted),
    group_pairs_by_key(Sorted, Groups),
    pairs_values(Groups, Lists),
    length(Lists, Count),
    fewest_of_a_class(Fewest),
    Wanted is max(Fewest, 300 // Count),
    maplist(spaced(Wanted), Lists, Samples),
    append(Samples, Sample).

%!  on_all(+Examples, +Options, +Classes0, -Classes, -Sets:list(pair)) is det.
%
%   Classes has the Label-Rules of Classes0, and Sets each Label-Scenes, where a set of
%   scenes now has a bit for each of Examples.

on_all(Plain, Options, Classes0, Classes, Sets) :-
    with_background(Options, Plain, Examples),
    pairs_keys_values(Examples, Scenes, Labels),
    maplist(indexed_scene, Scenes, Indexed),
    item_sets(Labels, Sets),
    maplist(class_on_all(Indexed), Classes0, Classes).

item_sets(Items, Sets) :-
    findall(Item-Index, nth0(Index, Items, Item), Pairs),
    keyed_sets(Pairs, Sets).

class_on_all(Indexed, Name-Rules0, Name-Rules) :-
    maplist(rule_on_all(Indexed, Name), Rules0, Rules).

rule_on_all(Indexed, Name, Body-_, Body-Scenes) :-
    body_rule(Body, Name, 1.0, Rule),
    fired_rules([Rule], Indexed, Fired),
    item_sets(Fired, Sets),
    (   memberchk([0]-Scenes, Sets)
    ->  true
    ;   Scenes = 0
    ).
