:- module(hybrid_learning_covering,
          [class_rules/5, rules_cost/3, exact/2, no_patch/3, settled/2, bonus_earned/3]).
:- encoding(utf8).
:- set_prolog_flag(optimise, true).

/** <module> Several rules for one class

Rules are learned one after another, each on the scenes that the others leave.
Then each is learned again in the light of the rest, for as long as that shortens
the description of the labels and the rules together.

A goal is goal(Positives, Negatives, Bonus), and a rule here is Body-Scenes.
*/

:- use_module(library(apply)).
:- use_module(library(lists)).
:- use_module(library(pairs)).
:- use_module('../facts/geometry').
:- use_module(matches).
:- use_module(pattern).
:- use_module(score).
:- use_module(search).

%!  class_rules(+Search, +Goal, +Most, +Rules0, -Rules) is det.
%
%   Rules, at most Most of them, describe Goal at least as well as Rules0.

class_rules(Search, Goal, Most, Rules, Rules) :-
    nothing_new(Search, Goal, Most, Rules),
    !.
class_rules(Search, Goal, Most, Rules0, Rules) :-
    Search = search(_, _, effort(_, _, Width), _),
    pairs_keys(Rules0, Starts),
    covered(Search, Goal, Most, 0.5, Starts, [], Broad0),
    revised(Search, Goal, Most, Broad0, Broad),
    (   rough(Goal, Broad),
        (   Rules0 == []
        ->  true
        ;   Width >= 10,
            cheaper(Goal, Broad, Rules0, Cheaper),
            Cheaper \== Rules0
        )
    ->  covered(Search, Goal, Most, 0.9, Starts, [], Precise0),
        covered(Search, Goal, Most, 0.5, Starts, Precise0, Precise1),
        revised(Search, Goal, Most, Precise1, Precise),
        Rivals = [Broad, Precise]
    ;   Rivals = [Broad]
    ),
    foldl(cheaper(Goal), Rivals, Rules0, Rules1),
    (   clearly_better(Goal, Rules1, Rules0)
    ->  with_counts(Search, Goal, Rules0, Rules1, Rules)
    ;   Rules = Rules0
    ).

%   Among few scenes, another condition can make a true count needless by luck. So a
%   count that an earlier stage chose stays, if it holds in every positive and fails
%   in most negatives.
with_counts(Search, Goal, Rules0, Rules1, Rules) :-
    (   Goal = goal(_, _, Bonus),
        Bonus > 0,
        Rules0 = [Earlier-_],
        Rules1 = [Body1-_],
        include(telling_count(Goal, Body1), Earlier, Counts),
        Counts \== []
    ->  append(Counts, Body1, Body),
        arg(1, Search, Grid),
        body_scenes(Grid, Body, Scenes),
        Rules = [Body-Scenes]
    ;   Rules = Rules1
    ).

telling_count(goal(Positives, Negatives, _), Body, whole(_, Scenes, count(_, Counted, =:=, _))) :-
    \+ memberchk(whole(_, _, count(_, Counted, _, _)), Body),
    Scenes /\ Positives =:= Positives,
    2 * popcount(Scenes /\ Negatives) < popcount(Negatives).

%   Errors that are noise would otherwise get the widest search of all.
nothing_new(search(Grid, Moves, effort(rich, Language, Width), Clock), Goal, Most, Rules0) :-
    Width >= 10,
    Rules0 = [Body-_],
    \+ exact(Goal, Rules0),
    Narrow = search(Grid, Moves, effort(rich, Language, 2), Clock),
    covered(Narrow, Goal, Most, 0.5, [Body], [], Rules),
    cheaper(Goal, Rules, Rules0, Cheaper),
    Cheaper == Rules0.

