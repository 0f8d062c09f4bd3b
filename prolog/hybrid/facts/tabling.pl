:- module(hybrid_tabling, [with_recursion_tabled/2]).
:- encoding(utf8).

/** <module> Users' recursive clauses, made to end

"X is above Z if X is above Y and Y is on Z" is true as logic, and loops in Prolog.
So while a user's predicates are read, those that call themselves are tabled.
*/

:- use_module(library(apply)).
:- use_module(library(lists)).
:- use_module(library(occurs), [sub_term/2]).
:- use_module(library(ugraphs), [vertices_edges_to_ugraph/3, transitive_closure/2]).

:- meta_predicate with_recursion_tabled(+, 0).

%!  with_recursion_tabled(+Predicates:list, :Goal) is semidet.
%
%   Run Goal once, with the recursive predicates tabled that Predicates, of the module
%   `user`, depend on. Raises hybrid_error(Text) where their answers have no end.

with_recursion_tabled(Predicates, Goal) :-
    calls(Predicates, [], Edges),
    vertices_edges_to_ugraph([], Edges, Graph),
    transitive_closure(Graph, Closure),
    findall(Predicate,
            ( member(Predicate-Reached, Closure),
              memberchk(Predicate, Reached),
              head(Predicate, Head),
              \+ predicate_property(user:Head, tabled)
            ),
            Recursive),
    (   Recursive == []
    ->  once(Goal)
    ;   setup_call_cleanup(tabled(Recursive, Flags),
                           catch(once(Goal), error(resource_error(_), _), endless(Recursive)),
                           untabled(Recursive, Flags))
    ).

head(Name/Arity, Head) :-
    functor(Head, Name, Arity).

calls([], _, []).
calls([Predicate|Queue], Seen, Edges) :-
    (   memberchk(Predicate, Seen)
    ->  calls(Queue, Seen, Edges)
    ;   findall(Called, called(Predicate, Called), Found),
        sort(Found, Callees),
        findall(Predicate-Called, member(Called, Callees), Edges, Rest),
        append(Callees, Queue, Longer),
        calls(Longer, [Predicate|Seen], Rest)
    ).

called(Predicate, Name/Arity) :-
    head(Predicate, Head),
    clause(user:Head, Body),
    Body \== true,
    Body \= hybrid_database:_,
    sub_term(Goal, Body),
    callable(Goal),
    functor(Goal, Name, Arity),
    current_predicate(user:Name/Arity),
    predicate_property(user:Goal, implementation_module(user)),
    predicate_property(user:Goal, number_of_rules(Rules)),
    Rules > 0.

%   Tabling does not end terms that grow for ever, or numbers that do.
tabled(Predicates, Flags) :-
    maplist(replaced_flag,
            [ max_table_subgoal_size-1000, max_table_answer_size-1000,
              max_answers_for_subgoal-1_000_000
            ],
            Flags),
    forall(member(Predicate, Predicates), table(user:Predicate)).

replaced_flag(Flag-Limit, Flag-Before) :-
    ( current_prolog_flag(Flag, Before) -> true ; Before = infinite ),
    set_prolog_flag(Flag, Limit).

untabled(Predicates, Flags) :-
    forall(member(Predicate, Predicates), untable(user:Predicate)),
    forall(member(Flag-Before, Flags), set_prolog_flag(Flag, Before)).

endless(Predicates) :-
    format(string(Text), "The recursive clauses for ~q have no end of answers.", [Predicates]),
    throw(hybrid_error(Text)).
