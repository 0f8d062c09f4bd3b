:- module(hybrid_motion, [state_phrase/3, free_word/1]).
:- encoding(utf8).

/** <module> The English for the states of a relation chain

The states are those of hybrid/video/chains/calculi.py, and a test holds the two tables together.
*/

%!  state_phrase(?State, ?Arity, ?Words) is nondet.
%
%   Words, a list of atoms, is the verb phrase of State. Arity is 2 for a relation between two
%   tracks and 1 for the state of one. STAR and QDC have any granularity when State or Words is
%   given; with neither, they are listed up to granularity 8.

state_phrase(State, Arity, Words) :-
    named(State, Arity, Words).
state_phrase(State, Arity, Words) :-
    everyday(State, Arity, Words).
state_phrase(State, 2, Words) :-
    tiles(State, Words).
state_phrase(State, 2, Words) :-
    numbered(State, Words).

% Topology: RCC-8, then the unions that the coarser calculi add.
named(dc, 2, [is, apart, from]).
named(ec, 2, [touches]).
named(po, 2, [overlaps]).
named(eq, 2, [coincides, with]).
named(tpp, 2, [is, just, inside]).
named(ntpp, 2, [is, well, inside]).
named(tppi, 2, [just, encloses]).
named(ntppi, 2, [amply, encloses]).
named(pp, 2, [is, inside]).
named(ppi, 2, [encloses]).
named(dr, 2, [is, clear, of]).
named(o, 2, [is, nested, with]).
named(c, 2, [is, connected, to]).
% Compass directions; north is up in the picture.
named(Point, 2, [is, Word, of]) :-
    compass(Point, Word).
named(centred, 2, [is, concentric, with]).
% QDC-4.
named(close, 2, [is, very, near]).
named(near, 2, [is, near]).
named(far, 2, [is, far, from]).
named(veryfar, 2, [is, very, far, from]).
% The gap between two boxes.
named(deep, 2, [deeply, overlaps]).
named(shallow, 2, [partly, overlaps]).
named(edge, 2, [borders]).
named(off, 2, [is, just, off]).
named(away, 2, [is, well, away, from]).
% QTC.
named(converge, 2, [converges, with]).
named(approach, 2, [approaches]).
named(follow, 2, [follows]).
named(approached, 2, [is, approached, by]).
named(steady, 2, [keeps, its, distance, from]).
named(left, 2, [is, left, behind, by]).
named(followed, 2, [is, followed, by]).
named(leave, 2, [moves, away, from]).
named(diverge, 2, [diverges, from]).
% Motion in contact.
named(free, 2, [is, free, of]).
named(rest, 2, [rests, against]).
named(brush, 2, [moves, across]).
named(brushed, 2, [is, crossed, by]).
named(carry, 2, [moves, with]).
% Relative size.
named(smaller, 2, [looks, smaller, than]).
named(alike, 2, [looks, as, big, as]).
named(bigger, 2, [looks, bigger, than]).
% One track.
named(still, 1, [is, still]).
named(moving, 1, [is, moving]).
named(halted, 1, [stays, put]).
named(up, 1, [goes, up]).
named(down, 1, [goes, down]).
named(leftward, 1, [goes, left]).
named(rightward, 1, [goes, right]).
named(shrinking, 1, [shrinks]).
named(constant, 1, [keeps, its, size]).
named(growing, 1, [grows]).
named(seen, 1, [is, in, sight]).
named(unseen, 1, [is, out, of, sight]).

% Speeds, and comings and goings. We write a state's first phrase.
everyday(standing, 1, [stands]).
everyday(standing, 1, [is, standing]).
everyday(walking, 1, [walks]).
everyday(walking, 1, [is, walking]).
everyday(running, 1, [runs]).
everyday(running, 1, [is, running]).
everyday(appear, 1, [appears]).
everyday(appear, 1, [arrives]).
everyday(appear, 1, [enters]).
everyday(appear, 1, [enters, the, scene]).
everyday(disappear, 1, [disappears]).
everyday(disappear, 1, [leaves]).
everyday(disappear, 1, [leaves, the, scene]).
everyday(up, 1, [moves, up]).
everyday(down, 1, [moves, down]).
everyday(leftward, 1, [moves, left]).
everyday(rightward, 1, [moves, right]).
everyday(approach, 2, [moves, towards]).
everyday(enter, 2, [enters]).
everyday(exit, 2, [leaves]).

%!  free_word(+Word) is semidet.
%
%   Word is in a state's phrase and can still be a bare name, as in "two leaves".

free_word(Word) :-
    memberchk(Word, [ stands, standing, walks, walking, runs, running, appears, arrives, enters,
                      disappears, leaves ]).

compass(n, north).
compass(ne, northeast).
compass(e, east).
compass(se, southeast).
compass(s, south).
compass(sw, southwest).
compass(w, west).
compass(nw, northwest).

% CDR. A box covers a block of the nine tiles round another, named by its first and last tile.
tiles(State, Words) :-
    tile(First, Row1, Column1, From),
    tile(Last, Row2, Column2, To),
    Row1 =< Row2,
    Column1 =< Column2,
    (   First == Last
    ->  atomic_list_concat([cdr, First], '_', State),
        (   First == b
        ->  Words = [lies, wholly, within]
        ;   Words = [lies, wholly, From, of]
        )
    ;   atomic_list_concat([cdr, First, Last], '_', State),
        Words = [stretches, from, From, to, To, of]
    ).

tile(Tile, Row, Column, Word) :-
    nth0(Row, [[nw, n, ne], [w, b, e], [sw, s, se]], Tiles),
    nth0(Column, Tiles, Tile),
    (   compass(Tile, Word)
    ->  true
    ;   Word = middle
    ).

% star2_1 is "is in sector 1 of 8 around", and qdc3_0 is "is in ring 0 of 3 around".
numbered(State, [is, in, Region, IndexWord, of, CountWord, around]) :-
    family(Family, Region, PerStep),
    (   atom(State)
    ->  atom_concat(Family, Numbers, State),
        atomic_list_concat([GranularityWord, IndexWord], '_', Numbers),
        natural(GranularityWord, Granularity)
    ;   atom(CountWord)
    ->  natural(CountWord, Count),
        Granularity is Count // PerStep
    ;   between(2, 8, Granularity)
    ),
    Granularity >= 2,
    Family-Granularity \== qdc-4,
    Count is Granularity * PerStep,
    Last is Count - 1,
    (   atom(IndexWord)
    ->  natural(IndexWord, Index)
    ;   true
    ),
    between(0, Last, Index),
    format(atom(IndexWord), '~d', [Index]),
    format(atom(CountWord), '~d', [Count]),
    format(atom(State), '~w~d_~d', [Family, Granularity, Index]).

family(star, sector, 4).
family(qdc, ring, 1).

natural(Word, Number) :-
    atom_number(Word, Number),
    integer(Number).
