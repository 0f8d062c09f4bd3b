:- module(hybrid_learning_search, [best_rule/4, scored/4, simplified/4]).
:- encoding(utf8).
:- set_prolog_flag(optimise, true).

/** <module> The search for one rule

A beam search with branch and bound. All refinements of a rule are scored from
the objects that its variables take, at two bit counts each. A move that leaves
too few positives to win is never tried again below that rule. The winner is then
shortened, and regrown from each of its generalisations, until neither helps.

A search is search(Grid, Moves, Effort, Clock), where Effort is
effort(Reach, Negation, Width). A rule found is found(Score, Body, Scenes).
*/

:- use_module(library(apply)).
:- use_module(library(lists)).
:- use_module(grid).
:- use_module(joins).
:- use_module(moves).
:- use_module(pattern).
:- use_module(score).

most_variables(6).
most_steps(9).

%!  best_rule(+Search, +Task, +Starts:list, -Found) is semidet.
%
%   Found is the best rule reached from nothing or from a body in Starts. Fails
%   where none is worth its cost.

best_rule(Search, Task, Starts, Found) :-
    price(rule, Price),
    arg(1, Search, Grid),
    grid_scenes(Grid, All),
    maplist(scored(Grid, Task), Starts, Known),
    foldl(better(Task), Known, found(Price, [], All), Best0),
    positive_rule(Search, Task, Best0, Pool, Best1),
    exceptions(Search, Task, Pool, Best1, Found),
    Found = found(_, [_|_], _).

positive_rule(Search, Task, Best0, Pool, Best) :-
    first_moves(Search, Task, Best0, Pool, Candidates, Best1),
    most_steps(Steps),
    descend(Candidates, Steps, Search, Task, Pool, Best1, Best2),
    polished(Search, Task, Pool, Best2, Best).

%!  scored(+Grid, +Task, +Body, -Found) is det.

scored(Grid, task(Positives, Negatives, _, _, Counts), Body, found(Score, Body, Scenes)) :-
    body_matches(Grid, Body, Scenes, _),
    P is popcount(Scenes /\ Positives),
    N is popcount(Scenes /\ Negatives),
    gain(Counts, P, N, Gain),
    body_cost(Body, Cost),
    Score is Gain - Cost.

better(Task, Found, Best0, Best) :-
    Found = found(Score, _, Scenes),
    arg(1, Best0, Score0),
    (   Score > Score0 + 1.0e-6,
        acceptable(Task, Scenes)
    ->  Best = Found
    ;   Best = Best0
    ).

acceptable(task(Positives, Negatives, Required, Precision, _), Scenes) :-
    Scenes /\ Required =:= Required,
    popcount(Scenes /\ Positives) * (1 - Precision) >= popcount(Scenes /\ Negatives) * Precision.

%   Every pair of described, related objects is tried, since these often say nothing
%   until they are whole. Pool keeps the moves that could still be part of a winner.
first_moves(Search, Task, Best0, pool(OnVariable, OnScene), Candidates, Best) :-
    Search = search(Grid, moves(Descriptions, AllOnVariable, Simple0, _), _, _),
    grid_scenes(Grid, All),
    grid_objects(Grid, Objects),
    Root = parent([], 1, 0, All, _),
    sieve(Task, Root, Best0, 0, Sieve0),
    scan_scenes(Simple0, Sieve0, Simple, Singles, []),
    best_of(Singles, Task, Best0, Best1),
    sieve(Task, Root, Best1, 0, Sieve),
    promising(AllOnVariable, Objects, Sieve, OnVariable),
    exclude(mirrored, OnVariable, Onward),
    pairs(Descriptions, Onward, Search, Task, Root, Joined, Pairs, Best1, Best),
    append(Simple, Joined, OnScene),
    append(Singles, Pairs, Candidates).

%   The same pair is met from its other end, or is a description already.
mirrored(move(_, _, neighbour(in(_), _))).
mirrored(move(_, _, test(test(_, _, value(_, _))))).

pairs([], _, _, _, _, [], [], Best, Best).
pairs([Description|Descriptions], Onward, Search, Task, Root, Moves, Candidates, Best0, Best) :-
    Description = description(Described, Objects, Tests),
    Search = search(Grid, _, _, Clock),
    price(variable, Variable),
    Cost is Described + Variable,
    sieve(Task, Root, Best0, Cost, Sieve),
    grid_objects(Grid, All),
    (   promising([move(0, Objects, _)], All, Sieve, [_]),
        \+ overdue(Clock)
    ->  with_object(Onward, Objects, All, Cost, Tests, Sieve, Joined),
        sieve(Task, Root, Best0, 0, RootSieve),
        scan_scenes(Joined, RootSieve, Kept, Own, []),
        best_of(Own, Task, Best0, Best1),
        append(Kept, Moves1, Moves),
        append(Own, Candidates1, Candidates)
    ;   Best1 = Best0, Moves = Moves1, Candidates = Candidates1
    ),
    pairs(Descriptions, Onward, Search, Task, Root, Moves1, Candidates1, Best1, Best).

