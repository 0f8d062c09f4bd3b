:- module(hybrid_learning_program, [classes_program/5, rule_program/5]).
:- encoding(utf8).
:- set_prolog_flag(optimise, true).

/** <module> The classes' rules as one program, with their probabilities

A class's rules come as Label-Rules, and a rule as Body-Scenes.
*/

:- use_module(library(apply)).
:- use_module(library(lists)).
:- use_module(library(pairs)).
:- use_module('../rules/inference', [fired_scores/3]).
:- use_module(literals).
:- use_module(model).
:- use_module(weighing).

%!  classes_program(+Classes, +Weighing, +Sets:list(pair), -Program, -Accuracy) is det.
%
%   Program has the rules of Classes, the strongest of each first, and Accuracy on Sets,
%   each Label-Scenes. Weighing is Loss-Default, as for model/5. If no rule errs, all
%   are certain.

classes_program(Classes, Loss-Default, Sets, Program, Accuracy) :-
    foldl(class_weighted, Classes, Weighted0, []),
    (   member(weighted(Name, _-Scenes, _), Weighted0),
        memberchk(Name-Own, Sets),
        Scenes /\ \Own =\= 0
    ->  fitted(Loss, Sets, Default, Weighted0, Weighted)
    ;   maplist(certain, Weighted0, Weighted)
    ),
    maplist(weighted_rule, Weighted, Rules, Covers),
    arg(1, Default, Otherwise),
    append(Rules, [otherwise(Otherwise)], Program),
    accuracy(Program, Covers, Sets, Accuracy).

class_weighted(Name-Rules) -->
    foldl(unweighed(Name), Rules).

unweighed(Name, Rule) -->
    [weighted(Name, Rule, 0.8)].

certain(weighted(Name, Rule, _), weighted(Name, Rule, 1.0)).

fitted(Loss, Sets, Default, Weighted0, Weighted) :-
    model(Loss, Sets, Default, Weighted0, Model),
    settle(Model),
    model_votes(Model, Votes),
    maplist(vote_weighted, Votes, All),
    exclude(idle(Loss), All, Unordered),
    sort(3, @>=, Unordered, Ranked),
    sort(1, @=<, Ranked, Weighted).

idle(softmax(_), weighted(_, _, Probability)) :-
    Probability < 0.2.

vote_weighted(Vote, weighted(Name, Rule, Rounded)) :-
    vote_rule(Vote, Name, Rule),
    vote_probability(Vote, Exact),
    hundredths(Exact, Rounded).

hundredths(Exact, Rounded) :-
    Rounded is max(1, min(99, round(Exact * 100))) / 100.0.

weighted_rule(weighted(Name, Body-Scenes, Probability), Rule, Scenes) :-
    body_rule(Body, Name, Probability, Rule).

accuracy(Program, Covers, Sets, Accuracy) :-
    pairs_values(Sets, All),
    sum_list(All, Labelled),
    phrase(cells(Covers, 0, Labelled, []), Cells),
    foldl(rightly_decided(Program, Sets), Cells, 0, Right),
    Accuracy is Right / float(popcount(Labelled)).

%   Each is Fired-Scenes, where Fired has the positions of the rules that hold in Scenes.
cells(_, _, 0, _) --> !.
cells([], _, Scenes, Reversed) -->
    { reverse(Reversed, Fired) },
    [Fired-Scenes].
cells([Cover|Covers], Position, Scenes, Fired) -->
    { Inside is Scenes /\ Cover,
      Outside is Scenes xor Inside,
      Next is Position + 1
    },
    cells(Covers, Next, Inside, [Position|Fired]),
    cells(Covers, Next, Outside, Fired).

rightly_decided(Program, Sets, Fired-Scenes, Right0, Right) :-
    fired_scores(Program, Fired, [Class-_|_]),
    memberchk(Class-Own, Sets),
    Right is Right0 + popcount(Scenes /\ Own).

%!  rule_program(+Label, +Goal, +Rules, -Program, -Accuracy) is det.
%
%   Program has the one rule of Rules, if any, with its smoothed precision on Goal.
%   Accuracy is that of its firing.

rule_program(Name, goal(Positives, Negatives, _), Rules, Program, Accuracy) :-
    (   Rules = [Body-Scenes]
    ->  P is popcount(Scenes /\ Positives),
        N is popcount(Scenes /\ Negatives),
        (   N == 0
        ->  Probability = 1.0
        ;   hundredths((P + 0.5) / (P + N + 1), Probability)
        ),
        body_rule(Body, Name, Probability, Rule),
        Program = [Rule]
    ;   P = 0, N = 0,
        Program = []
    ),
    Accuracy is (P + popcount(Negatives) - N) / float(max(1, popcount(Positives \/ Negatives))).
