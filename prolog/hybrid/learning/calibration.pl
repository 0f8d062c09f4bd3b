:- module(hybrid_learning_calibration, [probabilities/4, cells/3]).
:- encoding(utf8).
:- set_prolog_flag(optimise, true).

/** <module> The probabilities of one class's rules

Rules that fire together are combined by noisy-or, so their own precisions would
count the scenes that they share twice. Expectation maximisation shares them out.
*/

:- use_module(library(apply)).
:- use_module(library(lists)).

%!  probabilities(+Covers:list, +Positives, +Negatives, -Probabilities:list) is det.
%
%   Probabilities, in hundredths, are those of rules that hold in Covers. Rules that
%   never err are certain. Once one does, labels are noisy, and a rule that covers
%   few scenes is trusted less.

probabilities(Covers, Positives, Negatives, Probabilities) :-
    Labelled is Positives \/ Negatives,
    cells(Covers, Labelled, Cells),
    maplist(tally(Positives), Cells, Tallies),
    (   member(Cover, Covers),
        Cover /\ Negatives =\= 0
    ->  findall(0.7, member(_, Covers), Start),
        maximised(40, Tallies, Start, Exact),
        maplist(hundredths, Exact, Probabilities)
    ;   findall(1.0, member(_, Covers), Probabilities)
    ).

tally(Positives, Fired-Scenes, tally(Fired, P, Count)) :-
    P is popcount(Scenes /\ Positives),
    Count is popcount(Scenes).

hundredths(Exact, Rounded) :-
    Rounded is max(1, min(99, round(Exact * 100))) / 100.0.

maximised(Rounds, Tallies, Probabilities0, Probabilities) :-
    findall(0.5-1, member(_, Probabilities0), Prior),
    foldl(expected(Probabilities0), Tallies, Prior, Sums),
    maplist(ratio, Sums, Probabilities1),
    (   ( Rounds == 0 ; maplist(settled, Probabilities0, Probabilities1) )
    ->  Probabilities = Probabilities1
    ;   Fewer is Rounds - 1,
        maximised(Fewer, Tallies, Probabilities1, Probabilities)
    ).

settled(Old, New) :-
    abs(Old - New) < 0.001.

ratio(Causes-Chances, Probability) :-
    Probability is Causes / Chances.

expected(Probabilities, tally(Fired, P, Count), Sums0, Sums) :-
    foldl(miss, Fired, Probabilities, 1.0, Miss),
    maplist(credit(P, Count, Miss), Fired, Probabilities, Sums0, Sums).

miss(0, _, Miss, Miss).
miss(1, Probability, Miss0, Miss) :-
    Miss is Miss0 * (1 - Probability).

credit(P, Count, Miss, Fired, Probability, Causes0-Chances0, Causes-Chances) :-
    (   Fired == 1
    ->  Causes is Causes0 + P * Probability / (1 - Miss),
        Chances is Chances0 + Count
    ;   Causes-Chances = Causes0-Chances0
    ).

%!  cells(+Covers:list, +Scenes, -Cells:list(pair)) is det.
%
%   Cells divide Scenes by the Covers that hold them. Each is Fired-Scenes, where
%   Fired has a 1 or 0 for each cover.

cells(Covers, Scenes, Cells) :-
    phrase(cells(Covers, Scenes, []), Cells).

cells(_, 0, _) --> !.
cells([], Scenes, Reversed) -->
    { reverse(Reversed, Fired) },
    [Fired-Scenes].
cells([Cover|Covers], Scenes, Fired) -->
    { Inside is Scenes /\ Cover,
      Outside is Scenes xor Inside
    },
    cells(Covers, Inside, [1|Fired]),
    cells(Covers, Outside, [0|Fired]).
