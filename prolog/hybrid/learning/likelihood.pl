:- module(hybrid_learning_likelihood,
          [ model/4,
            model/5,
            model_votes/2,
            model_default/2,
            model_loss/2,
            factor_cost/3,
            outlook_prices/3,
            vote_rule/3,
            vote_probability/2,
            cast/4,
            withdraw/1,
            reweigh/2,
            settle/1,
            outlook/3,
            best_factor/4,
            factor_gain/4,
            class_bands/3,
            unexplained/2
          ]).
:- encoding(utf8).
:- set_prolog_flag(optimise, true).

/** <module> How well weighted rules of all the classes together predict the labels

Under noisy-or, a rule of probability P multiplies one plus its class's odds by the
factor 1/(1-P). If just one class holds, each has a chance in proportion to its odds,
and the Otherwise class has one more. The loss is three quarters of the cost of the
labels by those chances, which is what decides a scene. The rest is a share of the cost
of each class's own yes or no, which keeps a rule's probability near its precision. A
ridge on the factors' logarithms lets a second rule earn a place beside a good one.

A class also has a leak: its odds where none of its rules fires. It is no part of
the program, but without it label noise would be described by rules.

Under that loss one weak rule already decides a scene, so nothing asks for a second. The
`softmax` losses do: there a class's odds are the product of its factors, times a small
constant. The class with the largest product wins under both.

A model is changed in place. Its scenes are divided into cells, each of one class and
with the same rules firing, so that the work does not grow with the number of scenes.
*/

:- use_module(library(apply)).
:- use_module(library(lists)).
:- use_module(library(pairs)).
:- use_module(grid).

%   model(Classes, Default, Labelled, Votes, Cells, Loss)
%   class(Name, Scenes, OnePlusLeak, ExtraOdds, WeightOfOwnLoss)
%   vote(Class, Body-Scenes, Factor), withdrawn where Factor is 1
%   cell(Class, Count, Scenes, Fired), where Fired has Class-Votes

least_leak(1.004).

%   loss(Lift, Ridge, ShareOfCost): a class's own odds are Leak * Factor - 1 + Lift, and a rule
%   must save a share of its cost. The number after it scales each class's own yes or no.
loss(noisy_or, loss(0, 0.3, 1), 1).
loss(softmax(choosing), loss(1, 0.5, 0.3), 2).
loss(softmax(deciding), loss(1, 0.2, 0), 0).

%!  factor_cost(+Outlook, +Factor, -Nats) is det.
%!  outlook_prices(+Outlook, -Lift, -ShareOfCost) is det.

factor_cost(outlook(_, _, _, loss(_, Ridge, _)), Factor, Nats) :-
    Nats is Ridge * log(Factor) ** 2.

outlook_prices(outlook(_, _, _, loss(Lift, _, Share)), Lift, Share).

%!  model(+Sets:list(pair), +Default, +Weighted:list, -Model) is det.
%!  model(+Loss, +Sets:list(pair), +Default, +Weighted:list, -Model) is det.
%
%   Model is for the Label-Scenes of Sets, and has Weighted, each weighted(Label, Rule,
%   Probability). Default is `none`, alone(Label), or described(Label) for an Otherwise
%   class that is to have rules like any other. Loss is `noisy_or`, or else is
%   softmax(choosing) or softmax(deciding), which need such a class.

model(Sets, Default, Weighted, Model) :-
    model(noisy_or, Sets, Default, Weighted, Model).

model(Kind, Sets, Default, Weighted, Model) :-
    loss(Kind, Loss, Scale),
    length(Sets, Count),
    ( Count == 2 -> Weight = 0.25 ; Weight is Scale * min(0.5, 1.4 / sqrt(Count)) ),
    maplist(class(Kind, Default, Weight), Sets, Classes, Cells),
    pairs_values(Sets, All),
    sum_list(All, Labelled),
    Model = model(Classes, Default, Labelled, [], Cells, Loss),
    maplist(restore(Model), Weighted),
    maplist(fit_leak(Model), Classes).

