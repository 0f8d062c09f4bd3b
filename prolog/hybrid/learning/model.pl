:- module(hybrid_learning_model,
          [ model/4,
            model/5,
            model_class/3,
            model_votes/2,
            model_default/2,
            vote_rule/3,
            vote_probability/2,
            cast/4,
            withdraw/1,
            fit_leak/2,
            plug_leak/1,
            base_odds/2,
            odds/6,
            unexplained/2
          ]).
:- encoding(utf8).
:- set_prolog_flag(optimise, true).

/** <module> Weighted rules of all the classes, and the scenes in which they fire

Under noisy-or, a rule of probability P multiplies one plus its class's odds by the
factor 1/(1-P).

A class also has a leak: its odds where none of its rules fires. It is no part of
the program, but without it label noise would be described by rules.

A model is changed in place. Its scenes are divided into cells, each of one class and
with the same rules firing, so that the work does not grow with the number of scenes.
*/

:- use_module(library(apply)).
:- use_module(library(lists)).
:- use_module(library(pairs)).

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

%!  model_class(+Model, +Label, -Class) is semidet.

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

%!  fit_leak(+Model, +Class) is det.
%
%   Give Class the odds that it has in the scenes where none of its rules fires.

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

%!  plug_leak(+Class) is det.
%
%   Leave Class with only its rules.

plug_leak(Class) :-
    least_leak(Leak),
    setarg(3, Class, Leak).

%!  base_odds(+Model, -Sum) is det.
%
%   Sum is that of all classes' odds where nothing fires.

base_odds(model(Classes, _, _, _, _, _), Sum) :-
    foldl(add_base, Classes, 0, Sum).

add_base(class(_, _, Leak, Extra, _), Sum0, Sum) :-
    Sum is Sum0 + Leak - 1 + Extra.

%!  odds(+Fired, +Class, +Factor0, -Factor, +Sum0, -Sum) is det.
%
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
