:- module(hybrid_referring,
          [ introduction/7,
            known/3,
            referent/2,
            determiner_number/2,
            describe_referents/2,
            describe_alone/4,
            plan_labels/2,
            reintroduced/7,
            plan_phrases/2,
            fitting/4,
            feature_wording/3,
            description/6
          ]).
:- encoding(utf8).

/** <module> How a sentence refers to its objects

An entity is entity(Variable, Noun, Features, Labels). Noun is `object`, `part`, `scene`
for "an object" that is the scene, or whole(Word) for "the image". Features are what the
phrase that introduces it says; Labels is [] or the paper's variable, as [Label]. Writing
and reading both use fitting/4, so what is written to fit one entity is read as that entity.
*/

:- use_module(library(apply)).
:- use_module(library(lists)).
:- use_module('../prolog/hybrid/rules/scopes', [implied_distinct/4]).
:- use_module(lexicon, [noun_spelling/3]).
:- use_module(nouns, [noun_kind/2, takes_no_article/1]).

%!  fitting(+Noun, +Features, +Known, -Entities) is det.
%
%   Entities are those of Known that "the Noun" with Features could mean. With no
%   features, it means one that has no type.

fitting(Noun, Features, Known, Entities) :-
    include(fits(Noun, Features), Known, Entities).

fits(Noun, Wanted, entity(_, Own, Features, _)) :-
    (   Wanted == []
    ->  \+ memberchk(type(_), Features),
        ( Noun == part -> Own == part ; memberchk(Own, [object, scene]) )
    ;   subset(Wanted, Features)
    ).

%!  introduction(+Entity, +Determiner, +Context, -NP, ?Tail, +Known0, -Known) is det.
%
%   NP is the first mention of Entity, and says from which earlier parts it differs.

introduction(Entity, Determiner, c(rule(Style, Defined, _, _), Facts, _, Implicit), NP, Tail,
             Known, [Entity|Known]) :-
    Entity = entity(X, Noun, Features, Labels),
    NP = np(ref(X-new(Entity), _, _), new(Said, Other, Description, Than, Tail)),
    determiner_number(Determiner, Number),
    description(Style, Number, Noun, Features, Labels, Description),
    findall(Y, (member(entity(Y, Kind, _, _), Known), memberchk(Kind, [object, part])), Latest),
    partition(unequal(X, Implicit), Latest, Unequal, Unconstrained),
    exclude(follows(X, Facts, Defined), Unequal, Needed),
    (   Needed \== [],
        maplist(follows(X, Facts, Defined), Unconstrained)
    ->  Other = another,
        Than = []
    ;   Other = any,
        reverse(Needed, Earliest),
        maplist(known_in(Known), Earliest, Than)
    ),
    (   Style-Determiner-Other == plain-a-any,
        Description = d(_, Head, _, _),
        ( Head = plural(_) ; Head = type(Type), takes_no_article(Type) )
    ->  Said = bare
    ;   Said = Determiner
    ).

unequal(X, Literals, Y) :-
    ( memberchk(X \= Y, Literals) -> true ; memberchk(Y \= X, Literals) ).

follows(X, Facts, Defined, Y) :-
    implied_distinct(X, Y, Facts, Defined).

known_in(Known, X, NP) :-
    known(X, Known, NP).

%!  known(+Variable, +Known, -NP) is det.
%
%   NP is a later mention, whose words describe_referents/2 chooses.

known(X, Known, np(ref(X-known(Known), _, _), Kind)) :-
    ( memberchk(entity(X, whole(Word), _, _), Known) -> Kind = scene(Word) ; Kind = the(_) ).

%!  referent(+NP, -Variable) is det.

referent(np(ref(Referent, _, _), _), X) :-
    ( Referent = Variable-_ -> X = Variable ; X = Referent ).

%!  determiner_number(+Determiner, -Number) is det.

determiner_number(Determiner, Number) :-
    (   ( Determiner = count(_, N), N =\= 1 ; Determiner = line(_) ; Determiner == compared )
    ->  Number = plural
    ;   Number = singular
    ).

