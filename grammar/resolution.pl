:- module(hybrid_resolution, [plan_statement/2]).
:- encoding(utf8).

/** <module> From the plan of a sentence to its rule

Each description is resolved to the one earlier entity that it fits. The
nonterminals list a body's literals, and thread Known, the latest first: entities,
hidden(Entity) for those of a finished negation or count, and chain(Time).
*/

:- use_module(library(apply)).
:- use_module(library(lists)).
:- use_module('../prolog/hybrid/ontology', [scene_variable/2, body_literal/3]).
:- use_module(referring, [fitting/4]).
:- use_module(tokens, [phrase_span/3]).

%!  plan_statement(+Plan, -Statement) is det.
%
%   Statement is a rule, not yet in normal form, or otherwise(Class).
%
%   @throws problem(Span, Problem), Span being From-To or `none`

plan_statement(otherwise(NP, Class), otherwise(Class)) :-
    (   NP = np(_, Kind),
        ( Kind = scene(_) ; Kind = the(d([], object, _, [])) )
    ->  true
    ;   refuse(NP, otherwise_of_part)
    ).
plan_statement(always(Said), rule(Heads, [])) :-
    foldl(head(env(Scene, _, _), [entity(Scene, object, [], [])]), Said, Heads, none, _).
plan_statement(if(Clauses, Said), rule(Heads, Body)) :-
    Env = env(Scene, _Times, Placed),
    phrase(clauses(Clauses, Env, [], Known), Literals),
    foldl(head(Env, Known), Said, Heads, none, _),
    find_scene(rule(Heads, Literals), Scene, Known, Body),
    Said = [head(Subject, _, _)|_],
    close_list(Placed),
    check_subject(Subject, rule(Heads, Body), Scene, Placed, Known).

head(Env, Known, head(Said, vp(Polarity, Predicate), Probability), Head:Probability, Last, X) :-
    ( Said == same -> X = Last ; definite(Said, Env, Known, X) ),
    (   Predicate = related(Name, NP)
    ->  definite(NP, Env, Known, Y),
        ( NP = np(_, scene(_)) -> refuse(NP, placed_scene([])) ; Head = relation(X, Y, Name) )
    ;   ( Predicate = has(type(Class)) -> true ; Predicate = named(Class) ),
        ( Polarity == yes -> Head = type(X, Class) ; Head = veto(X, Class) )
    ).

%   "The scene" and "the action" name the same thing as a bare object that contains parts.
find_scene(rule(Heads, Literals), Scene, Known, Body) :-
    Heads = [Head:_|_],
    arg(1, Head, Subject),
    (   Subject == Scene
    ->  ignore(( last(Known, entity(First, object, [], _)),
                 holds_parts(First, Literals),
                 scene_variable(rule([type(First, _):1], Literals), _),
                 First = Scene
               )),
        Body = Literals
    ;   scene_variable(rule(Heads, Literals), _)
    ->  Scene = Subject,
        Body = Literals
    ;   maplist(without_scene(Scene), Literals, Body)
    ).

without_scene(Scene, Literal, Plain) :-
    (   Literal = (\+ Body)
    ->  maplist(without_scene(Scene), Body, Inner),
        Plain = (\+ Inner)
    ;   Literal = count(V, Body, Op, N)
    ->  maplist(without_scene(Scene), Body, Inner),
        Plain = count(V, Inner, Op, N)
    ;   ( Literal = relation(X, Y, contain) ; Literal = (Y \= X) ),
        X == Scene
    ->  Plain = object(Y)
    ;   Plain = Literal
    ).

holds_parts(X, Body) :-
    body_literal(Body, _, relation(Y, _, contain)),
    X == Y,
    !.

check_subject(Subject, Rule, Scene, Placed, Known) :-
    Rule = rule([Head:_|_], Body),
    arg(1, Head, X),
    (   member(NP, Placed),
        NP = np(ref(Y, _, _), _),
        (   Y == Scene
        ;   Y == X,
            functor(Head, _, 2),
            member(entity(Z, object, [], _), Known), Z == X,
            holds_parts(X, Body),
            \+ ( member(Literal, Body), describes(Literal, Z1), Z1 == X )
        )
    ->  include(other_entity(Y), Known, Parts),
        refuse(NP, placed_scene(Parts))
    ;   member(entity(Z, part, [], _), Known), Z == X,
        scene_variable(Rule, _)
    ->  refuse(Subject, bare_part)
    ;   true
    ).

