:- module(hybrid_lpad, [clause_statements/2]).
:- encoding(utf8).

/** <module> LPAD clauses to statements

Clauses are data here: none is ever called or asserted.
*/

:- use_module(library(apply)).
:- use_module(library(lists)).
:- use_module(library(occurs), [sub_var/2]).
:- use_module('../facts/ontology', [body_literal/3]).
:- use_module('../rules/scopes', [nesting/3, is_nested/1]).
:- use_module('../../../grammar/qualities', [ignorable_quality/1]).

%!  clause_statements(+Clause, -Statements) is det.
%
%   Statements holds the rule that Clause writes, not yet in normal form. It is [] for
%   the directives that frame a cplint program.
%
%   @throws problem(none, Problem)

clause_statements(Clause0, Statements) :-
    copy_term(Clause0, Clause),
    (   var(Clause)
    ->  refuse(bad_head, Clause)
    ;   Clause = (:- Directive)
    ->  ( ground(Directive), framing(Directive) -> Statements = [] ; refuse(directive, Directive) )
    ;   fact(Clause, Statement)
    ->  Statements = [Statement]
    ;   ( Clause = (Disjunction :- Goal) -> true ; Disjunction = Clause, Goal = true ),
        phrase(heads(Disjunction), Heads),
        ( Heads == [] -> refuse(bad_head, Disjunction) ; true ),
        phrase(body(Goal), Literals),
        check_values(Heads, Literals),
        compare_values(Literals, [], Body),
        Statements = [rule(Heads, Body)]
    ).

fact(otherwise(Given), otherwise(Class)) :-
    name_atom(Given, Class).
fact(only(Given), only(Class)) :-
    name_atom(Given, Class).
fact(ignore(Thing), Statement) :-
    fact(ignore(Thing, all), Statement).
fact(ignore(Thing, Given), ignore(What, Classes)) :-
    (   ground(Thing),
        ignorable(Thing, What),
        ( Given == all -> Classes = all ; is_list(Given), maplist(name_atom, Given, Classes) ),
        Classes \== []
    ->  true
    ;   refuse(bad_ignore, ignore(Thing, Given))
    ).

ignorable(What, What) :- memberchk(What, [background, colour, position]).
ignorable(color, colour).
ignorable(type(Given), type(Name)) :- name_atom(Given, Name).
ignorable(quality(Name), quality(Name)) :- ignorable_quality(Name).

framing(use_module(library(_))).
framing(Directive) :-
    functor(Directive, Name, _),
    memberchk(Name, [ dynamic, discontiguous, multifile, table, use_rendering, set_pita, set_mc,
                      set_sc ]).
framing(Directive) :-
    memberchk(Directive, [ pita, mc, sc, begin_lpad, end_lpad, begin_in, end_in, begin_plp,
                           end_plp, encoding(utf8), if(current_predicate(use_rendering/1)), endif
                         ]).

heads(Term) -->
    (   { nonvar(Term), Term = (Left ; Right) }
    ->  heads(Left), heads(Right)
    ;   { annotated(Term, Atom, Probability), nonvar(Atom), head(Atom, Head) }
    ->  [Head:Probability]
    ;   { annotated(Term, Atom, _), ( Atom == '' ; Atom == null ) }
    ->  % cplint's way to write that none of the others holds
        []
    ;   { refuse(bad_head, Term) }
    ).

annotated(Term, Atom, Probability) :-
    nonvar(Term),
    (   ( Term = Atom:Number ; Term = '::'(Number, Atom) )
    ->  (   number(Number)
        ->  Value = Number
        ;   Number = Top/Bottom, number(Top), number(Bottom), Bottom =\= 0,
            Value = Top/Bottom
        ),
        catch(Probability is float(Value), error(evaluation_error(_), _), fail)
    ;   Atom = Term,
        Probability = 1.0
    ).

head(type(X, Given), type(X, Name)) :- var(X), name_atom(Given, Name).
head(veto(X, Given), veto(X, Name)) :- var(X), name_atom(Given, Name).
head(starts(X, Given), starts(X, Name)) :- var(X), name_atom(Given, Name).
head(ends(X, Given), ends(X, Name)) :- var(X), name_atom(Given, Name).
head(relation(X, Y, Given), relation(X, Y, Name)) :- var(X), var(Y), name_atom(Given, Name).

name_atom(Given, Name) :-
    atomic(Given),
    Given \== [],
    atom_string(Name, Given).

body(Goal) -->
    (   { var(Goal) }
    ->  { refuse(bad_literal, Goal) }
    ;   goal(Goal)
    ->  []
    ;   { refuse(bad_literal, Goal) }
    ).

%   value(X, Attribute, Variable), equal/2 and unequal/2 are left for compare_values/3.
goal(true) --> [].
goal((First, Second)) --> body(First), body(Second).
goal((First ; Second)) -->
    { phrase(branches((First ; Second)), Bodies) }, [or(Bodies)].
goal(or(Goals)) -->
    { is_list(Goals), Goals = [_, _|_], foldl(branches, Goals, Bodies, []) }, [or(Bodies)].
