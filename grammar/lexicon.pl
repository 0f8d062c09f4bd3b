:- module(hybrid_lexicon,
          [ spelling/3,
            noun_spelling/3,
            singular/2,
            plural/2,
            article/2,
            label_word/1,
            cardinal_word/2,
            decimal_word/3,
            bound_words/4,
            place_words/3,
            relation_words/3,
            position_words/3,
            state_words/3
          ]).
:- encoding(utf8).

/** <module> The words of the language

There is no list of types or colours: any word that is not the grammar's own is a
name, and a name that would not be read back exactly is quoted. In the tables, the
Use `usual` marks the wording that we write, and `variant` one that we only read.
*/

:- use_module(library(lists), [member/2, nth0/3]).
:- use_module(motion).

%!  spelling(+Kind, ?Name, ?Form) is semidet.
%
%   The token Form spells Name. Either is given. Kind is `colour` or `preposition`,
%   where a keyword would be misread, or else a name that a keyword announces.

spelling(Kind, Name, Form) :-
    (   nonvar(Name)
    ->  (   plain(Name),
            \+ ( structural(Name) ; keyword(Name) ),
            reading(Kind, Name, Name)
        ->  Form = w(Name)
        ;   Form = q(Name)
        )
    ;   Form = w(Word)
    ->  reading(Kind, Word, Name)
    ;   Form = q(Name)
    ).

reading(Kind, Word, Name) :-
    (   ( Kind == colour ; Kind == preposition )
    ->  \+ reserved(Word),
        \+ state_words(_, _, [is, Word]),
        Name = Word
    ;   \+ structural(Word),
        \+ mark(Word),
        (   ( Kind == attribute ; Kind == compared )
        ->  % Or "a cup on the left of a plate" could give the attribute "a" the value "plate".
            \+ ( Kind == attribute, memberchk(Word, [type, a, an, another, no, any]) ),
            ( Word == color -> Name = colour ; Name = Word )
        ;   Name = Word
        )
    ).

%!  noun_spelling(+Number, ?Type, ?Form) is semidet.
%
%   Form is Type as a noun. Number is `singular` or `plural` where a determiner
%   shows it, and `one` or `many` after "no", where only the noun does. Fails for a
%   plural from which Type could not be recovered.

noun_spelling(Number, Type, Form) :-
    (   nonvar(Type)
    ->  (   Number == plural
        ->  plain(Type),
            \+ reserved(Type),
            plural(Type, Word),
            noun_reading(plural, Word, Type),
            Form = w(Word)
        ;   plain(Type),
            noun_reading(Number, Type, Type)
        ->  Form = w(Type)
        ;   Form = q(Type)
        )
    ;   Form = w(Word)
    ->  noun_reading(Number, Word, Type)
    ;   Number \== many,
        Form = q(Type)
    ).

noun_reading(Number, Word, Type) :-
    \+ reserved(Word),
    (   Number == singular
    ->  Type = Word
    ;   singular(Word, Type),
        (   Number == one
        ->  Type == Word
        ;   Number == many
        ->  Type \== Word
        ;   true
        )
    ).

%   Other scripts are quoted, as their letter case depends on the locale.
plain(Name) :-
    atom_codes(Name, [First|Codes]),
    between(0'a, 0'z, First),
    forall(member(Code, Codes),
           ( between(0'a, 0'z, Code) ; between(0'0, 0'9, Code) ; Code == 0'_ ; Code == 0'- )).

reserved(Word) :-
    (   structural(Word)
    ;   keyword(Word)
    ;   soft(Word)
    ;   state_verb(Word)
    ;   label_word(Word)
    ;   mark(Word)
    ;   cardinal_word(_, Word)
    ),
    !.

mark(Word) :-
    atom_length(Word, 1),
    char_code(Word, Code),
    Code < 0x80,
    \+ code_type(Code, alnum).

term_expansion(words(Name, Words), Facts) :-
    findall(Fact, (member(Word, Words), Fact =.. [Name, Word]), Facts).
term_expansion(numerals(Words, First, Step), Facts) :-
    findall(numeral(Word, N), (nth0(I, Words, Word), N is First + I * Step), Facts).
term_expansion(state_tables, Facts) :-
    findall(state_words(State, Arity, Words), state_phrase(State, Arity, Words), Phrases),
    setof(state_verb(Verb), S^A^Rest^member(state_words(S, A, [Verb|Rest]), Phrases), Verbs),
    findall(Fact, (member(Fact, Phrases) ; member(Fact, Verbs)), Facts).