class(Kind, Default, Weight, Name-Scenes, Class, cell(Class, Count, Scenes, [])) :-
    Count is popcount(Scenes),
    least_leak(Leak),
    (   Kind = softmax(_)
    ->  ( Default == described(Name) -> Extra = 1.08 ; Extra = 1 ),
        Class = class(Name, Scenes, 0.02, Extra, Weight)
    ;   Default == alone(Name)
    ->  Class = class(Name, Scenes, Leak, 1, 0)
    ;   Default == described(Name)
    ->  Class = class(Name, Scenes, Leak, 1, Weight)
    ;   Class = class(Name, Scenes, Leak, 0, Weight)
    ).

restore(Model, weighted(Name, Rule, Probability)) :-
    Factor is 1 / (1 - Probability),
    model_class(Model, Name, Class),
    add_vote(Model, vote(Class, Rule, Factor)).

model_class(model(Classes, _, _, _, _, _), Name, Class) :-
    member(Class, Classes),
    arg(1, Class, Own),
    Own == Name,
    !.

%!  model_votes(+Model, -Votes:list) is det.
%!  model_default(+Model, -Default) is det.
%!  vote_rule(+Vote, -Label, -Rule:pair) is det.
%!  vote_probability(+Vote, -Probability) is det.

model_votes(Model, Votes) :-
    arg(4, Model, All),
    exclude(withdrawn, All, Votes).

withdrawn(vote(_, _, 1)).

model_default(Model, Default) :-
    arg(2, Model, Default).

vote_rule(vote(Class, Rule, _), Name, Rule) :-
    arg(1, Class, Name).

vote_probability(vote(_, _, Factor), Probability) :-
    Probability is 1 - 1 / Factor.

%!  cast(+Model, +Label, +Rule:pair, +Factor) is det.
%!  withdraw(+Vote) is det.
%
%   Add a rule for Label to Model, or take one away.

cast(Model, Name, Rule, Factor) :-
    model_class(Model, Name, Class),
    arg(4, Model, Votes),
    (   member(Vote, Votes),
        Vote = vote(Own, Old, 1),
        same_term(Own, Class),
        same_term(Old, Rule)
    ->  setarg(3, Vote, Factor)
    ;   add_vote(Model, vote(Class, Rule, Factor))
    ),
    fit_leak(Model, Class).

withdraw(Vote) :-
    setarg(3, Vote, 1).

add_vote(Model, Vote) :-
    Model = model(_, _, _, Votes0, Cells0, _),
    Vote = vote(Class, _-Scenes, _),
    append(Votes0, [Vote], Votes),
    split(Cells0, Scenes, Class, Vote, Cells),
    setarg(4, Model, Votes),
    setarg(5, Model, Cells).

split([], _, _, _, []).
split([Cell|Cells0], Covered, Class, Vote, Cells) :-
    Cell = cell(Own, Count, Scenes, Fired0),
    In is popcount(Scenes /\ Covered),
    (   In == 0
    ->  Cells = [Cell|Rest]
    ;   with_vote(Fired0, Class, Vote, Fired),
        (   In == Count
        ->  Cells = [cell(Own, Count, Scenes, Fired)|Rest]
        ;   Inside is Scenes /\ Covered,
            Outside is Scenes xor Inside,
            Out is Count - In,
            Cells = [cell(Own, In, Inside, Fired), cell(Own, Out, Outside, Fired0)|Rest]
        )
    ),
    split(Cells0, Covered, Class, Vote, Rest).

with_vote([], Class, Vote, [Class-[Vote]]).
with_vote([Own-Votes|Fired0], Class, Vote, Fired) :-
    (   same_term(Own, Class)
    ->  Fired = [Own-[Vote|Votes]|Fired0]
    ;   Fired = [Own-Votes|Rest],
        with_vote(Fired0, Class, Vote, Rest)
    ).

