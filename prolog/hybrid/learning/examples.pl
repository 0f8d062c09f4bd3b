:- module(hybrid_learning_examples, [prepared/5, with_background/3, laid_out/5, bonus/2]).
:- encoding(utf8).
:- set_prolog_flag(optimise, true).

/** <module> Examples, each Scene-Label, made ready for the search */

:- use_module(library(apply)).
:- use_module(library(option)).
:- use_module(library(pairs)).
:- use_module('../rules/concepts').
:- use_module(grid).
:- use_module(stages).

%!  prepared(+Examples, +Clock, +Options, -Workspace, -Sets:list(pair)) is det.
%
%   Workspace is that of stages.pl, and Sets has Label-Scenes for each label.

prepared(Examples0, Clock, Options, Workspace, Sets) :-
    with_background(Options, Examples0, Examples),
    laid_out(Examples, Clock, Options, Workspace, Sets).

%!  with_background(+Options, +Examples0, -Examples) is det.
%
%   Examples have what the concept rules of the option background/1 define.

with_background(Options, Examples0, Examples) :-
    option(background(Background), Options, []),
    concept_plan(Background, Plan),
    (   Plan == []
    ->  Examples = Examples0
    ;   pairs_keys_values(Examples0, Plain, Labels),
        maplist(apply_concepts(Plan), Plain, Scenes),
        pairs_keys_values(Examples, Scenes, Labels)
    ).

%!  laid_out(+Examples, +Clock, +Options, -Workspace, -Sets:list(pair)) is det.
%
%   As prepared/5, for Examples that have their concepts. Those of one size keep their order.

laid_out(Examples, Clock, Options, Workspace, Sets) :-
    sized(Examples, Keyed),
    sort(1, @>=, Keyed, Sized),
    placed(Sized, 0, Placed, Sizes, Labels, Guards),
    keyed_sets(Guards, Sets),
    workspace(layout(Placed, Sizes, Labels, Sets), Clock, Options, Workspace).

sized([], []).
sized([Example|Examples], [Size-Example|Sized]) :-
    Example = scene(_, _, Parts, _)-_,
    length(Parts, Size),
    sized(Examples, Sized).

placed([], _, [], [], [], []).
placed([Size-(Scene-Label)|Sized], Start, [Start-Scene|Placed], [Size|Sizes], [Label|Labels],
       [Label-Guard|Guards]) :-
    Guard is Start + Size,
    Next is Guard + 1,
    placed(Sized, Next, Placed, Sizes, Labels, Guards).

%!  bonus(+Scenes, -Nats) is det.
%
%   A few Scenes cannot pay for any rule, but one that fits them all is still wanted.

bonus(Scenes, Bonus) :-
    Bonus is max(0, 12 - 0.12 * popcount(Scenes)).
