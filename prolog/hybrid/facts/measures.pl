:- module(hybrid_measures,
          [ scene_quality/3,
            scene_measure/3,
            part_measure/4,
            pair_measure/5,
            most_in_line/2
          ]).
:- encoding(utf8).
:- set_prolog_flag(optimise, true).

/** <module> The qualities of a scene, and numbers about it and its parts

What is not stated in a scene's Given (see ontology.pl) is derived from boxes. A
lookup fails where there is no such number, so that no comparison with it holds.
*/

:- use_module(library(apply)).
:- use_module(library(lists)).
:- use_module(ontology).

%!  scene_quality(+Scene, ?Attribute, ?Value) is nondet.
%
%   The whole of Scene has the word Value for Attribute.

scene_quality(scene(_, _, _, Given), Attribute, Value) :-
    member(quality(Attribute)-Value, Given).

%!  scene_measure(+Scene, +Measure, -Number) is semidet.
%
%   Measure is a numeric property of Scene, or share(Type): the fraction of the
%   image that the parts of Type cover together, which is 0 where there are none.

scene_measure(Scene, share(Type), Share) :-
    !,
    Scene = scene(_, _, Parts, Given),
    include(of_type(Type), Parts, Own),
    (   Own == []
    ->  Share = 0
    ;   Own = [Part]
    ->  part_measure(Scene, Part, share, Share)
    ;   maplist(detected_as(Type), Own),
        memberchk(measure(share(Type))-Stated, Given)
    ->  Share = Stated
    ;   memberchk(measures(share)-_, Given)
    ->  convlist(part_share(Scene), Own, Shares),
        sum_list(Shares, Sum),
        Share is min(1, Sum)
    ;   convlist(part_box, Own, Boxes),
        Boxes \== [],
        boxes_share(Scene, Boxes, Share)
    ).
scene_measure(scene(_, _, _, Given), Name, Number) :-
    memberchk(measure(Name)-Number, Given).

of_type(Type, part(_, _, Attributes)) :-
    memberchk(type-Type, Attributes).

detected_as(Type, part(_, _, Attributes)) :-
    memberchk(type-Detected, Attributes),
    Detected == Type.

part_share(Scene, Part, Share) :-
    part_measure(Scene, Part, share, Share).

part_box(part(_, Box, _), Box) :-
    Box \== none.

%!  part_measure(+Scene, +Part, +Measure, -Number) is semidet.
%
%   Measure is a numeric property of Part, or else its `share`, `width` or `height`
%   as a fraction of the image's, or its `aspect`: width over height, in pixels.

part_measure(Scene, part(Index, Box, _), Name, Number) :-
    (   arg(4, Scene, Given),
        memberchk(measures(Name)-Numbers, Given),
        nth0(Index, Numbers, Stated),
        number(Stated)
    ->  Number = Stated
    ;   box_measure(Name, Box, Scene, Number)
    ).

box_measure(share, Box, Scene, Share) :-
    scene_frame(Scene, Frame),
    clipped(Frame, Box, box(X1, Y1, X2, Y2)),
    Area is (X2 - X1) * (Y2 - Y1),
    frame_share(Frame, Area, Share).
box_measure(width, box(X1, _, X2, _), Scene, Width) :-
    scene_frame(Scene, box(Left, _, Right, _)),
    Right > Left,
    Width is (X2 - X1) / float(Right - Left).
box_measure(height, box(_, Y1, _, Y2), Scene, Height) :-
    scene_frame(Scene, box(_, Top, _, Bottom)),
    Bottom > Top,
    Height is (Y2 - Y1) / float(Bottom - Top).
box_measure(aspect, box(X1, Y1, X2, Y2), _, Aspect) :-
    Y2 > Y1,
    Aspect is (X2 - X1) / float(Y2 - Y1).

