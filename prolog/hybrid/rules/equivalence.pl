:- module(hybrid_equivalence, [equivalent_programs/2]).
:- encoding(utf8).

/** <module> Whether two programs say the same

Two rules are equivalent when each body implies the other, which is tested by
mapping one's variables onto the other's objects (theta-subsumption), inside
negations and counts too. The test is sound, and it knows no geometry: it does not
see that "B is left of C" says the same as "C is right of B".
*/

:- use_module(library(apply)).
:- use_module(library(lists)).
:- use_module(library(occurs), [sub_term/2]).
:- use_module('../facts/ontology', [concept_rule/1, giving_head/2]).
:- use_module(scopes).

max_inferences(50_000_000).

%!  equivalent_programs(+Program1, +Program2) is semidet.
%
%   The rules pair off. Their order counts where it could break a tie between classes.

equivalent_programs(Program1, Program2) :-
    append(Program1, Program2, Both),
    defined_names(Both, Defined),
    outline(Program1, Statements1, Groups1),
    outline(Program2, Statements2, Groups2),
    Statements1 == Statements2,
    max_inferences(Limit),
    call_with_inference_limit(maplist(pair_off(Defined), Groups1, Groups2), Limit, Result),
    !,
    (   Result == inference_limit_exceeded
    ->  throw(hybrid_error("These rules have too many objects that are alike to be compared."))
    ;   true
    ).

outline(Program, Default-Facts, [Unordered|Runs]) :-
    ( memberchk(otherwise(Default), Program) -> true ; Default = other ),
    findall(Fact, fact(Program, Fact), All),
    sort(All, Facts),
    findall(Rule, (member(Rule, Program), Rule = rule(_, _)), Rules),
    partition(gives_no_class, Rules, Unordered, Ordered),
    runs(Ordered, Runs).

fact(Program, only(Class)) :-
    member(only(Class), Program).
fact(Program, ignore(What, For)) :-
    member(ignore(What, Classes), Program),
    ( memberchk(ignore(What, all), Program) -> For = all ; member(Class, Classes), For = [Class] ).

gives_no_class(Rule) :-
    ( concept_rule(Rule) -> true ; classes(Rule, []) ).

classes(rule(Heads, _), Classes) :-
    findall(Class, (member(Head:_, Heads), giving_head(Head, Class)), All),
    sort(All, Classes).

runs([], []).
runs([Rule|Rules], [[Rule|Run]|Runs]) :-
    classes(Rule, Classes),
    append(Run, Rest, Rules),
    \+ ( Rest = [Next|_], classes(Next, Classes) ),
    !,
    runs(Rest, Runs).

pair_off(_, [], []).
pair_off(Defined, [Rule|Rules], Others) :-
    select(Other, Others, Rest),
    (   Rule =@= Other
    ->  true
    ;   query(Rule, Query),
        query(Other, OtherQuery),
        subsumes(Query, OtherQuery, Defined),
        subsumes(OtherQuery, Query, Defined)
    ),
    !,
    pair_off(Defined, Rules, Rest).

%   A query is q(Variables, Plain, Nested), with Prolog variables. Nested holds
%   none(Query), any(Queries), more(V, Query, W, Query), and least, most and lined, each
%   with (N, V, Query).
query(Rule, Kind-Heads-Query) :-
    rule_core(Rule, core(Scene, Unsorted, Scope)),
    ( Scene == none -> Kind = concept ; Kind = class ),
    scope_query(Scope, [Scene-scene], Names, Query),
    maplist(head(Names), Unsorted, Named),
    sort(2, @>=, Named, Heads).

head(Names, Head0:Probability, Head:Float) :-
    renamed(Names, Head0, Head),
    Float is float(Probability).

scope_query(scope(Locals, Literals), Outer, Names, q(Variables, Plain, Nested)) :-
    foldl(local, Locals, Own, Outer, Names),
    foldl(literal_query(Names), Literals, Queries, []),
    foldl(merged, Queries, q(Own, [], []), q(Variables, Reversed, Nested)),
    reverse(Reversed, Plain).

local(Local, Kind-Variable, Names, [Local-Variable|Names]) :-
    functor(Local, Kind, 1).

