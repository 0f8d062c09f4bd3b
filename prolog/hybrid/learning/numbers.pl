:- module(hybrid_learning_numbers,
          [ part_tests/4,
            scene_conditions/2,
            share_conditions/5,
            distance_links/3,
            shifted/3
          ]).
:- encoding(utf8).
:- set_prolog_flag(optimise, true).

/** <module> Thresholds on numbers, as the tests, links and conditions of pattern.pl

Scenes come as Start-Scene, where Start is the place of the first part in the grid.
*/

:- use_module(library(apply)).
:- use_module(library(lists)).
:- use_module(library(pairs)).
:- use_module('../facts/measures').
:- use_module('../facts/ontology').
:- use_module(counts).
:- use_module(grid).
:- use_module(pattern).
:- use_module(thresholds).

%!  part_tests(+Placed, +Derived:boolean, +Stated:boolean, -Tests:list) is det.
%
%   Tests compare the parts' sizes and shapes, if Derived, and their other numbers, if Stated.

part_tests(Placed, Derived, Stated, Tests) :-
    findall(Name,
            (   Derived == true,
                derived_measure(Name)
            ;   Stated == true,
                stated(Placed, measures(Name)),
                \+ derived_measure(Name)
            ),
            Names),
    number_cost(Names, Cost),
    maplist(part_thresholds(Placed, Cost), Names, Lists),
    append(Lists, Thresholds),
    maplist(threshold_test, Thresholds, Tests).

stated(Placed, Row) :-
    findall(Row, (member(_-scene(_, _, _, Given), Placed), member(Row-_, Given)), Rows),
    sort(Rows, Distinct),
    member(Row, Distinct).

number_cost(Rivals, Cost) :-
    length(Rivals, Count),
    price(number, Price),
    Cost is Price + log(Count + 1) / 2.

part_thresholds(Placed, Cost, Name, Thresholds) :-
    foldl(scene_parts(Name), Placed, Pairs, []),
    ladder(Pairs, Cost, Ladder),
    coarse_thresholds(Name, Ladder, Thresholds).

scene_parts(Name, Start-Scene, Pairs, Rest) :-
    arg(3, Scene, Parts),
    part_numbers(Parts, Scene, Name, Start, Pairs, Rest).

part_numbers([], _, _, _, Pairs, Pairs).
part_numbers([Part|Parts], Scene, Name, At, Pairs, Rest) :-
    (   part_measure(Scene, Part, Name, Number)
    ->  Pairs = [Number-At|More]
    ;   Pairs = More
    ),
    Next is At + 1,
    part_numbers(Parts, Scene, Name, Next, More, Rest).

threshold_test(Threshold, test(Cost, Objects, Threshold)) :-
    threshold_set(Threshold, Cost, Objects).

%!  scene_conditions(+Placed, -Conditions:list) is det.
%
%   Conditions compare the numbers that are stated of whole scenes.

scene_conditions(Placed, Conditions) :-
    findall(Name, (stated(Placed, measure(Name)), atom(Name), \+ derived_measure(Name)), Names),
    number_cost(Names, Cost),
    maplist(scene_thresholds(Placed, Cost), Names, Lists),
    append(Lists, Thresholds),
    maplist(threshold_condition, Thresholds, Conditions).

%!  share_conditions(+Placed, +Grid, +Types:list, +Negation, -Conditions:list) is det.
%
%   Conditions compare how much of an image each of Types covers, where every size and
%   box is known. A share under a limit may be none at all, so it needs Negation.

share_conditions(Placed, Grid, Types, Negation, Conditions) :-
    findall(share(Type)-Pair,
            ( maplist(sized, Placed),
              member(Start-Scene, Placed),
              scene_types(Scene, Own),
              member(Type, Own),
              memberchk(Type, Types),
              scene_number(share(Type), Start-Scene, Pair)
            ),
            Found),
    keysort(Found, Sorted),
    group_pairs_by_key(Sorted, Groups),
    number_cost(Groups, Cost),
    maplist(share_thresholds(Grid, Cost), Groups, Lists),
    append(Lists, All),
    include(telling_share(Negation), All, Thresholds),
    maplist(threshold_condition, Thresholds, Conditions).

sized(_-scene(_, size(_, _), Parts, _)) :-
    \+ memberchk(part(_, none, _), Parts).

