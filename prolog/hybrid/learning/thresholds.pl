:- module(hybrid_learning_thresholds,
          [ ladder/3,
            with_zeros/3,
            coarse_thresholds/3,
            nearby_thresholds/2,
            threshold_set/3,
            threshold_comparison/4
          ]).
:- encoding(utf8).
:- set_prolog_flag(optimise, true).

/** <module> The round numbers with which to compare a measure

The values are cut at the roundest number among them, and then each side is, which
gives a ladder of up to some hundred rungs. A search tries only the coarse ones,
and then slides its choice along the ladder. A finer rung costs more, so of those
that fit alike, the roundest wins.

A threshold is threshold(Measure, Op, Place, Ladder), where Op is < or >.
*/

:- use_module(library(apply)).
:- use_module(library(lists)).
:- use_module(library(pairs)).
:- use_module(library(terms), [mapargs/3]).
:- use_module(grid).

%!  ladder(+Pairs:list(pair), +Cost, -Ladder) is det.
%
%   Ladder is for the Value-Position of Pairs, and its cheapest rung has Cost. It has
%   a rung(Number, Cost, Grain, Below, Above) for each number, in ascending order.

ladder(Pairs, Cost, Ladder) :-
    sort(1, @=<, Pairs, Sorted),
    pairs_keys(Sorted, Keys),
    compound_name_arguments(Values, values, Keys),
    length(Keys, Count),
    phrase(cuts(1, Count, Values, Cost), List),
    filled(List, Sorted, 0, _),
    compound_name_arguments(Ladder, rungs, List).

%   The rungs among the values from the place First to the place Last.
cuts(First, Last, Values, Cost) -->
    (   { compound_name_arity(Values, _, All),
          Share is (Last - First + 1) / float(max(1, All)),
          Share > 0.012,
          arg(First, Values, Low),
          arg(Last, Values, High),
          Middle is (First + Last) // 2,
          arg(Middle, Values, Median),
          roundest(Low, High, Median, Number)
        }
    ->  { first_place(>=, Number, Values, First, Last, From),
          first_place(>, Number, Values, From, Last, After),
          Before is From - 1,
          Finer is Cost + 0.3,
          ( Share >= 0.12 -> Grain = coarse ; Grain = fine )
        },
        cuts(First, Before, Values, Finer),
        [rung(Number, Cost, Grain, _, _)],
        cuts(After, Last, Values, Finer)
    ;   []
    ).

first_place(Op, Number, Values, First, Last, Place) :-
    (   First > Last
    ->  Place = First
    ;   Middle is (First + Last) // 2,
        arg(Middle, Values, Value),
        (   call(Op, Value, Number)
        ->  Before is Middle - 1,
            first_place(Op, Number, Values, First, Before, Place)
        ;   After is Middle + 1,
            first_place(Op, Number, Values, After, Last, Place)
        )
    ).

%   Integers are compared with integers. Other values that differ only by rounding have no cut.
roundest(Low, High, Median, Number) :-
    (   integer(Low), integer(High)
    ->  Margin = 0
    ;   Margin is (abs(Low) + abs(High)) * 1.0e-6,
        High - Low > 100 * Margin
    ),
    (   Low == High
    ->  Number = Low
    ;   Top is ceiling(log10(High - Low)) + 1,
        between(0, 3, Less),
        member(Digit, [5, 1]),
        Power is Top - Less,
        Step is Digit * 10.0 ** Power,
        Least is ceiling((Low + Margin) / Step),
        Most is floor((High - Margin) / Step),
        Least =< Most
    ->  Digits is Digit * max(Least, min(Most, round(Median / Step))),
        decimal(Digits, Power, Number)
    ).

decimal(Digits, Power, Number) :-
    (   Power >= 0
    ->  Number is Digits * 10 ^ Power
    ;   Unit is 10 ^ (-Power),
        (   Digits mod Unit =:= 0
        ->  Number is Digits // Unit
        ;   Number is Digits / float(Unit)
        )
    ).

