:- module(hybrid_learning_conjunction, [best_vote/5, most_conditions/1]).
:- encoding(utf8).
:- set_prolog_flag(optimise, true).

/** <module> The search for one more rule that votes

A vote is a few moves on the scene. What it is worth in a scene depends on what the
other votes say there, so the scenes are put in a few strata of like worth. Scoring a
move then takes one bit count for each stratum, for four probabilities at once.
*/

:- use_module(library(apply)).
:- use_module(library(lists)).
:- use_module(library(pairs)).
:- use_module(likelihood).
:- use_module(moves).
:- use_module(pattern).

%!  most_conditions(?Count) is det.

most_conditions(4).

%!  best_vote(+Outlook, +Moves, +Bar, -Body, -Scenes) is semidet.
%
%   Body, which holds in Scenes, seems to save the most beyond its cost, and more than Bar.

best_vote(Outlook, Moves, Bar, Body, Scenes) :-
    strata(Outlook, For, Against),
    Least is round(100 * Bar),
    most_conditions(Room),
    deepened([node(0, -1, Room, [], Moves)], For, Against, Least-none, _-Best),
    Best = node(_, Scenes, _, Steps, _),
    foldl(add_step, Steps, []-1, Body-_).

add_step(Step, Body0-New, Body-Next) :-
    move_conditions(Step, none, New, Conditions),
    append(Body0, Conditions, Body),
    Next is New + 1.

%   A stratum is stratum(Scenes, A, B, C, D): the hundredths of a nat that a scene gains by
%   a rule of each probability. Integers need no memory, as floats do.
strata(Outlook, For, Against) :-
    arg(3, Outlook, Terms),
    maplist(keyed_term(Outlook), Terms, Keyed),
    keysort(Keyed, Sorted),
    group_pairs_by_key(Sorted, Groups),
    partition(favourable, Groups, Own, Others),
    maplist(stratum(Outlook), Own, For),
    maplist(stratum(Outlook), Others, Against).

keyed_term(Outlook, Term, (Sign-Level)-Term) :-
    factor_gain(Outlook, Term, 11, Nats),
    arg(1, Term, Sign),
    (   Sign == 1
    ->  Level is round(1.2 * log(max(0, Nats) + 0.1))
    ;   Level is round(2 * log(0.1 - Nats))
    ).

favourable((1-_)-_).

stratum(Outlook, (Sign-_)-Terms, stratum(Scenes, A, B, C, D)) :-
    pooled(Terms, 0, 0, 0, 0, Scenes, Raised, Sum),
    factors(Factors),
    maplist(hundredths(Outlook, term(Sign, 1, Scenes, Raised, Sum)), Factors, [A, B, C, D]).

factors([1.5, 3.3, 11, 45]).

handicap(Factor, Hundredths) :-
    factor_cost(Factor, Nats),
    Hundredths is -round(100 * Nats).

%   One scene with the geometric mean of the odds stands for all.
pooled([], Scenes, Count, Own, Rival, Scenes, Raised, Sum) :-
    Raised is 1 + exp(Own / Count),
    Sum is Raised - 1 + exp(Rival / Count).
pooled([term(_, N, Set, Raised0, Sum0)|Terms], Scenes0, Count0, Own0, Rival0, Scenes, Raised, Sum) :-
    Scenes1 is Scenes0 \/ Set,
    Count is Count0 + N,
    Own is Own0 + N * log(Raised0 - 1),
    Rival is Rival0 + N * log(Sum0 - Raised0 + 1),
    pooled(Terms, Scenes1, Count, Own, Rival, Scenes, Raised, Sum).

hundredths(Outlook, Term, Factor, Gain) :-
    factor_gain(Outlook, Term, Factor, Nats),
    Gain is round(100 * Nats).

%   A node is node(Cost, Scenes, Room, Steps, Moves), and Best is Score-Node.
deepened([], _, _, Best, Best).
deepened([First|Nodes], For, Against, Best0, Best) :-
    foldl(children(For, Against, Best0), [First|Nodes], Children, []),
    sort(1, @>=, Children, Ranked),
    (   Ranked = [Score-Child|_],
        Best0 = Score0-_,
        Score > Score0
    ->  grown(Child, Node),
        Best1 = Score-Node
    ;   Best1 = Best0
    ),
    Best1 = Bar-_,
    beam(Ranked, 2, Bar, [], Beam),
    deepened(Beam, For, Against, Best1, Best).