scene_types(Scene, Types) :-
    findall(Type, (scene_part(Scene, part(_, _, Values)), member(type-Type, Values)), All),
    sort(All, Types).

share_thresholds(Grid, Cost, Measure-Pairs, Thresholds) :-
    ladder(Pairs, Cost, Ladder0),
    pairs_values(Pairs, Guards),
    bitset(Guards, Present),
    grid_scenes(Grid, All),
    Absent is All xor Present,
    with_zeros(Ladder0, Absent, Ladder),
    coarse_thresholds(Measure, Ladder, Thresholds).

telling_share(Negation, threshold(_, Op, _, _)) :-
    ( Op == (>) ; Negation == true ),
    !.

scene_thresholds(Placed, Cost, Measure, Thresholds) :-
    convlist(scene_number(Measure), Placed, Pairs),
    ladder(Pairs, Cost, Ladder),
    coarse_thresholds(Measure, Ladder, Thresholds).

scene_number(Measure, Start-Scene, Number-Guard) :-
    scene_measure(Scene, Measure, Number),
    arg(3, Scene, Parts),
    length(Parts, Count),
    Guard is Start + Count.

threshold_condition(Threshold, whole(Cost, Scenes, Threshold)) :-
    threshold_set(Threshold, Cost, Scenes).

%!  distance_links(+Placed, +Grid, -Links:list) is det.
%
%   Links say that two objects are near, or far apart. In their ladder, the columns
%   of the relation lie end to end.

distance_links(Placed, Grid, Links) :-
    column_length(Grid, Length),
    findall(Distance-At,
            ( member(Start-Scene, Placed),
              arg(3, Scene, Parts),
              member(From, Parts),
              member(To, Parts),
              pair_measure(Scene, From, To, distance, Distance),
              arg(1, From, I),
              arg(1, To, J),
              At is I * Length + Start + J
            ),
            Pairs),
    price(number, Number),
    price(relation, Relation),
    Cost is Number + Relation,
    ladder(Pairs, Cost, Ladder),
    coarse_thresholds(distance, Ladder, Thresholds),
    maplist(threshold_link(Grid), Thresholds, Links).

column_length(Grid, Length) :-
    grid_scenes(Grid, Scenes),
    Length is msb(Scenes) + 1.

threshold_link(Grid, Threshold, link(Cost, [Threshold], Columns, Columns)) :-
    threshold_set(Threshold, Cost, Set),
    column_length(Grid, Length),
    grid_slots(Grid, Slots),
    maplist(column(Set, Length), Slots, Columns).

column(Set, Length, slot(I, _, _), Column) :-
    Column is Set >> (I * Length) /\ (1 << Length - 1).

%!  shifted(+Grid, +Body, -Bodies:list) is det.
%
%   Bodies are Body with one of its thresholds moved a little.

shifted(Grid, Body, Bodies) :-
    phrase(shifted(Body, [], Grid), Bodies).

shifted([], _, _) --> [].
shifted([Condition|After], Before, Grid) -->
    { alternatives(Condition, Grid, Others) },
    foldl(in_place(Before, After), Others),
    { append(Before, [Condition], Longer) },
    shifted(After, Longer, Grid).

in_place(Before, After, Condition) -->
    { append(Before, [Condition|After], Body) },
    [Body].

alternatives(has(V, test(_, _, Form)), _, Conditions) :-
    nearby_thresholds(Form, Thresholds),
    !,
    maplist(threshold_test, Thresholds, Tests),
    maplist(has(V), Tests, Conditions).
alternatives(edge(V, W, link(_, [Form], _, _)), Grid, Conditions) :-
    nearby_thresholds(Form, Thresholds),
    !,
    maplist(threshold_link(Grid), Thresholds, Links),
    maplist(edge(V, W), Links, Conditions).
alternatives(whole(_, _, Form), _, Conditions) :-
    nearby_thresholds(Form, Thresholds),
    !,
    maplist(threshold_condition, Thresholds, Conditions).
alternatives(whole(_, _, count(V, Body, Op, N)), Grid, Conditions) :-
    !,
    shifted(Grid, Body, Bodies),
    maplist(recounted(Grid, V, Op, N), Bodies, Conditions).
alternatives(_, _, []).

has(V, Test, has(V, Test)).

edge(V, W, Link, edge(V, W, Link)).

recounted(Grid, V, Op, N, Body, Condition) :-
    counted(Grid, V, Body, Op, N, Condition).
