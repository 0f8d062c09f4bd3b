:- module(hybrid_timing, [timing/2, in_time_order/3, chain_timing/5]).
:- encoding(utf8).

/** <module> How a sentence says the order of its chains */

:- use_module(library(lists)).
:- use_module('../prolog/hybrid/rules/scopes').

%!  timing(+Scope, ?Mode) is nondet.
%
%   Mode is `later`, which can only put each chain after the one before it, and then
%   named(Times), which can say any order.

timing(_, later).
timing(Scope, named(Shared)) :-
    findall(T, ( core_literal(Scope, Literal),
                 literal_variables(Literal, Variables),
                 member(T, Variables), T = t(_) ),
            Times),
    findall(T, (select(T, Times, Others), memberchk(T, Others)), Shared).

%!  in_time_order(+Literals, +Order, -Sorted) is det.
%
%   In Sorted, a chain comes straight after the one that Order says it follows.

in_time_order(Literals, Order, Sorted) :-
    (   memberchk(_ < _, Order),
        select(First, Literals, Others),
        \+ ( member(Earlier, Others), follows(Order, Earlier, First) )
    ->  successors(First, Others, Order, Sorted)
    ;   Sorted = Literals
    ).

successors(Literal, Literals, Order, [Literal|Sorted]) :-
    (   select(Next, Literals, Others),
        follows(Order, Literal, Next)
    ->  successors(Next, Others, Order, Sorted)
    ;   in_time_order(Literals, Order, Sorted)
    ).

follows(Order, relation(_, _, chain(_, Earlier)), relation(_, _, chain(_, Later))) :-
    memberchk(Earlier < Later, Order).

%!  chain_timing(+Time, +Context, -Timing, +Known0, -Known) is semidet.
%
%   Timing is the adverb of the chain at Time. Fails where "later" would not be true.

chain_timing(t(N), c(rule(_, _, Mode, _), _, _, Implicit), Timing, Known, [t(N)|Known]) :-
    (   Mode = named(Shared)
    ->  ( memberchk(t(N), Shared) -> Timing = at(time(N, _)) ; Timing = sometime )
    ;   \+ memberchk(t(N), Known),
        findall(Earlier, member(Earlier < t(N), Implicit), Before),
        findall(From-Seconds, member(within(From, t(N), Seconds), Implicit), Limits),
        (   Before-Limits == []-[]
        ->  Timing = sometime
        ;   memberchk(t(Previous), Known),
            Before == [t(Previous)],
            ( Limits == [] -> Timing = later ; Limits = [t(Previous)-S], Timing = within(S) )
        )
    ).