goal([]) --> [].
goal([First|Rest]) --> body(First), body(Rest).
goal(quality(X, Value, Attribute)) -->
    { var(X), name_atom(Value, Word), name_atom(Attribute, Name) }, [quality(X, Word, Name)].
goal(measure(X, Given, Op, N)) -->
    { var(X), nonvar(Given), threshold(Op, N, Normal),
      ( Given = share(Of) -> name_atom(Of, Type), Name = share(Type) ; name_atom(Given, Name) )
    },
    [measure(X, Name, Normal, N)].
goal(measure(X, Y, Measure, Op, N)) -->
    { var(X), var(Y), Measure == distance, threshold(Op, N, Normal) },
    [measure(X, Y, distance, Normal, N)].
goal(within(From, To, Seconds)) -->
    { var(From), var(To), threshold(=<, Seconds, _), Seconds >= 0 }, [within(From, To, Seconds)].
goal(in_line(V, Goal, N)) -->
    { var(V), integer(N), phrase(body(Goal), Inner) }, [in_line(V, Inner, N)].
goal(more(V, Goal, W, Other)) -->
    { var(V), var(W), phrase(body(Goal), Many), phrase(body(Other), Few) }, [more(V, Many, W, Few)].
goal(not(Goal)) --> goal(\+ Goal).
goal(\+ Goal) -->
    { phrase(body(Goal), Inner) },
    ( { Inner = [equal(X, Y)] } -> [unequal(X, Y)] ; [\+ Inner] ).
goal(object(X)) --> { var(X) }, [object(X)].
goal(type(X, Type)) -->
    { var(X) },
    ( { var(Type) } -> [value(X, type, Type)] ; { name_atom(Type, Name) }, [type(X, Name)] ).
goal(property(X, Value, Given)) -->
    { var(X), name_atom(Given, Attribute) },
    (   { var(Value) }
    ->  [value(X, Attribute, Value)]
    ;   { name_atom(Value, Name) }, [property(X, Name, Attribute)]
    ).
goal(relation(X, Y, Given)) -->
    { var(X), var(Y), nonvar(Given), relation_name(Given, Name) },
    [relation(X, Y, Name)].
goal(Goal) -->
    { Goal =.. [Op, Left, Right] },
    (   { is_count(Left) }
    ->  count(Left, Op, Right)
    ;   { is_count(Right) }
    ->  { mirrored(Op, Mirror) }, count(Right, Mirror, Left)
    ;   { var(Left), var(Right), ( Op == (<) ; Op == (>) ) }
    ->  ( { Op == (<) } -> [Left < Right] ; [Right < Left] )
    ;   { identity(Op, Kind),
          ( var(Left) -> X = Left, Given = Right ; var(Right), X = Right, Given = Left ),
          ( var(Given) -> Y = Given ; name_atom(Given, Y) ),
          Literal =.. [Kind, X, Y]
        },
        [Literal]
    ).

branches(Goal) -->
    (   { nonvar(Goal), Goal = (First ; Second) }
    ->  branches(First), branches(Second)
    ;   { phrase(body(Goal), Body) }, [Body]
    ).

threshold(Op, N, Normal) :-
    atom(Op),
    memberchk(Op-Normal, [(<)-(<), (=<)-(=<), (<=)-(=<), (>)-(>), (>=)-(>=)]),
    number(N),
    abs(N) < 1.0e15.

identity(\=, unequal).
identity(\==, unequal).
identity(dif, unequal).
identity(=, equal).
identity(==, equal).

relation_name(same(Given), same(Name)) :- name_atom(Given, Name).
relation_name(different(Given), different(Name)) :- name_atom(Given, Name).
relation_name(chain(Given, Time), chain(States, Time)) :-
    var(Time),
    is_list(Given),
    Given \== [],
    maplist(name_atom, Given, States).
relation_name(Given, Name) :- name_atom(Given, Name).

is_count(Term) :-
    nonvar(Term),
    Term = count(_, _).

count(count(V, Goal), Op, N) -->
    { var(V), integer(N), phrase(body(Goal), Inner) },
    (   { bound(Op, Normal, Shift) }
    ->  { Bound is N + Shift }, [count(V, Inner, Normal, Bound)]
    ;   { memberchk(Op, [=\=, \=, \==]) }, [\+ [count(V, Inner, =:=, N)]]
    ).

bound(>=, >=, 0).
bound(>, >=, 1).
bound(=<, =<, 0).
bound(<=, =<, 0).
bound(<, =<, -1).
bound(=:=, =:=, 0).
bound(==, =:=, 0).
bound(=, =:=, 0).

mirrored(Op, Mirror) :-
    (   memberchk(Op-Other, [(<)-(>), (>)-(<), (=<)-(>=), (<=)-(>=), (>=)-(=<)])
    ->  Mirror = Other
    ;   Mirror = Op
    ).

