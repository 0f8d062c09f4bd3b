:- module(hybrid_api_video,
          [rule_chains/2, story_rule/4, rule_answers/2, rule_events/3]).
:- encoding(utf8).

/** <module> Rules about videos

A video is a scene, its tracks are the parts, and each chain holds from a frame.
*/

:- use_module(library(apply)).
:- use_module(library(lists)).
:- use_module(library(solution_sequences)).
:- use_module('../rules/inference').
:- use_module('../facts/ontology').
:- use_module('../rules/scopes', [nesting/3]).

most_matches(1_000_000).

%!  rule_chains(+Program, -Chains:list(dict)) is det.
%
%   Chains are those that Program mentions, each with its states and the types that
%   its two tracks must have: null where any may serve.

rule_chains(Program, Chains) :-
    findall(Type, (member(Rule, Program), concept_rule(Rule), Rule = rule(Heads, _),
                   member(type(_, Type):_, Heads)), Defined),
    findall(_{states: Names, types: Types},
            ( member(rule(_, Body), Program),
              scoped_chain(Body, [], Known, X, Y, States),
              maplist(atom_string, States, Names),
              maplist(required_type(Known, Defined), [X, Y], Types)
            ),
            Chains).

%   Known are the literals that hold wherever the chain is tested.
scoped_chain(Body, Outer, Known, X, Y, States) :-
    append(Body, Outer, Here),
    member(Literal, Body),
    (   Literal = relation(X, Y, chain(States, _))
    ->  Known = Here
    ;   nesting(Literal, _, Inners),
        member(_-Inner, Inners),
        scoped_chain(Inner, Here, Known, X, Y, States)
    ).

required_type(Known, Defined, Part, Name) :-
    (   member(type(X, Type), Known), X == Part, \+ memberchk(Type, Defined)
    ->  atom_string(Type, Name)
    ;   Name = null
    ).

%!  story_rule(+Head, +Shown:list, +Denied:list, -Text:string) is det.
%
%   Text is a program that concludes head(Kind, Class, Probability) where each story of Shown
%   holds and none of Denied does. A story is story(Types, Distinct, Chains): the type '' is
%   any, and Distinct has pairs I-J, which count along Types. A chain is chain(Tracks, States,
%   Timing), with one or two such numbers. Timing is `sometime`, `later` or within(Seconds)
%   after the chain before it, or `never`. In the last, a track may also be any(Type).

story_rule(head(Kind, Class, Probability), Shown, Denied, Text) :-
    phrase(( foldl(story(Scene), Shown), foldl(denial(Scene), Denied) ), Body),
    Head =.. [Kind, Scene, Class],
    program_term([rule([Head:Probability], [object(Scene)|Body])], Text).

denial(Scene, Story) -->
    { phrase(story(Scene, Story), Body) },
    [\+ Body].

story(Scene, story(Types, Distinct, Chains)) -->
    foldl(part_literals(Scene), Types, Parts),
    foldl(distinct_literal(Parts), Distinct),
    chain_literals(Chains, Scene, Parts, _).

part_literals(Scene, Type, Part) -->
    [relation(Scene, Part, contain)],
    ( { Type == '' } -> [] ; [type(Part, Type)] ).

distinct_literal(Parts, I-J) -->
    { nth0(I, Parts, X), nth0(J, Parts, Y) },
    [X \= Y].

chain_literals([], _, _, _) --> [].
chain_literals([chain(Tracks, States, Timing)|Chains], Scene, Parts, Previous) -->
    (   { Timing == never }
    ->  { phrase(chain_literals([chain(Tracks, States, sometime)], Scene, Parts, _), Body) },
        [\+ Body]
    ;   foldl(track(Scene, Parts), Tracks, [X|Others]),
        { last([X|Others], Y) },
        [relation(X, Y, chain(States, Time))],
        order_literals(Timing, Previous, Time)
    ),
    chain_literals(Chains, Scene, Parts, Time).

track(Scene, Parts, Place, Part) -->
    ( { Place = any(Type) } -> part_literals(Scene, Type, Part) ; { nth0(Place, Parts, Part) } ).

order_literals(sometime, _, _) --> [].
order_literals(later, Previous, Time) --> [Previous < Time].
order_literals(within(Seconds), Previous, Time) -->
    [Previous < Time, within(Previous, Time, Seconds)].

%!  rule_answers(+Program, -Rules:list(list)) is det.
%
%   Program is about the properties of one part. Rules has [Class, Probability, Attributes]
%   for each way in which one of its rules can hold.

