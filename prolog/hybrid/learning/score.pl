:- module(hybrid_learning_score,
          [ label_cost/3,
            task/6,
            task_counts/3,
            fewest_positives/4,
            gain/4,
            overdue/1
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

%!  task(+Positives, +Negatives, +Required, +Precision, +Bonus, -Task) is det.
%
%   Task is to tell two sets of scenes apart by a rule that holds in all of Required
%   and has at least Precision. A rule that makes no error earns Bonus.

task(Positives, Negatives, Required, Precision, Bonus,
     task(Positives, Negatives, Required, Precision, counts(P, N, Before, Bonus))) :-
    P is popcount(Positives),
    N is popcount(Negatives),
    label_cost(P, N, Nats),
    Before is Nats - 2 * log(pi).

%!  task_counts(+Task, -Positives, -Negatives) is det.

task_counts(task(_, _, _, _, counts(P, N, _, _)), P, N).

%!  gain(+Counts, +P, +N, -Nats) is det.
%
%   Nats are saved by a rule that covers P positives and N negatives. They are
%   negative where it does no better than chance.

gain(counts(AllP, AllN, Before, Bonus), P, N, Nats) :-
    (   P * AllN =< N * AllP
    ->  Nats = -1.0
    ;   Split is Before - lgamma(P + N + 1) + lgamma(P + 0.5) + lgamma(N + 0.5)
               - lgamma(AllP + AllN - P - N + 1) + lgamma(AllP - P + 0.5) + lgamma(AllN - N + 0.5),
        (   N == 0, P == AllP
        ->  Nats is Split + Bonus
        ;   Nats = Split
        )
    ).

%!  fewest_positives(+Task, +Score, +Cost, -Fewest) is det.
%
%   A rule of at least Cost cannot beat Score with under Fewest positives, however
%   it is refined.

fewest_positives(task(_, _, _, _, Counts), Score, Cost, Fewest) :-
    arg(1, Counts, All),
    Needed is Score + Cost,
    Beyond is All + 1,
    bisect(1, Beyond, Counts, Needed, Fewest).

bisect(Low, Low, _, _, Low) :- !.
bisect(Low, High, Counts, Needed, Fewest) :-
    Middle is (Low + High) // 2,
    gain(Counts, Middle, 0, Gain),
    (   Gain > Needed
    ->  bisect(Low, Middle, Counts, Needed, Fewest)
    ;   Above is Middle + 1,
        bisect(Above, High, Counts, Needed, Fewest)
    ).

%!  overdue(+Clock) is semidet.
%
%   The deadline of clock(Deadline, CutShort) has passed. Clock remembers that
%   some work was skipped.

overdue(Clock) :-
    arg(1, Clock, Deadline),
    get_time(Now),
    Now > Deadline,
    nb_setarg(2, Clock, true).
