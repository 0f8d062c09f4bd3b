:- module(hybrid_learning_pattern,
          [ price/2,
            body_cost/2,
            body_size/2,
            condition_size/2,
            body_variables/2,
            body_cycles/2,
            body_matches/4,
            body_scenes/3,
            body_pairs/4,
            counted/6,
            count_cost/3,
            count_cover/5,
            generalisations/3,
            in_language/2
          ]).
:- encoding(utf8).
:- set_prolog_flag(optimise, true).

/** <module> A rule's body while it is being learned

A body is a list of conditions. Variables are numbers, and each condition carries
its cost in nats and the set that it holds for, so nothing is ever proved:

  - has(V, test(Cost, Objects, Form)): V is one of Objects.
  - edge(V, W, link(Cost, Names, From, To)): V stands in each of Names to W. From
    holds the relation's columns, and To its converse's.
  - whole(Cost, Scenes, Form): the scene is one of Scenes. In the form count(V, Body,
    Op, N), Body has variables of its own. "There is none" is a count of at most zero.

Bindings are never listed. Sets of candidates are passed along the edges, which is
exact for a tree; a cycle is cut by trying each place in the scene for one variable.
*/

:- use_module(library(apply)).
:- use_module(library(lists)).
:- use_module(grid).

%!  price(?Item, ?Nats) is nondet.
%
%   What a rule's parts cost, beyond naming a value or relation. A part must save
%   as much in describing the labels, so these also rank rules that fit alike. A
%   relation outside the paper's is `unusual`. An `exception` is a denial or count
%   of more than one described object, which is hard to read and quick to overfit.
%   To count `anything` costs about two names, so that a thing is named where it can be.
%   A `quality` costs more than a thing, and a `number` more than either.

price(rule, 2.0).
price(variable, 0.3).
price(negation, 0.4).
price(count, 1.0).
price(unusual, 1.5).
price(relation, 2.0).
price(exception, 3.0).
price(anything, 4.5).
price(quality, 0.8).
price(number, 4.0).
price(majority, 2.5).
price(line, 4.5).

%!  body_cost(+Body, -Cost) is det.

body_cost(Body, Cost) :-
    body_variables(Body, Variables),
    length(Variables, Count),
    price(variable, Each),
    Start is Count * Each,
    foldl(add_cost, Body, Start, Cost).

add_cost(has(_, test(Own, _, _)), Cost0, Cost) :- Cost is Cost0 + Own.
add_cost(edge(_, _, link(Own, _, _, _)), Cost0, Cost) :- Cost is Cost0 + Own.
add_cost(whole(Own, _, _), Cost0, Cost) :- Cost is Cost0 + Own.

%!  body_size(+Body, -Size:integer) is det.
%!  condition_size(+Condition, -Size:integer) is det.
%
%   Size is the number of conditions that a reader meets in Body.

body_size(Body, Size) :-
    maplist(condition_size, Body, Sizes),
    sum_list(Sizes, Size).

condition_size(whole(_, _, count(_, [First, Second|Inner], _, _)), Size) :-
    !,
    body_size([First, Second|Inner], Size).
condition_size(has(_, test(_, _, related(_, _, _, Tests))), Size) :-
    !,
    length([_|Tests], Size).
condition_size(whole(_, _, more(_, _)), 2) :- !.
condition_size(_, 1).

%!  body_variables(+Body, -Variables:ordset) is det.

body_variables(Body, Variables) :-
    mentioned(Body, All),
    sort(All, Variables).

mentioned([], []).
mentioned([Condition|Body], Variables) :-
    mentions(Condition, Variables, Rest),
    mentioned(Body, Rest).

mentions(has(V, _), [V|Rest], Rest).
mentions(edge(V, W, _), [V, W|Rest], Rest).
mentions(whole(_, _, _), Rest, Rest).

%!  body_cycles(+Body, -Cuts:integer) is det.
%
%   Cuts variables must be fixed to match Body. Each multiplies the work by the
%   number of objects in a scene.