rule_answers(Program, Rules) :-
    findall([Action, Probability, Names],
            ( member(rule([type(_, Class):Probability], Body), Program),
              atom_string(Class, Action),
              phrase(answers(Body), Names)
            ),
            Rules).

answers(Body) --> foldl(answer, Body).

answer(property(_, _, Attribute)) --> { atom_string(Attribute, Name) }, [Name].
answer(or(Bodies)) --> { member(Body, Bodies) }, answers(Body).
answer(object(_)) --> [].
answer(type(_, _)) --> [].
answer(relation(_, _, contain)) --> [].

%!  rule_events(+Program, +Scene, -Rules:list(dict)) is det.
%
%   Rules has, for each alternative of a class rule, its position, its heads, the chains
%   that it requires (as places in a match) and every match: a list of parts'
%   indexes and frames, in the order of the rule's variables.

rule_events(Program, Plain, Rules) :-
    with_concepts(Program, Plain, Scene),
    findall(Found,
            ( nth0(Position, Program, Rule),
              class_rule(Rule),
              Rule = rule(Heads, Body),
              phrase(foldl(alternative, Body), Chosen),
              rule_report(rule(Heads, Chosen), Position, Scene, Found)
            ),
            Rules).

%   An event needs the times of the alternative that holds, so each is matched as a rule.
alternative(Literal) -->
    (   { Literal = or(Bodies) }
    ->  { member(Body, Bodies) }, foldl(alternative, Body)
    ;   [Literal]
    ).

rule_report(Rule, Position, Scene, Report) :-
    Rule = rule(Heads, Body),
    term_variables(Rule, Variables),
    maplist(head_report, Heads, Conclusions),
    convlist(chain_report(Variables, Body), Body, Chains),
    matches(Rule, Scene, Matches),
    Report = _{position: Position, heads: Conclusions, chains: Chains, matches: Matches}.

head_report(Head:Probability, _{kind: Kind, action: Name, probability: Probability}) :-
    Head =.. [Kind, _, Class],
    atom_string(Class, Name).

chain_report(Variables, Body, relation(X, Y, chain(States, Time)), Report) :-
    maplist(place(Variables), [X, Y, Time], Places),
    maplist(atom_string, States, Names),
    (   member(T1 < T2, Body), ( T1 == Time ; T2 == Time )
    ->  Ordered = true
    ;   Ordered = false
    ),
    Report = _{places: Places, states: Names, ordered: Ordered}.

place(Variables, Variable, Place) :-
    nth0(Place, Variables, Other),
    Other == Variable,
    !.

matches(rule(Heads, Body), scene(Id, Size, Parts, Given), Matches) :-
    length(Parts, Count),
    foldl(screened(Given, Count), Body, Screened, Given-0, Indexed-_),
    append(Screened, Faster),
    most_matches(Most),
    Scene = scene(Id, Size, Parts, Indexed),
    findall(Match,
            ( limit(Most, rule_match(rule(Heads, Faster), Scene, Binding)),
              maplist(item, Binding, Match)
            ),
            Matches),
    (   length(Matches, Most)
    ->  format(string(Text), "A rule holds in over ~D ways in ~w. Give its tracks types, \c
                              or join its chains into one.", [Most, Id]),
        throw(hybrid_error(Text))
    ;   true
    ).

%   Testing a chain scans its occurrences, which is too slow for every pair of a
%   thousand tracks. So one bit first says whether the pair ever shows it.
screened(Given, Count, Literal, Literals, Relations0-N0, Relations-N) :-
    (   Literal = relation(X, Y, chain(States, _)),
        memberchk(chain(States)-Occurrences, Given)
    ->  N is N0 + 1,
        format(atom(Name), '$chain~d', [N]),
        setof(Bit, I^J^T^(member(at(I, J, T), Occurrences), Bit is I * Count + J), Set),
        length(Set, Length),
        bits(Length, Set, [], 0, Bits),
        Literals = [relation(X, Y, Name), Literal],
        Relations = [Name-Bits|Relations0]
    ;   Literals = [Literal],
        Relations-N = Relations0-N0
    ).

%   By halves, since setting bits one by one copies the whole integer each time.
bits(1, [Bit|Rest], Rest, Base, Bits) :-
    !,
    Bits is 1 << (Bit - Base).
bits(Length, Set, Rest, Base, Bits) :-
    Half is Length // 2,
    Others is Length - Half,
    bits(Half, Set, Upper, Base, Low),
    Upper = [Middle|_],
    bits(Others, Upper, Rest, Middle, High),
    Bits is Low \/ High << (Middle - Base).

item(none, null) :- !.
item(frame(Frame), _{frame: Frame}) :- !.
item(Index, Index).
