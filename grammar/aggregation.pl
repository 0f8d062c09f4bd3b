:- module(hybrid_aggregation, [aggregate_subjects/3, open_vp/1, open_np/1]).
:- encoding(utf8).

/** <module> Subject grouping: clauses that follow one another share their subject */

:- use_module(library(lists)).
:- use_module(referring, [referent/2]).

%!  aggregate_subjects(+Context, +Separate, -Clauses) is det.
%
%   Clauses say what Separate do. The `explicit` style leaves them apart.

aggregate_subjects(c(rule(Style, _, _, _), _, _, _), Separate, Clauses) :-
    (   Style == explicit
    ->  Clauses = Separate
    ;   group_subjects(Separate, Clauses)
    ).

group_subjects([], []).
group_subjects([Clause|Clauses], Grouped) :-
    (   Clauses = [says(Again, More)|Rest],
        ( Clause = says(Subject, VPs) ; Clause = there(Subject), VPs = [] ),
        referent(Subject, X),
        referent(Again, X),
        Again = np(ref(_-known(_), _, _), _),
        \+ ( last(VPs, VP), open_vp(VP) )
    ->  append(VPs, More, All),
        group_subjects([says(Subject, All)|Rest], Grouped)
    ;   Grouped = [Clause|Others],
        group_subjects(Clauses, Others)
    ).

%!  open_vp(+VP) is semidet.
%!  open_np(+NP) is semidet.
%
%   The phrase ends in a relative clause, so no verb phrase may be joined to it.

open_vp(vp(_, Predicate)) :-
    ( Predicate = related(_, NP) ; Predicate = chain(_, [step(_, NP)]) ),
    open_np(NP).

open_np(np(_, Kind)) :-
    nonvar(Kind),
    Kind = new(_, _, _, _, that(_)).
