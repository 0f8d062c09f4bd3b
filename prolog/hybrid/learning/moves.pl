:- module(hybrid_learning_moves,
          [ moves/8,
            word_moves/5,
            number_moves/5,
            relevant_moves/4,
            count_moves//5,
            move_conditions/4
          ]).
:- encoding(utf8).
:- set_prolog_flag(optimise, true).

/** <module> The steps by which a rule can grow

A move is move(Cost, Set, Step), worked out once for all rules. For a move on a
variable, Set holds the objects that pass it. For a move on the scene it holds
scenes. A step may add a new object, its relation and its description at once,
since none of the three need tell the classes apart alone.

A description is description(Cost, Objects, Tests), and an arrow is out(Link) or
in(Link): the link from the variable to the new object, or back.
*/

:- use_module(library(apply)).
:- use_module(library(lists)).
:- use_module(counts).
:- use_module(grid).
:- use_module(pattern).
:- use_module(vocabulary).

%!  moves(+Grid, +Tests, +Sizes, +Wholes, +Links, +Reach, +Language, -Moves) is det.
%
%   Moves is moves(Descriptions, OnVariable, OnScene, Links). With Reach `rich` and
%   not `plain`, moves can also deny or count what a variable is related to. Sizes are
%   tests too many to describe a neighbour with, and Wholes are conditions on the scene.
%   Language is language(Negation, Counts, Untyped), three Booleans.

moves(Grid, Tests, Sizes, Wholes, Links, Reach, Language,
      moves(Descriptions, OnVariable, OnScene, Links)) :-
    descriptions(Grid, Language, Tests, Descriptions),
    phrase(foldl(arrows, Links), Arrows),
    phrase(( foldl(test_moves(Grid, Reach, Language), Tests),
             foldl(test_moves(Grid, plain, Language), Sizes),
             foldl(neighbour_moves(Grid, Reach, Language, Arrows), Descriptions)
           ),
           OnVariable),
    phrase(( foldl(staged_moves(Grid, Reach, Language), Descriptions),
             foldl(size_moves(Grid, Language), Sizes),
             foldl(whole_move, Wholes)
           ),
           OnScene).

%   Counts of objects described in two ways are half of all moves, and are seldom meant.
staged_moves(Grid, Reach, Language, Description) -->
    (   { Reach == plain, Description = description(_, _, [_, _]) }
    ->  { Language = language(Negation, _, Untyped) },
        scene_moves(Grid, language(Negation, false, Untyped), Description)
    ;   scene_moves(Grid, Language, Description)
    ).

%!  word_moves(+Grid, +Tests, +Wholes, +Language, -Moves:list) is det.
%
%   Moves, on the scene, find or count what Tests describe, or add one of Wholes. They are
%   for rules that vote, where an exact count or a count of anything is fitted to noise.

word_moves(Grid, Tests, Wholes, Language, Moves) :-
    descriptions(Grid, Language, Tests, Any),
    exclude(undescribed, Any, Descriptions),
    phrase((foldl(scene_moves(Grid, Language), Descriptions), foldl(whole_move, Wholes)), All),
    exclude(exact_count, All, Moves).

undescribed(description(_, _, [])).

exact_count(move(_, _, condition(whole(_, _, count(_, _, =:=, _))))).

%!  number_moves(+Grid, +Values, +Tests, +Wholes, -Moves:list) is det.
%
%   Moves, on the scene, find an object that has one of the commonest Values and passes
%   one of Tests, or add one of Wholes.

number_moves(Grid, Values, Tests, Wholes, Moves) :-
    commonest(Values, Grid, 60, Common),
    phrase(foldl(measured(Tests), Common), Descriptions),
    phrase((foldl(object_move(Grid), Descriptions), foldl(whole_move, Wholes)), Moves).

measured(Tests, Value) -->
    foldl(double(Value), Tests).

size_moves(Grid, language(Negation, _, Untyped), Test) -->
    (   { Untyped == true }
    ->  { single(Test, Description) },
        scene_moves(Grid, language(Negation, false, true), Description)
    ;   []
    ).

whole_move(Whole) -->
    { Whole = whole(Cost, Scenes, _) },
    [move(Cost, Scenes, condition(Whole))].

object_move(Grid, description(Described, Objects, Tests)) -->
    { scenes_with(Grid, Objects, Scenes),
      price(variable, Variable),
      Cost is Variable + Described
    },
    [move(Cost, Scenes, object(Tests))].