fit_leak(Model, Class) :-
    Class = class(_, Scenes, _, Extra, Weight),
    (   ( Extra-Weight == 1-0 ; arg(6, Model, loss(1, _, _)) )
    ->  true
    ;   Model = model(_, _, Labelled, Votes, _, _),
        foldl(uncovered(Class), Votes, Labelled, Rest),
        P is popcount(Rest /\ Scenes),
        Odds is P / (popcount(Rest) - P + 1.0),
        least_leak(Least),
        Leak is max(Least, 1 + Odds),
        setarg(3, Class, Leak)
    ).

uncovered(Class, vote(Own, _-Scenes, Factor), Rest0, Rest) :-
    (   same_term(Own, Class),
        Factor \== 1
    ->  Rest is Rest0 /\ \Scenes
    ;   Rest = Rest0
    ).

%!  settle(+Model) is det.
%
%   Weigh Model's rules for a program, in which they alone account for the labels. Under
%   noisy-or the ridge is then slight, so that a rule that is always right says so. Under
%   softmax the square root of each factor decides alike, and gives a fair probability.

settle(Model) :-
    model_votes(Model, Votes),
    append([Votes, Votes, Votes, Votes], Rounds),
    (   arg(6, Model, loss(0, _, Share))
    ->  arg(1, Model, Classes),
        maplist(plug, Classes),
        setarg(6, Model, loss(0, 0.03, Share)),
        maplist(reweigh_vote(Model), Rounds, _)
    ;   maplist(reweigh_vote(Model), Rounds, _),
        maplist(temper, Votes)
    ).

temper(Vote) :-
    arg(3, Vote, Factor),
    Root is sqrt(Factor),
    setarg(3, Vote, Root).

plug(Class) :-
    least_leak(Leak),
    setarg(3, Class, Leak).

%   The sum of all classes' odds where nothing fires.
base_odds(model(Classes, _, _, _, _, _), Sum) :-
    foldl(add_base, Classes, 0, Sum).

add_base(class(_, _, Leak, Extra, _), Sum0, Sum) :-
    Sum is Sum0 + Leak - 1 + Extra.

%   Factor is that of Class's votes among Fired, and Sum is all classes' odds.
odds([], _, Factor, Factor, Sum, Sum).
odds([Own-Votes|Fired], Class, Factor0, Factor, Sum0, Sum) :-
    product(Votes, 1, Product),
    arg(3, Own, Leak),
    Sum1 is Sum0 + Leak * (Product - 1),
    (   same_term(Own, Class)
    ->  odds(Fired, Class, Product, Factor, Sum1, Sum)
    ;   odds(Fired, Class, Factor0, Factor, Sum1, Sum)
    ).

product([], Product, Product).
product([vote(_, _, Factor)|Votes], Product0, Product) :-
    Product1 is Product0 * Factor,
    product(Votes, Product1, Product).

%!  outlook(+Model, +Label, -Outlook) is det.
%
%   Outlook is outlook(ExtraOdds, Weight, Terms, Loss): what one more rule for Label would
%   meet. Each of Terms is term(Sign, Count, Scenes, LeakTimesFactor, SumOfOdds), where Sign
%   is 1 for Label's own scenes and 0 for the others.

outlook(Model, Name, Outlook) :-
    model_class(Model, Name, Class),
    arg(5, Model, Cells),
    cells_outlook(Model, Class, Cells, Outlook).

cells_outlook(Model, Class, Cells, outlook(Extra, Weight, Terms, Loss)) :-
    arg(6, Model, Loss),
    Class = class(_, _, Leak, Extra, Weight),
    base_odds(Model, Base),
    terms(Cells, Class, Leak, Base, Terms).