%   A larger language nearly always finds some small saving in labels that no rule
%   fits exactly, and such savings do not carry over to new scenes.
clearly_better(Goal, Rules, Rules0) :-
    (   Rules0 == []
    ->  true
    ;   exact(Goal, Rules)
    ->  no_patch(Goal, Rules, Rules0)
    ;   rules_cost(Goal, Rules, Cost),
        rules_cost(Goal, Rules0, Cost0),
        Cost < 0.9 * Cost0,
        no_patch(Goal, Rules, Rules0)
    ).

%!  no_patch(+Goal, +Rules, +Rules0) is semidet.
%
%   Rules, of a later stage, are more than a patch. Some unusual condition can nearly always
%   put a few strays right, so where Rules0 has only those, such a condition must pay twice.

no_patch(Goal, Rules, Rules0) :-
    Goal = goal(Positives, Negatives, _),
    foldl(add_scenes, Rules0, 0, Covered),
    Labelled is Positives \/ Negatives,
    (   popcount((Covered /\ Labelled) xor Positives) > popcount(Labelled) // 100 * 2
    ->  true
    ;   maplist(rules_cost(Goal), [Rules, Rules0], [Cost, Cost0]),
        maplist(unusual_cost, [Rules, Rules0], [Odd, Odd0]),
        Cost + max(0, Odd - Odd0) < Cost0 + 1.0e-6
    ).

unusual_cost(Rules, Nats) :-
    pairs_keys(Rules, Bodies),
    append(Bodies, Conditions),
    include(unusual, Conditions, Unusual),
    body_cost(Unusual, Nats).

unusual(edge(_, _, link(_, [Name], _, _))) :-
    ( Name = threshold(_, _, _, _) ; geometric_relation(Name), \+ paper_relation(Name) ).
unusual(has(_, test(_, _, Form))) :-
    ( Form = threshold(_, _, _, _) ; Form = value(position, _) ).
unusual(whole(_, _, Form)) :-
    (   Form = count(_, Inner, _, _)
    ->  include(unusual, Inner, [_|_])
    ;   ( Form = threshold(_, _, _, _) ; Form = in_line(_, _) )
    ).

%   The broadest rule may be a blur of several precise ones. A later stage checks again
%   only if it is wide, and has found something new.
rough(goal(Positives, Negatives, _), Rules) :-
    member(_-Scenes, Rules),
    popcount(Scenes /\ Positives) < 9 * popcount(Scenes /\ Negatives),
    !.

cheaper(Goal, Rules1, Rules0, Rules) :-
    rules_cost(Goal, Rules0, Cost0),
    rules_cost(Goal, Rules1, Cost1),
    (   Cost1 < Cost0 - 1.0e-6
    ->  Rules = Rules1
    ;   Rules = Rules0
    ).

covered(Search, Goal, Most, Precision, Starts, Rules0, Rules) :-
    (   length(Rules0, Count),
        Count < Most,
        next_rule(Search, Goal, Precision, Starts, Rules0, Rule)
    ->  append(Rules0, [Rule], Rules1),
        covered(Search, Goal, Most, Precision, Starts, Rules1, Rules)
    ;   Rules = Rules0
    ).

next_rule(Search, Goal, Precision, Starts, Others, Body-Scenes) :-
    remaining(Goal, Others, Precision, Task),
    best_rule(Search, Task, Starts, found(_, Body, _)),
    arg(1, Search, Grid),
    body_scenes(Grid, Body, Scenes).

remaining(goal(AllPositives, AllNegatives, Bonus0), Rules, Precision, Task) :-
    foldl(add_scenes, Rules, 0, Covered),
    Positives is AllPositives /\ \Covered,
    Negatives is AllNegatives /\ \Covered,
    Positives \== 0,
    (   Rules == []
    ->  Bonus = Bonus0
    ;   Bonus = 0
    ),
    task(Positives, Negatives, 0, Precision, Bonus, Task).

add_scenes(_-Scenes, Covered0, Covered) :-
    Covered is Covered0 \/ Scenes.

