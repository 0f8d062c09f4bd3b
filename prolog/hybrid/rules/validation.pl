:- module(hybrid_validation, [normal_statement/2, check_program/1]).
:- encoding(utf8).

/** <module> Which rules and programs mean something

Both predicates throw problem(Place, Problem), which messages.pl puts into words.
*/

:- use_module(library(apply)).
:- use_module(library(lists)).
:- use_module('../facts/ontology',
              [scene_variable/2, class_rule/1, concept_rule/1, bound_head/3, body_literal/3]).
:- use_module(scopes).

max_literals(5000).
max_depth(8).

%!  normal_statement(+Statement, -Normal) is det.
%
%   Normal is the valid rule Statement in the normal form of core_rule/2.
%
%   @throws problem(none, Problem)

normal_statement(otherwise(Class), otherwise(Class)).
normal_statement(closing, closing).
normal_statement(only(Class), only(Class)).
normal_statement(ignore(What, Classes), ignore(What, Distinct)) :-
    ( Classes == all -> Distinct = all ; list_to_set(Classes, Distinct) ).
normal_statement(rule(Heads, Body), Normal) :-
    Rule = rule(Heads, Body),
    refuse(rule_problem(Rule)),
    rule_core(Rule, Core),
    Core = core(Scene, _, Scope),
    refuse(scope_problem(Scope, [], 0)),
    refuse(whole_problem(Scene, Scope)),
    core_rule(Core, Normal).

refuse(Search) :-
    ( call(Search, Problem) -> throw(problem(none, Problem)) ; true ).

rule_problem(rule(_, Body), too_long(Limit, conditions)) :-
    max_literals(Limit),
    findall(x, body_literal(Body, _, _), All),
    length(All, Count),
    Count > Limit.
rule_problem(rule(Heads, _), probability(P)) :-
    member(_:P, Heads),
    \+ ( P >= 0, P =< 1 ).
rule_problem(rule(Heads, _), probability_sum(Sum)) :-
    findall(P, member(_:P, Heads), Probabilities),
    sum_list(Probabilities, Sum),
    Sum > 1 + 1.0e-9.
rule_problem(rule(Heads, Body), Problem) :-
    \+ scene_variable(rule(Heads, Body), _),
    member(Head, Heads),
    (   scene_variable(rule([Head], Body), _)
    ->  Problem = mixed_heads
    ;   Head = veto(_, _):_,
        Problem = veto_of_part
    ).
rule_problem(rule(Heads, Body), timeless_bound) :-
    member(Head:_, Heads),
    bound_head(Head, _, _),
    \+ ( Heads = [_], class_rule(rule(Heads, Body)),
         body_literal(Body, positive, relation(_, _, chain(_, _))) ).
rule_problem(rule(Heads, Body), time_as_object) :-
    body_literal(Body, _, relation(_, _, chain(_, Time))),
    (   counted(Body, X)
    ;   ( member(Literal:_, Heads) ; body_literal(Body, _, Literal) ),
        Literal \= (_ < _),
        Literal \= within(_, _, _),
        (   arg(1, Literal, X)
        ;   Literal = relation(_, X, _)
        ;   Literal = (_ \= X)
        ;   Literal = measure(_, X, _, _, _)
        )
    ),
    X == Time.
rule_problem(rule(Heads, Body), counted_outside) :-
    Heads = [Head:_|_],
    arg(1, Head, X),
    counted(Body, V),
    V == X.

counted(Body, V) :-
    member(Literal, Body),
    nesting(Literal, _, Inners),
    member(Counted-Inner, Inners),
    ( Counted = [V] ; counted(Inner, V) ).

whole_problem(Scene, Scope, quality_of_part) :-
    core_literal(Scope, Literal),
    ( Literal = quality(X, _, _) ; Literal = measure(X, share(_), _, _) ),
    X \== Scene.

scope_problem(_, _, Depth, too_deep(Limit)) :-
    max_depth(Limit),
    Depth > Limit.
scope_problem(scope(Locals, Literals), _, _, time_unbound) :-
    member(t(N), Locals),
    \+ memberchk(relation(_, _, chain(_, t(N))), Literals).
scope_problem(scope(Locals, Literals), Outer, Depth, Problem) :-
    append(Locals, Outer, Visible),
    member(Literal, Literals),
    (   literal_problem(Literal, Visible, Problem)
    ;   nested_scope(Literal, Scope),
        Deeper is Depth + 1,
        scope_problem(Scope, Visible, Deeper, Problem)
    ).

literal_problem(X \= X, _, self_inequality).
literal_problem(X < Y, _, time_unbound) :-
    ( X = v(_) ; Y = v(_) ).
literal_problem(within(X, Y, _), _, time_unbound) :-
    ( X = v(_) ; Y = v(_) ).
literal_problem(not(scope([], [])), _, empty_negation).
literal_problem(count(_, _, _, N), _, negative_count) :-
    N < 0.
literal_problem(or(Scopes), _, empty_alternative) :-
    memberchk(scope([], []), Scopes).
literal_problem(in_line(_, _, N), _, short_line) :-
    N < 3.
literal_problem(measure(_, Measure, _, N), _, share_range(N)) :-
    ( Measure == share ; Measure = share(_) ),
    \+ ( N >= 0, N =< 1 ).
literal_problem(Literal, Visible, counted_outside) :-
    nesting(Literal, _, Inners),
    member([V]-_, Inners),
    memberchk(V, Visible).

%!  check_program(+Program) is det.
%
%   Program's statements make sense together.
%
%   @throws problem(statement(Index), Problem), Index counting from 0

check_program(Program) :-
    (   memberchk(otherwise(First), Program),
        nth0(Index, Program, otherwise(Second)),
        Second \== First
    ->  throw(problem(statement(Index), second_otherwise(First)))
    ;   findall(Edge, dependency(Program, Edge), Edges),
        member(uses(Defined, Used, negative, Index), Edges),
        route([[Used]], [Used], Defined, Edges, Route)
    ->  reverse(Route, Forward),
        maplist(arg(1), [Defined|Forward], Names),
        throw(problem(statement(Index), cycle(Names)))
    ;   true
    ).

dependency(Program, uses(Defined, Used, Sign, Index)) :-
    nth0(Index, Program, Rule),
    concept_rule(Rule),
    Rule = rule(Heads, Body),
    member(Head:_, Heads),
    concept(Head, Defined),
    body_literal(Body, Sign, Literal),
    concept(Literal, Used).

concept(type(_, Name), type(Name)).
concept(relation(_, _, Name), relation(Name)) :-
    atom(Name).

%   Breadth first, so the cycle that is named is a shortest one.
route([[Last|Path]|Queue], Seen, Goal, Edges, Route) :-
    (   Last == Goal
    ->  Route = [Last|Path]
    ;   findall(Next, (member(uses(Last, Next, _, _), Edges), \+ memberchk(Next, Seen)), Found),
        sort(Found, New),
        findall([Next, Last|Path], member(Next, New), Longer),
        append(Queue, Longer, Later),
        append(New, Seen, Visited),
        route(Later, Visited, Goal, Edges, Route)
    ).
