:- module(learner_fields, [aleph/0, slipcover/0, right/2, right_models/1]).
:- encoding(utf8).

/** <module> Running tools and scoring clauses for learner_fields.py, in its scratch folder */

:- use_module('../prolog/hybrid/facts/problems/terms').

%!  aleph is det.
%!  slipcover is det.
%
%   Learn from input.pl, and write the clauses to theirs.pl.

aleph :-
    induced(aleph, induce(Program), Program).

slipcover :-
    induced(slipcover, induce([train], Program), Program).

induced(Library, Goal, Program) :-
    current_prolog_flag(argv, [Packs]),
    attach_packs(Packs),
    user:use_module(library(Library)),
    user:consult('input.pl'),
    once(user:Goal),
    setup_call_cleanup(open('theirs.pl', write, Out),
                       forall(member(Clause, Program), format(Out, "~k.~n", [Clause])),
                       close(Out)).

%!  right(+Known, +Who) is det.
%
%   Print how many examples of test.pl the clauses of Who decide rightly, given the file Known.

right(Known, Who) :-
    file_terms(Known, Facts),
    known(Facts),
    file_terms('test.pl', Tests),
    rules(Who, Rules),
    aggregate_all(count,
                  ( member(Test, Tests),
                    Test =.. [Sign, Atom],
                    decided(Rules, Atom, Sign)
                  ),
                  Right),
    writeln(Right).

%!  right_models(+Who) is det.
%
%   Print the size of input.pl's test fold, and how many of its models Who gets right.

right_models(Who) :-
    file_terms('input.pl', Terms),
    memberchk(fold(test, Ids), Terms),
    memberchk(output(Atom/0), Terms),
    rules(Who, Rules),
    aggregate_all(count,
                  ( member(Id, Ids),
                    once(( append(_, [begin(model(Id))|Rest], Terms),
                           append(Model, [end(model(Id))|_], Rest)
                         )),
                    ( selectchk(Atom, Model, Facts) -> Sign = pos ; Sign-Facts = neg-Model ),
                    snapshot((known(Facts), decided(Rules, Atom, Sign)))
                  ),
                  Right),
    length(Ids, Count),
    format("~d ~d~n", [Count, Right]).

known(Terms) :-
    set_prolog_flag(problem:unknown, fail),
    forall(( member(Term, Terms), Term \= (:- _) ), assertz(problem:Term)).

rules(Who, Rules) :-
    file_name_extension(Who, pl, File),
    file_terms(File, Clauses),
    maplist(rule, Clauses, Rules).

rule(Clause, rule(Head, Probability, Body)) :-
    ( Clause = (Heads :- Body) -> true ; Heads-Body = Clause-true ),
    (   ( Heads = (Head:Probability ; _) ; Heads = Head:Probability )
    ->  true
    ;   Head-Probability = Heads-1
    ).

decided(Rules, Atom, Sign) :-
    foldl(miss(Atom), Rules, 1, Miss),
    ( Miss < 0.5 -> Sign == pos ; Sign == neg ).

miss(Atom, Rule, Miss0, Miss) :-
    (   copy_term(Rule, rule(Atom, Probability, Body)),
        problem:Body
    ->  Miss is Miss0 * (1 - Probability)
    ;   Miss = Miss0
    ).
