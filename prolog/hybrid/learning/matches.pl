:- module(hybrid_learning_matches, [body_cycles/2, body_matches/4, body_scenes/3, body_pairs/4]).
:- encoding(utf8).
:- set_prolog_flag(optimise, true).

/** <module> Where a body of pattern.pl holds

Bindings are never listed. Sets of candidates are passed along the edges, which is
exact for a tree; a cycle is cut by trying each place in the scene for one variable.
*/

:- use_module(library(apply)).
:- use_module(library(lists)).
:- use_module(grid).
:- use_module(pattern).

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
