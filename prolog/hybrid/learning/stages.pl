:- module(hybrid_learning_stages,
          [ workspace/4,
            workspace_grid/2,
            workspace_clock/2,
            workspace_language/2,
            workspace_values/2,
            workspace_pairs/2,
            workspace_examples/2,
            stage_search/4,
            vote_moves/3,
            condition_kind/1
          ]).
:- encoding(utf8).
:- set_prolog_flag(optimise, true).

/** <module> What the search may say, from the plainest to the richest

Most concepts need few of the relations, and deriving one costs more than the
search. So each stage runs only where the last left errors:

  - `bare`: types, properties, qualities and counts.
  - `plain`: also the paper's relations and those that the scenes state.
  - `rich`: also numbers, the other relations, positions, same and different, and
    denying or counting what an object is related to, in a wider beam.

Rules that vote relate no objects, and have two stages: `words`, and then `numbers`.
*/

:- use_module(library(apply)).
:- use_module(library(error)).
:- use_module(library(lists)).
:- use_module(library(option)).
:- use_module(library(pairs)).
:- use_module('../facts/geometry').
:- use_module('../facts/ontology').
:- use_module(clock).
:- use_module(grid).
:- use_module(links).
:- use_module(moves).
:- use_module(numbers).
:- use_module(pattern).
:- use_module(vocabulary).
:- use_module(wholes).

%!  condition_kind(?Kind) is nondet.
%
%   Kind may be named in the option conditions/1.

condition_kind(type).
condition_kind(untyped).
condition_kind(colour).
condition_kind(property).
condition_kind(count).
condition_kind(position).
condition_kind(relation).
condition_kind(size).
condition_kind(share).
condition_kind(quality).
condition_kind(measure).

%!  workspace(+Layout, +Clock, +Options, -Workspace) is det.
%
%   Workspace is ready for any stage. Layout is layout(Placed, Sizes, Labels, Sets), where
%   Placed has Start-Scene, the largest first, and Sets has Label-Scenes. What only later
%   stages need is left unbound until one asks.

workspace(layout(Placed, Sizes, Labels, Sets), Clock, Options, Workspace) :-
    pairs_values(Placed, Scenes),
    pairs_values(Sets, Each),
    sum_list(Each, All),
    grid(All, Grid),
    given_keys(Scenes, Keys),
    findall(Kind, condition_kind(Kind), Every),
    option(conditions(Kinds), Options, Every),
    must_be(list(oneof(Every)), Kinds),
    option(relations(Relations), Options, all),
    option(negation(Negation), Options, true),
    value_tests(Scenes, Grid, Kinds, Sets, Tests, Compared),
    (   memberchk(relation, Kinds)
    ->  stated_relations(Keys, Scenes, Labels, Stated),
        relation_names(Stated, Relations, Names)
    ;   relation_names([], [], Names)
    ),
    (   memberchk(quality, Kinds),
        memberchk(quality(_), Keys)
    ->  naming_cost(Tests, Naming),
        quality_conditions(Placed, Grid, Naming, Negation, Qualities)
    ;   Qualities = []
    ),
    Workspace = workspace{scenes:Scenes, labels:Labels, sizes:Sizes, placed:Placed, grid:Grid,
                          clock:Clock, kinds:Kinds, relations:Relations, negation:Negation,
                          names:Names, values:Tests, compared:Compared, qualities:Qualities,
                          stage:bare, words:words(Tests, []), numbers:_}.

%!  workspace_grid(+Workspace, -Grid) is det.
%!  workspace_clock(+Workspace, -Clock) is det.
%!  workspace_values(+Workspace, -Tests:list) is det.
%!  workspace_pairs(+Workspace, -Pairs:integer) is det.
%
%   Relating objects takes time for each of the Pairs within scenes.

workspace_grid(Workspace, Workspace.grid).

workspace_clock(Workspace, Workspace.clock).

workspace_values(Workspace, Workspace.values).

workspace_pairs(Workspace, Pairs) :-
    foldl(add_power(2), Workspace.sizes, 0, Pairs).

