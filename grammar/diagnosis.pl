:- module(hybrid_diagnosis, [next_tokens/2, progress/2, completion/3]).
:- encoding(utf8).

/** <module> How far a sentence can be read, what could come next, and how it could end

Each runs the grammar on tokens that note what is asked of them. So the answers come from
the grammar itself.
*/

:- use_module(library(apply)).
:- use_module(library(lists)).
:- use_module(english, [sentence//1]).
:- use_module(reading, [loose_tokens/2]).
:- use_module(terminals, [loosely//0]).

max_inferences(1_000_000).

%!  next_tokens(+Prefix, -Next) is det.
%
%   Next holds what may follow the tokens Prefix: word(Use, Word), name(Kind), `label`,
%   `cardinal`, figure(Exponent) or `probability`. It is [] when no sentence starts so.

next_tokens(Prefix, Next) :-
    Seen = seen([]),
    append(Prefix, Tail, Tokens),
    \+ bounded(( freeze(Tail, (note(Tail, Seen), fail)), sentence(_, Tokens, _), fail )),
    arg(1, Seen, Latest),
    reverse(Latest, Next).

:- meta_predicate bounded(0), bounded(0, +).

bounded(Goal) :-
    max_inferences(Limit),
    bounded(Goal, Limit).

bounded(Goal, Limit) :-
    call_with_inference_limit(Goal, Limit, Result),
    !,
    Result \== inference_limit_exceeded.

note([t(Form, Role, _, _)|_], Seen) :-
    (   Role = name(Kind, _)
    ->  Item = name(Kind)
    ;   Role = probability(_)
    ->  Item = probability
    ;   Form = w(Word),
        atom(Word)
    ->  ( memberchk(Role, [variant, motion, formal]) -> Use = Role ; Use = usual ),
        Item = word(Use, Word)
    ;   Role \== variant,
        Item = Role
    ),
    arg(1, Seen, Items),
    \+ memberchk(Item, Items),
    nb_setarg(1, Seen, [Item|Items]).

%!  progress(+Tokens, -Read) is det.
%
%   Read is `all` where the sentence Tokens has a reading, in any wording. Otherwise it
%   counts the tokens before the first with which no sentence goes on.

progress(Typed, Read) :-
    loose_tokens(Typed, Tokens),
    Farthest = reached(0),
    watched(Tokens, 0, Farthest, Watched),
    length(Tokens, Length),
    max_inferences(Least),
    Limit is Least + 3_000 * Length,
    ( bounded(sentence(_, Watched, []), Limit) -> Read = all ; arg(1, Farthest, Read) ).

%   The grammar asks for a token only once it has taken those before it.
watched([], _, _, []).
watched([t(Form, Role, Span, Mark)|Tokens], Index, Farthest, [t(Asked, Role, Span, Mark)|Rest]) :-
    freeze(Role, ( reach(Index, Farthest), Asked = Form )),
    succ(Index, Next),
    watched(Tokens, Next, Farthest, Rest).

reach(Index, Farthest) :-
    ( arg(1, Farthest, Before), Index > Before -> nb_setarg(1, Farthest, Index) ; true ).

%!  completion(+Prefix, :Filler, -Tokens) is semidet.
%
%   Tokens are Prefix and a short ending that refers to no earlier part. Each of its names
%   is given by call(Filler, Kind, Form), which must also allow each word(Word).

:- meta_predicate completion(+, 2, -).

completion(Prefix, Filler, Tokens) :-
    ( last(Prefix, t(_, _, _-End, _)) -> true ; End = 0 ),
    append(Prefix, Tail, Tokens),
    supplied(Tail, 24, End, Filler),
    length(Prefix, Length),
    ( loosely(Prefix, _) -> Factor = 10 ; Factor = 1 ),
    Limit is Factor * (40_000 + 2_000 * Length),
    bounded(sentence(_, Tokens, []), Limit).

supplied(Tail, Room, End, Filler) :-
    freeze(Tail, supply(Tail, Room, End, Filler)).

supply([], _, _, _).
supply([t(Form, Role, End-End, _)|Tail], Room, End, Filler) :-
    succ(Less, Room),
    (   Role = name(Kind, _)
    ->  call(Filler, Kind, Form)
    ;   Form = w(Word),
        (   atom(Word)
        ->  \+ memberchk(Role, [definite, formal]),
            Role-Word \== variant-a,
            Role-Word \== variant-an,
            \+ memberchk(Word, [later, within, ',']),
            call(Filler, word(Word), Form)
        ;   memberchk(Role-Word, [cardinal-three, figure(_)-'1', probability(_)-'0.5'])
        )
    ),
    supplied(Tail, Less, End, Filler).
