:- module(hybrid_english,
          [ sentence//1, thing//1, heads//1, class//2, probability//1, chance//1, clauses//1,
            opening_vp//3, more_verbs//5
          ]).
:- encoding(utf8).

/** <module> The grammar: sentences and clauses

One DCG, here and in verbs.pl, movements.pl and phrases.pl, relates a sentence's plan to its
tokens. Given the plan, its first solution is what we write; given the tokens, it has at most
one reading. It has no cuts. After loosely//0 come the wordings of everyday/, which give the
same plans. They are read where the others fail, and may have several readings.

    Sentence     if(Clauses, Heads) | always(Heads) | otherwise(NP, Class) | only(Class)
                 | ignore(command or remark, Things, Groups) | both(Sentence, Sentence)
    Head         head(NP or same, VP, Probability)
                 A conclusion's VP may also be vp(yes, bound(starts or ends, C)).
    Class        named(C) | kind(C) | classed(C) | has(type(C))
    Clause       says(NP, VPs) | there(NP) | share(Polarity, Op, Fraction, Noun)
                 | denied(Clauses) | group(Clauses) | either(Clause) | before(Time, Time)
    VP           vp(yes or no, Predicate) | either(before or inside, VP) | also(VP)

In a list of clauses or VPs, an item is joined by "and", unless it is or(Item) or
comma(Item); connectives.pl works out what belongs together. also(VP) leaves out the verb.
*/

