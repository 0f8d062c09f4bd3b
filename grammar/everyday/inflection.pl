:- module(hybrid_everyday_inflection, [verb_form/3]).
:- encoding(utf8).

/** <module> Everyday wordings: the forms of the verbs of movement */

:- use_module(library(lists), [member/2]).
:- use_module('../nouns', [plural/2]).

term_expansion(verbs(Verbs), Facts) :-
    findall(verb_form(Word, Form, Verb), (member(Verb, Verbs), form(Form, Verb, Word)), Facts).

form(base, Verb, Verb).
form(present, Verb, Word) :-
    ( Verb == go -> Word = goes ; plural(Verb, Word) ).
form(progressive, Verb, Word) :-
    stem(Verb, Stem),
    atom_concat(Stem, ing, Word).
form(participle, Verb, Word) :-
    (   memberchk(Verb-Word, [ come-come, drive-driven, fall-fallen, get-got, go-gone, grow-grown,
                               hold-held, keep-kept, leave-left, rise-risen, run-run, show-shown,
                               shrink-shrunk, stand-stood ])
    ->  true
    ;   stem(Verb, Stem),
        atom_concat(Stem, ed, Word)
    ).

form(past, Verb, Word) :-
    (   memberchk(Verb-Word, [ come-came, drive-drove, fall-fell, go-went, grow-grew, rise-rose,
                               run-ran, show-showed, shrink-shrank ])
    ->  true
    ;   form(participle, Verb, Word)
    ).

stem(Verb, Stem) :-
    (   memberchk(Verb, [drop, get, overlap, run, step, stop])
    ->  sub_atom(Verb, _, 1, 0, Last),
        atom_concat(Verb, Last, Stem)
    ;   atom_concat(Stem, e, Verb)
    ->  true
    ;   Stem = Verb
    ).

%!  verb_form(?Word, ?Form, ?Verb) is nondet.
%
%   Word is Verb in the Form `base`, `present`, `progressive`, `participle` or `past`.

verbs([ appear, approach, arrive, ascend, back, border, coincide, come, converge, descend,
        disappear, diverge, drive, drop, enclose, enter, exit, fall, follow, get, go, grow, hold,
        keep, leave, move, overlap, pull, rest, rise, run, show, shrink, stand, stay, step, stop,
        touch, turn, vanish, wait, walk
      ]).