body_cycles(Body, Cuts) :-
    findall(arc(A, B, [], []), (member(edge(V, W, _), Body), sort([V, W], [A, B])), All),
    sort(All, Arcs),
    cuts(Arcs, Cuts).

cuts([], 0) :- !.
cuts(Arcs, Cuts) :-
    (   leaf(Arcs, _, Rest)
    ->  cuts(Rest, Cuts)
    ;   busiest(Arcs, V),
        arcs_from(Arcs, V, _, Rest),
        cuts(Rest, Fewer),
        Cuts is Fewer + 1
    ).

%!  body_matches(+Grid, +Body, -Scenes, -Matches:list(pair)) is det.
%
%   Body holds in Scenes. Matches has V-Objects for each variable, in order: the
%   objects that V takes in some match of the whole body.

body_matches(Grid, Body, Scenes, Matches) :-
    network(Grid, Body, Allowed, Domains, Arcs),
    solve(Arcs, Domains, Grid, Matches),
    (   Matches = [_-Objects|_]
    ->  scenes_with(Grid, Objects, Scenes)
    ;   Scenes = Allowed
    ).

%!  body_scenes(+Grid, +Body, -Scenes) is det.
%
%   As body_matches/4, in half the time: candidates pass along each edge just one way.

body_scenes(Grid, Body, Scenes) :-
    grid_scenes(Grid, All),
    grid_objects(Grid, Objects),
    foldl(allow, Body, All, Allowed),
    domains(Body, Objects, Domains0, Arcs0),
    pruned(Arcs0, Domains0, Grid, Arcs, Domains),
    (   Arcs == []
    ->  Matches = Domains
    ;   solve(Arcs, Domains, Grid, Matches)
    ),
    foldl(inhabited(Grid), Matches, Allowed, Scenes).

pruned(Arcs0, Domains0, Grid, Arcs, Domains) :-
    (   leaf(Arcs0, Leaf, Rest)
    ->  folded(Leaf, Grid, Domains0, _, Domains1),
        pruned(Rest, Domains1, Grid, Arcs, Domains)
    ;   Arcs-Domains = Arcs0-Domains0
    ).

%   The leaf's variable, whose candidates are Own, goes into its neighbour's.
folded(arc(V, W, From, _), Grid, Domains0, Own, Domains) :-
    selectchk(V-Own, Domains0, Domains1),
    reach(Grid, From, Own, Supported),
    restrict(Domains1, W, Supported, Domains).

%!  body_pairs(+Grid, +Body, +V, -Pairs:list(pair)) is det.
%
%   Pairs has W-Columns for each variable: how V is related to W by Body's matches.

body_pairs(Grid, Body, V, Pairs) :-
    network(Grid, Body, _, Domains, Arcs),
    each_place(V, Arcs, Domains, Grid, Places),
    maplist(pair_columns(Places), Domains, Pairs).

pair_columns(Places, W-_, W-Columns) :-
    maplist(objects_at(W), Places, Columns).

objects_at(W, Matches, Objects) :-
    memberchk(W-Objects, Matches).

network(Grid, Body, Allowed, Domains, Arcs) :-
    grid_scenes(Grid, Scenes),
    foldl(allow, Body, Scenes, Allowed),
    (   Allowed == Scenes
    ->  grid_objects(Grid, Objects)
    ;   objects_of(Grid, Allowed, Objects)
    ),
    domains(Body, Objects, Domains, Arcs).

domains(Body, Objects, Domains, Arcs) :-
    body_variables(Body, Variables),
    maplist(domain(Body, Objects), Variables, Domains),
    foldl(add_arc, Body, [], Arcs).

allow(Condition, Scenes0, Scenes) :-
    (   Condition = whole(_, Own, _)
    ->  Scenes is Scenes0 /\ Own
    ;   Scenes = Scenes0
    ).

domain([], Objects, V, V-Objects).
domain([Condition|Body], Objects0, V, Domain) :-
    (   Condition = has(V, test(_, Own, _))
    ->  Objects is Objects0 /\ Own
    ;   Objects = Objects0
    ),
    domain(Body, Objects, V, Domain).

