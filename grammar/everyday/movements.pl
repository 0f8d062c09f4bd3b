:- module(hybrid_everyday_movements, [everyday_movement//2, everyday_bound//1]).
:- encoding(utf8).

/** <module> Everyday wordings: what tracks do, and when an action starts or ends */

:- use_module('../english', [clauses//1]).
:- use_module('../phrases').
:- use_module('../seconds').
:- use_module('../terminals').
:- use_module(words).

%!  everyday_movement(+Depth, -Predicate)// is nondet.
%
%   With no duration, "stops" would be a change and "is in" a place.

everyday_movement(_, Chain) -->
    one_of([[stays, still], [remains, still], [keeps, still]]),
    ( { Chain = chain(sometime, [step(still, alone)]) } ; lasting(still, alone, Chain) ).
everyday_movement(_, Chain) -->
    one_of([stops, waits, [is, stopped], [is, not, moving], [does, not, move]]),
    lasting(still, alone, Chain).
everyday_movement(Depth, Chain) -->
    one_of([[is, in], [stays, in], [stays, inside], [remains, in]]), np(Depth, _, closed, Object),
    lasting(pp, Object, Chain).
everyday_movement(_, chain(sometime, [step(running, alone)])) -->
    one_of([[moves, fast], [moves, quickly], [is, moving, fast]]).
everyday_movement(Depth, all([vp(yes, Pace), vp(yes, Towards)])) -->
    ( one_of([walks]), { State = walking } ; one_of([runs]), { State = running } ),
    one_of([towards, toward]), np(Depth, _, closed, Object),
    { Pace = chain(sometime, [step(State, alone)]),
      Towards = chain(sometime, [step(approach, Object)])
    }.

lasting(Bare, Object, chain(sometime, [step(State, Object)])) -->
    duration(Limit),
    { timed_state(State, Bare, Limit) }.

%!  everyday_bound(-Sentence)// is nondet.
%
%   "A meeting starts when ..."

everyday_bound(if(Clauses, [head(Action, vp(yes, bound(Bound, Class)), 1.0)])) -->
    maybe([a, an, the, [the, action]]), name(class, Class), bound(Bound), one_of([when, if]),
    clauses(Clauses),
    { Action = np(ref(_, [], []), scene(action)) }.
