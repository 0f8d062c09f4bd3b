:- module(hybrid_scopes,
          [ rule_core/2,
            rule_items/2,
            core_rule/2,
            nesting/3,
            is_nested/1,
            nested_scope/2,
            literal_variables/2,
            free_variables/2,
            core_literal/2,
            renamed/3,
            defined_names/2,
            opposite_count/4,
            implied_distinct/4
          ]).
:- encoding(utf8).

/** <module> Rules with their scopes made explicit

The core of a rule is the ground term core(Scene, Heads, scope(Locals, Literals)).
An object is v(N) and a time t(N), N being the variable's position in the rule.
Scene is `none` in a concept rule. A negation is not(Scope), and every other literal
of nesting/3 has a scope for each of its bodies. What only introduces a variable,
object/1 and the scene's `contain`, is left out: Locals lists the variables that a
scope introduces.
*/

:- use_module(library(apply)).
:- use_module(library(lists)).
:- use_module(library(pairs), [pairs_values/2]).
:- use_module('../facts/ontology', [scene_variable/2, concept_rule/1]).
:- use_module('../../../grammar/lexicon', [place_words/3, relation_words/3]).
:- use_module('../../../grammar/seconds', [binary_state/1]).

%!  rule_core(+Rule, -Core) is det.

rule_core(Rule, core(Scene, Heads, Scope)) :-
    numbered(Rule, Scene, rule(Heads, Body)),
    findall(X, (member(Head:_, Heads), literal_variables(Head, Xs), member(X, Xs)), Concluded),
    body_scope(Body, Concluded, Scene, [Scene], Scope).

%!  rule_items(+Rule, -Items) is det.
%
%   Items has the core literal for each literal of Rule's body: object(X) where it
%   only introduces the part X, and `none` where it is only about the scene.

rule_items(Rule, Items) :-
    rule_core(Rule, core(_, _, scope(Locals, _))),
    numbered(Rule, Scene, rule(_, Body)),
    maplist(item(Scene, [Scene|Locals]), Body, Items).

item(Scene, Visible, Literal, Item) :-
    (   scoped_literal(Scene, Visible, Literal, Scoped)
    ->  Item = Scoped
    ;   literal_variables(Literal, Variables),
        member(X, Variables),
        X \== Scene
    ->  Item = object(X)
    ;   Item = none
    ).

numbered(Rule0, Scene, Rule) :-
    copy_term(Rule0, Rule),
    Rule = rule(_, Body),
    ( scene_variable(Rule, Scene) -> true ; Scene = none ),
    term_variables(Rule, Variables),
    mark_times(Body),
    foldl(number_variable, Variables, 0, _).

mark_times([]).
mark_times([Literal|Literals]) :-
    (   Literal = relation(_, _, chain(_, Time))
    ->  Time = t(_)
    ;   nesting(Literal, _, Inners)
    ->  pairs_values(Inners, Bodies),
        maplist(mark_times, Bodies)
    ;   true
    ),
    mark_times(Literals).

number_variable(Variable, N, Next) :-
    ( var(Variable) -> Variable = v(N) ; Variable = t(N) ),
    Next is N + 1.

body_scope(Body, Also, Scene, Outer, scope(Locals, Literals)) :-
    maplist(literal_variables, Body, Lists),
    append(Lists, Direct),
    append(Direct, Also, All),
    list_to_set(All, Variables),
    subtract(Variables, Outer, Locals),
    append(Locals, Outer, Visible),
    convlist(scoped_literal(Scene, Visible), Body, Repeated),
    list_to_set(Repeated, Literals).

scoped_literal(Scene, Visible, Literal, Scoped) :-
    (   nesting(Literal, Form, Bodies)
    ->  maplist(inner_scope(Scene, Visible), Bodies, Scopes),
        ( Form == (\+) -> Scopes = [_-Scope], Scoped = not(Scope) ; rebuilt(Form, Scopes, Scoped) )
    ;   Literal \= object(_),
        (   ( Literal = quality(_, _, _) ; Literal = measure(_, _, _, _) )
        ->  true
        ;   literal_variables(Literal, Variables),
            \+ memberchk(Scene, Variables)
        ),
        Scoped = Literal
    ).

