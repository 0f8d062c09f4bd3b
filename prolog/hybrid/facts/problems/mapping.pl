:- module(hybrid_problems_mapping, [problem_scenes/4]).
:- encoding(utf8).

/** <module> A problem's facts as scenes, and what each of their words means

A fact about no part is a quality of its scene, one about one part is a property, and
one about two is a relation. A fact with no value is a property whose value is `true`,
and so is each value of an attribute of which a part has several.

A word is word(Key, Meaning), and Key is one of value(Subject, Attribute, Value),
attribute(Subject, Attribute) and relation(Name), where Subject is `scene` or `part`.
Meaning is meaning(Example, Parts, Value, Goals, Binds, Kinds): the problem's Goals say
it of Parts. Binds is `true` where they also find those parts in Example, and Kinds has
the Origin-Type that each of Parts can have.
*/

:- use_module(library(apply)).
:- use_module(library(assoc)).
:- use_module(library(lists)).
:- use_module(library(pairs)).
:- use_module(parts).

most_parts(1000).

%!  problem_scenes(+Problem:dict, -Scenes:list, -Words:list, -Unused:list) is det.
%
%   Scenes has example(Id, Label, Qualities, Parts, Relations): Attribute-Value pairs,
%   Constant-Pairs for each part, and Name-Pairs of constants. Unused are the predicates
%   with facts that say something of which a scene has no form.

problem_scenes(Problem, Scenes, Words, Unused) :-
    problem_items(Problem, Items, Sorts),
    findall(Said, (member(Item, Items), says(Item, Said)), Stated),
    findall(at(Id, Part)-Origin,
            (member(item(Id, _, Arguments), Items), member(part(Part, Origin), Arguments)),
            Found),
    sort(Found, Parts),
    foldl(named_by, [type_word, colour_word, holding], Stated, Named),
    single_valued(Named, Single),
    typed(Parts, Sorts, Single, Said, Kinds),
    words(Said, Kinds, Words),
    scenes(Problem.examples, Said, Scenes),
    unused(Problem, Items, Unused).

%   said(Id, Parts, Attribute, Value, Source), where Source is from(Form, Pattern, Category)
%   and Pattern has `part`, `value`, `any` or is(Constant) for each argument.
says(item(Id, Form, Arguments), said(Id, Parts, Attribute, Value, from(Form, Pattern, Category))) :-
    arg(1, Form, Name),
    convlist(part_constant, Arguments, Parts),
    \+ Parts = [_, _, _|_],
    findall(Place, nth1(Place, Arguments, value(_, _)), Places),
    (   Parts = [_, _]
    ->  Value-Category = true-none,
        (   Attribute = Name,
            pattern(Arguments, none, Pattern)
        ;   Places \== [],
            joined(Name, Arguments, Attribute, Pattern)
        )
    ;   Places == []
    ->  Attribute-Value-Category = Name-true-none,
        pattern(Arguments, none, Pattern)
    ;   Places = [_, _|_],
        \+ ( member(value(Constant, _), Arguments), float(Constant) ),
        joined(Name, Arguments, Attribute, Pattern),
        Value-Category = true-none
    ;   member(Place, Places),
        nth1(Place, Arguments, value(Constant, Categories)),
        pattern(Arguments, Place, Pattern),
        ( Places = [_] -> Own = Name ; atomic_list_concat([Name, Place], '_', Own) ),
        (   Attribute-Value-Category = Own-Constant-none
        ;   member(Value, Categories),
            Category = category(Value),
            ( number(Constant) -> Suffix = '_range' ; Suffix = '_kind' ),
            atom_concat(Own, Suffix, Attribute)
        )
    ).

part_constant(part(Constant, _), Constant).

pattern(Arguments, Chosen, Pattern) :-
    foldl(slot(Chosen), Arguments, Pattern, 1, _).

slot(Chosen, Argument, Slot, Place, Next) :-
    Next is Place + 1,
    (   Argument = part(_, _)
    ->  Slot = part
    ;   Place == Chosen
    ->  Slot = value
    ;   Slot = any
    ).

