:- module(hybrid_problems, [problem_examples/5, problem_clauses/4]).
:- encoding(utf8).

/** <module> Popper's, Aleph's and cplint's problems as scenes, and rules back in their terms */

:- use_module(library(apply)).
:- use_module(library(lists)).
:- use_module(library(option)).
:- use_module(problems/derivation).
:- use_module(problems/dialects).
:- use_module(problems/mapping).
:- use_module(problems/terms).
:- use_module(problems/translation).

%!  problem_examples(+Source, +Options, -Examples:list, -Dictionary, -Notes:list(string)) is det.
%
%   Examples are as in problem_scenes/4, and Notes name what they leave out. Nothing of
%   Source is run, unless the option run_rules(true) says so. Also takes fold(Name).

problem_examples(Source, Options, Examples, dictionary(Heads, Words), Notes) :-
    read_problem(Source, Options, Read),
    (   option(run_rules(true), Options)
    ->  with_derived(Source, Read, Problem)
    ;   Problem = Read
    ),
    get_dict(heads, Problem, Heads),
    problem_scenes(Problem, Examples, Words, Unused),
    defined_by_rules(Problem, Defined),
    convlist(note(Source), [rules-Defined, facts-Unused], Notes),
    (   Words == []
    ->  atomic_list_concat(Notes, ' ', Why),
        refuse(Source, "no fact says anything of an example or of its parts. ~w", [Why])
    ;   true
    ).

note(Source, Kind-[First|Predicates], Note) :-
    maplist(term_to_atom, [First|Predicates], Names),
    atomic_list_concat(Names, ', ', Listed),
    (   Kind == rules
    ->  format(string(Note),
               "The rules for ~w were not run. If you trust them, open `hybrid repl` and ask: \c
                load_problem(~q, [run_rules(true)]), learn(R), say(R), clauses(R).",
               [Listed, Source])
    ;   format(string(Note),
               "The facts of ~w are left out: only constants stated of an example, or of one \c
                or two of its parts, can be used.", [Listed])
    ).

%!  problem_clauses(+Dictionary, +Program0, -Program, -Clauses:list) is det.
%
%   Clauses say Program0 in the problem's own predicates. Program is Program0, with the
%   types that go without saying there.

problem_clauses(dictionary(Heads, Words), Program0, Program, Clauses) :-
    own_clauses(Program0, Heads, Words, Clauses),
    with_types(Words, Program0, Program).
