:- module(hybrid_phrases,
          [ subject//2, referring//2, np//4, definite//2, held//3, more//1, new//4, description//2,
            feature//1, position//1, tail//4, bracketed//1, compared//1, determiner//3, colours//1,
            noun//2, described//1
          ]).
:- encoding(utf8).

/** <module> The grammar: noun phrases

    NP           np(ref(Referent, Tokens, TokensAfter), Kind) | more(NP, NP)
    Kind         scene(Word) | the(Description) | label(Label)
                 | new(Determiner, another or any, Description, OtherThan, Tail)
    Determiner   a | bare | no | every | compared | count(Op, N) | line(N)
    Description  d(Colours, object or part or type(T) or plural(T), Labels, Features)
    Tail         none | placed(Name, NP) | that(VPs) | such(Clauses)
    Feature      type(T) | property(Attribute, Value) | marked(Attribute), for the value `true`

A phrase is `open` when it ends in a relative clause. Nothing is coordinated with an open
phrase, since it could belong either inside that clause or outside it. "A cup on a plate"
is `placed`, and every other phrase is `closed`.
*/

:- use_module(library(lists), [member/2]).
:- use_module(english, [clauses//1]).
:- use_module(lexicon).
:- use_module(nouns, [noun_kind/2]).
:- use_module(numbers, [bound_words/4, cardinal_word/2]).
:- use_module(terminals).
:- use_module(verbs, [vp//4, place//1]).
:- autoload('everyday/nouns',
            [ everyday_new//4, everyday_determiner//3, everyday_description//2, everyday_tail//4,
              everyday_position//1, everyday_scene//1, everyday_subject//1, everyday_held//1
            ]).

%!  subject(?Number, ?NP)// is nondet.
%!  referring(?Number, ?NP)// is nondet.
%!  np(+Depth, ?Number, -End, ?NP)// is nondet.
%!  definite(?Number, ?NP)// is nondet.
%
%   As a subject, "it" is the scene.

subject(Number, NP) --> referring(Number, NP).
subject(Number, NP) --> new(outer, Number, _, NP).
subject(singular, np(ref(_, From, To), new(every, Other, Description, Than, Tail))) -->
    here(From), w(every), other(Other), description(singular, Description), here(To),
    other_than(Than), tail(inner, singular, _, Tail).
subject(plural, NP) --> loosely, everyday_subject(NP).

referring(singular, np(ref(_, From, To), scene(it))) --> here(From), w(it), here(To).
referring(Number, NP) --> definite(Number, NP).

np(_, Number, closed, NP) --> definite(Number, NP).
np(Depth, Number, End, NP) --> new(Depth, Number, End, NP).

definite(Number, np(ref(_, From, To), Kind)) -->
    here(From),
    (   { Kind = scene(Word), Number = singular }, scene_noun(Word)
    ;   { Kind = the(Description) }, ws(definite, [the]), description(singular, Description),
        { number_of(singular, Description, Number) }
    ;   { Kind = label(Label), Number = singular },
        [t(w(Label), variant, _, _)], { label_word(Label) }
    ),
    here(To).

scene_noun(Word) -->
    ( ws(definite, [the]) ; indefinite(variant) ),
    (   { Word = image }, w(image)
    ;   { Word = action }, ws(motion, [action])
    ;   { Word = scene }, ws(variant, [scene])
    ;   % It is read as a noun, as a part can have that type.
        { Word == video }, w(video)
    ).
scene_noun(Word) --> loosely, everyday_scene(Word).

%!  held(?Number, -End, ?NP)// is nondet.
%!  more(?NP)// is nondet.
%
%   What there is, or what something contains.

held(Number, End, NP) --> new(outer, Number, End, NP).
held(plural, closed, NP) --> more(NP).

more(more(Many, Few)) --> w(more), compared(Many), w(than), compared(Few).
more(NP) --> loosely, everyday_held(NP).

%!  compared(?NP)// is nondet.
%
%   One side of "more circles than squares".

compared(np(ref(_, From, To), new(compared, Other, Description, Than, Tail))) -->
    here(From), other(Other), description(plural, Description), here(To), other_than(Than),
    % "More water than sand" is not about how many.
    { \+ ( From = [t(w(Word), name(noun(_), Word), _, _)|_], noun_kind(Word, mass) ) },
    ( { Tail = none } ; { Tail = such(_) }, tail(outer, plural, _, Tail) ).

%!  new(+Depth, ?Number, -End, ?NP)// is nondet.

new(Depth, Number, End, np(ref(_, From, To), new(Determiner, Other, Description, Than, Tail))) -->
    here(From),
    (   determiner(Determiner, Other, Form), description(Form, Description)
    ;   { Determiner = line(N) }, determiner(count(>=, N), Other, Form),
        description(Form, Description), ws([in, a, line])
    ;   { Determiner = bare, Other = any }, uncounted(Form, Description)
    ),
    here(To),
    { number_of(Form, Description, Number) },
    other_than(Than),
    tail(Depth, Number, End, Tail).
new(Depth, Number, End, NP) -->
    loosely, everyday_new(Depth, Number, End, NP).

%   A noun stands alone if it is a plural, or is never counted, or is in quotes.
uncounted(Form, d(Colours, Noun, Labels, Features)) -->
    here(From), colours(Colours),
    { \+ ( Colours = [Verb], From = [t(w(Verb), _, _, _)|_], state_verb(Verb) ) },
    (   { Noun = type(Type), Form = one },
        [t(Spelt, name(noun(bare), Type), _, _)],
        {   noun_spelling(one, Type, Spelt), \+ ( Spelt = w(_), \+ noun_kind(Type, mass) )
        ;   nonvar(Type), Spelt = q(Type)
        }
    ;   { Form = many, var(Noun) }, noun(many, Noun)
    ;   { Form = many, subsumes_term(plural(_), Noun) }, noun(many, Noun)
    ),
    labels(Labels), described(Features).

%!  determiner(?Determiner, ?Other, -Form)// is nondet.
%
%   Form is the number of the noun, as in noun_spelling/3.

determiner(a, any, singular) --> indefinite(usual).
determiner(a, another, singular) --> w(another).
determiner(a, Other, Form) --> ws(variant, [any]), other(Other), { Form = one ; Form = many }.
determiner(no, Other, Form) --> w(no), other(Other), { Form = one ; Form = many }.
determiner(count(Op, N), Other, Form) -->
    (   ahead(First), { bound_words(Op, Shift, Use, [First|Words]) }, ws(Use, [First|Words]),
        { integer(N) -> Shift = 0, Said = N ; true },
        cardinal(Said)
    ;   { var(N), Shift = 0 }, [t(w(Number), variant, _, _)], { cardinal_word(Said, Number) },
        { member(Op-Word, [(>=)-more, (=<)-fewer, (=<)-less]) }, ws(variant, [or, Word])
    ),
    { N is Said + Shift, ( Said =:= 1 -> Form = singular ; Form = plural ) },
    other(Other).
determiner(Determiner, Other, Form) --> loosely, everyday_determiner(Determiner, Other, Form).

other(any) --> [].
other(another) --> w(other).

number_of(Form, d(_, Noun, _, _), Number) :-
    ( Noun = plural(_) -> Number = plural ; agreement(Form, Number) ).

agreement(singular, singular).
agreement(one, singular).
agreement(plural, plural).
agreement(many, plural).

%!  description(+Form, ?Description)// is nondet.
%!  colours(?Colours)// is nondet.
%!  noun(+Form, ?Noun)// is semidet.
%!  described(?Features)// is nondet.
%!  feature(?Feature)// is nondet.

description(Form, d(Colours, Noun, Labels, Features)) -->
    colours(Colours), noun(Form, Noun), labels(Labels), described(Features).
description(Form, Description) --> loosely, everyday_description(Form, Description).

colours([]) --> [].
colours([Colour]) --> name(colour, Colour).

labels([]) --> [].
labels([Label]) --> label(Label).

noun(Form, object) --> ( { agreement(Form, singular) } -> w(object) ; w(objects) ).
noun(Form, part) --> ( { agreement(Form, singular) } -> w(part) ; w(parts) ).
noun(Form, Noun) -->
    (   { subsumes_term(plural(_), Noun) }
    ->  % A name that is a plural is written exactly, and read back as type(Name).
        { Noun = plural(Type) }, [t(q(Type), name(noun(Form), Type), _, _)]
    ;   { Noun = type(Type) }, type_noun(Form, Type)
    ).

described([]) --> [].
described([Feature|Features]) --> feature(Feature), features(Features).

features([]) --> [].
features([Feature|Features]) -->
    ( { nonvar(Feature), needs_and(Feature) } -> w(and) ; ws(formal, [and]) ; [] ),
    feature(Feature), features(Features).

needs_and(marked(_)).
needs_and(property(position, _)).

feature(type(Type)) --> ws([of, type]), name(type, Type).
feature(marked(Attribute)) --> ws(variant, [marked]), name(colour, Attribute).
feature(property(position, Where)) --> position(Where).
feature(property(Attribute, Value)) -->
    w(of), name(attribute, Attribute), name(value(Attribute), Value).

%!  position(?Where)// is nondet.

position(Where) -->
    ahead(First), { position_words(Where, Use, [First|Words]) }, ws(Use, [First|Words]).
position(Where) --> loosely, everyday_position(Where).

other_than([]) --> [].
other_than([NP|NPs]) -->
    ws([other, than]), definite(_, NP),
    ( { NPs = [] } ; { NPs = [_|_] }, and, other_than(NPs) ).

%!  tail(+Depth, +Number, -End, ?Tail)// is nondet.

tail(_, _, closed, none) --> [].
tail(Depth, Number, open, that(VPs)) --> relatives(Depth, Number, VPs).
tail(_, _, closed, such(Clauses)) --> ws([such, that]), bracketed(Clauses).
tail(_, _, End, placed(Name, NP)) -->
    place(Name), np(inner, _, Inner, NP), { Inner == open -> End = open ; End = placed }.
tail(Depth, Number, End, Tail) --> loosely, everyday_tail(Depth, Number, End, Tail).

%   Within a relative clause, "and that" could continue either it or the one around it.
relatives(Depth, Number, [VP|VPs]) -->
    ( w(that) ; ws(variant, [which]) ),
    vp(inner, Number, End, VP),
    (   { VPs = [] }
    ;   { VPs = [_|_], Depth = outer, End = closed }, and, relatives(Depth, Number, VPs)
    ).

%!  bracketed(?Clauses)// is nondet.

bracketed(Clauses) --> w('('), clauses(Clauses), w(')').

and --> joint(verb, and) ; joint(verb, comma).
