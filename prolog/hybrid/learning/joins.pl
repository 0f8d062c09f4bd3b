:- module(hybrid_learning_joins, [joins//6, tallies//4]).
:- encoding(utf8).
:- set_prolog_flag(optimise, true).

/** <module> Moves that depend on the rule so far

These are moves on the scene, as in moves.pl. They relate two variables that the
rule already has, keep all of them apart, or count one of them.
*/

:- use_module(library(apply)).
:- use_module(library(lists)).
:- use_module(library(pairs)).
:- use_module(grid).
:- use_module(matches).
:- use_module(moves).
:- use_module(pattern).

%!  joins(+Grid, +Links, +Reach, +Thorough:boolean, +Body, +Matches)// is det.
%
%   The moves that relate Body's variables. They take a match of Body for each place
%   in a scene, so most rules get them only when Thorough. In crowded scenes only
%   variables that are related already get a second relation, which makes no cycle.

joins(Grid, Links, Reach, Thorough, Body, Matches) -->
    { pairs_keys(Matches, Variables),
      length(Variables, Count),
      grid_width(Grid, Width)
    },
    (   { Count < 2 }
    ->  []
    ;   { Width > 40 }
    ->  (   { Thorough == true }
        ->  foldl(alongside(Grid, Links, Body, Matches), Body)
        ;   []
        )
    ;   { (   Thorough == true
          ->  true
          ;   Reach == rich,
              Width =< 12,
              Count =< 4
          ),
          body_cycles(Body, Cuts),
          ( Cuts == 0 ; Width =< 12 )
        }
    ->  from_each(Variables, Grid, Links, Body),
        all_apart(Grid, Links, Body, Variables)
    ;   []
    ).

affordable(Grid, Body) :-
    body_cycles(Body, Cuts),
    grid_width(Grid, Width),
    Width ** Cuts =< 256,
    Cuts =< 2.

alongside(Grid, Links, Body, Matches, Condition) -->
    (   { Condition = edge(V, W, _) }
    ->  { memberchk(V-Subjects, Matches),
          memberchk(W-Objects, Matches),
          spread(Grid, Subjects, Spread),
          maplist(among(Objects), Spread, Loose),
          foldl(through(V, W), Body, Loose, Columns)
        },
        foldl(join(Grid, V, W, Columns), Links)
    ;   []
    ).

among(Objects, Column0, Column) :-
    Column is Column0 /\ Objects.

through(V, W, Condition, Columns0, Columns) :-
    (   (   Condition = edge(V, W, link(_, _, Related, _))
        ;   Condition = edge(W, V, link(_, _, _, Related))
        )
    ->  meet(Columns0, Related, Columns)
    ;   Columns = Columns0
    ).

from_each([_], _, _, _) --> !.
from_each([V|Later], Grid, Links, Body) -->
    { body_pairs(Grid, Body, V, Pairs) },
    foldl(between_two(Grid, Links, Body, V, Pairs), Later),
    from_each(Later, Grid, Links, Body).

between_two(Grid, Links, Body, V, Pairs, W) -->
    (   { Links = [Link|_],
          affordable(Grid, [edge(V, W, Link)|Body])
        }
    ->  { memberchk(W-Columns, Pairs) },
        foldl(join(Grid, V, W, Columns), Links)
    ;   []
    ).

join(Grid, V, W, Columns, Link) -->
    { Link = link(_, _, From, To) },
    edge_move(Grid, Columns, From, edge(V, W, Link)),
    (   { From == To }
    ->  []
    ;   edge_move(Grid, Columns, To, edge(W, V, Link))
    ).

edge_move(Grid, Columns, Related, Edge) -->
    { Edge = edge(_, _, link(Cost, _, _, _)),
      overlap(Columns, Related, Objects),
      scenes_with(Grid, Objects, Scenes)
    },
    [move(Cost, Scenes, condition(Edge))].

%   No single inequality may matter until the others are there too.
all_apart(Grid, Links, Body, Variables) -->
    (   { memberchk(link(_, [distinct(parts)], Columns, _), Links),
          findall(V-W, loose_pair(Body, Variables, V, W), Loose),
          Loose = [_, _|_],
          length(Loose, Count),
          Cost = 2.0,
          Each is Cost / Count,
          maplist(apart(link(Each, [distinct(parts)], Columns, Columns)), Loose, Edges),
          append(Body, Edges, Longer),
          affordable(Grid, Longer)
        }
    ->  { body_scenes(Grid, Longer, Scenes) },
        [move(Cost, Scenes, conditions(Edges))]
    ;   []
    ).

loose_pair(Body, Variables, V, W) :-
    append(_, [V|Later], Variables),
    member(W, Later),
    \+ memberchk(edge(V, W, _), Body),
    \+ memberchk(edge(W, V, _), Body),
    \+ ( member(has(V, test(_, Some, _)), Body),
         member(has(W, test(_, Others, _)), Body),
         Some /\ Others =:= 0
       ).

apart(Link, V-W, edge(V, W, Link)).

%!  tallies(+Grid, +Language, +Body, +Matches)// is det.
%
%   The moves that put a count of one of Body's variables in Body's place.

tallies(Grid, Language, Body, Matches) -->
    (   { Body = [_, _|_], connected(Body, Matches) }
    ->  { price(exception, Nested),
          phrase(foldl(count_moves(Grid, Language, Body, Nested), Matches), Moves),
          body_cost(Body, Inner)
        },
        foldl(instead(Inner), Moves)
    ;   []
    ).

%   A count of one thing while an unrelated one is present would read as a riddle.
connected(Body, Matches) :-
    \+ memberchk(whole(_, _, _), Body),
    body_cycles(Body, 0),
    findall(Pair, (member(edge(V, W, _), Body), sort([V, W], Pair)), Pairs),
    sort(Pairs, Edges),
    same_length([_|Edges], Matches).

%   The moves only refine Body where they need it to hold.
instead(Inner, move(Own, Scenes, condition(whole(_, _, Count)))) -->
    (   { arg(3, Count, =<) }
    ->  []
    ;   { Cost is Inner + Own },
        [move(Own, Scenes, instead(whole(Cost, Scenes, Count)))]
    ).
