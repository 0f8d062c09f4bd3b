:- module(hybrid_learning_generalisation, [generalisations/3]).
:- encoding(utf8).
:- set_prolog_flag(optimise, true).

/** <module> Every way to make one rule more general

It is the converse of refinement.pl.
*/

:- use_module(library(apply)).
:- use_module(library(lists)).
:- use_module(counts).
:- use_module(pattern).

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