%   A structural word is never a bare name. After "of type" and the like, a keyword is
%   read bare but written in quotes, and a soft word is bare both ways.
words(structural, [if, then, otherwise, and, or, not, that, with, of, is, the]).
words(keyword,
      [ a, an, another, no, any, every, each, all, some, it, there, which, such, than, as, to,
        from, in, on, at, are, does, do, has, have, contains, contain, object, objects, part,
        parts, scene, image, action, located, directly, exactly, more, fewer, less, never, later
      ]).
words(soft,
      [ other, left, right, top, bottom, above, below, under, beneath, same, different, distinct,
        first, second, third, only, both, also, but
      ]).

%!  state_words(?State, ?Arity, ?Words) is nondet.
%
%   The table of motion.pl, listed once, as the grammar tries it at each verb.

state_tables.

%!  singular(+Word, -Noun) is det.
%!  plural(+Noun, -Word) is det.

singular(Word, Noun) :-
    (   irregular(Known, Word)
    ->  Noun = Known
    ;   irregular(Word, _)
    ->  Noun = Word
    ;   ending(Plural, Singular),
        atom_concat(Stem, Plural, Word),
        Stem \== ''
    ->  atom_concat(Stem, Singular, Noun)
    ;   Noun = Word
    ).

ending(ies, y).
ending(sses, ss).
ending(shes, sh).
ending(ches, ch).
ending(xes, x).
ending(ss, ss).
ending(us, us).
ending(s, '').

plural(Noun, Word) :-
    (   irregular(Noun, Known)
    ->  Word = Known
    ;   atom_concat(Stem, y, Noun),
        \+ ( sub_atom(Stem, _, 1, 0, Last), vowel(Last) )
    ->  atom_concat(Stem, ies, Word)
    ;   member(End, [s, sh, ch, x]),
        sub_atom(Noun, _, _, 0, End)
    ->  atom_concat(Noun, es, Word)
    ;   atom_concat(Noun, s, Word)
    ).

irregular(person, people).      irregular(man, men).            irregular(woman, women).
irregular(child, children).     irregular(foot, feet).          irregular(tooth, teeth).
irregular(mouse, mice).         irregular(goose, geese).        irregular(sheep, sheep).
irregular(fish, fish).          irregular(deer, deer).          irregular(ox, oxen).
irregular(knife, knives).       irregular(leaf, leaves).        irregular(shelf, shelves).
irregular(hoof, hooves).        irregular(wolf, wolves).        irregular(calf, calves).
irregular(bus, buses).          irregular(lens, lenses).        irregular(cactus, cacti).
irregular(tie, ties).           irregular(pie, pies).           irregular(cookie, cookies).
irregular(tomato, tomatoes).    irregular(potato, potatoes).    irregular(axe, axes).

vowel(Letter) :-
    memberchk(Letter, [a, e, i, o, u]).

%!  article(+Word, -Article) is det.

article(Word, Article) :-
    (   sub_atom(Word, 0, 1, _, Initial),
        downcase_atom(Initial, Letter),
        vowel(Letter),
        \+ ( member(Start, [uni, use, ute, eu, one]), sub_atom(Word, 0, _, _, Start) )
    ->  Article = an
    ;   Article = a
    ).

%!  label_word(+Word) is semidet.
%
%   Word can name an object or a time: a letter, and perhaps digits.

label_word(Word) :-
    atom_codes(Word, [Letter|Digits]),
    between(0'a, 0'z, Letter),
    digits(Digits).

digits([]).
digits([Code|Codes]) :-
    between(0'0, 0'9, Code),
    digits(Codes).

%!  cardinal_word(?N, ?Word) is semidet.
%
%   We write words up to twelve and read them up to ninety-nine.

cardinal_word(N, Word) :-
    (   integer(N)
    ->  ( N =< 12 -> once(numeral(Word, N)) ; format(atom(Word), "~d", [N]) )
    ;   numeral(Word, Value)
    ->  N = Value
    ;   atom_codes(Word, [Digit|Digits]),
        digits([Digit|Digits])
    ->  number_codes(N, [Digit|Digits])
    ;   atomic_list_concat([TensWord, UnitsWord], -, Word),
        numeral(TensWord, Tens), Tens >= 20,
        numeral(UnitsWord, Units), between(1, 9, Units),
        N is Tens + Units
    ).

