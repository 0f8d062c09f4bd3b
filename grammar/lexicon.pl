:- module(hybrid_lexicon,
          [ spelling/3,
            noun_spelling/3,
            reserved/1,
            doubtful/1,
            doubtful/2,
            imperative/1,
            verdict_verb/1,
            common_colour/1,
            prepositional/1,
            label_word/1,
            place_words/3,
            relation_words/3,
            position_words/3,
            state_words/3,
            state_verb/1,
            state_adjective/1
          ]).
:- encoding(utf8).

/** <module> The words of the language

There is no list of types or colours: any word that is not the grammar's own is a
name, and a name that would not be read back exactly is quoted. In the tables, the
Use `usual` marks the wording that we write, and `variant` one that we only read.
*/

:- use_module(library(lists), [append/2, last/2, member/2]).
:- use_module(motion).
:- use_module(nouns).
:- use_module(numbers, [cardinal_word/2, digits/1]).

%!  spelling(+Kind, ?Name, ?Form) is semidet.
%
%   The token Form spells Name. Either is given. Kind is `colour` or `preposition`,
%   where a keyword would be misread, or else a name that a keyword announces.

spelling(Kind, Name, Form) :-
    (   nonvar(Name)
    ->  (   plain(Name),
            \+ ( structural(Name) ; keyword(Name) ; Kind == colour, free_word(Name) ),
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
        \+ ( state_adjective(Word), \+ free_word(Word) ),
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
    ->  (   ( Number == plural ; Number == many )
        ->  plain(Type),
            \+ reserved(Type),
            plural(Type, Word),
            noun_reading(Number, Word, Type),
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
    Name @>= a,
    Name @< '{',
    split_string(Name, "", "abcdefghijklmnopqrstuvwxyz0123456789_-", [""]),
    \+ sub_atom(Name, _, _, _, '\0\').

%!  reserved(+Word) is semidet.
%
%   Word is the grammar's own wherever a noun or a colour could stand.

reserved(Word) :-
    (   structural(Word)
    ;   keyword(Word)
    ;   soft(Word)
    ;   state_verb(Word), \+ free_word(Word)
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
term_expansion(state_tables, Facts) :-
    findall(state_words(State, Arity, Words), state_phrase(State, Arity, Words), Phrases),
    setof(state_verb(Verb), S^A^Rest^member(state_words(S, A, [Verb|Rest]), Phrases), Verbs),
    findall(state_adjective(Word), member(state_words(_, _, [is, Word]), Phrases), Adjectives),
    append([Phrases, Verbs, Adjectives], Facts).

%   A structural word is never a bare name. After "of type" and the like, a keyword is
%   read bare but written in quotes, and a soft word is bare both ways.
words(structural, [if, then, otherwise, and, or, not, that, with, of, is, the]).
words(keyword,
      [ a, an, another, no, any, every, each, all, some, it, there, which, such, than, as, to,
        from, in, on, at, are, does, do, has, have, contains, contain, object, objects, part,
        parts, scene, image, action, located, directly, exactly, more, fewer, less, never, later,
        cannot, cant, isnt, arent, doesnt, dont, theres, shouldnt
      ]).
words(soft,
      [ other, left, right, top, bottom, above, below, under, beneath, same, different, distinct,
        first, second, third, only, both, also, but, either
      ]).

%!  doubtful(?Word) is nondet.
%
%   Word can be a name, but people more often mean something else by it. The style
%   `plain` quotes such a name.

words(doubtful,
      [ present, visible, shown, missing, absent, anywhere, somewhere, here, too, nearby,
        underneath, inside, outside, beside, besides, over, atop, upon, within, by, alongside, near,
        touching, containing, showing, sitting, standing, lying, resting, single, several, many,
        few, multiple, lots, just, mostly, mainly, very, neither, nor, without, thing,
        things, something, anything, nothing, everything, item, items, probably, likely, maybe,
        always, definitely, else, unless, when, this, instead, photo, picture, photograph,
        pic, video, clip, background, foreground, corner, detected, found, seen, gone, its,
        images, photos, pictures, they, them, we, you, please, whether, someone, somebody,
        anyone, anybody, nobody, lot
      ]).

%!  doubtful(+Kind, +Word) is semidet.
%
%   As doubtful/1, for a name of Kind. "A red" is seldom a thing, and nor is "noise".

doubtful(Kind, Word) :-
    (   doubtful(Word)
    ->  true
    ;   Kind == attribute
    ->  common_colour(Word)
    ;   Kind = noun(_),
        (   common_colour(Word)
        ->  \+ memberchk(Word, [orange, gold, silver, violet])
        ;   memberchk(Word, [noise, blur])
        )
    ).

%!  imperative(?Word) is nondet.
%!  verdict_verb(?Word) is nondet.
%
%   Word orders something to be done with images. Only a verdict, such as "reject", is a class.

words(imperative,
      [ ignore, disregard, overlook, discount, neglect, forget, skip, omit, exclude, include,
        remove, delete, erase, drop, discard, avoid, filter, hide, keep, use, fix, check, retrain
      ]).
words(verdict_verb, [reject, accept, pass, fail, approve]).

%!  common_colour(?Word) is nondet.
%
%   Where no article or verb shows what a word is, only these are taken for colours.

words(common_colour,
      [ red, orange, yellow, green, blue, purple, pink, brown, black, white, grey, gray, cyan,
        magenta, violet, beige, gold, silver, teal, turquoise
      ]).

%!  prepositional(+Name) is semidet.
%
%   "Is behind the door" reads well and "is holds the cup" does not.

prepositional(Name) :-
    atomic_list_concat(Spaced, ' ', Name),
    atomic_list_concat(Spaced, '_', Joined),
    atomic_list_concat(Words, '_', Joined),
    last(Words, Last),
    (   sub_atom(Last, _, _, 0, ing)
    ->  true
    ;   memberchk(Last, [ of, to, on, in, at, by, with, from, than, over, under, above, below,
                          behind, beside, inside, outside, within, near, before, after, atop ])
    ).

%!  state_words(?State, ?Arity, ?Words) is nondet.
%!  state_verb(?First) is nondet.
%!  state_adjective(?Word) is nondet.
%
%   The table of motion.pl, listed once, as the grammar tries it at each verb. With it go
%   the first word of each state, and the Word of those that are said "is Word".

state_tables.

%!  label_word(+Word) is semidet.
%
%   Word can name an object or a time: a letter, and perhaps digits.

label_word(Word) :-
    \+ ( sub_atom(Word, 1, 1, _, Second), Second @> '9' ),
    atom_codes(Word, [Letter|Digits]),
    between(0'a, 0'z, Letter),
    digits(Digits).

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
