:- module(hybrid_inference,
          [ decide/4,
            fired_rules/3,
            fired_scores/3,
            rule_match/3,
            rule_holds/2,
            unmet_literals/4
          ]).
:- encoding(utf8).
:- reexport(concepts, [with_concepts/3]).

/** <module> Running rules on scenes

A class scores the noisy-or of its rules that fire, times the chance that no veto
on it fires. A rule's probability applies once, however many ways its body holds.
*/

:- use_module(library(apply)).
:- use_module(library(lists)).
:- use_module(concepts).
:- use_module(matching).
:- use_module('../facts/ontology').

%!  decide(+Program, +Scene, -Class, -Probability) is det.

decide(Program, Scene, Class, Probability) :-
    indexed_scene(Scene, Indexed),
    fired_rules(Program, [Indexed], [Fired]),
    fired_scores(Program, Fired, [Class-Probability|_]).

%!  fired_rules(+Program, +IndexedScenes, -Fired:list(list(integer))) is det.
%
%   Fired holds, for each scene, the positions in Program of the class rules that
%   hold there, counted from 0.

fired_rules(Program, Scenes, Fired) :-
    concept_plan(Program, Plan),
    firing_goal(Program, 0, Indexed, Positions, Goal),
    (   Plan == []
    ->  Next = member(Indexed, Scenes)
    ;   Next = ( member(indexed(Plain, _), Scenes),
                 apply_concepts(Plan, Plain, Scene),
                 indexed_scene(Scene, Indexed)
               )
    ),
    findall(Positions, (Next, Goal), Fired).

firing_goal([], _, _, [], true).
firing_goal([Statement|Program], Position, Indexed, Fired, Goal) :-
    (   class_rule(Statement)
    ->  copy_term(Statement, Rule),
        rule_goal(Rule, [], Indexed, Holds),
        Goal = ((Holds -> Fired = [Position|More] ; Fired = More), Rest)
    ;   Fired = More,
        Goal = Rest
    ),
    Next is Position + 1,
    firing_goal(Program, Next, Indexed, More, Rest).

%!  fired_scores(+Program, +Fired:list(integer), -Scores:list(pair)) is det.
%
%   Scores holds Class-Score, the winner first, where the rules at Fired hold.

fired_scores(Program, Fired, Scores) :-
    findall(Rule, (member(Position, Fired), nth0(Position, Program, Rule)), Rules),
    findall(Class, (member(rule(Heads, _), Rules), member(Head:_, Heads), giving_head(Head, Class)),
            All),
    list_to_set(All, Classes),
    maplist(class_score(Rules), Classes, Own),
    ranked_scores(Program, Own, Scores).

class_score(Rules, Class, Class-Score) :-
    foldl(miss(giving_head, Class), Rules, 1.0, Unsupported),
    foldl(miss(veto_head, Class), Rules, 1.0, Unopposed),
    Score is (1 - Unsupported) * Unopposed.

veto_head(veto(_, Class), Class).

miss(Kind, Class, rule(Heads, _), Chance0, Chance) :-
    findall(P, (member(Head:P, Heads), call(Kind, Head, Class)), Probabilities),
    sum_list(Probabilities, Probability),
    Chance is Chance0 * (1 - Probability).

%   Scores is Own, the Class-Score that rules give, with the chance that no class
%   holds added to the Otherwise class, best first. Ties keep Own's order.

ranked_scores(Program, Own, Scores) :-
    (   memberchk(otherwise(Default), Program)
    ->  true
    ;   Default = other
    ),
    foldl(without_class, Own, 1.0, None),
    (   selectchk(Default-Score0, Own, Default-Score, All)
    ->  Score is Score0 + None
    ;   append(Own, [Default-None], All)
    ),
    maplist(rounded, All, Rounded),
    sort(2, @>=, Rounded, Scores).

without_class(_-Score, Chance0, Chance) :-
    Chance is Chance0 * (1 - Score).

%   Otherwise the order of multiplication would decide ties.
rounded(Class-Score0, Class-Score) :-
    Score is round(Score0 * 1.0e12) / 1.0e12.

%!  rule_match(+Rule, +Scene, -Binding:list) is nondet.
%
%   Rule's body holds in Scene. Binding has an item for each of Rule's variables,
%   in the order of term_variables/2: a part's index, frame(T) for a time, or
%   `none` for the scene and for what is local to a negation or a count.

rule_match(Rule0, Scene, Binding) :-
    copy_term(Rule0, Rule),
    term_variables(Rule, Variables),
    rule_goal(Rule, Variables, Indexed, Goal),
    indexed_scene(Scene, Indexed),
    call(Goal),
    maplist(bound_to, Variables, Binding).

bound_to(Value, Item) :-
    (   var(Value)
    ->  Item = none
    ;   Value = part(Index, _, _)
    ->  Item = Index
    ;   Item = frame(Value)
    ).

%!  rule_holds(+Rule, +Scene) is semidet.

rule_holds(Rule, Scene) :-
    \+ \+ ( rule_goal(Rule, [], Indexed, Goal),
            indexed_scene(Scene, Indexed),
            call(Goal)
          ).

%!  unmet_literals(+Rule, +Scene, -Unmet:list(integer), -Met) is det.
%
%   Unmet holds the positions, from 0, of the literals that keep Rule from holding
%   in Scene, and the rule Met is the part that does hold. Literals are tried as a
%   person would: is there such an object, has it the colour, is it in its place?
%   Nothing more is asked about an object that is missing.

unmet_literals(rule(Heads, Body), Scene, Unmet, rule(Heads, Met)) :-
    foldl(staged, Body, Staged, 0, _),
    keysort(Staged, Sorted),
    foldl(try_literal(Heads, Scene), Sorted, state([], [], []), state(Met, _, Found)),
    sort(Found, Unmet).

staged(Literal, (Stage-Position)-Literal, Position, Next) :-
    Next is Position + 1,
    once(stage(Literal, Stage)).

stage(type(_, _), 0).
stage(property(_, _, _), 1).
stage(object(_), 2).
stage(_ \= _, 3).
stage(relation(_, _, _), 4).
stage(_, 5).

try_literal(Heads, Scene, (_-Position)-Literal, state(Met, Missing, Unmet), State) :-
    term_variables(Literal, Variables),
    (   member(X, Variables), member(Y, Missing), X == Y
    ->  (   Literal = relation(_, _, chain(_, Start))
        ->  State = state(Met, [Start|Missing], Unmet)
        ;   State = state(Met, Missing, Unmet)
        )
    ;   rule_holds(rule(Heads, [Literal|Met]), Scene)
    ->  State = state([Literal|Met], Missing, Unmet)
    ;   ( Literal = type(Absent, _) ; Literal = relation(_, _, chain(_, Absent)) )
    ->  State = state(Met, [Absent|Missing], [Position|Unmet])
    ;   State = state(Met, Missing, [Position|Unmet])
    ).