add_power(Power, Size, Sum0, Sum) :-
    Sum is Sum0 + Size ^ Power.

%!  workspace_examples(+Workspace, -Guarded:list(pair)) is det.
%
%   Guarded has (Scene-Label)-Bit, where Bit stands for Scene in a set of scenes.

workspace_examples(Workspace, Guarded) :-
    maplist(guarded, Workspace.placed, Workspace.sizes, Workspace.labels, Guarded).

guarded(Start-Scene, Size, Label, (Scene-Label)-Guard) :-
    Guard is Start + Size.

%   names(Plain, Rich, Cost)
relation_names(Stated, Allowed, names(Plain, Rich, Cost)) :-
    findall(Name, geometric_relation(Name), Geometric),
    subtract(Stated, Geometric, Own),
    append(Geometric, Own, Known),
    include(allowed(Allowed), Known, Wanted),
    exclude(mirror_of(Wanted, Stated), Wanted, Names),
    partition(plain_name(Wanted, Stated), Names, Plain, Rich),
    length(Plain, Count),
    price(relation, Price),
    Cost is Price + log(max(6, Count)).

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

stage_search(Stage, Search, Workspace0, Workspace) :-
    _{grid:Grid, clock:Clock, stage:Reached, words:Words0} :< Workspace0,
    (   Reached-Stage == bare-rich
    ->  stage_words(plain, Workspace0, Words0, Words1)
    ;   Words1 = Words0
    ),
    stage_words(Stage, Workspace0, Words1, Words),
    put_dict(_{stage:Stage, words:Words}, Workspace0, Workspace),
    Words = words(Tests, Links),
    grid_objects(Grid, Objects),
    Count is popcount(Objects),
    stage_effort(Stage, Count, Reach, Width),
    (   Stage == rich,
        \+ overdue(Clock)
    ->  numbers(Workspace, numbers(Sizes, _, Compared)),
        lines(Workspace, Lines),
        append([Workspace.qualities, Compared, Lines], Wholes)
    ;   Sizes = [],
        Wholes = Workspace.qualities
    ),
    workspace_language(Workspace, Language),
    moves(Grid, Tests, Sizes, Wholes, Links, Reach, Language, Moves),
    Search = search(Grid, Moves, effort(Reach, Language, Width), Clock).

%!  workspace_language(+Workspace, -Language) is det.
%
%   Language is as in moves.pl.

workspace_language(Workspace, language(Workspace.negation, Counts, Untyped)) :-
    truth(uses(Workspace, count), Counts),
    truth(uses(Workspace, untyped), Untyped).

%   The values that can describe an object by themselves.
nouns(Workspace, Tests) :-
    (   uses(Workspace, untyped)
    ->  Tests = Workspace.values
    ;   include(type_test, Workspace.values, Tests)
    ).

type_test(test(_, _, value(type, _))).

uses(Workspace, Kind) :-
    memberchk(Kind, Workspace.kinds).

uses(Workspace, Kind, Name) :-
    uses(Workspace, Kind),
    allowed(Workspace.relations, Name).

:- meta_predicate truth(0, -), unless_barred(0, 1, -).

truth(Goal, Truth) :-
    ( call(Goal) -> Truth = true ; Truth = false ).

unless_barred(Allowed, Make, Items) :-
    ( call(Allowed) -> call(Make, Items) ; Items = [] ).

stage_effort(bare, _, plain, 10).
stage_effort(plain, _, plain, 4).
stage_effort(rich, Objects, rich, Width) :-
    (   Objects > 8000
    ->  Width = 6
    ;   Width = 10
    ).

stage_words(bare, _, Words, Words).
stage_words(plain, Workspace, Words0, words(Tests, Links)) :-
    names(Plain, _, Cost) = Workspace.names,
    foldl(add_relation(Workspace, Cost), Plain, Words0, words(Tests, Related)),
    (   uses(Workspace, relation)
    ->  distinct_link(Workspace.grid, Distinct),
        append(Related, [Distinct], Links)
    ;   Links = Related
    ).
