:- module(hybrid_spelling, [tokens_text/5, form_text/2]).
:- encoding(utf8).

/** <module> Tokens to text

The style `plain` differs here only in what a reader may add or leave out anyway: it has
commas, drops "located", and shows the names that the scenes have without their quotes.
*/

:- use_module(library(apply)).
:- use_module(library(lists)).
:- use_module(lexicon, [doubtful/2]).
:- use_module(nouns, [article/2]).
:- use_module(tokens, [quote/2]).
:- autoload(known, [shown_names/3]).

%!  tokens_text(+Tokens, +Voice, +Start, -End, -Text:string) is det.
%
%   Text spells Tokens, which get their offsets, from Start to End. Voice is `exact`, or
%   plain(Words) with the known Words of known.pl.

tokens_text(Tokens, Voice, Start, End, Text) :-
    (   Voice = plain(Words)
    ->  plain_pieces(Tokens, 0, none, Own),
        ( Words == [] -> Pieces = Own ; shown_names(Words, Tokens-Own, Pieces) )
    ;   maplist(piece, Tokens, Pieces)
    ),
    spelt(Tokens, Pieces, '(', Start, End, Spelt),
    atomic_list_concat(Spelt, Atom),
    atom_string(Atom, Text).

%   A piece is a text, article(), or comma(Text) for one that follows a comma.
piece(t(Form, Role, _, _), Piece) :-
    (   Role == label
    ->  arg(1, Form, Letter),
        upcase_atom(Letter, Piece)
    ;   Form == w(a)
    ->  Piece = article()
    ;   form_text(Form, Piece)
    ).

plain_pieces([], _, _, []).
plain_pieces([Token|Tokens], Outer, Commas0, [Piece|Pieces]) :-
    Token = t(Form, Role, _, _),
    ( Form == w('(') -> succ(Outer, Depth) ; Form == w(')') -> succ(Depth, Outer) ; Depth = Outer ),
    (   Role = joint(Level)
    ->  Form = w(Word),
        (   Level == item, list_goes_on(Tokens, Form)
        ->  Piece = ',', Commas = Commas0
        ;   ( Level-Depth == clause-0 ; Level-Commas0 == then-some )
        ->  Piece = comma(Word), Commas = some
        ;   Piece = Word, Commas = Commas0
        )
    ;   Commas = Commas0,
        (   Role == formal
        ->  Piece = ''
        ;   Role = name(Kind, Name), Form = w(Word), doubtful(Kind, Word)
        ->  form_text(q(Name), Piece)
        ;   piece(Token, Piece)
        )
    ),
    plain_pieces(Tokens, Depth, Commas, Pieces).

list_goes_on([t(Form, Role, _, _)|Tokens], Joint) :-
    (   Role = joint(Level)
    ->  Level-Form == item-Joint
    ;   Form \== w('('),
        Form \== w(')'),
        list_goes_on(Tokens, Joint)
    ).

spelt([], [], _, End, End, []).
spelt([t(_, _, From-To, _)|Tokens], [Piece|Pieces], Previous, At, End, [Gap, Text|Spelt]) :-
    (   Piece = comma(Text)
    ->  Gap = ', '
    ;   (   Piece == article()
        ->  Pieces = [Next|_],
            ( atom(Next) -> article_of(Next, Text) ; Text = a )
        ;   Text = Piece
        ),
        ( ( Previous == '(' ; attached(Text) ) -> Gap = '' ; Gap = ' ' )
    ),
    atom_length(Gap, Width),
    atom_length(Text, Length),
    From is At + Width,
    To is From + Length,
    ( Text == '' -> Last = Previous ; Last = Text ),
    spelt(Tokens, Pieces, Last, To, End, Spelt).

article_of(Next, Article) :-
    ( atom_concat('"', Noun, Next) -> true ; Noun = Next ),
    article(Noun, Article).

attached('').
attached(')').
attached('.').
attached(',').
attached('%').

%!  form_text(+Form, -Text:atom) is det.

form_text(w(Word), Word).
form_text(q(Name), Text) :-
    atom_codes(Name, Codes),
    escaped(Codes, Escaped),
    atom_codes(Text, [0'"|Escaped]).

escaped([], `"`).
escaped([Code|Codes], Escaped) :-
    (   ( Code == 0'\\ ; quote(Code, double) )
    ->  Escaped = [0'\\, Code|More]
    ;   ( Code < 0x20 ; between(0x7F, 0x9F, Code) ; between(0x2028, 0x2029, Code) )
    ->  format(codes(Escape), "\\u~|~`0t~16r~4+", [Code]),
        append(Escape, More, Escaped)
    ;   Escaped = [Code|More]
    ),
    escaped(Codes, More).
