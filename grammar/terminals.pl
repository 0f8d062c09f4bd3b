:- module(hybrid_terminals,
          [ w//1, ws//1, ws//2, here//1, ahead//1, loosely//0, comma//0, indefinite//1,
            name//2, type_noun//2, label//1, cardinal//1, decimal//2, figure//2, amount//1,
            threshold//1, be//2, verb//4, agreeing//3, joint//2
          ]).
:- encoding(utf8).

/** <module> The grammar's smallest pieces: words, names and numbers

Each gives its token a role (see tokens.pl). A word of the grammar has the role `usual`
if we write it, `variant` if we only read it, and `motion` if it is about videos.
*/

:- use_module(lexicon).
:- use_module(numbers).
:- autoload('everyday/words',
            [everyday_joint//1, everyday_threshold//1, everyday_amount//1, stress//0]).

%!  w(?Word)// is semidet.
%!  ws(+Words)// is semidet.
%!  ws(+Role, +Words)// is semidet.

w(Word) --> [t(w(Word), usual, _, _)].

ws(Words) --> words(Words, usual).

ws(Role, Words) --> words(Words, Role).

words([], _) --> [].
words([Word|Words], Role) --> [t(w(Word), Role, _, _)], words(Words, Role).

%!  here(-Tokens)// is det.

here(Tokens, Tokens, Tokens).

%!  ahead(-Word)// is semidet.
%
%   Word is the next, which saves trying a whole table. It stays unbound where the next
%   token is yet to be written.

ahead(Word, Tokens, Tokens) :-
    (   nonvar(Tokens)
    ->  Tokens = [t(Form, _, _, _)|_], ( var(Form) -> true ; Form = w(Word) )
    ;   true
    ).

%!  loosely// is semidet.
%
%   The sentence is being read with the everyday wordings too.

loosely(Tokens, Tokens) :-
    nonvar(Tokens),
    Tokens = [t(_, _, _, Register)|_],
    Register == loose.

%!  joint(+Level, ?Joint)// is nondet.
%
%   Joint is `and`, `comma` or `or`. Level tells the style `plain` where commas go.

joint(Level, and) -->
    comma, ( ws(joint(Level), [and]) ; ws(variant, [but]) ), ( [] ; ws(variant, [also]) ).
joint(_, comma) --> ws(variant, [',']).
joint(Level, or) --> comma, ws(joint(Level), [or]).
joint(_, Joint) --> loosely, everyday_joint(Joint).

%!  comma// is multi.

comma --> [].
comma --> ws(variant, [',']).

%!  indefinite(+Role)// is nondet.
%
%   Which of the two is written depends on the next word, and is left to spelling.pl.

indefinite(Role) --> [t(w(a), Role, _, _)] ; [t(w(an), Role, _, _)].

%!  name(+Kind, ?Name)// is semidet.
%!  type_noun(+Number, ?Type)// is semidet.
%!  label(?Letter)// is semidet.

name(Kind, Name) --> [t(Form, name(Kind, Name), _, _)], { spelling(Kind, Name, Form) }.

type_noun(Number, Type) -->
    [t(Form, name(noun(Number), Type), _, _)], { noun_spelling(Number, Type, Form) }.

label(Label) --> [t(w(Label), label, _, _)], { label_word(Label) }.

%!  cardinal(?N)// is semidet.
%!  decimal(+Exponent, ?Probability)// is semidet.
%!  figure(+Exponent, ?Number)// is semidet.

cardinal(N) --> [t(w(Word), cardinal, _, _)], { cardinal_word(N, Word) }.

decimal(Exponent, X) --> [t(w(Word), probability(X), _, _)], { decimal_word(Exponent, X, Word) }.

figure(Exponent, X) --> [t(w(Word), figure(Exponent), _, _)], { figure_word(Exponent, X, Word) }.

%!  amount(?Fraction)// is nondet.

amount(Fraction) --> { fraction_words(Fraction, Use, Words) }, ws(Use, Words).
amount(Fraction) -->
    figure(-2, Fraction), ( w('%') ; ws(variant, [percent]) ; ws(variant, [per, cent]) ).
amount(Fraction) --> loosely, everyday_amount(Fraction).

%!  threshold(?Op)// is nondet.

threshold(Op) --> { threshold_words(Op, Use, Words) }, ws(Use, Words).
threshold(Op) --> loosely, everyday_threshold(Op).

%!  be(?Number, ?Polarity)// is nondet.
%!  verb(?Number, ?Polarity, +Singular, +Plural)// is nondet.
%!  agreeing(?Number, +Singular, +Plural)// is nondet.
%
%   We write the verb that agrees with its subject, and read either.

be(Number, Polarity) -->
    agreeing(Number, is, are), ( { Polarity = yes } ; { Polarity = no }, w(not) ).
be(Number, Polarity) -->
    loosely, ( stress, be(Number, Polarity) ; agreeing(Number, is, are), stressed(Polarity) ).

stressed(yes) --> stress.
stressed(no) --> stress, w(not).
stressed(no) --> w(not), ( ws(variant, [really]) ; ws(variant, [actually]) ).

verb(Number, yes, Singular, Plural) --> agreeing(Number, Singular, Plural).
verb(Number, no, _, Base) --> agreeing(Number, does, do), w(not), w(Base).
verb(Number, Polarity, Singular, Plural) -->
    loosely,
    (   stress, verb(Number, Polarity, Singular, Plural)
    ;   agreeing(Number, does, do), w(not), ws(variant, [Singular]), { Polarity = no }
    ).

agreeing(singular, Word, Other) --> [t(w(Word), usual, _, _)] ; [t(w(Other), variant, _, _)].
agreeing(plural, Other, Word) --> [t(w(Word), usual, _, _)] ; [t(w(Other), variant, _, _)].
