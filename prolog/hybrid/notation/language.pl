:- module(hybrid_language,
          [ program_text/3,
            text_program/2,
            program_lpad/2,
            program_clauses/2,
            clauses_program/2,
            equivalent/2,
            program_sentences/4,
            read_sentences/4,
            style_voice/3,
            read_clauses/2
          ]).
:- encoding(utf8).

/** <module> Programs as English and as LPAD

Bad input raises hybrid_error(Text), whose Text is fit to show.
*/

:- use_module(library(apply)).
:- use_module(library(lists)).
:- use_module('../../../grammar/english', [sentence//1]).
:- use_module('../../../grammar/planning').
:- use_module('../../../grammar/spelling').
:- use_module('../../../grammar/tokens').
:- use_module('../facts/ontology', [body_literal/3, class_rule/1]).
:- use_module('../rules/scopes', [defined_names/2]).
:- use_module('../rules/validation').
% These are loaded on first use, as saying a rule needs none of them.
:- autoload('../../../grammar/reading', [read_sentence/3, sentence_pieces/2]).
:- autoload('../rules/equivalence', [equivalent_programs/2]).
:- autoload(lpad, [clause_statements/2]).
:- autoload(lpad_text, [statement_lpad/2]).
:- autoload(messages, [problem_text/2]).
:- autoload(refusals, [refusal_report/6, meant/4]).

:- multifile prolog:message//1.

prolog:message(unhandled_exception(hybrid_error(Text))) --> ['~w'-[Text]].
prolog:message(hybrid_error(Text)) --> ['~w'-[Text]].

%!  program_text(+Program, +Style, -Text:string) is det.
%
%   Text says Program, a sentence a line. Style is `plain`, `paper`, `explicit` or `brief`,
%   or plain(Words) with the known words of grammar/known.pl.

program_text(Program, Style, Text) :-
    program_sentences(Program, [], Style, Sentences),
    findall(Line, member(sentence(Line, _), Sentences), Lines),
    joined(Lines, Text).

joined(Lines, Text) :-
    atomic_list_concat(Lines, '\n', Atom),
    atom_string(Atom, Text).

%!  program_sentences(+Program, +Background, +Style, -Sentences) is det.
%
%   Sentences holds sentence(Text, Plan) for each statement. The tokens in Plan have
%   their offsets in the whole text. Background's concept rules are heeded, not said.

program_sentences(Program, Background, Given, Sentences) :-
    style_voice(Given, Style, Voice),
    append(Background, Program, All),
    defined_names(All, Defined),
    include(class_rule, Program, Deciding),
    partition(has_chain, Deciding, Moving, Still),
    ( Moving \== [], ( Style == plain ; Still == [] ) -> Medium = video ; Medium = image ),
    foldl(say(Style, Voice, program(Defined, Medium)), Program, Sentences, 0, _).

has_chain(rule(_, Body)) :-
    body_literal(Body, _, relation(_, _, chain(_, _))),
    !.

%!  style_voice(+Given, -Style, -Voice) is det.
%
%   The style Given plans a sentence as Style, and spells it in Voice (see spelling.pl).

style_voice(Given, Style, Voice) :-
    (   ( Given = plain(Words) ; Given == plain, Words = [] )
    ->  Style-Voice = plain-plain(Words)
    ;   memberchk(Given, [paper, explicit, brief])
    ->  Style-Voice = Given-exact
    ;   complain(unknown_style(Given))
    ).

say(Style, Voice, Context, Statement, sentence(Text, Plan), Start, Next) :-
    once(( statement_plan(Statement, Style, Context, Plan), sentence(Plan, Tokens, []) )),
    tokens_text(Tokens, Voice, Start, End, Lower),
    sub_string(Lower, 0, 1, _, Initial),
    sub_string(Lower, 1, _, 0, Rest),
    string_upper(Initial, Capital),
    string_concat(Capital, Rest, Text),
    Next is End + 1.

%!  text_program(+Text, -Program) is det.
%
%   Program is what the sentences of Text say.

text_program(Text, Program) :-
    catch(( text_tokens(Text, Tokens), read_sentences(Tokens, [], Program, _) ),
          problem(Span, Problem),
          ( refusal_report(text, Text, [], Span, Problem, Report),
            get_dict(text, Report, Refusal),
            findall(Line,
                    ( meant(Problem, [], Meanings, Near),
                      member(Meaning, Meanings),
                      program_text(Meaning, plain, Said),
                      offer(Near, Offer),
                      string_concat(Offer, Said, Line)
                    ),
                    Lines),
            joined([Refusal|Lines], Message),
            throw(hybrid_error(Message))
          )).

offer(true, "Did you mean this? ").
offer(false, "This is accepted, but may not be what you mean: ").

%!  read_sentences(+Tokens, +Words, -Program, -Reads) is det.
%
%   As text_program/2, with the known Words. Reads holds read(Statements, Tokens) for each
%   sentence, whose tokens have their roles.
%
%   @throws problem(From-To, in(SentenceTokens, Problem)) or problem(From-To, Problem)

read_sentences(Tokens, Words, Program, Reads) :-
    tokens_sentences(Tokens, Sentences),
    foldl(read_passage(Words), Sentences, Reads, []),
    foldl(read_statements, Reads, Said, []),
    catch(( foldl(closing, Said, Statements, 0-none, _), checked(Statements, Program) ),
          problem(statement(Index), Problem),
          ( findall(From-To,
                    ( member(read(Own, [t(_, _, From-_, _)|Rest]), Reads),
                      member(_, Own),
                      last(Rest, t(_, _, _-To, _))
                    ),
                    Spans),
            nth0(Index, Spans, Span),
            throw(problem(Span, Problem))
          )).

%   "Otherwise it is not" is about the class of the rule before it.
closing(Said, Statement, Index-Previous, Next-Statement) :-
    succ(Index, Next),
    (   Said \== closing
    ->  Statement = Said
    ;   Previous = rule([type(_, Class):_], _),
        class_rule(Previous)
    ->  Statement = only(Class)
    ;   throw(problem(statement(Index), nothing_to_close))
    ).

read_statements(read(Own, _), Statements, Rest) :-
    append(Own, Rest, Statements).

read_passage(Words, Tokens, Reads, Rest) :-
    catch(( read_sentence(Tokens, Words, Read), Reads = [Read|Rest] ),
          problem(Span, Problem),
          (   Problem == unreadable,
              sentence_pieces(Tokens, Pieces)
          ->  foldl(read_passage(Words), Pieces, Reads, Rest)
          ;   throw(problem(Span, in(Tokens, Problem)))
          )).

%   Otherwise goes last, so that a rule's position is the same with it and without.
checked(Statements, Program) :-
    check_program(Statements),
    (   memberchk(otherwise(Class), Statements)
    ->  exclude(==(otherwise(Class)), Statements, Rules),
        append(Rules, [otherwise(Class)], Program)
    ;   Program = Statements
    ).

%!  program_lpad(+Program, -Text:string) is det.

program_lpad(Program, Text) :-
    maplist(statement_lpad, Program, Clauses),
    joined(Clauses, Text).

%!  program_clauses(+Program, -Clauses) is det.
%
%   Clauses are Program's LPAD clauses, as terms.

program_clauses(Program, Clauses) :-
    maplist(statement_clause, Program, Clauses).

statement_clause(Statement, Clause) :-
    statement_lpad(Statement, Text),
    term_string(Clause, Text).

%!  clauses_program(+Clauses, -Program) is det.
%
%   Program is the LPAD clause terms Clauses, validated and in normal form.

clauses_program(Clauses, Program) :-
    catch(read_clauses(Clauses, Program), problem(_, Problem), complain(Problem)).

%!  read_clauses(+Clauses, -Program) is det.
%
%   As clauses_program/2.
%
%   @throws problem(clause(Index), Problem), Index counting from 0

read_clauses(Clauses, Program) :-
    findall(Index-Statement,
            ( nth0(Index, Clauses, Clause),
              catch(( clause_statements(Clause, [Written]), normal_statement(Written, Statement) ),
                    problem(none, Problem),
                    throw(problem(clause(Index), Problem)))
            ),
            Numbered),
    findall(Statement, member(_-Statement, Numbered), Statements),
    catch(checked(Statements, Program), problem(statement(Position), Fault),
          ( nth0(Position, Numbered, Place-_), throw(problem(clause(Place), Fault)) )).

%!  equivalent(+Program1, +Program2) is semidet.
%
%   The two differ at most in variable names, the order of literals and redundant literals.

equivalent(Program1, Program2) :-
    equivalent_programs(Program1, Program2).

complain(Problem) :-
    problem_text(Problem, Text),
    throw(hybrid_error(Text)).