descriptions(Grid, language(_, _, Untyped), Tests, Descriptions) :-
    grid_objects(Grid, Objects),
    maplist(single, Tests, Singles),
    exclude(positional, Tests, Stated),
    commonest(Stated, Grid, 60, Common),
    phrase(doubles(Common), All),
    commonest(All, Grid, 80, Doubles),
    append([description(0, Objects, [])|Singles], Doubles, Any),
    (   Untyped == true
    ->  Descriptions = Any
    ;   include(typed, Any, Descriptions)
    ).

typed(description(_, _, Tests)) :-
    memberchk(test(_, _, value(type, _)), Tests).

single(Test, description(Cost, Objects, [Test])) :-
    Test = test(Cost, Objects, _).

positional(test(_, _, value(position, _))).

doubles([]) --> [].
doubles([Test|Tests]) -->
    foldl(double(Test), Tests),
    doubles(Tests).

double(First, Second) -->
    { First = test(Cost1, Objects1, _),
      Second = test(Cost2, Objects2, _),
      Objects is Objects1 /\ Objects2
    },
    (   { Objects \== 0, Objects \== Objects1, Objects \== Objects2 }
    ->  { Cost is Cost1 + Cost2 },
        [description(Cost, Objects, [First, Second])]
    ;   []
    ).

arrows(Link) -->
    [out(Link)],
    (   { Link = link(_, _, Same, Same) }
    ->  []
    ;   [in(Link)]
    ).

test_moves(Grid, Reach, language(Negation, _, _), Test) -->
    { Test = test(Cost, Objects, Form) },
    [move(Cost, Objects, test(Test))],
    (   { Reach-Negation == rich-true }
    ->  denial(Grid, Cost, Objects, not(Form))
    ;   []
    ).

denial(Grid, Cost0, Objects0, Form) -->
    { grid_objects(Grid, All),
      Objects is All xor Objects0,
      price(negation, Negation),
      price(exception, Nested),
      Cost is Cost0 + Negation + Nested
    },
    [move(Cost, Objects, test(test(Cost, Objects, Form)))].

neighbour_moves(_, _, _, [], _) --> !.
neighbour_moves(Grid, Reach, Language, Arrows, Description) -->
    { arg(2, Description, Objects),
      spread(Grid, Objects, Spread)
    },
    foldl(neighbour_move(Reach, Language, Grid, Description, Spread), Arrows).

neighbour_move(Reach, language(Negation, Counts, _), Grid, Description, Spread, Arrow) -->
    { Description = description(Described, _, Tests),
      arrow_columns(Arrow, Related, Names, Columns),
      price(variable, Variable),
      Cost is Variable + Related + Described
    },
    (   { Tests = [_|_], Names = [First|_], comparison(First) }
    ->  []
    ;   { Reach == plain
        ; Tests = [_, _]
        ; Tests = [Test], positional(Test)
        ; Names = [threshold(_, _, _, _)]
        }
    ->  { overlap(Columns, Spread, One) },
        some_neighbour(One, Cost, Arrow, Description)
    ;   { overlaps(Columns, Spread, [One, Two, Three]) },
        some_neighbour(One, Cost, Arrow, Description),
        (   { Negation == true, One \== 0 }
        ->  denial(Grid, Cost, One, related(=<, 0, Arrow, Tests))
        ;   []
        ),
        (   { Counts == true }
        ->  neighbours(Two, 2, Cost, Arrow, Tests),
            neighbours(Three, 3, Cost, Arrow, Tests)
        ;   []
        )
    ).

comparison(same(_)).
comparison(different(_)).
comparison(threshold(_, _, _, _)).

%   The columns lead from the new object back to the variable.
arrow_columns(out(link(Cost, Names, _, To)), Cost, Names, To).
arrow_columns(in(link(Cost, Names, From, _)), Cost, Names, From).

some_neighbour(0, _, _, _) --> !.
some_neighbour(Objects, Cost, Arrow, description(_, _, Tests)) -->
    [move(Cost, Objects, neighbour(Arrow, Tests))].

neighbours(0, _, _, _, _) --> !.
neighbours(Objects, N, Cost0, Arrow, Tests) -->
    { count_cost(>=, N, Count),
      price(exception, Nested),
      Cost is Cost0 + Count + Nested
    },
    [move(Cost, Objects, test(test(Cost, Objects, related(>=, N, Arrow, Tests))))].