%!  description(+Style, +Number, +Noun, +Features, ?Labels, -Description) is det.

description(Style, Number, Noun, Features, Labels, d(Colours, Head, Labels, Rest)) :-
    (   selectchk(property(colour, Colour), Features, Others)
    ->  Colours = [Colour]
    ;   Colours = [],
        Others = Features
    ),
    (   selectchk(type(Type), Others, After),
        type_head(Style, Number, Type, Head)
    ->  true
    ;   After = Others,
        ( Noun == part -> Head = part ; Head = object )
    ),
    maplist(feature_wording(Style), After, Rest).

%!  feature_wording(+Style, +Feature, -Said) is det.

feature_wording(Style, Feature, Said) :-
    (   Style-Feature = plain-property(Attribute, true)
    ->  Said = marked(Attribute)
    ;   Said = Feature
    ).

type_head(brief, Number, Type, type(Type)) :-
    noun_spelling(Number, Type, _).
type_head(plain, Number, Type, Head) :-
    noun_kind(Type, Kind),
    Number-Kind \== plural-mass,
    ( Kind \== plural, noun_spelling(Number, Type, _) -> Head = type(Type) ; Head = plural(Type) ).

%!  describe_referents(+Plan, +Style) is det.
%
%   Give each later mention its description. An entity that no description picks
%   out gets a label, which all its mentions then carry.

describe_referents(Plan, Style) :-
    ( Style == plain -> Choice = brief ; Choice = Style ),
    describe(Plan, [], 0, Choice, Style).

%!  plan_labels(+Plan, -Labels) is det.
%
%   Labels holds Variable-[Label], or Variable-[], for each object of a described Plan.

plan_labels(Plan, Labels) :-
    plan_entities(Plan, Entities),
    findall(X-Own, member(entity(X, _, _, Own), Entities), Labels).

plan_entities(Plan, Entities) :-
    plan_phrases(Plan, NPs),
    convlist(introduced, NPs, Entities).

introduced(np(ref(Referent, _, _), _), Entity) :-
    nonvar(Referent),
    Referent = _-new(Entity).

%!  reintroduced(+Free, +Entities, +Scene, +Labels, -New, -Literals, -Known) is det.
%
%   New are those of the variables Free that neither Labels nor a description picks out
%   of Entities and Scene, which is `none` unless the sentence calls it an object. Literals
%   describe them, and Known can be referred to.

reintroduced(Free, Entities, Scene, Labels, New, Literals, Known) :-
    ( Scene == none -> All = Entities ; All = [entity(Scene, scene, [], [])|Entities] ),
    include(one_of(Free), Entities, Mentioned),
    partition(vague(All, Labels), Mentioned, Vague, Clear),
    maplist(arg(1), Vague, New),
    findall(Literal,
            ( member(entity(X, _, Features, _), Vague),
              member(Feature, Features),
              feature_literal(Feature, X, Literal)
            ),
            Literals),
    ( Vague == [] -> Known = Entities ; Known = Clear ).

one_of(Variables, entity(X, _, _, _)) :-
    memberchk(X, Variables).

vague(All, Labels, entity(X, Noun, Features, _)) :-
    \+ memberchk(X-[_], Labels),
    \+ fitting(Noun, Features, All, [_]).

feature_literal(type(Type), X, type(X, Type)).
feature_literal(property(Attribute, Value), X, property(X, Value, Attribute)).

%!  describe_alone(+Clauses, +Known, +Labels, +Style) is det.
%
%   As describe_referents/2, for clauses that stand without the introduction of Known,
%   and keep the Labels of their sentence. There "the blue object" would say too little,
%   so types are kept.

describe_alone(Clauses, Known, Labels, Style) :-
    plan_entities(Clauses, New),
    maplist(keep_label(Labels), New),
    maplist(keep_label(Labels), Known),
    length(Labels, Unused),
    describe(Clauses, Known, Unused, brief, Style).

