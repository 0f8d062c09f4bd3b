:- module(hybrid_learning_probe, [costly/1, probe/5, promising/6]).
:- encoding(utf8).

/** <module> Asking a sample whether a stage is worth running on all the scenes

On real data, relations seldom add to what the votes say, and finding that out would
take most of the time. So a few hundred scenes are searched first, for a rule that
tells apart scenes to which the votes give about the same chance.
*/

:- use_module(library(apply)).
:- use_module(library(lists)).
:- use_module(library(option)).
:- use_module(library(pairs)).
:- use_module(examples).
:- use_module(grid).
:- use_module(likelihood).
:- use_module(pattern).
:- use_module(sampling).
:- use_module(score).
:- use_module(search).
:- use_module(stages).

%!  costly(+Workspace) is semidet.
%
%   Relating the objects of all the scenes takes much longer than a probe.

costly(Workspace) :-
    workspace_pairs(Workspace, Pairs),
    Pairs > 30_000.

%!  probe(+Workspace, +Model, +Classes, +Options, -Probe) is det.
%
%   Probe has a sample that favours those of Classes about which Model is in doubt. It
%   is `needless` where that would be half of the scenes.

probe(Workspace, Model, Classes, Options, Probe) :-
    include(in_doubt(Model), Classes, Doubtful),
    findall(Name, member(class(Name, _, _), Doubtful), Names),
    workspace_examples(Workspace, Guarded),
    maplist(grouped(Names), Guarded, Keyed),
    even_sample(Keyed, Sample),
    length(Guarded, All),
    length(Sample, Some),
    (   2 * Some > All
    ->  Probe = needless
    ;   sort(2, @<, Sample, Ordered),
        pairs_keys_values(Ordered, Examples, Guards),
        findall(Kind, condition_kind(Kind), Every),
        option(conditions(Kinds), Options, Every),
        subtract(Kinds, [size, share, measure], Fewer),
        workspace_clock(Workspace, Clock),
        laid_out(Examples, Clock, [conditions(Fewer)|Options], Small, Sets),
        workspace_examples(Small, Moved),
        pairs_values(Moved, Own),
        pairs_keys_values(Places, Guards, Own),
        Probe = probe(Small, Sets, Places)
    ).

in_doubt(Model, class(Name, goal(Positives, Negatives, _), _)) :-
    class_bands(Model, Name, Bands),
    pairs_values(Bands, Cells),
    mixture_cost(Cells, Positives, Nats),
    Labelled is Positives \/ Negatives,
    mixture_cost([Labelled], Positives, Before),
    Nats > 12 + 0.08 * Before.

grouped(Names, Guarded, Group-Guarded) :-
    Guarded = (_-Label)-_,
    (   memberchk(Label, Names)
    ->  Group = own(Label)
    ;   Group = rest
    ).

%!  promising(+Stage, +Model, +Classes, -Names:list, +Probe0, -Probe) is det.
%
%   Stage may well improve on Model for the classes of Names.

promising(_, _, Classes, Names, needless, needless) :-
    !,
    findall(Name, member(class(Name, _, _), Classes), Names).
promising(Stage, Model, Classes, Names, probe(Small0, Sets, Places), probe(Small, Sets, Places)) :-
    include(in_doubt(Model), Classes, Doubtful),
    (   Doubtful == []
    ->  Small = Small0,
        Names = []
    ;   stage_search(Stage, search(Grid, Moves, effort(Reach, Language, _), Clock), Small0, Small),
        Search = search(Grid, Moves, effort(Reach, Language, 4), Clock),
        convlist(improvable(Search, Model, Sets, Places), Doubtful, Names)
    ).

improvable(Search, Model, Sets, Places, class(Name, _, _), Name) :-
    memberchk(Name-Positives, Sets),
    class_bands(Model, Name, All),
    maplist(moved(Places), All, Bands),
    pairs_values(Bands, Cells),
    foldl(unite, Cells, 0, Labelled),
    mixture_cost([Labelled], Positives, Before),
    mixture_cost(Cells, Positives, Left),
    Bar is max(3, 0.25 * min(Left, Before - Left)),
    foldl(likely, Bands, 0, Likely),
    Unlikely is Labelled xor Likely,
    member(Scenes, [Likely, Unlikely]),
    For is Scenes /\ Positives,
    Against is Scenes xor For,
    mixture_cost([Scenes], Positives, Open),
    Open > Bar + 10,
    task(For, Against, 0, 0, 0, Task),
    quick_rule(Search, Task, Bar, found(_, Body, Covered)),
    foldl(add_saving(Positives, Covered), Cells, 0, Saving),
    body_cost(Body, Cost),
    Saving - Cost > Bar,
    !.

moved(Places, Band-Scenes, Band-Own) :-
    findall(New, (member(Old-New, Places), getbit(Scenes, Old) =:= 1), Positions),
    bitset(Positions, Own).

likely(Band-Scenes, Likely0, Likely) :-
    (   Band >= -1
    ->  Likely is Likely0 \/ Scenes
    ;   Likely = Likely0
    ).

add_saving(Positives, Covered, Scenes, Nats0, Nats) :-
    Inside is Scenes /\ Covered,
    Outside is Scenes xor Inside,
    mixture_cost([Scenes], Positives, Together),
    mixture_cost([Inside, Outside], Positives, Apart),
    Nats is Nats0 + max(0, Together - Apart).
