:- module(hybrid_subjects, [find_scene/4, check_subject/5]).
:- encoding(utf8).

/** <module> Whether a sentence that has been read concludes about the scene or about a part */

:- use_module(library(apply)).
:- use_module(library(lists)).
:- use_module('../prolog/hybrid/facts/ontology', [scene_variable/2, body_literal/3]).
:- use_module('../prolog/hybrid/rules/scopes', [nesting/3]).
:- use_module(reference, [refuse/2, other_entity/2]).

%!  find_scene(+Rule, ?Scene, +Known, -Body) is det.
%
%   "The scene" and "the action" name the same thing as a bare object that contains parts.
%   In a concept rule, Body no longer speaks of what Scene contains.

find_scene(rule(Heads, Literals), Scene, Known, Body) :-
    Heads = [Head:_|_],
    arg(1, Head, Subject),
    (   Subject == Scene
    ->  ignore(( last(Known, entity(First, object, [], _)),
                 holds_parts(First, Literals),
                 scene_variable(rule([type(First, _):1], Literals), _),
                 First = Scene
               )),
        Body = Literals
    ;   scene_variable(rule(Heads, Literals), _)
    ->  Scene = Subject,
        Body = Literals
    ;   maplist(without_scene(Scene), Literals, Body)
    ).

without_scene(Scene, Literal, Plain) :-
    (   nesting(Literal, Form, Bodies)
    ->  maplist(inner_body(Scene), Bodies, Inners),
        once(nesting(Plain, Form, Inners))
    ;   Literal = measure(X, _, _, _),
        X == Scene
    ->  throw(problem(none, quality_of_part))
    ;   ( Literal = relation(X, Y, contain) ; Literal = (Y \= X) ),
        X == Scene
    ->  Plain = object(Y)
    ;   Plain = Literal
    ).

inner_body(Scene, Counted-Body, Counted-Inner) :-
    maplist(without_scene(Scene), Body, Inner).

holds_parts(X, Body) :-
    body_literal(Body, _, relation(Y, _, contain)),
    X == Y,
    !.

%!  check_subject(+Subject, +Rule, +Scene, +Placed, +Known) is det.
%
%   None of the phrases Placed, which stand in a relation, is the scene.
%
%   @throws problem(Span, Problem)

check_subject(Subject, Rule, Scene, Placed, Known) :-
    Rule = rule([Head:_|_], Body),
    arg(1, Head, X),
    (   member(NP, Placed),
        NP = np(ref(Y, _, _), _),
        (   Y == Scene
        ;   Y == X,
            functor(Head, _, 2),
            member(entity(Z, object, [], _), Known), Z == X,
            holds_parts(X, Body),
            \+ ( member(Literal, Body), describes(Literal, Z1), Z1 == X )
        )
    ->  include(other_entity(Y), Known, Parts),
        refuse(NP, placed_scene(Parts))
    ;   member(entity(Z, part, [], _), Known), Z == X,
        scene_variable(Rule, _)
    ->  refuse(Subject, bare_part)
    ;   true
    ).

describes(type(X, _), X).
describes(property(X, _, _), X).
describes(measure(X, _, _, _), X).
