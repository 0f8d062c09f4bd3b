:- module(hybrid_repair, [nearest/4, misspelt/3]).
:- encoding(utf8).

/** <module> The nearest sentences that can be read

A search over small edits of a refused sentence, the cheapest first. Edits are made where
the reading stops, or at the phrase that is at fault. Dropping a negation or a known name
costs most, as it changes most what is meant.
*/

:- use_module(library(apply)).
:- use_module(library(heaps)).
:- use_module(library(lists)).
:- use_module(diagnosis).
:- use_module(known, [known_name/2]).
:- use_module(lexicon, [common_colour/1, doubtful/1, imperative/1, reserved/1]).
:- use_module(numbers, [cardinal_word/2]).
:- use_module(phrases, [definite//2]).
:- use_module(reading).
:- use_module(referring, [description/6]).
:- use_module(slips).
:- use_module('../prolog/hybrid/facts/ontology', [body_literal/3]).

max_tries(120).
max_tokens(200).
max_inferences(15_000_000).

%!  nearest(+Tokens, +Words, -Meanings, -Near:boolean) is det.
%
%   Meanings are lists of statements: those of the readable sentences that are nearest to
%   Tokens, and equally near. Words are the known words of known.pl. Near is false where
%   more than about a word had to change, so that they may well say something else.

nearest(Typed, Words, Meanings, Near) :-
    ended(Typed, Tokens),
    length(Tokens, Length),
    (   max_tokens(Most), Length =< Most
    ->  singleton_heap(Heap, 0, try(Tokens, 0, inf)),
        max_tries(Tries),
        statistics(inferences, Now),
        max_inferences(Limit),
        End is Now + Limit,
        search(Heap, Tries-End, Words, Cost-Meanings)
    ;   Cost-Meanings = inf-[]
    ),
    ( Cost < 1.5 -> Near = true ; Near = false ).

search(Heap0, Tries-End, Words, Best) :-
    (   get_from_heap(Heap0, Priority, Item, Heap1)
    ->  (   Item = found(_)
        ->  equals(Heap0, Priority, Meanings),
            Best = Priority-Meanings
        ;   statistics(inferences, Now),
            ( Tries > 0, Now < End -> successors(Item, Words, Pairs) ; Pairs = [] ),
            foldl(push, Pairs, Heap1, Heap),
            Fewer is Tries - 1,
            search(Heap, Fewer-End, Words, Best)
        )
    ;   Best = inf-[]
    ).

push(Priority-Item, Heap0, Heap) :-
    add_to_heap(Heap0, Priority, Item, Heap).

equals(Heap, Best, Meanings) :-
    heap_to_list(Heap, Pairs),
    findall(Meaning, (member(P-found(Own), Pairs), P =< Best, member(Meaning, Own)), Meanings).

%   An edit must get further than its sentence did, which had Before tokens left to read.
successors(try(Tokens, Cost, Before), Words, Pairs) :-
    progress(Tokens, Read),
    length(Tokens, Length),
    (   Read == all
    ->  findall(t(Form, _, At, _), member(t(Form, _, At, _), Tokens), Fresh),
        catch(( read_sentence(Fresh, Words, read(Statements, Roles)), Outcome = read ),
              problem(Span, Problem), Outcome = Problem),
        (   Outcome == read,
            member(t(_, name(_, Verb), _, _), Roles),
            imperative(Verb),
            \+ known_name(Verb, Words)
        ->  Pairs = []
        ;   Outcome == read
        ->  foldl(strangeness(Words), Roles, Cost, Sum),
            ( of_itself(Statements) -> Total is Sum + 2 ; Total = Sum ),
            % It waits for the other edits of the same cost.
            Priority is Total + 0.01,
            Pairs = [Priority-found([Statements])]
        ;   Outcome = readings(Meanings)
        ->  Priority is Cost + 0.5,
            Pairs = [Priority-found(Meanings)]
        ;   Outcome == unreadable
        ->  edits(misread(Tokens, Words), Cost, 0, Pairs)
        ;   Span = From-_,
            include(starts_from(From), Tokens, Later),
            length(Later, Count),
            Left is Count / 1000,
            (   Left < Before
            ->  edits(misfit(Tokens, Span, Outcome), Cost, Left, Pairs)
            ;   Pairs = []
            )
        )
    ;   Left is Length - Read,
        ( Left < Before -> edits(stuck(Tokens, Read, Words), Cost, Left, Pairs) ; Pairs = [] )
    ).

starts_from(Offset, t(_, _, From-_, _)) :-
    From >= Offset.

edits(Generator, Cost0, Left, Pairs) :-
    findall(Cost-try(Edited, Cost, Left), (call(Generator, Price, Edited), Cost is Cost0 + Price),
            Pairs).

strangeness(Words, t(_, Role, _, _), Cost0, Cost) :-
    (   Role = name(Kind, Name),
        \+ known_name(Name, Words),
        (   Words \== []
        ;   Kind == colour, \+ common_colour(Name)
        ;   Kind == preposition
        )
    ->  Cost is Cost0 + 1.5
    ;   Cost = Cost0
    ).

of_itself(Statements) :-
    member(rule(_, Body), Statements),
    body_literal(Body, _, relation(X, Y, Name)),
    X == Y,
    Name \= chain(_, _).

% Where the reading stops

stuck(Tokens, _, Words, Price, Edited) :-
    respelt(Tokens, Words, Price, Edited).
stuck(Tokens, Read, Words, Price, Edited) :-
    between(0, 2, Back),
    Place is Read - Back,
    Place >= 0,
    length(Prefix, Place),
    append(Prefix, Rest, Tokens),
    local_edit(Rest, Prefix, Back, Words, Own, Mended),
    Price is Own + Back / 10,
    append(Prefix, Mended, Edited).
stuck(Tokens, _, Words, 1.3, Edited) :-
    Words \== [],
    select(t(w(Word), _, _, _), Tokens, Edited),
    \+ ( reserved(Word) ; common_word(Word) ; weighty(Words, t(w(Word), _, _, _)) ).
stuck(Tokens, Read, Words, 2.5, Edited) :-
    length(Prefix, Read),
    append(Prefix, [_], Tokens),
    loose_tokens(Prefix, Loose),
    completion(Loose, filler(Tokens, Words), Edited).

%   Every reading takes a word such as "background" for a name.
misread(Tokens, Words, Price, Edited) :-
    append(Prefix, Rest, Tokens),
    append(_, [t(w(Word), _, _, _)|After], Rest),
    doubtful(Word),
    append(Dropped, After, Rest),
    \+ Dropped = [_, _, _, _|_],
    foldl(loss(Words), Dropped, 0, Price),
    append(Prefix, After, Edited).

local_edit(Rest, _, _, Words, Price, After) :-
    append(Dropped, After, Rest),
    After = [_|_],
    length(Dropped, Count),
    Count >= 1,
    ( Count =< 4 -> true ; After = [t(w(Mark), _, _, _)|_], memberchk(Mark, ['.', ',', then, if]) ),
    % A whole phrase of words that carry little is cheaper than its words one by one.
    partition(weighty(Words), Dropped, Heavy, Light),
    foldl(loss(Words), Light, 0, Sum),
    foldl(loss(Words), Heavy, min(Sum, 1.6), Price).
local_edit([Token|Rest], _, 0, _, 1, Edited) :-
    member(Said, [[a], [is], [then], [and], [contains], [it, is], [if]]),
    said(Said, Token, [Token|Rest], Edited).
local_edit([Token|Rest], Prefix, Back, Words, Price, Edited) :-
    Back < 2,
    Token \= t(w('.'), _, _, _),
    (   Token = t(w(it), _, _, _)
    ->  member(t(w(Noun), _, _, _), Prefix),
        \+ reserved(Noun),
        Said = [the, Noun],
        Price = 0.8
    ;   member(Said, [[is], [contains], [and], [is, close, to], [then], [a]]),
        loss(Words, Token, 0.7, Price)
    ),
    said(Said, Token, Rest, Edited).
local_edit([One, Two|Rest], _, _, Words, Price, Edited) :-
    Rest = [_|_],
    foldl(loss(Words), [One, Two], 0.3, Price),
    member(Said, [[and], [is]]),
    said(Said, One, Rest, Edited).
local_edit([t(w(First), _, From-_, _), t(w(Second), _, _-To, _)|Rest], _, Back, Words, Price,
           [t(q(Name), _, From-To, _)|Rest]) :-
    Back > 0,
    \+ ( reserved(First) ; reserved(Second) ),
    ( Words == [] -> Price = 0.9 ; Price = 2 ),
    atomic_list_concat([First, Second], ' ', Name).
local_edit([t(w(Whole), _, From-_, _), t(w(','), _, _, _), t(w(Digits), _, _-To, _)|Rest], _, _, _,
           0.2, [t(w(Number), _, From-To, _)|Rest]) :-
    cardinal_word(_, Whole),
    cardinal_word(_, Digits),
    atomic_list_concat([Whole, Digits], '.', Number).

said(Said, t(_, _, Span, _), Rest, Tokens) :-
    findall(t(w(Word), _, Span, _), member(Word, Said), New),
    append(New, Rest, Tokens).

loss(Words, t(Form, _, _, _), Price0, Price) :-
    arg(1, Form, Word),
    (   memberchk(Word, [not, no, never, without, unless, nor, neither, nothing, except])
    ->  Own = 6
    ;   ( known_name(Word, Words) ; cardinal_word(_, Word) ; memberchk(Word, [or, if])
        ; imperative(Word)
        )
    ->  Own = 2.5
    ;   memberchk(Word, [a, an, the, of, ',', is, it, in, to, that])
    ->  Own = 0.6
    ;   Own = 1.1
    ),
    Price is Price0 + Own.

weighty(Words, Token) :-
    loss(Words, Token, 0, Price),
    Price > 2.

respelt(Tokens, Words, 0.4, Edited) :-
    append(Prefix, [t(w(Typed), _, Span, _)|Rest], Tokens),
    \+ ( reserved(Typed) ; known_name(Typed, Words) ; common_word(Typed) ),
    findall(Word,
            ( common_word(Word) ; member(name(Word), Words) ; member(t(w(Word), _, _, _), Tokens) ),
            All),
    sort(All, Distinct),
    member(Meant, Distinct),
    one_slip(Typed, Meant),
    append(Prefix, [t(w(Meant), _, Span, _)|Rest], Edited).

%!  misspelt(+Token, +Words, -Word) is semidet.
%
%   Token is no known name, and is nearly the grammar's Word.

misspelt(t(w(Typed), _, _, _), Words, Word) :-
    \+ ( reserved(Typed) ; known_name(Typed, Words) ; common_word(Typed) ),
    atom_length(Typed, Length),
    Length > 4,
    common_word(Word),
    one_slip(Typed, Word),
    !.

common_word(Word) :-
    member(Word, [ the, and, then, there, not, image, photo, picture, contains, contain, has, shows,
                   with, without, when, otherwise, ignore, matter, does, nothing, else, background,
                   colour, position, brightness, above, below, under, left, right, top, least, most,
                   more, than, exactly, another, object, type, located, close, larger, smaller,
                   probability, either, blurred, action, that, are, half, should ]).

%   A class that the sentence names, or else any. With no scenes, its last noun stands in.
filler(_, _, word(Word), w(Word)) :-
    memberchk(Word, [then, it, is, a, '.', ')']).
filler(Tokens, Words, Kind, q(Name)) :-
    reverse(Tokens, Latest),
    ( Kind == class ; Kind = class(_) ),
    once(( member(t(Said, _, _, _), Latest), arg(1, Said, Name), memberchk(class(Name), Words)
         ; memberchk(class(Name), Words)
         ; member(t(w(Name), _, _, _), Latest), \+ reserved(Name)
         ; Name = other
         )).

% The phrase that is at fault

misfit(Tokens, _, _, Price, Edited) :-
    respelt(Tokens, [], Price, Edited).
misfit(Tokens, _, Problem, 1, Edited) :-
    memberchk(Problem, [veto_of_part, mixed_heads, quality_of_part]),
    append(Prefix, [Then|Conclusion], Tokens),
    Then = t(w(then), _, _, _),
    append(_, [Verb|Rest], Conclusion),
    Verb = t(w(is), _, _, _),
    said([then, it], Then, [Verb|Rest], Ending),
    append(Prefix, Ending, Edited).
misfit(Tokens, From-To, Problem, Price, Edited) :-
    append(Prefix, [First|Later], Tokens),
    starts_from(From, First),
    !,
    % The second half of "it's" has the same offsets as the first.
    (   First = t(w(it), _, _, _)
    ->  Phrase = [First], Rest = Later
    ;   append(Phrase, Rest, [First|Later]), Rest = [Next|_], starts_from(To, Next)
    ->  true
    ),
    (   rephrased(Problem, Phrase, Price, Instead),
        append([Prefix, Instead, Rest], Edited)
    ;   Problem == out_of_scope,
        append(Before, [And], Prefix),
        said([that], And, Rest, Relative),
        append(Before, Relative, Edited),
        Price = 1
    ;   Problem = ambiguous(_),
        lettered(Prefix, Phrase, Lettered),
        append(Lettered, Rest, Edited),
        Price = 1.5
    ).

rephrased(Problem, [Token|_], 1, Instead) :-
    (   Problem = ambiguous(Latest)
    ;   Problem = placed_scene(Latest)
    ;   Problem = no_quality(_, Latest)
    ),
    reverse(Latest, Entities),
    member(Entity, Entities),
    entity_tokens(Entity, Token, Instead).
rephrased(no_antecedent(Latest), [Token|_], 2, Instead) :-
    member(Entity, Latest),
    entity_tokens(Entity, Token, Instead).
rephrased(Problem, [Token|Rest], 1.2, Instead) :-
    (   ( Problem = no_antecedent(_) ; Problem == out_of_scope )
    ->  said([a], Token, Rest, Instead)
    ;   Problem = label_taken(_)
    ->  append(Unlettered, [_], Rest),
        Instead = [Token|Unlettered]
    ;   Problem = probability(_)
    ->  said(['%'], Token, [], Sign),
        Instead = [Token|Sign]
    ;   Problem = no_quality(_, _)
    ->  said([the, background], Token, [], Instead)
    ;   Problem == two_colours
    ->  select(t(w(Word), _, _, _), Rest, Fewer),
        \+ common_colour(Word),
        (   memberchk(Word, [large, big, small, little, tiny, huge])
        ->  Size = [of, size, Word]
        ;   Size = []
        ),
        said(Size, Token, [], After),
        append([Token|Fewer], After, Instead)
    ).
rephrased(_, [Token|Rest], Price, Instead) :-
    ( Rest = [t(w(object), _, _, _)] -> Price = 0.9 ; Price = 3 ),
    said([the, image], Token, [], Instead).

entity_tokens(entity(_, Noun, Features, Labels), t(_, _, Span, _), Tokens) :-
    description(brief, singular, Noun, Features, Labels, Description),
    once(phrase(definite(_, np(_, the(Description))), Said)),
    findall(t(Form, _, Span, _), member(t(Form, _, _, _), Said), Tokens).

%   Two that are described alike need a letter.
lettered(Prefix, Phrase, Tokens) :-
    last(Phrase, Noun),
    Noun = t(Form, _, _, _),
    append(Before, [t(Form, _, Span, _)|After], Prefix),
    Letter = t(w(z), _, Span, _),
    said([z], Noun, [], Again),
    append([Before, [t(Form, _, Span, _), Letter], After, Phrase, Again], Tokens).
