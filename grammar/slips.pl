:- module(hybrid_slips, [one_slip/2]).
:- encoding(utf8).

/** <module> Slips of the hand */

%!  one_slip(+Typed:atom, +Meant:atom) is semidet.
%
%   Two words of three letters or more differ by one wrong, extra, missing or swapped letter.

one_slip(Typed, Meant) :-
    Typed \== Meant,
    atom_chars(Typed, [A, B, C|Letters]),
    atom_chars(Meant, [D, E, F|Wanted]),
    once(slip([A, B, C|Letters], [D, E, F|Wanted])).

slip([A|As], [A|Bs]) :- slip(As, Bs).
slip([_|Rest], [_|Rest]).
slip([_|Rest], Rest).
slip(Rest, [_|Rest]).
slip([A, B|Rest], [B, A|Rest]).
