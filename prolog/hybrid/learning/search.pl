:- module(hybrid_learning_search,
          [best_rule/4, quick_rule/4, regrown/4, scored/4, simplified/4]).
:- encoding(utf8).
:- set_prolog_flag(optimise, true).

/** <module> The search for one rule

A beam search with branch and bound. The winner is then shortened, and regrown
from each of its generalisations, until neither helps. Last, its exceptions are
sought.

A search is search(Grid, Moves, Effort, Clock), where Effort is
effort(Reach, Language, Width). A rule found is found(Score, Body, Scenes).
*/

:- use_module(library(apply)).
:- use_module(library(lists)).
:- use_module(beam).
:- use_module(clock).
:- use_module(counts).
:- use_module(generalisation).
:- use_module(grid).
:- use_module(matches).
:- use_module(moves).
:- use_module(numbers).
:- use_module(pattern).
:- use_module(refinement).
:- use_module(score).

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
    grown(Search, Task, Best0, Left, Best1),
    exceptions(Search, Task, Left, Best1, Found),
    Found = found(_, [_|_], _).

%!  quick_rule(+Search, +Task, +Bar, -Found) is semidet.
%
%   Found scores over Bar, and is reached in one descent.

quick_rule(Search, Task, Bar, Found) :-
    arg(1, Search, Grid),
    grid_scenes(Grid, All),
    descent(Search, Task, found(Bar, [], All), _, Found),
    Found = found(_, [_|_], _).

grown(Search, Task, Best0, Left, Best) :-
    descent(Search, Task, Best0, Left, Best1),
    polished(Search, Task, Left, Best1, Best).

descent(Search, Task, Best0, Left, Best) :-
    Search = search(_, _, effort(_, _, Width), _),
    leaders(Task, Width, Best0, Leaders),
    all_left(Search, Task, All),
    refine(Search, Leaders, true, []-All, Left),
    descend(Leaders, -1.0e9, 2, Search, Task, Best).

all_left(search(Grid, Moves, _, _), Task, left(OnVariable, [], OnScene)) :-
    arg(1, Task, Positives),
    relevant_moves(Grid, Positives, Moves, moves(_, OnVariable, OnScene, _)).

%!  regrown(+Search, +Task, +Found0, -Found) is det.
%
%   Found is the best rule within a few steps of Found0.

regrown(Search, Task, Found0, Found) :-
    all_left(Search, Task, Left),
    polished(Search, Task, Left, Found0, Found).

%   Patience is the number of rounds that may pass without a score above Record.
descend(Leaders, Record0, Patience0, Search, Task, Best) :-
    leaders_best(Leaders, Best0),
    leaders_beam(Leaders, Top, Beam),
    (   Top > Record0
    ->  Record = Top, Patience = 2
    ;   Record = Record0, Patience is Patience0 - 1
    ),
    (   Patience > 0,
        Beam \== []
    ->  round(Beam, false, Search, Task, Best0, Next),
        descend(Next, Record, Patience, Search, Task, Best)
    ;   Best = Best0
    ).

round([First|Beam], Thorough, Search, Task, Best, Leaders) :-
    Search = search(_, _, effort(_, _, Width), _),
    leaders(Task, Width, Best, Leaders),
    in_time(Search, Leaders, Thorough, First),
    maplist(in_time(Search, Leaders, false), Beam).

in_time(Search, Leaders, Thorough, Rule) :-
    (   arg(4, Search, Clock),
        overdue(Clock)
    ->  true
    ;   refine(Search, Leaders, Thorough, Rule, _)
    ).

%!  scored(+Grid, +Task, +Body, -Found) is det.

scored(Grid, task(Positives, Negatives, _, _, Counts, _), Body, found(Score, Body, Scenes)) :-
    body_scenes(Grid, Body, Scenes),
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

%!  simplified(+Search, +Task, +Found0, -Found) is det.
%
%   Found is Found0 without the conditions that do not pay for themselves, and with
%   its thresholds in their best places.

simplified(Search, Task, Found0, Found) :-
    simplified(Search, Task, Found0, Found, _).