inner_scope(Scene, Outer, Counted-Body, Counted-Scope) :-
    append(Counted, Outer, Visible),
    body_scope(Body, [], Scene, Visible, Scope).

%!  nesting(?Literal, ?Form, ?Inners) is semidet.
%
%   Literal, of a rule or of a core, holds bodies of its own. Each of Inners is
%   Counted-Body, Counted being [] or the variable that is counted there, and Form is
%   the rest of Literal. Give Literal, or else Form and Inners.

nesting(\+ Body, \+, [[]-Body]).
nesting(not(Body), not, [[]-Body]).
nesting(count(V, Body, Op, N), count(Op, N), [[V]-Body]).
nesting(in_line(V, Body, N), in_line(N), [[V]-Body]).
nesting(more(V, Many, W, Few), more, [[V]-Many, [W]-Few]).
nesting(or(Bodies), or, Inners) :-
    maplist(uncounted, Bodies, Inners).

uncounted(Body, []-Body).

rebuilt(Form, Inners, Literal) :-
    once(nesting(Literal, Form, Inners)).

%!  is_nested(+Literal) is semidet.

is_nested(Literal) :-
    nesting(Literal, _, _).

%!  literal_variables(+Literal, -Variables) is det.
%
%   Variables are those of a plain literal or a head; a nested literal has none.

literal_variables(object(X), [X]).
literal_variables(type(X, _), [X]).
literal_variables(veto(X, _), [X]).
literal_variables(starts(X, _), [X]).
literal_variables(ends(X, _), [X]).
literal_variables(property(X, _, _), [X]).
literal_variables(quality(X, _, _), [X]).
literal_variables(measure(X, _, _, _), [X]).
literal_variables(measure(X, Y, _, _, _), [X, Y]).
literal_variables(relation(X, Y, Name), [X, Y|Times]) :-
    ( Name = chain(_, Time) -> Times = [Time] ; Times = [] ).
literal_variables(X \= Y, [X, Y]).
literal_variables(X < Y, [X, Y]).
literal_variables(within(X, Y, _), [X, Y]).
literal_variables(\+ _, []).
literal_variables(not(_), []).
literal_variables(or(_), []).
literal_variables(count(_, _, _, _), []).
literal_variables(in_line(_, _, _), []).
literal_variables(more(_, _, _, _), []).

%!  nested_scope(+Literal, -Scope) is nondet.
%
%   Scope is inside the core literal Literal, a counted variable first among its locals.

nested_scope(Literal, scope(All, Literals)) :-
    nesting(Literal, _, Inners),
    member(Counted-scope(Locals, Literals), Inners),
    append(Counted, Locals, All).

%!  free_variables(+Literal, -Variables) is det.
%
%   Variables are those that a core literal takes from the scopes around it.

free_variables(Literal, Variables) :-
    (   is_nested(Literal)
    ->  findall(X,
                ( nested_scope(Literal, scope(Locals, Literals)),
                  member(Inner, Literals),
                  free_variables(Inner, Free),
                  member(X, Free),
                  \+ memberchk(X, Locals)
                ),
                All),
        list_to_set(All, Variables)
    ;   literal_variables(Literal, Variables)
    ).

%!  core_literal(+Scope, -Literal) is nondet.
%
%   Literal is in Scope at any depth.

core_literal(scope(_, Literals), Literal) :-
    member(Item, Literals),
    (   Literal = Item
    ;   nested_scope(Item, Scope),
        core_literal(Scope, Literal)
    ).

%!  core_rule(+Core, -Rule) is det.
%
%   Rule is in the normal form: each part is introduced and described in turn, the
%   other literals follow, and no two scopes share a local variable.

core_rule(core(Scene, Heads0, Scope), rule(Heads, Body)) :-
    scope_body(Scope, Scene, [Scene-A], Names, Literals),
    maplist(renamed_head(Names), Heads0, Heads),
    ( Scene == none -> Body = Literals ; Body = [object(A)|Literals] ).

