:- module(hybrid_ordering,
          [enter/4, entity/5, freely//4, literal_clause//3, predicate//4, mention//3, introduce//5,
           is_known//1]).
:- encoding(utf8).

/** <module> The literals of a scope as clauses, in the order in which they are spoken

The nonterminals here thread Known: the entities that can be referred to, and the times of
the chains said so far, the latest first. A context is c(Rule, Facts, Entities, Implicit):
what holds in and around the scope, its own entities, and the literals that "another",
"other than" and "later" say.
*/

:- use_module(library(apply)).
:- use_module(library(lists)).
:- use_module('../prolog/hybrid/rules/scopes').
:- use_module(nesting, [nested//4]).
:- use_module(nouns, [noun_kind/2]).
:- use_module(qualities, [quality_word/2, background_attribute/2, background_meant/2]).
:- use_module(referring).
:- use_module(seconds, [binary_state/1]).
:- use_module(timing).

%!  enter(+Scope, +Outer, -Context, -Rest) is semidet.
%
%   Rest are the literals of Scope that no noun phrase says.

enter(scope(Locals, Literals), c(Rule, Around, _, _), c(Rule, Facts, Entities, Implicit), Rest) :-
    Rule = rule(_, _, Timing, Whole),
    append(Literals, Around, Facts),
    foldl(entity(Whole), Locals, Entities, Literals, Undescribed),
    partition(implicit(Locals, Timing), Undescribed, Implicit, Unordered),
    \+ ( Timing == later,
         ( memberchk(_ < _, Unordered) ; memberchk(within(_, _, _), Unordered) ) ),
    in_time_order(Unordered, Implicit, Rest).

%!  entity(+Whole, +Variable, -Entity, +Literals0, -Literals) is det.
%
%   Entity takes the literals that describe Variable. Whole is the rule's scope.

entity(_, t(_), none, Literals, Literals).
entity(Whole, v(N), entity(X, Noun, Features, _Labels), Literals0, Literals) :-
    X = v(N),
    take_first(type(X, Type), type(Type), Features, Colours, Literals0, Literals1),
    take_first(property(X, Colour, colour), property(colour, Colour), Colours, Others,
               Literals1, Literals2),
    partition(spelt_out(X), Literals2, Properties, Literals),
    findall(property(A, V), member(property(_, V, A), Properties), Others),
    % A bare "object" that contains something would be taken for the scene.
    (   Features == [],
        core_literal(Whole, relation(X, _, contain))
    ->  Noun = part
    ;   Noun = object
    ).

take_first(Literal, Feature, Features, More, Literals0, Literals) :-
    (   selectchk(Literal, Literals0, Literals)
    ->  Features = [Feature|More]
    ;   Features = More,
        Literals = Literals0
    ).

spelt_out(X, property(X, _, Attribute)) :-
    Attribute \== colour.

implicit(Locals, _, X \= Y) :-
    ( memberchk(X, Locals) -> true ; memberchk(Y, Locals) ).
implicit(Locals, later, _ < T) :-
    memberchk(T, Locals).
implicit(Locals, later, within(_, T, _)) :-
    memberchk(T, Locals).

%!  freely(+Locals, +Literals, +Context, -Clauses)// is nondet.
%
%   With no scene to contain them, objects are introduced where they are first needed.

freely(Locals, Literals, Context, Clauses) -->
    { partition(stage, Literals, Relations, Predications, Nested0),
      partition(is_nested, Nested0, Nested, Orders)
    },
    foldl(literal_clause(Context), Relations, First),
    unmentioned(Locals, Context, Second),
    in_order_of_mention(Predications, Sorted),
    foldl(literal_clause(Context), Sorted, Third),
    foldl(literal_clause(Context), Orders, Fourth),
    foldl(nested(none, Context), Nested, Others),
    { append([First, Second, Third, Fourth|Others], Clauses) }.

stage(Literal, Stage) :-
    (   ( Literal = relation(_, _, _) ; Literal = (_ \= _) ; Literal = measure(_, _, _, _, _) )
    ->  Stage = (<)
    ;   functor(Literal, Name, _), memberchk(Name, [type, property, quality, measure])
    ->  Stage = (=)
    ;   Stage = (>)
    ).

unmentioned([], _, []) --> [].
unmentioned([X|Xs], Context, Clauses) -->
    (   ( { X = t(_) } ; is_known(X) )
    ->  { Clauses = More }
    ;   mention(X, Context, NP),
        { Clauses = [there(NP)|More] }
    ),
    unmentioned(Xs, Context, More).

in_order_of_mention(Literals, Sorted, Known, Known) :-
    reverse(Known, Entities),
    partition(subsumes_term(measure(_, _, _, _)), Literals, Numbers, Words),
    append(Words, Numbers, All),
    findall(Literal,
            ( member(entity(X, _, _, _), Entities), member(Literal, All), arg(1, Literal, X) ),
            Sorted).

%!  literal_clause(+Context, +Literal, -Clause)// is semidet.

literal_clause(_, t(Earlier) < t(Later), before(time(Earlier, _), time(Later, _))) -->
    !.
literal_clause(_, within(t(From), t(To), Seconds), soon(time(From, _), time(To, _), Seconds)) -->
    !.
literal_clause(_, measure(_, share(Type), Op, N), share(yes, Op, N, Noun)) -->
    !,
    { noun_kind(Type, count) -> Noun = kind(Type) ; Noun = named(Type) }.
literal_clause(Context, Literal, says(Subject, [vp(yes, Predicate)])) -->
    { arg(1, Literal, X) },
    mention(X, Context, Subject),
    predicate(Literal, mention, Context, Predicate).

%!  predicate(+Literal, :Mention, +Context, -Predicate)// is semidet.
%
%   Predicate says Literal of its subject, and call(Mention, Y, Context, NP) its object.

:- meta_predicate predicate(+, 5, +, -, ?, ?).

predicate(type(_, Type), _, c(rule(Style, _, _, _), _, _, _), Predicate) -->
    {   Style == plain, noun_kind(Type, count)
    ->  Predicate = kind(Type)
    ;   Predicate = has(type(Type))
    }.
predicate(property(_, Value, Attribute), _, _, Predicate) -->
    {   Attribute == colour
    ->  Predicate = adjective(Value)
    ;   Predicate = has(property(Attribute, Value))
    }.
predicate(quality(_, Value, Attribute), _, c(rule(Style, _, _, _), _, _, _), Predicate) -->
    {   quality_word(Value, Attribute)
    ->  Predicate = adjective(Value)
    ;   background_meant(Value, Value),
        background_attribute(Value, Attribute)
    ->  Predicate = background(Value)
    ;   feature_wording(Style, property(Attribute, Value), Feature),
        Predicate = has(Feature)
    }.
predicate(measure(_, Name, Op, N), _, _, Predicate) -->
    {   Name == share
    ->  Predicate = covers(Op, N)
    ;   memberchk(Name, [width, height]), N >= 0, N =< 1
    ->  Predicate = spans(Name, Op, N)
    ;   atom(Name),
        Predicate = measure(Name, Op, N)
    }.
predicate(measure(_, Y, distance, Op, N), Mention, Context, away(Op, N, NP)) -->
    call(Mention, Y, Context, NP).
predicate(_ \= Y, Mention, Context, distinct(NP)) -->
    call(Mention, Y, Context, NP).
predicate(relation(X, Y, Name), Mention, Context, Predicate) -->
    (   { Name = chain([State|States], Time) }
    ->  { Predicate = chain(Timing, [Step|Steps]) },
        chain_timing(Time, Context, Timing),
        step(X, Y, Mention, Context, State, Step),
        foldl(step(X, Y, mention, Context), States, Steps)
    ;   { Predicate = related(Name, NP) },
        call(Mention, Y, Context, NP)
    ).

step(X, Y, Mention, Context, State, step(State, Object)) -->
    (   { X == Y, \+ binary_state(State) }
    ->  { Object = alone }
    ;   call(Mention, Y, Context, Object)
    ).

%!  mention(+X, +Context, -NP)// is det.
%!  introduce(+X, +Determiner, +Context, -NP, ?Tail)// is semidet.
%!  is_known(+X)// is semidet.

mention(X, Context, NP) -->
    (   is_known(X)
    ->  here(Known), { known(X, Known, NP) }
    ;   introduce(X, a, Context, NP, none)
    ).

introduce(X, Determiner, Context, NP, Tail) -->
    { Context = c(_, _, Entities, _),
      Entity = entity(X, _, _, _),
      memberchk(Entity, Entities)
    },
    introduction(Entity, Determiner, Context, NP, Tail).

is_known(X, Known, Known) :-
    memberchk(entity(X, _, _, _), Known).

here(Known, Known, Known).

