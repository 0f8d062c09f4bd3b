:- module(hybrid_everyday_words,
          [ one_of//1, maybe//1, the_scene/1, images//1, this_image//0, modal//1, not//1,
            if_word//0, stress//0, open_ended//2, wish//1, possessive//1,
            everyday_joint//1, everyday_threshold//1, everyday_amount//1
          ]).
:- encoding(utf8).

/** <module> Everyday wordings: the small words that the others share

Nothing in this folder is ever written. It is read after loosely//0, into the plans of
the rest of the grammar. A wording with two meanings gives both plans, so that reading.pl
refuses it and offers the two.
*/

:- use_module(library(lists), [member/2]).
:- use_module('../terminals').

%!  one_of(+Options)// is nondet.
%!  maybe(+Options)// is nondet.
%
%   Each of Options is a word or a list of words.

one_of(Options) -->
    ahead(First),
    { member(Option, Options),
      ( atom(Option) -> Option-Words = First-[] ; Option = [First|Words] )
    },
    ws(variant, [First|Words]).

maybe(_) --> [].
maybe(Options) --> one_of(Options).

%!  the_scene(-NP) is det.
%
%   NP is the scene, where no words stand for it.

the_scene(np(ref(_, [], []), scene(it))).

%!  images(?Number)// is nondet.
%!  this_image// is nondet.

images(singular) -->
    one_of([ image, photo, picture, photograph, pic, scene, shot, img, drawing, sample, video,
             clip ]).
images(plural) -->
    one_of([ images, photos, pictures, photographs, pics, scenes, shots, imgs, drawings, samples,
             videos, clips ]).

this_image --> one_of([the, this, that]), ( images(singular) ; one_of([frame]) ).

%!  if_word// is nondet.

if_word -->
    one_of([ if, when, whenever, where, wherever, once, provided, providing, assuming, because,
             since, given, [as, long, as], [so, long, as], [in, case], [any, time], anytime,
             [every, time], [in, cases, where], [as, soon, as] ]),
    maybe([that]).

%!  possessive(-NP)// is nondet.
%
%   "The door's", where the ending is also "is".

possessive(np(ref(_, From, To), the(d([], type(Type), [], [])))) -->
    here(From), one_of([the]), [t(w(Word), name(noun(singular), Type), _, _)], here(To),
    { nonvar(Word), atom_concat(Type, '\'s', Word) }.

%!  wish(-Polarity)// is nondet.

wish(yes) --> one_of([i, we]), one_of([want, need, expect, [would, like]]).
wish(no) --> one_of([i, we]), one_of([[do, not, want]]).

%!  stress// is semidet.
%
%   An adverb that only insists.

stress -->
    [t(w(Word), variant, _, _)],
    { nonvar(Word),
      memberchk(Word, [ really, actually, definitely, certainly, clearly, obviously, surely, simply,
                        basically, honestly, literally, essentially, truly, indeed, frankly,
                        automatically ])
    }.

%!  not(?Polarity)// is nondet.
%!  modal(?Polarity)// is nondet.
%
%   "Must not" and "cannot" forbid, and "can" alone states no rule.

not(yes) --> [].
not(no) --> one_of([not, never]).

modal(Polarity) --> one_of([should, must, will, would, shall]), ( [] ; stress ), not(Polarity).
modal(yes) --> one_of([[has, to], [have, to], [needs, to], [need, to], [ought, to]]).
modal(no) --> one_of([can, could]), not(no).

%!  everyday_joint(?Joint)// is nondet.

everyday_joint(and) -->
    comma, one_of([&, +, plus, [as, well, as], [along, with], [together, with], while, whereas]).
everyday_joint(and) --> comma, one_of([and]), one_of([if, when]).
everyday_joint(or) --> comma, one_of([nor, 'and/or', [or, else], [or, if], [or, when]]).

%!  everyday_threshold(?Op)// is nondet.

everyday_threshold(>) -->
    one_of([over, above, >, exceeds, exceed, exceeding, [more, of], [greater, than],
            [higher, than], [larger, than], [bigger, than]]).
everyday_threshold(<) -->
    one_of([under, below, <, [less, of], [lower, than], [smaller, than], [fewer, than]]).
everyday_threshold(>=) -->
    one_of([[>, =], '≥', [no, less, than], [no, fewer, than], [a, minimum, of],
            [minimum, of], minimum, min, [not, less, than], atleast]).
everyday_threshold(=<) -->
    one_of([[<, =], [=, <], '≤', [no, more, than], [up, to], [a, maximum, of], [maximum, of],
            maximum, max]).

%!  open_ended(-Op, :Amount)// is nondet.
%
%   "20 seconds or more".

:- meta_predicate open_ended(-, //, ?, ?).

open_ended(Op, Amount) -->
    Amount, one_of([or]),
    (   one_of([more, longer, over, above, higher]), { Op = (>=) }
    ;   one_of([less, fewer, shorter, under, below, lower]), { Op = (=<) }
    ).

%!  everyday_amount(?Fraction)// is nondet.

everyday_amount(0.5) --> one_of([[the, half]]).
everyday_amount(Fraction) -->
    ( cardinal(Top), { Top > 1 } ; one_of([a, one]), { Top = 1 } ),
    [t(w(Word), variant, _, _)],
    { nonvar(Word),
      member(Part-Bottom, [half-2, third-3, quarter-4, fourth-4, fifth-5, tenth-10]),
      ( Word = Part ; atom_concat(Part, s, Word) ),
      Fraction is Top / float(Bottom)
    }.
everyday_amount(Fraction) -->
    [t(w(Word), variant, _, _)],
    { nonvar(Word),
      atomic_list_concat([Over, Under], /, Word),
      atom_number(Over, Top),
      atom_number(Under, Bottom),
      integer(Bottom),
      between(1, 100, Bottom),
      Fraction is Top / float(Bottom)
    }.