check_values(Heads, Body) :-
    (   body_literal(Body, _, value(_, _, Value)),
        ( member(Literal:_, Heads) ; body_literal(Body, _, Literal) ),
        (   Literal = value(Place, _, _)
        ->  true
        ;   Literal \= equal(_, _), Literal \= unequal(_, _),
            term_variables(Literal, Variables),
            member(Place, Variables)
        ),
        Place == Value
    ->  throw(problem(none, value_as_object))
    ;   true
    ).

%   A variable for a value stands for that attribute of the first object that has it.
compare_values(Literals, Outer, Body) :-
    foldl(anchor, Literals, Outer, Anchors),
    foldl(compared(Anchors, Literals), Literals, Body, []).

anchor(Literal, Anchors, All) :-
    (   Literal = value(_, _, Value),
        \+ anchored(Value, Anchors, _, _)
    ->  All = [Literal|Anchors]
    ;   All = Anchors
    ).

anchored(Value, Anchors, X, Attribute) :-
    member(value(X, Attribute, Other), Anchors),
    Other == Value,
    !.

compared(Anchors, Siblings, Literal) -->
    (   { nesting(Literal, Form, Inners) }
    ->  { maplist(inner_values(Anchors), Inners, Bodies), once(nesting(Nested, Form, Bodies)) },
        shared_objects(Literal, Anchors, Siblings),
        [Nested]
    ;   { Literal = value(Y, Attribute, Value) }
    ->  { anchored(Value, Anchors, X, Own), one_attribute(Own, Attribute) },
        (   { X \== Y }
        ->  [relation(X, Y, same(Attribute))]
        ;   { Attribute == type ; compared_beside(Value, Y, Siblings) }
        ->  [object(Y)]
        ;   [relation(Y, Y, same(Attribute))]
        )
    ;   { Literal =.. [Kind, Left, Right], identity(_, Kind) }
    ->  ( comparison(Kind, Left, Right, Anchors) -> [] ; { refuse_comparison(Kind, Left, Right) } )
    ;   [Literal]
    ).

inner_values(Anchors, Counted-Inner, Counted-Body) :-
    (   Counted = [V],
        body_literal(Inner, _, value(_, _, Value)),
        Value == V
    ->  throw(problem(none, value_as_object))
    ;   compare_values(Inner, Anchors, Body)
    ).

%   As in Prolog, alternatives bind their variables for the literals beside them.
shared_objects(Literal, Anchors, Siblings) -->
    (   { Literal = or(_) }
    ->  { exclude(==(Literal), Siblings, Others),
          phrase(bindings(Literal), Plain),
          term_variables(Plain, Variables),
          include(shared_object(Others, Anchors), Variables, Shared)
        },
        foldl(object, Shared)
    ;   []
    ).

bindings(Literal) -->
    (   { Literal = or(Bodies) }
    ->  { append(Bodies, Literals) }, foldl(bindings, Literals)
    ;   { is_nested(Literal) }
    ->  []
    ;   [Literal]
    ).

shared_object(Others, Anchors, X) :-
    sub_var(X, Others),
    \+ anchored(X, Anchors, _, _),
    \+ ( member(Other, Others), \+ is_nested(Other), sub_var(X, Other) ).

object(X) --> [object(X)].

%   Otherwise the literal must still say that its object has the attribute at all.
compared_beside(Value, Y, Siblings) :-
    member(Literal, Siblings),
    (   Literal = value(X, _, Other), X \== Y
    ;   ( Literal = equal(One, Two) ; Literal = unequal(One, Two), var(Two) ),
        member(Other, [One, Two])
    ),
    Other == Value.

comparison(Kind, Left, Right, Anchors) -->
    (   { anchored(Left, Anchors, X, Attribute) }
    ->  (   { atom(Right) }
        ->  { Attribute == type -> Has = type(X, Right) ; Has = property(X, Right, Attribute) },
            ( { Kind == equal } -> [Has] ; [\+ [Has]] )
        ;   { anchored(Right, Anchors, Y, Other),
              one_attribute(Attribute, Other),
              ( Kind == equal -> Name = same(Attribute) ; Name = different(Attribute) )
            },
            [relation(X, Y, Name)]
        )
    ;   { var(Right), \+ anchored(Right, Anchors, _, _) },
        (   { Kind == equal }
        ->  [object(Left), object(Right), \+ [Left \= Right]]
        ;   [Left \= Right]
        )
    ).

refuse_comparison(equal, Left, Right) :- refuse(bad_literal, Left = Right).
refuse_comparison(unequal, Left, Right) :- refuse(bad_literal, Left \= Right).

one_attribute(One, Other) :-
    ( One == Other -> true ; throw(problem(none, mixed_attributes(One, Other))) ).

refuse(Kind, Term0) :-
    copy_term(Term0, Term),
    term_variables(Term, Variables),
    maplist(=('$VAR'('_')), Variables),
    format(string(Text), "~W",
           [Term, [quoted(true), numbervars(true), spacing(next_argument), max_depth(8)]]),
    Problem =.. [Kind, Text],
    throw(problem(none, Problem)).