merged(q(Vs1, Plain1, Nested1), q(Vs2, Plain2, Nested2), q(Vs, Plain, Nested)) :-
    append(Vs2, Vs1, Vs),
    append(Plain1, Plain2, Plain),
    append(Nested1, Nested2, Nested).

literal_query(Names, Literal) -->
    (   { Literal = not(scope([], [not(Scope)])) }
    ->  { scope_query(Scope, Names, _, Query) }, [Query]
    ;   { Literal = not(scope([], [count(V, Scope, Op, N)])), opposite_count(Op, N, Other, M) }
    ->  literal_query(Names, count(V, Scope, Other, M))
    ;   { Literal = not(scope(Locals, Literals)), selectchk(or(Scopes), Literals, Others) }
    ->  foldl(denied_branch(Locals, Others, Names), Scopes)
    ;   { Literal = or(Scopes) }
    ->  { maplist(branch_query(Names), Scopes, Queries) }, [q([], [], [any(Queries)])]
    ;   { Literal = in_line(V, Scope, N) }
    ->  at_least(N, V, Scope, Names), counted(lined, N, V, Scope, Names)
    ;   { Literal = more(V, Many, W, Few) }
    ->  { scope_query(Many, [V-X|Names], _, One), scope_query(Few, [W-Y|Names], _, Other) },
        at_least(1, V, Many, Names), [q([], [], [more(X, One, Y, Other)])]
    ;   { Literal =.. [measure|Arguments] }
    ->  % An integer would be taken for an object.
        { append(First, [N], Arguments), Float is float(N), append(First, [Float], Normal),
          Measure =.. [measure|Normal], renamed(Names, Measure, Plain)
        },
        [q([], [Plain], [])]
    ;   { Literal = not(Scope) }
    ->  { scope_query(Scope, Names, _, Query) }, [q([], [], [none(Query)])]
    ;   { Literal = count(V, Scope, Op, N) }
    ->  ( { Op == (=<) } -> [] ; at_least(N, V, Scope, Names) ),
        ( { Op == (>=) } -> [] ; at_most(N, V, Scope, Names) )
    ;   { renamed(Names, Literal, Plain) }, [q([], [Plain], [])]
    ).

branch_query(Names, Scope, Query) :-
    scope_query(Scope, Names, _, Query).

denied_branch(Outer, Others, Names, scope(Own, Branch)) -->
    { append(Outer, Own, Locals), append(Others, Branch, Literals) },
    literal_query(Names, not(scope(Locals, Literals))).

at_least(N, V, scope(Locals, Literals), Names) -->
    (   { N =:= 0 }
    ->  []
    ;   % Two witnesses are also one, which makes "and contains a wheel" redundant.
        { scope_query(scope([V|Locals], Literals), Names, _, One) }, [One],
        ( { N =:= 1 } -> [] ; counted(least, N, V, scope(Locals, Literals), Names) )
    ).

at_most(N, V, scope(Locals, Literals), Names) -->
    (   { N =:= 0 }
    ->  literal_query(Names, not(scope([V|Locals], Literals)))
    ;   counted(most, N, V, scope(Locals, Literals), Names)
    ).

counted(Bound, N, V, Scope, Names) -->
    { scope_query(Scope, [V-X|Names], _, Query), Count =.. [Bound, N, X, Query] },
    [q([], [], [Count])].

subsumes(Kind-Heads-Given, Kind-WantedHeads-Wanted, Defined) :-
    \+ \+ ( assume(Given, facts([], [], Defined), Facts),
            Heads = WantedHeads,
            follows(Wanted, Given, Facts)
          ).

implies(Given, Wanted, Outer) :-
    \+ \+ ( assume(Given, Outer, Facts), follows(Wanted, Given, Facts) ).

%   Wanted follows from what is given, or else from each of some alternatives in it.
follows(Wanted, Given, Facts) :-
    (   satisfy(Wanted, Given, Facts)
    ->  true
    ;   Given = q(_, _, Nested),
        selectchk(any(Branches), Nested, Others),
        forall(member(q(Variables, Plain, Own), Branches),
               ( append(Own, Others, All), implies(q(Variables, Plain, All), Wanted, Facts) ))
    ).

