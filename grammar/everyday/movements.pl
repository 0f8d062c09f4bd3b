:- module(hybrid_everyday_movements,
          [ everyday_movement//2, everyday_state//3, everyday_course//1, everyday_bound//1,
            afterwards//0, thereafter//0
          ]).
:- encoding(utf8).

/** <module> Everyday wordings: what tracks do, and when an action starts or ends */

:- use_module(library(lists), [member/2]).
:- use_module('../english', [clauses//1]).
:- use_module('../lexicon', [state_words/3]).
:- use_module('../movements').
:- use_module('../phrases').
:- use_module('../seconds').
:- use_module('../terminals').
:- use_module(inflection).
:- use_module(words).

%!  everyday_state(?Place, -State, -Arity)// is nondet.
%
%   As state//3, in other words or another tense: "has been approaching", "stays inside".

everyday_state(Place, State, Arity) -->
    when(Place, Polarity), maybe([first, slowly, suddenly]),
    (   tense(Polarity, Form), inflected(Form, Verb), ahead(Next),
        { verb_phrase(State, Arity, [Verb|Words]), ( Words = [First|_] -> First = Next ; true ) },
        ws(motion, Words)
    ;   copula(Polarity), maybe([first]), ahead(Word), { predicate(State, Arity, [Word|Words]) },
        ws(motion, [Word|Words])
    ).

when(rest, yes) --> [].
when(first(Polarity, Timing), Polarity) --> { Timing = sometime } ; sequel(Timing).

inflected(Form, Verb) -->
    [t(w(Word), motion, _, _)], { nonvar(Word), verb_form(Word, Form, Verb) }.

tense(yes, Form) --> { member(Form, [present, base, progressive]) }.
tense(yes, progressive) --> one_of([is, are, [has, been], [have, been], keeps, keep]).
tense(yes, progressive) --> one_of([starts, begins]).
tense(yes, base) --> one_of([[starts, to], [begins, to]]).
tense(yes, participle) --> one_of([has, have]), maybe([just]).
tense(yes, past) --> [].
tense(no, Form) --> one_of([[does, not], [do, not], never]), { member(Form, [present, base]) }.
tense(no, progressive) --> one_of([is, are]), one_of([not, never]).

copula(yes) --> one_of([is, are, [has, been], [have, been]]).
copula(yes) --> one_of([stays, stay, remains, remain, keeps, keep, sits, was, were]).
copula(no) --> one_of([is, are]), one_of([not, never]).

verb_phrase(State, Arity, [Verb|Words]) :-
    verb_form(Present, present, Verb),
    state_words(State, Arity, [Present|Words]).
verb_phrase(State, Arity, [Verb|Words]) :-
    other_verbs(State, Arity, Verbs, Particles),
    memberchk(Verb, Verbs),
    member(Words, Particles).

other_verbs(up,        1, [rise, ascend], [[], [up]]).
other_verbs(up,        1, [go, move], [[upward], [upwards]]).
other_verbs(down,      1, [fall, drop, descend], [[], [down]]).
other_verbs(down,      1, [go, move], [[downward], [downwards]]).
other_verbs(leftward,  1, [go, move], [[to, the, left], [leftward], [leftwards]]).
other_verbs(rightward, 1, [go, move], [[to, the, right], [rightward], [rightwards]]).
other_verbs(still,     1, [stand, hold], [[still]]).
other_verbs(standing,  1, [stand], [[around]]).
other_verbs(moving,    1, [move], [[]]).
other_verbs(growing,   1, [get], [[bigger], [larger]]).
other_verbs(shrinking, 1, [get], [[smaller]]).
other_verbs(appear,    1, [show, turn], [[up]]).
other_verbs(appear,    1, [come], [[into, view], [into, sight]]).
other_verbs(disappear, 1, [vanish, exit], [[]]).
other_verbs(disappear, 1, [go], [[out, of, view], [out, of, sight]]).
other_verbs(enter,     2, [go, come, get, move, walk, step, drive, pull], [[into], [inside]]).
other_verbs(exit,      2, [go, come, get, move, walk, step, drive, pull], [[out, of]]).
other_verbs(exit,      2, [exit], [[], [from]]).
other_verbs(approach,  2, [go, come, get, move], [[closer, to], [nearer, to], [toward], [towards]]).
other_verbs(approach,  2, [come, get], [[close, to], [near]]).
other_verbs(leave,     2, [go, get, back, pull], [[away, from]]).
other_verbs(leave,     2, [get, move], [[further, from], [farther, from]]).
other_verbs(po,        2, [overlap], [[with]]).

predicate(State, Arity, Words) :-
    state_words(State, Arity, [is|Words]).
predicate(State, Arity, Words) :-
    other_predicates(State, Arity, Options),
    member(Words, Options).
predicate(State, 1, [Being|Words]) :-
    member(State-Ways, [ up-[[lifted], [raised], [lifted, up], [moved, up]],
                         down-[[lowered], [moved, down]],
                         leftward-[[moved, left], [moved, to, the, left]],
                         rightward-[[moved, right], [moved, to, the, right]],
                         moving-[[moved]] ]),
    member(Way, Ways),
    ( [Being|Words] = Way ; [Being|Words] = [being|Way] ).

other_predicates(still,  1, [[stationary], [motionless], [immobile], [at, rest]]).
other_predicates(moving, 1, [[in, motion]]).
other_predicates(unseen, 1, [[out, of, view], [out, of, frame]]).
other_predicates(far,    2, [[far, away, from]]).
other_predicates(dc,     2, [[separate, from], [separated, from]]).
other_predicates(ec,     2, [[in, contact, with]]).

%!  everyday_movement(+Depth, -Predicate)// is nondet.
%
%   With no duration, "stops" would be a change, and "is in" or "near" a place.

everyday_movement(_, Chain) -->
    (   tense(yes, Form), inflected(Form, Verb), { memberchk(Verb, [stop, wait]) }
    ;   one_of([[is, stopped], [is, not, moving], [does, not, move], [has, not, moved],
                [not, moving], stopped])
    ),
    lasting(still, alone, Chain).
everyday_movement(Depth, Chain) -->
    ( copula(yes) ; one_of([stands, waits, lingers, [is, standing], [is, waiting]]) ; [] ),
    (   one_of([in, within]), { State = pp }
    ;   one_of([[close, to], [next, to], beside]), { State = near }
    ),
    np(Depth, _, closed, Object), lasting(State, Object, Chain).
everyday_movement(Depth, chain(sometime, [step(State, Object)])) -->
    one_of([spends]), ( threshold(Op) ; { Op = (>=) } ), seconds(Seconds),
    one_of([in, inside]), np(Depth, _, closed, Object),
    { timed_state(State, pp, limit(Op, Seconds)) }.
% "Hand near cup for 2 s"
everyday_movement(Depth, Chain) -->
    ahead(Word), { predicate(State, Arity, [Word|Words]) }, ws(motion, [Word|Words]),
    ( { Arity = 1, Object = alone } ; { Arity = 2 }, np(Depth, _, closed, Object) ),
    lasting(State, Object, Chain).
everyday_movement(_, chain(sometime, [step(running, alone)])) -->
    one_of([[moves, fast], [moves, quickly], [is, moving, fast]]).
everyday_movement(Depth, all([vp(yes, Pace), vp(yes, Towards)])) -->
    ( one_of([walks]), { State = walking } ; one_of([runs]), { State = running } ),
    one_of([towards, toward]), np(Depth, _, closed, Object),
    { Pace = chain(sometime, [step(State, alone)]),
      Towards = chain(sometime, [step(approach, Object)])
    }.
% In "enters a space and then stops", what follows is no state of the same chain.
everyday_movement(Depth, all([vp(yes, chain(sometime, [step(First, Object)])), vp(yes, Then)])) -->
    state(rest, First, 2), np(Depth, _, closed, Object),
    (   and_then, ahead(Verb), state(rest, Bare, 1), { \+ memberchk(Verb, [leaves, exits]) }
    ;   and_stops, { Bare = still }
    ),
    timed(Bare, State), { Then = chain(later, [step(State, alone)]) }.
everyday_movement(_, chain(sometime, [step(First, alone), step(State, alone)])) -->
    state(rest, First, 1), and_stops,
    { member(Bare-Before, [ still-[moving], standing-[walking, running],
                            halted-[up, down, leftward, rightward] ]),
      memberchk(First, Before)
    },
    timed(Bare, State).
% What "enters a shop and leaves" leaves the shop, or else the picture.
everyday_movement(Depth, Predicate) -->
    state(rest, enter, 2), np(Depth, _, closed, Object),
    ( and_then ; one_of([and]) ), one_of([leaves, exits]),
    ( { Enter = enter, Timing = later } ; deadline(Seconds), { Timing = within(Seconds) } ),
    { ( var(Enter) -> timed_state(Enter, enter, limit(=<, Seconds)) ; true ),
      (   Predicate = chain(sometime, [step(Enter, Object), step(exit, it)])
      ;   Predicate = all([vp(yes, chain(sometime, [step(enter, Object)])),
                           vp(yes, chain(Timing, [step(disappear, alone)]))])
      )
    }.

and_then --> comma, ( one_of([[and, then]]) ; afterwards ).

and_stops --> ( and_then ; one_of([and]) ), one_of([stops, [comes, to, a, stop]]).

timed(State, State) --> [].
timed(Bare, State) --> duration(Limit), { timed_state(State, Bare, Limit) }.

lasting(Bare, Object, chain(sometime, [step(State, Object)])) -->
    duration(Limit),
    { timed_state(State, Bare, Limit) }.

%!  afterwards// is nondet.
%!  thereafter// is nondet.
%
%   What leads to the next state of a chain, other than a bare "and then", and to a later chain.

afterwards -->
    (   one_of([[and, then, it]])
    ;   ( one_of([then]) ; maybe([and]), one_of([afterwards, [after, that], next]) ), maybe([it])
    ).

thereafter --> one_of([then, afterwards, [after, that], next, subsequently]).

%!  everyday_course(-Clause)// is nondet.
%
%   "A cup goes up after a hand touches it", "a hand touches a cup before the cup goes up",
%   "two people approach each other".

everyday_course(group([says(One, []), says(Other, [Earlier]), says(Again, [Later])])) -->
    np(outer, singular, closed, One), one_chain(Steps), one_of([after]),
    { One = np(Ref, _), Again = np(Ref, again), Later = vp(yes, chain(later, Steps)) },
    ( np(outer, singular, closed, Other) ; one_of([it]), { Other = Again } ),
    (   one_chain(First)
    ;   state(rest, State, 2), one_of([it]), { First = [step(State, Again)] }
    ),
    { Earlier = vp(yes, chain(sometime, First)) }.
everyday_course(group([says(One, [Earlier]), says(Other, [Later])])) -->
    np(outer, singular, closed, One), one_chain(First), one_of([before]),
    np(outer, singular, closed, Other), one_chain(Second),
    { Earlier = vp(yes, chain(sometime, First)), Later = vp(yes, chain(later, Second)) }.

everyday_course(says(One, [vp(yes, chain(sometime, [step(State, Other)]))])) -->
    here(From), one_of([two]), description(plural, Description), here(To),
    state(rest, Bare, 2), one_of([[each, other], [one, another]]),
    timed(Bare, State),
    { One = np(ref(_, From, To), new(a, any, Description, [], none)),
      Other = np(ref(_, From, To), new(a, another, Description, [], none))
    }.
everyday_course(says(NP, [vp(yes, chain(sometime, Steps))])) -->
    one_of([first]), np(outer, singular, closed, NP), one_chain(Steps).

one_chain(Steps) --> movement(outer, closed, vp(yes, chain(sometime, Steps))).

%!  everyday_bound(-Sentence)// is nondet.
%
%   "A meeting starts when ..."

everyday_bound(if(Clauses, [head(Action, vp(yes, bound(Bound, Class)), 1.0)])) -->
    maybe([a, an, the, [the, action]]), name(class, Class), bound(Bound), if_word,
    clauses(Clauses),
    { Action = np(ref(_, [], []), scene(action)) }.
