:- module(hybrid_refusals, [refusal_report/6]).
:- encoding(utf8).

/** <module> What to tell someone whose sentence is refused */

:- use_module('../../grammar/diagnosis', [diagnose/3]).
:- use_module('../../grammar/reading', [ended/2]).
:- use_module(messages, [problem_report/5]).

%!  refusal_report(+Source, +Text, +Words, +Span, +Problem, -Report:dict) is det.

refusal_report(Source, Text, _, Span0, Given, Report) :-
    (   Given = in(Typed, unreadable)
    ->  ended(Typed, Tokens),
        diagnose(Tokens, Span, Problem)
    ;   ( Given = in(_, Problem) -> true ; Problem = Given ),
        Span = Span0
    ),
    problem_report(Source, Text, Span, Problem, Report).