beam([_-Child|Ranked], Width, Bar, Seen, Beam) :-
    Width > 0,
    !,
    (   Child = child(Bound, _, _, _),
        Bound - 200 > Bar,
        grown(Child, Node),
        Node = node(_, Scenes, Room, _, _),
        Room > 0,
        \+ memberchk(Scenes, Seen)
    ->  Beam = [Node|Rest],
        Narrower is Width - 1,
        beam(Ranked, Narrower, Bar, [Scenes|Seen], Rest)
    ;   beam(Ranked, Width, Bar, Seen, Beam)
    ).
beam(_, _, _, _, []).

grown(child(_, move(Own, Set, Step), node(Cost0, Scenes0, Room0, Steps, _), Kept),
      node(Cost, Scenes, Room, [Step|Steps], Moves)) :-
    Cost is Cost0 + Own,
    Scenes is Scenes0 /\ Set,
    step_size(Step, Size),
    Room is Room0 - Size,
    (   Room > 0
    ->  include(may_follow(Step, Room), Kept, Moves)
    ;   Moves = []
    ).

%   "A tall head and a wide head" would leave open whether they are one.
may_follow(Step, Room, move(_, _, Next)) :-
    step_size(Next, Size),
    Size =< Room,
    \+ ( Step = object([test(_, _, Form)|_]), Next = object([test(_, _, Other)|_]), Form == Other ).

step_size(object(Tests), Size) :-
    length(Tests, Size).
step_size(condition(Condition), Size) :-
    condition_size(Condition, Size).

children(AllFor, AllAgainst, Best-_, Node, Children, Rest) :-
    Node = node(Cost, Scenes, _, _, Moves),
    convlist(within(Scenes), AllFor, For),
    convlist(within(Scenes), AllAgainst, Against),
    price(rule, Price),
    Spent is round(100 * (Cost + Price)),
    foldl(widest, For, 0-0, Positives-Most),
    foldl(widest, Against, 0-0, Negatives-_),
    Before is popcount(Negatives),
    factors(Factors),
    maplist(handicap, Factors, Handicaps),
    Bar is Best + Spent,
    Sieve = sieve(Positives, Most, Bar, For, Handicaps,
                  judge(Against, Negatives, Before, Spent, Node, Kept)),
    scan(Moves, Sieve, Kept, Children, Rest).

within(Scenes, stratum(All, A, B, C, D), stratum(Own, A, B, C, D)) :-
    Own is All /\ Scenes,
    Own \== 0.

widest(stratum(Own, _, _, _, Gain), Scenes0-Most0, Scenes-Most) :-
    Scenes is Scenes0 \/ Own,
    Most is max(Most0, Gain).

scan([], _, [], Children, Children).
scan([Move|Moves], Sieve, Kept, Children, Rest) :-
    Move = move(Own, Set, _),
    Sieve = sieve(Positives, Most, Bar, For, [W, X, Y, Z], Judge),
    Cost is round(100 * Own),
    (   popcount(Set /\ Positives) * Most - Cost > Bar,
        gains(For, Set, W, X, Y, Z, A0, B0, C0, D0),
        Ideal is max(max(A0, B0), max(C0, D0)) - Cost,
        Ideal > Bar,
        Judge = judge(Against, Negatives, Before, Spent, Node, Left),
        popcount(Set /\ Negatives) < Before
    ->  gains(Against, Set, A0, B0, C0, D0, A, B, C, D),
        Score is max(max(A, B), max(C, D)) - Cost - Spent,
        Bound is Ideal - Spent,
        Kept = [Move|More],
        Children = [Score-child(Bound, Move, Node, Left)|Others]
    ;   Kept = More,
        Children = Others
    ),
    scan(Moves, Sieve, More, Others, Rest).

gains([], _, A, B, C, D, A, B, C, D).
gains([stratum(Scenes, W, X, Y, Z)|Strata], Set, A0, B0, C0, D0, A, B, C, D) :-
    N is popcount(Scenes /\ Set),
    A1 is A0 + N * W, B1 is B0 + N * X, C1 is C0 + N * Y, D1 is D0 + N * Z,
    gains(Strata, Set, A1, B1, C1, D1, A, B, C, D).