revised(Search, Goal, Most, Rules0, Rules) :-
    (   Rules0 = [_, _|_]
    ->  foldl(relearned(Search, Goal), Rules0, Rules0, Rules1),
        (   Rules1 == Rules0
        ->  Rules = Rules0
        ;   covered(Search, Goal, Most, 0.5, [], Rules1, Rules2),
            cheaper(Goal, Rules2, Rules1, Rules3),
            revised(Search, Goal, Most, Rules3, Rules)
        )
    ;   Rules = Rules0
    ).

relearned(Search, Goal, Rule, Rules0, Rules) :-
    selectchk(Rule, Rules0, Others),
    !,
    cheaper(Goal, Others, Rules0, Rules1),
    Rule = Body-_,
    (   remaining(Goal, Others, 0.5, Task),
        arg(1, Search, Grid),
        scored(Grid, Task, Body, Found),
        (   exact(Goal, Rules0)
        ->  simplified(Search, Task, Found, found(_, New, _))
        ;   regrown(Search, Task, Found, found(_, New, _))
        ),
        New \== []
    ->  body_scenes(Grid, New, Scenes),
        selectchk(Rule, Rules0, New-Scenes, Replaced),
        cheaper(Goal, Replaced, Rules1, Rules)
    ;   Rules = Rules1
    ).
relearned(_, _, _, Rules, Rules).

%!  exact(+Goal, +Rules) is semidet.
%
%   Rules cover all of Goal's positives and none of its negatives.

exact(goal(Positives, Negatives, _), Rules) :-
    foldl(add_scenes, Rules, 0, Covered),
    Covered /\ (Positives \/ Negatives) =:= Positives.

%!  settled(+Goal, +Rules) is semidet.
%
%   No later stage need try Goal. Many exact rules may be one rule that it can say.

settled(Goal, Rules) :-
    exact(Goal, Rules),
    Goal = goal(_, _, Bonus),
    (   Bonus > 0
    ->  Rules = [Body-_],
        length(Body, Length),
        Length =< 3
    ;   length(Rules, Count),
        Count =< 2
    ).

%!  bonus_earned(+Goal, +Rules, -Nats) is det.

bonus_earned(Goal, Rules, Nats) :-
    (   Rules = [_],
        exact(Goal, Rules)
    ->  arg(3, Goal, Nats)
    ;   Nats = 0
    ).

%!  rules_cost(+Goal, +Rules, -Nats) is det.
%
%   Nats describe Rules, and the labels given the most precise rule that fires.

rules_cost(Goal, Rules, Nats) :-
    Goal = goal(Positives, Negatives, _),
    map_list_to_pairs(precision(Goal), Rules, Keyed),
    sort(1, @>=, Keyed, Ranked),
    pairs_values(Ranked, Ordered),
    cells_cost(Ordered, Positives, Negatives, Cost),
    bonus_earned(Goal, Rules, Bonus),
    Nats is Cost - Bonus.

precision(goal(Positives, Negatives, _), _-Scenes, Precision) :-
    P is popcount(Scenes /\ Positives),
    Precision is (P + 0.5) / (P + popcount(Scenes /\ Negatives) + 1).

cells_cost([], Positives, Negatives, Nats) :-
    cell_cost(-1, Positives, Negatives, Nats).
cells_cost([Body-Scenes|Rules], Positives0, Negatives0, Nats) :-
    cell_cost(Scenes, Positives0, Negatives0, Labels),
    body_cost(Body, Own),
    price(rule, Price),
    Positives is Positives0 /\ \Scenes,
    Negatives is Negatives0 /\ \Scenes,
    cells_cost(Rules, Positives, Negatives, Rest),
    Nats is Labels + Own + Price + Rest.

cell_cost(Scenes, Positives, Negatives, Nats) :-
    P is popcount(Scenes /\ Positives),
    N is popcount(Scenes /\ Negatives),
    label_cost(P, N, Nats).
