:- module(hybrid_api_export, [whole_program/4, questions/2, scene_facts/4]).
:- encoding(utf8).

/** <module> What hybrid.logic.problog asks for */

:- use_module(library(lists)).
:- use_module('../notation/export').
:- use_module('../notation/lpad_text', [name_text/2]).
:- use_module('../facts/ontology', [class_rule/1, giving_head/2]).

%!  whole_program(+Program, +Dialect, +Scenes, -Text) is det.
%
%   Text has Program and the facts of Scenes, each a list [Scene, Scores].

whole_program(Program, Dialect, Scenes, Text) :-
    export_rules(Program, Dialect, Rules),
    findall(Line,
            ( member([Scene, Scores], Scenes),
              export_scene(Program, Dialect, Scene, Scores, Lines),
              member(Line, [""|Lines])
            ; Dialect == problog, Scenes \== [],
              member(Line, ["", "query(class(S, _)) :- scene(S, _)."])
            ),
            Facts),
    append(Rules, Facts, All),
    export_frame(Dialect, All, Text).

%!  questions(+Program, -Reply) is det.
%
%   Reply has Program's `rules` for ProbLog, the `positions` of its class rules, and its
%   `classes` as [Name, Atom], the Otherwise class last.

questions(Program, _{rules:Text, positions:Positions, classes:Classes}) :-
    export_rules(Program, problog, Lines),
    export_frame(problog, Lines, Text),
    findall(Position, (nth0(Position, Program, Rule), class_rule(Rule)), Positions),
    ( memberchk(otherwise(Default), Program) -> true ; Default = other ),
    findall([Name, Written],
            ( (   member(Rule, Program), class_rule(Rule),
                  Rule = rule(Heads, _), member(Head:_, Heads), giving_head(Head, Class)
              ;   Class = Default
              ),
              atom_string(Class, Name),
              name_text(Class, Atom),
              atom_string(Atom, Written)
            ),
            Classes).

%!  scene_facts(+Program, +Scene, +Scores, -Lines) is det.

scene_facts(Program, Scene, Scores, Lines) :-
    export_scene(Program, problog, Scene, Scores, Lines).
