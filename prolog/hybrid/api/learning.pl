:- module(hybrid_api_learning, [program/5, rules_for/7, relation_names/2]).
:- encoding(utf8).

/** <module> Learning from the scenes that Python has loaded */

:- use_module(library(apply)).
:- use_module(library(lists)).
:- use_module(library(pairs)).
:- use_module('../facts/geometry').
:- use_module('../learning/learning').
:- use_module('../facts/ontology').
:- use_module(store).

%!  program(+Handle, +Labels:list, +Background, +Options, -Reply:dict) is det.
%
%   Reply has the program that gives the scenes their Labels.

program(Handle, Labels, Background, Options0, Reply) :-
    stored_scenes(Handle, Scenes),
    pairs_keys_values(Examples, Scenes, Labels),
    asking(Background, Options0, Options, Reply),
    learn_program(Examples, Learned, Options),
    include(concept_rule, Background, Concepts),
    with_definitions(Concepts, Learned, Program),
    answer(Program, Reply).

%!  rules_for(+Handle, +Indexes:list(list), +Class, +Scene, +Background, +Options, -Reply) is det.
%
%   Reply has rules for Class, from Indexes, [Positives, Negatives], counted from 0.
%   Unless Scene is `none`, it has the best one that holds there.

rules_for(Handle, [Positives, Negatives], Class, Scene, Background, Options0, Reply) :-
    stored_array(Handle, Array),
    maplist(example(Array, Class), Positives, For),
    maplist(example(Array, not(Class)), Negatives, Against),
    append(For, Against, Examples),
    asking(Background, Options0, Options, Reply),
    (   Scene \== none
    ->  learn_rule(Examples, Scene, Class, Program, Options)
    ;   ( For == [] ; Against == [] )
    ->  learn_rule(Examples, scene(none, none, [], []), Class, Program, Options)
    ;   learn_program(Examples, Whole, [target(Class), aim(precision)|Options]),
        selectchk(otherwise(_), Whole, Program)
    ),
    answer(Program, Reply).

example(Array, Label, Index, Scene-Label) :-
    Place is Index + 1,
    arg(Place, Array, Scene).

asking(Background, Options,
       [background(Background), accuracy(Accuracy), cut_short(CutShort)|Options],
       _{program:_, accuracy:Accuracy, cut_short:CutShort}).

answer(Program, Reply) :-
    program_term(Program, Text),
    get_dict(program, Reply, Text).

%   A saved program then runs without the background.
with_definitions(Concepts, Program0, Program) :-
    (   select(Concept, Concepts, Others),
        Concept = rule(Heads, _),
        member(Head:_, Heads),
        member(rule(_, Body), Program0),
        body_literal(Body, _, Literal),
        defines(Head, Literal)
    ->  with_definitions(Others, [Concept|Program0], Program)
    ;   Program = Program0
    ).

defines(type(_, Name), type(_, Name)).
defines(veto(_, Name), type(_, Name)).
defines(relation(_, _, Name), relation(_, _, Name)).

%!  relation_names(+Background, -Reply:list(string)) is det.
%
%   Reply has what the option relations/1 can name, beyond what scenes state.

relation_names(Background, Reply) :-
    findall(Text,
            ( (   geometric_relation(Name)
              ;   member(Name, [position, chain, distance, in_line])
              ;   member(rule(Heads, _), Background),
                  member(relation(_, _, Name):_, Heads)
              ),
              atom_string(Name, Text)
            ),
            Reply).
