:- module(hybrid_resolution, [plan_statements/3]).
:- encoding(utf8).

/** <module> From the plan of a sentence to its statements

The nonterminals list a body's literals, and thread Known, the latest first: entities,
hidden(Entity) for those of a finished negation, count or alternative, assumed(X) for one
that "the" introduced, and chain(Time). Env is env(Scene, Times, Placed, Options).
*/

:- use_module(library(apply)).
:- use_module(library(lists)).
:- use_module(connectives).
:- use_module(nouns, [noun_kind/2]).
:- use_module(qualities).
:- use_module(reference).
:- use_module(subjects).

%!  plan_statements(+Plan, +Options, -Statements) is det.
%
%   Statements are not yet in normal form. Options has the known words of known.pl, and
%   grouping(Choice) for a sentence that mixes "and" with "or" (see connectives.pl).
%
%   @throws problem(Span, Problem), Span being From-To or `none`

plan_statements(otherwise(NP, Said), _, [otherwise(Class)]) :-
    (   NP = np(_, the(d([], object, _, [])))
    ->  true
    ;   catch(definite(NP, _, [], _), problem(_, _), refuse(NP, otherwise_of_part))
    ),
    class_name(Said, Class).
plan_statements(only(Said), _, [only(Class)]) :-
    class_name(Said, Class).
plan_statements(ignore(_, Things, Groups), _, Statements) :-
    ( Groups == [] -> Classes = all ; maplist(class_name, Groups, Classes) ),
    findall(ignore(Thing, Classes), member(Thing, Things), Statements).
plan_statements(closing, _, [closing]).
plan_statements(both(First, Second), Options, Statements) :-
    plan_statements(First, Options, Some),
    plan_statements(Second, Options, More),
    append(Some, More, Statements).
plan_statements(always(Said), _, [rule(Heads, [])]) :-
    foldl(head(env(Scene, _, _, []), [entity(Scene, object, [], [])]), Said, Heads, none, _).
plan_statements(if(Clauses, Said), Options, [rule(Heads, Body)]) :-
    Said = [head(Subject, _, _)|_],
    (   (   Subject = np(_, scene(_))
        ;   Subject = np(_, the(d([], type(Noun), [], []))), scene_word(Noun, _)
        )
    ->  Settings = [assuming|Options]
    ;   Settings = Options
    ),
    Env = env(Scene, _Times, Placed, Settings),
    phrase(clauses(Clauses, Env, [], Known), Literals),
    foldl(head(Env, Known), Said, Heads, none, _),
    find_scene(rule(Heads, Literals), Scene, Known, Body),
    close_list(Placed),
    check_subject(Subject, rule(Heads, Body), Scene, Placed, Known).

class_name(Said, Class) :-
    ( Said = has(type(Class)) -> true ; arg(1, Said, Class) ).

head(Env, Known, head(Said, vp(Polarity, Predicate), Probability), Head:Probability, Last, X) :-
    ( Said == same -> X = Last ; referent(Said, Env, Known, X) ),
    (   Predicate = related(Name, NP)
    ->  referent(NP, Env, Known, Y),
        ( is_scene(Y, Env) -> refuse(NP, placed_scene([])) ; Head = relation(X, Y, Name) )
    ;   Predicate = bound(Bound, Class)
    ->  Head =.. [Bound, X, Class]
    ;   class_name(Predicate, Class),
        ( Polarity == yes -> Head = type(X, Class) ; Head = veto(X, Class) )
    ).

referent(NP, env(Scene, _, _, _), Known, X) :-
    definite(NP, Scene, Known, X).

is_scene(X, env(Scene, _, _, _)) :-
    X == Scene.

clauses(Joined, Env, Known0, Known) -->
    { Env = env(_, _, _, Options), grouped(Joined, Options, Clauses) },
    each_clause(Clauses, Env, Known0, Known).

each_clause([], _, Known, Known) --> [].
each_clause([Clause|Clauses], Env, Known0, Known) -->
    clause(Clause, Env, Known0, Known1),
    each_clause(Clauses, Env, Known1, Known).

clause(says(Said, VPs), Env, Known0, Known) -->
    { introducing(Said, _, Env, NP, Known0, Known1) },
    (   { VPs = [vp(Polarity, covers(Op, N))], all_of(Said, NP, Type) }
    ->  clause(share(Polarity, Op, N, named(Type)), Env, Known0, Known)
    ;   with(NP, Env, _, verbs(VPs, NP, Env), Known1, Known)
    ).
clause(there(among(VPs)), Env, Known0, Known) -->
    !,
    clauses([says(np(ref(_, [], []), scene(it)), VPs)], Env, Known0, Known).