terms([], _, _, _, []).
terms([cell(Own, Count, Scenes, Fired)|Cells], Class, Leak, Base,
      [term(Sign, Count, Scenes, Raised, Sum)|Terms]) :-
    odds(Fired, Class, 1, Factor, Base, Sum),
    Raised is Leak * Factor,
    (   same_term(Own, Class)
    ->  Sign = 1
    ;   Sign = 0
    ),
    terms(Cells, Class, Leak, Base, Terms).

%!  factor_gain(+Outlook, +Term, +Factor, -Nats) is det.
%
%   Nats are saved on each scene of Term by a rule with Factor.

factor_gain(outlook(Extra, Weight, _, loss(Lift, _, _)), term(Sign, _, _, Raised, Sum),
            Factor, Nats) :-
    Added is Raised * (Factor - 1),
    Miss is 0.75 * log(1 + Added / Sum) + Weight * log(1 + Added / (Raised + Lift)),
    (   Sign == 1
    ->  Nats is 0.75 * log(1 + Added / (Raised - 1 + Extra))
              + Weight * log(1 + Added / (Raised - 1 + Lift)) - Miss
    ;   Nats is -Miss
    ).

%!  best_factor(+Outlook, +Scenes, -Factor, -Nats) is det.
%
%   A rule that holds in Scenes saves most, Nats, with Factor.

best_factor(outlook(Extra, Weight, All, Loss), Scenes, Factor, Nats) :-
    covered_terms(All, Scenes, Terms),
    Outlook = outlook(Extra, Weight, Terms, Loss),
    peak(7, 0.0, 4.6, Outlook, Log),
    Factor is exp(Log),
    foldl(add_gain(Outlook, Factor), Terms, 0, Gain),
    factor_cost(Outlook, Factor, Cost),
    Nats is Gain - Cost.

covered_terms([], _, []).
covered_terms([term(Sign, _, Own, Raised, Sum)|All], Scenes, Terms) :-
    Count is popcount(Own /\ Scenes),
    (   Count == 0
    ->  Terms = Rest
    ;   Terms = [term(Sign, Count, Own, Raised, Sum)|Rest]
    ),
    covered_terms(All, Scenes, Rest).

add_gain(Outlook, Factor, Term, Nats0, Nats) :-
    factor_gain(Outlook, Term, Factor, Each),
    arg(2, Term, Count),
    Nats is Nats0 + Count * Each.

%   The logarithm of the best factor, by bisection on the slope of the gain.
peak(Steps, Low, High, Outlook, Log) :-
    Middle is (Low + High) / 2,
    (   Steps == 0
    ->  Log = Middle
    ;   Outlook = outlook(Extra, Weight, Terms, loss(Lift, Ridge, _)),
        Factor is exp(Middle),
        slope(Terms, Factor, Extra, Lift, Weight, 0, Slope),
        Fewer is Steps - 1,
        (   Slope > 2 * Ridge * Middle
        ->  peak(Fewer, Middle, High, Outlook, Log)
        ;   peak(Fewer, Low, Middle, Outlook, Log)
        )
    ).

slope([], _, _, _, _, Slope, Slope).
slope([term(Sign, Count, _, Raised, Sum)|Terms], Factor, Extra, Lift, Weight, Slope0, Slope) :-
    New is Raised * Factor,
    (   Sign == 1
    ->  Slope1 is Slope0 + Count * New * (0.75 * (1 / (New - 1 + Extra) - 1 / (Sum - Raised + New))
                                          + Weight / ((New - 1 + Lift) * (New + Lift)))
    ;   Slope1 is Slope0 - Count * New * (0.75 / (Sum - Raised + New) + Weight / (New + Lift))
    ),
    slope(Terms, Factor, Extra, Lift, Weight, Slope1, Slope).

%!  reweigh(+Model, -Gains:list(pair)) is det.
%
%   Give each of Model's votes in turn its best factor. Gains has Nats-Vote: what each
%   then saves, given all the others.

reweigh(Model, Gains) :-
    model_votes(Model, Votes),
    maplist(reweigh_vote(Model), Votes, Gains).

