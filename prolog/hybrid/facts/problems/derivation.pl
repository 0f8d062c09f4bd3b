:- module(hybrid_problems_derivation, [defined_by_rules/2, with_derived/3]).
:- encoding(utf8).

/** <module> Running a problem's background rules, which only a user's own request does */

:- use_module(library(apply)).
:- use_module(library(lists)).
:- use_module(library(modules), [in_temporary_module/3]).
:- use_module(library(pairs)).
:- use_module(parts).
:- use_module(terms).

%!  defined_by_rules(+Problem:dict, -Predicates:list) is det.
%
%   Predicates, each Name/Arity, may be used in Problem's rules but are not only facts.

defined_by_rules(Problem, Predicates) :-
    findall(Name/Arity,
            ( rule_head(Problem, Head),
              allowed(Problem, Head),
              functor(Head, Name, Arity),
              Name/Arity \== fold/2
            ),
            Found),
    sort(Found, Predicates).

rule_head(Problem, Head) :-
    get_dict(rules, Problem, Rules),
    member(Rule, Rules),
    ( Rule = (Head :- _) -> true ; Head = Rule ),
    callable(Head).

%!  with_derived(+Source, +Problem0:dict, -Problem:dict) is det.
%
%   Problem has the facts that its rules give, asked of each constant as first argument.
%   The rules are tabled, so that left recursion ends.

with_derived(Source, Problem0, Problem) :-
    catch(in_temporary_module(Module, true, derived(Module, Problem0, Problem)),
          error(Cause, _),
          refuse(Source, "its rules raised ~W.", [Cause, [quoted(true), max_depth(8)]])).

derived(Module, Problem0, Problem) :-
    _{facts:Facts0, rules:Rules, models:Models0, examples:Examples} :< Problem0,
    defined_by_rules(Problem0, Wanted),
    findall(Name/Arity, (rule_head(Problem0, Head), functor(Head, Name, Arity)), Heads),
    sort(Heads, Defined),
    forall(( member(_-Fact, Models0), functor(Fact, Name, Arity) ), dynamic(Module:Name/Arity)),
    forall(( member(Clause, Facts0) ; member(Clause, Rules) ), assertz(Module:Clause)),
    setup_call_cleanup(
        forall(member(Predicate, Defined), table(Module:Predicate)),
        (   Models0 == []
        ->  pairs_keys(Examples, Ids),
            answers(Module, Wanted, [ids(Ids)|Facts0], New),
            append(Facts0, New, Facts),
            Models = Models0
        ;   findall(Id-Fact,
                    (member(Id-_, Examples), model_answer(Module, Wanted, Models0, Id, Fact)),
                    New),
            append(Models0, New, Models),
            Facts = Facts0
        ),
        abolish_module_tables(Module)),
    put_dict(_{facts:Facts, models:Models, rules:[]}, Problem0, Problem).

model_answer(Module, Wanted, Models, Id, Fact) :-
    findall(Own, member(Id-Own, Models), Facts),
    snapshot(( forall(member(Own, Facts), assertz(Module:Own)),
               answers(Module, Wanted, [free(_)|Facts], New)
             )),
    abolish_module_tables(Module),
    member(Fact, New).

answers(Module, Wanted, Facts, Answers) :-
    findall(Constant,
            ( member(Fact, Facts),
              compound(Fact),
              ( Fact = ids(Ids) -> member(Constant, Ids) ; arg(_, Fact, Constant) )
            ),
            Constants),
    sort(Constants, Subjects),
    findall(Goal,
            ( member(Name/Arity, Wanted),
              functor(Goal, Name, Arity),
              ( Arity == 0 -> true ; arg(1, Goal, Subject), member(Subject, Subjects) ),
              answer(Module, Goal)
            ),
            Found),
    include(ground, Found, Ground),
    sort(Ground, Answers).

%   A rule is asked of constants that it was not written for, such as names for numbers.
answer(Module, Goal) :-
    catch(call_with_inference_limit(Module:Goal, 20_000_000, Result), error(Cause, Context),
          (   ( Cause = type_error(_, _) ; Cause == instantiation_error )
          ->  fail
          ;   throw(error(Cause, Context))
          )),
    (   Result == inference_limit_exceeded
    ->  functor(Goal, Name, Arity),
        throw(error(does_not_end(Name/Arity), _))
    ;   true
    ).
