:- module(hybrid_tokens, [text_tokens/2, tokens_sentences/2, tokens_text/4, phrase_span/3]).
:- encoding(utf8).

/** <module> Text to tokens and back

A token is t(Form, Role, From-To). Form is w(Word) for a word, number or mark, in
lower case, or q(Name) for a quoted name, exactly. The grammar fills in Role.
From and To are character offsets.
*/

:- use_module(library(lists), [append/3]).
:- use_module(lexicon, [article/2, cardinal_word/2]).

%!  text_tokens(+Text, -Tokens) is det.
%
%   @throws problem(From-To, unclosed_quote)

text_tokens(Text, Tokens) :-
    string_codes(Text, Codes),
    line(Codes, 0, Tokens).

line([Code|Codes], At, Tokens) :-
    (   Code == 0'#
    ;   Code == 0'%
    ),
    !,
    Next is At + 1,
    comment(Codes, Next, Tokens).
line([Code|Codes], At, Tokens) :-
    space(Code),
    !,
    Next is At + 1,
    line(Codes, Next, Tokens).
line(Codes, At, Tokens) :-
    tokens(Codes, At, Tokens).

comment([], _, []).
comment([Code|Codes], At, Tokens) :-
    Next is At + 1,
    (   Code == 0'\n
    ->  line(Codes, Next, Tokens)
    ;   comment(Codes, Next, Tokens)
    ).

tokens([], _, []).
tokens([Code|Codes], From, Tokens) :-
    Next is From + 1,
    (   Code == 0'\n
    ->  line(Codes, Next, Tokens)
    ;   space(Code)
    ->  tokens(Codes, Next, Tokens)
    ;   quote(Code, Kind)
    ->  (   quoted(Codes, Kind, Inside, Rest, Next, To)
        ->  atom_codes(Name, Inside),
            Tokens = [t(q(Name), _, From-To)|More],
            tokens(Rest, To, More)
        ;   throw(problem(From-Next, unclosed_quote))
        )
    ;   word([Code|Codes], Letters, Rest)
    ->  atom_codes(Typed, Letters),
        atom_length(Typed, Length),
        To is From + Length,
        downcase_atom(Typed, Word),
        (   contraction(Word, Verb)
        ->  Tokens = [t(w(Verb), _, From-To), t(w(not), _, From-To)|More]
        ;   Tokens = [t(w(Word), _, From-To)|More]
        ),
        tokens(Rest, To, More)
    ;   char_code(Mark, Code),
        Tokens = [t(w(Mark), _, From-Next)|More],
        ( Mark == '.' -> line(Codes, Next, More) ; tokens(Codes, Next, More) )
    ).

contraction('isn''t', is).
contraction('aren''t', are).
contraction('doesn''t', does).
contraction('don''t', do).

space(Code) :-
    (   Code =< 0x20
    ->  true
    ;   Code >= 0x85,
        (   between(0x2000, 0x200B, Code)
        ->  true
        ;   memberchk(Code, [0x85, 0xA0, 0x2028, 0x2029, 0x202F, 0x3000, 0xFEFF])
        )
    ).

