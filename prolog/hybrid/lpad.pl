:- module(hybrid_lpad, [clause_statements/2, statement_lpad/2, name_text/2, variable_name/2]).
:- encoding(utf8).

/** <module> LPAD clauses to rules, and rules to LPAD text

Clauses are data here: none is ever called or asserted.
*/

:- use_module(library(apply)).
:- use_module(library(lists)).
:- use_module(library(occurs), [sub_var/2]).
:- use_module(ontology, [body_literal/3]).
:- use_module(scopes, [nesting/3, is_nested/1]).
:- use_module('../../grammar/qualities', [ignorable_quality/1]).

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

%!  statement_lpad(+Statement, -Text:string) is det.
%
%   Text is one clause, which any Prolog reads whatever its operators.

statement_lpad(Statement, Text) :-
    Statement \= rule(_, _),
    !,
    term_text(Statement, Fact),
    string_concat(Fact, ".", Text).
statement_lpad(rule(Heads0, Body0), Text) :-
    copy_term(Heads0-Body0, Heads-Body),
    term_variables(Heads-Body, Variables),
    foldl(name_variable(Body), Variables, 0-1, _),
    maplist(term_text, Heads, HeadTexts),
    atomic_list_concat(HeadTexts, ' ; ', Head),
    (   Body == []
    ->  format(string(Text), "~w.", [Head])
    ;   maplist(term_text, Body, [First|Others]),
        string_length(First, Width),
        foldl(wrapped, Others, Pieces, Width, _),
        atomic_list_concat([First|Pieces], Lines),
        format(string(Text), "~w :-~n    ~w.", [Head, Lines])
    ).

name_variable(Body, Variable, Objects0-Times0, Objects-Times) :-
    (   body_literal(Body, _, relation(_, _, chain(_, Time))),
        Time == Variable
    ->  format(atom(Name), "T~d", [Times0]),
        Objects = Objects0, Times is Times0 + 1
    ;   variable_name(Objects0, Name),
        Objects is Objects0 + 1, Times = Times0
    ),
    Variable = variable(Name).

%!  variable_name(+N:nonneg, -Name:atom) is det.
%
%   A to Z, then A_1 and so on, which leaves T1 free for a time.

variable_name(N, Name) :-
    Letter is 0'A + N mod 26,
    Round is N // 26,
    ( Round =:= 0 -> char_code(Name, Letter) ; format(atom(Name), "~c_~d", [Letter, Round]) ).

wrapped(Text, Piece, Width0, Width) :-
    string_length(Text, Length),
    (   Width0 + Length > 88
    ->  string_concat(",\n    ", Text, Piece),
        Width = Length
    ;   string_concat(", ", Text, Piece),
        Width is Width0 + Length + 2
    ).

term_text(Term, Text) :-
    (   atom(Term)
    ->  name_text(Term, Text)
    ;   number(Term)
    ->  Text = Term
    ;   Term = variable(Text)
    ->  true
    ;   once(layout(Term, Format, Parts)),
        format(string(Text), Format, Parts)
    ).

layout(Head:Probability, "~w : ~w", [Text, Float]) :-
    term_text(Head, Text),
    Float is float(Probability).
layout(\+ Body, "\\+ ~w", [Text]) :-
    goal_text(Body, Text).
layout(count(variable(V), Body, Op, N), "count(~w, ~w) ~w ~d", [V, Text, Op, N]) :-
    goal_text(Body, Text).
layout(in_line(variable(V), Body, N), "in_line(~w, ~w, ~d)", [V, Text, N]) :-
    goal_text(Body, Text).
layout(more(variable(V), Many, variable(W), Few), "more(~w, ~w, ~w, ~w)", [V, One, W, Other]) :-
    goal_text(Many, One),
    goal_text(Few, Other).
layout(or(Bodies), "(~w)", [Text]) :-
    maplist(terms_text, Bodies, Texts),
    atomic_list_concat(Texts, ' ; ', Text).
layout(Measure, "measure(~w, ~w, ~w)", [Text, Op, N]) :-
    Measure =.. [measure|Arguments],
    append(First, [Op, N], Arguments),
    terms_text(First, Text).
layout(variable(X) \= variable(Y), "~w \\= ~w", [X, Y]).
layout(variable(X) < variable(Y), "~w < ~w", [X, Y]).
layout([State|States], "[~w]", [Text]) :-
    terms_text([State|States], Text).
layout(Term, "~w(~w)", [Functor, Text]) :-
    Term =.. [Functor|Arguments],
    terms_text(Arguments, Text).

goal_text([], true).
goal_text([Literal|Literals], Text) :-
    terms_text([Literal|Literals], Inner),
    (   Literals == [],
        functor(Literal, Functor, _),
        memberchk(Functor, [object, type, property, relation, quality, measure, or])
    ->  Text = Inner
    ;   format(string(Text), "(~w)", [Inner])
    ).

terms_text(Terms, Text) :-
    maplist(term_text, Terms, Texts),
    atomic_list_concat(Texts, ', ', Text).

%!  name_text(+Name:atom, -Text:atom) is det.
%
%   Text is Name as an atom, quoted unless it is a plain word and no operator.

name_text(Name, Text) :-
    atom_codes(Name, Codes),
    (   Codes = [First|_],
        between(0'a, 0'z, First),
        forall(member(Code, Codes), (Code < 0x80, code_type(Code, csym))),
        \+ current_op(_, _, system:Name),
        Name \== not
    ->  Text = Name
    ;   escaped(Codes, Escaped),
        atom_codes(Text, [0'\'|Escaped])
    ).

%   ProbLog takes any backslash before the closing quote for an escape of it.
escaped([], `'`).
escaped([Code|Codes], Escaped) :-
    (   ( Code < 0x20 ; between(0x7F, 0x9F, Code) ; [Code|Codes] == `\\` )
    ->  format(codes(Escaped, Rest), "\\u~|~`0t~16r~4+", [Code])
    ;   ( Code == 0'\' ; Code == 0'\\ )
    ->  Escaped = [0'\\, Code|Rest]
    ;   Escaped = [Code|Rest]
    ),
    escaped(Codes, Rest).