with_object([], _, _, _, _, _, []).
with_object([move(Own, Set, Step)|Moves], Objects, All, Base, Tests, Sieve, Joined) :-
    Sieve = sieve(Positives, Live, Fewest, _, _, _),
    (   popcount(((Objects /\ Set) + All) /\ Positives) >= Fewest
    ->  Scenes is ((Objects /\ Set) + All) /\ Live,
        Cost is Base + Own,
        Joined = [move(Cost, Scenes, object(Tests, Step))|Rest]
    ;   Joined = Rest
    ),
    with_object(Moves, Objects, All, Base, Tests, Sieve, Rest).

promising([], _, _, []).
promising([Move|Moves], All, Sieve, Kept) :-
    Move = move(_, Set, _),
    Sieve = sieve(Positives, _, Fewest, Required, _, _),
    (   popcount((Set + All) /\ Positives) >= Fewest,
        (Set + All) /\ Required =:= Required
    ->  Kept = [Move|Rest]
    ;   Kept = Rest
    ),
    promising(Moves, All, Sieve, Rest).

%   All that the inner loops need to judge the refinements of one parent, which is
%   parent(Body, NextVariable, Cost, Scenes, MovesLeft).
sieve(Task, Parent, found(Best, _, _), Extra, Sieve) :-
    Task = task(AllPositives, AllNegatives, Required, _, Counts),
    Parent = parent(_, _, Cost, Scenes, _),
    Least is Cost + Extra + 1,
    fewest_positives(Task, Best, Least, Fewest),
    Positives is AllPositives /\ Scenes,
    Negatives is AllNegatives /\ Scenes,
    Live is Positives \/ Negatives \/ Required,
    Before is popcount(Negatives),
    Sieve = sieve(Positives, Live, Fewest, Required, Negatives,
                  judge(Counts, Before, Best, Cost, Parent)).

scan_scenes([], _, [], Candidates, Candidates).
scan_scenes([Move|Moves], Sieve, Kept, Candidates, Rest) :-
    Move = move(Cost, Set, Step),
    Sieve = sieve(Positives, Live, Fewest, _, _, _),
    P is popcount(Set /\ Positives),
    (   P >= Fewest,
        Scenes is Set /\ Live,
        judged(Sieve, Scenes, P, Cost, 0, Step, Candidates, Candidates1)
    ->  Kept = [Move|Kept1]
    ;   Kept = Kept1,
        Candidates = Candidates1
    ),
    scan_scenes(Moves, Sieve, Kept1, Candidates1, Rest).

scan_objects([], _, _, _, _, [], Candidates, Candidates).
scan_objects([Move|Moves], V, Objects, All, Sieve, Kept, Candidates, Rest) :-
    Move = move(Cost, Set, Step),
    Sieve = sieve(Positives, Live, Fewest, _, _, _),
    Scenes is ((Objects /\ Set) + All) /\ Live,
    P is popcount(Scenes /\ Positives),
    (   P >= Fewest,
        judged(Sieve, Scenes, P, Cost, V, Step, Candidates, Candidates1)
    ->  Kept = [Move|Kept1]
    ;   Kept = Kept1,
        Candidates = Candidates1
    ),
    scan_objects(Moves, V, Objects, All, Sieve, Kept1, Candidates1, Rest).

%   Fails where the move can be part of no winner below this parent. Otherwise it is
%   a candidate if it rules out a negative. Its promise lies between its score and
%   the score that it would have without any negatives.
judged(Sieve, Scenes, P, Own, V, Step, Candidates, Rest) :-
    Sieve = sieve(_, _, _, Required, Negatives, judge(Counts, Before, Best, Base, Parent)),
    (   Required == 0
    ->  true
    ;   Scenes /\ Required =:= Required
    ),
    N is popcount(Scenes /\ Negatives),
    (   N < Before
    ->  gain(Counts, P, 0, Ideal),
        Cost is Base + Own,
        Ideal - Cost > Best,
        gain(Counts, P, N, Gain),
        Score is Gain - Cost,
        Promise is Score + (Ideal - Gain) * 0.4,
        Candidates = [candidate(Score, Promise, Scenes, Parent, V, Step)|Rest]
    ;   Candidates = Rest
    ).

best_of(Candidates, Task, Best0, Best) :-
    arg(1, Best0, Score0),
    Floor is Score0 + 1.0e-6,
    top(Candidates, Task, Floor, none, Top),
    (   Top = candidate(Score, _, Scenes, _, _, _)
    ->  candidate_body(Top, Body),
        Best = found(Score, Body, Scenes)
    ;   Best = Best0
    ).

