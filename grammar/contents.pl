:- module(hybrid_contents, [object_contents//5, image_contents//5]).
:- encoding(utf8).

/** <module> The conditions of a class rule, said as what its scene contains

The nonterminals thread Known, as in ordering.pl. Whole is the scene's entity.
*/

:- use_module(library(apply)).
:- use_module(library(lists)).
:- use_module('../prolog/hybrid/rules/scopes').
:- use_module(aggregation).
:- use_module(nesting).
:- use_module(ordering).
:- use_module(referring).

%!  object_contents(+Parts, +Literals, +Whole, +Context, -Clauses)// is nondet.
%
%   "An object" contains each part, and lacks or counts others; then come the relations.

object_contents(Parts, Literals, Whole, Context, Clauses) -->
    foldl(contained(Whole, Context), Parts, Introductions),
    { Parts == [] -> Holder = first(Whole) ; Holder = Whole },
    remainder(Literals, Holder, Whole, Context, Others),
    { append(Introductions, Others, Unopened),
      introduction(Whole, a, Context, Opening, none, [], _),
      (   Unopened = [First|Rest],
          about(Whole, First)
      ->  First = says(_, VPs),
          Clauses = [says(Opening, VPs)|Rest]
      ;   Clauses = [there(Opening)|Unopened]
      )
    }.

%!  image_contents(+Parts, +Literals, +Whole, +Context, -Clauses)// is nondet.
%
%   The same for "the image", whose own qualities come first. In the style `plain`, a
%   part takes one condition along: "a cup on a plate", "a cup that is not red".

image_contents(Parts, Literals, Whole, Context, Clauses) -->
    { Whole = entity(Scene, _, _, _),
      partition(is_quality(Scene), Literals, Qualities, Conditions),
      (   Context = c(rule(plain, _, _, _), _, _, _)
      ->  folded(Conditions, Parts, placing, Unplaced, Unsaid, Placed),
          folded(Unsaid, Unplaced, qualifying, Alone, Rest, Qualified)
      ;   Alone-Rest-Placed-Qualified = Parts-Conditions-[]-[]
      )
    },
    freely([], Qualities, Context, First),
    foldl(contained(Whole, Context), Alone, Second),
    foldl(contained_with(Whole, Context), Placed, Third),
    foldl(contained_with(Whole, Context), Qualified, Fourth),
    remainder(Rest, Whole, Whole, Context, Others),
    { append([First, Second, Third, Fourth, Others], Clauses) }.

is_quality(Scene, Literal) :-
    ( Literal = not(scope([], [Plain])) -> true ; Plain = Literal ),
    (   Plain = quality(Scene, _, _)
    ;   Plain = measure(Scene, Name, _, _), atom(Name)
    ),
    !.

%   Folded are the Literals that the phrase for their subject says, as X-Literal.
folded([], Parts, _, Parts, [], []).
folded([Literal|Literals], Parts0, Test, Parts, Rest, Folded) :-
    (   call(Test, Literal, X, Objects),
        selectchk(X, Parts0, Others),
        \+ memberchk(X, Objects)
    ->  subtract(Others, Objects, Parts1),
        Folded = [X-Literal|More],
        folded(Literals, Parts1, Test, Parts, Rest, More)
    ;   Rest = [Literal|More],
        folded(Literals, Parts0, Test, Parts, More, Folded)
    ).

placing(relation(X, Y, Name), X, [Y]) :-
    placeable(Name).

qualifying(relation(X, Y, _), X, [Y]).
qualifying(measure(X, _, _, _), X, []).
qualifying(measure(X, Y, _, _, _), X, [Y]).
qualifying(not(scope(Locals, Literals)), X, []) :-
    free_variables(not(scope(Locals, Literals)), [X]),
    select(Literal, Literals, Others),
    (   Locals = []
    ->  Others = [],
        \+ is_nested(Literal)
    ;   Locals = [Y],
        Literal = relation(X, Y, _),
        exclude(subsumes_term(_ \= _), Others, Described),
        ( Described = [] ; Described = [type(Y, _)] )
    ).

contained(Whole, Context, X, Clause) -->
    holding(Whole, Context, Part, Clause),
    mention(X, Context, Part).

contained_with(Whole, Context, X-Literal, Clause, Known0, Known) :-
    holding(Whole, Context, Part, Clause, Known0, _),
    tree(X, a, outer, Context, Part, [Literal]-Known0, []-Known).

holding(entity(Scene, _, _, _), Context, Part, says(NP, [vp(yes, related(contain, Part))])) -->
    mention(Scene, Context, NP).

%   What the scene lacks or counts goes on with its verb, and alternatives go last.
remainder(Literals, Holder, Whole, Context, Clauses) -->
    { partition(is_nested, Literals, Nested, Plain),
      partition(subsumes_term(or(_)), Nested, Choices, Single)
    },
    freely([], Plain, Context, Relations),
    foldl(nested(Holder, Context), Single, Lists),
    foldl(nested(Holder, Context), Choices, Last),
    { append(Lists, Conditions),
      partition(about(Whole), Conditions, Held, Others),
      partition(open_clause, Held, Qualified, Contents),
      append([Contents, Relations, Qualified, Others|Last], Clauses)
    }.

about(entity(X, _, _, _), says(NP, _)) :-
    referent(NP, X).

open_clause(says(_, [VP])) :-
    open_vp(VP).
