:- module(hybrid_everyday_conclusions,
          [ everyday_head//1, everyday_class//1, everyday_probability//1, short_heads//1,
            classed//2, concluded//2, order//1, bare_class//1, verdict//1, kind_of//1,
            to_be//2, into//0, scene_head/3
          ]).
:- encoding(utf8).

/** <module> Everyday wordings: giving a class, or ruling it out */

:- use_module('../english').
:- use_module('../lexicon', [noun_spelling/3, verdict_verb/1]).
:- use_module('../phrases').
:- use_module('../terminals').
:- use_module(words).

%!  everyday_head(-Head)// is nondet.

everyday_head(head(NP, vp(Polarity, Class), P)) -->
    (   referring(_, NP), link(Polarity, Sure)
    ;   { the_scene(NP) },
        (   one_of([its]), manner(Polarity, Sure), named_as
        ;   the_class, ( link(Polarity, Sure) ; one_of([=, :]), { Polarity = yes } )
        ;   one_of([set, change, switch, flip, correct, update]), ( the_class ; one_of([it]) ),
            one_of([to]), { Polarity = yes }
        ;   one_of([[that, makes, it], [this, makes, it]]), { Polarity = yes }
        ;   order(Polarity), maybe([it, them, this, that]), maybe([as, to])
        ;   order(Polarity), this_image, maybe([as])
        ;   one_of([we, you]), one_of([have, get, [have, got], [are, looking, at], [are, seeing]]),
            { Polarity = yes }
        ;   one_of([[there, is, no, way]]), maybe([that]), referring(_, _), link(yes, _),
            { Polarity = no }
        ;   one_of([[rule, out], exclude, veto]), { Polarity = no }
        )
    ),
    class(NP, Class), afterthought(Sure, P).
everyday_head(head(NP, VP, P)) -->
    one_of([[there, is]]), indefinite(variant), chance(P), one_of([chance, probability]),
    maybe([that]), heads([head(NP, VP, 1.0)]).
% "The probability of bee is 0.6", "it is 60% likely to be a bee"
everyday_head(head(NP, vp(yes, Class), P)) -->
    { the_scene(NP) },
    (   maybe([the]), one_of([probability, chance, likelihood]), one_of([of]), class(NP, Class),
        one_of([is, =]), chance(P)
    ;   one_of([[it, is]]), chance(P), maybe([[likely, to, be], [sure, to, be]]), class(NP, Class)
    ).
everyday_head(Head) -->
    maybe([just]), verdict(Head), ( this_image ; one_of([it]) ).

the_class -->
    maybe([the, its]), maybe([correct, right, true, predicted, final]),
    one_of([class, label, answer, prediction, output, result, category]).

%!  verdict(-Head)// is nondet.
%
%   A class that is a verb: "reject", "do not accept".

verdict(Head) -->
    ( { Polarity = yes } ; one_of([[do, not], never]), { Polarity = no } ),
    { verdict_verb(Verb) },
    ws(name(class, Verb), [Verb]),
    { scene_head(Polarity, named(Verb), Head) }.

%!  kind_of(-Head)// is nondet.
%
%   As classed//2, where an article or a plural shows that a class is meant.

kind_of(Head) -->
    link(Polarity, Sure), ( indefinite(variant), bare_class(Class) ; class_noun(many, Class) ),
    afterthought(Sure, P),
    { the_scene(NP), Head = head(NP, vp(Polarity, Class), P) }.

%!  short_heads(-Heads)// is nondet.
%
%   A class with no verb: "then house", "then not a car", "then reject it".

short_heads([head(NP, vp(Polarity, Class), P)]) -->
    { the_scene(NP) }, maybe([is]), manner(Polarity, Sure), class(NP, Class),
    ( [] ; { Polarity == yes }, one_of([it]) ), afterthought(Sure, P).

%!  classed(+Subject, -Head)// is nondet.
%
%   What is said of some images: "are houses". With "no image", Subject is `no`.

classed(Subject, head(NP, vp(Polarity, Class), P)) -->
    { the_scene(NP) }, link(Own, Sure), some_class(Class), afterthought(Sure, P),
    { Subject == yes -> Polarity = Own ; Own == yes, Polarity = no }.

%!  concluded(+Polarity, -Head)// is nondet.

concluded(Polarity, head(NP, vp(Polarity, Class), P)) -->
    { the_scene(NP) }, some_class(Class), afterthought(_, P).

%!  to_be(+Polarity, -Head)// is nondet.

to_be(Polarity, Head) -->
    one_of([to]), ( one_of([be]), named_as ; one_of([[count, as], [qualify, as]]) ),
    concluded(Polarity, Head).