numerals([ zero, one, two, three, four, five, six, seven, eight, nine, ten, eleven, twelve,
           thirteen, fourteen, fifteen, sixteen, seventeen, eighteen, nineteen
         ], 0, 1).
numerals([twenty, thirty, forty, fifty, sixty, seventy, eighty, ninety], 20, 10).

%!  decimal_word(+Exponent, ?X:float, ?Word) is semidet.
%
%   X is the number Word times ten to Exponent. The point is moved in the text, so
%   that 7% is exactly 0.07.

decimal_word(Exponent, X, Word) :-
    (   number(X)
    ->  format(atom(Word), "~w", [X])
    ;   (   cardinal_word(N, Word)
        ->  number_string(N, Number)
        ;   Number = Word
        ),
        split_string(Number, "e", "", [Mantissa|Powers]),
        (   Powers = [PowerText]
        ->  string_codes(PowerText, PowerCodes),
            ( PowerCodes = [0'-|Unsigned] -> true ; Unsigned = PowerCodes ),
            digits(Unsigned),
            number_string(Power0, PowerText)
        ;   Powers = [],
            Power0 = 0
        ),
        split_string(Mantissa, ".", "", [Whole|Fractions]),
        ( Fractions = [Fraction] -> true ; Fractions = [], Fraction = "" ),
        string_concat(Whole, Fraction, All),
        string_codes(All, [Digit|Digits]),
        digits([Digit|Digits]),
        Power is Power0 + Exponent,
        format(atom(Text), "0~w.~w0e~d", [Whole, Fraction, Power]),
        atom_number(Text, X)
    ).

%!  bound_words(?Op, ?Shift, ?Use, ?Words) is nondet.
%
%   Words and a number N say that a count stands in Op to N + Shift.

bound_words(>=,   0, usual,   [at, least]).
bound_words(=<,   0, usual,   [at, most]).
bound_words(=:=,  0, usual,   [exactly]).
bound_words(>=,   1, usual,   [more, than]).
bound_words(=<,  -1, usual,   [fewer, than]).
bound_words(=<,  -1, variant, [less, than]).
bound_words(=<,   0, variant, [no, more, than]).

%!  place_words(?Relation, ?Use, ?Words) is nondet.
%
%   Words say Relation after "is located".

place_words(on,                 usual,   [on]).
place_words(under,              usual,   [under]).
place_words(under,              variant, [beneath]).
place_words(left_of,            usual,   [to, the, left, of]).
place_words(left_of,            variant, [left, of]).
place_words(left_of,            variant, [on, the, left, of]).
place_words(left_of,            variant, [on, the, left, side, of]).
place_words(right_of,           usual,   [to, the, right, of]).
place_words(right_of,           variant, [right, of]).
place_words(right_of,           variant, [on, the, right, of]).
place_words(right_of,           variant, [on, the, right, side, of]).
place_words(top_of,             usual,   [above]).
place_words(bottom_of,          usual,   [below]).
place_words(directly_left_of,   usual,   [directly, to, the, left, of]).
place_words(directly_left_of,   variant, [directly, left, of]).
place_words(directly_right_of,  usual,   [directly, to, the, right, of]).
place_words(directly_right_of,  variant, [directly, right, of]).
place_words(directly_top_of,    usual,   [directly, above]).
place_words(directly_bottom_of, usual,   [directly, below]).
place_words(close_to,           usual,   [close, to]).
place_words(close_to,           variant, [next, to]).

%!  relation_words(?Relation, ?Use, ?Words) is nondet.
%
%   Words say Relation after "is".

relation_words(larger_than,  usual,   [larger, than]).
relation_words(larger_than,  variant, [bigger, than]).
relation_words(smaller_than, usual,   [smaller, than]).

%!  position_words(?Where, ?Use, ?Words) is nondet.

position_words(left,   usual,   [in, the, left, half]).
position_words(right,  usual,   [in, the, right, half]).
position_words(top,    usual,   [in, the, top, half]).
position_words(bottom, usual,   [in, the, bottom, half]).
position_words(centre, usual,   [in, the, centre]).
position_words(left,   variant, [on, the, left]).
position_words(right,  variant, [on, the, right]).
position_words(top,    variant, [at, the, top]).
position_words(bottom, variant, [at, the, bottom]).
position_words(centre, variant, [in, the, center]).
position_words(centre, variant, [in, the, middle]).