describes(type(X, _), X).
describes(property(X, _, _), X).

other_entity(X, entity(Y, _, _, _)) :-
    X \== Y.

clauses([], _, Known, Known) --> [].
clauses([Clause|Clauses], Env, Known0, Known) -->
    clause(Clause, Env, Known0, Known1),
    clauses(Clauses, Env, Known1, Known).

clause(says(NP, VPs), Env, Known0, Known) -->
    with(NP, Env, _, verbs(VPs, NP, Env), Known0, Known).
clause(there(NP), Env, Known0, Known) -->
    with(NP, Env, _, literals([]), Known0, Known).
clause(denied(Clauses), Env, Known0, Known) -->
    [\+ Body],
    { enclosed(clauses(Clauses, Env), Body, Known0, Known) }.
clause(before(time(_, First), time(_, Second)), env(_, Times, _), Known, Known) -->
    { memberchk(First-Earlier, Times), memberchk(Second-Later, Times) },
    [Earlier < Later].

literals(Literals, Known, Known, List, Rest) :-
    append(Literals, Rest, List).

enclosed(Goal, Body, Known0, Known) :-
    call(Goal, Known0, Inside, Body, []),
    length(Known0, Before),
    length(Inside, After),
    Count is After - Before,
    length(New, Count),
    append(New, _, Inside),
    convlist(hidden, New, Hidden),
    append(Hidden, Known0, Known).

hidden(hidden(Entity), hidden(Entity)).
hidden(entity(X, Noun, Features, Labels), hidden(entity(X, Noun, Features, Labels))).

%   Goal holds of NP's referent X. "No" and a count reach over Goal.
with(NP, Env, X, Goal, Known0, Known) -->
    (   { NP = np(ref(X, _, _), new(Determiner, _, _, _, _)) }
    ->  (   { Determiner == a }
        ->  introduced(NP, Env, Goal, Known0, Known)
        ;   { enclosed(introduced(NP, Env, Goal), Body, Known0, Known) },
            ( { Determiner = count(Op, N) } -> [count(X, Body, Op, N)] ; [\+ Body] )
        )
    ;   { Known0 == [], NP = np(Ref, the(d([], object, Labels, []))) }
    ->  % "If the object contains": nothing else could be meant.
        with(np(Ref, new(a, any, d([], object, Labels, []), [], none)), Env, X, Goal, [], Known)
    ;   { definite(NP, Env, Known0, X) },
        call(Goal, Known0, Known)
    ).

introduced(NP, Env, Goal, Known0, Known) -->
    { NP = np(ref(X, _, _), new(_, Other, Description, Than, Tail)),
      described(Description, Noun, Features, Labels),
      (   Labels = [Label],
          memberchk(entity(_, _, _, Labels), Known0)
      ->  refuse(NP, label_taken(Label))
      ;   true
      ),
      Known1 = [entity(X, Noun, Features, Labels)|Known0]
    },
    [object(X)],
    foldl(feature(X), Features),
    ( { Other == another } -> foldl(apart(X), Known0) ; [] ),
    foldl(other_than(X, Env, Known0), Than),
    { phrase(tail(Tail, NP, Env, Known1, Known2), Literals) },
    call(Goal, Known2, Known),
    literals(Literals, _, _).

tail(none, _, _, Known, Known) --> [].
tail(that(VPs), NP, Env, Known0, Known) --> verbs(VPs, NP, Env, Known0, Known).
tail(such(Clauses), _, Env, Known0, Known) --> clauses(Clauses, Env, Known0, Known).

described(d(Colours, Head, Labels, Rest), Noun, Features, Labels) :-
    (   Head = type(_)
    ->  Noun = object,
        Features = [Head|Untyped]
    ;   Noun = Head,
        Features = Untyped
    ),
    ( Colours = [Colour] -> Untyped = [property(colour, Colour)|Rest] ; Untyped = Rest ).

feature(X, type(Type)) --> [type(X, Type)].
feature(X, property(Attribute, Value)) --> [property(X, Value, Attribute)].

apart(X, Item) -->
    ( { Item = entity(Y, _, _, _) } -> [Y \= X] ; [] ).

other_than(X, Env, Known, NP) -->
    { definite(NP, Env, Known, Y) },
    [X \= Y].

