:- module(hybrid_learning_conjunction, [best_vote/6, vote_cost/2, most_conditions/1]).
:- encoding(utf8).
:- set_prolog_flag(optimise, true).

/** <module> The search for one more rule that votes

A vote is a few moves on the scene. What it is worth in a scene depends on what the
other votes say there, so the scenes are put in a few strata of like worth. Scoring a
move then takes one bit count for each stratum, for four probabilities at once.
*/

:- use_module(library(apply)).
:- use_module(library(lists)).
:- use_module(library(pairs)).
:- use_module(generalisation).
:- use_module(likelihood).
:- use_module(matches).
:- use_module(moves).
:- use_module(numbers).
:- use_module(pattern).
:- use_module(score).

%!  most_conditions(?Count) is det.

most_conditions(4).

%!  vote_cost(+Body, -Nats) is det.

vote_cost(Body, Nats) :-
    body_cost(Body, Own),
    price(rule, Price),
    Nats is Own + Price.

%!  best_vote(+Space:pair, +Outlook, +Positives, +Moves, +Old, -Best) is det.
%
%   Best is the Rule-Factor that saves the most beyond its cost, or `none`. Old is a rule
%   to beat, or `none`. Space is Grid-Language, and Positives are the class's scenes.

best_vote(Space, Outlook, Positives, Moves, Old, Best) :-
    (   Old == none
    ->  Best0 = 0-none
    ;   better(Outlook, any, Old, 0-none, Best0)
    ),
    Best0 = Bar-_,
    (   roughly_best(Outlook, Moves, Bar, Body, Scenes)
    ->  arg(1, Space, Grid),
        outlook_prices(Outlook, _, Share),
        Check = fair(Share, Grid, Positives),
        better(Outlook, Check, Body-Scenes, Best0, Best1),
        polished(Space, Outlook, Check, Body, Best1, _-Best)
    ;   Best0 = _-Best
    ).

better(Outlook, Check, Rule, Best0, Best) :-
    Rule = Body-Scenes,
    best_factor(Outlook, Scenes, Factor, Gain),
    vote_cost(Body, Cost),
    outlook_prices(Outlook, _, Share),
    Nats is Gain - Share * Cost,
    (   Best0 = Nats0-_,
        Nats > Nats0 + 0.01,
        call(Check, Rule)
    ->  Best = Nats-(Rule-Factor)
    ;   Best = Best0
    ).

any(_).

%   A rule that does not pay in full must name something present, or be mostly right.
fair(Share, Grid, Positives, Body-Scenes) :-
    once(( Share >= 1
         ; memberchk(has(_, _), Body)
         ; 2 * popcount(Scenes /\ Positives) > popcount(Scenes)
         )),
    sound(Grid, Positives, Body-Scenes).

%   A reader takes each rule alone. So each of its conditions must make the class clearly
%   likelier, and not only patch what the other rules do.
sound(Grid, Positives, Body-Scenes) :-
    body_cost(Body, Cost),
    forall(( select(Condition, Body, Other), \+ noun(Condition, Other) ),
           (   body_scenes(Grid, Other, Wider),
               Others is Wider /\ \Scenes,
               Both is Others \/ Scenes,
               mixture_cost([Both], Positives, Together),
               mixture_cost([Scenes, Others], Positives, Apart),
               body_cost(Other, Less),
               Together - Apart > Cost - Less,
               popcount(Scenes /\ Positives) * popcount(Others)
                   > popcount(Others /\ Positives) * popcount(Scenes)
           )).

noun(has(V, test(_, _, value(type, _))), Rest) :-
    memberchk(has(V, _), Rest).

%   The search's first step may have become needless, and its thresholds are coarse.
polished(Grid-Language, Outlook, Check, Body, Best0, Best) :-
    generalisations(Grid, Body, Shorter),
    shifted(Grid, Body, Shifted),
    append(Shorter, Shifted, Bodies),
    exclude(==([]), Bodies, Any),
    include(in_language(Language), Any, Rivals),
    maplist(matched(Grid), Rivals, Rules),
    foldl(better(Outlook, Check), Rules, Best0, Best1),
    (   same_term(Best1, Best0)
    ->  Best = Best0
    ;   Best1 = _-((Next-_)-_),
        polished(Grid-Language, Outlook, Check, Next, Best1, Best)
    ).