%   Passed holds the positions before Pairs, and All ends as the set of every position.
filled([], Pairs, Passed, All) :-
    pairs_values(Pairs, Positions),
    with_positions(Positions, Passed, All).
filled([rung(Number, _, _, Below, Above)|Rungs], Pairs0, Passed0, All) :-
    passed(Pairs0, Number, Smaller, Equal, Pairs),
    with_positions(Smaller, Passed0, Below),
    with_positions(Equal, Below, Passed),
    filled(Rungs, Pairs, Passed, All),
    Above is All xor Passed.

passed([Value-Position|Pairs0], Number, Smaller, Equal, Pairs) :-
    Value =< Number,
    !,
    (   Value < Number
    ->  Smaller = [Position|More],
        passed(Pairs0, Number, More, Equal, Pairs)
    ;   Equal = [Position|More],
        passed(Pairs0, Number, Smaller, More, Pairs)
    ).
passed(Pairs, _, [], [], Pairs).

with_positions([], Set, Set) :- !.
with_positions(Positions, Set0, Set) :-
    msort(Positions, Ascending),
    bitset(Ascending, Own),
    Set is Set0 \/ Own.

%!  with_zeros(+Ladder0, +Set, -Ladder) is det.
%
%   Ladder also has the positions of Set, whose values are under every rung.

with_zeros(Ladder0, Set, Ladder) :-
    mapargs(lowered(Set), Ladder0, Ladder).

lowered(Set, rung(Number, Cost, Grain, Below0, Above), rung(Number, Cost, Grain, Below, Above)) :-
    Below is Below0 \/ Set.

%!  coarse_thresholds(+Measure, +Ladder, -Thresholds:list) is det.
%
%   Thresholds compare Measure both ways with each coarse rung, where something passes.

coarse_thresholds(Measure, Ladder, Thresholds) :-
    findall(Op-Place,
            ( arg(Place, Ladder, rung(_, _, coarse, Below, Above)),
              member(Op-Set, [(>)-Above, (<)-Below]),
              Set \== 0
            ),
            Found),
    maplist(threshold(Measure, Ladder), Found, Thresholds).

threshold(Measure, Ladder, Op-Place, threshold(Measure, Op, Place, Ladder)).

%!  nearby_thresholds(+Form, -Others:list) is semidet.
%
%   Form is a threshold. Others are a few rungs from it, or on a rounder one than any between.

nearby_thresholds(threshold(Measure, Op, Place, Ladder), Others) :-
    arg(Place, Ladder, rung(_, Cost, _, _, _)),
    phrase((nearby(-1, Place, 1, Cost, Op, Ladder), nearby(1, Place, 1, Cost, Op, Ladder)), Found),
    maplist(threshold(Measure, Ladder), Found, Others).

nearby(Way, Start, Distance, Cheapest0, Op, Ladder) -->
    (   { Place is Start + Way * Distance,
          Place > 0,
          arg(Place, Ladder, rung(_, Cost, _, _, _))
        }
    ->  (   { Cost < Cheapest0 ; memberchk(Distance, [1, 2, 3, 5, 8]) }
        ->  [Op-Place]
        ;   []
        ),
        { Cheapest is min(Cost, Cheapest0), Further is Distance + 1 },
        nearby(Way, Start, Further, Cheapest, Op, Ladder)
    ;   []
    ).

%!  threshold_set(+Threshold, -Cost, -Set) is det.
%
%   Set holds the positions whose values pass Threshold.

threshold_set(threshold(_, Op, Place, Ladder), Cost, Set) :-
    arg(Place, Ladder, rung(_, Cost, _, Below, Above)),
    (   Op == (<)
    ->  Set = Below
    ;   Set = Above
    ).

%!  threshold_comparison(+Form, -Measure, -Op, -Number) is semidet.
%
%   Form is a threshold, which compares Measure with Number.

threshold_comparison(threshold(Measure, Op, Place, Ladder), Measure, Op, Number) :-
    arg(Place, Ladder, rung(Number, _, _, _, _)).
