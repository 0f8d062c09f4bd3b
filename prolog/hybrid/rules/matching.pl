:- module(hybrid_matching, [rule_goal/4, indexed_scene/2]).
:- encoding(utf8).
:- set_prolog_flag(optimise, true).

/** <module> A rule's body as a Prolog goal

A body means the same in any order, so we choose the order. The candidates for
each variable are looked up once a scene. Then variables are bound one at a
time, each test runs as soon as it can, and groups of literals that share no
unbound variable are solved apart, so that one's failure never retries another.

Matching is still exponential in a rule's variables. The flag `hybrid_search_limit`
has the inferences that one rule may take in one scene before it is refused.
*/

:- use_module(library(apply)).
:- use_module(library(lists)).
:- use_module(library(pairs)).
:- use_module('../facts/measures').
:- use_module('../facts/ontology').
:- use_module(scopes, [nesting/3, is_nested/1]).

:- create_prolog_flag(hybrid_search_limit, 100_000_000, [keep(true)]).

%!  indexed_scene(+Scene, -Indexed) is det.
%
%   Indexed is Scene with its parts listed under each Attribute-Value.

indexed_scene(Scene, indexed(Scene, Index)) :-
    Scene = scene(_, _, Parts, _),
    attribute_parts(Parts, Pairs),
    keysort(Pairs, Sorted),
    group_pairs_by_key(Sorted, Index).

attribute_parts([], []).
attribute_parts([Part|Parts], Pairs) :-
    Part = part(_, _, Attributes),
    keyed(Attributes, Part, Pairs, Rest),
    attribute_parts(Parts, Rest).

keyed([], _, Pairs, Pairs).
keyed([Key|Keys], Part, [Key-Part|Pairs], Rest) :-
    keyed(Keys, Part, Pairs, Rest).

%!  rule_goal(+Rule, +Wanted:list(var), ?Indexed, -Goal) is det.
%
%   Once Indexed is bound, Goal succeeds for each way in which Rule's body holds
%   there. It binds part variables to part/3 terms. Ways that differ only in
%   variables outside Wanted may be given once. It raises hybrid_error(Text) where
%   the search is too long.

rule_goal(Rule, Wanted, Indexed, hybrid_matching:(Indexed = indexed(Scene, Index), Goal)) :-
    Rule = rule(Heads, Body0),
    (   scene_variable(Rule, Whole)
    ->  without_scene(Whole, Body0, Body)
    ;   term_variables(Heads, Defined),
        maplist(object_literal, Defined, Objects),
        append(Objects, Body0, Body)
    ),
    body_goal(Body, [], Wanted, indexed(Scene, Index), Search),
    % Counting inferences takes time, so a scene with at most a million bindings goes without.
    term_variables(Body, Variables),
    length(Variables, Exponent),
    Few is floor(1.0e6 ** (1.0 / max(1, Exponent))),
    Goal = ( Scene = scene(_, _, Parts, _),
             length(Parts, Count),
             ( Count =< Few -> Search ; limited(Search, Heads, Scene) )
           ).

:- meta_predicate limited(0, +, +).

%   call_with_inference_limit/3 starts afresh for each solution, so the total is checked too.
limited(Search, Heads, Scene) :-
    current_prolog_flag(hybrid_search_limit, Limit),
    statistics(inferences, Start),
    call_with_inference_limit(Search, Limit, Result),
    statistics(inferences, Now),
    (   Result \== inference_limit_exceeded,
        Now - Start =< Limit
    ->  true
    ;   too_long(Heads, Scene, Limit)
    ).

too_long([Head:_|_], scene(Id, _, Parts, _), Limit) :-
    functor(Head, _, Arity),
    arg(Arity, Head, Name),
    length(Parts, Count),
    format(string(Text),
           "~w: a rule for \"~w\" takes more than ~D steps to match among its ~D objects. \c
            Give the rule's objects types or colours, or split it with types or relations \c
            of your own.",
           [Id, Name, Limit, Count]),
    throw(hybrid_error(Text)).

object_literal(X, object(X)).

%   The scene contains every part, and is none of them. A test of the scene is whole(Test).
without_scene(Whole, Body0, Body) :-
    convlist(about_parts(Whole), Body0, Body).

about_parts(Whole, Literal0, Literal) :-
    (   nesting(Literal0, Form, Inners0)
    ->  maplist(inner_parts(Whole), Inners0, Inners),
        once(nesting(Literal, Form, Inners))
    ;   Literal0 = quality(_, Value, Attribute)
    ->  Literal = whole(quality(Value, Attribute))
    ;   Literal0 = measure(X, Measure, Op, N),
        X == Whole
    ->  Literal = whole(measure(Measure, Op, N))
    ;   term_variables(Literal0, Variables),
        among([Whole], Variables)
    ->  exclude(==(Whole), Variables, [Part]),
        Literal = object(Part)
    ;   Literal = Literal0
    ).

