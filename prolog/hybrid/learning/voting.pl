:- module(hybrid_learning_voting,
          [votes/3, seconded/4, with_rules/4, beats_votes/2, model_rules/3, default/3]).
:- encoding(utf8).

/** <module> Short rules for all the classes, chosen and weighed together

Where no rule is decisive, several that overlap do better than several that each take
what the last left. Each class in turn adds the rule that most helps the whole model
of likelihood.pl, and then every rule is sought again in the light of the others.

Terms is terms(Sets, Otherwise, EveryClass, MostRules), where Sets has Label-Scenes.
*/

:- use_module(library(apply)).
:- use_module(library(lists)).
:- use_module(library(pairs)).
:- use_module(clock).
:- use_module(conjunction).
:- use_module(covering).
:- use_module(likelihood).
:- use_module(model).
:- use_module(pattern).
:- use_module(score).
:- use_module(stages).
:- use_module(weighing).

%!  votes(+Workspace, +Terms, -Model) is det.
%
%   Model's rules use numbers only if that saves a margin, since among so many thresholds
%   some always fit a little better by chance.

votes(Workspace, Terms, Model) :-
    Terms = terms(Sets, Otherwise, _, _),
    voting(Workspace, Terms, Voting, Pools),
    workspace_clock(Workspace, Clock),
    (   Otherwise = named(Name)
    ->  voting_default(Terms, Name, Default)
    ;   Default = none
    ),
    model(Sets, Default, [], First),
    include(joined(Voting, First), Pools, Growing),
    renewed(Terms, First, Second),
    grown(Voting, Growing, Second),
    revised(Voting, Pools, Second, Worded),
    model_cost(Worded, Cost),
    model_loss(Worded, Loss),
    (   Loss > 0.1 * Cost + 10,
        \+ overdue(Clock),
        vote_moves(numbers, Workspace, Numbers),
        Numbers \== []
    ->  include(doubtful(Worded), Pools, Open),
        maplist(with_moves(Numbers), Open, Larger),
        renewed(Terms, Worded, Third),
        revised(Voting, Larger, Third, Numbered),
        model_cost(Numbered, Lower),
        (   Lower < 0.96 * Cost - 12
        ->  Model = Numbered
        ;   Model = Worded
        )
    ;   Model = Worded
    ).

%!  seconded(+Workspace, +Terms, +Model0, -Model) is semidet.
%
%   Model has Model0's rules, and others that say much the same in other words. A few hundred
%   scenes pay for only a few rules, and each mistake of theirs is then a wrong answer. A
%   second rule need not pay in full for what it adds, as it must also make sense alone.
%   Fails unless three or more classes all vote.

seconded(Workspace, Terms, Model0, Model) :-
    Terms = terms(Sets, _, _, _),
    Sets = [_, _, _|_],
    model_default(Model0, described(Name)),
    model_weighted(Model0, Weighted),
    model(softmax(choosing), Sets, described(Name), Weighted, Model),
    reweigh(Model, _),
    reweigh(Model, _),
    voting(Workspace, Terms, Voting, All),
    exclude(defined_in(Model), All, Pools),
    grown(Voting, Pools, Model).

voting(Workspace, Terms, voting(Grid-Language, Terms, Clock), Pools) :-
    workspace_grid(Workspace, Grid),
    workspace_language(Workspace, Language),
    workspace_clock(Workspace, Clock),
    vote_moves(words, Workspace, Words),
    pools(Terms, Words, Pools).

defined_in(Model, pool(Name, Own, _)) :-
    model_rules(Model, Name, Rules),
    member(Body-Scenes, Rules),
    ( Scenes == Own ; memberchk(edge(_, _, _), Body) ),
    !.

%!  default(+EveryClass:boolean, +Label, -Default) is det.
%
%   Default makes Label the Otherwise class of a model.

default(true, Name, described(Name)).
default(false, Name, alone(Name)).

%   Among several classes, one with no votes could not speak against the others'.
voting_default(terms(Sets, Otherwise, Every, _), Name, Default) :-
    (   Otherwise == free,
        Sets = [_, _, _|_]
    ->  Default = described(Name)
    ;   default(Every, Name, Default)
    ).

