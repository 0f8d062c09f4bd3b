:- module(hybrid_learning_wholes,
          [ quality_conditions/5,
            majority_conditions/3,
            line_conditions/4
          ]).
:- encoding(utf8).
:- set_prolog_flag(optimise, true).

/** <module> What else there is to say of a whole scene

These are whole/3 conditions of pattern.pl. Scenes come as in numbers.pl.
*/

:- use_module(library(apply)).
:- use_module(library(lists)).
:- use_module('../facts/measures').
:- use_module(grid).
:- use_module(pattern).
:- use_module(vocabulary).

%!  quality_conditions(+Placed, +Grid, +Naming, +Negation, -Conditions:list) is det.
%
%   Conditions say that a scene has, or lacks, a word that several scenes have. Naming
%   is what a type costs, and a quality costs a little more than an object of one.

quality_conditions(Placed, Grid, Naming, Negation, Conditions) :-
    findall(quality(Attribute, Value)-Guard,
            ( member(Start-Scene, Placed),
              scene_quality(Scene, Attribute, Value),
              arg(3, Scene, Parts),
              length(Parts, Count),
              Guard is Start + Count
            ),
            Pairs),
    keyed_sets(Pairs, Sets),
    naming_cost(Sets, Own),
    price(quality, Price),
    Cost is Price + max(Naming, Own),
    phrase(foldl(quality(Grid, Cost, Negation), Sets), Conditions).

quality(_, _, _, _-Scenes) -->
    { popcount(Scenes) < 2 },
    !.
quality(Grid, Cost, Negation, Form-Scenes) -->
    [whole(Cost, Scenes, Form)],
    (   { Negation == true }
    ->  { grid_scenes(Grid, All),
          Others is All xor Scenes,
          price(negation, Price),
          Denied is Cost + Price
        },
        [whole(Denied, Others, not(Form))]
    ;   []
    ).

%!  majority_conditions(+Grid, +Tests:list, -Conditions:list) is det.
%
%   Conditions say that more objects pass one of Tests than another, of the same attribute.

majority_conditions(Grid, Tests, Conditions) :-
    maplist(test_levels(Grid), Tests, Counted),
    phrase(foldl(majorities(Counted), Counted), Conditions).

test_levels(Grid, Test, Test-Levels) :-
    arg(2, Test, Objects),
    at_least(Grid, Objects, Levels).

majorities(Counted, Many) -->
    foldl(majority(Many), Counted).

majority(Many-ManyLevels, Few-FewLevels) -->
    (   { Many = test(ManyCost, _, value(Attribute, Value)),
          Few = test(FewCost, _, value(Attribute, Other)),
          Value \== Other,
          ManyLevels = [_, _|_],
          ahead(ManyLevels, FewLevels, 0, Scenes),
          Scenes \== 0
        }
    ->  { price(majority, Price),
          Cost is Price + ManyCost + FewCost
        },
        [whole(Cost, Scenes, more(Many, Few))]
    ;   []
    ).

ahead([], _, Scenes, Scenes).
ahead([Many|ManyLevels], FewLevels0, Scenes0, Scenes) :-
    (   FewLevels0 = [Few|FewLevels]
    ->  Scenes1 is Scenes0 \/ (Many /\ \Few),
        ahead(ManyLevels, FewLevels, Scenes1, Scenes)
    ;   Scenes is Scenes0 \/ Many
    ).

%!  line_conditions(+Placed, +Grid, +Descriptions:list, -Conditions:list) is det.
%
%   Conditions say that three or more objects of a description, one test or none, lie in
%   a line.

line_conditions(Placed, Grid, Descriptions, Conditions) :-
    phrase(foldl(lines(Placed, Grid), Descriptions), Conditions).

lines(Placed, Grid, Tests) -->
    { (   Tests = [test(Described, Objects, _)]
      ->  true
      ;   Described = 0,
          grid_objects(Grid, Objects)
      ),
      findall(N-Guard, (member(Scene, Placed), in_line(Scene, Objects, N, Guard)), Pairs),
      keyed_sets(Pairs, Sets),
      price(line, Price),
      Cost is Price + Described
    },
    foldl(line(Tests, Cost), Sets).

in_line(Start-scene(_, _, Parts, _), Objects, N, Guard) :-
    include(among(Objects, Start), Parts, Own),
    Own = [_, _, _|_],
    most_in_line(Own, Most),
    length(Parts, Count),
    Guard is Start + Count,
    between(3, Most, N).

among(Objects, Start, part(Index, _, _)) :-
    getbit(Objects, Start + Index) =:= 1.

%   Of lines that fit alike, the longest is least likely to be there by chance.
line(Tests, Most, N-Scenes) -->
    { Cost is Most - log(N) / 4 },
    [whole(Cost, Scenes, in_line(Tests, N))].
