:- module(hybrid_learning_clock, [clock/2, overdue/1, cut_short/2, phase/3]).
:- encoding(utf8).
:- set_prolog_flag(optimise, true).

/** <module> The time budget, and progress

A clock is clock(Deadline, CutShort, NextReport, Done, Limit), changed in place.
Time decides only when to report, and when to stop once the budget is spent.
*/

%!  clock(+Seconds, -Clock) is det.

clock(Seconds, Clock) :-
    get_time(Now),
    Deadline is Now + Seconds,
    First is Now + 0.5,
    duplicate_term(clock(Deadline, false, First, 0.0, 0.0), Clock).

%!  overdue(+Clock) is semidet.
%
%   The budget is spent, and Clock remembers that work was skipped. Until then,
%   asking reports hybrid_progress(Fraction) twice a second.

overdue(Clock) :-
    Clock = clock(Deadline, _, Due, Done0, Limit),
    get_time(Now),
    (   Now > Deadline
    ->  nb_setarg(2, Clock, true)
    ;   Now > Due,
        Done is Done0 + (Limit - Done0) * 0.04,
        Next is Now + 0.5,
        nb_setarg(3, Clock, Next),
        nb_setarg(4, Clock, Done),
        print_message(silent, hybrid_progress(Done)),
        fail
    ).

%!  cut_short(+Clock, -CutShort:boolean) is det.

cut_short(Clock, CutShort) :-
    arg(2, Clock, CutShort).

%!  phase(+Clock, +Done, +Limit) is det.
%
%   A search cannot know its length, so progress creeps from Done towards Limit.

phase(Clock, Done, Limit) :-
    nb_setarg(4, Clock, Done),
    nb_setarg(5, Clock, Limit).