%   A pool is pool(Label, Scenes, Moves), and the largest class comes first.
pools(terms(Sets, Otherwise, Every, _), Moves, Pools) :-
    (   Otherwise = named(Name),
        Every == false
    ->  selectchk(Name-_, Sets, Open)
    ;   Open = Sets
    ),
    map_list_to_pairs(class_size, Open, Sized),
    sort(1, @>=, Sized, Ranked),
    pairs_values(Ranked, Ordered),
    maplist(pool(Moves), Ordered, Pools).

class_size(_-Scenes, Size) :-
    Size is popcount(Scenes).

pool(Moves, Name-Scenes, Pool) :-
    with_moves(Moves, pool(Name, Scenes, []), Pool).

with_moves(Moves, pool(Name, Scenes, Old), pool(Name, Scenes, All)) :-
    include(meets(Scenes), Moves, New),
    append(Old, New, All).

meets(Scenes, move(_, Set, _)) :-
    popcount(Set /\ Scenes) >= 2.

doubtful(Model, pool(Name, Scenes, _)) :-
    class_bands(Model, Name, Bands),
    pairs_values(Bands, Cells),
    mixture_cost(Cells, Scenes, Nats),
    Nats > 20.

grown(_, [], _) :- !.
grown(Voting, Pools, Model) :-
    (   arg(3, Voting, Clock),
        overdue(Clock)
    ->  true
    ;   include(joined(Voting, Model), Pools, Growing),
        reweigh(Model, _),
        grown(Voting, Growing, Model)
    ).

%   Fails, and so changes nothing, where no further rule pays.
joined(Voting, Model, Pool) :-
    Voting = voting(_, terms(_, _, _, Most), _),
    arg(1, Pool, Name),
    class_votes(Model, Name, Votes),
    \+ length(Votes, Most),
    outlook(Model, Name, Outlook),
    sought(Voting, Outlook, Pool, none, Rule-Factor),
    \+ ( member(Vote, Votes), vote_rule(Vote, _, Old), twins(Old, Rule) ),
    cast(Model, Name, Rule, Factor).

twins(_-Some, _-Others) :-
    popcount(Some /\ Others) > 0.9 * popcount(Some \/ Others).

sought(voting(Space, _, _), Outlook, pool(_, Scenes, Moves), Old, Best) :-
    best_vote(Space, Outlook, Scenes, Moves, Old, Best).

class_votes(Model, Name, Votes) :-
    model_votes(Model, All),
    include(vote_for(Name), All, Votes).

vote_for(Name, Vote) :-
    vote_rule(Vote, Own, _),
    Own == Name.

revised(Voting, Pools, Model0, Model) :-
    maplist(revise_class(Voting, Model0), Pools),
    grown(Voting, Pools, Model0),
    arg(2, Voting, Terms),
    renewed(Terms, Model0, Model),
    pruned(Model).

revise_class(Voting, Model, Pool) :-
    arg(1, Pool, Name),
    class_votes(Model, Name, Votes),
    maplist(revise_vote(Voting, Model, Pool), Votes).

revise_vote(Voting, Model, Pool, Vote) :-
    (   arg(3, Voting, Clock),
        overdue(Clock)
    ->  true
    ;   vote_rule(Vote, Name, Old),
        withdraw(Vote),
        outlook(Model, Name, Outlook),
        sought(Voting, Outlook, Pool, Old, Best),
        (   Best = Rule-Factor
        ->  cast(Model, Name, Rule, Factor)
        ;   true
        )
    ).

%   A fresh model of the same rules, whose Otherwise class is chosen again if it may be.
renewed(Terms, Model0, Model) :-
    model_weighted(Model0, Weighted),
    Terms = terms(Sets, Otherwise, _, _),
    (   Otherwise = named(Name)
    ->  true
    ;   by_need(Model0, [Name|_])
    ),
    voting_default(Terms, Name, Default),
    model(Sets, Default, Weighted, Model),
    reweigh(Model, _).

model_weighted(Model, Weighted) :-
    model_votes(Model, Votes),
    maplist(vote_weighted, Votes, Weighted).

vote_weighted(Vote, weighted(Name, Rule, Probability)) :-
    vote_rule(Vote, Name, Rule),
    vote_probability(Vote, Probability).

%   The labels, first the one that is hardest to describe.
by_need(Model, Names) :-
    unexplained(Model, Masses),
    maplist(need(Model), Masses, Needs),
    sort(1, @>=, Needs, Ranked),
    pairs_values(Ranked, Names).