%   The image is cut into upright strips at the boxes' edges.
boxes_share(Scene, Boxes, Share) :-
    scene_frame(Scene, Frame),
    Frame = box(_, Top, _, _),
    maplist(clipped(Frame), Boxes, Clipped),
    sort(2, @=<, Clipped, Downwards),
    findall(X, (member(box(X1, _, X2, _), Clipped), member(X, [X1, X2])), Edges),
    sort(Edges, [First|Others]),
    foldl(add_strip(Downwards, Top), Others, First-0, _-Area),
    frame_share(Frame, Area, Share).

frame_share(box(Left, Top, Right, Bottom), Area, Share) :-
    Whole is (Right - Left) * (Bottom - Top),
    Whole > 0,
    Share is Area / float(Whole).

clipped(box(Left, Top, Right, Bottom), box(A0, B0, C0, D0), box(A, B, C, D)) :-
    A is min(Right, max(Left, A0)), C is min(Right, max(Left, C0)),
    B is min(Bottom, max(Top, B0)), D is min(Bottom, max(Top, D0)).

add_strip(Boxes, Top, To, From-Area0, To-Area) :-
    covered_height(Boxes, From, To, Top, 0, Height),
    Area is Area0 + (To - From) * Height.

covered_height([], _, _, _, Height, Height).
covered_height([box(X1, Y1, X2, Y2)|Boxes], From, To, Reached, Height0, Height) :-
    (   X1 =< From, X2 >= To, Y2 > Reached
    ->  Height1 is Height0 + Y2 - max(Y1, Reached),
        covered_height(Boxes, From, To, Y2, Height1, Height)
    ;   covered_height(Boxes, From, To, Reached, Height0, Height)
    ).

%!  pair_measure(+Scene, +Part1, +Part2, +Measure, -Number) is semidet.
%
%   The one Measure is `distance`: between the centres of two different parts, as a
%   fraction of the image's width.

pair_measure(Scene, part(I, box(A1, B1, C1, D1), _), part(J, box(A2, B2, C2, D2), _),
             distance, Distance) :-
    I \== J,
    scene_frame(Scene, box(Left, _, Right, _)),
    Across is A1 + C1 - A2 - C2,
    Down is B1 + D1 - B2 - D2,
    Right > Left,
    Distance is sqrt(Across * Across + Down * Down) / (2 * (Right - Left)).

%!  most_in_line(+Parts:list, -Count:integer) is det.
%
%   Count is the most of Parts that lie in one straight line: the line from one
%   centre to another passes each of theirs within a fifth of its box's mean side.

most_in_line(Parts, Count) :-
    convlist(centre, Parts, Centres),
    length(Centres, All),
    Start is min(All, 2),
    lines(Centres, Centres, Start, Count).

centre(part(_, box(X1, Y1, X2, Y2), _), centre(X, Y, Slack)) :-
    X is (X1 + X2) / 2.0,
    Y is (Y1 + Y2) / 2.0,
    Slack is (X2 - X1 + Y2 - Y1) / 10.0.

lines([], _, Most, Most).
lines([From|Later], Centres, Most0, Most) :-
    foldl(line(Centres, From), Later, Most0, Most1),
    lines(Later, Centres, Most1, Most).

line(Centres, centre(X, Y, _), centre(ToX, ToY, _), Most0, Most) :-
    Length is sqrt((ToX - X) ** 2 + (ToY - Y) ** 2),
    (   Length > 0
    ->  Across is (ToX - X) / Length,
        Down is (ToY - Y) / Length,
        Offset is X * Down - Y * Across,
        on_line(Centres, Across, Down, Offset, 0, Count),
        Most is max(Most0, Count)
    ;   Most = Most0
    ).

on_line([], _, _, _, Count, Count).
on_line([centre(X, Y, Slack)|Centres], Across, Down, Offset, Count0, Count) :-
    (   abs(X * Down - Y * Across - Offset) =< Slack
    ->  Count1 is Count0 + 1
    ;   Count1 = Count0
    ),
    on_line(Centres, Across, Down, Offset, Count1, Count).
