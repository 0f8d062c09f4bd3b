:- module(hybrid_learning_beam,
          [ leaders/4,
            leaders_best/2,
            leaders_beam/3,
            sieve/5,
            scan/5,
            worth_trying/3
          ]).
:- encoding(utf8).
:- set_prolog_flag(optimise, true).

/** <module> The inner loop: scoring moves, and keeping the leaders

The leaders of one round are the best rule so far, and the few refinements to
grow next. Half of those go by score. Half go by promise, which leans towards the
score that a rule would have without its negatives, as the first steps to a long
rule gain little. Nearly all moves fall below both floors, and cost two bit counts.
*/

:- use_module(library(lists)).
:- use_module(moves).
:- use_module(score).

%!  leaders(+Task, +Width, +Best, -Leaders) is det.
%
%   Leaders, which scan/5 changes in place, starts from the rule Best.

leaders(Task, Width, Best, leaders(Score, Best, Task, ByScore, ByPromise)) :-
    arg(1, Best, Score),
    Half is Width // 2,
    ByScore = ranking(-1.0e9, Half, []),
    ByPromise = ranking(-1.0e9, Width, []).

%!  leaders_best(+Leaders, -Best) is det.

leaders_best(Leaders, Best) :-
    arg(2, Leaders, Best).

%!  leaders_beam(+Leaders, -Top:float, -Beam:list(pair)) is det.
%
%   Beam has Body-Left for the rules that could still beat the best. Left is what
%   their parent gave to sieve/5. Top is the highest of their scores.

leaders_beam(leaders(Best, _, _, ranking(_, _, Scorers), ranking(_, Width, Hopes)), Top, Beam) :-
    append(Scorers, Hopes, Entries),
    chosen(Entries, Width, Best, [], -1.0e9, Top, Beam).

chosen([_-Entry|Entries], Room, Best, Seen, Top0, Top, Beam) :-
    Room > 0,
    !,
    Entry = entry(Scenes, Score, Bound, Parent, V, Step),
    (   Bound > Best,
        \+ memberchk(Scenes, Seen)
    ->  refined(Parent, V, Step, Body),
        arg(4, Parent, Left),
        Beam = [Body-Left|Rest],
        Less is Room - 1,
        Top1 is max(Top0, Score),
        chosen(Entries, Less, Best, [Scenes|Seen], Top1, Top, Rest)
    ;   chosen(Entries, Room, Best, Seen, Top0, Top, Beam)
    ).
chosen(_, _, _, _, Top, Top, []).

refined(parent(Body0, New, _, _), V, Step, Body) :-
    (   Step = instead(Condition)
    ->  Body = [Condition]
    ;   move_conditions(Step, V, New, Conditions),
        append(Body0, Conditions, Body)
    ).

%!  sieve(+Leaders, +Scenes, +Parent, +V, -Sieve) is det.
%
%   Sieve judges moves on the variable V of a rule that holds in Scenes. Parent is
%   parent(Body, NextVariable, Cost, Left).

sieve(Leaders, Scenes, Parent, V, Sieve) :-
    arg(3, Leaders, task(AllPositives, AllNegatives, Required, _, Counts, Ideals)),
    Positives is AllPositives /\ Scenes,
    Negatives is AllNegatives /\ Scenes,
    Live is Positives \/ Negatives \/ (Required /\ Scenes),
    Before is popcount(Negatives),
    arg(3, Parent, Cost),
    Sieve = sieve(Positives, Live, Ideals, Cost,
                  judge(Negatives, Required, Before, Counts, Cost, Leaders, Parent, V)).

%!  worth_trying(+Sieve, +Objects, +Carry) is semidet.
%
%   Some move on Objects could be part of a winner. Carry is as for scan/5.

worth_trying(sieve(Positives, _, Ideals, Cost, Judge), Objects, Carry) :-
    Index is popcount((Objects + Carry) /\ Positives) + 1,
    arg(Index, Ideals, Ideal),
    Judge = judge(_, Required, _, _, _, Leaders, _, _),
    arg(1, Leaders, Best),
    Ideal - Cost - 1 > Best,
    (Objects + Carry) /\ Required =:= Required.

%!  scan(+Moves, +Sieve, +Set, +Carry, -Kept) is det.
%
%   Offer Moves to the leaders. For moves on a variable, Set holds its objects and
%   Carry all objects; for moves on the scene they are -1 and 0. Kept are the moves
%   that could still be part of a winner below this rule. A move on the scene that
%   rules out nothing here never will.

