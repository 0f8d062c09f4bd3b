:- module(hybrid_cues, [scene_cue/2, cue_rule/3]).
:- encoding(utf8).

/** <module> The simple things that a model may take for a class

A cue is cue(Count, Description): a scene has at least Count parts that fit
Description, a list of Attribute-Value in which `type` comes first.
*/

:- use_module(library(apply)).
:- use_module(library(lists)).
:- use_module(ontology).

most_counted(12).

%!  scene_cue(+Scene, -Cue) is nondet.
%
%   Cue holds in Scene: an object, a colour or other property, a position, or a count.

scene_cue(Scene, cue(Count, Description)) :-
    findall(Found, (scene_part(Scene, Part), description(Scene, Part, Found)), All),
    msort(All, Sorted),
    clumped(Sorted, Counted),
    member(Description-Total, Counted),
    count(Description, Total, Count).

count(Description, Total, Count) :-
    (   countable(Description)
    ->  most_counted(Most),
        Limit is min(Total, Most),
        between(1, Limit, Count)
    ;   Count = 1
    ).

countable([]).
countable([Attribute-_]) :- Attribute \== position.

description(Scene, Part, Description) :-
    Part = part(_, _, Attributes),
    perhaps(type-Type, member(type-Type, Attributes), Description, Rest),
    perhaps(Name-Value, property(Attributes, Name, Value), Rest, Last),
    perhaps(position-Where, part_value(Scene, Part, position, Where), Last, []).

property(Attributes, Name, Value) :-
    member(Name-Value, Attributes),
    Name \== type,
    Name \== position.

perhaps(_, _, Items, Items).
perhaps(Item, Goal, [Item|Items], Items) :-
    call(Goal).

%!  cue_rule(+Cue, +Class, -Rule) is det.
%
%   Rule gives Class to the scenes in which Cue holds.

cue_rule(cue(Count, Description), Class, rule([type(A, Class):1.0], [object(A)|Body])) :-
    maplist(literal(B), Description, Literals),
    Part = [relation(A, B, contain)|Literals],
    (   Count =:= 1
    ->  Body = Part
    ;   Body = [count(B, Part, >=, Count)]
    ).

literal(Part, Attribute-Value, Literal) :-
    (   Attribute == type
    ->  Literal = type(Part, Value)
    ;   Literal = property(Part, Value, Attribute)
    ).
