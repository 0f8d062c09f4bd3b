:- module(hybrid_learning_grid,
          [ grid/2,
            grid_objects/2,
            grid_scenes/2,
            grid_slots/2,
            grid_width/2,
            scenes_with/3,
            objects_of/3,
            at_least/3,
            keyed_sets/2,
            bitset/2,
            unite/3,
            united/2,
            columns/2,
            transposed/3,
            spread/3,
            reach/4,
            meet/3,
            overlap/3,
            overlaps/3
          ]).
:- encoding(utf8).
:- set_prolog_flag(optimise, true).

/** <module> All the objects of all the scenes, as the bits of one integer

Scenes lie side by side, the largest in the lowest bits. Each has a bit for each
object, and then one guard bit that stands for the scene itself. So a set of
objects is an integer, and so is a set of scenes. Adding the set of all objects
to a set carries into the guard of just those scenes that have a member, which
answers "is there one?" for every scene in a single addition.

A relation is a list of columns. Column J is the set of objects to which the Jth
object of their own scene is related. Only scenes that large have a part in it,
so a few crowded scenes cost little.
*/

:- use_module(library(apply)).
:- use_module(library(pairs)).

%!  grid(+Scenes:integer, -Grid) is det.
%
%   Grid lays out the scenes whose guards are Scenes. Their sizes must not ascend.

grid(Scenes, grid(Objects, Scenes, Starts, Slots, Smears)) :-
    Top is msb(Scenes),
    Objects is (1 << Top - 1) /\ \Scenes,
    Starts is (Scenes << 1 \/ 1) /\ (2 << Top - 1),
    First is Starts /\ Objects,
    slots(First, 0, Objects, Slots),
    smears(Objects, 1, Smears).

%   slot(J, the Jth objects, all objects up to the end of the last scene that has one)
slots(0, _, _, []) :- !.
slots(Slot, J, Objects, [slot(J, Slot, Within)|Slots]) :-
    Last is msb(Slot),
    End is Last + lsb((Objects >> Last) + 1),
    Within is Objects /\ (1 << End - 1),
    Next is Slot << 1 /\ Objects,
    J1 is J + 1,
    slots(Next, J1, Objects, Slots).

%   Mask holds the objects that are at least Step below their scene's guard.
smears(0, _, []) :- !.
smears(Mask, Step, [Step-Mask|Smears]) :-
    Next is Mask /\ Mask >> Step,
    Double is Step * 2,
    smears(Next, Double, Smears).

%!  grid_objects(+Grid, -Objects) is det.
%!  grid_scenes(+Grid, -Scenes) is det.
%!  grid_slots(+Grid, -Slots:list) is det.
%!  grid_width(+Grid, -Width) is det.
%
%   The set of all objects, the set of all scenes, a slot(J, Objects, _) for each
%   place in a scene, and the number of objects in the largest scene.

grid_objects(grid(Objects, _, _, _, _), Objects).
grid_scenes(grid(_, Scenes, _, _, _), Scenes).
grid_slots(grid(_, _, _, Slots, _), Slots).
grid_width(grid(_, Scenes, _, _, _), Width) :- Width is lsb(Scenes).

%!  scenes_with(+Grid, +Objects, -Scenes) is det.
%
%   Scenes are those that have one of Objects.

scenes_with(grid(All, Guards, _, _, _), Objects, Scenes) :-
    Scenes is (Objects + All) /\ Guards.

%!  objects_of(+Grid, +Scenes, -Objects) is det.

objects_of(grid(All, _, _, _, Smears), Scenes, Objects) :-
    smear(Smears, Scenes, Smeared),
    Objects is Smeared /\ All.

smear([], Bits, Bits).
smear([Step-Mask|Smears], Bits0, Bits) :-
    Bits1 is Bits0 \/ (Bits0 >> Step /\ Mask),
    smear(Smears, Bits1, Bits).

%!  at_least(+Grid, +Objects, -Levels:list) is det.
%
%   The Kth of Levels holds the scenes with at least K of Objects. None is empty.

at_least(_, 0, []) :- !.
at_least(Grid, Objects, [Scenes|Levels]) :-
    Grid = grid(All, Guards, Starts, _, _),
    Scenes is (Objects + All) /\ Guards,
    Rest is Objects /\ ((Objects \/ Guards) - Starts),
    at_least(Grid, Rest, Levels).

%!  keyed_sets(+Pairs:list(pair), -Sets:list(pair)) is det.
%
%   Sets has Key-Bits for the Key-Position of Pairs, whose positions ascend.

keyed_sets(Pairs, Sets) :-
    keysort(Pairs, Sorted),
    group_pairs_by_key(Sorted, Groups),
    pairs_keys_values(Groups, Keys, Positions),
    maplist(bitset, Positions, Bits),
    pairs_keys_values(Sets, Keys, Bits).

%!  unite(+Set1, +Set2, -Both) is det.

unite(A, B, Both) :-
    Both is A \/ B.

%!  united(+Group:pair, -Pair:pair) is det.
%
%   Group is Key-Sets, and Pair has Key with their union.

united(Key-Sets, Key-Union) :-
    foldl(unite, Sets, 0, Union).

%!  bitset(+Positions:list, -Set) is det.
%
%   Positions ascend. Joining neighbours keeps the work near linear.

bitset([], 0).
bitset([First|Positions], Bits) :-
    words(Positions, First, 1, Words),
    joined(Words, Offset-[Low]),
    Bits is Low << Offset.

words([], Offset, Word, [Offset-[Word]]).
words([Position|Positions], Offset, Word, Words) :-
    (   Position - Offset < 480
    ->  Word1 is Word \/ 1 << (Position - Offset),
        words(Positions, Offset, Word1, Words)
    ;   Words = [Offset-[Word]|Rest],
        words(Positions, Position, 1, Rest)
    ).