stage_words(rich, Workspace, Words0, words(Tests, Links)) :-
    _{names:names(_, Rich, Usual), grid:Grid, compared:Compared} :< Workspace,
    price(unusual, Extra),
    Cost is Usual + Extra,
    foldl(add_relation(Workspace, Cost), Rich, Words0, words(Stated, Related)),
    unless_barred(uses(Workspace, relation), comparison_links(Grid, Compared, Usual), Comparisons),
    numbers(Workspace, numbers(_, Places, _)),
    distances(Workspace, Distances),
    append([Related, Comparisons, Distances], Links),
    append(Stated, Places, Tests).

%   A relation that is another's converse, or its twin, would only slow the search.
add_relation(Workspace, Cost, Name, words(Tests0, Links0), words(Tests, Links)) :-
    _{scenes:Scenes, sizes:Sizes, grid:Grid, clock:Clock} :< Workspace,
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

%   numbers(Tests of parts' numbers, tests of their places, conditions on scenes)
numbers(Workspace, numbers(Tests, Places, Wholes)) :-
    _{numbers:numbers(Tests, Places, Wholes), grid:Grid, values:Values,
      negation:Negation} :< Workspace,
    (   nonvar(Tests)
    ->  true
    ;   framed(Workspace, Placed),
        truth(uses(Workspace, size), Derived),
        truth(uses(Workspace, property), Stated),
        part_tests(Placed, Derived, Stated, Tests),
        length(Values, Count),
        price(unusual, Extra),
        Cost is log(Count + 5) + Extra,
        unless_barred(uses(Workspace, position, position), position_tests(Placed, Cost), Places),
        unless_barred(uses(Workspace, measure), scene_conditions(Placed), Measures),
        commonest(Values, Grid, 60, Common),
        findall(Type, member(test(_, _, value(type, Type)), Common), Types),
        unless_barred(uses(Workspace, share), share_conditions(Placed, Grid, Types, Negation),
                      Shares),
        nouns(Workspace, Nouns),
        commonest(Nouns, Grid, 12, Few),
        unless_barred((uses(Workspace, count), Negation == true), majority_conditions(Grid, Few),
                      Majorities),
        append([Measures, Shares, Majorities], Wholes)
    ).

framed(Workspace, Placed) :-
    pairs_keys_values(Workspace.placed, Starts, Scenes),
    maplist(with_frame, Scenes, Framed),
    pairs_keys_values(Placed, Starts, Framed).

%   In a crowd, any distance and any line is found by chance.
distances(Workspace, Links) :-
    (   uses(Workspace, relation, distance),
        sparse(Workspace)
    ->  framed(Workspace, Placed),
        distance_links(Placed, Workspace.grid, Links)
    ;   Links = []
    ).

lines(Workspace, Conditions) :-
    (   uses(Workspace, relation, in_line),
        sparse(Workspace)
    ->  _{placed:Placed, grid:Grid} :< Workspace,
        nouns(Workspace, Nouns),
        commonest(Nouns, Grid, 12, Few),
        maplist(alone, Few, Each),
        (   uses(Workspace, untyped)
        ->  Descriptions = [[]|Each]
        ;   Descriptions = Each
        ),
        line_conditions(Placed, Grid, Descriptions, Conditions)
    ;   Conditions = []
    ).

alone(Test, [Test]).

sparse(Workspace) :-
    foldl(add_power(3), Workspace.sizes, 0, Triples),
    workspace_pairs(Workspace, Pairs),
    Triples =< 20 * Pairs,
    \+ overdue(Workspace.clock).

%!  vote_moves(+Stage, +Workspace, -Moves:list) is det.
%
%   Moves are the moves on the scene that Stage adds for rules that vote.

vote_moves(words, Workspace, Moves) :-
    workspace_language(Workspace, Language),
    word_moves(Workspace.grid, Workspace.values, Workspace.qualities, Language, Moves).
vote_moves(numbers, Workspace, Moves) :-
    numbers(Workspace, numbers(Sizes, Places, Wholes)),
    append(Sizes, Places, Tests),
    nouns(Workspace, Nouns),
    number_moves(Workspace.grid, Nouns, Tests, Wholes, Moves).
