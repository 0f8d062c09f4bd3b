:- module(hybrid_refusals, [refusal_report/6, meant/4]).
:- encoding(utf8).

/** <module> Where a refused sentence is at fault, and the nearest sentences that work */

:- use_module(library(apply)).
:- use_module(library(lists)).
:- use_module('../../../grammar/diagnosis').
:- use_module('../../../grammar/lexicon', [doubtful/1]).
:- use_module('../../../grammar/numbers', [cardinal_word/2]).
:- use_module('../../../grammar/reading', [ended/2, loose_tokens/2, order_in/3]).
:- use_module('../../../grammar/repair').
:- use_module(messages, [problem_report/5]).

%!  refusal_report(+Source, +Text, +Words, +Span, +Problem, -Report:dict) is det.
%
%   Report is as in problem_report/5, with the offsets of the `sentence`, and whether the
%   fault is an `order` that stands where a class would.

refusal_report(Source, Text, Words, Span0, Given, Report) :-
    (   Given = in(Typed, Found)
    ->  Typed = [t(_, _, From-_, _)|_],
        last(Typed, t(_, _, _-To, _)),
        once(fault(Found, Typed-Words, Span0, Span, Problem))
    ;   Span0 = From-To,
        Span-Problem = Span0-Given
    ),
    problem_report(Source, Text, Span, Problem, Located),
    ( Problem = order(_) -> Order = true ; Order = false ),
    put_dict(_{sentence:[From, To], order:Order}, Located, Report).

%!  meant(+Problem, +Words, -Meanings, -Near:boolean) is semidet.
%
%   Each of Meanings is a list of statements that could replace the sentence that has
%   Problem. Fails where the fault is not in the wording of one sentence.

meant(in(Typed, Problem), Words, Meanings, Near) :-
    Problem \= too_long(_, _),
    Problem \= too_deep(_),
    ( Problem = readings(Meanings) -> Near = true ; nearest(Typed, Words, Meanings, Near) ).

fault(unreadable, Typed-Words, _, Span, order(Word)) :-
    ended(Typed, Tokens),
    order_in(Tokens, Words, t(w(Word), _, Span, _)).
fault(unreadable, Typed-Words, _, Span, Problem) :-
    ended(Typed, Tokens),
    progress(Tokens, Read),
    (   Read == all
    ->  member(t(w(Word), _, Span, _), Tokens),
        doubtful(Word),
        \+ memberchk(Word, [photo, picture, its, this]),
        Problem = unexpected([])
    ;   % A misspelt word can pass for a name, and stop the reading a little later.
        (   between(1, 2, Back), Place is Read - Back, Place >= 0,
            nth0(Place, Tokens, Token), misspelt(Token, Words, _)
        ->  true
        ;   Place = Read
        ),
        length(Prefix, Place),
        append(Prefix, [t(_, _, Span, _)|_], Tokens),
        loose_tokens(Prefix, Loose),
        next_tokens(Loose, Next),
        Problem = unexpected(Next)
    ).
fault(unreadable, _, Span, Span, too_many_readings).
fault(readings(_), Tokens-_, _, Span, two_ways(Cause)) :-
    nextto(t(w(Previous), _, _, _), t(w(Word), _, Span, _), [t(w(''), _, _, _)|Tokens]),
    open_word(Word, Previous, Cause).
fault(Problem, _, Span, Span, Problem).

open_word(or, _, connective).
open_word(Word, Previous, number) :-
    cardinal_word(_, Word),
    \+ memberchk(Previous, [least, most, than, exactly, of, with, only, over, under]).
open_word(Word, _, vague) :-
    memberchk(Word, [ several, many, few, lots, lot, pair, couple, probably, likely, maybe, usually,
                      might, may, touches, touching, only ]).
