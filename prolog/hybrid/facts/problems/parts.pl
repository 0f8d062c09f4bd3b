:- module(hybrid_problems_parts,
          [problem_items/3, allowed/2, item_goal/4, origin_goals/4]).
:- encoding(utf8).

/** <module> Which of a problem's constants are the parts of its examples

The facts that name an example are its own, and then those that name one of its parts,
and so on outwards. An argument holds parts if each of its constants belongs to one
example alone, and values if examples share them. Where examples have their own names
for parts, it holds parts if facts are stated of its constants.

An item is item(Id, Form, Arguments), a fact of the example Id. Form is own(Name) within
a model, keyed(Name, Place) where the argument at Place was Id, or else shared(Name). An
argument is part(Constant, Origin) or value(Constant, Categories), where Categories are
the predicates of one argument that hold of it. Origin is how a part was first reached:
origin(Form, Arity, Place, Via), where Via is `example` or Place-Origin of another part.
*/

:- use_module(library(apply)).
:- use_module(library(lists)).
:- use_module(library(pairs)).

:- thread_local example/1, shared/2, subject/3, mode/3, role/4, part/3, taken/3.

%!  problem_items(+Problem:dict, -Items:list, -Sorts:list(pair)) is det.
%
%   Items are the facts of Problem's examples. Sorts has Origin-Type where one is declared.

problem_items(Problem, Items, Sorts) :-
    call_cleanup(items(Problem, Items, Sorts), forget).

forget :-
    maplist(retractall, [example(_), shared(_, _), subject(_, _, _), mode(_, _, _),
                         role(_, _, _, _), part(_, _, _), taken(_, _, _)]).

%!  allowed(+Problem:dict, +Atom) is semidet.
%
%   Problem lets rules use Atom's predicate.

allowed(Problem, Atom) :-
    get_dict(allowed, Problem, Allowed),
    (   Allowed == all
    ->  true
    ;   functor(Atom, Name, Arity),
        memberchk(Name/Arity, Allowed)
    ).

items(Problem, Items, Sorts) :-
    _{examples:Examples, facts:All, models:Models, modes:Modes, names:Names} :< Problem,
    forall(member(Id-_, Examples), assertz(example(Id))),
    forall(member(Name/Arity-Arguments, Modes), assertz(mode(Name, Arity, Arguments))),
    include(usable(Problem), All, Facts),
    findall(Value, (member(Fact, Facts), compound(Fact), arg(N, Fact, Value), N > 1), Found),
    include(number, Found, Numbers),
    sort(Numbers, Values),
    foldl(keyed(Values), Facts, Keyed, Own),
    findall(item(Id, own(Name), Arguments),
            ( member(Id-Fact, Models),
              once(example(Id)),
              usable(Problem, Fact),
              Fact =.. [Name|Arguments]
            ),
            Own),
    forall(member(item(Id, Form, [First|_]), Keyed), assertz(subject(First, Id, Form))),
    outwards(Keyed, Names, Reached),
    maplist(annotated, Reached, Items),
    findall(Origin, part(_, _, Origin), Origins),
    sort(Origins, Distinct),
    convlist(origin_sort, Distinct, Sorts).

usable(Problem, Fact) :-
    allowed(Problem, Fact),
    Fact =.. [_|Arguments],
    maplist(atomic, Arguments).

%   A fact is an item if it names an example, and else is kept for the parts that it names.
keyed(Values, Fact, Items, Rest) :-
    Fact =.. [Name|Arguments],
    (   key_place(Name, Arguments, Values, Place)
    ->  nth1(Place, Arguments, Id, Others),
        (   example(Id)
        ->  Items = [item(Id, keyed(Name, Place), Others)|Rest]
        ;   Items = Rest
        )
    ;   forall(( nth1(Place, Arguments, Constant), ( Place == 1 ; atom(Constant) ) ),
               assertz(shared(Constant, Fact))),
        Items = Rest
    ).

%   Where examples are numbered and nothing is declared, small(3) is about the value 3.
key_place(Name, Arguments, Values, Place) :-
    length(Arguments, Arity),
    (   mode(Name, Arity, Mode)
    ->  nth1(Place, Mode, key)
    ;   nth1(Place, Arguments, Id),
        example(Id),
        (   number(Id)
        ->  Place == 1,
            \+ ( Arity == 1, memberchk(Id, Values) )
        ;   true
        )
    ),
    !.

outwards([], _, []).
outwards([First|Items], Names, Reached) :-
    map_list_to_pairs(item_kind, [First|Items], Keyed),
    keysort(Keyed, Sorted),
    group_pairs_by_key(Sorted, Groups),
    maplist(decide_roles(Names), Groups),
    map_list_to_pairs(item_arity, [First|Items], Sized),
    keysort(Sized, Ranked),
    pairs_values(Ranked, Simplest),
    findall(Id-Part, (member(Item, Simplest), new_part(Item, Id, Part)), New),
    findall(Item, (member(Id-Part, New), new_item(Id, Part, Item)), Next),
    append(Simplest, Further, Reached),
    outwards(Next, Names, Further).

