:- module(hybrid_learning_naming, [named_rule/6]).
:- encoding(utf8).
:- set_prolog_flag(optimise, true).

/** <module> Saying what "an object" is, where it is always the same thing

The shortest rule is "a green object left of an object" if that object is always blue.
A person means the blue one, and would not expect the rule to hold for any other.
*/

:- use_module(library(apply)).
:- use_module(library(lists)).
:- use_module(grid).
:- use_module(matches).
:- use_module(pattern).
:- use_module(score).
:- use_module(stages).

%!  named_rule(+Aim, +Workspace, +Positives, +Required, +Rule0:pair, -Rule:pair) is det.
%
%   Rule is Rule0, Body-Scenes, with a type or property for each object that had none and
%   for which one fits as well. It still holds in the scenes of Required. Where Aim is
%   `precision` and not `accuracy`, it may give up scenes in which it was not much use.

named_rule(Aim, Workspace, Positives, Required, Rule0, Rule) :-
    Rule0 = Body-_,
    body_variables(Body, Variables),
    exclude(described(Body), Variables, Bare),
    foldl(named(Aim, Workspace, Positives, Required), Bare, Rule0, Rule).

described(Body, V) :-
    memberchk(has(V, test(_, _, value(_, _))), Body).

named(Aim, Workspace, Positives, Required, V, Body0-Scenes0, Rule) :-
    workspace_grid(Workspace, Grid),
    workspace_values(Workspace, Tests),
    body_matches(Grid, Body0, _, Matches),
    memberchk(V-Matched, Matches),
    grid_objects(Grid, All),
    (   member(Test, Tests),
        Test = test(_, Objects, _),
        Both is Objects /\ Matched,
        scenes_with(Grid, Both, Scenes),
        Scenes /\ Required =:= Required,
        Kept is Scenes /\ Positives,
        objects_of(Grid, Kept, Within),
        Within /\ Matched =:= Within /\ Both,
        no_coincidence(Kept, Objects, All),
        as_good(Aim, Positives, Scenes0, Scenes)
    ->  append(Body0, [has(V, Test)], Body),
        Rule = Body-Scenes
    ;   Rule = Body0-Scenes0
    ).

%   Objects picked at random from All would be among Objects in all of Scenes once in 1,000.
no_coincidence(Scenes, Objects, All) :-
    popcount(Scenes) * log(popcount(All) / popcount(Objects)) > log(1000).

%   The name loses no positive, or only scenes that are a toss-up, unlike the rest.
as_good(Aim, Positives, Before, After) :-
    Lost is Before xor After,
    P is popcount(Lost /\ Positives),
    (   P == 0
    ->  true
    ;   N is popcount(Lost) - P,
        P + N < popcount(After) / 3,
        (   P - N =< 2 * sqrt(P + N)
        ->  true
        ;   Aim == precision,
            P / (P + N) < (0.5 + popcount(After /\ Positives) / popcount(After)) / 2
        ),
        mixture_cost([Before], Positives, Together),
        mixture_cost([After, Lost], Positives, Apart),
        Apart + 3 < Together
    ).
