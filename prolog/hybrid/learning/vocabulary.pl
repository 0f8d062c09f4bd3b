:- module(hybrid_learning_vocabulary,
          [ value_tests/6,
            naming_cost/2,
            commonest/4,
            position_tests/3
          ]).
:- encoding(utf8).
:- set_prolog_flag(optimise, true).

/** <module> What there is to say about an object

The tests of pattern.pl, read off scenes in the order of their grid.
Nothing is declared: every value that occurs is on offer, at a cost
that grows with the number of its rivals.
*/

:- use_module(library(apply)).
:- use_module(library(lists)).
:- use_module(library(ordsets)).
:- use_module(library(pairs)).
:- use_module('../facts/geometry').
:- use_module('../facts/ontology').
:- use_module(grid).
:- use_module(score).

%!  value_tests(+Scenes, +Grid, +Kinds, +Classes:list(pair), -Tests, -Compared) is det.
%
%   Tests has a test for each type and stated property of Kinds, types first. Compared has
%   Attribute-Sets: the objects with each value, as same/1 and different/1 see them.

value_tests(Scenes, Grid, Kinds, Classes, Tests, Compared) :-
    scene_values(Scenes, 0, Pairs),
    sort(1, @=<, Pairs, ByHash),
    runs(ByHash, Alike),
    foldl(kind_values, Alike, Shares, []),
    keysort(Shares, Sorted),
    group_pairs_by_key(Sorted, Groups),
    include(of_kind(Kinds), Groups, Wanted),
    maplist(united, Wanted, Sets),
    convlist(stated_set, Sets, Stated),
    worth_naming(Stated, Grid, Classes, Named),
    naming_cost(Named, Naming),
    maplist(value_test(Naming), Named, Unordered),
    sort(1, @=<, Unordered, Tests),
    convlist(compared_set, Sets, ByAttribute),
    group_pairs_by_key(ByAttribute, Compared).

scene_values([], _, []).
scene_values([Scene|Scenes], Start, Pairs) :-
    arg(3, Scene, Parts),
    part_values(Parts, Start, Next, Pairs, Rest),
    scene_values(Scenes, Next, Rest).

part_values([], Guard, Next, Pairs, Pairs) :-
    Next is Guard + 1.
part_values([part(_, _, Attributes)|Parts], At, Next, [at(Hash, Attributes, At)|Pairs], Rest) :-
    term_hash(Attributes, Hash),
    After is At + 1,
    part_values(Parts, After, Next, Pairs, Rest).

%   Sorting by a hash is quicker than by the attributes. A clash only splits a run.
runs([], []).
runs([at(_, Attributes, At)|Objects], [Attributes-Set|Runs]) :-
    run(Objects, Attributes, Positions, Rest),
    bitset([At|Positions], Set),
    runs(Rest, Runs).

run([at(_, Own, At)|Objects], Attributes, [At|Positions], Rest) :-
    Own == Attributes,
    !,
    run(Objects, Attributes, Positions, Rest).
run(Rest, _, [], Rest).

kind_values(Attributes-Objects) -->
    (   { memberchk(type-Type, Attributes) }
    ->  [detected(Type)-Objects]
    ;   []
    ),
    foldl(share(Objects), Attributes).

share(Objects, Key) --> [Key-Objects].

of_kind(Kinds, Key-_) :-
    (   ( Key = detected(_) ; Key = type-_ )
    ->  memberchk(type, Kinds)
    ;   Key = colour-_
    ->  memberchk(colour, Kinds)
    ;   memberchk(property, Kinds)
    ).

%   A position may be stated for some parts and derived for others: see position_tests/3.
stated_set((Attribute-Value)-Objects, value(Attribute, Value)-Objects) :-
    Attribute \== position.

compared_set(detected(_)-Objects, type-Objects).
compared_set((Attribute-_)-Objects, Attribute-Objects) :-
    Attribute \== type,
    Attribute \== position.

%   Of too many values, keep the commonest, which may matter in relations, and those that
%   by themselves say most about some class, however rare they are.
worth_naming(Values, Grid, Classes, Named) :-
    length(Values, Count),
    (   Count =< 500
    ->  Named = Values
    ;   commonest(Values, Grid, 250, Common),
        sort(Common, Kept),
        ord_subtract(Values, Kept, Rare),
        grid_scenes(Grid, Scenes),
        Total is popcount(Scenes),
        map_list_to_pairs(evidence(Grid, Classes, Total), Rare, Scored),
        length(Classes, Each),
        Limit is min(Count - 250, max(250, 2 * Each)),
        highest(Scored, Limit, Telling),
        append(Common, Telling, Named)
    ).

evidence(Grid, Classes, Total, _-Objects, Nats) :-
    scenes_with(Grid, Objects, Scenes),
    foldl(class_evidence(Scenes, Total), Classes, -1.0e9, Nats).

class_evidence(Scenes, Total, _-Own, Nats0, Nats) :-
    P is popcount(Scenes /\ Own),
    (   P =:= 0
    ->  Nats = Nats0
    ;   AllP is popcount(Own),
        N is popcount(Scenes) - P,
        AllN is Total - AllP,
        split_saving(AllP, AllN, P, N, Saving),
        Nats is max(Nats0, Saving)
    ).

%!  commonest(+Items, +Grid, +Limit, -Common) is det.
%
%   Common are the Limit of Items that occur in the most scenes. An item's second
%   argument is its set of objects.

commonest(Items, Grid, Limit, Common) :-
    length(Items, Count),
    (   Count =< Limit
    ->  Common = Items
    ;   map_list_to_pairs(support(Grid), Items, Counted),
        highest(Counted, Limit, Common)
    ).

highest(Scored, Limit, Items) :-
    sort(1, @>=, Scored, Ranked),
    pairs_values(Ranked, All),
    length(Items, Limit),
    append(Items, _, All).

support(Grid, Item, Count) :-
    arg(2, Item, Objects),
    scenes_with(Grid, Objects, Scenes),
    Count is popcount(Scenes).

%!  naming_cost(+Rivals:list, -Nats) is det.
%
%   Nats name one of Rivals.

naming_cost(Rivals, Nats) :-
    length(Rivals, Count),
    Nats is 1.2 + 0.4 * log(Count + 1).

%   Where a type and a property fit alike, the type reads better.
value_test(Naming, Form-Objects, test(Cost, Objects, Form)) :-
    (   Form = value(type, _)
    ->  Cost = Naming
    ;   Cost is Naming + 0.05
    ).

%!  position_tests(+Placed, +Cost, -Tests:list) is det.
%
%   Tests has a test for each position in the image that some object has. Placed
%   is as in numbers.pl.

position_tests(Placed, Cost, Tests) :-
    maplist(scene_positions, Placed, Lists),
    append(Lists, Pairs),
    keyed_sets(Pairs, Sets),
    maplist(position_test(Cost), Sets, Tests).

scene_positions(Start-Scene, Pairs) :-
    arg(3, Scene, Parts),
    scene_frame(Scene, Frame),
    findall(Where-At,
            ( member(part(Index, Box, Attributes), Parts),
              At is Start + Index,
              (   memberchk(position-_, Attributes)
              ->  member(position-Where, Attributes)
              ;   box_position(Where, Box, Frame)
              )
            ),
            Pairs).

position_test(Cost, Where-Objects, test(Cost, Objects, value(position, Where))).