reweigh_vote(Model, Vote, Nats-Vote) :-
    arg(1, Vote, Class),
    arg(5, Model, All),
    cells_of(All, Class, Vote, Cells),
    withdraw(Vote),
    cells_outlook(Model, Class, Cells, Outlook),
    best_factor(Outlook, -1, Factor, Nats),
    setarg(3, Vote, Factor).

cells_of([], _, _, []).
cells_of([Cell|All], Class, Vote, Cells) :-
    arg(4, Cell, Fired),
    (   fires(Fired, Class, Vote)
    ->  Cells = [Cell|Rest]
    ;   Cells = Rest
    ),
    cells_of(All, Class, Vote, Rest).

fires([Own-Votes|Fired], Class, Vote) :-
    (   same_term(Own, Class)
    ->  member(Other, Votes),
        same_term(Other, Vote)
    ;   fires(Fired, Class, Vote)
    ).

%!  model_loss(+Model, -Nats) is det.
%
%   Nats describe the labels and the rules' probabilities, under noisy-or.

model_loss(Model, Nats) :-
    Model = model(Classes, _, Labelled, _, Cells, loss(0, Ridge, _)),
    maplist(fit_leak(Model), Classes),
    base_odds(Model, Base),
    foldl(add_cell(Base), Cells, 0, Own),
    foldl(add_leak(Labelled), Classes, Own, Leaked),
    model_votes(Model, Votes),
    foldl(add_misses(Ridge), Votes, Leaked, Nats).

add_cell(Base, cell(Class, Count, _, Fired), Nats0, Nats) :-
    odds(Fired, Class, 1, Factor, Base, Sum),
    Class = class(_, _, Leak, Extra, Weight),
    Raised is Leak * Factor,
    Nats is Nats0 + Count * (0.75 * log(Sum / (Raised - 1 + Extra))
                             + Weight * log(Raised / (Raised - 1))).

add_leak(Labelled, class(_, Scenes, Leak, _, Weight), Nats0, Nats) :-
    Nats is Nats0 + Weight * popcount(Labelled xor Scenes) * log(Leak).

add_misses(Ridge, vote(class(_, Own, _, _, Weight), _-Scenes, Factor), Nats0, Nats) :-
    Nats is Nats0 + (Weight * popcount(Scenes /\ \Own) + Ridge * log(Factor)) * log(Factor).

%!  class_bands(+Model, +Label, -Bands:list(pair)) is det.
%
%   Bands has Band-Scenes, where Band runs from -2 to 2 with the chance of Label.

class_bands(Model, Name, Bands) :-
    outlook(Model, Name, outlook(Extra, _, Terms, _)),
    maplist(band(Extra), Terms, Pairs),
    keysort(Pairs, Sorted),
    group_pairs_by_key(Sorted, Groups),
    maplist(united, Groups, Bands).

band(Extra, term(_, _, Scenes, Raised, Sum), Band-Scenes) :-
    Own is Raised - 1 + Extra,
    Band is max(-2, min(2, round(log(Own / (Sum - Own)) / 1.5))).

%!  unexplained(+Model, -Masses:list(pair)) is det.
%
%   Masses has Label-Mass: about how many of its scenes no rule of any class speaks for.

unexplained(model(_, _, _, _, Cells, _), Masses) :-
    maplist(cell_mass, Cells, Pairs),
    keysort(Pairs, Sorted),
    group_pairs_by_key(Sorted, Groups),
    pairs_keys_values(Groups, Names, Lists),
    maplist(sum_list, Lists, Sums),
    pairs_keys_values(Masses, Names, Sums).

cell_mass(cell(class(Name, _, _, _, _), Count, _, Fired), Name-Mass) :-
    pairs_values(Fired, Lists),
    append(Lists, Votes),
    product(Votes, 1, Product),
    Mass is Count / Product ** 2.0.