clause(there(NP), Env, Known0, Known) -->
    with(NP, Env, _, literals([]), Known0, Known).
clause(share(Polarity, Op, N, Noun), env(Scene, _, _, _), Known, Known) -->
    { arg(1, Noun, Type), Share = measure(Scene, share(Type), Op, N) },
    ( { Polarity == yes } -> [Share] ; [\+ [Share]] ).
clause(denied(Clauses), Env, Known0, Known) -->
    [\+ Body],
    { enclosed(clauses(Clauses, Env), Body, Known0, Known) }.
clause(group(Clauses), Env, Known0, Known) -->
    clauses(Clauses, Env, Known0, Known).
clause(any(Branches), Env, Known0, Known) -->
    [or(Bodies)],
    { foldl(branch(Env), Branches, Bodies, Known0, Known) }.
clause(before(time(_, First), time(_, Second)), env(_, Times, _, _), Known, Known) -->
    { memberchk(First-Earlier, Times), memberchk(Second-Later, Times) },
    [Earlier < Later].
clause(soon(time(_, First), time(_, Second), Seconds), env(_, Times, _, _), Known, Known) -->
    { memberchk(First-Earlier, Times), memberchk(Second-Later, Times) },
    [within(Earlier, Later, Seconds)].

%   "Ice", and "the sky" where none came before, are all the parts of that type together.
all_of(Said, np(_, new(Determiner, any, d([], type(Type), [], []), [], none)), Type) :-
    ( Determiner == bare -> true ; Said = np(_, the(_)), noun_kind(Type, mass) ).

branch(Env, Clauses, Body, Known0, Known) :-
    enclosed(each_clause(Clauses, Env), Body, Known0, Known).

introducing(Said, Subject, env(_, _, _, Options), NP, Known0, Known) :-
    (   Options = [assuming|_],
        assumed(Said, Subject, Known0, NP)
    ->  NP = np(ref(X, _, _), _),
        Known = [assumed(X)|Known0]
    ;   NP-Known = Said-Known0
    ).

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

%   Goal holds of NP's referent X. "No", "every" and a count reach over Goal.
with(more(Many, Few), Env, X, Goal, Known0, Known) -->
    !,
    % Goal is a list of literals about X, of which each side needs its own.
    { term_variables(Goal, All),
      exclude(==(X), All, Kept),
      copy_term(Kept-X-Goal, Kept-Y-Other),
      Many = np(ref(X, _, _), _),
      Few = np(ref(Y, _, _), _),
      enclosed(introduced(Many, Env, Goal), One, Known0, Known1),
      enclosed(introduced(Few, Env, Other), Two, Known1, Known)
    },
    [more(X, One, Y, Two)].
with(np(ref(_, From, To), whole(VP)), Env, _, _, Known0, Known) -->
    !,
    clause(says(np(ref(_, From, To), scene(it)), [VP]), Env, Known0, Known).
with(NP, Env, X, Goal, Known0, Known) -->
    (   { NP = np(ref(X, _, _), new(Determiner, _, _, _, _)) }
    ->  (   { existential(Determiner) }
        ->  introduced(NP, Env, Goal, Known0, Known)
        ;   { ( Determiner == every -> Inner = denied(Goal) ; Inner = Goal ),
              enclosed(introduced(NP, Env, Inner), Body, Known0, Known)
            },
            (   { Determiner = count(Op, N) ; Determiner-Op-N = single-(=:=)-1 }
            ->  [count(X, Body, Op, N)]
            ;   { Determiner = between(Least, Most) }
            ->  [count(X, Body, >=, Least), count(X, Body, =<, Most)]
            ;   { Determiner = line(N) }
            ->  [in_line(X, Body, N)]
            ;   [\+ Body]
            )
        )
    ;   { Known0 == [], NP = np(Ref, the(d([], object, Labels, []))) }
    ->  % "If the object contains": nothing else could be meant.
        with(np(Ref, new(a, any, d([], object, Labels, []), [], none)), Env, X, Goal, [], Known)
    ;   { referent(NP, Env, Known0, X) },
        call(Goal, Known0, Known)
    ).

existential(a).
existential(bare).

denied(Goal, Known0, Known) -->
    { enclosed(Goal, Body, Known0, Known) },
    [\+ Body].