simplified(Search, Task, Found0, Found, Generalisations) :-
    Found0 = found(_, Body, _),
    Search = search(Grid, _, effort(_, Language, _), _),
    generalisations(Grid, Body, Any),
    include(in_language(Language), Any, Bodies),
    maplist(scored(Grid, Task), Bodies, Shorter),
    shifted(Grid, Body, Others),
    maplist(scored(Grid, Task), Others, Shifted),
    append(Shorter, Shifted, Rivals),
    foldl(better(Task), Rivals, Found0, Found1),
    (   same_term(Found1, Found0)
    ->  Found = Found0,
        Generalisations = Shorter
    ;   simplified(Search, Task, Found1, Found, Generalisations)
    ).

polished(_, _, _, Best, Best) :-
    Best = found(_, [], _),
    !.
polished(Search, Task, Left, Best0, Best) :-
    simplified(Search, Task, Best0, Best1, Shorter),
    Best1 = found(Score1, Body, Scenes),
    (   Task = task(Positives, Negatives, _, _, _, _),
        Scenes /\ (Positives \/ Negatives) =:= Positives,
        \+ Body = [_, _, _, _, _, _, _|_]
    ->  Best = Best1
    ;   sort(1, @>=, Shorter, Ranked),
        sort(3, @<, Ranked, Distinct),
        convlist(restart(Task, Score1, Left), Distinct, Restarts),
        round([Body-Left|Restarts], true, Search, Task, Best1, Leaders),
        descend(Leaders, Score1, 2, Search, Task, Best2),
        (   arg(1, Best2, Score1)
        ->  Best = Best1
        ;   polished(Search, Task, Left, Best2, Best)
        )
    ).

restart(Task, Best, Left, found(_, Body, Scenes), Body-Left) :-
    Body \== [],
    Task = task(Positives, _, _, _, Counts, _),
    P is popcount(Scenes /\ Positives),
    gain(Counts, P, 0, Ideal),
    body_cost(Body, Cost),
    Ideal - Cost - 1 > Best.

%   What the wrongly covered scenes share is itself a rule, which is then denied. A rare
%   class is seldom just the absence of something, and finding out costs the most.
exceptions(Search, Task, Left, Best0, Best) :-
    Search = search(Grid, _, effort(rich, language(true, _, _), _), _),
    Best0 = found(_, Body, Scenes),
    grid_scenes(Grid, All),
    Task = task(Positives, Negatives, _, _, _, _),
    (   popcount(Negatives) > 8 * popcount(Positives)
    ->  exclude(=([]-_), [Body-Scenes], Starts)
    ;   sort(1, @<, [Body-Scenes, []-All], Starts)
    ),
    convlist(excepted(Search, Task), Starts, Founds),
    foldl(better(Task), Founds, Best0, Best1),
    \+ same_term(Best1, Best0),
    !,
    polished(Search, Task, Left, Best1, Best2),
    exceptions(Search, Task, Left, Best2, Best).
exceptions(_, _, _, Best, Best).

excepted(Outer, Task, Body-Scenes, Found) :-
    Outer = search(Grid, Moves, effort(_, language(_, _, Untyped), Width), Clock),
    Task = task(Positives, Negatives, _, _, counts(_, _, _, _, _, Bonus), _),
    Wrong is Negatives /\ Scenes,
    Wrong \== 0,
    Right is Positives /\ Scenes,
    task(Wrong, Right, 0, 0, Bonus, Opposite),
    price(negation, Price),
    Narrow is max(2, Width // 2),
    Moves = moves(Descriptions, OnVariable0, OnScene0, Links),
    exclude(on_whole, OnScene0, OnScene),
    exclude(nested, OnVariable0, OnVariable),
    Plainer = moves(Descriptions, OnVariable, OnScene, Links),
    Search = search(Grid, Plainer, effort(plain, language(false, false, Untyped), Narrow), Clock),
    grown(Search, Opposite, found(Price, [], Scenes), _, found(_, Exception, _)),
    body_variables(Exception, [V|_]),
    counted(Grid, V, Exception, =<, 0, Condition),
    append(Body, [Condition], Longer),
    scored(Grid, Task, Longer, Found0),
    simplified(Outer, Task, Found0, Found).

%   A denied count is another count, which the search has tried.
on_whole(move(_, _, condition(_))).

%   Within a denial, these are too hard to read.
nested(move(_, _, test(test(_, _, related(>=, _, _, _))))).
