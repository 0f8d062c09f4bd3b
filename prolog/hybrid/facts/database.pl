:- module(hybrid_database,
          [scene/1, reading/1, database_scene/3, assert_scene/3, assert_examples/1]).
:- encoding(utf8).

/** <module> Scenes as the paper's four predicates

Users keep object/1, type/2, property/3 and relation/3 in the module `user`, as
facts or as clauses of their own, with label/2 for a scene's class. A scene is an
object that nothing contains, and its parts are all that it contains, at any
depth. Where box/2 gives box(X1, Y1, X2, Y2) for parts, relations and positions
follow from it. A scene's own words are quality/3, and measure(X, Measure, Number)
gives a number for a scene or a part.
*/

:- use_module(library(apply)).
:- use_module(library(error)).
:- use_module(library(lists)).
:- use_module(library(pairs)).
:- use_module(geometry).
:- use_module(ontology).
:- use_module(tabling).

:- multifile user:object/1, user:type/2, user:property/3, user:relation/3, user:label/2, user:box/2.
:- dynamic user:object/1, user:type/2, user:property/3, user:relation/3, user:label/2, user:box/2.

:- multifile user:quality/3, user:measure/3.
:- dynamic user:quality/3, user:measure/3.

:- dynamic given/2.                     % Scene, a relation that its file states

%   Prolog indexes the names Scene/Part only where every clause has one, as here.
:- dynamic loaded_relation/3.

user:relation(X, Y, Name) :-
    hybrid_database:loaded_relation(X, Y, Name).
user:relation(X, Y, Name) :-
    hybrid_database:derived_relation(X, Y, Name).
user:property(X, Where, position) :-
    hybrid_database:derived_position(X, Where).

derived_relation(X, Y, Name) :-
    \+ ( var(Name), nb_current(hybrid_stated_relations, true) ),
    \+ nb_current(hybrid_finding_parts, true),
    geometric_relation(Name),
    (   nonvar(Y)
    ->  boxed_part(Scene, Y, BoxY), \+ given(Scene, Name), boxed_part(Scene, X, BoxX)
    ;   boxed_part(Scene, X, BoxX), \+ given(Scene, Name), boxed_part(Scene, Y, BoxY)
    ),
    X \== Y,
    box_relation(Name, BoxX, BoxY).

derived_position(X, Where) :-
    \+ nb_current(hybrid_stated_only, true),
    boxed_part(Scene, X, Box),
    scene_size(Scene, Size),
    findall(part(_, Other, _), boxed_part(Scene, _, Other), Parts),
    scene_frame(scene(Scene, Size, Parts, []), Frame),
    box_position(Where, Box, Frame).

%   The name of a file's part tells its scene, which saves a search.
boxed_part(Scene, Part, Box) :-
    (   ground(Part),
        Part = Whole/_,
        clause(user:relation(Whole, Part, contain), true)
    ->  Scene = Whole,
        user:box(Part, Box)
    ;   var(Scene)
    ->  user:box(Part, Box),
        while(hybrid_finding_parts, (user:relation(Scene, Part, contain), scene(Scene)))
    ;   while(hybrid_finding_parts, user:relation(Scene, Part, contain)),
        user:box(Part, Box)
    ).

:- meta_predicate while(+, 0).

while(Flag, Goal) :-
    (   nb_current(Flag, Before)
    ->  true
    ;   Before = false
    ),
    b_setval(Flag, true),
    call(Goal),
    b_setval(Flag, Before).

%!  scene(?Scene) is nondet.
%
%   Scene is an object that no other contains.

scene(Scene) :-
    user:object(Scene),
    \+ while(hybrid_finding_parts, user:relation(_, Scene, contain)).

scene_size(Scene, Size) :-
    (   user:box(Scene, box(0, 0, Width, Height))
    ->  Size = size(Width, Height)
    ;   Size = none
    ).

%!  reading(:Goal) is semidet.
%
%   Run Goal, which reads the database, once and so that users' recursive clauses end.

:- meta_predicate reading(0).

