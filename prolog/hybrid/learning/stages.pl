:- module(hybrid_learning_stages, [workspace/5, stage_search/4, stages/2]).
:- encoding(utf8).

/** <module> What the search may say, from the plainest to the richest

Most concepts need few of the relations, and deriving one costs more than the
search. So each stage runs only where the last left errors:

  - `bare`: types, properties and counts. Used where scenes are crowded.
  - `plain`: also the paper's relations and those that the scenes state.
  - `rich`: also the other relations, positions, same and different, and denying
    or counting what an object is related to, in a wider beam.
*/

:- use_module(library(apply)).
:- use_module(library(lists)).
:- use_module(library(option)).
:- use_module('../geometry').
:- use_module(clock).
:- use_module(grid).
:- use_module(moves).
:- use_module(pattern).
:- use_module(vocabulary).

%!  workspace(+Scenes, +Labels, +Clock, +Options, -Workspace) is det.
%
%   Workspace is ready for the first stage. Scenes must come largest first.

workspace(Scenes, Labels, Clock, Options, workspace(Data, Names, words(Tests, []))) :-
    maplist(scene_size, Scenes, Sizes),
    grid(Sizes, Grid),
    value_tests(Scenes, Grid, Tests, Compared),
    option(relations(Allowed), Options, all),
    option(negation(Negation), Options, true),
    stated_relations(Scenes, Labels, Stated),
    relation_names(Stated, Allowed, Names),
    Data = data(Scenes, Sizes, Grid, Compared, Negation, Clock).

scene_size(scene(_, _, Parts, _), Size) :-
    length(Parts, Size).

%!  stages(+Workspace, -Stages:list) is det.

stages(workspace(Data, _, _), Stages) :-
    arg(2, Data, Sizes),
    foldl(add_square, Sizes, 0, Pairs),
    (   Pairs > 30_000
    ->  Stages = [bare, plain, rich]
    ;   Stages = [plain, rich]
    ).

add_square(Size, Sum0, Sum) :-
    Sum is Sum0 + Size * Size.

%   names(Plain, Rich, Positions, Cost)
relation_names(Stated, Allowed, names(Plain, Rich, Positions, Cost)) :-
    findall(Name, geometric_relation(Name), Geometric),
    subtract(Stated, Geometric, Own),
    append(Geometric, Own, Known),
    include(allowed(Allowed), Known, Wanted),
    exclude(mirror_of(Wanted, Stated), Wanted, Names),
    partition(plain_name(Wanted, Stated), Names, Plain, Rich),
    length(Plain, Count),
    price(relation, Price),
    Cost is Price + log(max(6, Count)),
    (   allowed(Allowed, position)
    ->  Positions = true
    ;   Positions = false
    ).

allowed(all, _) :- !.
allowed(Allowed, chain(_)) :- !, memberchk(chain, Allowed).
allowed(Allowed, Name) :- memberchk(Name, Allowed).

mirror_of(Wanted, Stated, Name) :-
    converse(First, Name),
    First \== Name,
    memberchk(First, Wanted),
    \+ memberchk(First, Stated),
    \+ memberchk(Name, Stated).

%   Where a file states both `on` and `under`, the second can wait: it seldom says more.
plain_name(Wanted, Stated, Name) :-
    (   mirror_of(Wanted, [], Name)
    ->  fail
    ;   paper_relation(Name)
    ->  true
    ;   memberchk(Name, Stated)
    ).

%!  stage_search(+Stage, -Search, +Workspace0, -Workspace) is det.
%
%   Search is as search.pl needs it. Workspace keeps what has been derived so far.

stage_search(Stage, Search, workspace(Data, Names, Words0), workspace(Data, Names, Words)) :-
    Data = data(_, _, Grid, _, Negation, Clock),
    stage_words(Stage, Data, Names, Words0, Words),
    Words = words(Tests, Links),
    grid_objects(Grid, Objects),
    Count is popcount(Objects),
    stage_effort(Stage, Count, Reach, Width),
    moves(Grid, Tests, Links, Reach, Negation, Moves),
    Search = search(Grid, Moves, effort(Reach, Negation, Width), Clock).

stage_effort(bare, _, plain, 10).
stage_effort(plain, _, plain, 4).
stage_effort(rich, Objects, rich, Width) :-
    (   Objects > 8000
    ->  Width = 6
    ;   Width = 10
    ).

stage_words(bare, _, _, Words, Words).
stage_words(plain, Data, names(Plain, _, _, Cost), Words0, words(Tests, Links)) :-
    foldl(add_relation(Data, Cost), Plain, Words0, words(Tests, Related)),
    arg(3, Data, Grid),
    distinct_link(Grid, Distinct),
    append(Related, [Distinct], Links).
stage_words(rich, Data, names(_, Rich, Positions, Usual), Words0, words(Tests, Links)) :-
    Data = data(Scenes, _, Grid, Compared, _, _),
    price(unusual, Extra),
    Cost is Usual + Extra,
    foldl(add_relation(Data, Cost), Rich, Words0, words(Stated, Related)),
    comparison_links(Grid, Compared, Usual, Comparisons),
    append(Related, Comparisons, Links),
    (   Positions == true
    ->  length(Stated, Count),
        Placed is log(Count + 5) + Extra,
        position_tests(Scenes, Placed, Places),
        append(Stated, Places, Tests)
    ;   Tests = Stated
    ).

%   A relation that is another's converse, or its twin, would only slow the search.
add_relation(Data, Cost, Name, words(Tests0, Links0), words(Tests, Links)) :-
    Data = data(Scenes, Sizes, Grid, _, _, Clock),
    (   \+ overdue(Clock),
        relation_link(Scenes, Sizes, Grid, Name, Cost, Link),
        Link = link(_, _, From, _),
        \+ memberchk(link(_, _, From, _), Links0),
        \+ memberchk(link(_, _, _, From), Links0)
    ->  (   loop_test(Grid, Link, Test)
        ->  append(Tests0, [Test], Tests),
            Links = Links0
        ;   append(Links0, [Link], Links),
            Tests = Tests0
        )
    ;   Tests-Links = Tests0-Links0
    ).