add_arc(Condition, Arcs0, Arcs) :-
    (   Condition = edge(V, W, link(_, _, From, To))
    ->  (   select(Arc, Arcs0, Rest),
            either_way(Arc, arc(V, W, From0, To0))
        ->  meet(From0, From, From1),
            meet(To0, To, To1),
            Arcs = [arc(V, W, From1, To1)|Rest]
        ;   Arcs = [arc(V, W, From, To)|Arcs0]
        )
    ;   Arcs = Arcs0
    ).

either_way(Arc, Arc).
either_way(arc(V, W, From, To), arc(W, V, To, From)).

solve(_, Domains, _, Matches) :-
    memberchk(_-0, Domains),
    !,
    maplist(within(0), Domains, Matches).
solve([], Domains, Grid, Matches) :-
    !,
    (   Domains = [_, _|_]
    ->  foldl(inhabited(Grid), Domains, -1, Scenes),
        objects_of(Grid, Scenes, Objects),
        maplist(within(Objects), Domains, Matches)
    ;   Matches = Domains
    ).
solve(Arcs, Domains0, Grid, Matches) :-
    leaf(Arcs, arc(V, W, From, To), Rest),
    !,
    folded(arc(V, W, From, To), Grid, Domains0, Own, Domains),
    solve(Rest, Domains, Grid, Others),
    memberchk(W-Partners, Others),
    reach(Grid, To, Partners, Back),
    Objects is Own /\ Back,
    keysort([V-Objects|Others], Matches).
solve(Arcs, Domains, Grid, Matches) :-
    busiest(Arcs, V),
    each_place(V, Arcs, Domains, Grid, [First|Places]),
    foldl(maplist(either), Places, First, Matches).

inhabited(Grid, _-Objects, Scenes0, Scenes) :-
    scenes_with(Grid, Objects, Own),
    Scenes is Scenes0 /\ Own.

within(Allowed, V-Objects0, V-Objects) :-
    Objects is Objects0 /\ Allowed.

either(V-A, V-B, V-Objects) :-
    Objects is A \/ B.

restrict([W-Objects0|Domains0], V, Allowed, [W-Objects|Domains]) :-
    (   W == V
    ->  Objects is Objects0 /\ Allowed,
        Domains = Domains0
    ;   Objects = Objects0,
        restrict(Domains0, V, Allowed, Domains)
    ).

leaf(Arcs, Leaf, Rest) :-
    select(Arc, Arcs, Rest),
    either_way(Arc, Leaf),
    arg(1, Leaf, V),
    \+ memberchk(arc(V, _, _, _), Rest),
    \+ memberchk(arc(_, V, _, _), Rest),
    !.

busiest(Arcs, V) :-
    findall(End, (member(arc(A, B, _, _), Arcs), member(End, [A, B])), Ends),
    msort(Ends, Sorted),
    clumped(Sorted, Degrees),
    sort(2, @>=, Degrees, [V-_|_]).

arcs_from([], _, [], []).
arcs_from([Arc|Arcs], V, Own, Others) :-
    (   either_way(Arc, arc(V, W, From, _))
    ->  Own = [W-From|Own1],
        arcs_from(Arcs, V, Own1, Others)
    ;   Others = [Arc|Others1],
        arcs_from(Arcs, V, Own, Others1)
    ).

%   The matches with V at each place in its scene.
each_place(V, Arcs, Domains, Grid, Places) :-
    arcs_from(Arcs, V, Own, Others),
    grid_slots(Grid, Slots),
    places(Slots, V, Own, Others, Domains, Grid, Places).

places([], _, _, _, _, _, []).
places([slot(_, Slot, _)|Slots], V, Own, Others, Domains0, Grid, [Matches|Places]) :-
    restrict(Domains0, V, Slot, Domains1),
    foldl(next_column, Own, Later, Domains1, Domains),
    solve(Others, Domains, Grid, Matches),
    places(Slots, V, Later, Others, Domains0, Grid, Places).

next_column(W-[Column|Columns], W-Columns, Domains0, Domains) :-
    restrict(Domains0, W, Column, Domains).