%!  scene_head(+Polarity, +Class, -Head) is det.

scene_head(Polarity, Class, head(NP, vp(Polarity, Class), 1.0)) :-
    the_scene(NP).

%!  bare_class(-Class)// is nondet.
%
%   A class as a singular or plural noun.

bare_class(Class) --> class_noun(one, Class) ; class_noun(many, Class).

class_noun(Number, named(Class)) -->
    [t(Form, name(class(Number), Class), _, _)], { noun_spelling(Number, Class, Form) }.

some_class(Class) --> bare_class(Class).
some_class(Class) -->
    { the_scene(NP) }, class(NP, Class), { Class = named(Name) -> Name == other ; true }.

%!  order(-Polarity)// is nondet.
%
%   "Call", "the model should not predict".

order(Polarity) -->
    (   maybe([always, just]), { Polarity = yes }
    ;   one_of([[do, not], never]), { Polarity = no }
    ;   one_of([we, you, i, it, [the, model], [the, classifier], [the, network]]),
        ( modal(Polarity) ; maybe([can]), { Polarity = yes } ), maybe([always, just])
    ),
    one_of([ call, classify, class, label, mark, tag, treat, count, consider, flag, predict, say,
             output, answer, return, choose, pick, guess, make, assign, categorise, categorize,
             give, [go, with], predicts, says, outputs ]).

%   Sure is `unsure` for a likelihood with no number.
link(Polarity, Sure) --> one_of([is, are]), manner(Polarity, Sure), named_as.
link(no, _) --> one_of([is, are]), one_of([no]).
link(Polarity, Sure) -->
    modal(Polarity), manner(yes, Sure),
    ( one_of([be]), named_as ; belonging ).
link(Polarity, _) --> one_of([has, have, is]), not(Polarity), one_of([been]), named_as.
link(yes, unsure) --> one_of([might, may, could]), one_of([be]).
link(Polarity, _) -->
    ( { Polarity = yes } ; one_of([[does, not], [do, not], never]), { Polarity = no } ),
    ( belonging ; one_of([shows, depicts, [looks, like]]) ).

belonging --> one_of([becomes, become, [gets, the, label], [get, the, label]]).
belonging --> one_of([counts, count, qualifies, qualify]), one_of([as]).
belonging -->
    one_of([belongs, belong, goes, go, falls, fall, maps, map]), one_of([to, in, into, under]).

manner(Polarity, Sure) -->
    (   maybe([still, also, always, just, totally, absolutely])
    ;   stress
    ;   one_of([probably, likely, maybe, usually, possibly, [most, likely], [likely, to, be]]),
        { Sure = unsure }
    ),
    not(Polarity).

named_as --> [].
named_as -->
    one_of([ classified, classed, labelled, labeled, marked, tagged, treated, counted, predicted,
             flagged, called, considered, categorised, categorized, recognised, recognized ]),
    maybe([as, [to, be]]).
named_as --> one_of([put, placed, sorted, filed, assigned, mapped, sent]), into.

%!  into// is nondet.

into --> one_of([in, into, to, under]).

afterthought(Sure, P) -->
    probability(Said), maybe([too, instead, anyway, [as, well], [for, sure]]),
    { Sure == unsure, Said == 1.0 -> ( P = 0.8 ; P = 1.0 ) ; P = Said }.

%!  everyday_class(-Class)// is nondet.

everyday_class(classed(Class)) -->
    maybe([in, of]), maybe([the]), one_of([class, category, label]), name(class, Class).
everyday_class(classed(Class)) -->
    maybe([in]), one_of([the]), name(class, Class), one_of([class, category]).
everyday_class(kind(Name)) --> one_of([of]), indefinite(variant), bare_class(named(Name)).
everyday_class(kind(Name)) -->
    maybe([a, an]),
    (   images(_), one_of([of]), maybe([a, an]), bare_class(named(Name))
    ;   bare_class(named(Name)), images(_)
    ).

%!  everyday_probability(-P)// is nondet.

everyday_probability(P) -->
    comma, ( one_of(['(']), likelihood(P), one_of([')']) ; likelihood(P) ).

likelihood(P) -->
    maybe([with, at]), maybe([a, an]),
    (   chance(P), one_of([confidence, certainty, chance, likelihood, probability, sure, likely])
    ;   one_of([confidence, certainty, chance, likelihood, probability, p]), maybe([of, =, :]),
        chance(P)
    ).
likelihood(P) -->
    cardinal(Count), maybe([times]), one_of([[out, of], in]), cardinal(Total),
    { Total > 0, P is Count / float(Total) }.
likelihood(P) --> maybe([in]), chance(P), maybe([[of, the, time], [of, cases]]).
