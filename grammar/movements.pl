:- module(hybrid_movements, [movement//3, sequel//1, state//3, time//1]).
:- encoding(utf8).

/** <module> The grammar: what tracks do, and in which order

    Predicate    chain(Timing, Steps), each step(State, NP or alone or it)
    Timing       sometime | later | within(Seconds) | at(Time)
*/

:- use_module(lexicon).
:- use_module(phrases).
:- use_module(seconds).
:- use_module(terminals).
:- autoload('everyday/movements', [everyday_movement//2, everyday_state//3, afterwards//0]).

%!  movement(+Depth, -End, ?VP)// is nondet.

movement(Depth, End, vp(Polarity, chain(Timing, [step(State, Object)|Steps]))) -->
    { limited(State, Bare, Limit), ( var(State) -> true ; Said = Timing ) },
    here(Tokens), state(first(Polarity, Said), Bare, Arity),
    (   { Arity = 1, Object = alone, End = closed }
    ;   { Arity = 2 }, np(Depth, _, End, Object), { \+ whole_view(Bare, Object) }
    ),
    (   { End == open } -> { Limit = none } ; limit(Limit) ),
    % "Is not near it for a minute" could deny the minute, or say what lasts for one.
    { Polarity == no, Limit \== none -> \+ Tokens = [_, t(w(not), _, _, _)|_] ; true },
    (   { Steps = [], Timing = Said, Final = Limit }
    ;   { Steps = [_|_], Polarity = yes, End = closed, Timing = Said }, steps(Limit, Final, Steps)
    ;   { var(State), Steps = [], Said = sometime, End = closed, Timing = within(Seconds) },
        deadline(Seconds),
        { Final = Limit }
    ),
    { named_state(State, Bare, Final) }.
movement(Depth, closed, vp(yes, Predicate)) -->
    loosely, everyday_movement(Depth, Predicate).

%   "And then leaves within 2 seconds" turns the Limit of the state before into Final.
steps(Before, Final, [step(State, Object)|Steps]) -->
    { limited(State, Bare, Limit) },
    comma, ( ws([and, then]) ; loosely, afterwards ), state(rest, Bare, Arity),
    (   { Arity = 1, Object = alone }
    ;   { Arity = 2 }, ( definite(_, Object) ; { Object = it }, ws(variant, [it]) ),
        { \+ whole_view(Bare, Object) }
    ),
    limit(Limit),
    (   { Final = Before }
    ;   { var(State), Before = none, Final = limit(=<, Seconds) }, deadline(Seconds)
    ),
    ( { Steps = [], Last = Limit } ; { Steps = [_|_] }, steps(Limit, Last, Steps) ),
    { named_state(State, Bare, Last) }.

limit(none) --> [].
limit(Limit) --> duration(Limit).

%   A State that is given is taken apart. Where its duration cannot be said, it is said whole.
limited(State, Bare, Limit) :-
    (   var(State)
    ->  true
    ;   ( timed_state(State, Bare, Limit) ; Bare = State, Limit = none )
    ).

named_state(State, Bare, Limit) :-
    (   nonvar(State)
    ->  true
    ;   ( Limit == none ; var(Bare) )
    ->  State = Bare
    ;   timed_state(State, Bare, Limit)
    ).

%   "Leaves the scene" is a phrase of its own.
whole_view(State, Object) :-
    subsumes_term(np(_, scene(scene)), Object),
    ( State == enter ; State == exit ).

%!  sequel(?Timing)// is nondet.
%
%   What puts a chain after the one before it.

sequel(later) --> ws(motion, [later]).
sequel(within(Seconds)) --> deadline(Seconds), comma.

%!  state(?Place, ?State, ?Arity)// is nondet.
%
%   The first state of a chain carries its adverbs; `rest` stands for the others.

state(Place, State, Arity) -->
    adverbs(Place, []), ahead(Verb),
    { ( var(Verb) -> true ; state_verb(Verb) ), state_words(State, Arity, [Verb|Words]),
      Verb \== is },
    ws(motion, [Verb|Words]).
state(Place, State, Arity) -->
    adverbs(Place, [is]), ahead(Word), { state_words(State, Arity, [is, Word|Words]) },
    ws(motion, [Word|Words]).
state(Place, State, Arity) -->
    adverbs(Place, [is]), ws(motion, [in, state]), name(state, State),
    ( { Arity = 1 } ; { Arity = 2 }, w(with) ).
state(Place, State, Arity) -->
    loosely, everyday_state(Place, State, Arity).

adverbs(rest, Copula) --> ws(motion, Copula).
adverbs(first(Polarity, Timing), Copula) -->
    (   { Timing = sometime }
    ;   sequel(Timing)
    ;   { Timing = at(Time) }, ws(motion, [at]), time(Time)
    ),
    ws(motion, Copula),
    (   { Polarity = yes }
    ;   { Polarity = no }, ws(motion, [never])
    ;   { Polarity = no, Copula = [is] }, ws(variant, [not])
    ).

%!  time(?Time)// is semidet.

time(time(_, Label)) --> ws(motion, [time]), label(Label).
