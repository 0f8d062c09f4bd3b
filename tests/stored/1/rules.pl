type(A, house) : 0.9 :-
    object(A), relation(A, B, contain), type(B, triangle), property(B, green, colour),
    relation(A, C, contain), type(C, square), relation(B, C, on).
veto(A, house) : 1.0 :-
    object(A), count(B, (relation(A, B, contain), type(B, square))) >= 3.
otherwise(other).
