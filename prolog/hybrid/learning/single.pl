:- module(hybrid_learning_single, [scene_rule/6]).
:- encoding(utf8).

/** <module> The one best rule that holds in a given scene */

:- use_module(library(apply)).
:- use_module(library(lists)).
:- use_module(library(option)).
:- use_module(library(pairs)).
:- use_module(covering).
:- use_module(examples).
:- use_module(naming).
:- use_module(probe).
:- use_module(sampling).
:- use_module(score).
:- use_module(search).
:- use_module(stages).

%!  scene_rule(+Examples, +Scene, +Clock, +Options, -Goal, -Rules) is det.
%
%   Rules has the best rule for Goal that holds in Scene, or none. Examples are labelled
%   `positive` and `negative`. Where they are many, a sample shows which stages can help.

scene_rule(Examples0, Scene0, Clock, Options, Goal, Rules) :-
    with_background(Options, [Scene0-required|Examples0], [Required|Examples]),
    laid_out([Required|Examples], Clock, Options, Workspace, Sets),
    (   costly(Workspace)
    ->  pairs_values(Examples, Signs),
        pairs_keys_values(Keyed, Signs, Examples),
        even_sample(Keyed, Sample),
        laid_out([Required|Sample], Clock, Options, Small, SmallSets),
        searched([bare, plain, rich], Small, SmallSets, Options, _, _, Last),
        append(Earlier, [Last|_], [bare, plain, rich]),
        append(Earlier, [Last], Stages)
    ;   Stages = [bare, plain, rich]
    ),
    searched(Stages, Workspace, Sets, Options, Goal, Rules, _),
    !.

searched(Stages, Workspace, Sets, Options, Goal, Rules, Last) :-
    maplist(set_of(Sets), [positive, negative, required], [Positives, Negatives, Required]),
    Labelled is Positives \/ Negatives,
    bonus(Labelled, Bonus),
    Goal = goal(Positives, Negatives, Bonus),
    (   ( Positives == 0 ; Negatives == 0 )
    ->  Last-Rules = bare-[]
    ;   option(precision(Precision), Options, 0),
        task(Positives, Negatives, Required, Precision, Bonus, Task),
        staged(Stages, Workspace, Goal, Task, bare-[], Last-Found),
        maplist(named_rule(precision, Workspace, Positives, Required), Found, Rules)
    ).

set_of(Sets, Key, Set) :-
    (   memberchk(Key-Set, Sets)
    ->  true
    ;   Set = 0
    ).

staged([Stage|Stages], Workspace0, Goal, Task, Last0-Rules0, Best) :-
    \+ settled(Goal, Rules0),
    !,
    stage_search(Stage, Search, Workspace0, Workspace),
    pairs_keys(Rules0, Starts),
    (   best_rule(Search, Task, Starts, found(_, Body, Scenes)),
        Rules0 \= [_-Scenes],
        worth_changing(Goal, Rules0, [Body-Scenes])
    ->  Best1 = Stage-[Body-Scenes]
    ;   Best1 = Last0-Rules0
    ),
    staged(Stages, Workspace, Goal, Task, Best1, Best).
staged(_, _, _, _, Best, Best).

%   One rule may describe just a small part of a class, so it is what the rule saves, and
%   not only what is left, that a later stage must better by a tenth.
worth_changing(Goal, Rules0, Rules) :-
    (   Rules0 == []
    ->  true
    ;   exact(Goal, Rules)
    ->  no_patch(Goal, Rules, Rules0)
    ;   maplist(rules_cost(Goal), [[], Rules0, Rules], [Nothing, Cost0, Cost]),
        Cost0 - Cost > 0.1 * min(Cost0, 2 * (Nothing - Cost0))
    ).