keep_label(Labels, entity(X, _, _, Own)) :-
    ignore(( memberchk(X-[Label], Labels), Own = [Label] )).

describe(Plan, Earlier, First, Choice, Style) :-
    plan_phrases(Plan, NPs),
    maplist(choose(Choice), NPs, Chosen),
    foldl(label_phrase, NPs, First, Next),
    foldl(label_entity, Earlier, Next, _),
    maplist(word(Choice, Style), NPs, Chosen),
    name_times(Plan).

choose(Style, NP, Chosen) :-
    (   NP = np(ref(X-known(Known), _, _), the(_))
    ->  Entity = entity(X, Noun, Features, Labels),
        memberchk(Entity, Known),
        (   selection(Style, Features, Selected),
            fitting(Noun, Selected, Known, [_])
        ->  true
        ;   Labels = [_]
        ),
        Chosen = Entity-Selected
    ;   Chosen = none
    ).

%   The shortest first. The paper prefers the colour; a noun is always there to say.
selection(explicit, Features, Features).
selection(brief, Features, Selected) :-
    (   Features = [type(Type)|Others]
    ->  ( Selected = [type(Type)] ; some(Others, Some), Selected = [type(Type)|Some] )
    ;   selection(paper, Features, Selected)
    ).
selection(paper, Features, Selected) :-
    (   Features == []
    ->  Selected = []
    ;   memberchk(property(colour, Colour), Features),
        Selected = [property(colour, Colour)]
    ;   some(Features, Selected)
    ).

some(Features, [One]) :-
    member(One, Features).
some(Features, [One, Two]) :-
    append(_, [One|Rest], Features),
    member(Two, Rest).
some([A, B, C|Rest], [A, B, C|Rest]).

label_phrase(NP, N0, N) :-
    (   NP = np(ref(_-new(Entity), _, _), _)
    ->  label_entity(Entity, N0, N)
    ;   N = N0
    ).

label_entity(entity(_, _, _, Labels), N0, N) :-
    N is N0 + 1,
    (   var(Labels)
    ->  Labels = []
    ;   ground(Labels)
    ->  true
    ;   Labels = [Label],
        Letter is 0'a + N0 mod 26,
        Round is N0 // 26,
        ( Round =:= 0 -> char_code(Label, Letter) ; format(atom(Label), "~c~d", [Letter, Round]) )
    ).

word(Choice, Style, np(_, Kind), Chosen) :-
    (   Chosen = entity(_, Noun, Features, Labels)-Selected
    ->  (   Labels == []
        ->  Said = Selected
        ;   Choice == explicit
        ->  Said = Features
        ;   Choice == brief,
            Features = [type(Type)|_]
        ->  Said = [type(Type)]
        ;   Said = []
        ),
        description(Style, singular, Noun, Said, Labels, Description),
        Kind = the(Description)
    ;   true
    ).

name_times(Plan) :-
    phrase(within(Plan, time(_, _)), Times),
    foldl(name_time, Times, [], _).

name_time(time(N, Label), Named, All) :-
    (   memberchk(N-Label, Named)
    ->  All = Named
    ;   length([_|Named], Count),
        format(atom(Label), "t~d", [Count]),
        All = [N-Label|Named]
    ).

%!  plan_phrases(+Plan, -NPs) is det.
%
%   NPs are Plan's noun phrases, in the order in which they are spoken.

plan_phrases(Plan, NPs) :-
    phrase(within(Plan, np(_, _)), NPs).

within(Term, Pattern) -->
    (   { compound(Term), Term \= ref(_, _, _), Term \= d(_, _, _, _) }
    ->  ( { \+ Term \= Pattern } -> [Term] ; [] ),
        { compound_name_arguments(Term, _, Arguments) },
        within_each(Arguments, Pattern)
    ;   []
    ).

within_each([], _) --> [].
within_each([Term|Terms], Pattern) --> within(Term, Pattern), within_each(Terms, Pattern).