inner_parts(Whole, Counted-Body0, Counted-Body) :-
    without_scene(Whole, Body0, Body).

among(Some, Variables) :-
    member(X, Some),
    member(Y, Variables),
    X == Y,
    !.

in(Variables, X) :-
    among([X], Variables).

%   body_goal(+Body, +Outer, +Wanted, +Indexed, -Goal): Outer are bound already.
body_goal(Body, Outer, Wanted, Indexed, (Prepare, Search)) :-
    exclude(is_nested, Body, Plain),
    term_variables(Outer-Plain, Scope),
    foldl(part_variables, Plain, Mentioned, []),
    term_variables(Mentioned, Parts0),
    exclude(in(Outer), Parts0, Parts),
    partition(description(Parts), Body, Descriptions, Others),
    maplist(candidates_step(Descriptions, Indexed), Parts, Choices, Lookups),
    maplist(test_step(Scope, Indexed), Others, Tests, Sources),
    append(Lookups, Sources, Preparations),
    conjunction(Preparations, Prepare),
    append(Tests, Choices, Steps),
    search(Steps, Outer, Wanted, Search).

part_variables(relation(X, Y, _)) --> !, [X, Y].
part_variables(measure(X, Y, _, _, _)) --> !, [X, Y].
part_variables(whole(_)) --> !.
part_variables(_ < _) --> !.
part_variables(within(_, _, _)) --> !.
part_variables(X \= Y) --> !, [X, Y].
part_variables(Literal) --> { arg(1, Literal, X) }, [X].

description(Parts, Literal) :-
    described(Literal, X, _),
    in(Parts, X).

described(object(X), X, []).
described(type(X, Type), X, [type-Type]).
described(property(X, Value, Attribute), X, [Attribute-Value]).

%   A step is step(Needs, Binds, Goal).
candidates_step(Descriptions, Indexed, X, step([], [X], member(X, Candidates)), Lookup) :-
    findall(Key, (member(L, Descriptions), described(L, Y, [Key]), Y == X), Keys),
    partition(stated, Keys, Stated, Derived),
    Indexed = indexed(Scene, Index),
    (   Stated = [First|More]
    ->  Start = memberchk(First-All, Index)
    ;   More = [],
        Start = (Scene = scene(_, _, All, _))
    ),
    append(More, Derived, Rest),
    (   Rest == []
    ->  All = Candidates,
        Lookup = Start
    ;   Lookup = (Start, having(All, Rest, Scene, Candidates), Candidates \== [])
    ).

stated(Attribute-_) :-
    Attribute \== position.

having([], _, _, []).
having([Part|Parts], Keys, Scene, Fitting) :-
    (   has(Keys, Scene, Part)
    ->  Fitting = [Part|Rest]
    ;   Fitting = Rest
    ),
    having(Parts, Keys, Scene, Rest).

has([], _, _).
has([Key|Keys], Scene, Part) :-
    (   Key = position-Where
    ->  once(part_value(Scene, Part, position, Where))
    ;   Part = part(_, _, Attributes),
        memberchk(Key, Attributes)
    ),
    has(Keys, Scene, Part).

test_step(Scope, Indexed, Literal, step(Needs, Binds, Goal), Prepare) :-
    (   Literal = relation(X, Y, Name)
    ->  Indexed = indexed(Scene, _),
        Needs = [X, Y],
        term_variables(Name, Binds),
        Prepare = relation_source(Scene, Name, Source),
        Goal = related(Source, X, Y)
    ;   term_variables(Literal, Variables),
        include(in(Scope), Variables, Needs),
        Binds = [],
        Prepare = true,
        test_goal(Literal, Needs, Indexed, Goal)
    ).

test_goal(X \= Y, _, _, X \== Y).
test_goal(Earlier < Later, _, _, Earlier < Later).
test_goal(within(From, To, Seconds), _, indexed(Scene, _),
          (frame_rate(Scene, Rate), To - From =< (Seconds + 1.0e-5) * Rate)).
test_goal(\+ Body, Outer, Indexed, Goal) :-
    denial(Outer, Indexed, Body, Goal).
test_goal(count(X, Body, Op, N), Outer, Indexed, (counted(X, Goal, Count), Compare)) :-
    body_goal([object(X)|Body], Outer, [X], Indexed, Goal),
    Compare =.. [Op, Count, N].
test_goal(more(X, Many, Y, Few), Outer, Indexed,
          (counted(X, Goal, More), counted(Y, Other, Fewer), More > Fewer)) :-
    body_goal([object(X)|Many], Outer, [X], Indexed, Goal),
    body_goal([object(Y)|Few], Outer, [Y], Indexed, Other).
test_goal(in_line(X, Body, N), Outer, Indexed,
          (findall(X, Goal, All), sort(All, Parts), most_in_line(Parts, Count), Count >= N)) :-
    body_goal([object(X)|Body], Outer, [X], Indexed, Goal).
