:- module(hybrid_seconds,
          [timed_state/3, binary_state/1, duration//1, deadline//1, seconds//1, bound//1]).
:- encoding(utf8).

/** <module> The English for lengths of time

A state can carry its duration in its name: `still_over_30s` is "is still for more than
30 seconds". hybrid/video/chains/durations.py finds where such a state holds.
*/

:- use_module(library(lists), [append/3, member/2]).
:- use_module(lexicon, [state_words/3]).
:- use_module(numbers, [figure_word/3]).
:- use_module(terminals).
:- autoload('everyday/words', [open_ended//2]).

%!  timed_state(?State, ?Bare, ?Limit) is semidet.
%
%   State is Bare, lasting as Limit says: limit(Op, Seconds). Give State, or the others.

timed_state(State, Bare, limit(Op, Seconds)) :-
    (   atom(State)
    ->  atomic_list_concat(Words, '_', State),
        once(append([First|Others], [Bound, Length], Words)),
        atom_concat(Number, s, Length),
        atomic_list_concat([First|Others], '_', Bare),
        limit_name(Op, Bound),
        figure_word(0, Seconds, Number),
        Seconds >= 0,
        figure_word(0, Seconds, Written),
        Written == Number
    ;   limit_name(Op, Bound),
        figure_word(0, Seconds, Number),
        format(atom(State), "~w_~w_~ws", [Bare, Bound, Number])
    ),
    !.

%!  binary_state(+State) is semidet.
%
%   State, with or without a duration, is a relation between two tracks.

binary_state(State) :-
    ( timed_state(State, Bare, _) -> true ; Bare = State ),
    once(state_words(Bare, 2, _)).

limit_name(>, over).
limit_name(>=, atleast).
limit_name(<, under).
limit_name(=<, atmost).

%!  duration(?Limit)// is nondet.
%
%   "For 30 seconds" is true of whatever lasts longer, too.

duration(limit(Op, Seconds)) -->
    ws(motion, [for]), limit_words(Op), seconds(Seconds).
duration(limit(Op, Seconds)) -->
    loosely,
    (   ( ws(variant, [during]), limit_words(Op) ; threshold(Op) ; longer(Op) ), seconds(Seconds)
    ;   ws(motion, [for]), longer(Op), seconds(Seconds)
    ;   ws(motion, [for]), open_ended(Op, seconds(Seconds))
    ;   ws(motion, [for]), figure(0, Count), ws(variant, [+]), lengths(Count, Seconds),
        { Op = (>=) }
    ).

limit_words(Op) --> threshold(Op).
limit_words(Op) -->
    { member(Op-Words, [ (>=)-[], (>)-[over], (>)-[longer, than], (<)-[under],
                         (<)-[fewer, than], (=<)-[up, to], (=<)-[no, more, than] ])
    },
    ws(variant, Words).

longer(Op) -->
    { member(Op-Words, [(>)-[longer], (<)-[shorter], (=<)-[no, longer]]) },
    ws(variant, Words), ws(variant, [than]).

%!  deadline(?Seconds)// is nondet.

deadline(Seconds) --> ws(motion, [within]), seconds(Seconds).

%!  seconds(?Seconds)// is nondet.
%
%   We write seconds, and also read minutes and hours.

seconds(Seconds) -->
    (   { number(Seconds) }
    ->  figure(0, Seconds), ( { Seconds =:= 1 } -> w(second) ; w(seconds) )
    ;   how_many(Count), lengths(Count, Seconds)
    ;   [t(w(Word), variant, _, _)],
        { atom(Word), atom_concat(Number, s, Word), figure_word(0, Seconds, Number), Seconds >= 0 }
    ).

lengths(Count, Seconds) -->
    { unit(Word, Use, Length) }, ws(Use, [Word]),
    {   Exact is rationalize(Count) * Length,
        ( integer(Exact) -> Seconds = Exact ; Seconds is float(Exact) )
    }.

how_many(Count) --> figure(0, Count), { number(Count) -> Count >= 0 ; Count = 1 }.
how_many(1) --> indefinite(variant).
how_many(0.5) --> ws(variant, [half]), indefinite(variant).

unit(seconds, usual, 1).
unit(Word, variant, Length) :-
    member(Length-Words, [ 1-[second, secs, sec, s], 60-[minutes, minute, mins, min],
                           3600-[hours, hour] ]),
    member(Word, Words).

%!  bound(?Bound)// is nondet.
%
%   An action `starts` or `ends`.

bound(Bound) --> { member(Bound, [starts, ends]) }, ws(motion, [Bound]).
bound(Bound) -->
    { member(Bound-Word, [starts-begins, ends-stops, ends-finishes]) }, ws(variant, [Word]).
bound(ends) --> loosely, ws(variant, [is, over]).