reading(Goal) :-
    with_recursion_tabled([object/1, type/2, property/3, relation/3, quality/3, measure/3,
                           label/2, box/2],
                          Goal).

%!  database_scene(+Id, -Scene, -Objects:list) is det.
%
%   Scene is the term for what the database says of Id, whose parts are Objects.

database_scene(Id, scene(Id, Size, Parts, Given), Objects) :-
    must_be(ground, Id),
    (   ( user:object(Id) ; user:label(Id, _) ; user:relation(Id, _, contain) )
    ->  true
    ;   existence_error(scene, Id)
    ),
    contents([Id], [Id], [_|Objects]),
    scene_size(Id, Size),
    foldl(part, Objects, Parts, 0, Count),
    findall(Name, given(Id, Name), Listed),
    findall(Name-(I-J), while(hybrid_stated_relations, between_parts(Objects, Name, I, J)), Pairs),
    pairs_keys(Pairs, Stated),
    append(Listed, Stated, All),
    sort(All, Names),
    partition(is_chain, Names, Chains, Plain),
    maplist(relation_row(Objects, Count, Listed, Pairs), Plain, Rows),
    chain_rows(Objects, Chains, ChainRows),
    findall(Row, stated_row(Id, Objects, Row), Numbers),
    append([Rows, ChainRows, Numbers], Given).

stated_row(Id, _, quality(Key)-Word) :-
    user:quality(Id, Value, Attribute),
    name_atom(Attribute, Key),
    name_atom(Value, Word).
stated_row(Id, _, measure(Measure)-Number) :-
    user:measure(Id, Measure, Number),
    must_be(number, Number).
stated_row(_, Objects, measures(Measure)-Numbers) :-
    setof(Name, measured(Objects, Name), Names),
    member(Measure, Names),
    maplist(part_number(Measure), Objects, Numbers).

measured(Objects, Name) :-
    member(Object, Objects),
    user:measure(Object, Name, _).

part_number(Measure, Object, Number) :-
    (   user:measure(Object, Measure, Found)
    ->  must_be(number, Found),
        Number = Found
    ;   Number = none
    ).

contents([], Objects, Objects).
contents([Whole|Queue0], Seen0, Objects) :-
    findall(Part, while(hybrid_finding_parts, user:relation(Whole, Part, contain)), Found),
    list_to_set(Found, Distinct),
    subtract(Distinct, Seen0, New),
    append(Queue0, New, Queue),
    append(Seen0, New, Seen),
    contents(Queue, Seen, Objects).

part(Object, part(Index, Box, Attributes), Index, Next) :-
    Next is Index + 1,
    (   user:box(Object, Found)
    ->  Box = Found
    ;   Box = none
    ),
    findall(Attribute, attribute(Object, Attribute), All),
    list_to_set(All, Attributes).

%   A table has its answers in any order, but a part's first type is the detected one.
attribute(Object, type-Name) :-
    ( predicate_property(user:type(_, _), tabled), clause(user:type(Object, Type), true)
    ; user:type(Object, Type)
    ),
    name_atom(Type, Name).
attribute(Object, Key-Name) :-
    while(hybrid_stated_only, user:property(Object, Value, Attribute)),
    name_atom(Attribute, Key),
    name_atom(Value, Name).

name_atom(Term, Name) :-
    format(atom(Name), "~w", [Term]).

between_parts(Objects, Name, I, J) :-
    nth0(I, Objects, X),
    user:relation(X, Y, Name),
    nth0(J, Objects, Y).

is_chain(chain(_, _)).

%   Where a relation of boxes has some pairs stated, the boxes give the rest.
relation_row(Objects, Count, Listed, Pairs, Name, Key-Bits) :-
    name_atom(Name, Key),
    findall(Bit,
            ( (   geometric_relation(Name),
                  \+ memberchk(Name, Listed)
              ->  between_parts(Objects, Name, I, J)
              ;   member(Name-(I-J), Pairs)
              ),
              Bit is 1 << (I * Count + J)
            ),
            Found),
    sort(Found, Distinct),
    sum_list(Distinct, Bits).