test_goal(or(Bodies), Outer, Indexed, \+ Neither) :-
    maplist(denial(Outer, Indexed), Bodies, Goals),
    conjunction(Goals, Neither).
test_goal(whole(quality(Value, Attribute)), _, indexed(Scene, _),
          once(scene_quality(Scene, Attribute, Value))).
test_goal(whole(measure(Measure, Op, N)), _, indexed(Scene, _),
          (scene_measure(Scene, Measure, Number), Compare)) :-
    Compare =.. [Op, Number, N].
test_goal(measure(X, Measure, Op, N), _, indexed(Scene, _),
          (part_measure(Scene, X, Measure, Number), Compare)) :-
    Compare =.. [Op, Number, N].
test_goal(measure(X, Y, Measure, Op, N), _, indexed(Scene, _),
          (pair_measure(Scene, X, Y, Measure, Number), Compare)) :-
    Compare =.. [Op, Number, N].
test_goal(Literal, _, indexed(Scene, _), has(Keys, Scene, X)) :-
    described(Literal, X, Keys).

denial(Outer, Indexed, Body, \+ Goal) :-
    body_goal(Body, Outer, [], Indexed, Goal).

frame_rate(Scene, Rate) :-
    (   scene_measure(Scene, fps, Rate)
    ->  true
    ;   arg(1, Scene, Id),
        format(string(Text),
               "~w: \"within\" needs the frame rate. Give --fps, or an fps column in videos.csv.",
               [Id]),
        throw(hybrid_error(Text))
    ).

:- meta_predicate counted(?, 0, -).

counted(Part, Goal, Count) :-
    findall(I, (Goal, Part = part(I, _, _)), Indexes),
    sort(Indexes, Distinct),
    length(Distinct, Count).

%   search(+Steps, +Bound, +Wanted, -Goal)
search(Steps, Bound, Wanted, Goal) :-
    groups(Steps, Bound, Groups),
    maplist(group_goal(Bound, Wanted), Groups, Ranked),
    keysort(Ranked, Sorted),
    pairs_values(Sorted, Goals),
    conjunction(Goals, Goal).

%   Tests come first, then groups that need one solution, then those to enumerate.
group_goal(Bound, Wanted, Free-Steps, Rank-Goal) :-
    next_step(Steps, Bound, Wanted, step(_, Binds, First), Rest),
    append(Binds, Bound, Bound1),
    search(Rest, Bound1, Wanted, Then),
    (   Free == []
    ->  Rank-Goal = 0-First
    ;   among(Wanted, Free)
    ->  Rank-Goal = 2-(First, Then)
    ;   Rank-Goal = 1-(First, Then -> true)
    ).

next_step(Steps, Bound, Wanted, Step, Rest) :-
    map_list_to_pairs(step_rank(Steps, Bound, Wanted), Steps, Ranked),
    keysort(Ranked, [_-Step|Others]),
    pairs_values(Others, Rest).

%   Best is a step that can run on bound parts, then the variable that most tests wait for.
%   Wanted variables go before the others, for which one solution is then enough.
step_rank(Steps, Bound, Wanted, step(Needs, Binds, _), Rank) :-
    (   \+ maplist(in(Bound), Needs)
    ->  Rank = 3-0
    ;   Needs \== []
    ->  Rank = 0-0
    ;   foldl(waiting(Binds, Bound), Steps, 0, Weight),
        ( among(Wanted, Binds) -> Rank = 1-Weight ; Rank = 2-Weight )
    ).

waiting(Binds, Bound, step(Needs, _, _), Weight0, Weight) :-
    (   \+ among(Binds, Needs)
    ->  Weight = Weight0
    ;   among(Bound, Needs)
    ->  Weight is Weight0 - 100
    ;   Weight is Weight0 - 1
    ).

%   groups(+Steps, +Bound, -Groups): each group is its free variables and its steps.
groups([], _, []).
groups([Step|Steps], Bound, [Free-[Step|Members]|Groups]) :-
    free_variables(Bound, Step, Free0),
    grow(Steps, Bound, Free0, Free, Members, Rest),
    groups(Rest, Bound, Groups).

grow(Steps, Bound, Free0, Free, Members, Rest) :-
    partition(touches(Free0), Steps, Near, Far),
    (   Near == []
    ->  Free = Free0, Members = [], Rest = Far
    ;   maplist(free_variables(Bound), Near, More),
        term_variables(Free0-More, Free1),
        append(Near, Members1, Members),
        grow(Far, Bound, Free1, Free, Members1, Rest)
    ).

touches(Free, step(Needs, Binds, _)) :-
    (   among(Free, Needs)
    ->  true
    ;   among(Free, Binds)
    ).

free_variables(Bound, step(Needs, Binds, _), Free) :-
    term_variables(Needs-Binds, Variables),
    exclude(in(Bound), Variables, Free).

conjunction([], true).
conjunction([Goal|Goals], (Goal, Rest)) :-
    conjunction(Goals, Rest).
