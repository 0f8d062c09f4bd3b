:- module(hybrid_everyday_nouns,
          [ everyday_new//4, everyday_determiner//3, everyday_description//2, everyday_tail//4,
            everyday_position//1, everyday_scene//1, everyday_subject//1, everyday_held//1,
            mentioned//2,
            count_bound//2, corner//1, visibly//0, in_image//0
          ]).
:- encoding(utf8).

/** <module> Everyday wordings: noun phrases

Beyond those of phrases.pl, there are the determiners between(Least, Most) and `single`, the kind
whole(VP) for "a blue background", which is said of the scene, and the tail `here` for
"in the image".
*/

:- use_module(library(lists), [member/2]).
:- use_module('../english', [more_verbs//5]).
:- use_module('../lexicon', [common_colour/1, prepositional/1]).
:- use_module('../nouns', [noun_kind/2]).
:- use_module('../phrases').
:- use_module('../qualities', [quality_meant/3]).
:- use_module('../terminals').
:- use_module('../verbs').
:- use_module(verbs).
:- use_module(words).

%!  everyday_scene(-Word)// is nondet.

everyday_scene(image) --> maybe([this, that]), images(singular).
everyday_scene(image) --> indefinite(variant), one_of([photo, picture, photograph, pic]).
everyday_scene(image) --> one_of([this, that, they, [the, input], [the, shot]]).
everyday_scene(action) --> one_of([the]), one_of([activity, event, behaviour, behavior]).

%!  everyday_subject(-NP)// is nondet.
%
%   "All the windows", "each window".

everyday_subject(np(ref(_, From, To), new(every, any, Description, [], Tail))) -->
    here(From),
    (   one_of([all, [all, the], [all, of, the]]), description(plural, Description)
    ;   one_of([each]), description(singular, Description)
    ),
    here(To), tail(inner, plural, _, Tail).

%!  everyday_held(-NP)// is nondet.
%
%   "Fewer doors than windows", and among(VPs) for "(a cat or a dog)".

everyday_held(more(Many, Few)) -->
    one_of([fewer, less]), compared(Few), one_of([than]), compared(Many).
everyday_held(among([VP|VPs])) -->
    { VP = vp(yes, related(contain, NP)) },
    one_of(['(']), maybe([either]), held(_, End, NP),
    more_verbs(none, singular, VP, End, VPs), one_of([')']).

%!  everyday_new(+Depth, -Number, -End, -NP)// is nondet.

everyday_new(Depth, singular, End,
             np(ref(_, From, To), new(Determiner, any, Description, [], Tail))) -->
    here(From), headless(Determiner, Description), here(To), tail(Depth, singular, End, Tail).
everyday_new(_, singular, closed, np(ref(_, From, To), whole(vp(yes, background(Word))))) -->
    here(From), maybe([a, an]), maybe([plain]), name(background, Word), one_of([background]),
    here(To).
everyday_new(_, singular, closed, np(ref(_, From, To), whole(vp(Polarity, adjective(Word))))) -->
    here(From), ( maybe([any, some]), { Polarity = yes } ; one_of([no]), { Polarity = no } ),
    ( one_of([noise]), { Word = noisy } ; one_of([blur]), { Word = blurred } ), here(To).
everyday_new(Depth, Number, End, NP) --> one_of([both]), new(Depth, Number, End, NP).
% "Five people or more"
everyday_new(Depth, plural, End,
             np(ref(_, From, To), new(count(Op, N), any, Description, [], Tail))) -->
    here(From), open_ended(Op, ( cardinal(N), description(plural, Description) )), here(To),
    tail(Depth, plural, End, Tail).
everyday_new(_, plural, closed, np(ref(_, From, To), new(line(N), any, Description, [], none))) -->
    here(From),
    (   maybe([[at, least]]), cardinal(N), maybe([[or, more]]), description(plural, Description),
        one_of([[in, a, line], [in, a, row], [on, a, line], [lined, up], aligned])
    ;   one_of([[a, line, of], [a, row, of]]), maybe([[at, least]]), cardinal(N),
        description(plural, Description)
    ),
    here(To).
% "A red or blue door"
everyday_new(_, singular, closed,
             np(ref(_, From, To), new(Determiner, any, Description, [], Tail))) -->
    here(From), determiner(Determiner, any, Form), name(colour, One), one_of([or]),
    maybe([a, an]), name(colour, Other), { common_colour(One), common_colour(Other) },
    description(Form, Description), here(To),
    { Tail = that([vp(yes, any([vp(yes, adjective(One)), vp(yes, adjective(Other))]))]) }.

%   A noun with no article, or a pronoun.
headless(bare, d(Colours, type(Type), [], Features)) -->
    colours(Colours), type_noun(one, Type), described(Features),
    { \+ noun_kind(Type, mass), ( Type == square -> true ; \+ quality_meant(Type, _, _) ) }.
headless(Determiner, d(Colours, object, [], Features)) -->
    ( one_of([something, anything]), { Determiner = a } ; one_of([nothing]), { Determiner = no } ),
    colours(Colours), described(Features).
headless(Determiner, d([], type(person), [], [])) -->
    (   one_of([someone, somebody, anyone, anybody]), { Determiner = a }
    ;   one_of([nobody, [no, one], 'no-one']), { Determiner = no }
    ).

%!  mentioned(-End, -NP)// is nondet.
%
%   "The wheel", where it means "a wheel".

mentioned(End, np(ref(_, From, To), new(a, any, Description, [], Tail))) -->
    here(From), one_of([the]), ( description(one, Description) ; description(many, Description) ),
    here(To), { Description = d(_, type(_), [], _) }, tail(outer, singular, End, Tail).

%!  everyday_determiner(-Determiner, -Other, -Form)// is nondet.

everyday_determiner(a, any, Form) -->
    one_of([some, [at, least, some], [a, bit, of], [a, patch, of], [any, kind, of],
            [some, kind, of]]),
    { Form = one ; Form = many }.
everyday_determiner(a, another, singular) --> one_of([[a, second], [a, different], [some, other]]).
everyday_determiner(single, any, singular) --> one_of([[a, single]]).
everyday_determiner(a, any, singular) --> one_of([[even, one], [even, a]]).
everyday_determiner(no, any, many) --> one_of([zero, '0']).
everyday_determiner(no, any, Form) -->
    one_of([neither]), ( indefinite(variant), { Form = singular } ; { Form = one ; Form = many } ).
everyday_determiner(count(Op, N), any, Form) -->
    (   everyday_count(Op, N)
    ;   % "Two wheels" is at least two, or exactly two.
        ( cardinal(N), { N > 0 } ; one_of([[a, pair, of], [a, couple, of]]), { N = 2 } ),
        { member(Op, [>=, =:=]) }
    ;   one_of([several, many, [a, few], [lots, of], [a, lot, of], [plenty, of]]),
        { Op = (>=), member(N, [3, 2]), Form = many }
    ),
    { Form = one ; Form = many }.
everyday_determiner(between(Least, Most), any, plural) -->
    (   one_of([between]), cardinal(Least), one_of([and]), cardinal(Most)
    ;   maybe([from]), cardinal(Least), one_of([to]), cardinal(Most)
    ;   cardinal(Least), one_of([or]), cardinal(Most), { succ(Least, Most) }
    ).

everyday_count(Op, N) -->
    everyday_threshold(Said), cardinal(M), { whole_bound(Said, M, Op, N) }.
everyday_count(>=, N) --> cardinal(N), one_of([+]).
everyday_count(=:=, N) --> one_of([only, just, precisely]), cardinal(N).
everyday_count(=:=, 1) --> one_of([only, just]), one_of([[a, single]]).
everyday_count(>=, 2) --> one_of([multiple]).

whole_bound(>, M, >=, N) :- N is M + 1.
whole_bound(<, M, =<, N) :- N is M - 1.
whole_bound(>=, N, >=, N).
whole_bound(=<, N, =<, N).

%!  count_bound(-Op, -N)// is nondet.

count_bound(Op, N) --> threshold(Said), cardinal(M), { whole_bound(Said, M, Op, N) }.
count_bound(=:=, N) --> maybe([exactly, =, [=, =], equals]), cardinal(N).
count_bound(Op, N) --> open_ended(Op, cardinal(N)).

%!  everyday_description(+Form, -Description)// is nondet.

everyday_description(Form, d([First, Second|More], Noun, [], Features)) -->
    name(colour, First), name(colour, Second), colours(More), noun(Form, Noun),
    described(Features).
everyday_description(Form, d([Colour], Noun, [], [])) -->
    (   hued(Colour), noun(Form, Noun)
    ;   noun(Form, Noun), one_of([of, in, with]), maybe([a]), name(colour, Colour),
        { common_colour(Colour) }, one_of([colour, color])
    ).
everyday_description(Form, d(Colours, object, [], Features)) -->
    colours(Colours),
    ( { memberchk(Form, [one, singular]) } -> one_of([thing, item]) ; one_of([things, items]) ),
    described(Features).

hued(Colour) -->
    (   name(colour, Colour), one_of([coloured, colored])
    ;   [t(w(Word), name(colour, Colour), _, _)],
        { nonvar(Word), member(End, ['-coloured', '-colored']), atom_concat(Colour, End, Word) }
    ).

%!  everyday_tail(+Depth, +Number, -End, -Tail)// is nondet.

everyday_tail(_, _, closed, here) --> visibly ; in_image ; visibly, in_image ; one_of([[at, all]]).
everyday_tail(_, _, placed, placed(Name, NP)) -->
    ( posture ; in_image ), place(Name), np(inner, _, End, NP), { End \== open }.
% "A person riding a horse", "a cat behind a sofa"
everyday_tail(_, _, placed, placed(Name, NP)) -->
    name(preposition, Name), { prepositional(Name) }, np(inner, _, End, NP),
    { End \== open, NP \= np(_, new(bare, _, _, _, _)) }.
everyday_tail(_, _, closed, that(VPs)) --> corner(VPs).
everyday_tail(Depth, Number, End, Tail) -->
    one_of([of, in]), one_of([any, whatever]), one_of([colour, color, size, kind, sort]),
    tail(Depth, Number, End, Tail).
everyday_tail(_, _, closed, that([vp(yes, related(on, NP))])) -->
    one_of([against]), new(inner, _, closed, NP), { NP = np(_, whole(_)) }.
everyday_tail(_, _, closed, that([vp(yes, Predicate)])) -->
    one_of([with]), beside_it(_, Predicate).
everyday_tail(_, _, placed, that([vp(yes, related(contain, NP))])) -->
    one_of([containing]), new(inner, _, _, NP).
everyday_tail(_, _, closed, that([vp(yes, covers(Op, N))])) -->
    one_of([covering, filling, occupying, [taking, up]]), threshold(Op), amount(N), maybe([of]),
    whole.
% "A door with a window" may have it as a part, or only beside it in the image.
everyday_tail(outer, _, placed, Tail) -->
    ( one_of([with]), { Polarity = yes } ; one_of([without]), { Polarity = no } ),
    new(inner, _, _, NP),
    { NP \= np(_, new(_, _, _, _, here)),
      VP = vp(Polarity, related(contain, NP)),
      ( Tail = that([VP]) ; the_scene(Scene), Tail = such([says(Scene, [VP])]) )
    }.
% "A cup that is red and is on a plate"
everyday_tail(outer, Number, open, that([First, Second])) -->
    one_of([that, which, who]), vp(inner, Number, End, First), { End \== open },
    one_of([and, but]), ( vp(inner, Number, _, Second) ; same_verb(First, and, _, Second) ).
everyday_tail(Depth, Number, open, that([VP])) -->
    one_of([who]), vp(Depth, Number, _, VP).

%!  visibly// is nondet.
%!  in_image// is nondet.

visibly -->
    one_of([present, visible, shown, detected, found, seen, showing, there, anywhere, somewhere]).

in_image -->
    one_of([in]),
    ( this_image ; images(_) ; one_of([the]), images(plural) ; one_of([it, them, view, frame]) ).

%!  everyday_position(?Where)// is nondet.

everyday_position(Where) -->
    one_of([in, on, at, to, near, towards]), one_of([the]), side(Where),
    maybe([half, side, part, [hand, side]]), ( [] ; one_of([of]), this_image ).

side(left) --> one_of([left, 'left-hand']).
side(right) --> one_of([right, 'right-hand']).
side(top) --> one_of([top, upper]).
side(bottom) --> one_of([bottom, lower]).
side(centre) --> one_of([centre, center, middle]).

%!  corner(-VPs)// is nondet.

corner([vp(yes, has(property(position, Up))), vp(yes, has(property(position, Across)))]) -->
    one_of([in, on, at]), one_of([the]),
    { member(Up-Words, [top-[top, upper], bottom-[bottom, lower]]), member(Word, Words),
      member(Across, [left, right]), atomic_list_concat([Word, Across], -, Joined)
    },
    one_of([[Word, Across], Joined]), maybe([corner]), ( [] ; one_of([of]), this_image ).
