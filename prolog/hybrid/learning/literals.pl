:- module(hybrid_learning_literals, [body_rule/4]).
:- encoding(utf8).

/** <module> A learned body as a rule of the program */

:- use_module(library(apply)).
:- use_module(library(lists)).
:- use_module(library(pairs)).
:- use_module(moves).
:- use_module(pattern).
:- use_module(thresholds).

%!  body_rule(+Body, +Class, +Probability, -Rule) is det.
%
%   Rule names each object with its description, then relates them, and ends with
%   what is counted or absent.

body_rule(Body, Class, Probability, rule([type(Scene, Class):Probability], Literals)) :-
    phrase(([object(Scene)], literals(Body, Scene, [], _)), Literals).

%   Outer and Names pair variables' numbers with Prolog variables.
literals(Body, Scene, Outer, Names) -->
    { body_variables(Body, Variables),
      exclude(named(Outer), Variables, Own),
      pairs_keys(Fresh, Own),
      append(Outer, Fresh, Names),
      map_list_to_pairs(rank, Body, Ranked),
      keysort(Ranked, Sorted),
      pairs_values(Sorted, Ordered),
      partition(descriptive, Ordered, Descriptions, Others)
    },
    foldl(introduction(Descriptions, Scene, Names), Fresh),
    foldl(condition(Scene, Names), Others).

named(Names, V) :-
    memberchk(V-_, Names).

rank(has(_, test(_, _, value(type, Type))), 0-Type) :- !.
rank(has(_, test(_, _, value(Attribute, _))), 1-Attribute) :- !.
rank(edge(V, W, _), 2-(Later-Earlier)) :- !, msort([V, W], [Earlier, Later]).
rank(has(V, _), 3-V) :- !.
rank(whole(_, _, count(_, _, Op, N)), 5-Place) :-
    !,
    once(nth0(Place, [(>=)-_, (=:=)-_, (=<)-0, _], Op-N)).
rank(whole(_, _, not(_)), 6-0) :- !.
rank(whole(_, _, Form), 4-Name) :-
    functor(Form, Name, _).

descriptive(has(_, test(_, _, value(_, _)))).

introduction(Descriptions, Scene, Names, V-Part) -->
    [relation(Scene, Part, contain)],
    { include(about(V), Descriptions, Own) },
    foldl(condition(Scene, Names), Own).

about(V, has(V, _)).

condition(Scene, Names, has(V, test(_, _, Form))) -->
    !,
    { memberchk(V-Part, Names) },
    test(Form, Scene, Part).
condition(_, Names, edge(V, W, link(_, Relations, _, _))) -->
    !,
    { memberchk(V-Subject, Names),
      memberchk(W-Object, Names)
    },
    foldl(relation(Subject, Object), Relations).
condition(Scene, _, whole(_, _, Form)) -->
    whole(Form, Scene).

whole(count(V, Body, Op, N), Scene) -->
    { counted_literals(V, Body, Scene, Part, Literals) },
    count(Op, N, Part, Literals).
whole(in_line(Tests, N), Scene) -->
    { described(Tests, Scene, Part, Literals) },
    [in_line(Part, Literals, N)].
whole(more(Many, Few), Scene) -->
    { described([Many], Scene, X, ManyLiterals),
      described([Few], Scene, Y, FewLiterals)
    },
    [more(X, ManyLiterals, Y, FewLiterals)].
whole(quality(Attribute, Value), Scene) -->
    [quality(Scene, Value, Attribute)].
whole(not(Form), Scene) -->
    { phrase(whole(Form, Scene), Literals) },
    [\+ Literals].
whole(threshold(Measure, Op, Place, Ladder), Scene) -->
    test(threshold(Measure, Op, Place, Ladder), Scene, Scene).

described(Tests, Scene, Part, Literals) :-
    move_conditions(object(Tests), none, 1, Body),
    counted_literals(1, Body, Scene, Part, Literals).

counted_literals(V, Body, Scene, Part, Literals) :-
    (   Body == []
    ->  Literals = [relation(Scene, Part, contain)]
    ;   phrase(literals(Body, Scene, [], Names), Literals),
        memberchk(V-Part, Names)
    ).

test(value(Attribute, Value), _, Part) -->
    (   { Attribute == type }
    ->  [type(Part, Value)]
    ;   [property(Part, Value, Attribute)]
    ).
test(threshold(Measure, Op, Place, Ladder), _, X) -->
    { threshold_comparison(threshold(Measure, Op, Place, Ladder), _, _, Number) },
    [measure(X, Measure, Op, Number)].
test(loop(Name), _, Part) -->
    relation(Part, Part, Name).
test(not(Form), Scene, Part) -->
    { phrase(test(Form, Scene, Part), Literals) },
    [\+ Literals].
test(related(Op, N, Arrow, Tests), Scene, Part) -->
    { move_conditions(neighbour(Arrow, Tests), 1, 2, Body),
      phrase(literals(Body, Scene, [1-Part], [_, 2-Other]), Literals)
    },
    count(Op, N, Other, Literals).

relation(Subject, Object, Name) -->
    (   { Name == distinct(parts) }
    ->  [Subject \= Object]
    ;   { threshold_comparison(Name, Measure, Op, Number) }
    ->  [measure(Subject, Object, Measure, Op, Number)]
    ;   { Name = chain(States) }
    ->  [relation(Subject, Object, chain(States, _))]
    ;   [relation(Subject, Object, Name)]
    ).

count(=<, 0, _, Literals) --> !, [\+ Literals].
count(>=, 1, _, Literals) --> !, Literals.
count(Op, N, Part, Literals) --> [count(Part, Literals, Op, N)].
