:- module(hybrid_learning_score,
          [ label_cost/3,
            mixture_cost/3,
            split_saving/5,
            task/6,
            acceptable/2,
            gain/4
          ]).
:- encoding(utf8).
:- set_prolog_flag(optimise, true).

/** <module> How good a rule is

A rule is worth the nats that it saves in describing the labels, less its own
cost: the principle of minimum description length. One stray scene justifies a
literal where labels are clean, and does not where they are noisy, so there is
no noise setting to choose.
*/

%!  label_cost(+Positives, +Negatives, -Nats) is det.
%
%   The Krichevsky-Trofimov code length of so many labels that share one rate.

label_cost(P, N, Nats) :-
    Nats is lgamma(P + N + 1) - lgamma(P + 0.5) - lgamma(N + 0.5) + log(pi).

%!  mixture_cost(+Cells:list, +Positives, -Nats) is det.
%
%   Nats say which scenes are Positives, where each of the sets Cells has its own rate.

mixture_cost([], _, 0).
mixture_cost([Scenes|Cells], Positives, Nats) :-
    P is popcount(Scenes /\ Positives),
    N is popcount(Scenes) - P,
    label_cost(P, N, Own),
    mixture_cost(Cells, Positives, Rest),
    Nats is Own + Rest.

%!  split_saving(+AllP, +AllN, +P, +N, -Nats) is det.
%
%   Nats are saved by giving P of the positives and N of the negatives a rate of their own.

split_saving(AllP, AllN, P, N, Nats) :-
    label_cost(AllP, AllN, Together),
    label_cost(P, N, Inside),
    RestP is AllP - P,
    RestN is AllN - N,
    label_cost(RestP, RestN, Outside),
    Nats is Together - Inside - Outside.

%!  task(+Positives, +Negatives, +Required, +Precision, +Bonus, -Task) is det.
%
%   Task is to tell two sets of scenes apart by a rule that holds in all of Required
%   and has at least Precision. A rule that makes no error earns Bonus.
%
%   The saving is a sum of terms in P, N and P + N, which are tabulated. Ideals
%   tabulates it for N = 0, which no refinement of a rule with P positives can beat.

task(Positives, Negatives, Required, Precision, Bonus, Task) :-
    P is popcount(Positives),
    N is popcount(Negatives),
    Total is P + N,
    label_cost(P, N, Nats),
    Before is Nats - 2 * log(pi),
    halves(P, 0.5, 0, ForP),
    halves(N, 0.5, Before, ForN),
    halves(Total, 1, 0, ForBoth),
    Counts = counts(P, N, ForP, ForN, ForBoth, Bonus),
    ideals(0, P, Counts, List),
    compound_name_arguments(Ideals, nats, List),
    Task = task(Positives, Negatives, Required, Precision, Counts, Ideals).

%   The table is the same from either end.
halves(Total, Prior, Offset, Table) :-
    Size is Total + 1,
    compound_name_arity(Table, nats, Size),
    halves(1, Size, Prior, Offset, Table).

halves(Low, High, Prior, Offset, Table) :-
    (   Low > High
    ->  true
    ;   Nats is Offset + lgamma(Low - 1 + Prior) + lgamma(High - 1 + Prior),
        arg(Low, Table, Nats),
        arg(High, Table, Nats),
        Higher is Low + 1,
        Lower is High - 1,
        halves(Higher, Lower, Prior, Offset, Table)
    ).

ideals(P, All, Counts, List) :-
    (   P > All
    ->  List = []
    ;   gain(Counts, P, 0, Nats),
        List = [Nats|Rest],
        Next is P + 1,
        ideals(Next, All, Counts, Rest)
    ).

%!  gain(+Counts, +P, +N, -Nats) is det.
%
%   Nats are saved by a rule that covers P positives and N negatives. They are
%   negative where it does no better than chance.

gain(counts(AllP, AllN, ForP, ForN, ForBoth, Bonus), P, N, Nats) :-
    (   P * AllN =< N * AllP
    ->  Nats = -3.0
    ;   I is P + 1, J is N + 1, K is I + N,
        arg(I, ForP, A), arg(J, ForN, B), arg(K, ForBoth, C),
        (   N == 0, P == AllP
        ->  Nats is A + B - C + Bonus
        ;   Nats is A + B - C
        )
    ).

%!  acceptable(+Task, +Scenes) is semidet.
%
%   A rule that holds in Scenes meets Task's demands.

acceptable(task(Positives, Negatives, Required, Precision, _, _), Scenes) :-
    Scenes /\ Required =:= Required,
    popcount(Scenes /\ Positives) * (1 - Precision) >= popcount(Scenes /\ Negatives) * Precision.
