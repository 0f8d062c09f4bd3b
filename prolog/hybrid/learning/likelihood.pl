:- module(hybrid_learning_likelihood,
          [ outlook/3,
            cells_outlook/4,
            outlook_prices/3,
            factor_cost/3,
            factor_gain/4,
            best_factor/4,
            model_loss/2,
            class_bands/3
          ]).
:- encoding(utf8).
:- set_prolog_flag(optimise, true).

/** <module> How well the rules of a model.pl together predict the labels

If just one class holds, each has a chance in proportion to its odds, and the Otherwise
class has one more. Under noisy-or, the loss is three quarters of the cost of the
labels by those chances, which is what decides a scene. The rest is a share of the cost
of each class's own yes or no, which keeps a rule's probability near its precision. A
ridge on the factors' logarithms lets a second rule earn a place beside a good one.

Under that loss one weak rule already decides a scene, so nothing asks for a second. The
`softmax` losses do: there a class's odds are the product of its factors, times a small
constant. The class with the largest product wins under both.
*/

:- use_module(library(apply)).
:- use_module(library(lists)).
:- use_module(library(pairs)).
:- use_module(grid).
:- use_module(model).

%!  outlook(+Model, +Label, -Outlook) is det.
%
%   Outlook is outlook(ExtraOdds, Weight, Terms, Loss): what one more rule for Label would
%   meet. Each of Terms is term(Sign, Count, Scenes, LeakTimesFactor, SumOfOdds), where Sign
%   is 1 for Label's own scenes and 0 for the others.

outlook(Model, Name, Outlook) :-
    model_class(Model, Name, Class),
    arg(5, Model, Cells),
    cells_outlook(Model, Class, Cells, Outlook).

%!  cells_outlook(+Model, +Class, +Cells:list, -Outlook) is det.
%
%   As outlook/3, for some of the cells.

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

%!  factor_cost(+Outlook, +Factor, -Nats) is det.
%!  outlook_prices(+Outlook, -Lift, -ShareOfCost) is det.

factor_cost(outlook(_, _, _, loss(_, Ridge, _)), Factor, Nats) :-
    Nats is Ridge * log(Factor) ** 2.

outlook_prices(outlook(_, _, _, loss(Lift, _, Share)), Lift, Share).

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