scan(Moves, sieve(Positives, Live, Ideals, Cost, Judge), Set, Carry, Kept) :-
    arg(6, Judge, Leaders),
    arg(1, Leaders, Best),
    Bar is Best + Cost,
    scan(Moves, Set, Carry, Positives, Live, Ideals, Bar, Judge, Kept).

%   Sets stay inside one expression where they can, as a stored one is garbage to collect.
scan([], _, _, _, _, _, _, _, []).
scan([Move|Moves], Set, Carry, Positives, Live, Ideals, Bar, Judge, Kept) :-
    Move = move(Cost, Passing, Step),
    Index is popcount(((Set /\ Passing) + Carry) /\ Positives) + 1,
    arg(Index, Ideals, Ideal),
    (   Ideal - Cost > Bar,
        Judge = judge(Negatives, Required, Before, Counts, Base, Leaders, _, _),
        (   Required == 0
        ->  true
        ;   ((Set /\ Passing) + Carry) /\ Required =\= 0
        ),
        N is popcount(((Set /\ Passing) + Carry) /\ Negatives),
        \+ ( N == Before, Carry == 0 )
    ->  Kept = [Move|Rest],
        (   N < Before,
            P is Index - 1,
            gain(Counts, P, N, Gain),
            Score is Gain - Base - Cost,
            Leaders = leaders(Best, _, _, ranking(ScoreFloor, _, _), ranking(PromiseFloor, _, _)),
            \+ ( Score =< ScoreFloor,
                 Score + 0.4 * (Ideal - Gain) =< PromiseFloor,
                 Score =< Best
               )
        ->  Room is Ideal - Gain,
            Scenes is ((Set /\ Passing) + Carry) /\ Live,
            offer(Judge, Scenes, Score, Room, Step)
        ;   true
        )
    ;   Kept = Rest
    ),
    scan(Moves, Set, Carry, Positives, Live, Ideals, Bar, Judge, Rest).

offer(judge(_, _, _, _, _, Leaders, Parent, V), Scenes, Score, Room, Step) :-
    Leaders = leaders(Best, _, Task, ByScore, ByPromise),
    (   Score > Best + 1.0e-6,
        acceptable(Task, Scenes)
    ->  refined(Parent, V, Step, Body),
        setarg(1, Leaders, Score),
        setarg(2, Leaders, found(Score, Body, Scenes))
    ;   true
    ),
    Bound is Score + Room - 1,
    (   Room > 1,
        Bound > Best
    ->  Entry = entry(Scenes, Score, Bound, Parent, V, Step),
        Promise is Score + 0.4 * Room,
        rank(ByScore, Score, Entry),
        rank(ByPromise, Promise, Entry)
    ;   true
    ).

%   Of rules that cover the same scenes, one is enough.
rank(Ranking, Key, Entry) :-
    Ranking = ranking(Floor, Size, Entries0),
    arg(1, Entry, Scenes),
    (   Key > Floor,
        inserted(Entries0, Key, Scenes, Entry, Size, Entries, Floor1)
    ->  setarg(1, Ranking, Floor1),
        setarg(3, Ranking, Entries)
    ;   true
    ).

inserted([Other|Entries0], Key, Scenes, Entry, Room, [Other|Entries], Floor) :-
    Other = Higher-entry(Covered, _, _, _, _, _),
    Higher + 1.0e-6 >= Key,
    !,
    Covered \== Scenes,
    Less is Room - 1,
    Less > 0,
    inserted(Entries0, Key, Scenes, Entry, Less, Entries, Floor).
inserted(Entries0, Key, Scenes, Entry, Room, [Key-Entry|Entries], Floor) :-
    Less is Room - 1,
    below(Entries0, Scenes, Less, Key, Entries, Floor).

below(_, _, 0, Floor, [], Floor) :- !.
below([], _, _, _, [], -1.0e9).
below([Key-Entry|Entries0], Scenes, Room, Last, Entries, Floor) :-
    (   arg(1, Entry, Scenes)
    ->  below(Entries0, Scenes, Room, Last, Entries, Floor)
    ;   Entries = [Key-Entry|Rest],
        Less is Room - 1,
        below(Entries0, Scenes, Less, Key, Rest, Floor)
    ).