top([], _, _, Top, Top).
top([Candidate|Candidates], Task, Floor, Top0, Top) :-
    Candidate = candidate(Score, _, Scenes, _, _, _),
    (   Score > Floor,
        acceptable(Task, Scenes)
    ->  Higher is Score + 1.0e-6,
        top(Candidates, Task, Higher, Candidate, Top)
    ;   top(Candidates, Task, Floor, Top0, Top)
    ).

candidate_body(candidate(_, _, _, parent(Body0, New, _, _, _), V, Step), Body) :-
    (   Step = instead(Condition)
    ->  Body = [Condition]
    ;   move_conditions(Step, V, New, Conditions),
        append(Body0, Conditions, Body)
    ).

descend(Candidates, Steps, Search, Task, Pool, Best0, Best) :-
    Search = search(_, _, effort(_, _, Width), _),
    (   Steps > 0,
        beam(Candidates, Width, Task, Best0, Beam),
        Beam \== []
    ->  expand(Beam, Search, Task, Pool, Children, Best0, Best1),
        Fewer is Steps - 1,
        descend(Children, Fewer, Search, Task, Pool, Best1, Best)
    ;   Best = Best0
    ).

%   Half of the beam goes by score and half by promise. Of rules that cover the same
%   scenes, one is enough.
beam(Candidates, Width, Task, Best, Beam) :-
    sort(1, @>=, Candidates, ByScore),
    sort(2, @>=, Candidates, ByPromise),
    Half is Width // 2,
    Other is Width - Half,
    take(ByScore, Half, Task, Best, [], Seen, Beam, Rest),
    take(ByPromise, Other, Task, Best, Seen, _, Rest, []).

take([Candidate|Candidates], Room, Task, Best, Seen0, Seen, Beam, Rest) :-
    Room > 0,
    !,
    Candidate = candidate(Score, _, Scenes, parent(_, _, _, _, Left), _, _),
    (   \+ memberchk(Scenes, Seen0),
        improvable(Task, Score, Scenes, Best)
    ->  candidate_body(Candidate, Body),
        Beam = [Body-Left|Beam1],
        Less is Room - 1,
        take(Candidates, Less, Task, Best, [Scenes|Seen0], Seen, Beam1, Rest)
    ;   take(Candidates, Room, Task, Best, Seen0, Seen, Beam, Rest)
    ).
take(_, _, _, _, Seen, Seen, Rest, Rest).

improvable(task(Positives, Negatives, _, _, Counts), Score, Scenes, found(Best, _, _)) :-
    N is popcount(Scenes /\ Negatives),
    N > 0,
    P is popcount(Scenes /\ Positives),
    gain(Counts, P, N, Gain),
    gain(Counts, P, 0, Ideal),
    Score + Ideal - Gain - 1 > Best.

expand([], _, _, _, [], Best, Best).
expand([Body-Left|Beam], Search, Task, Pool, Candidates, Best0, Best) :-
    (   arg(4, Search, Clock),
        overdue(Clock)
    ->  Candidates = [], Best = Best0
    ;   refinements(Body, Left, Search, Task, Pool, Best0, Own),
        best_of(Own, Task, Best0, Best1),
        append(Own, Others, Candidates),
        expand(Beam, Search, Task, Pool, Others, Best1, Best)
    ).

%   Left is left(OnVariables, OnScene), the moves that survived in the parent; it is
%   unbound at the root, and `all` where joins must be tried whatever they cost.
refinements(Body, Left0, Search, Task, pool(Fresh, AllOnScene), Best, Candidates) :-
    Search = search(Grid, moves(_, _, _, Links), effort(Reach, Negation, _), _),
    (   nonvar(Left0),
        Left0 = left(OnVariables0, OnScene0)
    ->  true
    ;   OnVariables0 = [], OnScene0 = AllOnScene
    ),
    body_matches(Grid, Body, Scenes, Matches),
    body_cost(Body, Cost),
    (   last(Matches, Last-_)
    ->  New is Last + 1
    ;   New = 1
    ),
    Parent = parent(Body, New, Cost, Scenes, left(OnVariables, OnScene)),
    sieve(Task, Parent, Best, 0, Sieve),
    length(Matches, Count),
    grid_objects(Grid, All),
    foldl(on_variable(OnVariables0, Fresh, Count, All, Sieve), Matches, OnVariables,
          Candidates, Candidates1),
    with_room(OnScene0, Count, Fitting),
    scan_scenes(Fitting, Sieve, OnScene, Candidates1, Candidates2),
    (   Left0 == all
    ->  Thorough = true
    ;   Thorough = false
    ),
    phrase(joins(Grid, Links, Reach, Thorough, Body, Matches), Joins),
    (   Reach == rich
    ->  phrase(tallies(Grid, Negation, Body, Matches), Tallies),
        append(Joins, Tallies, Others)
    ;   Others = Joins
    ),
    scan_scenes(Others, Sieve, _, Candidates2, []).