renamed_head(Names, Head0:Probability, Head:Probability) :-
    renamed(Names, Head0, Head).

scope_body(scope(Locals, Literals), Scene, Outer, Names, Body) :-
    foldl(fresh, Locals, Outer, Names),
    introductions(Locals, Scene, Literals, Ordered),
    maplist(body_item(Scene, Names), Ordered, Body).

fresh(Local, Names, [Local-_|Names]).

introductions([], _, Literals, Literals).
introductions([X|Xs], Scene, Literals, Ordered) :-
    partition(describes(X), Literals, Own, Others),
    (   X = t(_)
    ->  Described = []
    ;   Scene \== none
    ->  Described = [relation(Scene, X, contain)|Own]
    ;   Own == []
    ->  Described = [object(X)]
    ;   Described = Own
    ),
    append(Described, Rest, Ordered),
    introductions(Xs, Scene, Others, Rest).

describes(X, type(X, _)).
describes(X, property(X, _, _)).

body_item(Scene, Names, Literal, Item) :-
    (   nesting(Literal, Form, Scopes)
    ->  maplist(inner_body(Scene, Names), Scopes, Bodies),
        ( Form == not -> Bodies = [_-Body], Item = (\+ Body) ; rebuilt(Form, Bodies, Item) )
    ;   renamed(Names, Literal, Item)
    ).

inner_body(Scene, Outer, Counted-scope(Locals, Literals), Renamed-Body) :-
    append(Counted, Locals, All),
    scope_body(scope(All, Literals), Scene, Outer, Names, Body),
    renamed(Names, Counted, Renamed).

%!  renamed(+Names, +Term0, -Term) is det.
%
%   Term is the plain literal or head Term0 with each variable's value in the pairs Names.

renamed(Names, Term0, Term) :-
    (   atomic(Term0)
    ->  Term = Term0
    ;   ( Term0 = v(_) ; Term0 = t(_) )
    ->  memberchk(Term0-Term, Names)
    ;   Term0 =.. [Functor|Arguments0],
        maplist(renamed(Names), Arguments0, Arguments),
        Term =.. [Functor|Arguments]
    ).

%!  defined_names(+Program, -Defined) is det.
%
%   Defined holds type(Name) and relation(Name) for what Program's concept rules give.

defined_names(Program, Defined) :-
    findall(Name,
            ( member(Rule, Program),
              concept_rule(Rule),
              Rule = rule(Heads, _),
              member(Head:_, Heads),
              ( Head = type(_, Type), Name = type(Type)
              ; Head = relation(_, _, Relation), Name = relation(Relation)
              )
            ),
            Names),
    sort(Names, Defined).

%!  opposite_count(+Op, +N, -Other, -M) is semidet.
%
%   A count that is not Op than N is Other than M.

opposite_count(>=, N, =<, M) :- N > 0, M is N - 1.
opposite_count(=<, N, >=, M) :- M is N + 1.
opposite_count(=:=, 0, >=, 1).

%!  implied_distinct(+X, +Y, +Literals, +Defined) is semidet.
%
%   Literals make X and Y two objects, without an inequality. A defined type does
%   not, as one object can be both a triangle and a roof. Nor does `contain`, or a
%   relation of a file's own, which it can state between an object and itself.

implied_distinct(X, Y, Literals, Defined) :-
    X \== Y,
    (   member(type(X, One), Literals),
        \+ memberchk(type(One), Defined),
        member(type(Y, Other), Literals),
        One \== Other,
        \+ memberchk(type(Other), Defined)
    ;   member(property(X, One, colour), Literals),
        member(property(Y, Other, colour), Literals),
        One \== Other
    ;   ( member(relation(X, Y, Name), Literals) ; member(relation(Y, X, Name), Literals) ),
        irreflexive(Name),
        \+ memberchk(relation(Name), Defined)
    ),
    !.

irreflexive(different(_)).
irreflexive(chain([State|_], _)) :-
    binary_state(State).
irreflexive(Name) :-
    ( place_words(Name, usual, _) ; relation_words(Name, usual, _) ).
