:- module(hybrid_known, [compounded/3, shown_names/3, known_name/2, known_as/3]).
:- encoding(utf8).

/** <module> Reading and showing the names that some scenes have

Without scenes, a name of several words needs quotes. With them, Words is a list of:

  - compound(Parts, Name): Name can be typed as the words Parts, the longest first;
  - relation(Parts, Name): the same, for a relation after "is";
  - single(Name): Name is one word, and no other name differs from it only in case;
  - mass(Name): Name takes no article;
  - adjective(Word, Attribute), quality(Word, Attribute): Word is a value of that one
    attribute of parts, or of whole scenes;
  - name(Word), for any name in lower case, and value(Word) for a value that is no type;
  - class(Name), and `video` where the scenes are tracks.
*/

:- use_module(library(apply)).
:- use_module(library(lists)).
:- use_module(lexicon).
:- use_module(nouns).
:- use_module(qualities, [aspect_words/3]).
:- use_module(tokens, [text_tokens/2]).

%!  known_name(+Name, +Words) is semidet.
%!  known_as(+Kind, +Name, +Words) is semidet.
%
%   Name is one of Words, in any case or number. A colour is not known as a noun or attribute.

known_name(Name, Words) :-
    downcase_atom(Name, Lower),
    (   memberchk(name(Lower), Words)
    ->  true
    ;   plural(Lower, Many),
        memberchk(name(Many), Words)
    ).

known_as(Kind, Name, Words) :-
    known_name(Name, Words),
    \+ ( ( Kind = noun(_) ; Kind == attribute ), memberchk(value(Name), Words) ).

%!  compounded(+Tokens0, +Words, -Tokens) is det.
%
%   Tokens has one quoted token for each run of Tokens0 that spells a name of Words.

compounded(Tokens0, Words, Tokens) :-
    include(is_compound, Words, Compounds),
    ( Compounds == [] -> Tokens = Tokens0 ; merged(Tokens0, none, Compounds, Tokens) ).

is_compound(compound(_, _)).
is_compound(relation(_, _)).

merged([], _, _, []).
merged([Token|Tokens], Previous, Compounds, [Merged|Rest]) :-
    Token = t(Form, _, From-_, Mark),
    (   Form = w(Word),
        (   member(compound([Word|Parts], Name), Compounds),
            spells([Word|Parts], [Token|Tokens], To, After),
            \+ own_phrase(Previous, [Word|Parts], After)
        ;   ( Previous = w(Before) -> \+ reserved(Before) ; true ),
            stated_relation([Token|Tokens], Compounds, Name, To, After)
        )
    ->  Merged = t(q(Name), _, From-To, Mark)
    ;   Merged = Token,
        After = Tokens
    ),
    preceding(Merged, Previous, Last),
    merged(After, Last, Compounds, Rest).

preceding(t(Form, _, _, _), Previous, Last) :-
    (   (   memberchk(Form, [w(is), w(are)])
        ;   Previous == copula, memberchk(Form, [w(not), w(located)])
        )
    ->  Last = copula
    ;   Last = Form
    ).

%   A class "left side" or a type "white background" must not swallow the grammar's words.
own_phrase(Previous, Parts, After) :-
    (   Parts = [First|_],
        reserved(First),
        (   Parts = [_]
        ;   \+ memberchk(First, [left, right, top, bottom, other, first, second, third])
        )
    ;   Previous == w(the),
        Parts = [Side, Noun],
        memberchk(Side, [left, right, top, bottom]),
        ( Noun == half ; Noun == side, After = [t(w(of), _, _, _)|_] )
    ;   Parts = [Word],
        aspect_words(_, _, Word)
    ),
    !.

%   A file's "in front of" or "near" comes before the grammar's own, unless we write those words.
stated_relation(Tokens, Compounds, Name, To, After) :-
    Tokens = [t(w(First), _, _, _)|_],
    member(relation([First|Parts], Name), Compounds),
    Name \== contain,
    spells([First|Parts], Tokens, To, After),
    After = [t(w(Next), _, _, _)|_],
    (   memberchk(Next, [the, a, an, another, no, any, at, exactly, more, fewer])
    ->  true
    ;   noun_kind(Next, mass)
    ),
    \+ ( ( place_words(_, usual, Own) ; relation_words(_, usual, Own) ; Own = [distinct, from] ),
         append([First|Parts], _, Own)
       ),
    \+ ( position_words(_, _, Position), spells(Position, Tokens, _, _) ).

spells([Noun], [t(w(Last), _, _-To, _)|After], To, After) :-
    ( Last == Noun -> true ; singular(Last, Noun) -> true ; plural(Noun, Last) ).
spells([Word, Next|Parts], [t(w(Word), _, _, _)|Tokens], To, After) :-
    spells([Next|Parts], Tokens, To, After).

%!  shown_names(+Words, +Spelt:pair, -Pieces) is det.
%
%   Spelt is Tokens-Texts. Pieces are Texts, with each name of Words bare that is read back
%   as that name in its place.

shown_names(Words, Tokens-Pieces0, Pieces) :-
    include(is_compound, Words, Compounds),
    shown(Tokens, Pieces0, none, Words-Compounds, Pieces).

shown([], [], _, _, []).
shown([Token|Tokens], [Piece0|Pieces0], Previous, Words-Compounds, [Piece|Pieces]) :-
    Token = t(_, Role, _, _),
    (   Role = name(Kind, Name),
        bare(Kind, Name, Previous, Tokens, Words-Compounds, Text)
    ->  Piece = Text
    ;   Role = name(Kind, Name), Token = t(w(Word), _, _, _), known_as(Kind, Name, Words)
    ->  Piece = Word
    ;   Piece0 == article(),
        ( Tokens = [Noun|_] ; Tokens = [t(_, name(colour, _), _, _), Noun|_] ),
        Noun = t(_, name(noun(_), Type), _, _),
        memberchk(mass(Type), Words)
    ->  Piece = ''
    ;   Piece = Piece0
    ),
    preceding(Token, Previous, Last),
    shown(Tokens, Pieces0, Last, Words-Compounds, Pieces).

bare(Kind, Name, Previous, Following, Words-Compounds, Text) :-
    (   ( Kind == preposition -> Entry = relation(_, Name) ; Entry = compound(_, Name) ),
        memberchk(Entry, Compounds)
    ->  atomic_list_concat(Written, '_', Name),
        atomic_list_concat(Written, ' ', Spaced),
        inflected(Kind, Spaced, Text),
        catch(text_tokens(Text, Typed), problem(_, _), fail),
        ( Following = [t(Next, _, _, _)|_] -> After = [t(Next, _, 0-0, _)] ; After = [] ),
        append(Typed, After, Tokens),
        merged(Tokens, Previous, Compounds, [t(q(Name), _, _, _)|Rest]),
        same_length(Rest, After)
    ;   memberchk(single(Name), Words),
        downcase_atom(Name, Lower),
        \+ ( reserved(Lower) ; doubtful(Kind, Lower) ; aspect_words(_, _, Lower) ),
        inflected(Kind, Name, Text),
        downcase_atom(Text, Word),
        ( Word == Lower -> true ; singular(Word, Lower) )
    ).

inflected(Kind, Name, Text) :-
    (   compound(Kind),
        arg(1, Kind, Number),
        memberchk(Number, [plural, many]),
        noun_kind(Name, count)
    ->  atomic_list_concat(Parts, ' ', Name),
        once(append(First, [Last], Parts)),
        plural(Last, Many),
        append(First, [Many], All),
        atomic_list_concat(All, ' ', Text)
    ;   Text = Name
    ).