scene_moves(Grid, Language, Description) -->
    { Description = description(_, Objects, Tests),
      maplist(has(1), Tests, Body)
    },
    (   { Objects == 0 }
    ->  []
    ;   { Tests == [] }
    ->  { counted(Grid, 1, [], >=, 1, Any),
          price(anything, Cost)
        },
        whole_move(Any),
        count_moves(Grid, Language, Body, Cost, 1-Objects)
    ;   { body_cost(Body, Cost) },
        object_move(Grid, Description),
        count_moves(Grid, Language, Body, Cost, 1-Objects)
    ).

has(V, Test, has(V, Test)).

%!  count_moves(+Grid, +Language, +Body, +Cost, +Match:pair)// is det.
%
%   The moves on the scene that count Match, V-Objects, a variable of Body. A count
%   with an upper limit denies something, so it needs negation.

count_moves(Grid, language(Negation, Counts, _), Body, Cost, V-Objects) -->
    { (   Counts == true
      ->  at_least(Grid, Objects, Levels)
      ;   scenes_with(Grid, Objects, Some),
          Levels = [Some]
      ),
      grid_scenes(Grid, All)
    },
    levels(Levels, 1, All, Negation, counting(V, Body, Cost)).

levels([], _, _, _, _) --> [].
levels([Enough|Levels], N, All, Negation, Counting) -->
    (   { N > 1 }
    ->  count_move(Counting, >=, N, Enough)
    ;   []
    ),
    (   { Negation == true }
    ->  { Few is All xor Enough, Less is N - 1 },
        count_move(Counting, =<, Less, Few),
        (   { Levels = [More|_] }
        ->  { Exact is Enough xor More },
            count_move(Counting, =:=, N, Exact)
        ;   []
        )
    ;   []
    ),
    { Next is N + 1 },
    levels(Levels, Next, All, Negation, Counting).

count_move(_, _, _, 0) --> !.
count_move(counting(V, Body, Inner), Op, N, Scenes) -->
    { count_cost(Op, N, Own),
      Cost is Inner + Own
    },
    [move(Cost, Scenes, condition(whole(Cost, Scenes, count(V, Body, Op, N))))].

%!  relevant_moves(+Grid, +Positives, +Moves0, -Moves) is det.
%
%   Moves lacks the denials that a stricter one makes needless on Positives. The
%   search's bound cannot drop these, since they keep every positive.

relevant_moves(Grid, Positives, moves(Descriptions, OnVariable0, OnScene0, Links),
               moves(Descriptions, OnVariable, OnScene, Links)) :-
    grid_objects(Grid, All),
    Fewest is popcount(Positives) // 20,
    exclude(idle_denial(All, Positives, Fewest), OnVariable0, OnVariable),
    tight_limits(OnScene0, Positives, 0, OnScene).

%   What the positives hardly have is better denied of the whole scene.
idle_denial(All, Positives, Fewest, move(_, Objects, test(test(_, _, Form)))) :-
    (   Form = not(_)
    ->  true
    ;   Form = related(=<, _, _, _)
    ),
    popcount(((All xor Objects) + All) /\ Positives) =< Fewest.

tight_limits([], _, _, []).
tight_limits([Move|Moves], Positives, Previous, Tight) :-
    (   Move = move(_, Scenes, condition(whole(_, _, count(_, _, =<, N))))
    ->  P is popcount(Scenes /\ Positives),
        (   N > 0, P == Previous
        ->  Tight = Rest
        ;   Tight = [Move|Rest]
        )
    ;   P = Previous,
        Tight = [Move|Rest]
    ),
    tight_limits(Moves, Positives, P, Rest).

%!  move_conditions(+Step, +V, +New, -Conditions:list) is det.
%
%   Conditions make Step on the variable V. Their own variables count from New.

move_conditions(test(Test), V, _, [has(V, Test)]).
move_conditions(condition(Condition), _, _, [Condition]).
move_conditions(conditions(Conditions), _, _, Conditions).
move_conditions(object(Tests), _, New, Conditions) :-
    maplist(has(New), Tests, Conditions).
move_conditions(neighbour(Arrow, Tests), V, New, [Edge|Conditions]) :-
    (   Arrow = out(Link)
    ->  Edge = edge(V, New, Link)
    ;   Arrow = in(Link),
        Edge = edge(New, V, Link)
    ),
    maplist(has(New), Tests, Conditions).
