:- module(hybrid_verbs, [vp//4, relation//3, place//1, complement//2, measure//1, whole//0]).
:- encoding(utf8).

/** <module> The grammar: verb phrases

    Predicate    has(Feature) | kind(Type) | adjective(Word) | background(Word)
                 | related(Name, NP) | distinct(NP) | measure(Name, Op, N) | covers(Op, N)
                 | spans(Side, Op, N) | away(Op, N, NP) | any(Predicates) | all(Predicates)
                 | chain(Timing, Steps), as in movements.pl

A verb phrase has the ending of its last noun phrase: see phrases.pl.
*/

:- use_module(library(lists), [member/2]).
:- use_module(lexicon).
:- use_module(movements, [movement//3]).
:- use_module(phrases).
:- use_module(qualities, [scene_word/2]).
:- use_module(terminals).
:- autoload('everyday/verbs',
            [everyday_vp//4, everyday_relation//3, everyday_place//1, everyday_complement//2]).
:- autoload('everyday/words', [this_image//0]).

%!  vp(+Depth, +Number, -End, ?VP)// is nondet.
%
%   Depth is `inner` within a relative clause, and `outer` elsewhere.

vp(Depth, Number, End, vp(Polarity, related(Name, NP))) -->
    here(Verb), relation(Number, Polarity, Name),
    (   np(Depth, _, End, NP), { takes(Verb, Name, NP) }
    ;   { Name == contain, End = closed }, more(NP)
    ).
vp(_, Number, closed, vp(Polarity, Predicate)) -->
    be(Number, Polarity), complement(Number, Predicate).
vp(Depth, Number, End, vp(Polarity, distinct(NP))) -->
    be(Number, Polarity),
    ( ws([distinct, from]) ; ws(variant, [different, from]) ; ws(variant, [other, than]) ),
    np(Depth, _, End, NP).
vp(_, Number, closed, vp(Polarity, background(Word))) -->
    verb(Number, Polarity, has, have), indefinite(usual), name(background, Word), w(background).
vp(_, Number, closed, vp(Polarity, measure(Name, Op, N))) -->
    verb(Number, Polarity, has, have), indefinite(usual), measure(Name), w(of),
    threshold(Op), figure(0, N).
vp(_, Number, closed, vp(Polarity, covers(Op, N))) -->
    verb(Number, Polarity, covers, cover), threshold(Op), amount(N), w(of), whole.
vp(_, Number, closed, vp(Polarity, spans(Side, Op, N))) -->
    verb(Number, Polarity, spans, span), threshold(Op), amount(N), w(of), whole,
    { member(Side, [width, height]) }, w(Side).
vp(Depth, Number, End, vp(Polarity, away(Op, N, NP))) -->
    be(Number, Polarity), threshold(Op), amount(N), w(of), whole, ws([width, from]),
    np(Depth, _, End, NP).
vp(Depth, _, End, VP) -->
    movement(Depth, End, VP).
vp(Depth, Number, End, VP) -->
    loosely, everyday_vp(Depth, Number, End, VP).

%   Or any three words after "is" would be a relation, a colour and a noun.
takes([t(w(Verb), _, _, _)|_], Name, np(_, Kind)) :-
    (   Kind = new(bare, _, _, _, _), atom(Name), memberchk(Verb, [is, are])
    ->  ( Name == contain -> true ; prepositional(Name) )
    ;   true
    ).

%!  measure(?Name)// is nondet.

measure(Name) --> name(measure, Name), ( { Name == aspect }, w(ratio) ; [] ).

%!  whole// is nondet.
%
%   The image, of which something is a fraction.

whole --> w(the), w(image).
whole --> ws(variant, [the, Noun]), { nonvar(Noun), ( scene_word(Noun, _) ; Noun == scene ) }.
whole --> loosely, ( ws(variant, [it]) ; ws(variant, [image]) ; this_image ).

%!  relation(+Number, ?Polarity, ?Name)// is nondet.

relation(Number, Polarity, contain) -->
    verb(Number, Polarity, contains, contain).
relation(Number, Polarity, Name) -->
    be(Number, Polarity),
    (   { Name \== close_to }, ws(formal, [located]), { place_words(Name, Use, Words) },
        ws(Use, Words)
    ;   place(Name)
    ;   { var(Name) ; atom(Name), prepositional(Name) },
        ( [] ; ws(variant, [located]) ), name(preposition, Name)
    ).
relation(Number, Polarity, Name) -->
    verb(Number, Polarity, has, have),
    (   { Name = same(Attribute) }, ws([the, same]), name(compared, Attribute), w(as)
    ;   { Name = different(Attribute) }, indefinite(usual), w(different),
        name(compared, Attribute), ( w(from) ; ws(variant, [than]) ; ws(variant, [to]) )
    ;   ws([the, relation]), name(relation, Name), w(to)
    ).
relation(Number, Polarity, same(Attribute)) -->
    be(Number, Polarity), ws(variant, [the, same]), name(compared, Attribute), w(as).
relation(Number, Polarity, Name) -->
    loosely, everyday_relation(Number, Polarity, Name).

%!  place(?Relation)// is nondet.
%
%   The words for Relation that need no verb.

place(Name) -->
    ahead(First), { Words = [First|_] },
    { place_words(Name, Use, Words) ; relation_words(Name, Use, Words) }, ws(Use, Words).
place(Name) --> loosely, everyday_place(Name).

%!  complement(+Number, ?Predicate)// is nondet.

complement(_, adjective(Word)) -->
    here(Tokens), name(colour, Word),
    { \+ ( Tokens = [t(w(Word), _, _, _)|_], state_adjective(Word) ) }.
complement(_, has(Feature)) --> feature(Feature).
complement(_, has(property(position, Where))) --> ws(variant, [located]), position(Where).
complement(_, kind(Type)) --> indefinite(usual), type_noun(singular, Type).
complement(Number, Predicate) --> loosely, everyday_complement(Number, Predicate).
