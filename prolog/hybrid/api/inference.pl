:- module(hybrid_api_inference,
          [decisions/3, asks_for_absence/2, weighted/4, without/3, grounding/4]).
:- encoding(utf8).

/** <module> Inference, for Python */

:- use_module(library(apply)).
:- use_module(library(lists)).
:- use_module(library(occurs), [sub_var/2]).
:- use_module('../rules/inference').
:- use_module('../rules/matching').
:- use_module('../facts/ontology').
:- use_module('../rules/scopes', [nesting/3]).
:- use_module(store).

%!  decisions(+Handle, +Program, -Reply:dict) is det.
%
%   Reply has the rules that fire in each stored scene, as the text of a JSON list
%   (which is quicker to write), and the scores for each such set of rules.

decisions(Handle, Program, _{fired:Text, outcomes:Outcomes}) :-
    stored_indexes(Handle, Scenes),
    fired_rules(Program, Scenes, Fired),
    format(string(Text), "~w", [Fired]),
    sort(Fired, Distinct),
    maplist(outcome(Program), Distinct, Outcomes).

outcome(Program, Fired, [Fired, Named]) :-
    fired_scores(Program, Fired, Scores),
    maplist(named_score, Scores, Named).

named_score(Class-Score, [Name, Score]) :-
    atom_string(Class, Name).

%!  asks_for_absence(+Program, -Reply:boolean) is det.

asks_for_absence(Program, Reply) :-
    (   member(rule(_, Body), Program),
        met_by_absence(Body)
    ->  Reply = true
    ;   Reply = false
    ).

met_by_absence(Body) :-
    member(Literal, Body),
    (   Literal = (\+ _)
    ;   ( Literal = count(_, _, Op, N) ; Literal = measure(_, share(_), Op, N) ),
        call(Op, 0, N)
    ;   Literal = or(Bodies),
        member(Inner, Bodies),
        met_by_absence(Inner)
    ).

%!  weighted(+Program, +Probability, +Otherwise:list, -Reply:string) is det.
%
%   Reply is Program's rules, with Probability on every head unless it is `none`,
%   and the class in Otherwise, if any.

weighted(Program, Probability, Otherwise, Reply) :-
    convlist(weighted_rule(Probability), Program, Rules),
    findall(otherwise(Class), member(Class, Otherwise), Last),
    append(Rules, Last, Weighted),
    program_term(Weighted, Reply).

weighted_rule(Probability, rule(Heads0, Body), rule(Heads, Body)) :-
    maplist(weighted_head(Probability), Heads0, Heads).

weighted_head(New, Head:Old, Head:Probability) :-
    (   New == none
    ->  Probability = Old
    ;   Probability = New
    ).

%!  without(+Program, +Positions:list(integer), -Reply:string) is det.
%
%   Reply is Program's one rule, less the literals at Positions of its body, from 0.

without([rule(Heads, Body)], Positions, Reply) :-
    foldl(kept(Positions), Body, 0-Kept, _-[]),
    program_term([rule(Heads, Kept)], Reply).

kept(Positions, Literal, N-Kept0, Next-Kept) :-
    Next is N + 1,
    ( memberchk(N, Positions) -> Kept0 = Kept ; Kept0 = [Literal|Kept] ).

%!  grounding(+Program, +Position:integer, +Scene, -Reply:dict) is det.
%
%   Reply says how the rule at Position meets Scene: the literals that are unmet,
%   the parts that each variable stands for in one match of the rest, and the
%   parts that take part in any match.

grounding(Program, Position, Scene0, _{unmet:Unmet, parts:Parts, involved:Involved}) :-
    with_concepts(Program, Scene0, Scene),
    nth0(Position, Program, Rule),
    unmet_literals(Rule, Scene, Unmet, Met),
    term_variables(Rule, Variables),
    term_variables(Met, Kept),
    once(rule_match(Met, Scene, Binding)),
    Rule = rule(_, Body),
    maplist(stands_for(Body, Met, Scene, Kept, Binding), Variables, Parts),
    findall(Index, (member(X, Kept), candidate(Met, Scene, X, Index)), Indexes),
    findall(Index,
            ( body_literal(Body, _, measure(_, share(Type), _, _)),
              scene_part(Scene, Part),
              part_value(Scene, Part, type, Type),
              arg(1, Part, Index)
            ),
            Covering),
    append([Indexes, Covering|Parts], All),
    sort(All, Involved).

%   A variable of a nested literal, such as a count or a negation, stands for all that it
%   could be there.
stands_for(Body, rule(Heads, Met), Scene, Kept, Binding, X, Indexes) :-
    (   nth0(N, Kept, Y), Y == X, nth0(N, Binding, Index), integer(Index)
    ->  Indexes = [Index]
    ;   member(Literal, Body),
        nesting(Literal, _, Inners),
        member(_-Inner, Inners),
        sub_var(X, Inner)
    ->  exclude(==(Literal), Met, Others),
        append(Inner, Others, Opened),
        findall(I, candidate(rule(Heads, Opened), Scene, X, I), Found),
        sort(Found, Indexes)
    ;   Indexes = []
    ).

candidate(Rule, Scene, X, Index) :-
    rule_goal(Rule, [X], Indexed, Goal),
    indexed_scene(Scene, Indexed),
    call(Goal),
    nonvar(X),
    X = part(Index, _, _).