item_kind(item(_, Form, Arguments), Form/Arity) :-
    length(Arguments, Arity).

item_arity(item(_, _, Arguments), Arity) :-
    length(Arguments, Arity).

decide_roles(Names, Form/Arity-Items) :-
    forall(( between(1, Arity, Place), \+ role(Form, Arity, Place, _) ),
           (   findall(Constant-Id,
                       (member(item(Id, _, Arguments), Items), nth1(Place, Arguments, Constant)),
                       Pairs),
               sort(Pairs, Uses),
               (   \+ declared(Form, Arity, Place, constant(_)),
                   holds_parts(Names, Form, Place, Uses)
               ->  assertz(role(Form, Arity, Place, part))
               ;   assertz(role(Form, Arity, Place, value))
               )
           )).

declared(Form, Arity, Place, Argument) :-
    (   Form = keyed(Name, Key)
    ->  Whole is Arity + 1,
        mode(Name, Whole, Mode),
        nth1(Key, Mode, _, Arguments)
    ;   arg(1, Form, Name),
        mode(Name, Arity, Arguments)
    ),
    nth1(Place, Arguments, Argument).

holds_parts(_, _, _, Uses) :-
    member(Constant-Id, Uses),
    part(Constant, Id, _),
    ( atom(Constant) ; forall(member(Other-Own, Uses), part(Other, Own, _)) ),
    !.
holds_parts(_, _, _, Uses) :-
    member(Constant-_, Uses),
    float(Constant),
    !,
    fail.
holds_parts(local, Form, Place, Uses) :-
    Form \= shared(_),
    !,
    member(Constant-Id, Uses),
    (   Place == 1,
        atom(Constant)
    ;   subject(Constant, Id, Other),
        Other \== Form
    ),
    !.
holds_parts(_, _, _, Uses) :-
    \+ nextto(Constant-_, Constant-_, Uses),
    member(Part-_, Uses),
    ( atom(Part) ; shared(Part, _) ),
    !.

new_part(item(Id, Form, Arguments), Id, Part) :-
    length(Arguments, Arity),
    (   Form = shared(_)
    ->  once(( nth1(From, Arguments, Known), role(Form, Arity, From, part), part(Known, Id, Way) )),
        Via = From-Way
    ;   Via = example
    ),
    nth1(Place, Arguments, Part),
    role(Form, Arity, Place, part),
    \+ part(Part, Id, _),
    assertz(part(Part, Id, origin(Form, Arity, Place, Via))).

new_item(Id, Part, item(Id, shared(Name), Arguments)) :-
    shared(Part, Fact),
    term_hash(Id-Fact, Hash),
    \+ taken(Hash, Id, Fact),
    assertz(taken(Hash, Id, Fact)),
    Fact =.. [Name|Arguments].

annotated(item(Id, Form, Constants), item(Id, Form, Arguments)) :-
    length(Constants, Arity),
    foldl(argument(Id, Form, Arity), Constants, Arguments, 1, _).

argument(Id, Form, Arity, Constant, Argument, Place, Next) :-
    Next is Place + 1,
    (   role(Form, Arity, Place, part),
        part(Constant, Id, Origin)
    ->  Argument = part(Constant, Origin)
    ;   findall(Name, category(Form, Arity, Place, Constant, Name), Categories),
        Argument = value(Constant, Categories)
    ).

category(Form, Arity, Place, Constant, Name) :-
    shared(Constant, Fact),
    Fact =.. [Name, Constant],
    \+ ( mode(Name, 1, [Own]),
         declared(Form, Arity, Place, Argument),
         arg(1, Own, Type),
         \+ arg(1, Argument, Type)
       ).

origin_sort(Origin, Origin-Type) :-
    Origin = origin(Form, Arity, Place, _),
    declared(Form, Arity, Place, sort(Type)),
    atom(Type),
    !.

%!  item_goal(+Form, ?Example, +Arguments:list, -Goal) is det.
%
%   Goal is the atom of the problem for an item of Form.

item_goal(Form, Example, Arguments, Goal) :-
    (   Form = keyed(Name, Place)
    ->  nth1(Place, All, Example, Arguments)
    ;   arg(1, Form, Name),
        All = Arguments
    ),
    Goal =.. [Name|All].

%!  origin_goals(+Origin, ?Example, ?Part, -Goals:list) is det.
%
%   Goals lead from Example to each Part that has Origin.

origin_goals(origin(Form, Arity, Place, Via), Example, Part, Goals) :-
    length(Arguments, Arity),
    nth1(Place, Arguments, Part),
    item_goal(Form, Example, Arguments, Goal),
    (   Via = From-Origin
    ->  nth1(From, Arguments, Whole),
        origin_goals(Origin, Example, Whole, Before),
        append(Before, [Goal], Goals)
    ;   Goals = [Goal]
    ).