on_variable(Inherited, Fresh, Count, All, Sieve, V-Objects, V-Kept, Candidates, Rest) :-
    (   memberchk(V-Moves, Inherited)
    ->  true
    ;   Moves = Fresh
    ),
    with_room(Moves, Count, Fitting),
    scan_objects(Fitting, V, Objects, All, Sieve, Kept, Candidates, Rest).

with_room(Moves, Count, Fitting) :-
    most_variables(Most),
    Room is Most - Count,
    (   Room >= 2
    ->  Fitting = Moves
    ;   include(needs_at_most(Room), Moves, Fitting)
    ).

needs_at_most(Room, move(_, _, Step)) :-
    (   Step = object(_, neighbour(_, _))
    ->  Room >= 2
    ;   ( Step = object(_) ; Step = object(_, _) ; Step = neighbour(_, _) )
    ->  Room >= 1
    ;   true
    ).

%!  simplified(+Grid, +Task, +Found0, -Found) is det.
%
%   Found is Found0 without the conditions that do not pay for themselves.

simplified(Grid, Task, Found0, Found) :-
    simplified(Grid, Task, Found0, Found, _).

simplified(Grid, Task, Found0, Found, Generalisations) :-
    Found0 = found(_, Body, _),
    generalisations(Grid, Body, Bodies),
    maplist(scored(Grid, Task), Bodies, Shorter),
    foldl(better(Task), Shorter, Found0, Found1),
    (   same_term(Found1, Found0)
    ->  Found = Found0,
        Generalisations = Shorter
    ;   simplified(Grid, Task, Found1, Found, Generalisations)
    ).

polished(_, _, _, Best, Best) :-
    Best = found(_, [], _),
    !.
polished(Search, Task, Pool, Best0, Best) :-
    Search = search(Grid, _, effort(Reach, _, _), _),
    simplified(Grid, Task, Best0, Best1, Shorter),
    Best1 = found(Score1, Body, Scenes),
    (   Reach == plain,
        Task = task(Positives, Negatives, _, _, _),
        Scenes /\ (Positives \/ Negatives) =:= Positives
    ->  Best = Best1
    ;   sort(1, @>=, Shorter, Ranked),
        sort(3, @<, Ranked, Distinct),
        convlist(restart(Task, Best1), Distinct, Restarts),
        expand([Body-all|Restarts], Search, Task, Pool, Candidates, Best1, Best2),
        descend(Candidates, 2, Search, Task, Pool, Best2, Best3),
        (   arg(1, Best3, Score1)
        ->  Best = Best1
        ;   polished(Search, Task, Pool, Best3, Best)
        )
    ).

restart(Task, Best, found(Score, Body, Scenes), Body-_) :-
    Body \== [],
    improvable(Task, Score, Scenes, Best).

%   What the wrongly covered scenes share is itself a rule, which is then denied.
exceptions(Search, Task, Pool, Best0, Best) :-
    Search = search(Grid, _, effort(rich, true, _), _),
    Best0 = found(_, Body, Scenes),
    grid_scenes(Grid, All),
    sort([Body-Scenes, []-All], Starts),
    convlist(excepted(Search, Task, Best0), Starts, Founds),
    foldl(better(Task), Founds, Best0, Best1),
    \+ same_term(Best1, Best0),
    !,
    polished(Search, Task, Pool, Best1, Best2),
    exceptions(Search, Task, Pool, Best2, Best).
exceptions(_, _, _, Best, Best).

excepted(search(Grid, Moves, effort(_, _, Width), Clock), Task, _, Body-Scenes, Found) :-
    Task = task(Positives, Negatives, _, _, counts(_, _, _, Bonus)),
    Wrong is Negatives /\ Scenes,
    Wrong \== 0,
    Right is Positives /\ Scenes,
    task(Wrong, Right, 0, 0, Bonus, Opposite),
    price(negation, Price),
    Narrow is max(2, Width // 2),
    Search = search(Grid, Moves, effort(plain, false, Narrow), Clock),
    positive_rule(Search, Opposite, found(Price, [], Scenes), _, found(_, Exception, _)),
    denied(Grid, Exception, Condition),
    append(Body, [Condition], Longer),
    scored(Grid, Task, Longer, Found0),
    simplified(Grid, Task, Found0, Found).

%   A denial of a denial is hard to read, and the search finds its plain form.
denied(Grid, Body, Condition) :-
    \+ memberchk(whole(_, _, _), Body),
    body_variables(Body, [V|_]),
    counted(Grid, V, Body, =<, 0, Condition).