%!  columns(+Matrices:list(pair), -Columns:list) is det.
%
%   Columns is the relation whose Size-Bits in each scene are Matrices.

columns(Matrices, Columns) :-
    blocks(Matrices, 0, Blocks),
    joined(Blocks, _-Columns).

blocks([], _, []).
blocks([Size-Bits|Matrices], Offset, [Offset-Columns|Blocks]) :-
    length(Empty, Size),
    maplist(=(0), Empty),
    block([Size-Bits|Matrices], 0, Empty, Columns, Length, Rest),
    Next is Offset + Length,
    blocks(Rest, Next, Blocks).

block([Size-Bits|Matrices], At, Columns0, Columns, Length, Rest) :-
    At < 480,
    !,
    Mask is 1 << Size - 1,
    add_rows(Columns0, Bits, Size, Mask, At, Columns1),
    Next is At + Size + 1,
    block(Matrices, Next, Columns1, Columns, Length, Rest).
block(Rest, Length, Columns, Columns, Length, Rest).

add_rows(Columns0, Bits, Size, Mask, At, Columns) :-
    (   Bits == 0
    ->  Columns = Columns0
    ;   Columns0 = [Column0|Later0],
        Columns = [Column|Later],
        Column is Column0 \/ (Bits /\ Mask) << At,
        Rest is Bits >> Size,
        add_rows(Later0, Rest, Size, Mask, At, Later)
    ).

joined([Whole], Whole) :- !.
joined(Pieces, Whole) :-
    join_pairs(Pieces, Fewer),
    joined(Fewer, Whole).

join_pairs([Offset-Lows, Above-Highs|Pieces], [Offset-Both|Joined]) :-
    !,
    Shift is Above - Offset,
    join(Highs, Lows, Shift, Both),
    join_pairs(Pieces, Joined).
join_pairs(Pieces, Pieces).

join([], Lows, _, Lows).
join([High|Highs], [Low|Lows], Shift, [Both|Rest]) :-
    Both is Low \/ High << Shift,
    join(Highs, Lows, Shift, Rest).

%!  transposed(+Grid, +Columns, -Converse) is det.

transposed(grid(_, _, _, Slots, _), Columns, Converse) :-
    maplist(converse_column(Slots, Columns), Slots, Converse).

converse_column(Slots, Columns, slot(I, Slot, _), Column) :-
    gather(Slots, Columns, I, Slot, 0, Column).

gather([], [], _, _, Column, Column).
gather([slot(J, _, _)|Slots], [From|Columns], I, Slot, Column0, Column) :-
    Column1 is Column0 \/ (From /\ Slot) >> I << J,
    gather(Slots, Columns, I, Slot, Column1, Column).

%!  spread(+Grid, +Objects, -Columns) is det.
%
%   Columns relates each of Objects to everything in its scene, the guard included.

spread(grid(_, _, _, Slots, _), Objects, Columns) :-
    spread_slots(Slots, Objects, Columns).

spread_slots([], _, []).
spread_slots([slot(J, Slot, Within)|Slots], Objects, [Column|Columns]) :-
    (   Objects /\ Slot =:= 0
    ->  Column = 0
    ;   Column is ((Objects /\ Slot) >> J + Within) xor Within
    ),
    spread_slots(Slots, Objects, Columns).

%!  reach(+Grid, +Columns, +Objects, -Reached) is det.
%
%   Reached holds all to which one of Objects is related.

reach(grid(_, _, _, Slots, _), Columns, Objects, Reached) :-
    reach(Slots, Columns, Objects, 0, Reached).

reach([], _, _, Reached, Reached).
reach([slot(J, Slot, Within)|Slots], [Column|Columns], Objects, Reached0, Reached) :-
    Reached1 is Reached0 \/ ((((Objects /\ Slot) >> J + Within) xor Within) /\ Column),
    reach(Slots, Columns, Objects, Reached1, Reached).

%!  meet(+Columns1, +Columns2, -Columns) is det.
%
%   Columns is the relation that holds where both do.

meet([], [], []).
meet([A|As], [B|Bs], [C|Cs]) :-
    C is A /\ B,
    meet(As, Bs, Cs).

%!  overlap(+Columns1, +Columns2, -Objects) is det.
%
%   Objects are those to which some one object is related in both ways.

overlap(As, Bs, Objects) :-
    overlap(As, Bs, 0, Objects).

overlap([A1, A2, A3|As], [B1, B2, B3|Bs], Objects0, Objects) :-
    !,
    Objects1 is Objects0 \/ (A1 /\ B1) \/ (A2 /\ B2) \/ (A3 /\ B3),
    overlap(As, Bs, Objects1, Objects).
overlap([A|As], [B|Bs], Objects0, Objects) :-
    !,
    Objects1 is Objects0 \/ (A /\ B),
    overlap(As, Bs, Objects1, Objects).
overlap(_, _, Objects, Objects).

%!  overlaps(+Columns1, +Columns2, -Levels:list) is det.
%
%   Levels is as overlap/3, for at least one, two and three such objects.

overlaps(As, Bs, Levels) :-
    overlaps(As, Bs, 0, 0, 0, Levels).

overlaps([], [], One, Two, Three, [One, Two, Three]).
overlaps([A|As], [B|Bs], One0, Two0, Three0, Levels) :-
    Both is A /\ B,
    (   Both == 0
    ->  overlaps(As, Bs, One0, Two0, Three0, Levels)
    ;   Three is Three0 \/ (Two0 /\ Both),
        Two is Two0 \/ (One0 /\ Both),
        One is One0 \/ Both,
        overlaps(As, Bs, One, Two, Three, Levels)
    ).
