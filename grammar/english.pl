:- module(hybrid_english, [sentence//1, clauses//1, definite//1]).
:- encoding(utf8).

/** <module> The grammar

One DCG relates a sentence's plan to its tokens. Given the plan, its first solution
is what we write; given the tokens, it has at most one reading. It has no cuts.

    Sentence     if(Clauses, Heads) | always(Heads) | otherwise(NP, Class)
    Head         head(NP or same, VP, Probability)
    Clause       says(NP, VPs) | there(NP) | denied(Clauses) | before(Time, Time)
    VP           vp(yes or no, Predicate)
    Predicate    has(Feature) | named(Class) | related(Name, NP) | distinct(NP)
                 | chain(Timing, Steps), each step(State, NP or alone or it)
    NP           np(ref(Referent, Tokens, TokensAfter), Kind)
    Kind         scene(Word) | the(Description) | label(Label)
                 | new(Determiner, another or any, Description, OtherThan, Tail)
    Determiner   a | no | count(Op, N)
    Description  d(Colours, object or part or type(T), Labels, Features)
    Tail         none | that(VPs) | such(Clauses)
    Feature      type(T) | property(Attribute, Value)

A phrase is `open` when it ends in a relative clause. Nothing is coordinated with an
open phrase, since it could belong either inside that clause or outside it.
*/

:- use_module(library(lists), [last/2, member/2]).
:- use_module(lexicon).

%!  sentence(?Plan)// is nondet.

sentence(if(Clauses, Heads)) -->
    w(if), clauses(Clauses), comma, w(then), heads(Heads), w('.').
sentence(always(Heads)) -->
    ws([in, every, case]), comma, heads(Heads), w('.').
sentence(otherwise(NP, Class)) -->
    w(otherwise), comma, definite(NP), be(singular, yes),
    { Predicate = named(Class) ; Predicate = has(type(Class)) },
    class(NP, Predicate), w('.').

heads([head(NP, VP, Probability)|Heads]) -->
    definite(NP), conclusion(NP, VP), probability(Probability), alternatives(NP, Heads).

alternatives(_, []) --> [].
alternatives(Previous, [head(Subject, VP, Probability)|Heads]) -->
    comma, w(or),
    (   { Subject = NP, NP = np(_, _) }, definite(NP), conclusion(NP, VP)
    ;   { Subject = same, NP = Previous },
        ( conclusion(NP, VP) ; { VP = vp(yes, Class) }, class(NP, Class) )
    ),
    probability(Probability),
    alternatives(NP, Heads).

conclusion(NP, vp(Polarity, Class)) -->
    be(singular, Polarity), class(NP, Class).
conclusion(np(_, Kind), vp(yes, related(Name, Object))) -->
    { Kind \= scene(_) },
    relation(singular, yes, Name), definite(Object).

class(np(_, scene(_)), named(Class)) --> name(class, Class).
class(_, has(type(Class))) --> ws([of, type]), name(class, Class).
class(_, has(type(Class))) --> indefinite(variant), type_noun(singular, Class).

probability(1.0) --> [].
probability(P) -->
    comma, w(with), ( indefinite(usual) ; [] ),
    (   w(probability), ( w(of) ; [] ), chance(P)
    ;   chance(P), w(probability)
    ).

chance(P) --> decimal(0, P).
chance(P) --> decimal(-2, P), ( w('%') ; ws(variant, [percent]) ; ws(variant, [per, cent]) ).

%!  clauses(?Clauses)// is nondet.

clauses([Clause|Clauses]) -->
    clause(Clause),
    (   { Clauses = [] }
    ;   { Clauses = [_|_] }, and, clauses(Clauses)
    ).

clause(says(NP, [vp(yes, chain(later, Steps))|VPs])) -->
    ws(motion, [later]), np(outer, singular, _, NP),
    { VP = vp(yes, chain(sometime, Steps)) }, vp(outer, singular, End, VP),
    more_verbs(NP, VP, End, VPs).
clause(says(NP, [VP|VPs])) -->
    np(outer, Number, _, NP), vp(outer, Number, End, VP), more_verbs(NP, VP, End, VPs).
clause(says(One, [vp(Polarity, related(Name, Other))])) -->
    definite(One), ws(variant, [and]), definite(Other), verb(plural, Polarity, has, have),
    (   { Name = same(Attribute) }, ws([the, same]), name(compared, Attribute)
    ;   { Name = different(Attribute) }, w(different), type_noun(many, Noun),
        { spelling(compared, Attribute, w(Noun)) }
    ).
clause(there(NP)) -->
    w(there), be(Number, yes), new(outer, Number, _, NP).
clause(denied(Clauses)) -->
    ws([it, is, not, the, case, that]), bracketed(Clauses).
clause(before(Earlier, Later)) -->
    time(Earlier), ws(motion, [is, before]), time(Later).

%   In "no wheel is red and is large", the reach of "no" would be unclear.
quantified(np(_, new(Determiner, _, _, _, _))) :-
    Determiner \== a.

more_verbs(_, _, _, []) --> [].
more_verbs(Subject, Previous, closed, [VP|VPs]) -->
    { \+ quantified(Subject) },
    and,
    (   vp(outer, singular, End, VP)
    ;   { Previous = vp(yes, related(contain, _)), VP = vp(yes, related(contain, NP)) },
        new(outer, _, End, NP)
    ),
    more_verbs(Subject, VP, End, VPs).

bracketed(Clauses) --> w('('), clauses(Clauses), w(')').

% Verb phrases

vp(Depth, Number, End, vp(Polarity, related(Name, NP))) -->
    relation(Number, Polarity, Name), np(Depth, _, End, NP).
vp(_, Number, closed, vp(Polarity, has(Feature))) -->
    be(Number, Polarity), complement(Number, Feature).
vp(Depth, Number, End, vp(Polarity, distinct(NP))) -->
    be(Number, Polarity),
    ( ws([distinct, from]) ; ws(variant, [different, from]) ; ws(variant, [other, than]) ),
    np(Depth, _, End, NP).
vp(Depth, singular, End, vp(Polarity, chain(Timing, [step(State, Object)|Steps]))) -->
    state(first(Polarity, Timing), State, Arity),
    (   { Arity = 1, Object = alone, End = closed }
    ;   { Arity = 2 }, np(Depth, _, End, Object)
    ),
    (   { Steps = [] }
    ;   { Steps = [_|_], Polarity = yes, End = closed }, steps(Steps)
    ).

relation(Number, Polarity, contain) -->
    verb(Number, Polarity, contains, contain).
relation(Number, Polarity, Name) -->
    be(Number, Polarity),
    (   { relation_words(Name, Use, Words) }, ws(Use, Words)
    ;   located(Name), { place_words(Name, Use, Words) }, ws(Use, Words)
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

located(Name) --> { Name \== close_to }, w(located).
located(_) --> [].

%   "Is behind the door" reads well and "is holds the cup" does not.
prepositional(Name) :-
    atomic_list_concat(Spaced, ' ', Name),
    atomic_list_concat(Spaced, '_', Joined),
    atomic_list_concat(Words, '_', Joined),
    last(Words, Last),
    (   sub_atom(Last, _, _, 0, ing)
    ->  true
    ;   memberchk(Last, [ of, to, on, in, at, by, with, from, than, over, under, above, below,
                          behind, beside, inside, outside, within, near, before, after, atop ])
    ).

complement(_, property(colour, Colour)) --> name(colour, Colour).
complement(_, Feature) --> feature(Feature).
complement(_, property(position, Where)) --> ws(variant, [located]), position(Where).
complement(singular, type(Type)) --> indefinite(variant), type_noun(singular, Type).

steps([step(State, Object)|Steps]) -->
    comma, ws([and, then]), state(rest, State, Arity),
    (   { Arity = 1, Object = alone }
    ;   { Arity = 2 }, ( definite(Object) ; { Object = it }, ws(variant, [it]) )
    ),
    ( { Steps = [] } ; { Steps = [_|_] }, steps(Steps) ).

%   The first state of a chain carries its adverbs; `rest` stands for the others.
state(Place, State, Arity) -->
    adverbs(Place, [is]), { state_words(State, Arity, [is|Words]) }, ws(motion, Words).
state(Place, State, Arity) -->
    adverbs(Place, []), { state_words(State, Arity, Words), Words \= [is|_] }, ws(motion, Words).
state(Place, State, Arity) -->
    adverbs(Place, [is]), ws(motion, [in, state]), name(state, State),
    ( { Arity = 1 } ; { Arity = 2 }, w(with) ).

adverbs(rest, Copula) --> ws(motion, Copula).
adverbs(first(Polarity, Timing), Copula) -->
    (   { Timing = sometime }
    ;   { Timing = later }, ws(motion, [later])
    ;   { Timing = at(Time) }, ws(motion, [at]), time(Time)
    ),
    ws(motion, Copula),
    (   { Polarity = yes }
    ;   { Polarity = no }, ws(motion, [never])
    ;   { Polarity = no, Copula = [is] }, ws(variant, [not])
    ).

time(time(_, Label)) --> ws(motion, [time]), label(Label).

be(Number, Polarity) -->
    agreeing(Number, is, are), ( { Polarity = yes } ; { Polarity = no }, w(not) ).

verb(Number, yes, Singular, Plural) --> agreeing(Number, Singular, Plural).
verb(Number, no, _, Base) --> agreeing(Number, does, do), ws([not, Base]).

agreeing(singular, Word, _) --> w(Word).
agreeing(plural, _, Word) --> w(Word).

% Noun phrases

np(_, singular, closed, NP) --> definite(NP).
np(Depth, Number, End, NP) --> new(Depth, Number, End, NP).

%!  definite(?NP)// is nondet.

definite(np(ref(_, From, To), Kind)) -->
    here(From),
    (   { Kind = the(Description) }, w(the), description(singular, Description)
    ;   { Kind = scene(Word) }, ( w(the) ; indefinite(variant) ), scene_noun(Word)
    ;   { Kind = label(Label) }, [t(w(Label), variant, _)], { label_word(Label) }
    ),
    here(To).

scene_noun(action) --> ws(motion, [action]).
scene_noun(scene) --> ws(variant, [scene]).
scene_noun(image) --> ws(variant, [image]).

new(Depth, Number, End, np(ref(_, From, To), new(Determiner, Other, Description, Than, Tail))) -->
    here(From),
    determiner(Determiner, Other, Form),
    { agreement(Form, Number) },
    description(Form, Description),
    here(To),
    other_than(Than),
    tail(Depth, Number, End, Tail).

determiner(a, any, singular) --> indefinite(usual).
determiner(a, another, singular) --> w(another).
determiner(a, Other, Form) --> ws(variant, [any]), other(Other), { Form = one ; Form = many }.
determiner(no, Other, Form) --> w(no), other(Other), { Form = one ; Form = many }.
determiner(count(Op, N), Other, Form) -->
    (   { bound_words(Op, Shift, Use, Words) }, ws(Use, Words),
        { integer(N) -> Shift = 0, Said = N ; true },
        cardinal(Said)
    ;   { var(N), Shift = 0 }, [t(w(Number), variant, _)], { cardinal_word(Said, Number) },
        { member(Op-Word, [(>=)-more, (=<)-fewer, (=<)-less]) }, ws(variant, [or, Word])
    ),
    { N is Said + Shift, ( Said =:= 1 -> Form = singular ; Form = plural ) },
    other(Other).

other(any) --> [].
other(another) --> w(other).

agreement(singular, singular).
agreement(one, singular).
agreement(plural, plural).
agreement(many, plural).

description(Form, d(Colours, Noun, Labels, Features)) -->
    ( { Colours = [] } ; { Colours = [Colour] }, name(colour, Colour) ),
    noun(Form, Noun),
    ( { Labels = [] } ; { Labels = [Label] }, label(Label) ),
    (   { Features = [] }
    ;   { Features = [Feature|More] }, feature(Feature), features(More)
    ).

noun(Form, object) --> { agreement(Form, Number) }, agreeing(Number, object, objects).
noun(Form, part) --> { agreement(Form, Number) }, agreeing(Number, part, parts).
noun(Form, type(Type)) --> type_noun(Form, Type).

features([]) --> [].
features([Feature|Features]) --> ( w(and) ; [] ), feature(Feature), features(Features).

feature(type(Type)) --> ws([of, type]), name(type, Type).
feature(property(position, Where)) --> position(Where).
feature(property(Attribute, Value)) -->
    w(of), name(attribute, Attribute), name(value(Attribute), Value).

position(Where) --> { position_words(Where, Use, Words) }, ws(Use, Words).

other_than([]) --> [].
other_than([NP|NPs]) -->
    ws([other, than]), definite(NP),
    ( { NPs = [] } ; { NPs = [_|_] }, and, other_than(NPs) ).

tail(_, _, closed, none) --> [].
tail(Depth, Number, open, that(VPs)) --> relatives(Depth, Number, VPs).
tail(_, _, closed, such(Clauses)) --> ws([such, that]), bracketed(Clauses).
tail(_, _, open, that([vp(yes, related(Name, NP))])) -->
    { place_words(Name, _, Words) ; relation_words(Name, _, Words) },
    ws(variant, Words), np(inner, _, _, NP).

%   Within a relative clause, "and that" could continue either it or the one around it.
relatives(Depth, Number, [VP|VPs]) -->
    ( w(that) ; ws(variant, [which]) ),
    vp(inner, Number, End, VP),
    (   { VPs = [] }
    ;   { VPs = [_|_], Depth = outer, End = closed }, and, relatives(Depth, Number, VPs)
    ).

% Tokens

and --> comma, ( w(and) ; ws(variant, [but]) ), ( [] ; ws(variant, [also]) ).
and --> ws(variant, [',']).

comma --> [].
comma --> ws(variant, [',']).

%   Which of the two is written depends on the next word, and is left to tokens_text/4.
indefinite(Use) --> ws(Use, [a]) ; ws(Use, [an]).

name(Kind, Name) --> [t(Form, name(Kind, Name), _)], { spelling(Kind, Name, Form) }.
type_noun(Number, Type) -->
    [t(Form, name(noun(Number), Type), _)], { noun_spelling(Number, Type, Form) }.
label(Label) --> [t(w(Label), label, _)], { label_word(Label) }.
cardinal(N) --> [t(w(Word), cardinal, _)], { cardinal_word(N, Word) }.
decimal(Exponent, X) --> [t(w(Word), probability(X), _)], { decimal_word(Exponent, X, Word) }.

w(Word) --> [t(w(Word), usual, _)].

ws(Words) --> ws(usual, Words).

ws(_, []) --> [].
ws(Use, [Word|Words]) --> [t(w(Word), Use, _)], ws(Use, Words).

here(Tokens, Tokens, Tokens).
