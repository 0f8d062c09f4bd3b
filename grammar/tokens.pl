:- module(hybrid_tokens, [text_tokens/2, tokens_sentences/2, phrase_span/3, quote/2]).
:- encoding(utf8).
:- set_prolog_flag(optimise, true).

/** <module> Text to tokens, and tokens to sentences

A token is t(Form, Role, From-To, Mark). Form is w(Word) for a word, number or mark, in
lower case, or q(Name) for a quoted name, exactly. The grammar fills in Role.
From and To are character offsets. Mark is `line` for a token that begins a line
or follows a full stop, and `loose` while everyday wordings are read.
*/

:- use_module(numbers, [cardinal_word/2]).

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
    tokens(Codes, At, Tokens),
    ( Tokens = [t(_, _, _, line)|_] -> true ; true ).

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
            Tokens = [t(q(Name), _, From-To, _)|More],
            tokens(Rest, To, More)
        ;   throw(problem(From-Next, unclosed_quote))
        )
    ;   word([Code|Codes], Letters, Rest)
    ->  atom_codes(Typed, Letters),
        atom_length(Typed, Length),
        To is From + Length,
        downcase_atom(Typed, Word),
        (   contraction(Word, First, Second)
        ->  Tokens = [t(w(First), _, From-To, _), t(w(Second), _, From-To, _)|More]
        ;   ( abbreviation(Word, Full) -> true ; Full = Word ),
            Tokens = [t(w(Full), _, From-To, _)|More]
        ),
        tokens(Rest, To, More)
    ;   ( Code == 0'! -> Mark = '.' ; char_code(Mark, Code) ),
        Tokens = [t(w(Mark), _, From-Next, _)|More],
        ( Mark == '.' -> line(Codes, Next, More) ; tokens(Codes, Next, More) )
    ).

contraction('isn''t', is, not).             contraction(isnt, is, not).
contraction('aren''t', are, not).           contraction(arent, are, not).
contraction('doesn''t', does, not).         contraction(doesnt, does, not).
contraction('don''t', do, not).             contraction(dont, do, not).
contraction('hasn''t', has, not).           contraction('haven''t', have, not).
contraction('can''t', can, not).            contraction(cant, can, not).
contraction(cannot, can, not).              contraction('won''t', will, not).
contraction('shouldn''t', should, not).     contraction(shouldnt, should, not).
contraction('mustn''t', must, not).         contraction('it''s', it, is).
contraction('it''ll', it, will).            contraction('that''s', that, is).
contraction('there''s', there, is).         contraction(theres, there, is).
contraction('there''re', there, are).       contraction('they''re', they, are).
contraction('what''s', what, is).           contraction('image''s', image, is).
contraction('photo''s', photo, is).         contraction('picture''s', picture, is).
contraction('wouldn''t', would, not).       contraction('couldn''t', could, not).
contraction('let''s', let, us).             contraction('i''d', i, would).
contraction('we''d', we, would).            contraction('you''d', you, would).
contraction('we''re', we, are).             contraction('you''re', you, are).
contraction('we''ll', we, will).            contraction('i''ll', i, will).
contraction('we''ve', we, have).            contraction('you''ve', you, have).

abbreviation('w/', with).
abbreviation('w/o', without).

space(Code) :-
    (   Code =< 0x20
    ->  true
    ;   Code >= 0x85,
        (   between(0x2000, 0x200B, Code)
        ->  true
        ;   memberchk(Code, [0x85, 0xA0, 0x2028, 0x2029, 0x202F, 0x3000, 0xFEFF])
        )
    ).

%!  quote(?Code, ?Kind) is nondet.
%
%   Code is a `single` or `double` quotation mark.

quote(0'", double).
quote(0x201C, double).
quote(0x201D, double).
quote(0x201E, double).
quote(0'\', single).
quote(0x2018, single).
quote(0x2019, single).

%   Not char_type/2, which depends on the locale.
letter(Code) :-
    (   Code >= 0'a, Code =< 0'z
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
    Code > 0'\s,
    (   ( Code >= 0'a, Code =< 0'z -> true ; letter(Code) )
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
%   the next plainly begins. The bullet or number of a list's item is no part of it.

tokens_sentences(Marked, Sentences) :-
    ( item(Marked, Item) -> Tokens = Item ; Tokens = Marked ),
    (   Tokens = [t(w('.'), _, _, _)|Rest]
    ->  tokens_sentences(Rest, Sentences)
    ;   Tokens = [Token|Later]
    ->  Sentences = [[Token|Sentence]|More],
        sentence_rest(Later, Token, Sentence, Rest),
        tokens_sentences(Rest, More)
    ;   Sentences = []
    ).

item([t(w(Word), _, _, _)|Tokens], Item) :-
    (   memberchk(Word, [-, *, >, '•'])
    ->  Item = Tokens
    ;   Tokens = [t(w(Mark), _, _, _)|Item],
        memberchk(Mark, ['.', ')']),
        cardinal_word(_, Word)
    ),
    Item = [_|_].

%   First is the sentence's first token. An "if" inside a line can be that of "It is a cat if".
sentence_rest([], _, [], []).
sentence_rest([Token|Tokens], First, Sentence, Rest) :-
    Token = t(Form, _, _, Mark),
    (   Form == w('.')
    ->  Sentence = [Token],
        Rest = Tokens
    ;   (   Form == w(otherwise)
        ;   Mark == line,
            ( item([Token|Tokens], _) ; Form == w(if), First = t(w(if), _, _, _) )
        )
    ->  Sentence = [],
        Rest = [Token|Tokens]
    ;   ( Form == w(',') ; Form == w(;) ),
        ( Tokens = [] ; Tokens = [t(w(otherwise), _, _, _)|_] )
    ->  Sentence = [],
        Rest = Tokens
    ;   Sentence = [Token|More],
        sentence_rest(Tokens, First, More, Rest)
    ).

%!  phrase_span(+Tokens, +After, -Span) is det.
%
%   Span is the From-To of the phrase that starts Tokens and stops at its tail After.

phrase_span([t(_, _, From-End, _)|Tokens], After, From-To) :-
    (   same_term(Tokens, After)
    ->  To = End
    ;   phrase_span(Tokens, After, _-To)
    ).
