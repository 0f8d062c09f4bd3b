:- module(hybrid_learning_weighing, [reweigh/2, settle/1]).
:- encoding(utf8).
:- set_prolog_flag(optimise, true).

/** <module> Fitting the factors of a model's rules, one after another

The loss is that of likelihood.pl.
*/

:- use_module(library(apply)).
:- use_module(library(lists)).
:- use_module(likelihood).
:- use_module(model).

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
        maplist(plug_leak, Classes),
        setarg(6, Model, loss(0, 0.03, Share)),
        maplist(reweigh_vote(Model), Rounds, _)
    ;   maplist(reweigh_vote(Model), Rounds, _),
        maplist(temper, Votes)
    ).

temper(Vote) :-
    arg(3, Vote, Factor),
    Root is sqrt(Factor),
    setarg(3, Vote, Root).
