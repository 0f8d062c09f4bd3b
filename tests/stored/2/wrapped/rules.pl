type(A, plum) : 1.0 :-
    object(A), relation(A, B, contain), type(B, square).
