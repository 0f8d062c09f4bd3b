:- module(hybrid_learning, [learn_program/3, learn_rule/5]).
:- encoding(utf8).

/** <module> Learning rules from labelled scenes

Nothing is declared, and nothing is random: the same examples give the same rules.
Both predicates take these options:

  - relations(+Names): use only these relations. `position` allows positions in
    the image, and `chain` the chains of a video.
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
:- use_module(concepts).
:- use_module(learning/clock).
:- use_module(learning/covering).
:- use_module(learning/grid).
:- use_module(learning/program).
:- use_module(learning/sampling).
:- use_module(learning/score).
:- use_module(learning/search).
:- use_module(learning/stages).

%!  learn_program(+Examples:list(pair), -Program, +Options) is det.
%
%   Program gives each Scene-Label of Examples its label. The class `other` is the
%   Otherwise class; without it, the class that is hardest to describe. Also takes:
%
%     - target(+Class): learn rules for Class alone.
%     - max_rules(+Count): for each class. Default 5.

learn_program(Examples0, Program, Options) :-
    must_be(list(pair), Examples0),
    relabelled(Examples0, Options, Examples, Otherwise),
    sample(Examples, Sample),
    prepared(Sample, Options, Clock, Workspace, Sets),
    pairs_values(Sets, All),
    sum_list(All, Labelled),
    bonus(Labelled, Bonus),
    convlist(open_class(Otherwise, Labelled, Bonus), Sets, Classes0),
    option(max_rules(Most), Options, 5),
    stages(Workspace, Stages),
    staged(Stages, Workspace, Clock, Otherwise, Most, Classes0, Classes),
    (   Sample == Examples
    ->  classes_program(Classes, Otherwise, Sets, Program, Accuracy)
    ;   option(background(Background), Options, []),
        on_all(Examples, Background, Classes, AllClasses, AllSets),
        classes_program(AllClasses, Otherwise, AllSets, Program, Accuracy)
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

%   Sets has Label-Scenes for each label.
prepared(Examples, Options, Clock, Workspace, Sets) :-
    option(time_budget(Budget), Options, 600),
    clock(Budget, Clock),
    map_list_to_pairs(example_size, Examples, Keyed),
    sort(1, @>=, Keyed, Sized),
    foldl(guard, Sized, Plain, Guards, -1, _),
    option(background(Background), Options, []),
    concept_plan(Background, Plan),
    maplist(apply_concepts(Plan), Plain, Scenes),
    pairs_keys(Guards, Labels),
    workspace(Scenes, Labels, Clock, Options, Workspace),
    keyed_sets(Guards, Sets).

example_size(scene(_, _, Parts, _)-_, Size) :-
    length(Parts, Size).

guard(Size-(Scene-Label), Scene, Label-Guard, Last, Guard) :-
    Guard is Last + Size + 1.

%   A few scenes cannot pay for any rule, but one that fits them all is still wanted.
bonus(Labelled, Bonus) :-
    Bonus is max(0, 12 - 0.12 * popcount(Labelled)).

open_class(Otherwise, Labelled, Bonus, Class-Positives, class(Class, Goal, [])) :-
    Otherwise \== named(Class),
    Negatives is Labelled xor Positives,
    Goal = goal(Positives, Negatives, Bonus).

staged([], _, _, _, _, Classes, Classes).
staged([Stage|Stages], Workspace0, Clock, Otherwise, Most, Classes0, Classes) :-
    exclude(settled, Classes0, Open),
    (   (   Open == []
        ;   Open = [_], Otherwise == free
        ;   \+ stages(Workspace0, [Stage|_]), overdue(Clock)
        )
    ->  Classes = Classes0
    ;   progress(Stage, From, Derived, To),
        phase(Clock, From, Derived),
        stage_search(Stage, Search, Workspace0, Workspace),
        length(Classes0, Count),
        Share is (To - Derived) / Count,
        foldl(improved(Search, Most, Share), Classes0, Classes1, Derived, _),
        staged(Stages, Workspace, Clock, Otherwise, Most, Classes1, Classes)
    ).

%   Many exact rules may be one rule that a later stage can say.
settled(class(_, Goal, Rules)) :-
    exact(Goal, Rules),
    length(Rules, Count),
    Goal = goal(_, _, Bonus),
    (   Bonus > 0
    ->  Rules = [Body-_],
        length(Body, Length),
        Length =< 3
    ;   Count =< 2
    ).

%   The shares of a long run done before a stage, after its relations, and after it.
progress(bare, 0, 0.01, 0.05).
progress(plain, 0.05, 0.2, 0.3).
progress(rich, 0.3, 0.45, 1).

improved(Search, Most, Share, Class0, Class, Done, Next) :-
    Next is Done + Share,
    arg(4, Search, Clock),
    phase(Clock, Done, Next),
    (   settled(Class0)
    ->  Class = Class0
    ;   Class0 = class(Name, Goal, Rules0),
        class_rules(Search, Goal, Most, Rules0, Rules),
        Class = class(Name, Goal, Rules)
    ).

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
    prepared([Scene-required|Signed], Options, Clock, Workspace, Sets),
    maplist(set_of(Sets), [positive, negative, required], [Positives, Negatives, Required]),
    Labelled is Positives \/ Negatives,
    bonus(Labelled, Bonus),
    Goal = goal(Positives, Negatives, Bonus),
    option(precision(Precision), Options, 0),
    task(Positives, Negatives, Required, Precision, Bonus, Task),
    (   ( Positives == 0 ; Negatives == 0 )
    ->  Rules = []
    ;   stages(Workspace, Stages),
        staged_rule(Stages, Workspace, Goal, Task, [], Rules)
    ),
    class_program(class(Class, Goal, Rules), Program, Accuracy),
    report(Options, Clock, Accuracy).

sign(Class, Scene-Label, Scene-Sign) :-
    (   Label == Class
    ->  Sign = positive
    ;   Sign = negative
    ).

set_of(Sets, Key, Set) :-
    (   memberchk(Key-Set, Sets)
    ->  true
    ;   Set = 0
    ).

staged_rule([Stage|Stages], Workspace0, Goal, Task, Rules0, Rules) :-
    \+ settled(class(_, Goal, Rules0)),
    !,
    stage_search(Stage, Search, Workspace0, Workspace),
    pairs_keys(Rules0, Starts),
    (   best_rule(Search, Task, Starts, found(_, Body, Scenes))
    ->  Rules1 = [Body-Scenes]
    ;   Rules1 = Rules0
    ),
    staged_rule(Stages, Workspace, Goal, Task, Rules1, Rules).
staged_rule(_, _, _, _, Rules, Rules).
