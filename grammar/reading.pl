:- module(hybrid_reading,
          [ read_sentence/3, read_sentence/4, sentence_pieces/2, ended/2, loose_tokens/2,
            order_in/3
          ]).
:- encoding(utf8).

/** <module> From the tokens of one sentence to its one meaning

A sentence is read as we would write it if it can be, and otherwise with the everyday
wordings too. Among those readings, one that takes a word for the grammar's own comes before
one that takes it for an unknown name. If different meanings remain, none is chosen.
*/

:- use_module(library(apply)).
:- use_module(library(lists)).
:- use_module(library(pairs)).
:- use_module(english, [sentence//1]).
:- use_module(lexicon, [doubtful/2, imperative/1, reserved/1, verdict_verb/1]).
:- use_module(qualities, [scene_word/2]).
:- use_module(resolution).
:- use_module('../prolog/hybrid/rules/validation', [normal_statement/2]).
:- autoload(library(aggregate), [aggregate_all/3]).
:- autoload(library(occurs), [sub_term/2]).
:- autoload('everyday/asides', [opening//0]).
:- autoload('everyday/words', [images//1]).
:- autoload(known, [known_as/3]).
:- autoload(library(solution_sequences), [limit/2]).
:- autoload('../prolog/hybrid/rules/equivalence', [equivalent_programs/2]).

max_words(20_000).
max_brackets(8).
max_loose_words(250).
max_readings(256).
max_inferences(3_000_000).

%!  read_sentence(+Typed, +Words, -Read) is det.
%!  read_sentence(+Typed, +Register, +Words, -Read) is det.
%
%   Read is read(Statements, Tokens), Tokens being Typed with their roles. Words are the
%   known words of known.pl. In the Register `exact`, a sentence whose exact reading is at
%   fault is refused at once.
%
%   @throws problem(From-To, Problem), Problem being `unreadable` where there is no
%   reading, and readings(Meanings) where there are several

read_sentence(Typed, Words, Read) :-
    read_sentence(Typed, loose, Words, Read).

read_sentence(Typed, Register, Words, Read) :-
    ended(Typed, Tokens),
    check_size(Tokens, 0, 0),
    (   sentence(Plan, Tokens, [])
    ->  outcome(Plan-Tokens, Words, Exact),
        (   ( Exact = [read(_, _)] -> \+ suspect(Plan, Tokens, Words) ; Register == exact )
        ->  Outcomes = Exact
        ;   loose_outcomes(Tokens, Words, Loose),
            ( memberchk(read(_, _), Loose) -> Outcomes = Loose ; Outcomes = Exact )
        )
    ;   loose_outcomes(Tokens, Words, Outcomes)
    ),
    verdict(Outcomes, Tokens, Read).

%!  ended(+Typed, -Tokens) is det.
%
%   Tokens are Typed, with a full stop.

ended(Typed, Tokens) :-
    last(Typed, t(Last, _, _-To, _)),
    ( Last == w('.') -> Tokens = Typed ; append(Typed, [t(w('.'), _, To-To, _)], Tokens) ).

check_size([], _, _).
check_size([t(Form, _, Span, _)|Tokens], Count, Depth0) :-
    (   Form == w('(')
    ->  Depth is Depth0 + 1,
        max_brackets(Brackets),
        ( Depth > Brackets -> throw(problem(Span, too_deep(Brackets))) ; true )
    ;   Form == w(')')
    ->  Depth is Depth0 - 1
    ;   Depth = Depth0
    ),
    ( max_words(Count) -> throw(problem(Span, too_long(Count, words))) ; succ(Count, Next) ),
    check_size(Tokens, Next, Depth).

%   Outcomes holds read(Statements, Tokens) for each meaning of Plan, or else its problem.
outcome(Plan-Tokens, Words, Outcomes) :-
    catch(( meaning(Plan, Words, Statements), Outcomes = [read(Statements, Tokens)] ),
          problem(Span, Problem),
          refused(Span, Problem, Plan-Tokens, Words, Outcomes)).

meaning(Plan, Options, Statements) :-
    plan_statements(Plan, Options, Said),
    maplist(normal_statement, Said, Statements).

refused(_, mixed_or, Plan-Tokens, Words, Outcomes) :-
    findall(read(Statements, Tokens),
            ( member(Choice, [tight, wide]),
              catch(meaning(Plan, [grouping(Choice)|Words], Statements), problem(_, _), fail)
            ),
            Reads),
    Reads \== [],
    !,
    % Even a single reading is only offered.
    Outcomes = [unsure|Reads].
refused(Span, Problem, _-Tokens, _, [problem(Place, Problem)]) :-
    (   Span \== none
    ->  Place = Span
    ;   Problem = probability(P),
        memberchk(t(_, probability(P), Place, _), Tokens)
    ->  true
    ;   whole_span(Tokens, Place)
    ).

whole_span(Tokens, From-To) :-
    Tokens = [t(_, _, From-_, _)|_],
    last(Tokens, t(_, _, _-To, _)).

%   "If there is a bee present then it is a hive" has a reading in which "bee" is a colour.
%   A sentence with no "it" for the scene keeps that reading, unless the scenes rule it out.
suspect(Plan, Tokens, Words) :-
    member(t(Form, Role, _, _), Tokens),
    (   Role = name(Sort, Name)
    ->  Form = w(Word),
        unlikely_word(Sort, Word),
        \+ known_as(Sort, Name, Words)
    ;   Role == motion,
        \+ about_video(Tokens, Words)
    ),
    (   Words \== []
    ->  true
    ;   Plan = if(_, [head(np(_, Kind), _, _)|_]),
        (   Kind == scene(it)
        ;   Kind = the(d([], type(Noun), [], [])),
            scene_word(Noun, _),
            once(nextto(t(First, _, _, _), t(w(Noun), _, _, _), Tokens)),
            First == w(the)
        )
    ),
    !.

unlikely_word(Kind, Word) :-
    ( doubtful(Kind, Word) -> true ; sub_atom(Word, _, _, 0, '\'s') ).

about_video(Tokens, Words) :-
    (   Words \== []
    ->  memberchk(video, Words)
    ;   member(t(w(Word), _, _, _), Tokens),
        ( Word == action ; scene_word(Word, video) )
    ),
    !.

%!  loose_tokens(+Tokens, -Loose) is det.
%
%   Loose are Tokens with no roles yet, marked to be read with the everyday wordings unless
%   they are too many for that.

loose_tokens(Tokens, Loose) :-
    length(Tokens, Length),
    ( max_loose_words(Most), Length > Most -> Mark = exact ; Mark = loose ),
    maplist(marked_token(Mark), Tokens, Loose).

marked_token(Mark, t(Form, _, Span, _), t(Form, _, Span, Mark)).

loose_plans(Typed, Most, Plans) :-
    loose_tokens(Typed, Tokens),
    max_inferences(Limit),
    call_with_inference_limit(
        findall(Plan-Tokens, limit(Most, sentence(Plan, Tokens, [])), Found), Limit, Result),
    ( Result == inference_limit_exceeded -> Plans = [] ; Plans = Found ).

loose_outcomes(Tokens, Words, Outcomes) :-
    max_readings(Most),
    loose_plans(Tokens, Most, Plans),
    (   length(Plans, Most)
    ->  Outcomes = []
    ;   convlist(ranked(Words), Plans, Ranked),
        keysort(Ranked, Sorted),
        group_pairs_by_key(Sorted, Groups),
        pairs_values(Groups, Ranks),
        best_outcomes(Ranks, Words, Outcomes)
    ).

ranked(Words, Plan-Tokens, rank(Motion, Unknown, Count, Places)-(Plan-Tokens)) :-
    findall(named(Kind, Name, Form), member(t(Form, name(Kind, Name), _, _), Tokens), Names),
    exclude(is_known(Words), Names, Strange),
    \+ ( member(named(Kind, Name, w(Word)), Strange), unlikely_name(Kind, Name, Word) ),
    \+ order_as_class(Tokens, Words, _),
    % After "a photo", "the photo" is that part.
    \+ ( nextto(t(w(Article), _, _, _), t(Noun, name(noun(_), _), _, _), Tokens),
         memberchk(Article, [a, an]),
         nextto(t(w(the), _, _, _), t(Noun, variant, _, _), Tokens)
       ),
    length(Names, Count),
    length(Strange, Unknown),
    (   \+ \+ ( member(t(_, Role, _, _), Tokens), Role == motion )
    ->  ( about_video(Tokens, Words) -> Motion = 0 ; Motion = 2 )
    ;   Motion = 1
    ),
    % In a video, "is near" is a state, as it is where the wording is exact.
    ( Motion == 0 -> aggregate_all(count, static_relation(Plan), Places) ; Places = 0 ).

%!  order_in(+Tokens, +Words, -Token) is semidet.
%
%   Token is an order, which some reading of the sentence Tokens would take for a class.

order_in(Tokens, Words, Token) :-
    max_readings(Most),
    loose_plans(Tokens, Most, Plans),
    member(_-Read, Plans),
    order_as_class(Read, Words, Token),
    !.

%   "Ignore images with a logo" has the form of "glacier images with snow". A word that stands
%   where an order would, and is a known verb or has an object, is a class only if the scenes
%   have that class.
order_as_class(Tokens, Words, Token) :-
    Token = t(w(Word), name(Kind, Name), _, _),
    append(Before, [Token|After], Tokens),
    functor(Kind, class, _),
    \+ ( verdict_verb(Word) ; known_as(Kind, Name, Words) ),
    (   imperative(Word)
    ->  \+ ( last(Before, t(w(Article), _, _, _)), memberchk(Article, [a, an, class, type]) )
    ;   After = [t(w(Pronoun), _, _, _), t(w(Next), _, _, _)|_],
        memberchk(Pronoun, [it, them]),
        Next \== is
    ->  true
    ;   images(_, After, _),
        opening(Before, [])
    ),
    !.

static_relation(Plan) :-
    sub_term(Part, Plan),
    subsumes_term(vp(_, related(_, _)), Part).

unlikely_name(Kind, Name, Word) :-
    ( doubtful(Kind, Word) -> \+ scene_word(Word, _) ; sub_atom(Name, _, _, 0, '\'s') ).

is_known(Words, named(Kind, Name, _)) :-
    known_as(Kind, Name, Words).

best_outcomes([], _, []).
best_outcomes([Plans|Ranks], Words, Outcomes) :-
    findall(Outcome, (member(Plan, Plans), outcome(Plan, Words, Own), member(Outcome, Own)), Best),
    (   \+ memberchk(read(_, _), Best),
        best_outcomes(Ranks, Words, Next),
        memberchk(read(_, _), Next)
    ->  Outcomes = Next
    ;   Outcomes = Best
    ).

verdict([Read], _, Read) :-
    Read = read(_, _),
    !.
verdict(Outcomes, Tokens, Read) :-
    foldl(distinct_meaning, Outcomes, [], Latest),
    whole_span(Tokens, Span),
    (   Latest = [Read],
        \+ memberchk(unsure, Outcomes)
    ->  true
    ;   Latest \== []
    ->  reverse(Latest, Reads),
        maplist(arg(1), Reads, Meanings),
        throw(problem(Span, readings(Meanings)))
    ;   Outcomes = [Problem|_]
    ->  throw(Problem)
    ;   throw(problem(Span, unreadable))
    ).

distinct_meaning(Outcome, Reads, All) :-
    (   Outcome = read(Statements, _),
        \+ ( member(read(Other, _), Reads), equivalent_programs(Statements, Other) )
    ->  All = [Outcome|Reads]
    ;   All = Reads
    ).

%!  sentence_pieces(+Tokens, -Pieces) is semidet.
%
%   Tokens, which lack a full stop between them, are the two sentences or more of Pieces.

sentence_pieces(Tokens, [First|Pieces]) :-
    max_loose_words(Most),
    between(1, Most, Length),
    length(First, Length),
    append(First, Rest, Tokens),
    next_sentence(Rest, Next),
    ended(First, Ended),
    loose_plans(Ended, 1, [_]),
    !,
    ended(Next, Whole),
    (   \+ loose_plans(Whole, 1, [_]),
        sentence_pieces(Next, Pieces)
    ->  true
    ;   Pieces = [Next]
    ).

next_sentence([Token|Tokens], Next) :-
    Token = t(Form, _, _, Mark),
    (   Form == w(;)
    ->  Next = Tokens
    ;   memberchk(Form, [w(','), w(and), w(but), w(-), w(*), w(>), w('•')])
    ->  ( opens(Tokens) -> Next = Tokens ; Form == w(','), next_sentence(Tokens, Next) )
    ;   (   opens([Token|Tokens])
        ;   Mark == line,
            \+ ( Form = w(Word), reserved(Word),
                 \+ memberchk(Word, [it, the, a, an, all, any, do]) )
        )
    ->  Next = [Token|Tokens]
    ),
    Next = [t(Start, _, _, _)|_],
    Start \== w('.').

opens([t(w(Word), _, _, _)|Tokens]) :-
    (   memberchk(Word, [if, when, whenever, else, ignore, disregard])
    ->  true
    ;   Tokens = [t(w(Second), _, _, _)|_],
        memberchk(Word-Second, [in-every, nothing-else, everything-else, anything-else])
    ).
