:- module(hybrid_nesting, [nested//4, tree/7, placeable/1, affirmed/2]).
:- encoding(utf8).

/** <module> Negations, counts and alternatives as clauses

What they introduce cannot be referred to afterwards. See ordering.pl for Known and Context.
*/

:- use_module(library(apply)).
:- use_module(library(lists)).
:- use_module('../prolog/hybrid/rules/scopes').
:- use_module(aggregation).
:- use_module(contents, [image_contents//5]).
:- use_module(lexicon, [place_words/3, relation_words/3]).
:- use_module(ordering).
:- use_module(referring).

%!  affirmed(+Scope0, -Scope) is det.
%
%   Scope means what Scope0 does, and denies no negation, count or alternatives as a whole.

affirmed(scope(Locals0, Literals0), scope(Locals, Literals)) :-
    foldl(affirm, Literals0, Locals0-[], Locals-Reversed),
    reverse(Reversed, Repeated),
    list_to_set(Repeated, Literals).

affirm(Literal, Locals0-Literals0, State) :-
    (   Literal = not(scope([], [Denied])),
        denial(Denied, scope(Own, Instead))
    ->  append(Locals0, Own, Locals),
        foldl(affirm, Instead, Locals-Literals0, State)
    ;   nesting(Literal, Form, Inners0)
    ->  maplist(affirmed_inner, Inners0, Inners),
        once(nesting(Affirmed, Form, Inners)),
        State = Locals0-[Affirmed|Literals0]
    ;   State = Locals0-[Literal|Literals0]
    ).

affirmed_inner(Counted-Scope0, Counted-Scope) :-
    affirmed(Scope0, Scope).

denial(not(Scope), Scope).
denial(count(V, Scope, Op, N), scope([], [count(V, Scope, Other, M)])) :-
    opposite_count(Op, N, Other, M).
denial(or(Scopes), scope([], Negations)) :-
    findall(not(Scope), member(Scope, Scopes), Negations).

%!  nested(+Holder, +Context, +Literal, -Clauses)// is semidet.
%
%   Holder is the scene's entity, first(Entity) before its introduction, or `none`.

nested(Holder, Outer, or(Scopes), Clauses, Known, Known) :-
    !,
    maplist(branch_clauses(Holder, Outer, Known), Scopes, Branches),
    alternatives(Branches, Clauses).
nested(Holder, Outer, Literal, [Clause], Known, Known) :-
    Literal = more(X, _, Y, _),
    !,
    findall(Scope, nested_scope(Literal, Scope), Scopes),
    maplist(compared(Outer, Known), [X, Y], Scopes, [Many, Few]),
    held_clause(Holder, yes, more(Many, Few), Known, Clause).
nested(Holder, Outer, Literal, [Clause], Known, Known) :-
    nested_scope(Literal, Scope),
    opened(Scope, Outer, Context, Parts, Literals),
    once(nested_clause(Literal, Parts, Literals, Holder, Context, Clause, Known)).

opened(Scope, Outer, Context, Parts, Literals) :-
    enter(Scope, Outer, Context, Literals),
    Scope = scope(Locals, _),
    include(is_part, Locals, Parts).

is_part(v(_)).

branch_clauses(Holder, Outer, Known, Scope, Clauses) :-
    opened(Scope, Outer, Context, Parts, Literals),
    (   Context = c(rule(plain, _, _, _), _, _, _),
        member(entity(X, Noun, _, _), Known),
        Noun \= whole(_),
        said_of(X, singular, outer, Context, [VP], Literals-Known, []-Final),
        all_known(Parts, Final)
    ->  known(X, Known, Subject),
        Separate = [says(Subject, [VP])]
    ;   Holder == none
    ->  once(freely(Parts, Literals, Context, Separate, Known, _))
    ;   once(image_contents(Parts, Literals, Holder, Context, Separate, Known, _))
    ),
    aggregate_subjects(Context, Separate, Clauses).

compared(Outer, Known, X, Scope, NP) :-
    opened(Scope, Outer, Context, Parts, Literals),
    (   Parts-Literals == [X]-[]
    ->  introduce(X, compared, Context, NP, none, Known, _)
    ;   such_that(X, compared, Parts, Literals, Context, NP, Known)
    ).

such_that(X, Determiner, Parts, Literals, Context, NP, Known) :-
    introduce(X, Determiner, Context, NP, such(Clauses), Known, Inside),
    freely(Parts, Literals, Context, Separate, Inside, _),
    aggregate_subjects(Context, Separate, Clauses).

%   From the plainest wording to the one with brackets, which can say anything.
nested_clause(Nested, Parts, Literals, _, Context, says(Subject, [VP]), Known) :-
    nested_vp(Nested, Parts, Literals, X, singular, outer, Context, VP, Known),
    known(X, Known, Subject).
nested_clause(not(_), [], [Share], _, Context, share(no, Op, N, Noun), Known) :-
    Share = measure(_, share(_), _, _),
    literal_clause(Context, Share, share(yes, Op, N, Noun), Known, _).
nested_clause(not(_), [X], [not(Scope)], _, Outer, says(Subject, [VP]), Known) :-
    Outer = c(rule(plain, _, _, _), _, _, _),
    introduce(X, every, Outer, Subject, none, Known, Inside),
    opened(Scope, Outer, Context, Parts, Literals),
    said_of(X, singular, outer, Context, [VP], Literals-Inside, []-Final),
    VP = vp(yes, _),
    all_known(Parts, Final).
nested_clause(Nested, Parts, Literals, Holder, Context, Clause, Known) :-
    % "Contains no cup on a plate" goes on with the scene's verb.
    Context = c(rule(plain, _, _, _), _, _, _),
    Holder \== none,
    forall(( member(Literal, Literals), plain_part(Literal, X) ), memberchk(X, Parts)),
    held_tree(Nested, Parts, Literals, Holder, Context, Clause, Known).
nested_clause(Nested, Parts, Literals, Holder, Context, says(Subject, [VP]), Known) :-
    Holder \= first(_),
    root(Nested, Parts, X, _, Determiner, Number),
    introduce(X, Determiner, Context, Subject, none, Known, Inside),
    said_of(X, Number, outer, Context, [VP], Literals-Inside, []-Final),
    all_known(Parts, Final).
nested_clause(Nested, Parts, Literals, Holder, Context, Clause, Known) :-
    held_tree(Nested, Parts, Literals, Holder, Context, Clause, Known).
nested_clause(not(_), Parts, Literals, _, Context, denied(Clauses), Known) :-
    freely(Parts, Literals, Context, Separate, Known, _),
    aggregate_subjects(Context, Separate, Clauses).
nested_clause(Count, Parts, Literals, Holder, Context, Clause, Known) :-
    nesting(Count, _, [[X]-_]),
    held(Holder, Count, Context, Known, Determiner, NP, Clause),
    such_that(X, Determiner, Parts, Literals, Context, NP, Known).

plain_part(Literal, X) :-
    \+ is_nested(Literal),
    literal_variables(Literal, Variables),
    member(X, Variables).

held_tree(Nested, Parts, Literals, Holder, Context, Clause, Known) :-
    root(Nested, Parts, X, _, _, _),
    held(Holder, Nested, Context, Known, Determiner, NP, Clause),
    tree(X, Determiner, outer, Context, NP, Literals-Known, []-Final),
    all_known(Parts, Final).

%   X can head the phrase: "does not contain a wheel", "no wheel", "at least two wheels".
root(not(_), Parts, X, no-a, no, singular) :-
    member(X, Parts).
root(count(X, _, Op, N), _, X, yes-count(Op, N), count(Op, N), Number) :-
    determiner_number(count(Op, N), Number).
root(in_line(X, _, N), _, X, yes-line(N), line(N), plural).

held(Holder, Nested, c(rule(Style, _, _, _), _, _, _), Known, Determiner, NP, Clause) :-
    once(root(Nested, [_], _, AsObject, AsSubject, _)),
    (   ( Holder == none ; Style == plain )
    ->  Polarity-Determiner = yes-AsSubject
    ;   Polarity-Determiner = AsObject
    ),
    held_clause(Holder, Polarity, NP, Known, Clause).

held_clause(Holder, Polarity, NP, Known, Clause) :-
    (   ( Holder = first(entity(Scene, _, _, _)) ; Holder = entity(Scene, _, _, _) )
    ->  known(Scene, Known, Subject),
        Clause = says(Subject, [vp(Polarity, related(contain, NP))])
    ;   Clause = there(NP)
    ).

all_known(Parts, Known) :-
    forall(member(X, Parts), is_known(X, Known, _)).

%   The whole of a negation or count, as a verb phrase about X from outside it.
nested_vp(not(_), [], [Literal], X, Number, _, Context, vp(no, Predicate), Known) :-
    \+ is_nested(Literal),
    \+ Literal = relation(_, _, chain([_, _|_], _)),
    agrees(Number, Literal),
    arg(1, Literal, X),
    predicate(Literal, mention, Context, Predicate, Known, _).
nested_vp(Nested, Parts, Literals, X, Number, Depth, Context, vp(Polarity, Predicate), Known) :-
    root(Nested, Parts, Y, Polarity-Determiner, _, _),
    select(relation(X, Y, Name), Literals, Others),
    is_known(X, Known, _),
    Name \= chain([_, _|_], _),
    agrees(Number, relation(X, Y, Name)),
    predicate(relation(X, Y, Name), branch(Determiner, Depth, Others, []), Context, Predicate,
              Known, Final),
    all_known(Parts, Final).

%   The table of states has no plural verbs.
agrees(Number, Literal) :-
    \+ ( Number == plural, Literal = relation(_, _, chain(_, _)) ).

branch(Determiner, Depth, Literals0, Literals, Y, Context, NP, Known0, Known) :-
    (   is_known(Y, Known0, _)
    ->  known(Y, Known0, NP),
        Literals-Known = Literals0-Known0
    ;   tree(Y, Determiner, Depth, Context, NP, Literals0-Known0, Literals-Known)
    ).

%!  tree(+X, +Determiner, +Depth, +Context, -NP, +Unsaid:pair, -Rest) is semidet.
%
%   NP introduces X, with all that Unsaid says of it as relative clauses. Unsaid and Rest
%   are each Literals-Known.

tree(X, Determiner, Depth, Context, NP, Literals-Known, Final) :-
    introduce(X, Determiner, Context, NP, Tail, Known, Inside),
    determiner_number(Determiner, Number),
    said_of(X, Number, inner, Context, VPs, Literals-Inside, Final),
    (   VPs == []
    ->  Tail = none
    ;   Context = c(rule(Style, _, _, _), _, _, _),
        (   Style == plain, VPs = [vp(yes, related(Name, Object))], placeable(Name)
        ->  Tail = placed(Name, Object)
        ;   Tail = that(VPs)
        ),
        ( Determiner-Depth == a-outer -> true ; NP = np(_, new(_, _, _, [], _)) ),
        ( Depth == outer -> true ; VPs = [_] )
    ).

%!  placeable(+Relation) is semidet.
%
%   Relation can follow a noun with no verb.

placeable(Name) :-
    ( place_words(Name, usual, _) -> true ; relation_words(Name, usual, _) -> true ).

said_of(X, Number, Depth, Context, VPs, Literals0-Known0, Final) :-
    (   select(Literal, Literals0, Literals1),
        literal_vp(Literal, X, Number, Depth, Context, VP, Literals1-Known0, State),
        % Nothing can follow an open phrase, so it waits until it is the last.
        \+ ( open_vp(VP), State = [_|_]-_ )
    ->  VPs = [VP|More],
        (   open_vp(VP)
        ->  More = [],
            Final = State
        ;   said_of(X, Number, Depth, Context, More, State, Final)
        )
    ;   VPs = [],
        Final = Literals0-Known0
    ).

literal_vp(Literal, X, Number, Depth, Outer, VP, Literals0-Known0, Literals-Known) :-
    (   is_nested(Literal)
    ->  free_variables(Literal, Free),
        memberchk(X, Free),
        once(nested_scope(Literal, Scope)),
        forall(member(Y, Free), ( memberchk(Y, Known0) ; is_known(Y, Known0, _) )),
        opened(Scope, Outer, Context, Parts, Inner),
        nested_vp(Literal, Parts, Inner, X, Number, Depth, Context, VP, Known0),
        Literals-Known = Literals0-Known0
    ;   arg(1, Literal, X),
        agrees(Number, Literal),
        VP = vp(yes, Predicate),
        predicate(Literal, branch(a, Depth, Literals0, Literals), Outer, Predicate, Known0, Known),
        ignore(Literals = Literals0),
        \+ ( Predicate = chain(_, [step(_, Object), _|_]), open_np(Object) )
    ).