matched(Grid, Body, Body-Scenes) :-
    body_scenes(Grid, Body, Scenes).

roughly_best(Outlook, Moves, Bar, Body, Scenes) :-
    strata(Outlook, For, Against),
    Least is round(100 * Bar),
    most_conditions(Room),
    factors(Factors),
    maplist(handicap(Outlook), Factors, Handicaps),
    outlook_prices(Outlook, _, Share),
    Rate is 100 * Share,
    Stakes = stakes(For, Against, Handicaps, Rate),
    deepened([node(0, -1, Room, [], Moves)], Stakes, Least-none, _-Best),
    Best = node(_, Scenes, _, Steps, _),
    foldl(add_step, Steps, []-1, Body-_).

add_step(Step, Body0-New, Body-Next) :-
    move_conditions(Step, none, New, Conditions),
    append(Body0, Conditions, Body),
    Next is New + 1.

%   A stratum is stratum(Scenes, A, B, C, D): the hundredths of a nat that a scene gains by
%   a rule of each probability. Integers need no memory, as floats do.
strata(Outlook, For, Against) :-
    arg(3, Outlook, Terms),
    maplist(keyed_term(Outlook), Terms, Keyed),
    keysort(Keyed, Sorted),
    group_pairs_by_key(Sorted, Groups),
    partition(favourable, Groups, Own, Others),
    maplist(stratum(Outlook), Own, For),
    maplist(stratum(Outlook), Others, Against).

keyed_term(Outlook, Term, (Sign-Level)-Term) :-
    factor_gain(Outlook, Term, 11, Nats),
    arg(1, Term, Sign),
    (   Sign == 1
    ->  Level is round(1.2 * log(max(0, Nats) + 0.1))
    ;   Level is round(2 * log(0.1 - Nats))
    ).

favourable((1-_)-_).

stratum(Outlook, (Sign-_)-Terms, stratum(Scenes, A, B, C, D)) :-
    outlook_prices(Outlook, Lift, _),
    pooled(Terms, Lift, 0, 0, 0, 0, Scenes, Raised, Sum),
    factors(Factors),
    maplist(hundredths(Outlook, term(Sign, 1, Scenes, Raised, Sum)), Factors, [A, B, C, D]).

factors([1.5, 3.3, 11, 45]).

handicap(Outlook, Factor, Hundredths) :-
    factor_cost(Outlook, Factor, Nats),
    Hundredths is -round(100 * Nats).

%   One scene with the geometric mean of the odds stands for all.
pooled([], Lift, Scenes, Count, Own, Rival, Scenes, Raised, Sum) :-
    Raised is 1 - Lift + exp(Own / Count),
    Sum is Raised - 1 + Lift + exp(Rival / Count).
pooled([Term|Terms], Lift, Scenes0, Count0, Own0, Rival0, Scenes, Raised, Sum) :-
    Term = term(_, N, Set, Raised0, Sum0),
    Scenes1 is Scenes0 \/ Set,
    Count is Count0 + N,
    Own is Own0 + N * log(Raised0 - 1 + Lift),
    Rival is Rival0 + N * log(Sum0 - Raised0 + 1 - Lift),
    pooled(Terms, Lift, Scenes1, Count, Own, Rival, Scenes, Raised, Sum).

hundredths(Outlook, Term, Factor, Gain) :-
    factor_gain(Outlook, Term, Factor, Nats),
    Gain is round(100 * Nats).

%   A node is node(Cost, Scenes, Room, Steps, Moves), and Best is Score-Node. Of the stakes,
%   Rate is the hundredths that a rule must save for each nat that it costs.
deepened([], _, Best, Best).
deepened([First|Nodes], Stakes, Best0, Best) :-
    foldl(children(Stakes, Best0), [First|Nodes], Children, []),
    sort(1, @>=, Children, Ranked),
    (   Ranked = [Score-Child|_],
        Best0 = Score0-_,
        Score > Score0
    ->  grown(Child, Node),
        Best1 = Score-Node
    ;   Best1 = Best0
    ),
    Best1 = Top-_,
    arg(4, Stakes, Rate),
    Bar is Top + 2 * Rate,
    beam(Ranked, 2, Bar, [], Beam),
    deepened(Beam, Stakes, Best1, Best).