introduced(NP, Env, Goal, Known0, Known) -->
    { NP = np(ref(X, _, _), new(_, Other, Description, Than, Tail)),
      described(Description, Noun, Features, Labels),
      (   Labels = [Label],
          memberchk(entity(_, _, _, Labels), Known0)
      ->  refuse(NP, label_taken(Label))
      ;   Description = d([A, B|Words], _, _, _),
          exclude(has_attribute(Env), [A, B|Words], [_, _|_])
      ->  refuse(NP, two_colours)
      ;   true
      ),
      Known1 = [entity(X, Noun, Features, Labels)|Known0]
    },
    [object(X)],
    foldl(feature(X, Env), Features),
    ( { Other == another } -> foldl(apart(X), Known0) ; [] ),
    foldl(other_than(X, Env, Known0), Than),
    { phrase(tail(Tail, NP, Env, Known1, Known2), Literals) },
    call(Goal, Known2, Known),
    literals(Literals, _, _).

tail(none, _, _, Known, Known) --> [].
tail(here, _, _, Known, Known) --> [].
tail(placed(Name, Object), NP, Env, Known0, Known) -->
    verbs([vp(yes, related(Name, Object))], NP, Env, Known0, Known).
tail(that(VPs), NP, Env, Known0, Known) --> verbs(VPs, NP, Env, Known0, Known).
tail(such(Clauses), _, Env, Known0, Known) --> clauses(Clauses, Env, Known0, Known).

feature(X, _, type(Type)) --> [type(X, Type)].
feature(X, Env, property(Said, Word)) -->
    (   { Said == colour, adjective(Env, Word, Value, Attribute) }
    ->  [property(X, Value, Attribute)]
    ;   [property(X, Word, Said)]
    ).

%   Where the scenes have "large" and no "big", the one stands for the other.
adjective(Env, Word, Value, Attribute) :-
    (   Value = Word
    ;   member(Alike, [[large, big], [small, little]]),
        select(Word, Alike, [Value]),
        Env = env(_, _, _, Options),
        \+ memberchk(name(Word), Options)
    ),
    attribute(Env, adjective, Value, Attribute).

%   In the scenes, Word is a value of Attribute alone.
attribute(env(_, _, _, Options), Kind, Word, Attribute) :-
    Entry =.. [Kind, Word, Attribute],
    memberchk(Entry, Options).

has_attribute(Env, Word) :-
    adjective(Env, Word, _, _).

apart(X, Item) -->
    ( { Item = entity(Y, _, _, _) } -> [Y \= X] ; [] ).

other_than(X, Env, Known, NP) -->
    { referent(NP, Env, Known, Y) },
    [X \= Y].

verbs([], _, _, Known, Known) --> [].
verbs([Item|VPs], Subject, Env, Known0, Known) -->
    { bare_item(Item, vp(Polarity, Said)),
      % What "the" would introduce under "not" is meant to be there all the same.
      (   Said = related(Name, Object),
          ( Polarity == yes ; Name == contain )
      ->  Subject = np(ref(X, _, _), _),
          unemphatic(Polarity, Object, Plain),
          introducing(Plain, X, Env, NP, Known0, Known1),
          Predicate = related(Name, NP)
      ;   Said = chain(Timing, [step(State, Object)|Steps]),
          Polarity == yes
      ->  Subject = np(ref(X, _, _), _),
          introducing(Object, X, Env, NP, Known0, Known1),
          Predicate = chain(Timing, [step(State, NP)|Steps])
      ;   Predicate-Known1 = Said-Known0
      )
    },
    (   { Polarity == yes }
    ->  predicate(Predicate, Subject, Env, Known1, Known2)
    ;   denied(predicate(Predicate, Subject, Env), Known1, Known2)
    ),
    verbs(VPs, Subject, Env, Known2, Known).

predicate(related(_, among(VPs)), np(Ref, _), Env, Known0, Known) -->
    !,
    clauses([says(np(Ref, again), VPs)], Env, Known0, Known).
predicate(all(VPs), Subject, Env, Known0, Known) -->
    verbs(VPs, Subject, Env, Known0, Known).
predicate(any(VPs), Subject, Env, Known0, Known) -->
    { foldl(verb_branch(Subject, Env), VPs, Bodies, Known0, Known) },
    [or(Bodies)].
predicate(kind(Type), Subject, Env, Known0, Known) -->
    predicate(has(type(Type)), Subject, Env, Known0, Known).
predicate(has(Said), Subject, Env, Known, Known) -->
    { Subject = np(ref(X, _, _), _), said_feature(Said, Feature) },
    (   { \+ is_scene(X, Env) }
    ->  feature(X, Env, Feature)
    ;   { Feature = property(Attribute, Value) }
    ->  [quality(X, Value, Attribute)]
    ;   { refuse(Subject, described_scene) }
    ).
predicate(adjective(Word), Subject, Env, Known, Known) -->
    { Subject = np(ref(X, _, _), _) },
    (   { \+ is_scene(X, Env) }
    ->  feature(X, Env, property(colour, Word))
    ;   {   attribute(Env, quality, Word, Attribute), Value = Word
        ;   quality_meant(Word, Value, Attribute)
        }
    ->  [quality(X, Value, Attribute)]
    ;   { include(other_entity(X), Known, Parts), refuse(Subject, no_quality(Word, Parts)) }
    ).
