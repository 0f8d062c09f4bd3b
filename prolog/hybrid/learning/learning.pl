:- module(hybrid_learning, [learn_program/3, learn_rule/5]).
:- encoding(utf8).

/** <module> Learning rules from labelled scenes

Nothing is declared, and nothing is random: the same examples give the same rules.
Both predicates take these options:

  - relations(+Names): use only these relations. `position` allows positions in
    the image, `chain` the chains of a video, and `distance` and `in_line` those two.
  - conditions(+Kinds): use only these kinds of condition, of condition_kind/1.
  - background(+Program): its concept rules add types and relations to the scenes.
  - negation(+Boolean): whether a rule may deny or limit something. Default `true`.
  - time_budget(+Seconds): then return the best rules so far. Default 600.
  - cut_short(-Boolean): whether the budget ran out.
  - accuracy(-Fraction): of the result on the examples.
*/

:- use_module(library(apply)).
:- use_module(library(error)).
:- use_module(library(lists)).
:- use_module(library(option)).
:- use_module(library(pairs)).
:- use_module(classes).
:- use_module(clock).
:- use_module(examples).
:- use_module(program).
:- use_module(sampling).
:- use_module(single).

%!  learn_program(+Examples:list(pair), -Program, +Options) is det.
%
%   Program gives each Scene-Label of Examples its label. The class `other` is the
%   Otherwise class; without it, the class that is hardest to describe. Also takes:
%
%     - target(+Class): learn rules for Class alone.
%     - every_class(+Boolean): whether the Otherwise class gets rules like the rest.
%     - max_rules(+Count): for each class. Default 5.
%     - aim(+Aim): `accuracy`, or `precision` for rules that are to explain; see naming.pl.

learn_program(Examples0, Program, Options) :-
    must_be(list, Examples0),
    relabelled(Examples0, Options, Examples, Otherwise),
    sample(Examples, Sample),
    started(Options, Clock),
    prepared(Sample, Clock, Options, Workspace, Sets),
    option(max_rules(Most), Options, 5),
    option(every_class(Every), Options, false),
    classes_rules(Workspace, terms(Sets, Otherwise, Every, Most), Options, Weighing, Classes),
    (   Sample == Examples
    ->  classes_program(Classes, Weighing, Sets, Program, Accuracy)
    ;   on_all(Examples, Options, Classes, AllClasses, AllSets),
        classes_program(AllClasses, Weighing, AllSets, Program, Accuracy)
    ),
    report(Options, Clock, Accuracy).

%   Otherwise is named(Class), or `free` where the learner chooses.
relabelled(Examples0, Options, Examples, Otherwise) :-
    pairs_values(Examples0, All),
    sort(All, Labels),
    (   Labels = [_, _|_]
    ->  true
    ;   throw(hybrid_error("Learning needs scenes of at least two classes."))
    ),
    (   option(target(Target), Options)
    ->  (   selectchk(Target, Labels, Others)
        ->  rest_name(Others, Target, Rest)
        ;   atomic_list_concat(Labels, ', ', Known),
            format(string(Text), "No scene is labelled ~w. The labels are: ~w.", [Target, Known]),
            throw(hybrid_error(Text))
        ),
        Otherwise = named(Rest),
        maplist(against(Target, Rest), Examples0, Examples)
    ;   Examples = Examples0,
        (   memberchk(other, Labels)
        ->  Otherwise = named(other)
        ;   Otherwise = free
        )
    ).

rest_name([Only], _, Only) :- !.
rest_name(_, other, rest) :- !.
rest_name(_, _, other).

against(Target, Rest, Scene-Label0, Scene-Label) :-
    (   Label0 == Target
    ->  Label = Target
    ;   Label = Rest
    ).

started(Options, Clock) :-
    option(time_budget(Budget), Options, 600),
    clock(Budget, Clock).

report(Options, Clock, Accuracy) :-
    cut_short(Clock, CutShort),
    option(cut_short(CutShort), Options, _),
    option(accuracy(Accuracy), Options, _).

%!  learn_rule(+Examples:list(pair), +Scene, +Class, -Program, +Options) is det.
%
%   Program has the one rule that holds in Scene and best tells the Examples of
%   Class from the others. It is empty where no rule does better than chance.
%   The option precision(+Fraction) is the least that the rule may have on Examples.

learn_rule(Examples, Scene, Class, Program, Options) :-
    maplist(sign(Class), Examples, Signed),
    started(Options, Clock),
    scene_rule(Signed, Scene, Clock, Options, Goal, Rules),
    rule_program(Class, Goal, Rules, Program, Accuracy),
    report(Options, Clock, Accuracy).

sign(Class, Scene-Label, Scene-Sign) :-
    (   Label == Class
    ->  Sign = positive
    ;   Sign = negative
    ).
