:- module(hybrid_api_cues, [cues/2, rule/4]).
:- encoding(utf8).

/** <module> Cues, for Python */

:- use_module(library(apply)).
:- use_module(library(lists)).
:- use_module(library(pairs)).
:- use_module('../facts/cues').
:- use_module('../facts/ontology').
:- use_module(store).

%!  cues(+Handle, -Reply:list) is det.
%
%   Reply has [Count, Description, Scenes] for each cue of the stored scenes. Scenes is the
%   text of a JSON list of their indexes, which is quicker to write.

cues(Handle, Reply) :-
    stored_scenes(Handle, Scenes),
    findall(Cue-Index, (nth0(Index, Scenes, Scene), scene_cue(Scene, Cue)), Pairs),
    keysort(Pairs, Sorted),
    group_pairs_by_key(Sorted, Groups),
    maplist(cue_reply, Groups, Reply).

cue_reply(cue(Count, Description)-Indexes, [Count, Named, Text]) :-
    maplist(named, Description, Named),
    format(string(Text), "~w", [Indexes]).

named(Attribute-Value, [Name, Text]) :-
    atom_string(Attribute, Name),
    atom_string(Value, Text).

%!  rule(+Count, +Description:list(list), +Class, -Reply:string) is det.
%
%   Reply is the program that gives Class wherever the cue holds.

rule(Count, Lists, Class, Reply) :-
    findall(Attribute-Value, member([Attribute, Value], Lists), Description),
    cue_rule(cue(Count, Description), Class, Rule),
    program_term([Rule], Reply).
