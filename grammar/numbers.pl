:- module(hybrid_numbers,
          [ cardinal_word/2,
            decimal_word/3,
            figure_word/3,
            digits/1,
            bound_words/4,
            threshold_words/3,
            fraction_words/3
          ]).
:- encoding(utf8).

/** <module> The words for numbers, and for comparisons with them */

:- use_module(library(lists), [member/2, nth0/3]).

term_expansion(numerals(Words, First, Step), Facts) :-
    findall(numeral(Word, N), (nth0(I, Words, Word), N is First + I * Step), Facts).

%!  digits(+Codes) is semidet.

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
    ;   Word @< a
    ->  atom_codes(Word, [Digit|Digits]),
        digits([Digit|Digits]),
        number_codes(N, [Digit|Digits])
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

%!  figure_word(+Exponent, ?X:number, ?Word) is semidet.
%
%   As decimal_word/3, for a number that may be negative. We write its fewest digits.

figure_word(Exponent, X, Word) :-
    (   number(X)
    ->  Exact is rational(X) * 10 ^ (-Exponent),
        between(0, 340, Places),
        format(atom(Word), "~*f", [Places, Exact]),
        figure_word(Exponent, Read, Word),
        Read =:= X,
        !
    ;   (   atom_concat(-, Unsigned, Word)
        ->  decimal_word(Exponent, Size, Unsigned),
            Float is -Size
        ;   decimal_word(Exponent, Float, Word)
        ),
        abs(Float) < 1.0e15,
        ( Float =:= integer(Float) -> X is integer(Float) ; X = Float )
    ).

%!  threshold_words(?Op, ?Use, ?Words) is nondet.
%
%   Words and a number say that a measure stands in Op to it.

threshold_words(>,  usual, [more, than]).
threshold_words(<,  usual, [less, than]).
threshold_words(>=, usual, [at, least]).
threshold_words(=<, usual, [at, most]).

%!  fraction_words(?Fraction:float, ?Use, ?Words) is nondet.

fraction_words(0.5,                usual,   [half]).
fraction_words(0.25,               usual,   [a, quarter]).
fraction_words(0.75,               usual,   [three, quarters]).
fraction_words(0.3333333333333333, usual,   [a, third]).
fraction_words(0.6666666666666666, usual,   [two, thirds]).
