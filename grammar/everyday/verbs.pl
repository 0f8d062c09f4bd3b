:- module(hybrid_everyday_verbs,
          [ everyday_vp//4, everyday_relation//3, everyday_place//1, everyday_complement//2,
            same_verb//4, posture//0, beside_it//2, quantity//1, stuff//1
          ]).
:- encoding(utf8).

/** <module> Everyday wordings: verbs, relations and what can follow "is"

The relation converse(Name) holds from the object to the subject.
*/

:- use_module(library(lists), [member/2]).
:- use_module('../english', [opening_vp//3, more_verbs//5]).
:- use_module('../phrases').
:- use_module('../qualities', [common_adjective/1]).
:- use_module('../terminals').
:- use_module('../verbs').
:- use_module(nouns, [corner//1]).
:- use_module(words).

%!  everyday_vp(+Depth, +Number, -End, -VP)// is nondet.

everyday_vp(_, Number, closed, vp(Polarity, adjective(Word))) -->
    inflected(Polarity, [looks-look, seems-seem, appears-appear]), maybe([[to, be]]),
    complement(Number, adjective(Word)).
% "Is (dark or blurred)", "and (is dark or contains a cat)"
everyday_vp(_, Number, closed, vp(Polarity, related(contain, among([VP|VPs])))) -->
    (   be(Number, Polarity), one_of(['(']), complement(Number, Predicate),
        { VP = vp(yes, Predicate), End = closed }
    ;   one_of(['(']), opening_vp(Number, End, VP), { Polarity = yes }
    ),
    more_verbs(none, Number, VP, End, VPs), one_of([')']).
% "Has a triangle on top of it"
everyday_vp(_, Number, closed, vp(Polarity, Predicate)) -->
    relation(Number, Polarity, contain), beside_it(_, Predicate).
everyday_vp(_, _, closed, vp(Polarity, covers(Op, N))) -->
    (   inflected(Polarity, [covers-cover, fills-fill, occupies-occupy])
    ;   inflected(Polarity, [takes-take, makes-make]), one_of([up])
    ),
    ( threshold(Op), amount(N) ; one_of([most]), { Op-N = (>)-0.5 } ; amount(N), { Op = (>=) } ),
    ( [] ; maybe([of]), whole ).
everyday_vp(_, _, closed, vp(Polarity, measure(Name, Op, N))) -->
    verb(singular, Polarity, has, have), maybe([a, an]), measure(Name), maybe([of]),
    threshold(Op), quantity(N).
everyday_vp(_, Number, closed, vp(Polarity, spans(Side, Op, N))) -->
    be(Number, Polarity),
    (   one_of([wider]), { Side-Op = width-(>) }
    ;   one_of([narrower]), { Side-Op = width-(<) }
    ;   one_of([taller]), { Side-Op = height-(>) }
    ;   one_of([shorter]), { Side-Op = height-(<) }
    ),
    one_of([than]), amount(N), maybe([of]), whole.
everyday_vp(inner, Number, closed, vp(Polarity, any([vp(yes, One), vp(yes, Other)]))) -->
    be(Number, Polarity), maybe([either]), complement(Number, One), one_of([or]),
    complement(Number, Other), { needs_no_verb(Other) }.

%!  same_verb(+Previous, +Joint, -End, -VP)// is nondet.
%
%   VP goes on with the "is" of Previous: "is red and on a plate".

same_verb(vp(Said, Previous), Joint, End, vp(Polarity, Predicate)) -->
    { Previous = adjective(_) ; Previous = has(_) ; Previous = related(Own, _), Own \== contain },
    (   { ( Said == yes ; Joint == or ), Polarity = Said }
    ;   one_of([not]), { Polarity = no, Joint \== or }
    ),
    (   complement(singular, Predicate), { End = closed, needs_no_verb(Predicate) }
    ;   place(Name), np(outer, _, End, NP), { Predicate = related(Name, NP) }
    ).

needs_no_verb(has(_)).
needs_no_verb(adjective(Word)) :-
    common_adjective(Word).

%!  beside_it(-NP, -Predicate)// is nondet.
%
%   "A triangle on top of it", "a circle underneath": Predicate says that of "it".

beside_it(NP, related(Name, NP)) -->
    new(inner, _, closed, NP), { NP = np(_, new(_, _, _, _, none)) }, ( [] ; posture ),
    (   place(Own), one_of([it, them])
    ;   one_of([[on, top]]), { Own = on }
    ;   one_of([above]), { Own = top_of }
    ;   one_of([below]), { Own = bottom_of }
    ;   one_of([underneath, beneath]), { Own = under }
    ;   one_of([nearby, [close, by]]), { Own = close_to }
    ;   one_of([inside]), { Own = converse(contain) }
    ),
    { Own = converse(Direct) -> Name = Direct ; Name = converse(Own) }.

inflected(Polarity, Verbs) -->
    { member(Singular-Plural, Verbs) }, verb(singular, Polarity, Singular, Plural).

%!  everyday_relation(+Number, -Polarity, ?Name)// is nondet.

everyday_relation(_, Polarity, contain) -->
    maybe([also]),
    inflected(Polarity, [has-have, shows-show, includes-include, features-feature, depicts-depict,
                         displays-display]).
everyday_relation(_, Polarity, contain) -->
    one_of([has, have, is]), not(Polarity), one_of([got]).
everyday_relation(_, no, contain) --> one_of([has, have, contains]), one_of([not]).
everyday_relation(Number, Polarity, contain) -->
    be(Number, Polarity),
    (   one_of([showing, containing, having])
    ;   indefinite(variant), images(singular), one_of([of, with, showing])
    ).
everyday_relation(_, no, contain) -->
    one_of([lacks, lack, [is, missing], [are, missing], [is, without], [is, lacking]]).
everyday_relation(Number, Polarity, Name) -->
    (   be(Number, Polarity), posture
    ;   inflected(Polarity, [sits-sit, rests-rest, lies-lie, stands-stand, appears-appear])
    ),
    place(Name).
everyday_relation(_, Polarity, Name) -->
    inflected(Polarity, [touches-touch]), { member(Name, [close_to, on]) }.
everyday_relation(_, Polarity, contain) -->
    inflected(Polarity, [encloses-enclose, surrounds-surround]).

%!  posture// is nondet.

posture -->
    one_of([ sitting, resting, lying, standing, placed, positioned, situated, located, stacked,
             perched, seated, found, somewhere, crawling, climbing, floating, hanging, leaning,
             growing, parked, mounted, drawn, [curled, up] ]).

%!  everyday_place(?Relation)// is nondet.

everyday_place(on) --> one_of([[on, top, of], [on, the, top, of], upon, atop, ontop, [ontop, of]]).
everyday_place(under) --> one_of([underneath]).
everyday_place(top_of) --> one_of([over, [higher, than], [higher, up, than]]).
everyday_place(larger_than) -->
    one_of([[more, big, than], [more, large, than], [greater, than]]).
everyday_place(smaller_than) --> one_of([[more, small, than]]).
everyday_place(in_front_of) --> one_of([[in, front, of]]).
everyday_place(bottom_of) --> one_of([[lower, than], [lower, down, than]]).
everyday_place(Name) -->
    { member(Side-Name, [left-left_of, right-right_of]) },
    one_of([[to, the, Side, side, of], [at, the, Side, of], [to, Side, of], [further, Side, than]]).
everyday_place(close_to) -->
    one_of([ near, nearby, beside, besides, by, alongside, [near, to], [close, by], [adjacent, to],
             [right, next, to], [very, close, to] ]).
everyday_place(Name) --> one_of([touching]), { member(Name, [close_to, on]) }.
everyday_place(directly_top_of) --> one_of([[right, above], [straight, above], [directly, over]]).
everyday_place(directly_bottom_of) --> one_of([[right, below], [straight, below]]).
everyday_place(on) -->
    one_of([[directly, on], [right, on], [directly, on, top, of], [right, on, top, of]]).
everyday_place(under) --> one_of([[directly, under], [right, under]]).
everyday_place(converse(contain)) -->
    one_of([in, inside, within, [inside, of], [contained, in], [part, of]]).
% "Near of", as other languages have it
everyday_place(Name) -->
    { member(Name-Words, [ close_to-[near, close, next, beside], under-[under, underneath],
                           top_of-[above, over], bottom_of-[below] ]) },
    one_of(Words), one_of([of]).
everyday_place(same(Attribute)) -->
    maybe([of, with]), one_of([[the, same]]), name(compared, Attribute), one_of([as]).

%!  everyday_complement(+Number, -Predicate)// is nondet.

everyday_complement(Number, adjective(Word)) -->
    one_of([too, very, really, quite, rather, pretty, so, also, heavily, extremely, super,
            [a, bit], [a, little], [too, much], [way, too], [much, too]]),
    complement(Number, adjective(Word)).
everyday_complement(_, adjective(Word)) -->
    (   one_of([coloured, colored, painted]), name(colour, Word)
    ;   name(colour, Word), one_of([coloured, colored, [in, colour], [in, color]])
    ).
everyday_complement(_, adjective(Word)) -->
    { member(Word-Options,
             [ blurred-[[out, of, focus]], sharp-[[in, focus]],
               dark-[[poorly, lit], [badly, lit], [dimly, lit]],
               bright-[[brightly, lit]], grey-[[black, and, white], [in, black, and, white],
                                               [black, &, white]],
               wide-[[wider, than, it, is, tall], [in, landscape, format]],
               tall-[[taller, than, it, is, wide], [in, portrait, format]] ]) },
    one_of(Options).
everyday_complement(Number, all([vp(no, One), vp(no, Other)])) -->
    one_of([neither]), complement(Number, One), one_of([nor]), complement(Number, Other).
everyday_complement(Number, all([vp(yes, One), vp(yes, Other)])) -->
    one_of([both]), complement(Number, One), one_of([and]), complement(Number, Other).
everyday_complement(_, all(VPs)) --> corner(VPs).
everyday_complement(_, share(Op, N, Type)) -->
    ( one_of([mostly, mainly]), { Op-N = (>)-0.5 } ; threshold(Op), amount(N) ),
    maybe([[covered, by], [covered, in], [covered, with]]), stuff(Type).

%!  quantity(-Number)// is nondet.

quantity(N) --> figure(0, N) ; amount(N).

%!  stuff(-Type)// is nondet.
%
%   A noun with no article, singular or plural.

stuff(Type) --> type_noun(one, Type) ; type_noun(many, Type).
