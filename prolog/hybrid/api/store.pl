:- module(hybrid_api_store, [store/4, stored_scenes/2, stored_array/2, stored_indexes/2]).
:- encoding(utf8).

/** <module> Scenes that Python has loaded

They live in global variables, which are read without being copied.
*/

:- use_module(library(apply)).
:- use_module(library(lists)).
:- autoload('../rules/matching', [indexed_scene/2]).

%!  store(+Handle:atom, +Scenes:list, +Released:list(atom), -Reply) is det.
%
%   Keep Scenes under Handle, and forget the scenes under each of Released.

store(Handle, Scenes, Released, true) :-
    forall(member(Old, Released), nb_delete(Old)),
    compound_name_arguments(Array, scenes, Scenes),
    nb_setval(Handle, stored(Array, unindexed)).

%!  stored_array(+Handle, -Array) is det.
%
%   Array has an argument for each scene.

stored_array(Handle, Array) :-
    nb_getval(Handle, stored(Array, _)).

%!  stored_scenes(+Handle, -Scenes:list) is det.

stored_scenes(Handle, Scenes) :-
    stored_array(Handle, Array),
    compound_name_arguments(Array, _, Scenes).

%!  stored_indexes(+Handle, -Indexed:list) is det.
%
%   Indexed holds the scenes as indexed_scene/2 gives them, made on first use.

stored_indexes(Handle, Indexed) :-
    nb_getval(Handle, Stored),
    (   arg(2, Stored, unindexed)
    ->  stored_scenes(Handle, Scenes),
        maplist(indexed_scene, Scenes, Indexed),
        nb_setarg(2, Stored, Indexed)
    ;   arg(2, Stored, Indexed)
    ).
