:- module(hybrid_api_packing, [store_packed/4]).
:- encoding(utf8).
:- set_prolog_flag(optimise, true).

/** <module> Scenes in the short form in which Python sends many

Reading the text is most of the cost of loading, so each list of attributes and
each list of relations' names is sent once, and referred to by its number.
*/

:- use_module(store).

%!  store_packed(+Handle, +Packed, +Released, -Reply) is det.
%
%   As store/4. Packed is packed(Kinds, Names, PartKinds, Boxes, Scenes). PartKinds and
%   Boxes have an item for each part of each scene, unless Boxes is empty, and a box is a
%   list or `null`. A scene is s(Id, Size, PartCount, Names, Bits, Rest), where Rest is the
%   rest of its Given.

store_packed(Handle, packed(KindList, NameList, PartKinds, Boxes, Packed), Released, Reply) :-
    compound_name_arguments(Kinds, kinds, KindList),
    compound_name_arguments(Names, names, NameList),
    scenes(Packed, Kinds, Names, PartKinds, Boxes, Scenes),
    store(Handle, Scenes, Released, Reply).

scenes([], _, _, _, _, []).
scenes([s(Id, Size, Count, Number, Bits, Rest)|Packed], Kinds, Names, PartKinds0, Boxes0,
       [scene(Id, Size, Parts, Given)|Scenes]) :-
    parts(0, Count, Kinds, PartKinds0, PartKinds, Boxes0, Boxes, Parts),
    arg(Number, Names, Own),
    given(Own, Bits, Rest, Given),
    scenes(Packed, Kinds, Names, PartKinds, Boxes, Scenes).

parts(Index, Count, Kinds, PartKinds0, PartKinds, Boxes0, Boxes, Parts) :-
    (   Index == Count
    ->  PartKinds = PartKinds0, Boxes = Boxes0, Parts = []
    ;   PartKinds0 = [Kind|PartKinds1],
        ( Boxes0 = [Edges|Boxes1] -> true ; Edges = null, Boxes1 = [] ),
        arg(Kind, Kinds, Attributes),
        (   Edges = [X1, Y1, X2, Y2]
        ->  Parts = [part(Index, box(X1, Y1, X2, Y2), Attributes)|More]
        ;   Parts = [part(Index, none, Attributes)|More]
        ),
        Next is Index + 1,
        parts(Next, Count, Kinds, PartKinds1, PartKinds, Boxes1, Boxes, More)
    ).

given([], [], Rest, Rest).
given([Name|Names], [Bits|More], Rest, [Name-Bits|Given]) :-
    given(Names, More, Rest, Given).
