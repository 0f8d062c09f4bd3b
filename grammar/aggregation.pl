:- module(hybrid_aggregation, [aggregate_subjects/3, alternatives/2, open_vp/1, open_np/1]).
:- encoding(utf8).

/** <module> Subject grouping: clauses that follow one another share their subject */

:- use_module(library(apply)).
:- use_module(library(lists)).
:- use_module(qualities, [common_adjective/1]).
:- use_module(referring, [referent/2]).

%!  aggregate_subjects(+Context, +Separate, -Clauses) is det.
%
%   Clauses say what Separate do. The `explicit` style leaves them apart, and `plain`
%   also says "contains" only once.

aggregate_subjects(c(rule(Style, _, _, _), _, _, _), Separate, Clauses) :-
    (   alone(Separate, Clauses)
    ->  true
    ;   Style == explicit
    ->  Clauses = Separate
    ;   group_subjects(Separate, Grouped),
        ( Style == plain -> maplist(listed, Grouped, Clauses) ; Clauses = Grouped )
    ).

%   Alternatives with nothing beside them need no "either".
alone([either(Clause)|Others], [Clause|Others]) :-
    forall(member(Other, Others), Other = or(_)).
alone([says(NP, [either(_, VP)|VPs])], [says(NP, [VP|VPs])]).

group_subjects([], []).
group_subjects([Clause|Clauses], Grouped) :-
    (   Clauses = [says(Again, More)|Rest],
        ( Clause = says(Subject, VPs) ; Clause = there(Subject), VPs = [] ),
        referent(Subject, X),
        referent(Again, X),
        Again = np(ref(_-known(_), _, _), _),
        \+ ( last(VPs, VP), object_of(VP, NP), ends_in_relative(NP) ),
        % "Ice covers half of the image" is about all of the ice.
        \+ ( Clause = there(np(_, new(bare, _, _, _, _))), More = [vp(_, covers(_, _))|_] )
    ->  append(VPs, More, All),
        group_subjects([says(Subject, All)|Rest], Grouped)
    ;   Grouped = [Clause|Others],
        group_subjects(Clauses, Others)
    ).

listed(Clause, Listed) :-
    (   Clause = says(NP, [First|VPs])
    ->  foldl(without_verb, VPs, Short, First, _),
        Listed = says(NP, [First|Short])
    ;   Listed = Clause
    ).

without_verb(VP, Short, Previous, VP) :-
    (   bare_vp(Previous, Before),
        (   introduces(Before),
            ( introduces(VP) ; VP = either(inside, Inner), introduces(Inner) )
        ;   adjectives([Before, VP])
        )
    ->  Short = also(VP)
    ;   Short = VP
    ).

introduces(vp(yes, related(contain, NP))) :-
    NP \= np(_, the(_)).

adjectives(VPs) :-
    forall(member(VP, VPs), ( VP = vp(yes, adjective(Word)), common_adjective(Word) )).

bare_vp(Item, VP) :-
    (   ( Item = or(Inner) ; Item = also(Inner) ; Item = either(_, Inner) )
    ->  bare_vp(Inner, VP)
    ;   VP = Item
    ).

%!  alternatives(+Branches, -Clauses) is det.
%
%   Clauses say that one of Branches holds, each being a list of clauses.

alternatives(Branches, Clauses) :-
    (   Branches = [[says(Subject, _)]|_],
        Subject = np(ref(X-known(_), _, _), _),
        maplist(one_verb(X), Branches, [First|VPs])
    ->  (   ( adjectives([First|VPs]) ; maplist(has_one(_), [First|VPs]) )
        ->  maplist(verbless, VPs, Items),
            Clauses = [says(Subject, [either(inside, First)|Items])]
        ;   maplist(alternative, VPs, Items),
            Clauses = [says(Subject, [either(before, First)|Items])]
        )
    ;   maplist(one_clause, Branches, [First|Others]),
        maplist(alternative, Others, Items),
        Clauses = [either(First)|Items]
    ).

one_verb(X, [says(np(ref(X-known(_), _, _), _), [VP])], VP) :-
    VP = vp(_, _),
    \+ open_vp(VP).

has_one(Name, vp(yes, related(Name, np(_, new(Determiner, _, _, _, _))))) :-
    Determiner \== no.

verbless(VP, or(also(VP))).

alternative(Item, or(Item)).

one_clause(Clauses, Clause) :-
    (   Clauses = [Only],
        \+ Only = says(_, [_, _|_]),
        \+ ( Only = says(_, [VP]), open_vp(VP) ; Only = there(NP), open_np(NP) )
    ->  Clause = Only
    ;   Clause = group(Clauses)
    ).

%!  open_vp(+VP) is semidet.
%!  open_np(+NP) is semidet.
%
%   The phrase ends in one that is about its object, as "a cup on a plate" does.

open_vp(VP) :-
    object_of(VP, NP),
    open_np(NP).

open_np(np(_, new(_, _, _, _, Tail))) :-
    ( Tail = that(_) ; Tail = placed(_, _) ),
    !.

ends_in_relative(np(_, new(_, _, _, _, Tail))) :-
    ( Tail = placed(_, NP) -> ends_in_relative(NP) ; Tail = that(_) ).

object_of(Item, NP) :-
    bare_vp(Item, vp(_, Predicate)),
    (   ( Predicate = related(_, NP) ; Predicate = away(_, _, NP) )
    ->  true
    ;   Predicate = chain(_, [step(_, NP)])
    ).