%   The variables become objects of their own, numbered on from those around them.
assume(q(Variables, Plain, _), facts(Objects0, Literals0, Defined),
       facts(Objects, Literals, Defined)) :-
    foldl(new_object, Variables, Objects0, Objects),
    append(Plain, Literals0, Literals).

new_object(Kind-Object, Objects, [Kind-Object|Objects]) :-
    length(Objects, Object).

satisfy(q(Variables, Plain, Nested), Given, Facts) :-
    Given = q(_, _, Known),
    twins(Given, Variables-Plain-Nested, Twins),
    map(Plain, Variables-Twins, Facts),
    Facts = facts(Objects, _, _),
    maplist(some_object(Objects, Nested), Variables),
    forall(member(Wanted, Nested),
           (   member(Held, Known),
               nested_implies(Held, Wanted, Facts)
           ;   Wanted = any(Branches),
               member(Branch, Branches),
               satisfy(Branch, q([], [], Known), Facts)
           )).

%   An object of which nothing is asked can be any one.
some_object(Objects, Nested, Kind-Variable) :-
    (   nonvar(Variable)
    ->  true
    ;   term_variables(Nested, Asked),
        member(Other, Asked),
        Other == Variable
    ->  member(Kind-Variable, Objects)
    ;   memberchk(Kind-Variable, Objects)
    ).

%   The literal with the fewest ways to hold goes first, which keeps the search narrow.
map(Literals, Symmetry, Facts) :-
    partition(ground, Literals, Settled, Open),
    forall(member(Literal, Settled), holds(Literal, Facts)),
    (   Open == []
    ->  true
    ;   once(( member(Test, [half_bound_relation, half_bound, no_inequality, nonvar]),
               include(Test, Open, [First|Others]) )),
        ( First = (_ \= _) -> Choices = [First] ; Choices = [First|Others] ),
        narrowest(Choices, Facts, none, Literal-Ways),
        member(Literal, Ways),
        in_turn(Symmetry),
        map(Open, Symmetry, Facts)
    ).

half_bound_relation(Literal) :-
    no_inequality(Literal),
    half_bound(Literal).

half_bound(Literal) :-
    ( Literal = relation(X, Y, _) ; Literal = (X \= Y) ),
    ( nonvar(X) ; nonvar(Y) ),
    !.

no_inequality(Literal) :-
    Literal \= (_ \= _).

%   Twins lists the groups of Given's objects that can be swapped at will. Using each
%   group in turn spares trying every order of, say, nine circles that are all distinct.
twins(q(Variables, Plain, Known), Wanted, Twins) :-
    findall(X, ( Variables = [_, _, _, _|_],
                 member(v-X, Variables),
                 \+ ( sub_term(Other, Wanted-Known), Other == X ) ),
            Objects),
    twin_groups(Objects, Plain, Twins).

twin_groups([], _, []).
twin_groups([X|Objects], Literals, [[X|Group]|Groups]) :-
    include(mentions(X), Literals, Own),
    partition(twin(X, Own, Literals), Objects, Group, Others),
    twin_groups(Others, Literals, Groups).

twin(X, Own, Literals, Y) :-
    forall(member(Literal, Own), swaps(X, Y, Literal, Literals)),
    forall(( member(Literal, Literals), mentions(Y, Literal) ), swaps(X, Y, Literal, Literals)).

mentions(X, Literal) :-
    arg(_, Literal, X),
    !.

swaps(X, Y, Literal, Literals) :-
    Literal =.. [Functor|Arguments],
    maplist(swapped(X, Y), Arguments, Others),
    Swapped =.. [Functor|Others],
    ( memberchk(Swapped, Literals) -> true ; Swapped = (A \= B), memberchk(B \= A, Literals) ).

swapped(X, Y, Old, New) :-
    ( Old == X -> New = Y ; Old == Y -> New = X ; New = Old ).

in_turn(Variables-Twins) :-
    \+ ( member(Group, Twins),
         nextto(Skipped, Taken, Group),
         taken(Taken, Variables),
         \+ taken(Skipped, Variables)
       ).

taken(Object, Variables) :-
    member(_-Value, Variables),
    Value == Object,
    !.

