type(A, launch) : 1.0 :-
    object(A), relation(A, B, contain), type(B, rocket).
only(launch).