joined(Name, Arguments, Attribute, Pattern) :-
    findall(Constant, member(value(Constant, _), Arguments), Constants),
    atomic_list_concat([Name|Constants], '_', Attribute),
    maplist(fixed, Arguments, Pattern).

fixed(part(_, _), part).
fixed(value(Constant, _), is(Constant)).

:- meta_predicate named_by(2, +, -).

%   Words take Hybrid's own names only where nothing else has them, and one is enough.
named_by(Naming, Said0, Said) :-
    convlist(Naming, Said0, Renamed),
    (   Renamed = [said(_, _, Attribute, _, _)|_],
        \+ memberchk(said(_, _, Attribute, _, _), Said0),
        clashes(Renamed, [])
    ->  maplist(renamed(Naming), Said0, Said)
    ;   Said = Said0
    ).

renamed(Naming, Said0, Said) :-
    ( call(Naming, Said0, Said) -> true ; Said = Said0 ).

type_word(said(Id, [Part], Name, true, From), said(Id, [Part], type, Type, From)) :-
    From = from(Form, [part], _),
    Form \= shared(_),
    noun(Name, Type).

noun(Name, Noun) :-
    ( atom_concat(has_, Noun, Name), Noun \== '' -> true ; Noun = Name ).

colour_word(said(Id, [Part], Name, true, From), said(Id, [Part], colour, Name, From)) :-
    memberchk(Name, [red, orange, yellow, green, blue, purple, pink, brown, black, grey, white]).

holding(said(Id, [Whole, Part], Name, true, From), said(Id, [Whole, Part], contain, true, From)) :-
    From = from(_, [part, part], _),
    sub_atom(Name, 0, _, _, has_).

%   The attributes of which one thing has several values, or whose value has several sources.
clashes(Said, Clashing) :-
    findall(Attribute-Clash,
            (   member(said(Id, Parts, Attribute, Value, From), Said),
                (   Clash = at(Id, Parts)-Value
                ;   length(Parts, Count),
                    Clash = of(Count, Value)-From
                )
            ),
            Pairs),
    sort(Pairs, Sorted),
    findall(Attribute, nextto(Attribute-(Key-_), Attribute-(Key-_), Sorted), Found),
    sort(Found, Clashing).

single_valued(Said0, Said) :-
    clashes(Said0, Clashing),
    convlist(flagged(Clashing), Said0, Said).

flagged(Clashing, said(Id, Parts, Attribute, Value, from(Form, Pattern0, Category)), Said) :-
    (   memberchk(Attribute, Clashing)
    ->  \+ float(Value),
        (   Value == true
        ->  length(Pattern0, Arity),
            atomic_list_concat([Attribute, Arity], '_', Flag)
        ;   atomic_list_concat([Attribute, Value], '_', Flag)
        ),
        (   Category == none,
            selectchk(value, Pattern0, is(Value), Pattern)
        ->  true
        ;   Pattern = Pattern0
        ),
        Said = said(Id, Parts, Flag, true, from(Form, Pattern, Category))
    ;   Said = said(Id, Parts, Attribute, Value, from(Form, Pattern0, Category))
    ).

%   A part that no fact gives a type has that of the argument where it was first met.
typed(Parts, Sorts, Said0, Said, Kinds) :-
    findall(at(Id, Part)-Type, member(said(Id, [Part], type, Type, _), Said0), Pairs),
    sort(Pairs, Distinct),
    list_to_assoc(Distinct, Types),
    foldl(kind(Types, Sorts), Parts, Known, Said, Said0),
    list_to_assoc(Known, Kinds).

kind(Types, Sorts, At-Origin, At-(Origin-Type), Said, Rest) :-
    (   get_assoc(At, Types, Type)
    ->  Said = Rest
    ;   (   memberchk(Origin-Type, Sorts)
        ->  true
        ;   Origin = origin(Form, _, _, _),
            arg(1, Form, Name),
            noun(Name, Type)
        ),
        At = at(Id, Part),
        Said = [said(Id, [Part], type, Type, origin(Origin))|Rest]
    ).

