:- module(hybrid_api_repl, [open_session/0, rules/1]).
:- encoding(utf8).

/** <module> What `hybrid repl` loads into a real swipl

Python writes the scenes and rules to a file of terms, which is read as data.
*/

:- use_module(library(aggregate), [aggregate_all/3]).
:- use_module('../facts/database').
:- use_module('../notation/language', [program_clauses/2]).
:- use_module(library(readutil), [read_file_to_terms/3]).
:- use_module(library(lists), [member/2]).

:- dynamic loaded_rule/1.

%!  rules(-Rules:list) is det.
%
%   Rules are the clauses that the REPL was started with.

rules(Rules) :-
    findall(Rule, loaded_rule(Rule), Rules).

%!  open_session is det.
%
%   Load the file that $HYBRID_SESSION names, delete it, and say what can be asked.

open_session :-
    getenv('HYBRID_SESSION', File),
    read_file_to_terms(File, Terms, [encoding(utf8)]),
    delete_file(File),
    forall(member(Term, Terms), load(Term)),
    aggregate_all(count, scene(_), Scenes),
    aggregate_all(count, loaded_rule(_), Rules),
    % A mistyped goal would otherwise open the debugger, which eats the next one's keys.
    set_prolog_flag(debug_on_error, false),
    set_prolog_flag(answer_write_options, [quoted(true), portray(true), spacing(next_argument)]),
    format(user_error, "Hybrid: ~D scenes and ~D rules. Try~n", [Scenes, Rules]),
    forall(hint(Goal, Purpose), format(user_error, "  ~w~t~46|~w~n", [Goal, Purpose])).

load(facts(Scene, Names, Labels)) :-
    assert_scene(Scene, Names, Labels).
load(problem(Source)) :-
    hybrid:load_problem(Source, [notes(_)]).
load(program(Program)) :-
    program_clauses(Program, Clauses),
    forall(member(Clause, Clauses), assertz(loaded_rule(Clause))).

hint('learn(R), say(R).', 'learn rules, and read them').
hint('rules(R), lpad(R).', 'the rules that you gave').
hint('parse("If ... then ... .", R).', 'English to clauses').
hint('rules(R), classify(R, Scene, Class, P).', 'run rules').
hint('rules(R), scene(S), why(R, S).', 'what holds, and what is lacking').
hint('type(X, T), relation(X, Y, on).', 'the facts; assertz/1 adds your own').
hint('load_problem(Path), learn(R), clauses(R).', 'from Popper, Aleph or cplint').
hint('halt.', 'leave').