%!  counted(+Grid, +V, +Body, +Op, +N, -Condition) is det.
%
%   Condition compares N with the number of objects that V takes in Body.

counted(Grid, V, Body, Op, N, whole(Cost, Scenes, count(V, Body, Op, N))) :-
    body_matches(Grid, Body, _, Matches),
    (   memberchk(V-Objects, Matches)
    ->  true
    ;   grid_objects(Grid, Objects)
    ),
    at_least(Grid, Objects, Levels),
    count_cover(Op, N, Levels, Grid, Scenes),
    body_cost(Body, Inner),
    count_cost(Op, N, Own),
    (   Body == []
    ->  price(anything, Unnamed),
        Cost is Unnamed + Own
    ;   maplist(described(V), Body)
    ->  Cost is Inner + Own
    ;   price(exception, Nested),
        Cost is Inner + Own + Nested
    ).

described(V, has(V, test(_, _, Form))) :-
    ( Form = value(_, _) ; Form = threshold(_, _, _, _) ),
    !.

%!  count_cost(+Op, +N, -Cost) is det.

count_cost(=<, 0, Cost) :-
    !,
    price(negation, Cost).
count_cost(Op, N, Cost) :-
    price(count, Count),
    memberchk(Op-Extra, [(>=)-0, (=:=)-0.8, (=<)-1.2]),
    Cost is Count + Extra + log(N) / 2.

%!  count_cover(+Op, +N, +Levels, +Grid, -Scenes) is det.
%
%   Scenes are those whose count, given as by at_least/3, compares with N.

count_cover(>=, N, Levels, _, Scenes) :-
    (   nth1(N, Levels, Scenes)
    ->  true
    ;   Scenes = 0
    ).
count_cover(=<, N, Levels, Grid, Scenes) :-
    Next is N + 1,
    count_cover(>=, Next, Levels, Grid, More),
    grid_scenes(Grid, All),
    Scenes is All xor More.
count_cover(=:=, N, Levels, Grid, Scenes) :-
    count_cover(>=, N, Levels, Grid, Enough),
    count_cover(=<, N, Levels, Grid, Few),
    Scenes is Enough /\ Few.

%!  generalisations(+Grid, +Body, -Bodies:list) is det.
%
%   Bodies are Body less one condition, at any depth, or less one variable.

generalisations(Grid, Body, Bodies) :-
    shorter(Body, [], Grid, Bodies, Smaller),
    body_variables(Body, Variables),
    maplist(without_variable(Body), Variables, Smaller).

shorter([], _, _) --> [].
shorter([Condition|After], Before, Grid) -->
    { append(Before, After, Rest) },
    [Rest],
    (   { Condition = whole(_, _, count(V, Inner, Op, N)),
          generalisations(Grid, Inner, Inners)
        }
    ->  foldl(recounted(Grid, V, Op, N, Rest), Inners)
    ;   []
    ),
    shorter(After, [Condition|Before], Grid).

recounted(Grid, V0, Op, N, Rest, Inner) -->
    (   { body_variables(Inner, Variables),
          (   ( Inner == [] ; memberchk(V0, Variables) )
          ->  V = V0
          ;   N == 0,
              Variables = [V|_]
          )
        }
    ->  { counted(Grid, V, Inner, Op, N, Condition) },
        [[Condition|Rest]]
    ;   []
    ).

without_variable(Body, V, Rest) :-
    exclude(about(V), Body, Rest).

about(V, Condition) :-
    mentions(Condition, Variables, []),
    memberchk(V, Variables).

%!  in_language(+Language, +Body) is semidet.
%
%   Body gives each of its objects a type, or Language, as in moves.pl, does not ask it to.

in_language(language(_, _, Untyped), Body) :-
    (   Untyped == true
    ->  true
    ;   all_typed(Body)
    ).

all_typed(Body) :-
    body_variables(Body, Variables),
    forall(member(V, Variables), memberchk(has(V, test(_, _, value(type, _))), Body)),
    forall(member(whole(_, _, count(_, Inner, _, _)), Body), (Inner \== [], all_typed(Inner))).
