:- module(hybrid_reference,
          [definite/4, assumed/4, described/4, said_feature/2, other_entity/2, refuse/2]).
:- encoding(utf8).

/** <module> What a definite phrase refers to

Known is as in resolution.pl.
*/

:- use_module(library(apply)).
:- use_module(library(lists)).
:- use_module(lexicon, [doubtful/1]).
:- use_module(nouns, [noun_kind/2, singular/2]).
:- use_module(qualities, [aspect_words/3, scene_word/2]).
:- use_module(referring, [fitting/4]).
:- use_module(tokens, [phrase_span/3]).
:- autoload(slips, [one_slip/2]).

%!  definite(+NP, +Scene, +Known, -X) is det.
%
%   X is the one earlier entity that NP fits, or else Scene.
%
%   @throws problem(Span, Problem)

definite(NP, Scene, Known, X) :-
    NP = np(ref(X, _, _), Kind),
    (   Kind = scene(_)
    ->  X = Scene
    ;   candidates(Kind, X, Known, Entities),
        (   Entities = [entity(Y, _, _, _)]
        ->  X = Y
        ;   Entities = [_|_]
        ->  refuse(NP, ambiguous(Entities))
        ;   convlist(unhidden, Known, Hidden),
            candidates(Kind, X, Hidden, [_|_])
        ->  refuse(NP, out_of_scope)
        ;   ( Kind == again ; Kind = the(d([], type(Noun), [], [])), scene_word(Noun, _) )
        ->  X = Scene
        ;   include(other_entity(_), Known, Earlier),
            refuse(NP, no_antecedent(Earlier))
        )
    ).

unhidden(hidden(Entity), Entity).

%   `again` is a subject that was left out, whose variable is known.
candidates(again, X, Known, Entities) :-
    include(is_entity(X), Known, Entities).
candidates(label(Label), _, Known, Entities) :-
    include(labelled([Label], []), Known, Entities).
candidates(the(Description), _, Known, Entities) :-
    described(Description, Noun, Features, Labels),
    (   Labels == []
    ->  fitting(Noun, Features, Known, Exact)
    ;   include(labelled(Labels, Features), Known, Exact)
    ),
    (   Exact == [],
        Description = d(Colours, type(Plural), _, Rest),
        singular(Plural, Type),
        Type \== Plural
    ->  candidates(the(d(Colours, type(Type), Labels, Rest)), _, Known, Entities)
    ;   Entities = Exact
    ).

is_entity(X, entity(Y, _, _, _)) :-
    X == Y.

labelled(Labels, Wanted, entity(_, _, Features, Labels)) :-
    subset(Wanted, Features).

%!  assumed(+NP, +Subject, +Known, -New) is semidet.
%
%   NP is "the sky" with no sky before it, and New introduces one. Beside parts that were
%   introduced with "a", other than Subject, a new count noun is more likely a slip.

assumed(np(Ref, the(d(Colours, type(Typed), [], Features))), Subject, Known,
        np(Ref, new(a, any, d(Colours, type(Type), [], Features), [], none))) :-
    singular(Typed, Type),
    \+ ( doubtful(Typed) ; scene_word(Typed, _) ; aspect_words(_, _, Typed) ),
    \+ ( ( member(Item, Known), ( Item = Entity ; Item = hidden(Entity) ) ),
         Entity = entity(X, _, Own, _),
         (   memberchk(type(Earlier), Own)
         ->  (   ( memberchk(Earlier, [Type, Typed]) ; one_slip(Type, Earlier) )
             ->  true
             ;   X \== Subject,
                 \+ noun_kind(Type, mass),
                 \+ ( member(assumed(Y), Known), Y == X )
             )
         ;   true
         )
       ).

%!  described(+Description, -Noun, -Features, -Labels) is det.

described(d(Colours, Head, Labels, Said), Noun, Features, Labels) :-
    maplist(said_feature, Said, Rest),
    (   Head = type(_)
    ->  Noun = object,
        Features = [Head|Untyped]
    ;   Noun = Head,
        Features = Untyped
    ),
    foldl(colour_feature, Colours, Untyped, Rest).

%!  said_feature(+Said, -Feature) is det.

said_feature(Said, Feature) :-
    ( Said = marked(Attribute) -> Feature = property(Attribute, true) ; Feature = Said ).

colour_feature(Colour, [property(colour, Colour)|Rest], Rest).

%!  other_entity(+X, +Item) is semidet.
%
%   Item is an entity, and not X's.

other_entity(X, entity(Y, _, _, _)) :-
    X \== Y.

%!  refuse(+NP, +Problem).
%
%   @throws problem(Span, Problem), Span being where NP stands

refuse(np(ref(_, From, To), _), Problem) :-
    ( From == To -> Span = none ; phrase_span(From, To, Span) ),
    throw(problem(Span, Problem)).
