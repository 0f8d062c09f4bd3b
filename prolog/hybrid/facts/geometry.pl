:- module(hybrid_geometry,
          [ geometric_relation/1,
            paper_relation/1,
            irreflexive/1,
            converse/2,
            box_relation/3,
            box_rank/3,
            box_position/3
          ]).
:- encoding(utf8).
:- set_prolog_flag(optimise, true).

/** <module> Relations between boxes

A box is box(X1, Y1, X2, Y2), and y grows downwards. Every tolerance is relative
to the boxes' own size, so that a relation survives scaling the image. Centres
are compared doubled, as X1 + X2, which keeps whole pixels in integers.
*/

%!  paper_relation(?Name) is nondet.
%
%   Name is one of the seven relations of the HESIP paper.

paper_relation(left_of).
paper_relation(right_of).
paper_relation(top_of).
paper_relation(bottom_of).
paper_relation(on).
paper_relation(under).
paper_relation(contain).

%!  geometric_relation(?Name) is nondet.
%
%   Name can be derived from two boxes.

geometric_relation(Name) :- paper_relation(Name).
geometric_relation(directly_left_of).
geometric_relation(directly_right_of).
geometric_relation(directly_top_of).
geometric_relation(directly_bottom_of).
geometric_relation(close_to).
geometric_relation(larger_than).
geometric_relation(smaller_than).

%!  irreflexive(+Name) is semidet.
%
%   Name never holds of a part and itself, even where a file says so. English relies on it.

irreflexive(Name) :-
    Name \== contain,
    geometric_relation(Name),
    !.

%!  converse(?Name, ?Converse) is nondet.
%
%   Name holds from one box to another exactly when Converse holds back.

converse(left_of, right_of).
converse(top_of, bottom_of).
converse(on, under).
converse(directly_left_of, directly_right_of).
converse(directly_top_of, directly_bottom_of).
converse(larger_than, smaller_than).
converse(close_to, close_to).

%!  box_relation(+Name, +Box1, +Box2) is semidet.
%
%   The boxes of two different parts stand in the relation Name. Fails where
%   either box is `none`.

box_relation(left_of, box(A1, _, A2, _), box(B1, _, B2, _)) :-
    5 * (B1 + B2 - A1 - A2) > min(A2 - A1, B2 - B1).
box_relation(top_of, box(_, A1, _, A2), box(_, B1, _, B2)) :-
    5 * (B1 + B2 - A1 - A2) > min(A2 - A1, B2 - B1).
box_relation(on, box(AX1, AY1, AX2, AY2), box(BX1, BY1, BX2, BY2)) :-
    5 * abs(BY1 - AY2) =< min(AY2 - AY1, BY2 - BY1),
    AY1 < BY1,
    2 * (min(AX2, BX2) - max(AX1, BX1)) >= min(AX2 - AX1, BX2 - BX1).
box_relation(contain, box(AX1, AY1, AX2, AY2), box(BX1, BY1, BX2, BY2)) :-
    AX1 =< BX2, BX1 =< AX2,
    AY1 =< BY2, BY1 =< AY2,
    Inner is (BX2 - BX1) * (BY2 - BY1),
    10 * (min(AX2, BX2) - max(AX1, BX1)) * (min(AY2, BY2) - max(AY1, BY1)) >= 9 * Inner,
    (AX2 - AX1) * (AY2 - AY1) > Inner.
box_relation(directly_left_of, box(AX1, AY1, AX2, AY2), box(BX1, BY1, BX2, BY2)) :-
    BX1 + BX2 - AX1 - AX2 > abs(BY1 + BY2 - AY1 - AY2).
box_relation(directly_top_of, box(AX1, AY1, AX2, AY2), box(BX1, BY1, BX2, BY2)) :-
    BY1 + BY2 - AY1 - AY2 > abs(BX1 + BX2 - AX1 - AX2).
box_relation(close_to, box(AX1, AY1, AX2, AY2), box(BX1, BY1, BX2, BY2)) :-
    GapX is max(0, max(AX1, BX1) - min(AX2, BX2)),
    GapY is max(0, max(AY1, BY1) - min(AY2, BY2)),
    Sides is AX2 - AX1 + AY2 - AY1 + BX2 - BX1 + BY2 - BY1,
    64 * (GapX * GapX + GapY * GapY) =< Sides * Sides.
box_relation(larger_than, box(AX1, AY1, AX2, AY2), box(BX1, BY1, BX2, BY2)) :-
    5 * (AX2 - AX1) * (AY2 - AY1) > 6 * (BX2 - BX1) * (BY2 - BY1).
box_relation(right_of, A, B) :- box_relation(left_of, B, A).
box_relation(bottom_of, A, B) :- box_relation(top_of, B, A).
box_relation(under, A, B) :- box_relation(on, B, A).
box_relation(directly_right_of, A, B) :- box_relation(directly_left_of, B, A).
box_relation(directly_bottom_of, A, B) :- box_relation(directly_top_of, B, A).
box_relation(smaller_than, A, B) :- box_relation(larger_than, B, A).

%!  box_rank(+Name, +Box, -Rank:number) is semidet.
%
%   Name only holds from a box to one of a higher Rank, which rules out half of all
%   pairs at once. Fails for a relation that has no such order.

box_rank(left_of, box(X1, _, X2, _), Rank) :- Rank is X1 + X2.
box_rank(top_of, box(_, Y1, _, Y2), Rank) :- Rank is Y1 + Y2.
box_rank(on, box(_, Y1, _, _), Y1).
box_rank(contain, box(X1, Y1, X2, Y2), Rank) :- Rank is (X1 - X2) * (Y2 - Y1).
box_rank(directly_left_of, Box, Rank) :- box_rank(left_of, Box, Rank).
box_rank(directly_top_of, Box, Rank) :- box_rank(top_of, Box, Rank).
box_rank(larger_than, Box, Rank) :- box_rank(contain, Box, Rank).

%!  box_position(?Where, +Box, +Frame) is nondet.
%
%   Box's centre lies in the left, right, top or bottom half of the box Frame,
%   or in its centre: the middle third both ways.

box_position(left, box(X1, _, X2, _), box(L, _, R, _)) :- X1 + X2 < L + R.
box_position(right, box(X1, _, X2, _), box(L, _, R, _)) :- X1 + X2 > L + R.
box_position(top, box(_, Y1, _, Y2), box(_, T, _, B)) :- Y1 + Y2 < T + B.
box_position(bottom, box(_, Y1, _, Y2), box(_, T, _, B)) :- Y1 + Y2 > T + B.
box_position(centre, box(X1, Y1, X2, Y2), box(L, T, R, B)) :-
    3 * abs(X1 + X2 - L - R) =< R - L,
    3 * abs(Y1 + Y2 - T - B) =< B - T.