quote(0'", double).
quote(0x201C, double).
quote(0x201D, double).
quote(0x201E, double).
quote(0'\', single).
quote(0x2018, single).
quote(0x2019, single).

%   Not char_type/2, which depends on the locale.
letter(Code) :-
    (   between(0'a, 0'z, Code)
    ->  true
    ;   Code > 0x7F
    ->  \+ space(Code),
        \+ quote(Code, _)
    ;   between(0'A, 0'Z, Code)
    ->  true
    ;   digit(Code)
    ->  true
    ;   memberchk(Code, `_-/`)
    ).

digit(Code) :-
    between(0'0, 0'9, Code).

word([0'., Digit|Codes], [0'., Digit|Letters], Rest) :-
    digit(Digit),
    !,
    letters(Codes, Letters, Rest).
word([Code|Codes], [Code|Letters], Rest) :-
    letter(Code),
    letters(Codes, Letters, Rest).

letters([Code|Codes], [Letter|Letters], Rest) :-
    (   letter(Code)
    ->  Letter = Code
    ;   Codes = [Next|_],
        (   Code == 0'.
        ->  digit(Next),
            Letter = Code
        ;   quote(Code, single),
            letter(Next),
            Letter = 0'\'
        )
    ),
    !,
    letters(Codes, Letters, Rest).
letters(Rest, [], Rest).

quoted([Code|Codes], Kind, Inside, Rest, At, To) :-
    Code \== 0'\n,
    (   quote(Code, Kind),
        \+ ( Kind == single, Codes = [Next|_], letter(Next) )
    ->  Inside = [],
        Rest = Codes,
        To is At + 1
    ;   (   Code == 0'\\,
            unescaped(Codes, Meant, After, Width)
        ->  true
        ;   Meant = Code, After = Codes, Width = 1
        ),
        Inside = [Meant|More],
        Further is At + Width,
        quoted(After, Kind, More, Rest, Further, To)
    ).

unescaped([0'u, A, B, C, D|Rest], Code, Rest, 6) :-
    atom_codes(Hex, [0'0, 0'x, A, B, C, D]),
    atom_number(Hex, Code),
    integer(Code),
    \+ between(0xD800, 0xDFFF, Code),
    !.
unescaped([Code|Rest], Code, Rest, 2) :-
    (   Code == 0'\\
    ->  true
    ;   quote(Code, _)
    ).

%!  tokens_sentences(+Tokens, -Sentences) is det.
%
%   Each of Sentences is a list of tokens. One that lacks its full stop ends where
%   the next begins. The bullet or number of a list's item is no part of it.

tokens_sentences(Marked, Sentences) :-
    (   unmarked(Marked, [Token|Tokens])
    ->  Sentences = [[Token|Sentence]|More],
        sentence_rest(Tokens, Sentence, Rest),
        tokens_sentences(Rest, More)
    ;   Sentences = []
    ).

unmarked(Marked, Tokens) :-
    (   (   Marked = [t(w(Bullet), _, _)|Item],
            memberchk(Bullet, [-, *, >, '•'])
        ;   Marked = [t(w(Number), _, _), t(w(Mark), _, _)|Item],
            memberchk(Mark, ['.', ')']),
            cardinal_word(_, Number)
        ),
        opening(Item)
    ->  Tokens = Item
    ;   Tokens = Marked
    ).

sentence_rest([], [], []).
sentence_rest([Token|Tokens], Sentence, Rest) :-
    Token = t(Form, _, _),
    (   Form == w('.')
    ->  Sentence = [Token],
        Rest = Tokens
    ;   opening([Token|Tokens])
    ->  Sentence = [],
        Rest = [Token|Tokens]
    ;   memberchk(Form, [w(','), w(;), w(!), w(-), w(*), w(>), w('•')]),
        opening(Tokens)
    ->  Sentence = [],
        Rest = Tokens
    ;   Sentence = [Token|More],
        sentence_rest(Tokens, More, Rest)
    ).

opening([t(w(if), _, _)|_]).
opening([t(w(otherwise), _, _)|_]).
opening([t(w(in), _, _), t(w(every), _, _)|_]).

%!  tokens_text(+Tokens, +Start, -End, -Text:string) is det.
%
%   Text spells Tokens, which get their offsets, from Start to End.

tokens_text(Tokens, Start, End, Text) :-
    spelt(Tokens, w('('), Start, End, Pieces),
    atomic_list_concat(Pieces, Atom),
    atom_string(Atom, Text).

%!  phrase_span(+Tokens, +After, -Span) is det.
%
%   Span is the From-To of the phrase that starts Tokens and stops at its tail After.

phrase_span([t(_, _, From-End)|Tokens], After, From-To) :-
    (   same_term(Tokens, After)
    ->  To = End
    ;   phrase_span(Tokens, After, _-To)
    ).

spelt([], _, End, End, []).
spelt([t(Form, Role, From-To)|Tokens], Previous, At, End, [Gap, Piece|Pieces]) :-
    (   ( Previous == w('(') ; Form == w(')') ; Form == w('.') )
    ->  Gap = '', From = At
    ;   Gap = ' ', From is At + 1
    ),
    piece(Form, Role, Tokens, Piece),
    atom_length(Piece, Length),
    To is From + Length,
    spelt(Tokens, Form, To, End, Pieces).

piece(w(Word), Role, Following, Piece) :-
    (   Role == label
    ->  upcase_atom(Word, Piece)
    ;   Word == a,
        Following = [t(Next, _, _)|_]
    ->  arg(1, Next, Noun),
        article(Noun, Piece)
    ;   Piece = Word
    ).
piece(q(Name), _, _, Piece) :-
    atom_codes(Name, Codes),
    escaped(Codes, Escaped),
    atom_codes(Piece, [0'"|Escaped]).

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
