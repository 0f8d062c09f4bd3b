:- module(hybrid_learning_links,
          [ given_keys/2,
            stated_relations/4,
            relation_link/6,
            loop_test/3,
            comparison_links/4,
            distinct_link/2
          ]).
:- encoding(utf8).
:- set_prolog_flag(optimise, true).

/** <module> The relations between objects, as the links of pattern.pl

Scenes come in the order of their grid.
*/

:- use_module(library(apply)).
:- use_module(library(lists)).
:- use_module(library(pairs)).
:- use_module(library(solution_sequences), [limit/2]).
:- use_module('../facts/geometry').
:- use_module('../facts/ontology').
:- use_module(grid).
:- use_module(pattern).

%!  given_keys(+Scenes, -Keys:ordset) is det.
%
%   Keys are those of what any of Scenes states. Most scenes have the same as the last.

given_keys(Scenes, Keys) :-
    given_keys(Scenes, [], [], All),
    sort(All, Keys).

given_keys([], _, Keys, Keys).
given_keys([scene(_, _, _, Given)|Scenes], Template0, Keys0, Keys) :-
    (   \+ Given \= Template0
    ->  given_keys(Scenes, Template0, Keys0, Keys)
    ;   pairs_keys(Given, Own),
        pairs_keys(Template, Own),
        append(Own, Keys0, Keys1),
        given_keys(Scenes, Template, Keys1, Keys)
    ).

%!  stated_relations(+Keys, +Scenes, +Labels, -Names:list) is det.
%
%   Names are the relations and chains among the Keys of Scenes, in standard order.
%   Videos have thousands of chains, so only the most telling are kept.

stated_relations(Keys, Scenes, Labels, Names) :-
    include(atom, Keys, Relations),
    findall(chain(States), member(chain(States), Keys), Chains),
    length(Chains, Count),
    (   Count =< 60
    ->  append(Relations, Chains, Names)
    ;   telling_chains(Scenes, Labels, 60, Telling),
        append(Relations, Telling, Names)
    ).

%   Each class in turn names its next best chain, by precision times recall.
telling_chains(Scenes, Labels, Limit, Chains) :-
    pairs_keys_values(Examples, Scenes, Labels),
    findall(chain(States)-Label,
            (member(scene(_, _, _, Given)-Label, Examples), member(chain(States)-_, Given)),
            Pairs),
    msort(Pairs, Sorted),
    group_pairs_by_key(Sorted, Groups),
    findall(Label-(Fit-Chain),
            ( member(Chain-Own, Groups),
              length(Own, Count),
              clumped(Own, Counts),
              member(Label-Hits, Counts),
              Fit is -Hits * Hits / float(Count + 2)
            ),
            Fits),
    msort(Fits, Ranked),
    group_pairs_by_key(Ranked, ByLabel),
    findall(Place-Chain, (member(_-Best, ByLabel), nth0(Place, Best, _-Chain)), Turns),
    keysort(Turns, InTurn),
    pairs_values(InTurn, Named),
    list_to_set(Named, Once),
    findall(Chain, limit(Limit, member(Chain, Once)), Chains).

%!  relation_link(+Scenes, +Sizes, +Grid, +Name, +Cost, -Link) is semidet.
%
%   Link is the relation Name. Fails where it never holds.

relation_link(Scenes, Sizes, Grid, Name, Cost, link(Cost, [Name], From, To)) :-
    matrices(Scenes, Sizes, Name, Matrices),
    columns(Matrices, Stated),
    (   irreflexive(Name)
    ->  grid_slots(Grid, Slots),
        maplist(off_diagonal, Slots, Stated, From)
    ;   From = Stated
    ),
    \+ maplist(==(0), From),
    transposed(Grid, From, To).

off_diagonal(slot(_, Slot, _), Column0, Column) :-
    Column is Column0 /\ \Slot.