words(Said, Kinds, Words) :-
    findall((Key-From)-Own,
            ( member(said(Id, Parts, Attribute, Value, From), Said),
              key(Parts, Attribute, Value, From, Key),
              maplist(part_kind(Kinds, Id), Parts, Own)
            ),
            Pairs),
    sort(Pairs, Sorted),
    group_pairs_by_key(Sorted, Groups),
    maplist(word, Groups, Words).

part_kind(Kinds, Id, Part, Kind) :-
    get_assoc(at(Id, Part), Kinds, Kind).

key([_, _], Name, _, _, relation(Name)) :- !.
key(Parts, Attribute, Value, From, Key) :-
    ( Parts == [] -> Subject = scene ; Subject = part ),
    (   Key = value(Subject, Attribute, Value)
    ;   From = from(_, Pattern, none),
        memberchk(value, Pattern),
        Key = attribute(Subject, Attribute)
    ).

word((Key-From)-Uses, word(Key, meaning(Example, Parts, Value, Goals, Binds, Kinds))) :-
    Uses = [First|_],
    findall(Own,
            ( nth1(Place, First, _),
              findall(Kind, (member(Use, Uses), nth1(Place, Use, Kind)), All),
              sort(All, Own)
            ),
            Kinds),
    (   From = origin(Origin)
    ->  Parts = [Part],
        Binds = true,
        origin_goals(Origin, Example, Part, Goals)
    ;   From = from(Form, Pattern, Category),
        foldl(slot_argument(Value), Pattern, Arguments, Parts, []),
        item_goal(Form, Example, Arguments, Goal),
        ( Form = shared(_) -> Binds = false ; Binds = true ),
        (   Category = category(Name)
        ->  Test =.. [Name, Value],
            Goals = [Goal, Test]
        ;   Goals = [Goal],
            ( Key = value(_, _, Constant), memberchk(value, Pattern) -> Value = Constant ; true )
        )
    ).

slot_argument(_, part, Part, [Part|Parts], Parts).
slot_argument(Value, value, Value, Parts, Parts).
slot_argument(_, any, _, Parts, Parts).
slot_argument(_, is(Constant), Constant, Parts, Parts).

scenes(Examples, Said, Scenes) :-
    findall(Id-(Parts-(Attribute-Value)), member(said(Id, Parts, Attribute, Value, _), Said), All),
    sort(All, Sorted),
    group_pairs_by_key(Sorted, Groups),
    list_to_assoc(Groups, ById),
    list_to_set(Examples, Distinct),
    maplist(scene(ById), Distinct, Scenes).

scene(ById, Id-Label, example(Id, Label, Qualities, Parts, Relations)) :-
    ( get_assoc(Id, ById, Own) -> true ; Own = [] ),
    findall(Pair, member([]-Pair, Own), Qualities),
    findall(Part-Pair, member([Part]-Pair, Own), Properties),
    group_pairs_by_key(Properties, Parts),
    findall(Name-(From-To), member([From, To]-(Name-_), Own), Related),
    keysort(Related, Named),
    group_pairs_by_key(Named, Relations),
    length(Parts, Count),
    most_parts(Most),
    (   Count > Most
    ->  format(string(Text), "The example ~q has ~D parts, and the most is ~D.", [Id, Count, Most]),
        throw(hybrid_error(Text))
    ;   true
    ).

unused(Problem, Items, Unused) :-
    findall(Name,
            ( member(item(_, Form, Arguments), Items),
              \+ include(is_part, Arguments, [_, _, _|_]),
              (   arg(1, Form, Name)
              ;   member(value(_, Categories), Arguments), member(Name, Categories)
              )
            ),
            Names),
    sort(Names, Used),
    findall(Name/Arity,
            ( ( member(Fact, Problem.facts) ; member(_-Fact, Problem.models) ),
              functor(Fact, Name, Arity),
              Name \== fold,
              \+ memberchk(Name, Used),
              allowed(Problem, Fact),
              ( Arity > 1 ; compound(Fact), arg(1, Fact, Argument), \+ atomic(Argument) )
            ),
            Found),
    sort(Found, Unused).

is_part(part(_, _)).
