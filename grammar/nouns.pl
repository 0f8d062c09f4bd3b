:- module(hybrid_nouns,
          [singular/2, plural/2, article/2, noun_kind/2, takes_no_article/1, name_words/2]).
:- encoding(utf8).

/** <module> The number of a noun, and the article that it takes

None of this carries meaning. The nouns that go without an article are in uncounted.txt.
*/

:- use_module(library(lists), [last/2, member/2]).

term_expansion(uncounted_nouns, Facts) :-
    prolog_load_context(directory, Here),
    atom_concat(Here, '/uncounted.txt', Path),
    setup_call_cleanup(open(Path, read, In, [encoding(utf8)]), read_string(In, _, Text), close(In)),
    split_string(Text, "\n", "\r ", Lines),
    findall(uncounted(Noun), (member(Line, Lines), atom_string(Noun, Line), Noun \== ''), Facts).
term_expansion(labels(Words), Facts) :-
    findall(label(Word), member(Word, Words), Facts).

uncounted_nouns.

%   Names of classes that are no nouns.
labels([ other, none, unknown, yes, no, true, false, positive, negative, normal, abnormal, good,
         bad, ok, okay, real, fake, safe, unsafe, healthy, sick, benign, malignant, defective,
         faulty, broken, clean, dirty, empty, full, open, fresh, rotten, ripe, unripe, happy, sad,
         angry, neutral, male, female, young, old, large, small, big, dark, bright, sharp, blurry,
         front, back, rear, side, left, right, top, bottom, up, down, east, west, north, south,
         indoor, outdoor, inside, outside, day, night, urban, rural, sunny, cloudy, rainy, snowy,
         foggy, baroque, gothic, renaissance, modern, valid, invalid, pass, fail, red, green,
         blue, yellow, black, white, free, plain, tidy, messy, wet, dry, hot, cold, new, present,
         absent, same, different, correct, incorrect, wrong, authentic, synthetic, natural,
         fine, usable, unusable, acceptable, unacceptable, readable, unreadable, edible, inedible
       ]).

%!  noun_kind(+Name, -Kind) is det.
%
%   Kind is `mass` (ice), `plural` (waves), `label` (other, damaged, 3) or `count`.
%   A name of several words is what its last word is.

noun_kind(Name, Kind) :-
    name_words(Name, Words),
    last(Words, Last),
    (   singular(Last, One), One \== Last, \+ sub_atom(Last, _, _, 0, is)
    ->  Kind = plural
    ;   (   uncounted(Last), ( Words = [_] ; \+ memberchk(Last, [glass, paper, ground]) )
        ;   atomic_list_concat(Words, ' ', Spaced), uncounted(Spaced)
        )
    ->  Kind = mass
    ;   (   label(Last)
        ;   sub_atom(Last, _, 1, 0, End), ( End @< a ; End @> z )
        ;   Last == ''
        ;   member(Ending, [ous, ful, less]), sub_atom(Last, _, _, 0, Ending)
        ;   sub_atom(Last, Stem, _, 0, ed), Stem > 3, \+ sub_atom(Last, _, _, 0, eed)
        )
    ->  Kind = label
    ;   Kind = count
    ).

%!  takes_no_article(+Type) is semidet.
%
%   Type is uncounted, as "ice" is, or numbered, as "pattern 3" is.

takes_no_article(Type) :-
    noun_kind(Type, Kind),
    ( Kind == mass -> true ; Kind == label, name_words(Type, [_, _|_]), ends_in_digit(Type) ).

ends_in_digit(Name) :-
    sub_atom(Name, _, 1, 0, Last),
    Last @>= '0',
    Last @=< '9'.

%!  name_words(+Name, -Words:list(atom)) is det.
%
%   Words are those of Name, in lower case.

name_words(Name, Words) :-
    downcase_atom(Name, Lower),
    atomic_list_concat(Spaced, ' ', Lower),
    atomic_list_concat(Spaced, '_', Joined),
    atomic_list_concat(Words, '_', Joined).

%!  singular(+Word, -Noun) is det.
%!  plural(+Noun, -Word) is det.

singular(Word, Noun) :-
    (   irregular(Known, Word)
    ->  Noun = Known
    ;   ( irregular(Word, _) ; \+ sub_atom(Word, _, 1, 0, s) )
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