verbs([], _, _, Known, Known) --> [].
verbs([vp(Polarity, Predicate)|VPs], Subject, Env, Known0, Known) -->
    (   { Polarity == yes }
    ->  predicate(Predicate, Subject, Env, Known0, Known1)
    ;   { enclosed(predicate(Predicate, Subject, Env), Body, Known0, Known1) },
        [\+ Body]
    ),
    verbs(VPs, Subject, Env, Known1, Known).

predicate(has(Feature), Subject, _, Known, Known) -->
    (   { Subject = np(_, scene(_)) }
    ->  { refuse(Subject, described_scene) }
    ;   { Subject = np(ref(X, _, _), _) },
        feature(X, Feature)
    ).
predicate(distinct(NP), np(ref(X, _, _), _), Env, Known0, Known) -->
    with(NP, Env, Y, literals([X \= Y]), Known0, Known).
predicate(related(Name, NP), Subject, Env, Known0, Known) -->
    { Subject = np(ref(X, _, _), _),
      ( Name == contain -> true ; placed(Env, Subject) ),
      placed(Env, NP)
    },
    with(NP, Env, Y, literals([relation(X, Y, Name)]), Known0, Known).
predicate(chain(Timing, [step(State, Object)|Steps]), Subject, Env, Known0, Known) -->
    { Subject = np(ref(X, _, _), _),
      placed(Env, Subject),
      ordered(Timing, Time, Subject, Env, Known0, Order),
      Chain = chain(State, Steps, Time, Order, Subject, Y, Env)
    },
    (   { Object == alone }
    ->  { Y = X },
        call(Chain, [chain(Time)|Known0], Known)
    ;   { placed(Env, Object) },
        with(Object, Env, Y, Chain, [chain(Time)|Known0], Known1),
        {   Object = np(_, new(Determiner, _, _, _, _)),
            Determiner \== a
        ->  exclude(==(chain(Time)), Known1, Known)
        ;   Known = Known1
        }
    ).

ordered(sometime, _, _, _, _, []).
ordered(later, Time, Subject, _, Known, [Earlier < Time]) :-
    ( memberchk(chain(Earlier), Known) -> true ; refuse(Subject, nothing_earlier) ).
ordered(at(time(_, Label)), Time, _, env(_, Times, _), _, []) :-
    memberchk(Label-Time, Times).

chain(First, Steps, Time, Order, Subject, Y, Env, Known, Known) -->
    { Subject = np(ref(X, _, _), _),
      maplist(step_state(Subject, Y, Env, Known), Steps, States)
    },
    literals([relation(X, Y, chain([First|States], Time))|Order], _, _).

step_state(Subject, Y, Env, Known, step(State, Object), State) :-
    (   Object == it
    ->  true
    ;   ( Object == alone -> NP = Subject ; NP = Object, definite(NP, Env, Known, _) ),
        NP = np(ref(Z, _, _), _),
        ( Z == Y -> true ; refuse(NP, broken_chain) )
    ).

definite(NP, env(Scene, _, _), Known, X) :-
    NP = np(ref(X, _, _), Kind),
    (   Kind = scene(_)
    ->  X = Scene
    ;   candidates(Kind, Known, Entities),
        (   Entities = [entity(Y, _, _, _)]
        ->  X = Y
        ;   Entities = [_|_]
        ->  refuse(NP, ambiguous(Entities))
        ;   findall(Entity, member(hidden(Entity), Known), Hidden),
            candidates(Kind, Hidden, [_|_])
        ->  refuse(NP, out_of_scope)
        ;   include(other_entity(_), Known, Earlier),
            refuse(NP, no_antecedent(Earlier))
        )
    ).

candidates(label(Label), Known, Entities) :-
    include(labelled([Label], []), Known, Entities).
candidates(the(Description), Known, Entities) :-
    described(Description, Noun, Features, Labels),
    (   Labels == []
    ->  fitting(Noun, Features, Known, Entities)
    ;   include(labelled(Labels, Features), Known, Entities)
    ).

labelled(Labels, Wanted, entity(_, _, Features, Labels)) :-
    subset(Wanted, Features).

%   Note, in an open list, a phrase that must be a part and not the scene.
placed(env(_, _, Placed), NP) :-
    add_last(Placed, NP).

add_last(List, Item) :-
    ( var(List) -> List = [Item|_] ; List = [_|Rest], add_last(Rest, Item) ).

close_list(List) :-
    ( var(List) -> List = [] ; List = [_|Rest], close_list(Rest) ).

refuse(np(ref(_, From, To), _), Problem) :-
    phrase_span(From, To, Span),
    throw(problem(Span, Problem)).