predicate(share(Op, N, Type), Subject, Env, Known0, Known) -->
    { Subject = np(ref(X, _, _), _),
      ( is_scene(X, Env) -> true ; refuse(Subject, quality_of_part) ) },
    clause(share(yes, Op, N, named(Type)), Env, Known0, Known).
predicate(background(Word), Subject, env(X, _, _, _), Known, Known) -->
    { Subject = np(ref(Y, _, _), _),
      member(entity(Z, _, [_|_], _), Known),
      Z == Y
    ->  refuse(Subject, quality_of_part)
    ;   true
    },
    { background_meant(Word, Value), background_attribute(Value, Attribute) },
    [quality(X, Value, Attribute)].
predicate(measure(Name, Op, N), np(ref(X, _, _), _), _, Known, Known) -->
    [measure(X, Name, Op, N)].
predicate(covers(Op, N), Subject, Env, Known0, Known) -->
    predicate(spans(share, Op, N), Subject, Env, Known0, Known).
predicate(spans(Name, Op, N), Subject, Env, Known, Known) -->
    { Subject = np(ref(X, _, _), _), ( is_scene(X, Env) -> placed(Env, Subject) ; true ) },
    [measure(X, Name, Op, N)].
predicate(away(Op, N, NP), Subject, Env, Known0, Known) -->
    { Subject = np(ref(X, _, _), _), placed(Env, Subject), placed(Env, NP) },
    with(NP, Env, Y, literals([measure(X, Y, distance, Op, N)]), Known0, Known).
predicate(distinct(NP), np(ref(X, _, _), _), Env, Known0, Known) -->
    with(NP, Env, Y, literals([X \= Y]), Known0, Known).
predicate(related(Name, NP), Subject, Env, Known0, Known) -->
    { Subject = np(ref(X, _, _), _),
      ( Name == contain -> true ; placed(Env, Subject) ),
      % "A cat in the image" asks nothing more of the cat.
      ( Name == converse(contain) -> true ; placed(Env, NP) ),
      ( Name = converse(Own) -> Literal = relation(Y, X, Own) ; Literal = relation(X, Y, Name) )
    },
    with(NP, Env, Y, literals([Literal]), Known0, Known).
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
            \+ existential(Determiner)
        ->  exclude(==(chain(Time)), Known1, Known)
        ;   Known = Known1
        }
    ).

ordered(sometime, _, _, _, _, []).
ordered(later, Time, Subject, _, Known, [Earlier < Time]) :-
    ( memberchk(chain(Earlier), Known) -> true ; refuse(Subject, nothing_earlier) ).
ordered(within(Seconds), Time, Subject, Env, Known,
        [Earlier < Time, within(Earlier, Time, Seconds)]) :-
    ordered(later, Time, Subject, Env, Known, [Earlier < Time]).
ordered(at(time(_, Label)), Time, _, env(_, Times, _, _), _, []) :-
    memberchk(Label-Time, Times).

chain(First, Steps, Time, Order, Subject, Y, Env, Known, Known) -->
    { Subject = np(ref(X, _, _), _),
      maplist(step_state(Subject, Y, Env, Known), Steps, States)
    },
    literals([relation(X, Y, chain([First|States], Time))|Order], _, _).

step_state(Subject, Y, Env, Known, step(State, Object), State) :-
    (   Object == it
    ->  true
    ;   ( Object == alone -> NP = Subject ; NP = Object, referent(NP, Env, Known, _) ),
        NP = np(ref(Z, _, _), _),
        ( Z == Y -> true ; refuse(NP, broken_chain) )
    ).

%   "Not a single wheel" is no wheel.
unemphatic(Polarity, NP, Plain) :-
    (   Polarity == no, NP = np(Ref, new(single, Other, Description, Than, Tail))
    ->  Plain = np(Ref, new(a, Other, Description, Than, Tail))
    ;   Plain = NP
    ).

verb_branch(Subject, Env, VP, Body, Known0, Known) :-
    enclosed(verbs([VP], Subject, Env), Body, Known0, Known).

%   Note, in an open list, a phrase that must be a part and not the scene.
placed(env(_, _, Placed, _), NP) :-
    add_last(Placed, NP).

add_last(List, Item) :-
    ( var(List) -> List = [Item|_] ; List = [_|Rest], add_last(Rest, Item) ).

close_list(List) :-
    ( var(List) -> List = [] ; List = [_|Rest], close_list(Rest) ).
