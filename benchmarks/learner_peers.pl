:- module(learner_peers, [learn/1, score/1]).
:- encoding(utf8).

/** <module> Running and scoring a peer for learner_peers.py, in its scratch folder */

%!  learn(+Peer) is det.
%
%   Learn from input.pl, and write the time taken and the clauses to learned.pl.

learn(Peer) :-
    current_prolog_flag(argv, [Packs]),
    attach_packs(Packs),
    user:use_module(library(Peer)),
    statistics(process_cputime, Start),
    user:consult('input.pl'),
    induction(Peer, Program, Goal),
    once(user:Goal),
    statistics(process_cputime, End),
    Seconds is End - Start,
    setup_call_cleanup(open('learned.pl', write, Out),
                       forall(member(Term, [seconds(Seconds)|Program]),
                              format(Out, "~k.~n", [Term])),
                       close(Out)).

induction(slipcover, Program, induce([train], Program)).
induction(liftcover, Program, induce_lift([train], Program)).
induction(aleph, Program, induce(Program)).

%!  score(+Peer) is det.
%
%   Print the seconds, the accuracy on test.pl and the body literals, as JSON.

score(Peer) :-
    read_file_to_terms('learned.pl', [seconds(Seconds)|Clauses], []),
    read_file_to_terms('test.pl', Scenes, []),
    convlist(weighted_body, Clauses, Rules),
    aggregate_all(count, (member(Scene, Scenes), rightly_decided(Peer, Rules, Scene)), Right),
    length(Scenes, Total),
    Accuracy is Right / float(Total),
    aggregate_all(count, (member(_-Body, Rules), member(L, Body), L \= has(_, _)), Literals),
    format("[~4f, ~4f, ~d]", [Seconds, Accuracy, Literals]).

%   Aleph lists the examples that it could not generalise as facts, which never fire.
weighted_body((Head :- Conjunction), Probability-Body) :-
    (   ( Head = (target:Probability ; _) ; Head = target:Probability )
    ->  true
    ;   Probability = 1
    ),
    comma_list(Conjunction, Literals),
    exclude(==(true), Literals, Body).
weighted_body(target:Probability, Probability-[]).
weighted_body((target:Probability ; _), Probability-[]).

rightly_decided(Peer, Rules, scene(_, Positive, Facts)) :-
    retractall(fact(_)),
    forall(member(Fact, Facts), assertz(fact(Fact))),
    foldl(miss(Peer), Rules, 1, Miss),
    (   Miss < 0.5
    ->  Positive == true
    ;   Positive == false
    ).

:- dynamic fact/1.

%   LIFTCOVER applies a probability for each match; SLIPCOVER by default applies it once.
miss(Peer, Probability-Body, Miss0, Miss) :-
    (   Peer == liftcover
    ->  aggregate_all(count, maplist(fact, Body), Matches)
    ;   aggregate_all(count, once(maplist(fact, Body)), Matches)
    ),
    Miss is Miss0 * (1 - Probability) ** Matches.