need(Model, Name-Mass, Need-Name) :-
    class_votes(Model, Name, Votes),
    foldl(add_cost, Votes, 0, Cost),
    Need is Mass + Cost / 20.

%   Drops the vote that pays least, for as long as one does not pay.
pruned(Model) :-
    reweigh(Model, Gains),
    maplist(profit, Gains, Profits),
    keysort(Profits, Ranked),
    model_cost(Model, Cost),
    (   member(Profit-Vote, Ranked),
        Profit < 15,
        withdraw(Vote),
        ( Profit < 0 -> true ; model_cost(Model, Lower), Lower < Cost )
    ->  pruned(Model)
    ;   true
    ).

profit(Gain-Vote, Profit-Vote) :-
    add_cost(Vote, 0, Cost),
    Profit is Gain - Cost.

model_cost(Model, Nats) :-
    model_loss(Model, Loss),
    model_votes(Model, Votes),
    foldl(add_cost, Votes, Loss, Nats).

add_cost(Vote, Nats0, Nats) :-
    vote_rule(Vote, _, Body-_),
    vote_cost(Body, Cost),
    Nats is Nats0 + Cost.

%!  with_rules(+Terms, +Class, +Model0, -Model) is det.
%
%   Model has the rules that covering found for Class in place of its votes, if they are
%   clearly better. They come from a far larger language, where something always fits a
%   little better. So they must save a margin, which grows with what the votes explain,
%   and with each condition that a vote could not have.

with_rules(Terms, class(Name, Goal, Rules), Model0, Model) :-
    (   Rules \== [],
        Terms = terms(Sets, Otherwise, _, _),
        (   Otherwise = named(Other)
        ->  true
        ;   by_need(Model0, Names),
            selectchk(Name, Names, [Other|_])
        ),
        model_weighted(Model0, Weighted0),
        partition(weighted_for(Name), Weighted0, Own, Kept),
        maplist(weighted_for(Name), New, Rules),
        append(Kept, New, Weighted),
        voting_default(Terms, Other, Default),
        model(Sets, Default, Weighted, Model1),
        reweigh(Model1, _),
        (   bonus_earned(Goal, Rules, Bonus),
            Bonus > 0
        ->  true
        ;   Bonus = 0,
            pruned(Model1)
        ),
        model_rules(Model1, Name, Left),
        model_cost(Model0, Cost0),
        model(Sets, Default, [], Empty),
        model_cost(Empty, Ignorant),
        (   Own == []
        ->  Margin0 = 0
        ;   Margin0 is max(3, min(35, 0.1 * (Ignorant - Cost0)))
        ),
        foldl(add_margin, Left, Margin0, Margin),
        model_cost(Model1, Cost1),
        Cost1 + Margin - Bonus < Cost0
    ->  Model = Model1
    ;   Model = Model0
    ).

%!  beats_votes(+Classes, +Model) is semidet.
%
%   The exact rules of Classes are too short to be luck. A few hundred real scenes often
%   have exact rules, each with a patch for a handful of them.

beats_votes(Classes, Model) :-
    include(defined, Classes, Defined),
    foldl(add_definition, Defined, 0, Nats),
    model_cost(Model, Cost),
    Nats < Cost.

defined(class(_, Goal, Rules)) :-
    exact(Goal, Rules).

add_definition(class(_, Goal, Rules), Nats0, Nats) :-
    pairs_keys(Rules, Bodies),
    maplist(vote_cost, Bodies, Costs),
    sum_list(Costs, Cost),
    foldl(add_margin, Rules, 0, Margin),
    bonus_earned(Goal, Rules, Bonus),
    Nats is Nats0 + 1.5 * Cost + Margin - Bonus.

weighted_for(Name, weighted(Own, _, _)) :-
    Own == Name.

weighted_for(Name, weighted(Name, Rule, 0.8), Rule).

add_margin(Body-_, Margin0, Margin) :-
    body_size(Body, Size),
    most_conditions(Most),
    (   Size > Most
    ->  Margin is Margin0 + 8 + 2 * (Size - Most)
    ;   Margin = Margin0
    ).

%!  model_rules(+Model, +Label, -Rules:list(pair)) is det.

model_rules(Model, Name, Rules) :-
    class_votes(Model, Name, Votes),
    maplist(own_rule, Votes, Rules).

own_rule(Vote, Rule) :-
    vote_rule(Vote, _, Rule).
