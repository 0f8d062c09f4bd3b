:- module(hybrid_guessing, [guessed/4]).
:- encoding(utf8).

/** <module> The simplest statement with a sentence's own names, for one that no small edit mends */

:- use_module(library(apply), [exclude/3]).
:- use_module(library(lists)).
:- use_module(lexicon, [doubtful/1, imperative/1, reserved/1]).
:- use_module(nouns, [name_words/2, singular/2]).
:- use_module(qualities, [aspect_words/3, quality_meant/3]).

%!  guessed(+Typed:list(atom), +Types, +Classes, -Statement) is det.
%
%   Statement leads from the first of Types among the words Typed, or else from a quality, to
%   the last of Classes. With no class it ignores something, and with no condition it is about
%   the other images. Where there are no Types or Classes, the typed nouns stand in.

guessed(Typed, Types, Classes, Statement) :-
    reverse(Typed, Latest),
    ( named(Latest, Classes, Class) -> Classed = true ; any(Classes, other, Class) ),
    (   ( memberchk(if, Typed) -> dismisses(Typed) ; true ),
        ignored(Typed, Types, Classed, What)
    ->  Statement = ignore(What, all)
    ;   nonvar(Classed),
        condition(Typed, Types, Word, Scene, Literal)
    ->  once(append(Before, [Word|After], Typed)),
        once(( append(_, Ending, After), length(Ending, Count), Count =< 4 )),
        ( denies(Ending) -> Head = veto(Scene, Class) ; Head = type(Scene, Class) ),
        ( denies(Before) -> Body = [\+ [Literal]] ; Body = [Literal] ),
        Statement = rule([Head:1.0], Body)
    ;   intersection([only, nothing], Typed, [_|_])
    ->  Statement = only(Class)
    ;   intersection([else, other, others, otherwise, rest, default], Typed, [_|_])
    ->  ( denies(Typed) -> Statement = only(Class) ; Statement = otherwise(Class) )
    ;   % An example must not tie the cue that was typed to a class that was not.
        exclude(typed(Typed), Types, Others),
        any(Others, cup, Type),
        Statement = rule([type(_, Class):1.0], [type(_, Type)])
    ).

typed(Typed, Name) :-
    named(Typed, [Name], _).

ignored(Typed, Types, Classed, What) :-
    (   Types \== [],
        ( var(Classed) ; dismisses(Typed) ),
        named(Typed, Types, Type)
    ->  What = type(Type)
    ;   member(Word, Typed), Word \== focus, aspect_words(What, _, Word)
    ->  true
    ;   intersection([look, focus], Typed, [_|_])
    ->  What = background
    ;   dismisses(Typed),
        (   memberchk(where, Typed)
        ->  What = position
        ;   named(Typed, Types, Type)
        ->  What = type(Type)
        ;   What = background
        )
    ).

%   Such a sentence doubts a cue, so a rule that rests on the cue would say the opposite.
dismisses(Typed) :-
    (   member(Word, Typed),
        (   imperative(Word), \+ memberchk(Word, [include, keep, use, fix, check])
        ;   memberchk(Word, [matter, matters, irrelevant, relevant, important, evidence, depend])
        )
    ;   denies(Typed),
        intersection([necessarily, reason, because, enough], Typed, [_|_])
    ),
    !.

condition(Typed, Types, Word, _, type(_, Type)) :-
    member(Word, Typed),
    named([Word], Types, Type).
condition(Typed, _, Word, Scene, quality(Scene, Value, Attribute)) :-
    member(Word, Typed),
    ( memberchk(Word-Adjective, [noise-noisy, blur-blurred]) -> true ; Adjective = Word ),
    quality_meant(Adjective, Value, Attribute).

denies(Words) :-
    intersection(Words, [no, not, never, without, t, cannot], [_|_]).

named(Typed, Names, Name) :-
    member(Word, Typed),
    singular(Word, One),
    (   Names == []
    ->  \+ ( reserved(Word) ; doubtful(Word) ; imperative(Word) ; atom_length(Word, 1) ),
        \+ memberchk(Word, [matter, matters, doesn, isn, don]),
        Name = One
    ;   member(Name, Names),
        name_words(Name, Parts),
        last(Parts, Last),
        memberchk(Last, [Word, One])
    ),
    !.

any(Names, Default, Name) :-
    ( Names = [Name|_] -> true ; Name = Default ).