beam([_-Child|Ranked], Width, Bar, Seen, Beam) :-
    Width > 0,
    !,
    (   Child = child(Bound, _, _, _),
        Bound > Bar,
        grown(Child, Node),
        Node = node(_, Scenes, Room, _, _),
        Room > 0,
        \+ memberchk(Scenes, Seen)
    ->  Beam = [Node|Rest],
        Narrower is Width - 1,
        beam(Ranked, Narrower, Bar, [Scenes|Seen], Rest)
    ;   beam(Ranked, Width, Bar, Seen, Beam)
    ).
beam(_, _, _, _, []).

grown(child(_, move(Own, Set, Step), node(Cost0, Scenes0, Room0, Steps, _), Kept),
      node(Cost, Scenes, Room, [Step|Steps], Moves)) :-
    Cost is Cost0 + Own,
    Scenes is Scenes0 /\ Set,
    step_size(Step, Size),
    Room is Room0 - Size,
    (   Room > 0
    ->  include(may_follow(Step, Room), Kept, Moves)
    ;   Moves = []
    ).

%   "A tall head and a wide head" would leave open whether they are one.
may_follow(Step, Room, move(_, _, Next)) :-
    step_size(Next, Size),
    Size =< Room,
    \+ ( Step = object([test(_, _, Form)|_]), Next = object([test(_, _, Other)|_]), Form == Other ).

step_size(object(Tests), Size) :-
    length(Tests, Size).
step_size(condition(Condition), Size) :-
    condition_size(Condition, Size).

children(stakes(AllFor, AllAgainst, Handicaps, Rate), Best-_, Node, Children, Rest) :-
    Node = node(Cost, Scenes, _, _, Moves),
    convlist(within(Scenes), AllFor, For),
    convlist(within(Scenes), AllAgainst, Against),
    price(rule, Price),
    Spent is round(Rate * (Cost + Price)),
    foldl(widest, For, 0-0, Positives-Most),
    foldl(widest, Against, 0-0, Negatives-_),
    Before is popcount(Negatives),
    Bar is Best + Spent,
    Sieve = sieve(Positives, Most, Bar, For, Handicaps, Rate,
                  judge(Against, Negatives, Before, Spent, Node, Kept)),
    scan(Moves, Sieve, Kept, Children, Rest).

within(Scenes, stratum(All, A, B, C, D), stratum(Own, A, B, C, D)) :-
    Own is All /\ Scenes,
    Own \== 0.

widest(stratum(Own, _, _, _, Gain), Scenes0-Most0, Scenes-Most) :-
    Scenes is Scenes0 \/ Own,
    Most is max(Most0, Gain).

scan([], _, [], Children, Children).
scan([Move|Moves], Sieve, Kept, Children, Rest) :-
    Move = move(Own, Set, _),
    Sieve = sieve(Positives, Most, Bar, For, [W, X, Y, Z], Rate, Judge),
    Cost is round(Rate * Own),
    (   popcount(Set /\ Positives) * Most - Cost > Bar,
        gains(For, Set, W, X, Y, Z, A0, B0, C0, D0),
        Ideal is max(max(A0, B0), max(C0, D0)) - Cost,
        Ideal > Bar,
        Judge = judge(Against, Negatives, Before, Spent, Node, Left),
        popcount(Set /\ Negatives) < Before
    ->  gains(Against, Set, A0, B0, C0, D0, A, B, C, D),
        Score is max(max(A, B), max(C, D)) - Cost - Spent,
        Bound is Ideal - Spent,
        Kept = [Move|More],
        Children = [Score-child(Bound, Move, Node, Left)|Others]
    ;   Kept = More,
        Children = Others
    ),
    scan(Moves, Sieve, More, Others, Rest).

gains([], _, A, B, C, D, A, B, C, D).
gains([stratum(Scenes, W, X, Y, Z)|Strata], Set, A0, B0, C0, D0, A, B, C, D) :-
    N is popcount(Scenes /\ Set),
    A1 is A0 + N * W, B1 is B0 + N * X, C1 is C0 + N * Y, D1 is D0 + N * Z,
    gains(Strata, Set, A1, B1, C1, D1, A, B, C, D).