chain_rows(Objects, Chains, Rows) :-
    findall(chain(States)-at(I, J, Start),
            ( member(chain(States, Start), Chains),
              between_parts(Objects, chain(States, Start), I, J)
            ),
            Pairs),
    group_pairs_by_key(Pairs, Rows).

%!  assert_scene(+Scene, +Names:list(atom), +Labels:list(atom)) is det.
%
%   Add the facts of the term Scene. Its parts become Id/Name, for each of Names.

assert_scene(scene(Id, Size, Parts, Given), Names, Labels) :-
    assertz(user:object(Id)),
    forall(member(Label, Labels), assertz(user:label(Id, Label))),
    forall(Size = size(Width, Height), assertz(user:box(Id, box(0, 0, Width, Height)))),
    maplist(assert_part(Id), Names, Parts),
    length(Parts, Count),
    forall(( member(Name-_, Given), atom(Name) ), assertz(given(Id, Name))),
    forall(member(quality(Key)-Word, Given), assertz(user:quality(Id, Word, Key))),
    forall(member(measure(Key)-Number, Given), assertz(user:measure(Id, Key, Number))),
    forall(( member(measures(Key)-Numbers, Given), pairs_keys_values(Each, Names, Numbers),
             member(X-Number, Each), number(Number)
           ),
           assertz(user:measure(Id/X, Key, Number))),
    forall(( member(Row, Given), row_pair(Row, Count, I, J, Name),
             nth0(I, Names, X), nth0(J, Names, Y)
           ),
           assertz(loaded_relation(Id/X, Id/Y, Name))).

assert_part(Id, Name, part(_, Box, Attributes)) :-
    Object = Id/Name,
    assertz(user:object(Object)),
    assertz(user:relation(Id, Object, contain)),
    forall(Box = box(_, _, _, _), assertz(user:box(Object, Box))),
    forall(member(Attribute-Value, Attributes),
           (   Attribute == type
           ->  assertz(user:type(Object, Value))
           ;   assertz(user:property(Object, Value, Attribute))
           )).

row_pair(chain(States)-Occurrences, _, I, J, chain(States, Start)) :-
    member(at(I, J, Start), Occurrences).
row_pair(Name-Bits, Count, I, J, Name) :-
    atom(Name),
    Last is Count * Count - 1,
    between(0, Last, Bit),
    getbit(Bits, Bit) =:= 1,
    divmod(Bit, Count, I, J).

%!  assert_examples(+Examples:list) is det.
%
%   Put the facts of Examples, as problem_scenes/4 gives them, in place of any that an
%   earlier call added.

:- dynamic example_fact/1.

assert_examples(Examples) :-
    forall(retract(example_fact(Reference)), catch(erase(Reference), error(_, _), true)),
    forall(( member(Example, Examples), example_says(Example, Fact) ),
           ( assertz(Fact, Reference), assertz(example_fact(Reference)) )).

example_says(example(Id, _, _, _, Relations), loaded_relation(Id/X, Id/Y, Name)) :-
    member(Name-Pairs, Relations),
    member(X-Y, Pairs).
example_says(example(Id, Label, Qualities, Parts, _), user:Fact) :-
    (   member(Fact, [object(Id), label(Id, Label)])
    ;   member(Attribute-Value, Qualities),
        valued(Id, Attribute, Value, quality(Id, Value, Attribute), Fact)
    ;   member(Name-Values, Parts),
        (   member(Fact, [object(Id/Name), relation(Id, Id/Name, contain)])
        ;   member(type-Type, Values),
            Fact = type(Id/Name, Type)
        ;   member(Attribute-Value, Values),
            Attribute \== type,
            valued(Id/Name, Attribute, Value, property(Id/Name, Value, Attribute), Fact)
        )
    ).

valued(_, _, Value, Word, Word) :-
    \+ float(Value).
valued(X, Attribute, Value, _, measure(X, Attribute, Value)) :-
    number(Value).