:- use_module(library(lists), [append/3, last/2, member/2]).
:- use_module(lexicon).
:- use_module(movements, [sequel//1, time//1]).
:- use_module(phrases).
:- use_module(qualities).
:- use_module(motion, [free_word/1]).
:- use_module(seconds, [seconds//1, bound//1]).
:- use_module(terminals).
:- use_module(verbs).
:- autoload('everyday/sentences', [everyday_sentence//1]).
:- autoload('everyday/conclusions', [everyday_head//1, everyday_class//1, everyday_probability//1]).
:- autoload('everyday/clauses', [everyday_clause//1, everyday_elided//4]).
:- autoload('everyday/movements', [thereafter//0]).
:- autoload('everyday/ignoring', [everyday_thing//1]).

%!  sentence(?Plan)// is nondet.

sentence(if(Clauses, Heads)) -->
    w(if), clauses(Clauses), comma, ws(joint(then), [then]), heads(Heads), w('.'),
    { \+ noun_as_verb(Clauses, Heads), \+ verb_as_noun(Clauses, Heads) }.
sentence(always(Heads)) -->
    ws([in, every, case]), comma, heads(Heads), w('.').
sentence(otherwise(NP, Class)) -->
    w(otherwise), comma, referring(singular, NP), be(singular, yes), class(NP, Class), w('.').
sentence(only(Class)) -->
    ws([nothing, else, is]), class(np(_, scene(it)), Class), w('.').
sentence(ignore(command, [Thing], Groups)) -->
    w(ignore), thing(Thing), groups(Groups), w('.').
sentence(ignore(remark, [Thing], Groups)) -->
    thing(Thing), ws([does, not, matter]), groups(Groups), w('.').
sentence(Plan) -->
    loosely, everyday_sentence(Plan), w('.').

%!  thing(?What)// is nondet.
%
%   What can be ignored. Only the background and a type take an article.

thing(What) -->
    { aspect_words(What, Use, Word),
      ( What == background -> Ways = [usual-[the], usual-[]] ; Ways = [usual-[], variant-[the]] )
    },
    { member(Role-Article, Ways) }, ws(Role, Article),
    ( { What == background, Article == [] } -> ws(variant, [Word]) ; ws(Use, [Word]) ).
thing(type(Type)) -->
    w(the), [t(Form, name(noun(one), Type), _, _)],
    { ( noun_spelling(one, Type, Form) ; nonvar(Type), Form = q(Type) ),
      \+ ( Form = w(Word), aspect_words(_, _, Word) )
    }.
thing(What) --> loosely, everyday_thing(What).

groups([]) --> [].
groups([Group|Groups]) --> w(for), group(Group), more_groups(Groups).

more_groups([]) --> [].
more_groups([Group|Groups]) -->
    ( joint(item, and) ; joint(item, comma) ), group(Group), more_groups(Groups).

group(kind(Class)) --> plural_name(class(many), Class).
group(named(Class)) -->
    [t(Form, name(class(one), Class), _, _)], { noun_spelling(one, Class, Form) }.
group(classed(Class)) --> ws([the, class]), name(class, Class).

% Conclusions

%!  heads(?Heads)// is nondet.

heads([head(NP, VP, Probability)|Heads]) -->
    (   referring(singular, NP), conclusion(NP, VP), probability(Probability)
    ;   loosely, everyday_head(head(NP, VP, Probability))
    ;   loosely, { NP = np(ref(_, [], []), scene(action)), VP = vp(yes, bound(_, _)) },
        conclusion(NP, VP), probability(Probability)
    ),
    alternatives(NP, Heads).

alternatives(_, []) --> [].
alternatives(Previous, [head(Subject, VP, Probability)|Heads]) -->
    comma, w(or),
    (   { Subject = NP, NP = np(_, _) }, referring(singular, NP), conclusion(NP, VP)
    ;   { Subject = same, NP = Previous },
        ( conclusion(NP, VP) ; { VP = vp(yes, Class) }, class(NP, Class) )
    ),
    probability(Probability),
    alternatives(NP, Heads).

conclusion(NP, vp(Polarity, Class)) -->
    be(singular, Polarity), class(NP, Class).
conclusion(np(_, scene(action)), vp(yes, bound(Bound, Class))) -->
    name(class, Class), bound(Bound).
conclusion(np(_, Kind), vp(yes, related(Name, Object))) -->
    { Kind \= scene(_) },
    relation(singular, yes, Name), definite(_, Object).

%!  class(+Subject, ?Class)// is nondet.

class(_, kind(Class)) -->
    indefinite(usual),
    [t(Form, name(class(singular), Class), _, _)], { noun_spelling(singular, Class, Form) }.
class(NP, named(Class)) --> { may_be_scene(NP) }, name(class, Class).
class(_, classed(Class)) --> ws([classed, as]), name(class, Class).
class(_, has(type(Class))) --> ws([of, type]), name(class, Class).
class(NP, Class) --> loosely, { may_be_scene(NP) }, everyday_class(Class).

may_be_scene(np(_, scene(_))).
may_be_scene(np(_, the(d([], type(Noun), [], [])))) :-
    scene_word(Noun, _).

%!  probability(?P)// is nondet.
%!  chance(?P)// is nondet.

probability(1.0) --> [].
probability(P) -->
    comma, w(with), ( indefinite(usual) ; [] ),
    (   w(probability), ( w(of) ; [] ), chance(P)
    ;   chance(P), w(probability)
    ).
probability(P) --> loosely, everyday_probability(P).

chance(P) --> decimal(0, P).
chance(P) --> decimal(-2, P), ( w('%') ; ws(variant, [percent]) ; ws(variant, [per, cent]) ).

% Conditions

%!  clauses(?Clauses)// is nondet.

clauses([Clause|Clauses]) --> clause(Clause), more_clauses(Clauses).

more_clauses([]) --> [].
more_clauses([Item|Clauses]) -->
    { nonvar(Item) -> joined(Item, Joint, Clause) ; true },
    joint(clause, Joint), clause(Clause),
    { var(Item) -> joined(Item, Joint, Clause) ; true },
    more_clauses(Clauses).

joined(Item, Joint, Bare) :-
    (   ( Item = or(Bare), Joint = or ; Item = comma(Bare), Joint = comma )
    ->  true
    ;   Item-Joint = Bare-and
    ).

clause(says(NP, [vp(yes, chain(Timing, Steps))|VPs])) -->
    ( sequel(Timing) ; loosely, thereafter, { Timing = later } ),
    np(outer, singular, _, NP), { NP \= np(_, whole(_)) },
    { VP = vp(yes, chain(sometime, Steps)) }, vp(outer, singular, End, VP),
    more_verbs(NP, singular, VP, End, VPs).
clause(says(NP, [VP|VPs])) -->
    subject(Number, NP), here(Tokens), opening_vp(Number, End, VP), here(Rest),
    { \+ ( subsumes_term(np(_, new(no, _, _, _, _)), NP), bare_duration(Tokens, Rest) ) },
    more_verbs(NP, Number, VP, End, VPs).
clause(says(One, [vp(Polarity, related(Name, Other))])) -->
    definite(_, One), ws(variant, [and]), definite(_, Other), verb(plural, Polarity, has, have),
    (   { Name = same(Attribute) }, ws([the, same]), name(compared, Attribute)
    ;   { Name = different(Attribute) }, w(different), type_noun(many, Noun),
        { spelling(compared, Attribute, w(Noun)) }
    ).
clause(there(NP)) -->
    w(there), ( w(is), { Number = singular } ; w(are), { Number = plural } ), held(Number, _, NP).
clause(share(Polarity, Op, Fraction, Noun)) -->
    ( { Polarity = yes } ; { Polarity = no }, w(not) ),
    threshold(Op), amount(Fraction), w(of), whole, w(is), cover(Noun).
clause(denied(Clauses)) -->
    ws([it, is, not, the, case, that]), bracketed(Clauses).
clause(group(Clauses)) -->
    bracketed(Clauses).
clause(either(Clause)) -->
    w(either), clause(Clause).
clause(before(Earlier, Later)) -->
    time(Earlier), ws(motion, [is, before]), time(Later).
clause(soon(Earlier, Later, Seconds)) -->
    time(Later), ws(motion, [is, at, most]), seconds(Seconds), w(after), time(Earlier).
clause(Clause) -->
    loosely, everyday_clause(Clause).

cover(named(Type)) --> type_noun(one, Type).
cover(kind(Type)) -->
    ws([covered, by]), ( plural_name(noun(many), Type) ; type_noun(one, Type) ).

%   A name with no plural that reads back is written exactly, and read as a singular.
plural_name(Kind, Name) -->
    [t(Form, name(Kind, Name), _, _)],
    { noun_spelling(many, Name, Form) ; nonvar(Name), Form = q(Name) }.

%!  opening_vp(+Number, -End, ?VP)// is nondet.
%
%   A verb phrase, which can be the first of some alternatives.

opening_vp(Number, End, VP) --> vp(outer, Number, End, VP).
opening_vp(Number, End, either(before, VP)) --> w(either), vp(outer, Number, End, VP).
opening_vp(Number, End, either(inside, vp(yes, related(Name, NP)))) -->
    relation(Number, yes, Name), w(either), np(outer, _, End, NP).
opening_vp(Number, closed, either(inside, vp(yes, Predicate))) -->
    be(Number, yes), w(either), complement(Number, Predicate).

%   "Nobody is in sight for a minute" could deny the minute, or say what lasts for one.
bare_duration(Tokens, Rest) :-
    Tokens \== Rest,
    Tokens = [t(Form, _, _, _)|Next],
    ( Form == w(for), \+ \+ phrase(seconds(_), Next, _) -> true ; bare_duration(Next, Rest) ).

%   In "no wheel is red and is large", the reach of "no" would be unclear.
quantified(np(_, new(Determiner, _, _, _, _))) :-
    \+ memberchk(Determiner, [a, bare]).

%!  more_verbs(+Subject, +Number, +Previous, +End, ?VPs)// is nondet.
%
%   VPs follow the verb phrase Previous, which has the ending End.

more_verbs(_, _, _, _, []) --> [].
more_verbs(Subject, Number, Previous, Before, [Item|VPs]) -->
    ( { Before \== open } -> [] ; loosely ),
    { \+ quantified(Subject),
      ( nonvar(Item) -> joined(Item, Joint, VP) ; true )
    },
    (   { VP = also(Full) },
        joint(item, Joint), elided(Previous, Before, Joint, End, Full),
        { \+ ( Joint == or, Full = vp(_, related(_, NP)), ends_in_verb(NP) ) }
    ;   { \+ subsumes_term(also(_), VP) },
        joint(verb, Joint), here(Tokens), opening_vp(Number, End, VP),
        { Tokens = [t(Form, _, _, _)|_], \+ further_noun(Previous, Form, VP), Full = VP },
        { \+ leaves_which(Previous, Tokens, VP) }
    ),
    { var(Item) -> joined(Item, Joint, VP) ; true },
    more_verbs(Subject, Number, Full, End, VPs).

%   Outside a video, "contains a branch and no green leaves" is not about a green that leaves.
noun_as_verb(Clauses, [head(np(_, Subject), _, _)|_]) :-
    ( Subject = scene(Word) -> Word \== action ; Subject == the(d([], object, [], [])) ),
    append(_, [Before, After|_], Clauses),
    joined(Before, _, says(_, VPs)),
    last(VPs, Item),
    joined(Item, _, Last),
    ( Last = vp(_, related(contain, _)) ; Last = also(vp(_, related(contain, _))) ),
    joined(After, _, says(np(_, Kind), [vp(yes, chain(sometime, [step(State, alone)]))|_])),
    Kind = new(_, _, d([], type(_), [], []), [], none),
    memberchk(State, [disappear, standing, walking, running]).

%   In a video, and after "or", "a dog runs" is a clause and no further object.
verb_as_noun(Clauses, [head(np(_, scene(action)), _, _)|_]) :-
    member(Clause, Clauses),
    joined(Clause, _, says(_, VPs)),
    member(Item, VPs),
    joined(Item, _, also(vp(_, related(_, NP)))),
    ends_in_verb(NP).

ends_in_verb(np(ref(_, Tokens, _), Kind)) :-
    ( Kind = new(_, _, Description, [], _) ; Kind = the(Description) ),
    Description = d([First], type(_), [], []),
    \+ common_colour(First),
    once(( member(t(Form, Role, _, _), Tokens), Role = name(noun(_), _) )),
    Form = w(Verb),
    free_word(Verb).

%   What "enters a zone and leaves" may leave the zone or the picture.
leaves_which(vp(_, chain(_, [step(enter, _)])), [t(w(leaves), _, _, _), t(Next, _, _, _)|_],
             vp(_, chain(_, [step(_, alone)|_]))) :-
    Next \= w(the).

%   What "contains a branch and leaves" contains foliage.
further_noun(Previous, w(Word), vp(_, chain(_, [step(_, alone)|_]))) :-
    ( Previous = either(_, Last) -> true ; Last = Previous ),
    Last = vp(_, related(contain, _)),
    free_word(Word).

elided(either(_, Previous), Before, Joint, End, VP) -->
    elided(Previous, Before, Joint, End, VP).
elided(Previous, _, Joint, End, either(inside, VP)) -->
    { Previous = vp(yes, related(contain, _)), Joint \== or, VP = vp(yes, related(contain, NP)) },
    w(either), held(_, End, NP).
elided(vp(Polarity, related(Name, Last)), Before, Joint, End, vp(Polarity, related(Name, NP))) -->
    (   { Joint \== or, Polarity-Name == yes-contain }, held(_, End, NP)
    ;   % "A cup on a plate or a tray" has two readings, and "no cat or a dog" is likely a slip.
        { Joint == or, Before == closed, Last \= np(_, new(no, _, _, _, _)) },
        ( { Name == contain } -> held(_, End, NP) ; np(outer, _, End, NP) )
    ).
elided(vp(yes, adjective(_)), _, _, closed, vp(yes, adjective(Word))) -->
    name(colour, Word), { common_adjective(Word) }.
elided(Previous, _, Joint, End, VP) -->
    { Previous = vp(_, _) }, loosely, everyday_elided(Previous, Joint, End, VP).
