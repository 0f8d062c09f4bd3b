:- module(hybrid_api_packing, [store_packed/4]).
:- encoding(utf8).
:- set_prolog_flag(optimise, true).

/** <module> Scenes in the short form in which Python sends many

Reading the text is most of the cost of loading, so each list of attributes and
each relation's name is sent once, and referred to by its number.
*/

:- use_module(store).

%!  store_packed(+Handle, +Packed, +Released, -Reply) is det.
%
%   As store/4. Packed is packed(Kinds, Names, Scenes), and a scene is s(Id, Size,
%   [Kind, Box, ...], [Name, Bits, ...], Rest), where a box is a list or `null`,
%   and Rest is the rest of its Given.

store_packed(Handle, packed(KindList, NameList, Packed), Released, Reply) :-
    compound_name_arguments(Kinds, kinds, KindList),
    compound_name_arguments(Names, names, NameList),
    scenes(Packed, Kinds, Names, Scenes),
    store(Handle, Scenes, Released, Reply).

scenes([], _, _, []).
scenes([s(Id, Size, Items, Stated, Rest)|Packed], Kinds, Names,
       [scene(Id, Size, Parts, Given)|Scenes]) :-
    parts(Items, 0, Kinds, Parts),
    given(Stated, Names, Rest, Given),
    scenes(Packed, Kinds, Names, Scenes).

parts([], _, _, []).
parts([Kind, Edges|Items], Index, Kinds, [part(Index, Box, Attributes)|Parts]) :-
    arg(Kind, Kinds, Attributes),
    (   Edges = [X1, Y1, X2, Y2]
    ->  Box = box(X1, Y1, X2, Y2)
    ;   Box = none
    ),
    Next is Index + 1,
    parts(Items, Next, Kinds, Parts).

given([], _, Rest, Rest).
given([Number, Bits|Stated], Names, Rest, [Name-Bits|Given]) :-
    arg(Number, Names, Name),
    given(Stated, Names, Rest, Given).
