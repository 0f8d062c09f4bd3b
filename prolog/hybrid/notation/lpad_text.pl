:- module(hybrid_lpad_text, [statement_lpad/2, name_text/2, variable_name/2]).
:- encoding(utf8).

/** <module> Statements as LPAD text */

:- use_module(library(apply)).
:- use_module(library(lists)).
:- use_module('../facts/ontology', [body_literal/3]).

%!  statement_lpad(+Statement, -Text:string) is det.
%
%   Text is one clause, which any Prolog reads whatever its operators.

statement_lpad(Statement, Text) :-
    Statement \= rule(_, _),
    !,
    term_text(Statement, Fact),
    string_concat(Fact, ".", Text).
statement_lpad(rule(Heads0, Body0), Text) :-
    copy_term(Heads0-Body0, Heads-Body),
    term_variables(Heads-Body, Variables),
    foldl(name_variable(Body), Variables, 0-1, _),
    maplist(term_text, Heads, HeadTexts),
    atomic_list_concat(HeadTexts, ' ; ', Head),
    (   Body == []
    ->  format(string(Text), "~w.", [Head])
    ;   maplist(term_text, Body, [First|Others]),
        string_length(First, Width),
        foldl(wrapped, Others, Pieces, Width, _),
        atomic_list_concat([First|Pieces], Lines),
        format(string(Text), "~w :-~n    ~w.", [Head, Lines])
    ).

name_variable(Body, Variable, Objects0-Times0, Objects-Times) :-
    (   body_literal(Body, _, relation(_, _, chain(_, Time))),
        Time == Variable
    ->  format(atom(Name), "T~d", [Times0]),
        Objects = Objects0, Times is Times0 + 1
    ;   variable_name(Objects0, Name),
        Objects is Objects0 + 1, Times = Times0
    ),
    Variable = variable(Name).

%!  variable_name(+N:nonneg, -Name:atom) is det.
%
%   A to Z, then A_1 and so on, which leaves T1 free for a time.

variable_name(N, Name) :-
    Letter is 0'A + N mod 26,
    Round is N // 26,
    ( Round =:= 0 -> char_code(Name, Letter) ; format(atom(Name), "~c_~d", [Letter, Round]) ).

wrapped(Text, Piece, Width0, Width) :-
    string_length(Text, Length),
    (   Width0 + Length > 88
    ->  string_concat(",\n    ", Text, Piece),
        Width = Length
    ;   string_concat(", ", Text, Piece),
        Width is Width0 + Length + 2
    ).

term_text(Term, Text) :-
    (   atom(Term)
    ->  name_text(Term, Text)
    ;   number(Term)
    ->  Text = Term
    ;   Term = variable(Text)
    ->  true
    ;   once(layout(Term, Format, Parts)),
        format(string(Text), Format, Parts)
    ).

layout(Head:Probability, "~w : ~w", [Text, Float]) :-
    term_text(Head, Text),
    Float is float(Probability).
layout(\+ Body, "\\+ ~w", [Text]) :-
    goal_text(Body, Text).
layout(count(variable(V), Body, Op, N), "count(~w, ~w) ~w ~d", [V, Text, Op, N]) :-
    goal_text(Body, Text).
layout(in_line(variable(V), Body, N), "in_line(~w, ~w, ~d)", [V, Text, N]) :-
    goal_text(Body, Text).
layout(more(variable(V), Many, variable(W), Few), "more(~w, ~w, ~w, ~w)", [V, One, W, Other]) :-
    goal_text(Many, One),
    goal_text(Few, Other).
layout(or(Bodies), "(~w)", [Text]) :-
    maplist(terms_text, Bodies, Texts),
    atomic_list_concat(Texts, ' ; ', Text).
layout(Measure, "measure(~w, ~w, ~w)", [Text, Op, N]) :-
    Measure =.. [measure|Arguments],
    append(First, [Op, N], Arguments),
    terms_text(First, Text).
layout(variable(X) \= variable(Y), "~w \\= ~w", [X, Y]).
layout(variable(X) < variable(Y), "~w < ~w", [X, Y]).
layout([State|States], "[~w]", [Text]) :-
    terms_text([State|States], Text).
layout(Term, "~w(~w)", [Functor, Text]) :-
    Term =.. [Functor|Arguments],
    terms_text(Arguments, Text).

goal_text([], true).
goal_text([Literal|Literals], Text) :-
    terms_text([Literal|Literals], Inner),
    (   Literals == [],
        functor(Literal, Functor, _),
        memberchk(Functor, [object, type, property, relation, quality, measure, or])
    ->  Text = Inner
    ;   format(string(Text), "(~w)", [Inner])
    ).

terms_text(Terms, Text) :-
    maplist(term_text, Terms, Texts),
    atomic_list_concat(Texts, ', ', Text).

%!  name_text(+Name:atom, -Text:atom) is det.
%
%   Text is Name as an atom, quoted unless it is a plain word and no operator.

name_text(Name, Text) :-
    atom_codes(Name, Codes),
    (   Codes = [First|_],
        between(0'a, 0'z, First),
        forall(member(Code, Codes), (Code < 0x80, code_type(Code, csym))),
        \+ current_op(_, _, system:Name),
        Name \== not
    ->  Text = Name
    ;   escaped(Codes, Escaped),
        atom_codes(Text, [0'\'|Escaped])
    ).

%   ProbLog takes any backslash before the closing quote for an escape of it.
escaped([], `'`).
escaped([Code|Codes], Escaped) :-
    (   ( Code < 0x20 ; between(0x7F, 0x9F, Code) ; [Code|Codes] == `\\` )
    ->  format(codes(Escaped, Rest), "\\u~|~`0t~16r~4+", [Code])
    ;   ( Code == 0'\' ; Code == 0'\\ )
    ->  Escaped = [0'\\, Code|Rest]
    ;   Escaped = [Code|Rest]
    ),
    escaped(Codes, Rest).