narrowest([], _, _-Best, Best).
narrowest([Literal|Literals], Facts, Best0, Best) :-
    findall(Literal, holds(Literal, Facts), Found),
    sort(Found, Ways),
    length(Ways, Count),
    (   Count =< 1
    ->  Best = Literal-Ways
    ;   Best0 = Fewest-_,
        Fewest =< Count
    ->  narrowest(Literals, Facts, Best0, Best)
    ;   narrowest(Literals, Facts, Count-(Literal-Ways), Best)
    ).

holds(X \= Y, facts(Objects, Literals, Defined)) :-
    !,
    member(v-X, Objects),
    member(v-Y, Objects),
    once(( memberchk(X \= Y, Literals)
         ; memberchk(Y \= X, Literals)
         ; implied_distinct(X, Y, Literals, Defined)
         )).
holds(X < Y, facts(_, Literals, _)) :-
    !,
    earlier(X, Y, Literals).
holds(within(X, Y, Seconds), facts(_, Literals, _)) :-
    !,
    member(within(X, Y, Held), Literals),
    Held =< Seconds.
holds(measure(X, Name, Op, N), facts(_, Literals, _)) :-
    !,
    member(measure(X, Name, Held, M), Literals),
    tighter(Held, M, Op, N).
holds(measure(X, Y, Name, Op, N), facts(_, Literals, _)) :-
    !,
    member(measure(One, Other, Name, Held, M), Literals),
    ( X-Y = One-Other ; X-Y = Other-One ),
    tighter(Held, M, Op, N).
holds(Literal, facts(_, Literals, _)) :-
    member(Literal, Literals).
holds(relation(X, Y, Name), facts(_, Literals, _)) :-
    ( Name = same(_) ; Name = different(_) ),
    member(relation(Y, X, Name), Literals).
holds(relation(X, Y, Name), facts(_, Literals, Defined)) :-
    ( Name = same(Attribute) ; Name = different(Attribute) ),
    only_value(Attribute, X, One, Literals, Defined),
    only_value(Attribute, Y, Other, Literals, Defined),
    ( Name = same(_) -> One == Other ; One \== Other ).

%   Every number that is Held than M is Op than N.
tighter(Held, M, Op, N) :-
    (   M =:= N
    ->  memberchk(Held-Op, [Op-Op, (<)-(=<), (>)-(>=)])
    ;   ( M > N -> Side = [>, >=] ; Side = [<, =<] ),
        subset([Held, Op], Side)
    ).

earlier(X, Y, Literals) :-
    select(X < Next, Literals, Others),
    ( Y = Next ; earlier(Next, Y, Others) ).

only_value(type, X, Type, Literals, Defined) :-
    member(type(X, Type), Literals),
    \+ memberchk(type(Type), Defined).
only_value(colour, X, Colour, Literals, _) :-
    member(property(X, Colour, colour), Literals).

nested_implies(none(Given), none(Wanted), Facts) :-
    implies(Wanted, Given, Facts).
nested_implies(least(N, X, Given), least(M, X, Wanted), Facts) :-
    N >= M,
    assume(q([v-X], [], []), Facts, Inside),
    implies(Given, Wanted, Inside).
nested_implies(lined(N, X, Given), lined(M, X, Wanted), Facts) :-
    nested_implies(least(N, X, Given), least(M, X, Wanted), Facts).
nested_implies(more(X, Many, Y, Few), more(X, Also, Y, Other), Facts) :-
    \+ \+ nested_implies(least(1, X, Many), least(1, X, Also), Facts),
    nested_implies(most(1, Y, Few), most(1, Y, Other), Facts).
nested_implies(any(Branches), any(Wanted), Facts) :-
    forall(member(Branch, Branches), implies(Branch, q([], [], [any(Wanted)]), Facts)).
nested_implies(most(N, X, Given), most(M, X, Wanted), Facts) :-
    N =< M,
    assume(q([v-X], [], []), Facts, Inside),
    implies(Wanted, Given, Inside).
nested_implies(none(Given), most(_, X, q(Variables, Plain, Nested)), Facts) :-
    implies(q([v-X|Variables], Plain, Nested), Given, Facts).