matrices([], [], _, []).
matrices([Scene|Scenes], [Size|Sizes], Name, [Size-Bits|Matrices]) :-
    Scene = scene(_, _, _, Given),
    (   memberchk(Name-Stated, Given)
    ->  (   integer(Stated)
        ->  Bits = Stated
        ;   foldl(occurrence(Size), Stated, 0, Bits)
        )
    ;   atom(Name),
        geometric_relation(Name)
    ->  relation_bits(Scene, Name, Bits)
    ;   Bits = 0
    ),
    matrices(Scenes, Sizes, Name, Matrices).

occurrence(Size, at(I, J, _), Bits0, Bits) :-
    Bits is Bits0 \/ 1 << (I * Size + J).

%!  loop_test(+Grid, +Link, -Test) is semidet.
%
%   Link only ever relates an object to itself, as a track's own states do.

loop_test(Grid, link(Cost, [Name], From, _), test(Cost, Objects, loop(Name))) :-
    grid_slots(Grid, Slots),
    maplist(on_diagonal, Slots, From),
    foldl(unite, From, 0, Objects).

on_diagonal(slot(_, Slot, _), Column) :-
    Column /\ Slot =:= Column.

%!  distinct_link(+Grid, -Link) is det.
%
%   Link holds between any two objects that are not the same one.

distinct_link(Grid, link(2.0, [distinct(parts)], Columns, Columns)) :-
    grid_objects(Grid, Objects),
    spread(Grid, Objects, Everything),
    grid_slots(Grid, Slots),
    maplist(but_itself(Objects), Slots, Everything, Columns).

but_itself(Objects, slot(_, Slot, _), Everything, Column) :-
    Column is (Everything /\ Objects) xor Slot.

%!  comparison_links(+Grid, +Compared, +Cost, -Links:list) is det.
%
%   Links say that two objects are alike or differ in an attribute, or in two: a
%   pair alike in one attribute is often too common to show the way to the second.

comparison_links(Grid, Compared, Cost, Links) :-
    include(varies, Compared, Varied),
    distinct_link(Grid, link(_, _, Distinct, _)),
    maplist(comparisons(Grid, Distinct, Cost), Varied, Singles),
    (   Singles = [_, _, _, _, _|_]
    ->  Doubles = []
    ;   phrase(doubles(Singles), Doubles)
    ),
    pairs_keys_values(Singles, Same, Different),
    append([Same, Different, Doubles], Links).

varies(_-[_, _|_]).

comparisons(Grid, Distinct, Cost, Attribute-Sets, Same-Different) :-
    maplist(constant(0), Distinct, Nothing),
    foldl(add_clique(Grid), Sets, Nothing, Sharing),
    meet(Sharing, Distinct, Alike),
    foldl(unite, Sets, 0, Valued),
    add_clique(Grid, Valued, Nothing, Comparable),
    maplist(difference, Comparable, Sharing, Unlike),
    Same = link(Cost, [same(Attribute), distinct(parts)], Alike, Alike),
    Different = link(Cost, [different(Attribute)], Unlike, Unlike).

constant(Value, _, Value).

add_clique(Grid, Objects, Columns0, Columns) :-
    spread(Grid, Objects, Spread),
    maplist(add_column(Objects), Spread, Columns0, Columns).

add_column(Objects, Spread, Column0, Column) :-
    Column is Column0 \/ (Spread /\ Objects).

difference(A, B, Only) :-
    Only is A xor B.

doubles([]) --> [].
doubles([First|Singles]) -->
    foldl(double(First), Singles),
    doubles(Singles).

double(Same1-Different1, Same2-Different2) -->
    both(Same1, Same2),
    both(Same1, Different2),
    both(Same2, Different1).

both(link(Cost0, [Name1|_], Columns1, _), link(_, Names2, Columns2, _)) -->
    { meet(Columns1, Columns2, Columns),
      price(unusual, Extra),
      Cost is Cost0 + Extra
    },
    [link(Cost, [Name1|Names2], Columns, Columns)].
